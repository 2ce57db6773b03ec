"""A distribution of a numeric target, given the mean that a base model predicts."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tailwise.core.arrays import Float32s, Floats
from tailwise.core.geometry import CLIP

from ._base import StoredLearner, require
from ._exact_trees import ExactTrees
from ._location_scale import LocationScale


@dataclass(frozen=True, eq=False)
class AroundMean(StoredLearner):
    """The quantiles of ``law``, whose one column is asinh(mean / ``unit``).

    The mean is the prediction of ``base``, times the value in any column ``exposure``.
    """

    base: ExactTrees
    exposure: int | None
    unit: float
    law: LocationScale
    kind: Literal["around_mean"] = "around_mean"

    takes_given = True

    def check(self, width: int) -> int:
        require(self.base.link != "logistic", "the base model gives no mean")
        require(self.exposure is None or 0 <= self.exposure < width, "the exposure has no column")
        require(1 / CLIP <= self.unit <= CLIP, "the means' unit is out of range")
        return self.base.check(width) + self.law.check(1)

    def __call__(self, view: Any) -> Floats:
        return self.law(view_of_means(base_means(self.base, self.exposure, view), self.unit))


def base_means(base: ExactTrees, exposure: int | None, X: Floats) -> Floats:
    """The mean [n] of each row, as ``AroundMean`` takes it."""
    return base(X)[:, 0] * exposures(X, exposure)


def exposures(X: Floats, column: int | None) -> Floats | float:
    """The values of a column of exposures, or 1 if there is none."""
    return 1.0 if column is None else np.fmin(np.fmax(X[:, column], 0), CLIP)


def view_of_means(means: Floats, unit: float) -> Float32s:
    """The one column [n, 1] that the law of ``AroundMean`` sees."""
    return np.arcsinh(means / unit).astype(np.float32)[:, None]
