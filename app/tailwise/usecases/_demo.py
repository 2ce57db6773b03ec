"""A first model to try, fitted on simulated data."""

import logging

from ._context import Context
from ._fit import Fitted, fit
from ._store import Store
from .workers._worker import Worker

_ROWS = 4000


def ensure_demo(store: Store) -> None:
    """Fit the model ``demo``, unless the store has one."""
    if store.versions.has("demo"):
        return
    logging.getLogger("tailwise").info("fitting the demo model")
    worker = Worker(store.settings, "max_fit_seconds")
    try:
        content, card = worker.run(_fit_demo, store.models.find)
    finally:
        worker.close()
    store.versions.add("demo", content, card, promote=True)


def _fit_demo(context: Context) -> Fitted:
    from tailwise.fitting import simulate_logistic

    X, y = simulate_logistic(_ROWS, d=4)
    return fit(
        X.tolist(), {"columns": ["x1", "x2", "x3", "x4"], "labels": y.tolist()}, None, {}, context
    )
