"""How a distribution widens past the training rows, where its location is less and less sure."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from .arrays import Floats
from .quantiles import PROBABILITIES

_NORMAL = np.array([NormalDist().inv_cdf(p) for p in PROBABILITIES])
_MEDIAN = int(abs(_NORMAL).argmin())


@dataclass(frozen=True, eq=False)
class Widening:
    """An error in the location, whose variance grows with the log radius as a random walk's does.

    Over the radii of ``span``, its standard deviation e goes from 0 to ``deviation``. A quantile at
    a distance d from the median moves to √(d² + e² z²), where z is the standard normal quantile.
    That is exact for a normal law, and leaves the index of a heavy tail as it was. If it
    ``keeps_zero``, no quantile leaves zero or crosses it, so a point mass there stays.
    """

    deviation: float
    span: tuple[float, float]
    keeps_zero: bool = False

    def __call__(self, u: Floats, share: Floats) -> Floats:
        """The quantiles [n, m], for rows that are this share of the way through the span."""
        median, errors = u[:, _MEDIAN, None], self.deviation * np.sqrt(share)[:, None] * _NORMAL
        wider = median + np.copysign(np.hypot(u - median, errors), _NORMAL)
        if self.keeps_zero:
            wider = np.where(wider * u > 0, wider, 0.0)
        return np.where(share[:, None] > 0, wider, u)
