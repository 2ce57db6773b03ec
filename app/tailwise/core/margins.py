"""Each column's training distribution, and the ranks that it gives to new values."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from .arrays import Counts, Flags, Floats, Indices, Integers, Vector
from .compiled import inlined, kernel, reads, writes
from .laws import Laws

NONE, UPPER, LOWER, BOTH = range(4)  # BOTH == UPPER | LOWER
SIDES = {"upper": UPPER, "lower": LOWER, "both": BOTH, "none": NONE}

THIN_ABOVE = 100_000
_THINNING_ERROR = 5e-4


@dataclass(frozen=True, eq=False)
class Margins:
    """The empirical distributions of t columns, laid end to end.

    Column ``columns[c]`` has its extremes on side ``sides[c]``, and owns the slice
    ``starts[c]:starts[c + 1]`` of the other arrays. ``knots`` are its distinct training values in
    ascending order; ``below`` and ``upto`` count the training values < and ≤ each knot. Any
    ``laws`` take over from these counts in the tails.
    """

    columns: Indices
    sides: Indices
    starts: Indices
    knots: Vector
    below: Counts
    upto: Counts
    laws: Laws | None = None

    @classmethod
    def fit(cls, X: Floats, sides: Integers, steps: int | None = None) -> Self:
        """Tabulate each column of X [n, d] whose side is not NONE, leaving out missing values.

        With ``steps``, a side has no more knots than that, evenly spaced in the log of the rank.
        """
        columns = np.flatnonzero(sides)
        tables = [_tabulate(X[:, column], sides[column], steps) for column in columns]
        starts = np.cumsum([0, *(len(table[0]) for table in tables)])
        knots, below, upto = (np.empty(starts[-1], dtype) for dtype in ("f8", "i4", "i4"))
        for (first, stop), table in zip(pairwise(starts), tables, strict=True):
            knots[first:stop], below[first:stop], upto[first:stop] = table
        return cls(columns, sides[columns], starts, knots, below, upto)

    def rank(self, X: Floats) -> tuple[Floats, Flags, Integers]:
        """Rank the rows of a C-ordered X [n, d].

        Returns V [n, t], whether each row passes the training range on an extreme side, and how
        many of its t values are missing.
        """
        ranks = np.empty((len(X), len(self.columns)))
        beyond = np.zeros(len(X), np.bool_)
        n_missing = np.zeros(len(X), np.int64)
        tables = self.columns, self.sides, self.starts, self.knots, self.below, self.upto
        _rank(X, *tables, ranks, beyond, n_missing)
        if self.laws is not None:
            self.laws.carry(X, self.columns, ranks)
        return ranks, beyond, n_missing

    def rank_of(self, c: int, value: float) -> float:
        """The empirical V of one value of column ``columns[c]``."""
        place = np.zeros(1, np.int64), self.sides[c : c + 1], self.starts[c : c + 2]
        column = Margins(*place, self.knots, self.below, self.upto)
        return float(column.rank(np.array([[value]]))[0].item())

    def survival(self, c: int, sign: int) -> tuple[Floats, Floats]:
        """Column c's knots times ``sign``, ascending, and the share of values at or past each."""
        own = slice(self.starts[c], self.starts[c + 1])
        knots, n = self.knots[own], self.upto[own][-1]
        if sign > 0:
            return knots, (n - self.below[own]) / n
        return -knots[::-1], self.upto[own][::-1] / n


def _tabulate(column: Floats, side: int, steps: int | None) -> tuple[Floats, Integers, Integers]:
    knots, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    upto = np.cumsum(counts)
    keep: Integers | slice = slice(None)
    if steps and len(knots) > steps:
        keep = _knots_at(np.geomspace(1, upto[-1], steps).round().astype(np.int64), upto, side)
    elif counts.sum() > THIN_ABOVE:
        keep = _thin(upto, side)
    return knots[keep], (upto - counts)[keep], upto[keep]


def _thin(upto: Integers, side: int) -> Integers:
    """Choose the knots of a long column to keep.

    The tail, which is the outer 2% and at least 20,000 values, is kept whole. The body keeps a
    grid that widens with the depth, so that V is off by at most 0.05% anywhere.
    """
    n = upto[-1]
    tail = max(20_000, n // 50)
    body = np.geomspace(tail, n, int(np.log(n / tail) / (0.9 * _THINNING_ERROR)))
    return _knots_at(
        np.concatenate([np.arange(1, tail), body.round().astype(np.int64)]), upto, side
    )


def _knots_at(depths: Integers, upto: Integers, side: int) -> Integers:
    """The knots that lie this many values in from each extreme end."""
    n = upto[-1]
    orders = {UPPER: [n + 1 - depths], LOWER: [depths], BOTH: [n + 1 - depths, depths]}[side]
    return np.unique(np.searchsorted(upto, np.concatenate(orders)))


@inlined
def _same_single(a: float, b: float) -> bool:
    """Whether two values are one and the same finite float32."""
    return bool(np.float32(a) - np.float32(b) == 0)


@inlined
def _bisect(knots: Floats, first: int, stop: int, values: Floats, lefts: Integers) -> None:
    """Find the last of ``knots[first:stop]`` that is ≤ each value, or ``first - 1`` if none is.

    The searches advance together and without branching, so that their cache misses overlap.
    """
    lefts[:] = first - 1
    size = stop - first + 1
    while size > 1:
        half = size >> 1
        for i in range(len(values)):
            lefts[i] += half * (knots[np.uint64(lefts[i] + half)] <= values[i])
        size -= half


@kernel(
    reads("float64", 2),
    *[reads("int64")] * 3,
    reads("float64"),
    *[reads("int32")] * 2,
    writes("float64", 2),
    writes("boolean"),
    writes("int64"),
)
def _rank(
    X: Floats,
    columns: Integers,
    sides: Integers,
    starts: Integers,
    knots: Floats,
    below: Counts,
    upto: Counts,
    ranks: Floats,
    beyond: Flags,
    n_missing: Integers,
) -> None:
    values, lefts = np.empty(len(X)), np.empty(len(X), np.int64)
    for c in range(len(columns)):
        first, stop, side = starts[c], starts[c + 1], sides[c]
        for i in range(len(X)):
            values[i] = X[i, columns[c]]
        _bisect(knots, first, stop, values, lefts)
        for i, x in enumerate(values):
            if np.isnan(x) or first == stop:
                ranks[i, c] = 1.0
                n_missing[i] += np.isnan(x)
                continue

            left, right = lefts[i], lefts[i] + 1

            # A repeated value still ties after a trip through float32.
            tie = -1
            if left >= first and (
                knots[left] == x or (_same_single(knots[left], x) and upto[left] - below[left] > 1)
            ):
                tie = left
            elif right < stop and _same_single(knots[right], x) and upto[right] - below[right] > 1:
                tie = right

            # How deep x lies, counted from the top (this is n + 1 - r) and from the bottom.
            n = float(upto[stop - 1])
            if tie >= 0:
                from_bottom = (below[tie] + upto[tie] + 1.0) / 2
                from_top = n + 1 - from_bottom
            else:
                from_bottom = 1.0 + (below[right] if right < stop else n)
                from_top = n + 1 - (upto[left] if left >= first else 0)
                if (right == stop and side & UPPER) or (left < first and side & LOWER):
                    beyond[i] = True

            if side == UPPER:
                depth = from_top
            elif side == LOWER:
                depth = from_bottom
            else:
                depth = min(2 * min(from_top, from_bottom), n + 1)
            ranks[i, c] = (n + 1) / depth
