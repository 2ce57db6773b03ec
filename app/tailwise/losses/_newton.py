"""A damped Newton method for a smooth loss with an L1 or L2 penalty.

Newton's method is indifferent to the scale of the columns and of the objective. That lets one
solver serve both raw, heavy-tailed tables and a margin path whose objective falls to 1e-100.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ._loss import Loss
from ._problem import NARROW, Point, Problem
from ._values import Floats, Indices

# The quadratic models to try in turn, as (factor on negative curvatures, jitter). The jitter is
# added to a Hessian of unit diagonal, so that repeated columns leave it positive definite. A
# fat-tailed loss is concave at misclassified rows: flipping their sign gives a convex model, where
# dropping them would leave a column that only they use with no curvature at all.
_MODELS = ((1.0, 1e-13), (-1.0, 1e-10), (-1.0, 1e-4), (-1.0, 0.1))
# Objectives closer than this, relatively, differ only by rounding.
_NOISE = 1e-13


class Solution(NamedTuple):
    """A minimiser θ, its objective, each row's −ℓ′ there, and how the search ended."""

    theta: Floats
    objective: float
    slopes: Floats
    n_iter: int
    converged: bool


def newton(problem: Problem, loss: Loss, start: Floats, *, tol: float, max_iter: int) -> Solution:
    """Descend from ``start`` until a step moves no margin t by more than ``tol``·(1 + |t|).

    The test is on margins because the objective misleads: one huge row can hold every step to
    a gain that is lost in rounding, while the other rows are still far from fitted.
    """
    point = problem.at(loss, start)
    for iteration in range(1, max_iter + 1):
        gradient = -(problem.weights * point.loss.slope) @ problem.rows
        step = _step(problem, point, gradient)
        shift = problem.rows @ step
        if _reach(point, shift) <= tol:
            slopes = np.maximum(point.loss.slope - point.loss.curvature * shift, 0)
            return Solution(point.theta + step, point.objective, slopes, iteration, True)
        following = _line_search(problem, loss, point, step, shift)
        if following is None:
            break
        point = following
        if problem.alpha == 0 and point.margins.min() > 30:
            break  # The rows are separated, and θ would grow for ever.
    return Solution(point.theta, point.objective, point.loss.slope, iteration, False)


def _step(problem: Problem, point: Point, gradient: Floats) -> Floats:
    """Minimise the quadratic model of the loss, plus the penalty."""
    columns = _movable(problem, point.theta, gradient)
    theta, penalties = point.theta[columns], problem.penalties[columns]
    step = np.zeros_like(gradient)
    step[columns] = np.nan
    curvature = point.loss.curvature
    for factor, jitter in _MODELS:
        hessian = problem.gram(np.maximum(curvature, factor * curvature), columns)
        with suppress(linalg.LinAlgError):
            step[columns] = _model_step(
                hessian, gradient[columns], theta, penalties, problem.p, jitter
            )
            # A leap along a flat direction would bring every column of a wide L1 fit into use.
            if isinstance(columns, slice) or _reach(point, problem.rows @ step) < 100:
                break
    return step


def _reach(point: Point, shift: Floats) -> float:
    """Return the most that a step moves any margin t, in units of 1 + |t|."""
    return float(np.max(np.abs(shift) / (1 + np.abs(point.margins))))


def _movable(problem: Problem, theta: Floats, gradient: Floats) -> Indices | slice:
    """Return every column, or for a wide L1 fit those in use and those most pulled from zero."""
    if problem.p == 2 or problem.alpha == 0 or len(theta) <= NARROW:
        return slice(None)
    penalties = problem.penalties
    in_use = (theta != 0) | (penalties == 0)
    pull = np.where(in_use, np.inf, np.abs(gradient) / penalties)
    return np.sort(np.argsort(-pull)[: int(1.5 * in_use.sum()) + 20])


def _model_step(
    hessian: Floats, gradient: Floats, theta: Floats, penalties: Floats, p: int, jitter: float
) -> Floats:
    if p == 2:
        hessian += np.diag(2 * penalties)
        gradient = gradient + 2 * penalties * theta
    unit = np.sqrt(np.abs(np.diag(hessian)))
    unit[unit == 0] = 1
    hessian = hessian / unit / unit[:, None] + jitter * np.eye(len(unit))
    if p == 2 or not penalties.any():
        return -_solve(hessian, gradient / unit) / unit
    step = _lasso_step(hessian, gradient / unit, theta * unit, penalties / unit)
    return np.where(theta * unit + step == 0, -theta, step / unit)


def _solve(matrix: Floats, vector: Floats) -> Floats:
    factor = linalg.cho_factor(matrix, check_finite=False)
    return linalg.cho_solve(factor, vector, check_finite=False)


def _lasso_step(hessian: Floats, gradient: Floats, theta: Floats, penalties: Floats) -> Floats:
    """Minimise g·s + ½ sᵀHs + Σ cⱼ|θⱼ + sⱼ| over s, by an active set that keeps zeros exact."""
    step = np.zeros_like(theta)
    signs = np.sign(theta)
    for _ in range(10 * len(theta) + 10):
        free = np.flatnonzero((signs != 0) | (penalties == 0))
        residual = gradient + hessian @ step + penalties * signs
        move = -_solve(hessian[np.ix_(free, free)], residual[free])
        shrinking = (move * signs[free] < 0) & (penalties[free] > 0)
        room = np.where(shrinking, -(theta + step)[free] / move, np.inf)
        step[free] += min(room.min(initial=1), 1) * move
        if room.min(initial=np.inf) <= 1:
            zeroed = free[room.argmin()]
            step[zeroed], signs[zeroed] = -theta[zeroed], 0
            continue
        residual = gradient + hessian @ step
        excess = np.abs(residual) - penalties * (1 + 1e-9)
        excess[free] = 0
        if not excess.max() > 0:
            break
        signs[excess.argmax()] = -np.sign(residual[excess.argmax()])
    return step


def _line_search(
    problem: Problem, loss: Loss, point: Point, step: Floats, shift: Floats
) -> Point | None:
    """Shorten the step until it descends, or lengthen it while the descent stays steep."""

    def rate(at: Point) -> float:
        pull = 2 * at.theta if problem.p == 2 else np.sign(np.where(at.theta, at.theta, step))
        return float((problem.penalties * pull) @ step - (problem.weights * at.loss.slope) @ shift)

    if not np.isfinite(shift).all():
        return None
    trial = problem.at(loss, point.theta + step)
    ceiling = point.objective * (1 + _NOISE)
    if trial.objective > ceiling:
        length = 1.0
        for attempt in range(60):
            length /= 2 if attempt < 20 else 1e3
            trial = problem.at(loss, point.theta + length * step)
            if trial.objective <= ceiling:
                return trial
        return None
    if rate(trial) < 0.25 * rate(point) < 0:
        for doubling in range(1, 30):
            longer = problem.at(loss, point.theta + 2.0**doubling * step)
            if not (longer.objective <= trial.objective * (1 + _NOISE) and rate(longer) < 0):
                break
            trial = longer
    return trial
