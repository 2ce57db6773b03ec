"""A distribution of a numeric target: a location and a scale for each row, and one shape for all.

The target is u = asinh(y / unit). The model is of z = sinh(power · u) / power, which for a large y
is a logarithm when the power is 0, a square root when it is 1/2, and y itself when it is 1.

With g(v) = sinh(power · v) / power, g(u) = location + location trees + r · s for each quantile r of
the residuals. The scale s is max(1 + scale trees, 0.05) times the exponential of ``above`` if
r > 0, and else of ``below``. Trees give the mean of their leaves, and None gives 0. The location
trees' value includes the sum of any location networks.

The sum of any ``chance`` and its trees, kept within ±20, is the log odds c that u is not 0, whose
probability is π. The p quantile is then u at the level 1 − (1 − p) / π if that is positive, or at
p / π if that is negative, or else 0. If ``least`` is positive, 2 (c + the log odds of p) stands in
for that 0.
"""

from dataclasses import dataclass
from typing import Literal

import numba
import numpy as np

from tailwise.core.arrays import Float32s, Floats, Matrix, Vector
from tailwise.core.compiled import inlined, kernel, reads, writes
from tailwise.core.quantiles import LOG_ODDS, PROBABILITIES

from ._base import StoredLearner, require
from ._networks import Networks
from ._trees import Trees

# With every number and every transformed value within these, no product or sum can overflow.
LARGEST, LARGEST_LOG_SCALE = 1e100, 200.0
_LEAST_FACTOR = 0.05
# Where zero is the least value, u goes on below it at this slope in the log odds. The task clips u
# to zero, and a blend then crosses zero where its members do on average.
_SLOPE_BELOW_ZERO = 2.0
_MAX_LOG_ODDS = 20.0  # in log odds
_NO_ENDS = np.empty((0, 0))


@dataclass(frozen=True, eq=False)
class Line:
    """A linear function of sinh(power · v) / power for each value v, kept within ``limits``.

    Any ``beyond`` [3, width] has a low and a high end for each of those, and the coefficients that
    apply past the ends.
    """

    coef: Vector
    intercept: float
    power: float = 0.0
    limits: tuple[float, float] = (-LARGEST, LARGEST)
    beyond: Matrix | None = None

    def check(self, width: int) -> int:
        """As ``StoredLearner.check``."""
        require(len(self.coef) == width, "coefficients and columns differ in number")
        numbers = np.append(self.coef, [self.intercept, *self.limits])
        require(abs(numbers) <= LARGEST, "a coefficient is out of range")
        require(0 <= self.power <= 1, "a power is not between 0 and 1")
        if self.beyond is not None:
            require(self.beyond.shape == (3, width), "the columns' ends have the wrong shape")
            require(abs(self.beyond) <= LARGEST, "a column's end is out of range")
        return width

    def write(self, view: Float32s, found: Floats) -> None:
        """Write each row's value into ``found`` [n]."""
        beyond = _NO_ENDS if self.beyond is None else self.beyond
        _write_linear(view, self.coef, beyond, self.intercept, self.power, *self.limits, found)


@dataclass(frozen=True, eq=False)
class LocationScale(StoredLearner):
    """The quantiles of u at ``PROBABILITIES``, from those of the standardised ``residuals``.

    z is the ``location`` plus a residual times the scale of its side, whose logarithm is ``below``
    or ``above``; and u is at least ``least``. With a ``chance``, which is the log odds that u is
    not zero, this is the law of u given that u is not zero. Any trees add corrections to these
    linear parts.
    """

    location: Line
    location_trees: Trees | None
    below: Line
    above: Line
    scale_trees: Trees | None
    chance: Line | None
    chance_trees: Trees | None
    residuals: Vector
    power: float
    least: float
    location_networks: Networks | None = None
    kind: Literal["location_scale"] = "location_scale"

    exported_from = "forests, decision trees and boosting as regressors"

    def check(self, width: int) -> int:
        residuals, work = self.residuals, len(self.residuals)
        require(0 <= self.power <= 1, "a power is not between 0 and 1")
        require(len(residuals) == len(PROBABILITIES), "the residuals have the wrong shape")
        require(abs(np.append(residuals, self.least)) <= LARGEST, "a residual is out of range")
        require(residuals[:-1] <= residuals[1:], "the residuals are out of order")
        limits = np.array([self.below.limits, self.above.limits])
        require(abs(limits) <= LARGEST_LOG_SCALE, "a scale is out of range")
        for part in filter(None, self._predictors):
            work += part.check_nodes(width) if isinstance(part, Trees) else part.check(width)
            require(getattr(part, "baseline", None) is None, "the trees are not a forest")
        if self.location_networks:
            work += self.location_networks.check(width, 1)
        return work

    def __call__(self, view: Float32s) -> Floats:
        return self.quantiles(self.parts(view))

    def parts(self, view: Float32s) -> Floats:
        """The values [7, n] of the lines and trees, in the fields' order, with zero for None.

        The networks' values are added to those of the location's trees.
        """
        parts = np.zeros((len(self._predictors), len(view)))
        for j, predictor in enumerate(self._predictors):
            if predictor is not None:
                predictor.write(view, parts[j])
        if self.location_networks:
            self.location_networks.add_sum(view, parts[1])
        return parts

    def quantiles(self, parts: Floats) -> Floats:
        """The outputs [n, m], from the result of ``parts``."""
        found = np.empty((parts.shape[1], len(LOG_ODDS)))
        shape = self.power, self.chance is not None, self.least
        _write_quantiles(parts, self.residuals, LOG_ODDS, PROBABILITIES, *shape, found)
        return found

    @property
    def _predictors(self) -> tuple[Line | Trees | None, ...]:
        scale = self.below, self.above, self.scale_trees
        return self.location, self.location_trees, *scale, self.chance, self.chance_trees


