"""The vote of a row's nearest neighbours, with a rule for ties that ignores the order of rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numba
import numpy as np

from tailwise.contract.options import MAX_CLASSES
from tailwise.core.arrays import Counts, Flags, Float32s, Floats, Vector, stored
from tailwise.core.compiled import inlined, kernel, reads, writes
from tailwise.core.geometry import CLIP

from ._base import StoredLearner, require

_POWERS = {"manhattan": 1, "cityblock": 1, "l1": 1, "euclidean": 2, "l2": 2}


@dataclass(frozen=True, eq=False)
class Neighbours(StoredLearner):
    """k nearest neighbours among m stored rows, under the L1 or L2 distance (``p``).

    ``points`` [width, m] holds a row in each column. Rows tied at the k-th distance share the
    remaining votes equally. A vote counts for its row's weight and, ``by_distance``, for
    1 / distance; exact matches then outvote all others. Without ties or weights this is
    scikit-learn's ``KNeighborsClassifier``.
    """

    points: Annotated[Float32s, stored("float32", 2)]
    labels: Annotated[Flags, stored("bool")]
    weights: Vector
    k: int
    p: int
    by_distance: bool
    kind: Literal["neighbours"] = "neighbours"

    exported_from = "nearest neighbours under the L1 or L2 distance"

    @classmethod
    def fit(cls, knn: Any, view: Float32s, y: Flags, weights: Floats | None) -> Self | None:
        """The vote that replaces a ``KNeighborsClassifier``, if that uses the L1 or L2 distance.

        scikit-learn leaves tied neighbours to the accidents of its search, which no other program
        could repeat, so a fitted one cannot be exported.
        """
        from sklearn.neighbors import KNeighborsClassifier

        if type(knn) is not KNeighborsClassifier:
            return None
        p = {**_POWERS, "minkowski": knn.p}.get(knn.metric)
        if p not in (1, 2) or knn.metric_params or callable(knn.weights):
            return None
        knn.fit(view[:2], [False, True])  # scikit-learn checks the parameters
        weights = np.ones(len(y)) if weights is None else np.maximum(weights / weights.max(), 1e-30)
        k = min(int(knn.n_neighbors), len(y))
        vote = {"weights": weights, "k": k, "p": int(p), "by_distance": knn.weights == "distance"}
        return cls(view.T.copy(), **cls._label_fields(y), **vote)

    @staticmethod
    def _label_fields(y: Flags) -> dict[str, Any]:
        return {"labels": y}

    def check(self, width: int) -> int:
        m = len(self.labels)
        require(self.points.shape == (width, m), "the neighbours have the wrong shape")
        require(len(self.weights) == m, "neighbours and weights differ in number")
        require(1 <= self.k <= m, "there are fewer neighbours than votes")
        require(self.p in (1, 2), "the distance is unknown")
        require(np.isfinite(self.points), "a neighbour is not finite")
        require((self.weights >= 1 / CLIP) & (self.weights <= 1), "a weight is out of range")
        return m * (width + self.k.bit_length())

    def __call__(self, view: Float32s) -> Floats:
        return self._shares(view, 2)[:, 1:].copy()

    @cached_property
    def _codes(self) -> Counts:
        return self.labels.astype(np.int32)

    def _shares(self, view: Float32s, n_classes: int) -> Floats:
        shares = np.zeros((len(view), n_classes))
        scratch = np.empty(len(self.labels)), np.empty(self.k)
        arrays = self.points, self._codes, self.weights
        _vote(view, *arrays, self.p, self.by_distance, *scratch, shares)
        return shares


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassNeighbours(Neighbours):
    """The nearest neighbours' vote among several classes. A label is the position of its class."""

    labels: Counts  # type: ignore[assignment]
    n_classes: int
    kind: Literal["class_neighbours"] = "class_neighbours"  # type: ignore[assignment]

    @staticmethod
    def _label_fields(y: Flags) -> dict[str, Any]:
        return {"labels": y.argmax(axis=1).astype(np.int32), "n_classes": y.shape[1]}

    def check(self, width: int) -> int:
        require(2 <= self.n_classes <= MAX_CLASSES, f"a vote has 2 to {MAX_CLASSES} classes")
        require((self.labels >= 0) & (self.labels < self.n_classes), "a label is of no class")
        return super().check(width)

    def __call__(self, view: Float32s) -> Floats:
        return self._shares(view, self.n_classes)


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
    reads("int32"),
    reads("float64"),
    numba.int64,
    numba.boolean,
    *[writes("float64")] * 2,
    writes("float64", 2),
)
def _vote(
    view: Float32s,
    points: Float32s,
    labels: Counts,
    weights: Floats,
    p: int,
    by_distance: bool,
    powers: Floats,
    heap: Floats,
    shares: Floats,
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

        total = 0.0
        for row in range(m):
            if powers[row] <= edge:
                vote = weights[row]
                if powers[row] == edge:
                    vote *= (len(heap) - n_inside) / n_tied
                if by_distance and n_exact:
                    vote *= powers[row] == 0
                elif by_distance:
                    vote /= np.sqrt(powers[row]) if p == 2 else powers[row]
                shares[i, labels[row]] += vote
                total += vote
        for label in range(shares.shape[1]):
            shares[i, label] /= total
