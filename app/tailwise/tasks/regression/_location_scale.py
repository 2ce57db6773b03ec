"""Fitting a location, a scale and the law of the residuals to a transformed target."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, clone

from tailwise.core.arrays import Flags, Float32s, Floats, Integers
from tailwise.fitting import CrossFitted, ScaledLogistic, fit_with_weights
from tailwise.runtime import (
    LARGEST,
    LARGEST_LOG_SCALE,
    Line,
    LocationScale,
    Networks,
    Trees,
    scale_factor,
)

from ._additive import Design, Fitted, limit_slopes, stretch, stretch_slope
from ._leverage import bad_leverage, farthest_rows
from ._residuals import empirical_quantiles, residual_quantiles
from ._scale import Scale

TREES = 48
_LOCATION_LEAF, _OTHER_LEAF = 5, 10
_FOLDS = 3
# A residual of more than this many typical ones counts as if it were no larger, as in Huber's loss.
_OUTLYING = 8
_GROSS = 10  # a residual of this many times that limit counts for less and less
_FEW = 5  # so many residuals may be outliers even in a short table
# Well past a column's range, the target grows no faster than this power of it.
MOST_ELASTICITY = 1.5
# The target's own tail may be as heavy as this ξ, at which it has no mean.
_HEAVIEST = 1.5
_LARGEST_TARGET = 1e30  # since a tree's leaf is a float32


class LocationScaleLearner(BaseEstimator):
    """The settings of a ``LocationScale``. Without a ``location`` learner it has its own."""

    def __init__(
        self,
        power: float = 0.0,
        location: BaseEstimator | None = None,
        monotonic_cst: Integers | None = None,
        random_state: int | None = None,
    ) -> None:
        self.power = power
        self.location = location
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state


@dataclass(frozen=True, eq=False)
class EstimatorLocation:
    """A scorer whose location is a scikit-learn regressor that has no form as arrays."""

    estimator: BaseEstimator
    others: LocationScale

    def __call__(self, view: Float32s) -> Floats:
        return self.others.quantiles(self.parts(view))

    def parts(self, view: Float32s) -> Floats:
        """As for ``LocationScale``, with the estimator in place of its ``location_trees``."""
        parts = self.others.parts(view)
        parts[1] = _predict(self.estimator, view) if len(view) else 0
        return parts


class _Part(NamedTuple):
    """Lines and then any trees, as ``LocationScale`` has them, and the held-out values of each."""

    fields: tuple[Any, ...]
    held_out: Floats


def fit_location_scale(
    learner: LocationScaleLearner,
    view: Float32s,
    u: Floats,
    weights: Floats,
    clusters: Integers,
    scale: Scale,
) -> CrossFitted:
    """Bad leverage points, and the rows at any point mass, count only toward that mass's chance."""
    power, signs = learner.power, learner.monotonic_cst
    signs = np.zeros(view.shape[1], np.int64) if signs is None else np.asarray(signs)
    design = Design(view, weights, clusters, signs, np.random.default_rng(learner.random_state))
    has_zeros = scale.point_mass is not None and 0 < np.count_nonzero(u) < len(u)
    is_other = u != 0 if has_zeros else np.ones(len(u), np.bool_)
    rows, own = is_other.copy(), design.take(is_other)
    z = np.clip(stretch(u[rows], power), -_LARGEST_TARGET, _LARGEST_TARGET)
    if (is_bad := _find_bad_leverage(own, z, u[rows], power)).any():
        rows[is_other], own, z = ~is_bad, own.take(~is_bad), z[~is_bad]

    if learner.location is None or len(z) < _FOLDS:
        (location, networks), estimator = _fit_location(own, z, power), None
    else:
        (location, estimator), networks = _fit_given_location(learner.location, own, z), None
    location = _centred(location, z, own.weights)
    spread, residuals = _fit_scale(own, z - location.held_out.sum(axis=0), power)
    chance = _Part((None, None), np.zeros((2, len(u))))
    if has_zeros:  # with values on both sides, a greater chance would lower some quantiles
        chance = _fit_chance(design if scale.has_floor else design.without_monotone(), is_other)
    law = residual_quantiles(residuals, own.weights, _HEAVIEST * power)
    least = min(u.min(), 0) if scale.is_amount else -LARGEST
    least = u[rows].min() if has_zeros and scale.has_floor else least
    fields: Any = (
        *location.fields,
        *spread.fields,
        *chance.fields,
        law,
        power,
        float(least),
        networks,
    )

    model = LocationScale(*fields)
    scorer = model if estimator is None else EstimatorLocation(estimator, model)
    parts = np.empty((7, len(u)))
    parts[:, ~rows] = scorer.parts(view[~rows])
    parts[:5, rows], parts[5:] = np.vstack([location.held_out, spread.held_out]), chance.held_out
    return CrossFitted(scorer, lambda which: model.quantiles(parts.take(which, axis=1)))


