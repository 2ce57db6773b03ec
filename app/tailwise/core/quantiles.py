"""A row's predictive distribution, as its quantiles at fixed probabilities.

A weighted mean of such quantiles is again a distribution, so they blend as any outputs do. Between
two probabilities, and past the first and the last, a quantile is linear in the log odds.
"""

from collections.abc import Sequence

import numpy as np

from .arrays import Floats
from .compiled import kernel, reads, writes

# Model files depend on these.
PROBABILITIES = np.array(
    [
        *(1e-6, 1e-4, 0.001, 0.003, 0.01, 0.025, 0.05, 0.075),
        *np.arange(2, 18) / 20,
        *(0.875, 0.9, 0.92, 0.935, 0.95, 0.96, 0.97, 0.977, 0.984, 0.99, 0.993, 0.995, 0.997),
        *(0.998, 0.999, 0.9995, 0.9999, 1 - 1e-5, 1 - 1e-6, 1 - 1e-9),
    ]
)


def log_odds(probabilities: Floats) -> Floats:
    """ln(p / (1 − p))."""
    return np.log(probabilities / (1 - probabilities))


LOG_ODDS = log_odds(PROBABILITIES)


def quantiles_at(outputs: Floats, probabilities: Sequence[float] | Floats) -> Floats:
    """From each row's quantiles at ``PROBABILITIES`` [..., m] to those at others [..., q].

    ``probabilities`` has the shape [q], or [n, q] for n rows.
    """
    rows = np.ascontiguousarray(outputs).reshape(-1, len(LOG_ODDS))
    wanted = log_odds(np.array(probabilities, np.float64, order="C", ndmin=2))
    found = np.empty((len(rows), wanted.shape[1]))
    _interpolate(rows, LOG_ODDS, wanted, found)
    return found.reshape(*outputs.shape[:-1], wanted.shape[1])


def survival_at(outputs: Floats, values: Floats) -> Floats:
    """The inverse: each row's probability of more than each of the values [1 or n, l]."""
    found = np.empty((len(outputs), values.shape[1]))
    _invert(outputs, LOG_ODDS, np.ascontiguousarray(values), found)
    return found


@kernel(reads("float64", 2), reads("float64"), reads("float64", 2), writes("float64", 2))
def _interpolate(outputs: Floats, knots: Floats, wanted: Floats, found: Floats) -> None:
    for j in range(found.shape[1]):
        for i in range(len(outputs)):
            if i < len(wanted):
                k = min(max(np.searchsorted(knots, wanted[i, j], "right"), 1), len(knots) - 1)
                share = (wanted[i, j] - knots[k - 1]) / (knots[k] - knots[k - 1])
            found[i, j] = outputs[i, k - 1] + share * (outputs[i, k] - outputs[i, k - 1])


@kernel(reads("float64", 2), reads("float64"), reads("float64", 2), writes("float64", 2))
def _invert(outputs: Floats, knots: Floats, values: Floats, found: Floats) -> None:
    for i, row in enumerate(outputs):
        for j, value in enumerate(values[min(i, len(values) - 1)]):
            k = min(max(np.searchsorted(row, value, "right"), 1), len(knots) - 1)
            if row[k] == row[k - 1]:  # the distribution ends here
                found[i, j] = value < row[k]
            else:
                share = (value - row[k - 1]) / (row[k] - row[k - 1])
                found[i, j] = 1 / (1 + np.exp(knots[k - 1] + share * (knots[k] - knots[k - 1])))
