"""Whether neighbouring rows depend on each other, as those of a series or of one subject do.

The test is the autocorrelation of the target's ranks from one row to the next. Sorting independent
rows also makes neighbours alike, so the ranks are centred within blocks of rows that the sorting
does not tell apart.
"""

import math
from collections.abc import Collection, Sequence
from itertools import compress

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
    n = len(columns[0])
    if n < _FEWEST_ROWS or (target is not None and _has_one_run_each(target)):
        return False
    is_key = [
        _is_sorted(column, _RESTARTS_SHARE) or _has_one_run_each(column, j in categories)
        for j, column in enumerate(columns)
    ]
    keys = [*compress(columns, is_key)]
    if target is not None:
        runs, length = _runs(keys, n)
        if _is_clock(target) or not _is_sorted(target, _RESTARTS_OF_TARGET, runs):
            return _is_dependent(target, _blocks(runs, length), _LEAST_CORRELATION)
        # A few long runs of a class are either sorted batches or episodes, and only the inputs
        # show which.
        if len(np.unique(target)) > _MOST_LEVELS:
            return False
        keys.append(target)
    others = (column for column, key in zip(columns, is_key, strict=True) if not key)
    blocks = _blocks(*_runs(keys, n))
    found = [_is_dependent(column, blocks, _LEAST_OF_COLUMNS) for column in others]
    return any(found) and 2 * sum(found) >= len(found)


def _is_sorted(values: Floats, restarts: float, runs: Flags | None = None) -> bool:
    """Whether the values go one way, but for a share of their steps and where ``runs`` start."""
    known = ~np.isnan(values)
    before, after = values[known][:-1], values[known][1:]
    in_run = True if runs is None else ~runs[known][1:]
    up, down = np.sum(in_run & (after > before)), np.sum(in_run & (after < before))
    return bool(min(up, down) <= max(_RESTARTS, restarts * (up + down)))


def _has_one_run_each(values: Floats, is_category: bool = False) -> bool:
    """Whether each of a few levels, or of a category's, has all its rows together."""
    n_runs = np.count_nonzero(_changes(values))
    return bool((is_category or n_runs <= _MOST_LEVELS) and n_runs == len(np.unique(values)))


def _runs(keys: list[Floats], n: int) -> tuple[Flags, int]:
    """Where a run of equal values starts in the sorted columns, and the most rows of a block.

    Blocks are short if a sorted column has few ties, unless it is a clock, which sorts no rows.
    """
    starts, length = np.zeros(n, np.bool_), math.ceil(n / _N_BLOCKS)
    for key in keys:
        changes = _changes(key)
        if _SHORTEST_RUN * changes.sum() <= n:
            starts |= changes
        elif not _is_clock(key):
            length = min(length, _SHORT_BLOCK)
    return starts, length


def _blocks(runs: Flags, length: int) -> Integers:
    return np.cumsum(runs | (np.arange(len(runs)) % length == 0)) - 1


@np.errstate(over="ignore", invalid="ignore")
def _is_clock(values: Floats) -> bool:
    """Whether the values move in equal steps."""
    steps = np.diff(values)
    return bool(np.mean(np.isclose(steps, np.median(steps), atol=0) & (steps != 0)) >= _REGULAR)


def _changes(values: Floats) -> Flags:
    """Where a value differs from the one before. Missing values are equal."""
    missing = np.isnan(values)
    return np.append(True, (values[1:] != values[:-1]) & ~(missing[1:] & missing[:-1]))


def _is_dependent(values: Floats, blocks: Integers, correlation: float) -> bool:
    """Whether neighbouring values are correlated, or their sizes are, as in volatility clusters."""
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
