"""Flood warnings on the Danube, when one gauge breaks its record or goes dead."""

import numpy as np

from benchmarks._report import table
from benchmarks._tables import design_table
from tailwise import TailClassifier

WINDOWS = [
    *((start, start + 9_000) for start in (0, 7_000, 14_000, 22_000, 31_000)),
    *((start, start + 3_000) for start in range(0, 36_001, 6_000)),
    (0, 20_000),
]
DEAD_GAUGE_WINDOW = (22_000, 31_000)


def danube(targets, folder):
    X, y, _ = design_table(folder, "danube_flood")
    cancelled = [(f"{a:,} to {b:,}", *_cancelled(X, y, slice(a, b))) for a, b in WINDOWS]
    table(["training rows", "confident warnings", "most cancelled by one gauge"], cancelled)
    worst = max(lost / max(n, 1) for _, n, lost in cancelled)
    targets.at_most("Danube, a gauge at twice its record: warnings cancelled", worst, 0.02)

    caught = list(_caught(X, y, slice(*DEAD_GAUGE_WINDOW)))
    table(["gauge", "floods caught", "with it missing", "by a refit without it"], caught)
    worst = min(missing / refit for *_, missing, refit in caught)
    targets.at_least("Danube, a gauge missing: floods caught over a refit's", worst, 0.9)


def _fit(X, y, window):
    return TailClassifier(ordered=True).fit(X[window], y[window])


def _with_gauge(rows, gauge, value):
    return np.where(np.arange(rows.shape[1]) == gauge, value, rows)


def _cancelled(X, y, window):
    """How many other days have a probability above 0.9, and the most that one record cancels."""
    model, others = _fit(X, y, window), np.delete(X, window, axis=0)
    confident = others[model.predict_proba(others)[:, 1] > 0.9]
    if not len(confident):
        return 0, 0
    doubled = (_with_gauge(confident, j, 2 * record) for j, record in enumerate(X[window].max(0)))
    return len(confident), max(int(np.sum(~model.predict(rows))) for rows in doubled)


def _caught(X, y, window):
    model, floods = _fit(X, y, window), X[window.stop :][y[window.stop :]]
    for gauge in range(X.shape[1]):
        refit = _fit(np.delete(X, gauge, axis=1), y, window)
        yield (
            gauge + 1,
            model.predict(floods).mean(),
            model.predict(_with_gauge(floods, gauge, np.nan)).mean(),
            refit.predict(np.delete(floods, gauge, axis=1)).mean(),
        )
