"""Where a row lies: its ranks, its radius and its angle."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numba
import numpy as np

from ._compiled import Flags, Floats, Integers, kernel, reads, writes
from ._margins import NONE, Margins

NORMS = ("l1", "l2", "max")
_L1, _L2, _MAX = range(3)

# Learners see no value larger than this, in the estimators and in the runtime alike.
# scikit-learn's trees add up whole columns in float32, which ends at 3e38.
CLIP = 1e30

_SAMPLE = 100_000


class Rows(NamedTuple):
    """n rows of d columns, placed by the t columns that make up the radius."""

    X: Floats  # [n, d]
    ranks: Floats  # [n, t]
    radius: Floats
    beyond_training: Flags
    n_missing: Integers

    def take(self, which: Flags | Integers) -> "Rows":
        """The rows picked by a mask or by their indices."""
        return Rows._make(part[which] for part in self)

    @property
    def angle(self) -> Floats:
        """V / radius, [n, t]."""
        return self.ranks / self.radius[:, None]


@dataclass(frozen=True, eq=False)
class Geometry:
    """All that is learnt from the training rows without their labels.

    ``margins`` covers the columns in the radius. ``centre`` and ``spread`` [d] are the median of
    every column and its typical distance from that median. ``reach`` is the radius past
    which training rows are too few to learn from.
    """

    margins: Margins
    norm: str
    centre: Floats
    spread: Floats
    reach: float = CLIP

    @classmethod
    def fit(cls, X: Floats, sides: Integers, norm: str) -> Self:
        """Learn from X [n, d]. Constant and two-valued columns stay out of the radius."""
        margins = Margins.fit(X, np.where(has_tail(X), sides, NONE))
        sample = X[:: 1 + len(X) // _SAMPLE]
        centre, spread = np.array([_centre_and_spread(column) for column in sample.T]).T.copy()
        return cls(margins, norm, centre, spread)

    def place(self, X: Floats) -> Rows:
        """Place the rows of a C-ordered X [n, d]. With no column in the radius, it is zero."""
        ranks, beyond_training, n_missing = self.margins.rank(X)
        radius = np.empty(len(X))
        _measure(ranks, NORMS.index(self.norm), radius)
        return Rows(X, ranks, radius, beyond_training, n_missing)

    def with_floor(self, floor: float) -> Self:
        """The same, except that a value far past the training range has at least this rank."""
        if self.margins.laws is None:
            return self
        laws = replace(self.margins.laws, floor=floor)
        return replace(self, margins=replace(self.margins, laws=laws))


def has_tail(X: Floats) -> Flags:
    """Whether each column of X takes more than two values."""
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    return np.asarray(((low < X) & (high > X)).any(axis=0))


def _centre_and_spread(column: Floats) -> tuple[float, float]:
    values = np.clip(column[~np.isnan(column)], -CLIP, CLIP)
    centre = float(np.median(values)) if len(values) else 0.0
    # Leaving out the values at the centre gives a spread to flags and to mostly-zero columns.
    distances = np.abs(values[values != centre] - centre)
    return centre, max(float(np.median(distances)), 1 / CLIP) if len(distances) else 1.0


@kernel(reads("float64", 2), numba.int64, writes("float64"))
def _measure(ranks: Floats, norm: int, radius: Floats) -> None:
    for i in range(len(ranks)):
        size = 0.0
        for c in range(ranks.shape[1]):
            v = ranks[i, c]
            size = max(size, v) if norm == _MAX else size + (v if norm == _L1 else v * v)
        radius[i] = np.sqrt(size) if norm == _L2 else size
