"""The minimiser of the regularised risk, for each kind of loss."""

from dataclasses import dataclass

import numpy as np

from ._loss import Expansion, Hinge, Logistic, Loss
from ._newton import Solution, newton
from ._problem import Problem
from ._values import Floats

# Shares of each class, nearest its centre first, on which the starting fits are made.
_CORES = (0.95, 0.8, 0.5)
_ROUGH = 1e-3


def minimise(problem: Problem, loss: Loss, *, tol: float, max_iter: int) -> Solution:
    """Return the minimum for a convex loss, and the best of several for a fat-tailed one."""
    if isinstance(loss, Hinge):
        return _minimise_hinge(problem, max_iter)
    sample = _sample(problem)
    zero = np.zeros(problem.rows.shape[1])
    if sample is problem:
        solutions = [newton(problem, loss, zero, tol=tol, max_iter=max_iter)]
        if is_global(problem, loss, solutions[0]):
            return solutions[0]
        starts = _core_fits(problem, loss)
    else:
        solutions = []
        starts = _distinct(
            [_rough_fit(sample, loss, start) for start in (zero, *_core_fits(sample, loss))]
        )
    solutions += [newton(problem, loss, start, tol=tol, max_iter=max_iter) for start in starts]
    best = min(solutions, key=lambda solution: solution.objective)
    if not best.converged and sample is not problem:
        retry = newton(problem, loss, zero, tol=tol, max_iter=max_iter)
        best = min(best, retry, key=lambda solution: solution.objective)
    return best


def is_global(problem: Problem, loss: Loss, solution: Solution) -> bool:
    """Tell whether no other start could lead to a lower minimum.

    Below the cost of one row at margin 0, every better θ separates the rows, and at positive
    margins even a fat-tailed loss is convex.
    """
    return loss.tail_index is None or solution.objective < problem.weights.min() * loss.value(0)


def _rough_fit(problem: Problem, loss: Loss, start: Floats) -> Floats:
    return newton(problem, loss, start, tol=_ROUGH, max_iter=30).theta


def _distinct(thetas: list[Floats]) -> list[Floats]:
    kept: list[Floats] = []
    for theta in thetas:
        if all(np.abs(theta - other).max() > 0.01 * np.abs(theta).max() for other in kept):
            kept.append(theta)
    return kept


def _sample(problem: Problem) -> Problem:
    """Return a fixed sample of each class of a long table, on which to search cheaply."""
    n, m = problem.rows.shape
    size = max(2500, 50 * m)
    if n <= 4 * size:
        return problem
    rng = np.random.default_rng(0)
    kept, weights = [], []
    for sign in (-1, 1):
        members = np.flatnonzero(problem.signs == sign)
        chosen = np.sort(rng.choice(members, min(size, len(members)), replace=False))
        kept.append(chosen)
        weights.append(problem.weights[chosen] * len(members) / len(chosen))
    return problem.subset(np.concatenate(kept), np.concatenate(weights))


def _core_fits(problem: Problem, loss: Loss) -> list[Floats]:
    """Fit on ever smaller cores of the data, which rows that lie far away cannot sway."""
    if loss.tail_index is None:
        return []
    distance = np.empty(len(problem.signs))
    for sign in (-1, 1):
        members = problem.signs == sign
        distance[members] = _outlyingness(problem.rows[members], problem.weights[members])
    zero = np.zeros(problem.rows.shape[1])
    cores = [problem.subset(np.flatnonzero(distance < share)) for share in _CORES]
    return [_rough_fit(core, loss, _rough_fit(core, Logistic(), zero)) for core in cores]


def _outlyingness(rows: Floats, weights: Floats) -> Floats:
    """Return for each row the share of the weight that lies nearer to the centre.

    Distances start column by column, from medians. Two concentration steps, as in Rousseeuw and
    Van Driessen's minimum covariance determinant, then remeasure them by the covariance of the
    nearer rows, which exposes rows that are far out only across correlated columns.
    """

    def quantile(values: Floats, q: float) -> Floats:
        return np.quantile(values, q, axis=0, weights=weights, method="inverted_cdf")

    # The odd levels keep whole-number weights from landing exactly on a boundary.
    rows = rows - quantile(rows, 0.50001)
    spread = quantile(np.abs(rows), 0.75001)
    rows = np.clip(rows[:, spread > 0] / spread[spread > 0], -1e50, 1e50)
    distance = np.square(rows).sum(axis=1)
    for _ in range(2 if len(rows) > 2 * rows.shape[1] else 0):
        core = weights * (distance <= quantile(distance, 0.75001))
        core /= core.sum()
        centred = rows - core @ rows
        variances, axes = np.linalg.eigh((centred.T * core) @ centred)
        distance = np.square(centred @ axes) @ (1 / (np.abs(variances) + 1e-6))
    order = np.argsort(distance)
    nearer = np.append(0, np.cumsum(weights[order])) / weights.sum()
    return nearer[np.searchsorted(distance[order], distance * (1 - 1e-9))] + 1e-9


@dataclass(frozen=True)
class RoundedHinge(Loss):
    """ℓ(t) = (u + √(u² + 4μ²))/2 with u = 1 − t: smooth, convex, and within μ of the hinge."""

    name = "hinge"
    mu: float

    def expand(self, t: Floats) -> Expansion:
        u = 1 - t
        root = np.hypot(u, 2 * self.mu)
        value = np.maximum(u, 0) + 2 * self.mu**2 / (root + np.abs(u))
        return Expansion(value, value / root, 2 * (self.mu / root) ** 2 / root)


def _minimise_hinge(problem: Problem, max_iter: int) -> Solution:
    """Follow the minimiser of a rounded hinge as its corner sharpens, as a barrier method does."""
    theta, n_iter, close = np.zeros(problem.rows.shape[1]), 0, False
    for mu in np.logspace(0, -12, 13):
        solution = newton(
            problem, RoundedHinge(mu), theta, tol=max(mu / 10, 1e-10), max_iter=max_iter
        )
        theta, n_iter = solution.theta, n_iter + solution.n_iter
        objective = problem.at(Hinge(), theta).objective
        gap = solution.objective - objective
        # Once a stage has come this close, a later stage that stalls is limited only by rounding.
        close = close or (solution.converged and gap <= 1e-6 * objective)
        if gap <= 1e-10 * objective or objective == 0 or (close and not solution.converged):
            break
    return solution._replace(
        objective=objective, n_iter=n_iter, converged=close or solution.converged
    )
