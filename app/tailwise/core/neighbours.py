"""Whether neighbouring rows depend on each other, as those of a series or of one subject do.

The test is the autocorrelation of the target's ranks from one row to the next. Sorting independent
rows also makes neighbours alike, so the ranks are centred within blocks of rows that the sorting
does not tell apart.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from .arrays import Flags, Floats, Integers

_FEWEST_ROWS, _MOST_ROWS = 50, 100_000
_LEAST_CORRELATION, _STANDARD_ERRORS = 0.1, 4.0
# With no target, half of the columns must be this dependent, or else a row's neighbours in the
# table are not its nearest ones.
_LEAST_OF_COLUMNS = 0.3
# A sorted column may restart now and then, as one that is sorted within another does.
_RESTARTS, _RESTARTS_SHARE, _RESTARTS_OF_TARGET = 3, 0.1, 0.02
_MOST_LEVELS = 64
_REGULAR = 0.75
_N_BLOCKS, _SHORT_BLOCK, _SHORTEST_RUN = 10, 10, 4
# Within its blocks, a function of the sorted column keeps less than this share of its variance.
_SMOOTH = 0.03


def neighbours_depend(
    columns: Sequence[Floats], target: Floats | None, categories: Collection[int] = ()
) -> bool:
    """Whether the rows should be held out in stretches. ``categories`` are columns of codes."""
    columns = [column[:_MOST_ROWS] for column in columns]
    target = None if target is None else target[:_MOST_ROWS]
    if len(columns[0]) < _FEWEST_ROWS:
        return False
    if target is not None and _is_sorted(target, _RESTARTS_OF_TARGET) and not _is_clock(target):
        return False
    is_key = [_is_sorted(c, _RESTARTS_SHARE, j in categories) for j, c in enumerate(columns)]
    blocks = _blocks([c for c, key in zip(columns, is_key, strict=True) if key], len(columns[0]))
    if target is not None:
        return _is_dependent(target, blocks, _LEAST_CORRELATION)
    others = (column for column, key in zip(columns, is_key, strict=True) if not key)
    found = [_is_dependent(column, blocks, _LEAST_OF_COLUMNS) for column in others]
    return any(found) and 2 * sum(found) >= len(found)


def _is_sorted(values: Floats, restarts: float, is_category: bool = False) -> bool:
    """Whether the values run one way, or else each of a few levels has its rows together."""
    values = values[~np.isnan(values)]
    up, down = (np.count_nonzero(f(values[1:], values[:-1])) for f in (np.greater, np.less))
    if min(up, down) <= max(_RESTARTS, restarts * (up + down)):
        return True
    return bool((is_category or up + down < _MOST_LEVELS) and up + down < len(np.unique(values)))


def _blocks(keys: list[Floats], n: int) -> Integers:
    """Each row's block: a run of equal values in the sorted columns, or a few rows if none tie.

    A column that rises in equal steps is a clock, by which nobody has sorted the rows.
    """
    length, starts = math.ceil(n / _N_BLOCKS), np.zeros(n, np.bool_)
    for key in keys:
        changes = _changes(key)
        if _SHORTEST_RUN * changes.sum() <= n:
            starts |= changes
        elif not _is_clock(key):
            length = min(length, _SHORT_BLOCK)
    starts[::length] = True
    return starts.cumsum() - 1


@np.errstate(over="ignore", invalid="ignore")
def _is_clock(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(np.mean(np.isclose(steps, np.median(steps), atol=0) & (steps != 0)) >= _REGULAR)


def _changes(values: Floats) -> Flags:
    ranks = centred_ranks(values)
    return np.append(True, ranks[1:] != ranks[:-1])


def _is_dependent(values: Floats, blocks: Integers, correlation: float) -> bool:
    """Whether the values are, or else their sizes, as in a market's calm and stormy spells."""
    ranks, is_pair = centred_ranks(values), np.diff(blocks) == 0
    for series in (ranks, abs(ranks)):
        centred = series - (np.bincount(blocks, series) / np.bincount(blocks))[blocks]
        products = (centred[1:] * centred[:-1])[is_pair]
        least = max(correlation * (centred @ centred), _STANDARD_ERRORS * np.linalg.norm(products))
        if centred.var() > _SMOOTH * series.var() and products.sum() > least:
            return True
    return False


def centred_ranks(values: Floats) -> Floats:
    """Average ranks from -1/2 to 1/2. Missing values tie for the last."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((counts.cumsum() - counts / 2) / len(values) - 0.5)[codes]
