"""Where the regularised solution points as λ → 0, beside the max-margin hyperplane."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Finding,
    Notice,
    finding,
    notice,
    notice_fields,
    verdict_fields,
)

from ._loss import Hinge, Loss, get_loss
from ._max_margin import Separator, give_up, max_margin
from ._minimise import is_global, minimise
from ._newton import Solution, newton
from ._path_result import MarginPath, MaxMargin, PathPoint
from ._problem import Problem
from ._values import Floats, Indices, finite_array, number_list, two_classes

LAMBDAS = (1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-6, 1e-8, 1e-12, 1e-16, 1e-25, 1e-50, 1e-100)
MAX_LAMBDAS = 200
MAX_ROWS_LISTED = 1000


@np.errstate(all="ignore")
def margin_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    loss: str | Loss = "logistic",
    df: float | None = None,
    p: int = 2,
    lambdas: ArrayLike | None = None,
    intercept: bool = True,
) -> MarginPath:
    """Minimise mean ℓ(y·(βᵀx + b)) + λ‖β‖ₚᵖ for each λ, and compare β with the widest margin.

    On separable data a light-tailed loss turns toward the Lp max-margin direction as λ → 0
    (Theorem 1 of Buet-Golfouse, 2021). A loss of tail index ν settles instead on the unit
    vector that minimises Σ marginᵢ^−ν.

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,), with two distinct values
    loss, df
        As for `get_loss`.
    p : {1, 2}
    lambdas
        Up to 200 positive values; by default twelve, from 1 down to 1e-100.
    intercept
        Whether to fit b, which is not penalised. The paper has none.

    Returns
    -------
    MarginPath

    Examples
    --------
    >>> result = margin_path([[0.0], [1.0], [5.0]], [0, 0, 1])
    >>> round(result.max_margin.margin, 9), result.max_margin.support_vectors.tolist()
    (2.0, [1, 2])
    """
    loss = get_loss(loss, df)
    if isinstance(p, bool) or p not in (1, 2):
        raise InvalidInputError(f"p must be 1 or 2, not {p!r}.", "invalid_p")
    lambdas = number_list(LAMBDAS if lambdas is None else lambdas, "lambdas", at_most=MAX_LAMBDAS)
    if lambdas.min() <= 0:
        raise InvalidInputError(
            f"Every λ must be positive, and {lambdas.min():g} is not; for the limit, give a tiny "
            "one such as 1e-100.",
            "invalid_lambdas",
        )
    X = finite_array(X, "X", ndim=2)
    classes, signs = two_classes(y, len(X))
    problem = Problem.build(X, signs, np.ones(len(X)), alpha=1, p=int(p), intercept=bool(intercept))

    separator = max_margin(problem)
    path: tuple[PathPoint, ...]
    if separator is None:
        widest, path, listed = None, (), np.arange(0)
        text = (
            f"No hyperplane{'' if intercept else ' through the origin'} separates the two "
            "classes, so there is no margin to maximise and no path toward it."
        )
        findings = [finding("separability", "not_separable", text)]
    else:
        widest, path, listed = _trace(problem, loss, separator, lambdas)
        findings = _findings(loss, widest, path)
    return MarginPath(
        loss=loss.name,
        df=loss.df,
        p=problem.p,
        classes=classes.tolist(),
        separable=separator is not None,
        max_margin=widest,
        path=path,
        alpha_rows=listed,
        **verdict_fields(*findings),
        **notice_fields(_about_unsettled(point) for point in path if not point.converged),
    )


def _about_unsettled(point: PathPoint) -> Notice:
    text = f"The fit did not settle at λ = {point.lambda_:g}; its direction is approximate."
    return notice("not_converged", text, options=["lambdas"])


def _trace(
    problem: Problem, loss: Loss, separator: Separator, lambdas: Floats
) -> tuple[MaxMargin, tuple[PathPoint, ...], Indices]:
    margins = problem.rows @ separator.theta
    listed = np.sort(np.argsort(margins, kind="stable")[:MAX_ROWS_LISTED])
    support = np.flatnonzero(margins <= 1 + 1e-6)
    widest = MaxMargin(
        *_normalised(problem, separator.theta),
        alpha=separator.duals[listed],
        support_vectors=support[:MAX_ROWS_LISTED],
        n_support_vectors=len(support),
    )
    # λ^(1/p)/margin is the penalty free of units. Past these bounds the objective leaves float64.
    strengths = lambdas ** (1 / problem.p) / widest.margin
    if (beyond := ~((strengths >= 1e-140) & (strengths <= 1e50))).any():
        raise InvalidInputError(
            f"λ = {lambdas[beyond][0]:g} is out of floating point's reach beside a margin of "
            f"{widest.margin:.3g}; choose lambdas nearer 1, or rescale the columns.",
            "invalid_lambdas",
        )

    path = []
    for lambda_ in lambdas.tolist():
        solution = _solve(replace(problem, alpha=lambda_), loss, separator, listed)
        direction, intercept, margin = _normalised(problem, solution.theta)
        if margin > widest.margin * (1 + 1e-4):
            give_up()
        alpha = solution.slopes[listed] / solution.slopes.sum()
        angle = _angle(direction, widest.direction)
        path.append(
            PathPoint(direction, intercept, margin, alpha, lambda_, angle, solution.converged)
        )
    return widest, tuple(path), listed


def _solve(problem: Problem, loss: Loss, separator: Separator, nearest: Indices) -> Solution:
    """Minimise at one λ, starting from the best multiple of the max-margin θ."""
    n = len(problem.rows)
    cost = float(problem.penalties @ np.abs(separator.theta) ** problem.p)
    if isinstance(loss, Hinge):
        # The soft margin is the hard one as soon as no row's multiplier exceeds the slope 1.
        if n * problem.p * cost * separator.duals.max() <= 1:
            return Solution(separator.theta, cost, separator.duals, 0, True)
        return minimise(problem, loss, tol=1e-7, max_iter=200)

    margins = problem.rows[nearest] @ separator.theta
    low, high = 1e-12, 1e150
    for _ in range(24):
        length = math.sqrt(low * high)
        gain = loss.expand(length * margins).slope @ margins / n
        too_short = gain > problem.p * cost * length ** (problem.p - 1)
        low, high = (length, high) if too_short else (low, length)
    solution = newton(problem, loss, low * separator.theta, tol=1e-7, max_iter=200)
    if solution.converged and is_global(problem, loss, solution):
        return solution
    rival = minimise(problem, loss, tol=1e-7, max_iter=200)
    return rival if rival.objective < solution.objective else solution


def _normalised(problem: Problem, theta: Floats) -> tuple[Floats, float, float]:
    """Return the direction, intercept and margin of θ, scaled so that ‖β‖ₚ = 1."""
    beta, intercept = problem.hyperplane(theta)
    if not beta.any():
        return beta, math.nan, math.nan
    norm = np.hypot.reduce(np.abs(beta)) if problem.p == 2 else np.abs(beta).sum()
    return beta / norm, float(intercept / norm), float((problem.rows @ theta).min() / norm)


def _angle(u: Floats, v: Floats) -> float:
    """Return the angle in degrees, by a formula that keeps its digits near zero."""
    u, v = u / np.linalg.norm(u), v / np.linalg.norm(v)
    return math.degrees(2 * math.atan2(np.linalg.norm(u - v), np.linalg.norm(u + v)))


def _findings(loss: Loss, widest: MaxMargin, path: tuple[PathPoint, ...]) -> list[Finding]:
    last = min(path, key=lambda point: point.lambda_)
    if loss.tail_index is None:
        tail, theory = "light", "is light-tailed, so it tends to the widest margin as λ → 0"
    else:
        tail, theory = "heavy", "is fat-tailed, so it need not tend to the widest margin as λ → 0"
    if math.isnan(last.angle):
        outcome, place = "zero", "has every coefficient held at zero by the penalty"
    else:
        outcome = "measured"
        place = (
            f"is {last.angle:.3g}° from that direction, with a margin of {last.margin:.4g} "
            f"against {widest.margin:.4g}"
        )
    return [
        finding("separability", "separable", "The classes are separable."),
        finding("loss_tail", tail, f"The {loss.name} loss {theory}."),
        finding("path", outcome, f"The solution at λ = {last.lambda_:g} {place}."),
    ]
