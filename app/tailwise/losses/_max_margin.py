"""The exact Lp max-margin hyperplane: the least ‖β‖ₚ for which every margin is at least 1."""

from dataclasses import replace
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize

from tailwise.contract.errors import InvalidInputError

from ._loss import Logistic
from ._newton import newton
from ._problem import Problem
from ._values import Floats

_INFEASIBLE, _NUMERICAL_TROUBLE = 2, 4


class Separator(NamedTuple):
    """A θ whose least margin is 1, and the rows' Lagrange multipliers, scaled to sum to 1."""

    theta: Floats
    duals: Floats


def max_margin(problem: Problem) -> Separator | None:
    """Return the max-margin θ in the problem's norm, or None if no hyperplane separates."""
    theta = _any_separator(problem)
    if theta is None:
        return None
    theta, duals = (_least_l1 if problem.p == 1 else _least_l2)(problem, theta)
    least = (problem.rows @ theta).min()
    if not (abs(least - 1) < 1e-4 and duals.sum() > 0):
        give_up()
    return Separator(theta / least, duals / duals.sum())


def give_up() -> NoReturn:
    raise InvalidInputError(
        "Floating point cannot place a max-margin hyperplane among values that differ so much "
        "in size; standardise the columns, or take their logs.",
        "ill_conditioned",
    )


def _any_separator(problem: Problem) -> Floats | None:
    if solution := _programme(problem.rows, np.ones(len(problem.scale))):
        return solution[0]
    # The programme cannot see a gap under a billionth of the data's width; Newton's method can.
    zero = np.zeros(problem.rows.shape[1])
    theta = newton(replace(problem, alpha=0), Logistic(), zero, tol=1e-4, max_iter=100).theta
    rounding = 1e-12 * (np.abs(problem.rows) @ np.abs(theta))
    return theta if (problem.rows @ theta > rounding).all() else None


def _least_l1(problem: Problem, theta: Floats) -> tuple[Floats, Floats]:
    """Minimise ‖β‖₁ in the user's units, from a separating θ.

    The solver's tolerances are absolute, so the costs are rescaled until the optimum is near 1.
    """
    d = len(problem.scale)
    for _ in range(20):
        costs = np.minimum(1 / problem.scale / np.abs(theta[:d] / problem.scale).sum(), 1e12)
        if not np.isfinite(costs).all():
            break
        theta, duals = _programme(problem.rows, costs) or give_up()
        if costs @ np.abs(theta[:d]) > 0.1:
            return theta, duals
    give_up()


def _programme(rows: Floats, costs: Floats) -> tuple[Floats, Floats] | None:
    """Solve the linear programme on a few rows, adding those it gets wrong until none is left."""
    n, m = rows.shape
    costs = np.tile(np.append(costs, np.zeros(m - len(costs))), 2)
    batch = 2 * m + 50
    working = np.arange(0, n, max(n // batch, 1))
    while True:
        # HiGHS refuses huge entries, so such rows are shrunk, bound and all.
        shrink = np.minimum(1e9 / np.abs(rows[working]).max(axis=1), 1)
        block = rows[working] * shrink[:, None]
        programme = costs, np.hstack([-block, block]), -shrink
        result = optimize.linprog(*programme)
        if result.status == _NUMERICAL_TROUBLE:  # the simplex can fail to prove an overlap
            result = optimize.linprog(*programme, method="highs-ipm")
        if result.status == _INFEASIBLE:
            return None
        if not result.success:
            give_up()
        theta = result.x[:m] - result.x[m:]
        margins = rows @ theta
        margins[working] = np.inf
        worst = np.argsort(margins)[:batch]
        worst = worst[margins[worst] < 1 - 1e-9]
        if worst.size == 0:
            duals = np.zeros(n)
            duals[working] = np.abs(result.ineqlin.marginals) * shrink
            return theta, duals
        working = np.append(working, worst)


def _least_l2(problem: Problem, start: Floats) -> tuple[Floats, Floats]:
    """Solve the quadratic programme by the primal active-set method, from a separating θ.

    Each step heads for the shortest β that holds the active rows at margin 1. A row that blocks
    the way joins them; at the end of the way, one with a negative multiplier leaves. Working
    from a QR factorisation of the active rows, never from their inner products, keeps it exact
    when the margin is a billionth of the data's width.
    """
    (n, m), d = problem.rows.shape, len(problem.scale)
    units = np.append(problem.scale / problem.scale.max(), np.ones(m - d))
    # Householder's QR copes with uneven scales if the largest come first.
    order = np.argsort(-units, kind="stable")
    rows, free = (problem.rows * units)[:, order], order == d
    point = (start / units)[order]
    margins = rows @ point
    if not (margins.min() > 0 and np.isfinite(point).all()):
        give_up()
    point /= margins.min()
    active = [int(margins.argmin())]
    q, r = linalg.qr(rows[active].T)

    for _ in range(50 * min(n, m) + 200):
        target, multipliers = _shortest(q[:, : len(active)], r[: len(active)], free)
        margins, reached = rows @ point, rows @ target
        blocking = reached < 1 - 1e-9 - 10 * np.abs(reached[active] - 1).max()
        if blocking.any() and len(active) < m:
            room = np.where(blocking, np.maximum(margins - 1, 0) / (margins - reached), np.inf)
            row = int(np.abs(room).argmin())
            point += min(abs(room[row]), 1) * (target - point)
            q, r = linalg.qr_insert(q, r, rows[row], len(active), "col", check_finite=False)
            active.append(row)
        elif multipliers.min() < -1e-10 * multipliers.max():
            point, leaving = target, int(multipliers.argmin())
            q, r = linalg.qr_delete(q, r, leaving, which="col", check_finite=False)
            del active[leaving]
        else:
            duals = np.zeros(n)
            duals[active] = np.maximum(multipliers, 0)
            return target[np.argsort(order)] * units, duals
    give_up()


def _shortest(q: Floats, r: Floats, free: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Return the θ with (QR)ᵀθ = 1 that is shortest but for its free entry, and its multipliers."""
    if not np.diag(r).all():
        give_up()
    z = linalg.solve_triangular(r, np.ones(len(r)), trans="T", check_finite=False)
    intercept = 0.0
    if free.any():
        # θ = b·e + Q(z − b·Qᵀe) meets the constraints for any b; with this b, Q(…) has no part
        # along e.
        lean = q[free][0]
        intercept = (lean @ z) / (lean @ lean)
        z = z - intercept * lean
    return q @ z + intercept * free, linalg.solve_triangular(r, z, check_finite=False)
