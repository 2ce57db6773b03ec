"""Which rows are copies of one record, as against rows that coincide by chance.

A held-out row whose copy was trained on makes a model look better than it is. A row that coincides
with a training row by chance does not, since new rows will coincide just as often.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Integers
from .folds import renumbered

Hashes = NDArray[np.uint64]

# Fewer copies than this move no figure, and grouping them would cost the fit its out-of-bag scores.
_FEWEST, _LEAST_SHARE = 5, 0.01
# A table has copies if its rare rows recur at this many times the odds that chance gives them.
_ODDS_RATIO = 4
_FEWEST_IN_SPIKE = 20
_ONCE, _LARGEST_SHARE = 0.2, 0.06


def row_hashes(columns: Iterable[NDArray[Any]]) -> Hashes:
    """A 64-bit hash of each row. Model files depend on the hash, so it must never change."""
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        values = np.where(np.isnan(column), np.nan, column.astype(np.float64) + 0.0)  # -0 is 0
        hashes = mixed(hashes ^ values.view(np.uint64))
    return hashes


def mixed(bits: Hashes) -> Hashes:
    """One step of the generator SplitMix64, in which each bit affects all the others."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def originals(columns: Sequence[Floats]) -> Integers | None:
    """The index of the first row that each row is a copy of, if the table has copies."""
    _, first, codes, counts = np.unique(row_hashes(columns), True, True, True)
    n = len(codes)
    fewest = max(_FEWEST, _LEAST_SHARE * n)
    if n - len(first) < fewest:
        return None
    n_equal, most_equal = _count_equal_by_chance([column[first] for column in columns], counts)
    if not (_has_spike(counts) or _recur_too_often(counts, most_equal, fewest)):
        return None
    is_copy = (n_equal < 1) & (counts > 1)
    return np.where(is_copy[codes], first[codes], np.arange(n)) if is_copy.any() else None


def _has_spike(counts: Integers) -> bool:
    """Whether far more rows occur k times, for some k, than k - 1 and k + 1 times.

    Independent rows make the counts a mixture of Poisson laws, which has no such spike.
    """
    rows = np.append(np.bincount(counts), 0) + 1.0
    is_spike = rows[2:-1] ** 2 > 2 * _ODDS_RATIO * rows[1:-2] * rows[3:]
    return bool((is_spike & (rows[2:-1] > _FEWEST_IN_SPIKE)).any())


def _recur_too_often(counts: Integers, n_equal: Floats, fewest: float) -> bool:
    """Whether rare rows, with under one equal row expected by chance, recur far more often."""
    counts, n_equal = counts[n_equal < 1], n_equal[n_equal < 1]
    if np.sum(counts - 1) < fewest or np.count_nonzero(counts > 1) < _FEWEST:
        return False
    found = np.average(counts > 1, weights=counts)
    expected = np.average(-np.expm1(-n_equal), weights=counts)
    return bool(found * (1 - expected) > _ODDS_RATIO * expected * (1 - found))


def _count_equal_by_chance(columns: list[Floats], counts: Integers) -> tuple[Floats, Floats]:
    """For each distinct row, which occurs ``counts`` times, how many rows would equal it by chance.

    A row's probability is a product over the columns, from that with the most values on. Each
    factor is the share of all rows that have its value, or, if that is larger, the share of the
    other distinct rows that have it among those that agree on the earlier columns. So a column that
    follows from another counts once. The second, cautious estimate allows for more dependence, by
    taking the square root of every factor but the first.
    """
    n_others, m = counts.sum() - 1, len(counts)
    n_equal = np.full(m, float(n_others))
    earlier, n_alike = np.zeros(m, np.int64), np.full(m, m - 1)
    in_finest, is_small = None, counts <= _LARGEST_SHARE * n_others
    for codes in sorted((renumbered(column) for column in columns), key=lambda c: -c.max()):
        earlier = renumbered(earlier * m + codes)
        n_before, n_alike = n_alike, np.bincount(earlier)[earlier] - 1
        rows = np.bincount(codes, counts)
        # Where many values occur once, a row's own copies are no sign that its value is common.
        is_fine = np.count_nonzero(rows == 1) > _ONCE * n_others
        overall = (
            rows[codes] - np.where(is_fine & is_small, np.maximum(counts - 1, 1), 1)
        ) / n_others
        n_equal = n_equal * np.maximum(overall, n_alike / np.maximum(n_before, 1))
        in_finest = n_equal if in_finest is None else in_finest
    return n_equal, np.sqrt(n_equal * in_finest)
