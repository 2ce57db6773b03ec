"""The vote of a row's nearest neighbours, with a rule for ties that ignores the order of rows."""

from dataclasses import dataclass

import numba
import numpy as np

from ._compiled import Flags, Floats, Singles, inlined, kernel, reads, writes


@dataclass(frozen=True, eq=False)
class Vote:
    """k nearest neighbours among m stored rows, under the L1 or L2 distance (``p``).

    ``points`` [width, m] holds a row in each column. Rows tied at the k-th distance share the
    remaining votes equally. A vote counts for its row's weight and, ``by_distance``, for
    1 / distance; exact matches then outvote all others. Without ties or weights this is
    scikit-learn's ``KNeighborsClassifier``.
    """

    points: Singles
    labels: Flags
    weights: Floats
    k: int
    p: int
    by_distance: bool

    def __call__(self, view: Singles) -> Floats:
        """The positive share of the vote for each row of ``view`` [n, width]."""
        share = np.empty(len(view))
        scratch = np.empty(len(self.labels)), np.empty(self.k)
        stored = self.points, self.labels, self.weights
        _vote(view, *stored, self.p, self.by_distance, *scratch, share)
        return share


@inlined
def _kth_smallest(values: Floats, heap: Floats) -> float:
    """The len(heap)-th smallest value, found by keeping the smallest so far in a max-heap."""
    for slot in range(len(heap)):
        heap[slot] = np.inf
    for value in values:
        if value < heap[0]:
            slot = 0
            while 2 * slot + 1 < len(heap):
                child = 2 * slot + 1
                if child + 1 < len(heap) and heap[child + 1] > heap[child]:
                    child += 1
                if heap[child] <= value:
                    break
                heap[slot] = heap[child]
                slot = child
            heap[slot] = value
    return heap[0]


@kernel(
    *[reads("float32", 2)] * 2,
    reads("boolean"),
    reads("float64"),
    numba.int64,
    numba.boolean,
    *[writes("float64")] * 3,
)
def _vote(
    view: Singles,
    points: Singles,
    labels: Flags,
    weights: Floats,
    p: int,
    by_distance: bool,
    powers: Floats,
    heap: Floats,
    share: Floats,
) -> None:
    width, m = points.shape
    for i in range(len(view)):
        for row in range(m):
            powers[row] = 0.0  # distance ** p
        for j in range(width):
            x = np.float64(view[i, j])
            for row in range(m):
                gap = abs(points[j, row] - x)
                powers[row] += gap * gap if p == 2 else gap

        edge = _kth_smallest(powers, heap)
        n_inside = n_tied = n_exact = 0
        for row in range(m):
            n_inside += powers[row] < edge
            n_tied += powers[row] == edge
            n_exact += powers[row] == 0

        positive = total = 0.0
        for row in range(m):
            if powers[row] <= edge:
                vote = weights[row]
                if powers[row] == edge:
                    vote *= (len(heap) - n_inside) / n_tied
                if by_distance and n_exact:
                    vote *= powers[row] == 0
                elif by_distance:
                    vote /= np.sqrt(powers[row]) if p == 2 else powers[row]
                positive += vote * labels[row]
                total += vote
        share[i] = positive / total