def scale_factor(correction: Floats) -> Floats:
    """What the values of ``scale_trees`` multiply a scale by."""
    return np.maximum(1 + correction, _LEAST_FACTOR)


@kernel(
    reads("float32", 2),
    reads("float64"),
    reads("float64", 2),
    *[numba.float64] * 4,
    writes("float64"),
)
def _write_linear(
    view: Float32s,
    coef: Floats,
    beyond: Floats,
    intercept: float,
    power: float,
    low: float,
    high: float,
    found: Floats,
) -> None:
    for i in range(len(view)):
        total = intercept
        for j in range(len(coef)):
            value: float = np.float64(view[i, j])
            if power and value:
                value = min(max(np.sinh(power * value) / power, -LARGEST), LARGEST)
            if len(beyond):
                within = min(max(value, beyond[0, j]), beyond[1, j])
                total += coef[j] * within + beyond[2, j] * (value - within)
            else:
                total += coef[j] * value
        found[i] = min(max(total, low), high)


@inlined
def _value(residual: float, row: tuple[float, float, float], power: float) -> float:
    location, below, above = row
    z = location + residual * (above if residual > 0 else below)
    return np.arcsinh(power * z) / power if power else z


@inlined
def _residual_at(odds: float, knots: Floats, residuals: Floats) -> float:
    place = np.log(odds)
    k = min(max(int(np.searchsorted(knots, place)), 1), len(knots) - 1)
    share = min(max((place - knots[k - 1]) / (knots[k] - knots[k - 1]), 0.0), 1.0)
    return residuals[k - 1] + share * (residuals[k] - residuals[k - 1])


@kernel(
    reads("float64", 2),
    *[reads("float64")] * 3,
    numba.float64,
    numba.boolean,
    numba.float64,
    writes("float64", 2),
)
def _write_quantiles(
    parts: Floats,
    residuals: Floats,
    knots: Floats,
    probabilities: Floats,
    power: float,
    has_zeros: bool,
    least: float,
    found: Floats,
) -> None:
    for i in range(len(found)):
        factor = max(1 + parts[4, i], _LEAST_FACTOR)
        row = parts[0, i] + parts[1, i], factor * np.exp(parts[2, i]), factor * np.exp(parts[3, i])
        odds = min(max(parts[5, i] + parts[6, i], -_MAX_LOG_ODDS), _MAX_LOG_ODDS)
        chance, last = 1 / (1 + np.exp(-odds)), -np.inf
        for k, p in enumerate(probabilities):
            u = 0.0
            if not has_zeros:
                u = max(_value(residuals[k], row, power), least)
            elif 1 - p < chance:
                residual = _residual_at(chance / (1 - p) - 1, knots, residuals)
                u = max(_value(residual, row, power), least, 0.0)
            elif least > 0:
                u = _SLOPE_BELOW_ZERO * (knots[k] + odds)
            if has_zeros and least <= 0 and p < chance:
                residual = _residual_at(p / (chance - p), knots, residuals)
                u += min(max(_value(residual, row, power), least), 0.0)
            last = found[i, k] = max(last, min(u, LARGEST))
