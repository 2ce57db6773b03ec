"""Which values lie outside what a model has seen."""

from typing import NamedTuple, Self

import numpy as np

from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.compiled import kernel, reads, writes
from tailwise.core.geometry import Geometry
from tailwise.core.margins import BOTH, LOWER, UPPER

# A value that has been through float32 may move by this share of its size.
_ROUNDING = 2.0**-23


class Ranges(NamedTuple):
    """The least and the greatest ordinary value of each column, and which are strict, [2, d].

    A strict bound is the end of the training range. The side opposite a column's extremes has a
    looser one, as far again from the median, since a slightly new value there is no surprise.
    """

    bounds: Floats
    is_strict: Flags

    @classmethod
    def of(cls, geometry: Geometry) -> Self:
        """The ranges of a model's columns. A column whose range was not stored has no bounds."""
        sides = np.full(len(geometry.centre), BOTH)
        sides[geometry.margins.columns] = geometry.margins.sides
        is_strict = sides & [[LOWER], [UPPER]] != 0
        (low, high), centre = geometry.limits, geometry.centre
        with np.errstate(all="ignore"):
            far = np.array([_far_below(low, centre), -_far_below(-high, -centre)])
            bounds = np.where(is_strict, geometry.limits, far)
            return cls(bounds + _ROUNDING * abs(bounds) * [[-1], [1]], is_strict)

    def count_outside(self, X: Floats) -> Integers:
        """How many values of X [n, d] lie below each column's bounds, and how many above."""
        counts = np.zeros(self.bounds.shape, np.int64)
        _count(np.ascontiguousarray(X, np.float64), self.bounds, counts)
        return counts


def _far_below(low: Floats, centre: Floats) -> Floats:
    """Amounts are compared by their ratios, so 0 is far below a column that was always positive."""
    return np.where(low >= 0, low * np.fmin(low / centre, 1), low - abs(centre - low))


@kernel(*[reads("float64", 2)] * 2, writes("int64", 2))
def _count(X: Floats, bounds: Floats, counts: Integers) -> None:
    for i in range(len(X)):
        for j in range(X.shape[1]):
            counts[0, j] += X[i, j] < bounds[0, j]
            counts[1, j] += X[i, j] > bounds[1, j]