def _find_bad_leverage(design: Design, z: Floats, u: Floats, power: float) -> Flags:
    """By a line that the farthest rows have no part in. Errors are compared as u."""
    if not (farthest := farthest_rows(design.view)).any():
        return farthest
    errors = z - np.median(z)
    weights = _robust_weights(errors, _OUTLYING * _typical(errors)) * ~farthest
    predicted = design.linear(z, weights, power).held_out
    return bad_leverage(u, np.arcsinh(power * predicted) / power if power else predicted, farthest)


def _robust_weights(errors: Floats, limit: Floats | float) -> Floats:
    """Huber's, which fall faster still for a gross error."""
    ratios = np.maximum(abs(errors) / limit, 1)
    return 1 / ratios / np.maximum(ratios / _GROSS, 1)


def _fit_location(design: Design, z: Floats, power: float) -> tuple[_Part, Networks | None]:
    """Reweighted least squares, where noisy rows and outliers count less; networks; and trees."""
    errors, spread = z - np.median(z), np.ones(len(z))
    for step in range(3):
        if step:
            logs = design.linear(np.log(abs(errors) + _typical(errors) / 5)).held_out
            spread = np.exp(np.clip(logs - logs.mean(), -2, 2))
        limit = _OUTLYING * spread * _typical(errors / spread)
        line = design.linear(z, _robust_weights(errors, limit) / spread, power)
        errors = z - line.held_out
    left = np.clip(z - line.fitted, -limit, limit)
    networks, fitted, held_out = design.networks(left, _typical(left), 1 / spread)
    trees, correction = design.trees(left - fitted, TREES, _LOCATION_LEAF)
    steepest = MOST_ELASTICITY * float(stretch_slope(abs(z).max(), power))
    fields = limit_slopes(line.model, design.view, steepest), trees
    return _Part(fields, np.array([line.held_out, held_out + correction])), networks


def _fit_given_location(learner: Any, design: Design, z: Floats) -> tuple[_Part, Any]:
    """Also gives the fitted learner, unless it could be stored as trees."""
    is_weighted = bool(np.ptp(design.weights))

    def fitted(rows: Flags) -> Any:
        weights = design.weights[rows] if is_weighted else None
        return fit_with_weights(
            clone(learner), design.view[rows].astype(np.float64), z[rows], weights
        )

    held_out = np.zeros((2, len(z)))
    for held in design.held_out(_FOLDS):
        held_out[1, held] = _predict(fitted(~held), design.view[held])
    trees = Trees.of_regressor(estimator := fitted(np.ones(len(z), np.bool_)))
    fields = Line(np.zeros(design.view.shape[1]), 0.0), trees
    return _Part(fields, held_out), None if trees else estimator


def _centred(location: _Part, z: Floats, weights: Floats) -> _Part:
    """The same location, moved so that half of the rows lie above it."""
    (line, trees), held_out = location
    shift = float(empirical_quantiles(z - held_out.sum(axis=0), weights, np.array(0.5)))
    line = replace(line, intercept=line.intercept + shift)
    return _Part((line, trees), held_out + np.c_[[shift, 0]])


