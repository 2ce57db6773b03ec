"""How far a row lies from the nearest of some stored rows, and how large it is.

A row's coordinate in a column is 4 asinh(z / (4 scale)) + 0.3 l, where z and l are the two halves
of the view ``signed``.
"""

from dataclasses import dataclass
from typing import Annotated

import numba
import numpy as np

from tailwise.core.arrays import Float32s, Floats, Int32s, Vector, stored
from tailwise.core.compiled import inlined, kernel, reads, writes
from tailwise.core.geometry import CLIP

from ._base import require

# A coordinate follows its column for this many scales, and then its logarithm.
_LINEAR_REACH = 4.0
_RANK_WEIGHT = 0.3
_INFINITE = np.float32(np.inf).view(np.int32)
LARGEST = 1e20  # of a stored number, so that a row's float32 sums are finite


@dataclass(frozen=True, eq=False)
class Distance:
    """The larger of two L1 distances to the ``points`` [w, m], plus ``size_weight`` × a row's size.

    One is the mean distance to the k nearest. The other is ``far_weight`` × the distance to the
    ``far_k``-th nearest of the first ``n_far``. In each, one point at distance zero is passed over,
    so that a training row is not its own neighbour.

    It takes the view ``signed``, of width 2 w, and the size is the sum of the absolute log ranks.
    """

    scales: Vector
    points: Annotated[Float32s, stored("float32", 2)]
    k: int
    far_k: int
    n_far: int
    far_weight: float
    size_weight: float

    @staticmethod
    def coordinates(view: Float32s, scales: Floats) -> tuple[Float32s, Floats]:
        """Where the rows lie [n, w], and their sizes [n]."""
        places, sizes = np.empty((len(view), len(scales)), np.float32), np.empty(len(view))
        _place(view, scales, places, sizes)
        return places, sizes

    def check(self, width: int) -> int:
        """As ``StoredLearner.check``."""
        w, m = self.points.shape
        require(width == 2 * w == 2 * len(self.scales), "the points have the wrong shape")
        require(1 <= self.k < m and 1 <= self.far_k < self.n_far <= m, "there are too few points")
        require((self.scales >= 1 / CLIP) & (self.scales <= CLIP), "a scale is out of range")
        require(abs(self.points) <= LARGEST, "a point is out of range")
        for weight in (self.far_weight, self.size_weight):
            require(0 <= weight <= LARGEST, "a distance's weight is out of range")
        return m * (w + 2 * self.k + 32)

    def terms(self, view: Float32s) -> tuple[Floats, Floats, Floats]:
        """The two distances and the size of each row, before any weight."""
        places, sizes = self.coordinates(view, self.scales)
        near, far = np.empty((2, len(view)))
        _measure(places, self.points, self.k, self.far_k, self.n_far, near, far)
        return near, far, sizes

    def __call__(self, view: Float32s) -> Floats:
        """The distances [n]."""
        near, far, sizes = self.terms(view)
        return np.maximum(near, self.far_weight * far) + self.size_weight * sizes


@kernel(reads("float32", 2), reads("float64"), writes("float32", 2), writes("float64"))
def _place(view: Float32s, scales: Floats, places: Float32s, sizes: Floats) -> None:
    w = len(scales)
    for i in range(len(view)):
        sizes[i] = 0.0
        for j in range(w):
            deviation = _LINEAR_REACH * np.arcsinh(view[i, j] / (_LINEAR_REACH * scales[j]))
            places[i, j] = deviation + _RANK_WEIGHT * view[i, w + j]
            sizes[i] += abs(view[i, w + j])


@inlined
def _write_distances(row: Float32s, points: Float32s, gaps: Float32s) -> None:
    """Four coordinates at a time, which saves three passes in four over ``gaps``."""
    gaps[:] = 0
    for j in range(0, len(row) - 3, 4):
        a, b, c, d = points[j], points[j + 1], points[j + 2], points[j + 3]
        p, q, r, s = row[j], row[j + 1], row[j + 2], row[j + 3]
        for i in range(len(gaps)):
            gaps[i] += (abs(a[i] - p) + abs(b[i] - q)) + (abs(c[i] - r) + abs(d[i] - s))
    for j in range(len(row) // 4 * 4, len(row)):
        a, p = points[j], row[j]
        for i in range(len(gaps)):
            gaps[i] += abs(a[i] - p)


# Gaps are never negative, so their bits are in the same order as integers, on which the next two
# passes vectorise. Many such passes take less time than the branches of one selection would.


@inlined
def _count_up_to(bits: Int32s, edge: int) -> int:
    count, limit = np.int32(0), np.int32(edge)
    for i in range(len(bits)):
        count = np.int32(count + np.int32(bits[i] <= limit))
    return int(count)


@inlined
def _least_above(bits: Int32s, edge: int) -> int:
    least, limit = _INFINITE, np.int32(edge)
    for i in range(len(bits)):
        least = min(least, bits[i] if bits[i] > limit else _INFINITE)
    return int(least)


@inlined
def _mean_of_nearest(bits: Int32s, k: int) -> float:
    """The mean of the k least gaps, but for one that is zero."""
    total, edge, passed = 0.0, 0, _count_up_to(bits, 0)
    last = k + min(1, passed)
    while passed < last and edge < _INFINITE:
        edge = _least_above(bits, edge)
        reached = min(last, _count_up_to(bits, edge))
        total += (reached - passed) * float(np.int32(edge).view(np.float32))
        passed = reached
    return total / k


@inlined
def _kth_nearest(bits: Int32s, k: int) -> float:
    """The k-th least gap, but for one that is zero, by bisection."""
    below, above, wanted = -1, int(_INFINITE), k + min(1, _count_up_to(bits, 0))
    while above - below > 1:
        middle = (below + above) // 2
        count = _count_up_to(bits, middle)
        if count == wanted - 1:
            return float(np.int32(_least_above(bits, middle)).view(np.float32))
        below, above = (middle, above) if count < wanted else (below, middle)
    return float(np.int32(above).view(np.float32))


@kernel(*[reads("float32", 2)] * 2, *[numba.int64] * 3, *[writes("float64")] * 2)
def _measure(
    places: Float32s, points: Float32s, k: int, far_k: int, n_far: int, near: Floats, far: Floats
) -> None:
    gaps = np.empty(points.shape[1], np.float32)
    bits = gaps.view(np.int32)
    for i in range(len(places)):
        _write_distances(places[i], points, gaps)
        near[i], far[i] = _mean_of_nearest(bits, k), _kth_nearest(bits[:n_far], far_k)
