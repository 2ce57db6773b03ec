"""Fitting the Mahalanobis distance: each column's logarithm, and how those move together."""

from typing import NamedTuple, Self

import numpy as np

from tailwise.core.arrays import Floats
from tailwise.core.geometry import Geometry
from tailwise.runtime import Mahalanobis

_RIDGE, _LEAST_SCALE, _MOST_COMPONENTS = 0.02, 0.3, 128
_UNIT = 0.25  # a logarithm turns linear below this share of its column's least size
_PRECISION = 1e-5  # the least ratio of two sizes that a view's float32 keeps well


class Logarithms(NamedTuple):
    """asinh((z − origin) / unit) of each standardised column z, both [w]."""

    origin: Floats
    unit: Floats

    @classmethod
    def of(cls, geometry: Geometry, width: int) -> Self:
        """Of the values themselves in a column that keeps one sign, and of z in any other."""
        origin, unit = np.zeros(width), np.ones(width)
        (low, high), zero = geometry.limits, -geometry.centre / geometry.spread
        is_precise = (abs(zero) > _PRECISION) & (abs(zero) < 1 / _PRECISION)
        j = np.flatnonzero(((low > 0) | (high < 0)) & is_precise)
        least = np.minimum(abs(low[j]), abs(high[j])) / abs(geometry.centre[j])
        origin[j], unit[j] = zero[j], abs(zero[j]) * np.maximum(_UNIT * least, _PRECISION)
        return cls(origin, unit)

    def __call__(self, deviations: Floats) -> Floats:
        return np.arcsinh((deviations - self.origin) / self.unit)

    def where_less_skewed(self, deviations: Floats) -> "Logarithms":
        """Any other column takes the logarithm of z."""
        is_less = _skewness(self(deviations)) < _skewness(np.arcsinh(deviations))
        return Logarithms(np.where(is_less, self.origin, 0.0), np.where(is_less, self.unit, 1.0))


def fit_mahalanobis(deviations: Floats, logarithms: Logarithms, weight: float) -> Mahalanobis:
    """Under the correlations of the columns' logarithms, with a ridge.

    Past the leading components, every direction has the mean variance of those that are left.
    """
    chosen = logarithms.where_less_skewed(deviations)
    logs, slope_at_median = chosen(deviations), 1 / np.hypot(*chosen)
    mean, scale = logs.mean(axis=0), np.maximum(logs.std(axis=0), _LEAST_SCALE * slope_at_median)
    _, singular, directions = np.linalg.svd((logs - mean) / scale, full_matrices=False)
    variances, rest = np.split(singular**2 / len(logs), [_MOST_COMPONENTS])
    floor = rest.sum() / max(1, len(mean) - len(variances))
    discounts = np.sqrt(np.maximum(1 - (floor + _RIDGE) / (variances + _RIDGE), 0))
    components = discounts[:, None] * directions[: len(variances)]
    return Mahalanobis(*chosen, mean, scale, components, weight)


def _skewness(values: Floats) -> Floats:
    """The absolute skewness of each column; 0 for a constant column."""
    centred = values - values.mean(axis=0)
    squares = centred**2
    cube_of_spread = np.maximum(squares.mean(axis=0) ** 1.5, np.finfo(float).tiny)
    return abs((squares * centred).mean(axis=0)) / cube_of_spread
