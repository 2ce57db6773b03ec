"""How strange a row is: far from the stored rows, or at odds with how the columns move together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numba
import numpy as np

from tailwise.core.arrays import Float32s, Floats, Matrix, Vector
from tailwise.core.compiled import kernel, reads, writes

from ._base import StoredLearner, require
from ._distance import LARGEST, Distance


@dataclass(frozen=True, eq=False)
class Mahalanobis:
    """``weight`` × √(‖v‖² − ‖components · v‖²), where v = (u − mean) / scale.

    u is asinh((z − origin) / unit), and z the first half of the view ``signed``. The ``components``
    [r, w] discount the directions in which rows usually vary.
    """

    origin: Vector
    unit: Vector
    mean: Vector
    scale: Vector
    components: Matrix
    weight: float

    def check(self, width: int) -> int:
        """As ``StoredLearner.check``."""
        widths = {*map(len, self._by_column), self.components.shape[1]}
        require(widths == {width // 2}, "the components have the wrong shape")
        divisors = np.minimum(self.unit, self.scale)
        require((divisors >= 1 / LARGEST) & (self.weight >= 0), "a scale is out of range")
        for numbers in (*self._by_column, self.components, self.weight):
            require(np.abs(numbers) <= LARGEST, "a component is out of range")
        return self.components.size

    def __call__(self, view: Float32s) -> Floats:
        """The distances [n]."""
        distances = np.empty(len(view))
        _measure(view, *self._by_column, self._loadings, self.weight, distances)
        return distances

    @cached_property
    def _loadings(self) -> Floats:
        """The components as [w, r], so that the kernel adds to all r sums at once."""
        return np.ascontiguousarray(self.components.T)

    @property
    def _by_column(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.origin, self.unit, self.mean, self.scale


@dataclass(frozen=True, eq=False)
class AnomalyScore(StoredLearner):
    """The larger of two distances."""

    nearest: Distance
    mahalanobis: Mahalanobis
    kind: Literal["anomaly_score"] = "anomaly_score"

    def check(self, width: int) -> int:
        return self.nearest.check(width) + self.mahalanobis.check(width)

    def __call__(self, view: Float32s) -> Floats:
        return np.maximum(self.nearest(view), self.mahalanobis(view))[:, None]


@kernel(
    reads("float32", 2),
    *[reads("float64")] * 4,
    reads("float64", 2),
    numba.float64,
    writes("float64"),
)
def _measure(
    view: Float32s,
    origin: Floats,
    unit: Floats,
    mean: Floats,
    scale: Floats,
    loadings: Floats,
    weight: float,
    found: Floats,
) -> None:
    along = np.empty(loadings.shape[1])
    for i in range(len(view)):
        square, along[:] = 0.0, 0.0
        for j in range(len(mean)):
            v = (np.arcsinh((view[i, j] - origin[j]) / unit[j]) - mean[j]) / scale[j]
            square += v**2
            for k in range(len(along)):
                along[k] += loadings[j, k] * v
        for k in range(len(along)):
            square -= along[k] ** 2
        found[i] = weight * np.sqrt(max(square, 0.0))
