"""Finding the column at which a target was cut off, as claims are at their policies' limits."""

from collections.abc import Mapping

import numpy as np

from tailwise.contract.messages import Notice, counted, notice, shown

from .arrays import Flags, Floats

_ROUNDING = 1e-6
# The rows at a limit, as a count and as shares of those above the target's least value.
_FEWEST, _LEAST_SHARE, _MOST_SHARE = 5, 0.001, 0.7
_MOST_PAST = 0.05  # the rows past a limit, as a share of those at it


def at_limit(y: Floats, limits: Floats) -> Flags:
    """Which targets equal their limits. NaN is no limit."""
    return abs(y / 2 - limits / 2) <= _ROUNDING * abs(y / 2)


def find_limit(columns: Mapping[int, Floats], y: Floats) -> int | None:
    """The column that the target equals on the most rows, among those that it seldom passes."""
    rows = y > y.min()
    y = y[rows]
    counts = {j: _count_cut(y, values[rows]) for j, values in columns.items()}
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
            f"The target is above its limit, {shown(name)}, in {counted(n_past, 'row')}. The fit "
            "takes those as not cut off, but no answer passes a limit; a row with none has a blank."
        )
        found.append(notice("past_limit", text, [name], ["limit"]))
    return found


def _count_cut(y: Floats, limits: Floats) -> int:
    """The rows at their limits, or 0 if the column is no limit.

    Small counts often equal a column by chance. At a true limit, the values that would have passed
    pile up on it, so it is met far more often than by the rows whose limits are higher.
    """
    n_cut = int((is_cut := at_limit(y, limits)).sum())
    if not max(_FEWEST, _LEAST_SHARE * len(y)) <= n_cut <= _MOST_SHARE * len(y):
        return 0
    if np.count_nonzero((y > limits) & ~is_cut) > _MOST_PAST * n_cut:
        return 0
    ordered, below = np.sort(np.nan_to_num(limits, nan=np.inf)), np.sort(y[~is_cut])
    values = np.unique(limits[is_cut])
    n_up_to = ordered.searchsorted(values, "right")
    n_equal = below.searchsorted(values, "right") - below.searchsorted(values)
    by_chance = (n_up_to - ordered.searchsorted(values)) * n_equal / np.maximum(len(y) - n_up_to, 1)
    return n_cut if n_cut > 1.5 * by_chance.sum() + 3 * np.sqrt(by_chance.sum()) else 0
