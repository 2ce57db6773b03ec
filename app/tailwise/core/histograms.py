"""Histograms of training values, whose bins are finer in the tails, and counting rows into them.

A variable's counts take ``WIDTH`` slots: missing values, unseen categories, and then its bins.
"""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from .arrays import Flags, Floats, Integers
from .compiled import kernel, reads, writes
from .drift import FIRST_BIN, MISSING, PLACES, UNSEEN, compare
from .stored import Stored

WIDTH = 32
# A category is read as its level's position. Both of these become -1 as integers.
MISSING_LEVEL, UNSEEN_LEVEL = -1.0, -1.5

Kind = Literal["number", "category", "presence"]

_MOST_EDGES = WIDTH - FIRST_BIN - 1
_SHARES = np.array([0, 0.0002, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5])
_SHORTEST_STRETCH, _MOST_STRETCHES = 25, 200

_Count = Annotated[int, Field(ge=0, lt=2**53)]
_Sizes = Annotated[
    list[Annotated[float, Field(ge=0)]], Field(min_length=len(PLACES), max_length=len(PLACES))
]


class Histogram(Stored):
    """A variable's training ``counts``. A value is in the bin after each edge that it is above.

    The kind "presence" has one bin. For rows in time order, ``usual`` has the largest drift of any
    stretch of 25 rows from the others, then of 50 rows, of 100, and so on. Values that are known
    only roughly have a ``band``: their counts if all were at their highest, and at their lowest.
    """

    kind: Kind
    edges: list[float] = Field(max_length=_MOST_EDGES)
    counts: list[_Count]
    usual: list[_Sizes] = Field(default=[], max_length=64)
    band: tuple[list[_Count], list[_Count]] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        lengths = {len(counts) - FIRST_BIN - 1 for counts in (self.counts, *(self.band or ()))}
        if lengths != {len(self.edges)} or self.edges != sorted(self.edges):
            raise ValueError("a histogram needs rising edges, and a count for each bin")
        return self

    @classmethod
    def of(cls, values: Floats, kind: Kind, ordered: bool = False, n_levels: int = 0) -> Self:
        """From training values. A category has ``n_levels``, of which the last may share a bin."""
        edges = _edges(values) if kind == "number" else np.arange(n_levels - 1)[:_MOST_EDGES] + 0.5
        slots = np.where(np.isnan(values), MISSING, FIRST_BIN + edges.searchsorted(values))
        if kind == "category":
            slots[values == MISSING_LEVEL] = MISSING
            slots[(values == UNSEEN_LEVEL) | _is_alone(values)] = UNSEEN
        counts = np.bincount(slots, minlength=FIRST_BIN + len(edges) + 1)
        usual = _usual(slots, counts, kind == "number") if ordered else []
        return cls(kind=kind, edges=edges.tolist(), counts=counts.tolist(), usual=usual)

    def with_band(self, values: Floats, slack: Floats) -> Self:
        """A copy for values that may each be off by its ``slack``."""
        slots = (FIRST_BIN + np.searchsorted(self.edges, values + x) for x in (slack, -slack))
        band = tuple(np.bincount(each, None, len(self.counts)).tolist() for each in slots)
        return self.model_copy(update={"band": band})

    def reference(self, now: Integers) -> Floats:
        """The counts [WIDTH] to compare with: within any ``band``, those nearest to the present."""
        counts = np.array(self.counts, np.float64)
        if self.band and now.any():
            below = now[: len(counts)].cumsum() * counts.sum() / now.sum()
            counts = np.diff(below.clip(*np.cumsum(self.band, axis=1)), prepend=0).clip(0)
        return np.pad(counts, (0, WIDTH - len(counts)))

    def usual_for(self, n_rows: int) -> list[float]:
        """The largest drift of the longest training stretches that are no longer than this."""
        doublings = max(n_rows // _SHORTEST_STRETCH, 1).bit_length()
        return self.usual[:doublings][-1] if self.usual else [0.0] * len(PLACES)


def edge_table(histograms: list[Histogram]) -> tuple[Floats, Flags]:
    """What ``count_rows`` takes: each variable's edges, padded, and which are categories."""
    edges = np.full((len(histograms), WIDTH), np.inf)
    for row, histogram in zip(edges, histograms, strict=True):
        row[: len(histogram.edges)] = histogram.edges
    return edges, np.array([histogram.kind == "category" for histogram in histograms])


@kernel(
    reads("float64", 2),
    reads("float64"),
    reads("boolean"),
    reads("float64", 2),
    reads("boolean"),
    writes("int64", 2),
)
def count_rows(
    values: Floats,
    output: Floats,
    extreme: Flags,
    edges: Floats,
    is_category: Flags,
    counts: Integers,
) -> None:
    """Add to ``counts`` [d + 2, WIDTH] each row's d values, its output, and its region."""
    d = values.shape[1]
    for i in range(len(values)):
        for j in range(d + 1):
            x, below = values[i, j] if j < d else output[i], np.uint64(0)
            for step in range(4, -1, -1):  # a binary search of the 32 edges, with no branch
                half = np.uint64(1 << step)
                below += half * np.uint64(x > edges[j, below + half - np.uint64(1)])
            slot = FIRST_BIN + int(below)
            if x != x:
                slot = MISSING
            elif is_category[j] and x < 0:
                slot = UNSEEN if x == UNSEEN_LEVEL else MISSING
            counts[j, slot] += 1
        counts[d + 1, FIRST_BIN + extreme[i]] += 1


def _edges(values: Floats) -> Floats:
    """Edges just outside the quantiles of both sides, so that a common value has its own bin.

    Each lies halfway between two training values, where no rounding can carry one across it.
    """
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return ordered
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])] / 2
    places = (_SHARES * len(ordered)).astype(np.int64)
    gaps = np.diff(distinct) if len(distinct) > 1 else np.maximum(abs(distinct), 1) / 1000
    with np.errstate(over="ignore"):
        ends = 2 * distinct[0] - gaps[0], 2 * distinct[-1] + gaps[-1]
    between = np.nan_to_num(np.hstack([ends[0], distinct[:-1] + distinct[1:], ends[1]]))
    below, above = (distinct.searchsorted(side[places] / 2) for side in (ordered, ordered[::-1]))
    return np.unique(between[np.append(below, above + 1)])


def _is_alone(positions: Floats) -> Flags:
    """The rows whose level no other row has. New rows are unseen as often (Good and Turing)."""
    levels = positions.astype(np.int64) + 1
    return (levels > 0) & (np.bincount(levels)[levels] == 1)


def _usual(slots: Integers, counts: Integers, is_number: bool) -> list[list[float]]:
    found, length, n = [], _SHORTEST_STRETCH, len(slots)
    while length <= n / 3:
        starts = np.linspace(0, n - length, min(2 * n // length, _MOST_STRETCHES), dtype=np.int64)
        stretches = np.array(
            [np.bincount(slots[i : i + length], None, len(counts)) for i in starts]
        )
        sizes = compare(counts - stretches, stretches, np.array(is_number)).size
        found.append(sizes.max(axis=0).round(3).tolist())
        length *= 2
    return found