def _fit_scale(design: Design, errors: Floats, power: float) -> tuple[_Part, Floats]:
    """The mean size of the errors, and the errors over it: a line for each side, and trees.

    The lines are fitted twice, the second time beside some trees. Alone, they would take a step for
    a trend. For no quantile to fall, a column may widen the spread above and narrow that below.
    """
    sizes, correction = abs(errors), np.zeros(len(errors))
    sides = [side if side.any() else ~side for side in (errors <= 0, errors > 0)]
    designs, both = (
        [design.take(sides[0]).mirrored(), design.take(sides[1])],
        design.without_monotone(),
    )
    logs = np.log(sizes + 0.3 * _typical(sizes))
    for side, own in zip(sides, designs, strict=True):
        logs[side] = own.linear(logs[side]).fitted
    for n_trees in (TREES // 2, TREES):
        left = sizes / scale_factor(correction)
        lines = [
            _gamma_step(own, left[s], logs[s], power) for s, own in zip(sides, designs, strict=True)
        ]
        for side, line in zip(sides, lines, strict=True):
            logs[side] = line.held_out
        ratios = np.minimum(sizes / np.exp(logs), _OUTLYING)
        trees, correction = both.trees(ratios - 1, n_trees, _OTHER_LEAF)

    held_out = np.array([correction] * 3)
    for side, line, values in zip(sides, lines, held_out, strict=False):
        line.model.write(design.view, values)
        values[side] = line.held_out
    residuals = errors / (np.exp(logs) * scale_factor(correction))
    return _Part((lines[0].model, lines[1].model, trees), held_out), residuals


def _gamma_step(design: Design, sizes: Floats, logs: Floats, power: float) -> Fitted:
    """One step of Fisher scoring for a linear model of the logarithm of the mean size.

    Errors in proportion to the target have a constant scale when the power is 0, and one that grows
    as the target to that power otherwise. Past the training rows it may grow no faster. A scale of
    logarithms is an exponent, so the few rows with the largest do not set its limit.
    """
    logs = logs + math.log(_typical(sizes / np.exp(logs)))
    line, fitted, held_out = design.linear(logs + np.minimum(sizes / np.exp(logs), _OUTLYING) - 1)
    highest = LARGEST_LOG_SCALE if power else np.quantile(fitted, 0.99)
    low, high = np.clip([fitted.min(), highest], -LARGEST_LOG_SCALE, LARGEST_LOG_SCALE).tolist()
    line = replace(limit_slopes(line, design.view, power), limits=(low, high))
    return Fitted(line, np.clip(fitted, low, high), np.clip(held_out, low, high))


def _fit_chance(design: Design, is_other: Flags) -> _Part:
    """The log odds of a value other than zero: a logistic regression, then a step by trees."""

    def logistic(rows: Flags) -> Line:
        y, weights = is_other[rows], design.weights[rows]
        if y.all() or not y.any() or not design.view.shape[1]:
            odds = (weights @ y + 0.5) / (weights @ ~y + 0.5)
            return Line(np.zeros(design.view.shape[1]), math.log(odds))
        found = ScaledLogistic(C=0.1, max_iter=1000, monotonic_cst=design.signs)
        found.fit(design.view[rows].astype(np.float64), y, weights)
        return Line(found.coef_[0], float(found.intercept_[0]))

    held_out = np.empty(len(is_other))
    for held in design.held_out(_FOLDS):
        line = logistic(~held)
        held_out[held] = design.view[held] @ line.coef + line.intercept
    line = logistic(np.ones(len(is_other), np.bool_))
    chance = expit(design.view @ line.coef + line.intercept)
    curvature = np.maximum(chance * (1 - chance), 1e-3)
    trees, step = design.trees((is_other - chance) / curvature, TREES, _OTHER_LEAF, curvature)
    return _Part((line, trees), np.array([held_out, step]))


def _predict(estimator: Any, view: Float32s) -> Floats:
    return np.clip(np.ravel(estimator.predict(view.astype(np.float64))), -LARGEST, LARGEST)


def _typical(errors: Floats) -> float:
    """The values' mean size, but for the largest hundredth or the largest few; never zero."""
    sizes, level = abs(errors), np.clip(1 - _FEW / len(errors), 0.9, 0.99)
    return max(float(np.minimum(sizes, np.quantile(sizes, level, method="lower")).mean()), 1e-15)
