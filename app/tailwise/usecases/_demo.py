"""A first model to try, fitted on simulated data."""

import logging
from functools import partial
from typing import Any

import orjson

from ._context import Context
from ._fit import fit
from ._store import Store
from ._submission import Submission
from ._worker import Worker

_ROWS = 4000


def ensure_demo(store: Store) -> None:
    """Fit the model ``demo``, unless the store has one."""
    if "demo" in store.versions.summaries():
        return
    logging.getLogger("tailwise").info("fitting the demo model")
    worker = Worker(store.settings, "max_fit_seconds")
    try:
        content, card = worker.run(partial(_fit_demo, _ROWS), store.models.find)
    finally:
        worker.close()
    store.versions.add("demo", content, card, promote=True)


def _fit_demo(n: int, context: Context) -> tuple[bytes, dict[str, Any]]:
    from tailwise.extremes import simulate_logistic

    X, y = simulate_logistic(n, d=4)
    body = {"columns": ["x1", "x2", "x3", "x4"], "rows": X.tolist(), "labels": y.tolist()}
    return fit(Submission(orjson.dumps(body), {}), {}, context)
