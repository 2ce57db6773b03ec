"""Bad leverage points: rows whose inputs are far out, and whose targets do not follow them.

A few such rows would set the slope of a line and the weights of a blend. A record whose target does
follow is a good leverage point, however large it is (Rousseeuw and van Zomeren, 1990).
"""

import numpy as np

from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Flags, Float32s, Floats
from tailwise.core.outliers import MOST_OUTLIERS

_FEWEST_ROWS = 50
# An error is too large past this multiple of the other rows' errors at this quantile.
_MARGIN, _RAREST = 1.25, 0.001
_RECORD = 0.01  # the share of the targets at either end
_MOST_AT_STAKE = 0.1  # in one row, as a share of that in all but the few largest


def farthest_rows(values: Floats | Float32s) -> Flags:
    """The few rows of [n, width] that lie farthest out in any column, for that column's reach."""
    n = len(values)
    if n < _FEWEST_ROWS or not values.size:
        return np.zeros(n, np.bool_)
    most = min(2 * MOST_OUTLIERS, n // 10)
    ordered = np.sort(values, axis=0)
    low, centre, high = ordered[[most, n // 2, -most - 1]]
    reach = np.maximum(high - centre, centre - low)
    distances = np.maximum(values - high, low - values) / np.where(reach > 0, reach, np.inf)
    return np.isin(np.arange(n), np.argsort(-distances.max(axis=1), kind="stable")[:most])


def bad_leverage(u: Floats, predicted: Floats, farthest: Flags) -> Flags:
    """Those of the ``farthest`` rows whose targets u fall far short of a high or low prediction."""
    return _fall_short(u, predicted, farthest) | _fall_short(-u, -predicted, farthest)


def _fall_short(u: Floats, predicted: Floats, farthest: Flags) -> Flags:
    """The rows that fall short of a high prediction by more than the other rows ever do.

    The trend may truly level off. So rows are not bad if most of the farthest fall short, or if
    two or more are level with the rows that have the next highest predictions.
    """
    errors = predicted - u
    most = _MARGIN * np.quantile(errors[~farthest], 1 - _RAREST)
    found = farthest & (predicted > np.median(u)) & (errors > most)
    if not 0 < 2 * found.sum() <= farthest.sum():
        return np.zeros_like(found)
    next_highest = u[~found][np.argsort(predicted[~found])[-MOST_OUTLIERS:]]
    is_level = found & (u >= np.quantile(next_highest, 0.25))
    return found & ~is_level if is_level.sum() > 1 else found


def robust_shares(quantiles: Floats, u: Floats, weights: Floats) -> Floats:
    """Each row's share in weighing c candidates, from their ``QUANTILES`` [c, n, q].

    A row that is a bad leverage point for them all has none. No row has much of what is at stake,
    which is how far apart they are, unless its target is a record.
    """
    medians = quantiles[..., QUANTILES.index(0.5)]
    nearest = np.clip(u, medians.min(axis=0), medians.max(axis=0))
    weights = weights * ~bad_leverage(u, nearest, farthest_rows(medians.T))
    at_stake = weights * np.ptp(np.sinh(quantiles), axis=0).mean(axis=1)
    most = _MOST_AT_STAKE * np.sort(at_stake)[:-MOST_OUTLIERS].sum()
    if most and len(u) >= _FEWEST_ROWS:
        low, high = np.quantile(u, [_RECORD, 1 - _RECORD])
        weights = weights * np.where((u < low) | (u > high), 1, most / np.maximum(at_stake, most))
    return weights / weights.sum()
