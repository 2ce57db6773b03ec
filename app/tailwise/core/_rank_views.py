"""The views of a row that ``method="auto"`` builds from its ranks."""

import numba
import numpy as np

from .arrays import Float32s, Floats, Integers
from .compiled import inlined, kernel, reads, writes

N_SUMMARIES = 4
MOST_PAIRS = 200

# One enormous value would otherwise drag every other column's log share without limit.
_LEAST_LOG_SHARE = -15.0
_LEAST_ODDS = 1e-3


@inlined
def _summarise(ranks: Floats, radius: float, logs: Floats, summaries: Float32s) -> float:
    """Write one row's log angle, and its largest, least, mean and spread. Returns the mean."""
    largest, least, total, squares = -np.inf, np.inf, 0.0, 0.0
    for c in range(len(ranks)):
        logs[c] = max(np.log(ranks[c] / radius), _LEAST_LOG_SHARE)
        largest, least, total = max(largest, logs[c]), min(least, logs[c]), total + logs[c]
    mean = total / len(ranks)
    for log in logs:
        squares += (log - mean) ** 2
    summaries[0], summaries[1], summaries[2] = largest, least, mean
    summaries[3] = np.sqrt(squares / len(ranks))
    return mean


@kernel(reads("float64", 2), reads("float64"), writes("float32", 2))
def write_gaps(ranks: Floats, radius: Floats, view: Float32s) -> None:
    """The summaries, the centred log angle, then as many pairs' gaps as ``view`` has room for.

    A gap, log(1 + |log V_a − log V_b|), lets a linear model learn which columns are large together.
    """
    t = ranks.shape[1]
    logs = np.empty(t)
    for i in range(len(ranks) if t else 0):
        mean = _summarise(ranks[i], radius[i], logs, view[i])
        for c in range(t):
            view[i, N_SUMMARIES + c] = logs[c] - mean
        a, lag = 0, 1
        for place in range(N_SUMMARIES + t, view.shape[1]):
            view[i, place] = np.log(1 + abs(logs[a] - logs[a + lag]))
            a += 1
            if a + lag == t:
                a, lag = 0, lag + 1


@kernel(reads("float64", 2), reads("float64"), writes("float32", 2))
def write_direction(ranks: Floats, radius: Floats, view: Float32s) -> None:
    """The summaries and the angle, in the last columns of ``view``."""
    t = ranks.shape[1]
    logs = np.empty(t)
    for i in range(len(ranks) if t else 0):
        last = view[i, view.shape[1] - N_SUMMARIES - t :]
        _summarise(ranks[i], radius[i], logs, last)
        for c in range(t):
            last[N_SUMMARIES + c] = ranks[i, c] / radius[i]


@kernel(
    reads("float64", 2),
    reads("int64"),
    reads("float64", 2),
    reads("float64"),
    numba.float64,
    numba.boolean,
    writes("float32", 2),
)
def write_ranks(
    X: Floats,
    columns: Integers,
    ranks: Floats,
    radius: Floats,
    reach: float,
    as_odds: bool,
    view: Float32s,
) -> None:
    """log V or log(V − 1) in each ranked column's place, and the log radius after the last column.

    A missing value counts as the median, V = 2. A row past ``reach`` is pulled back along its ray.
    """
    for i in range(len(X)):
        pull = min(1.0, reach / radius[i])
        view[i, X.shape[1]] = np.log(max(1.0, min(radius[i], reach)))
        for c, column in enumerate(columns):
            v = 2.0 if np.isnan(X[i, column]) else max(1.0, ranks[i, c] * pull)
            view[i, column] = np.log(v - 1 + _LEAST_ODDS if as_odds else v)
