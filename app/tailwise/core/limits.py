"""Finding the column at which a target was cut off, as claims are at their policies' limits."""

from collections.abc import Mapping

import numpy as np

from tailwise.contract.messages import Notice, counted, notice, shown

from .arrays import Flags, Floats
from .laws import HUGE

_ROUNDING, _WHOLE_ROUNDING = 1e-6, 1e-3  # a whole target may also be off by up to 1
# The rows at a limit, as a count and as shares of those above the target's least value.
_FEWEST, _LEAST_SHARE, _MOST_SHARE = 5, 0.001, 0.7
# The rows past a limit, as a share of those at it; and as a greater one, if they are rare.
_MOST_PAST, _MOST_PAST_IF_RARE, _RARE = 0.05, 0.2, 0.01


def least_limit(y: Floats, values: Floats) -> float:
    """The least value that is a limit, and not a code for none.

    A target that is never negative has no negative limit, nor one of 0 if it passes that.
    """
    if y.min() < 0:
        return -HUGE
    at_zero = y[values == 0]
    is_passed = np.sum(at_zero > 0) >= min(_FEWEST, 1 + len(at_zero) // 2)
    return 1 / HUGE if is_passed else 0.0


def limits_of(y: Floats, values: Floats) -> Floats:
    """A column's values, with NaN for no limit."""
    return np.where(values >= least_limit(y, values), values, np.nan)


def at_limit(y: Floats, limits: Floats) -> Flags:
    """Which targets equal their limits, but for rounding."""
    is_whole = y == np.floor(y)
    slack = np.maximum(_ROUNDING * abs(y), is_whole * np.minimum(_WHOLE_ROUNDING * abs(y), 0.999))
    return abs(y / 2 - limits / 2) <= slack / 2


def find_limit(columns: Mapping[int, Floats], y: Floats) -> int | None:
    """The column that the target equals on the most rows, among those that it seldom passes."""
    rows = y > y.min()
    counts = {j: _count_cut(y[rows], limits_of(y, values)[rows]) for j, values in columns.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def about_limit(name: str, y: Floats, limits: Floats, is_inferred: bool) -> list[Notice]:
    """Notices of a limit that was inferred, and of rows that pass their limits."""
    is_cut, found = at_limit(y, limits), []
    if is_inferred:
        text = (
            f"Took the column {shown(name)} as each row's limit, since the target equals it in "
            f"{counted(int(is_cut.sum()), 'row')} and next to never passes it. Each answer is cut "
            'off there; if it is no limit, set limit="".'
        )
        found.append(notice("limit_inferred", text, [name], ["limit"]))
    if n_past := int(np.sum((y > limits) & ~is_cut)):
        text = (
            f"The target is above its limit, {shown(name)}, in {counted(n_past, 'row')}. No answer "
            "passes a limit; leave the cell blank in a row that has none."
        )
        found.append(notice("past_limit", text, [name], ["limit"]))
    return found


def _count_cut(y: Floats, limits: Floats) -> int:
    """The rows at their limits, or 0 if the column is no limit.

    Small counts often equal a column by chance. At a true limit, the values that would have passed
    pile up on it, so it is met far more often than by the rows whose limits are higher.
    """
    n_cut = int((is_cut := at_limit(y, limits)).sum())
    if not max(_FEWEST, _LEAST_SHARE * len(y)) <= n_cut <= _MOST_SHARE * np.sum(~np.isnan(limits)):
        return 0
    most = max(_MOST_PAST * n_cut, min(_MOST_PAST_IF_RARE * n_cut, _RARE * len(y)))
    if np.count_nonzero((y > limits) & ~is_cut) > most:
        return 0
    ordered, below = np.sort(np.nan_to_num(limits, nan=np.inf)), np.sort(y[~is_cut])
    values = np.unique(limits[is_cut])
    n_up_to = ordered.searchsorted(values, "right")
    n_equal = below.searchsorted(values, "right") - below.searchsorted(values)
    by_chance = (n_up_to - ordered.searchsorted(values)) * n_equal / np.maximum(len(y) - n_up_to, 1)
    return n_cut if n_cut > 1.5 * by_chance.sum() + 3 * np.sqrt(by_chance.sum()) else 0
