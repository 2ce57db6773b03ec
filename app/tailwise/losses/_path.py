"""Where the regularised solution points as λ → 0, beside the max-margin hyperplane."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tailwise._errors import InvalidInputError

from ._loss import Hinge, Loss, get_loss
from ._max_margin import Separator, max_margin
from ._minimise import minimise
from ._newton import Solution, newton
from ._problem import Problem
from ._values import Floats, Indices, finite_array, json_number, positive_list, two_classes

LAMBDAS = (1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-6, 1e-8, 1e-12, 1e-16, 1e-25, 1e-50, 1e-100)
MAX_LAMBDAS = 200
MAX_ROWS_LISTED = 1000


@dataclass(frozen=True, eq=False)
class Hyperplane:
    """The set direction·x + intercept = 0, with ‖direction‖ₚ = 1.

    ``margin`` is the least y·(direction·x + intercept), negative if a row is misclassified.
    ``alpha`` holds the weights of Proposition 1 for the path's ``alpha_rows``; over all rows
    they sum to 1. Where an L1 penalty makes β zero, the direction is zero and the rest is NaN.
    """

    direction: Floats
    intercept: float
    margin: float
    alpha: Floats

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain JSON values."""
        return {
            "direction": [json_number(value) for value in self.direction],
            "intercept": json_number(self.intercept),
            "margin": json_number(self.margin),
            "alpha": [json_number(value) for value in self.alpha],
        }


@dataclass(frozen=True, eq=False)
class MaxMargin(Hyperplane):
    """The max-margin hyperplane, with the (first 1,000) rows that lie on its margin."""

    support_vectors: Indices
    n_support_vectors: int

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "support_vectors": self.support_vectors.tolist(),
            "n_support_vectors": self.n_support_vectors,
        }


@dataclass(frozen=True, eq=False)
class PathPoint(Hyperplane):
    """The normalised solution at one λ, ``angle`` degrees from the max-margin direction."""

    lambda_: float
    angle: float
    converged: bool

    def to_dict(self) -> dict[str, Any]:
        own = {"lambda": self.lambda_, "angle": json_number(self.angle)}
        return own | super().to_dict() | {"converged": self.converged}


@dataclass(frozen=True, eq=False)
class MarginPath:
    """The answer of `margin_path`.

    Attributes
    ----------
    loss, df, p
        What was asked.
    classes
        The two labels. Directions point toward the second.
    separable
        Whether a hyperplane parts the classes. If not, there is no ``max_margin`` or ``path``.
    max_margin
    path
        One point for each λ, in the order given.
    alpha_rows
        The rows that each ``alpha`` refers to: all of them, or the 1,000 nearest the hyperplane.
    verdict
        The finding in plain words.
    """

    loss: str
    df: float | None
    p: int
    classes: list[Any]
    separable: bool
    max_margin: MaxMargin | None
    path: tuple[PathPoint, ...]
    alpha_rows: Indices
    verdict: str

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain JSON values, with None for what is not finite."""
        return vars(self) | {
            "max_margin": None if self.max_margin is None else self.max_margin.to_dict(),
            "path": [point.to_dict() for point in self.path],
            "alpha_rows": self.alpha_rows.tolist(),
        }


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

    Examples
    --------
    >>> result = margin_path([[0.0], [1.0], [5.0]], [0, 0, 1])
    >>> round(result.max_margin.margin, 9), result.max_margin.support_vectors.tolist()
    (2.0, [1, 2])
    """
    loss = get_loss(loss, df)
    if isinstance(p, bool) or p not in (1, 2):
        raise InvalidInputError(f"p must be 1 or 2, not {p!r}.", "invalid_p")
    lambdas = positive_list(LAMBDAS if lambdas is None else lambdas, "lambdas", at_most=MAX_LAMBDAS)
    X = finite_array(X, "X", ndim=2)
    classes, signs = two_classes(y, len(X))
    problem = Problem.build(X, signs, np.ones(len(X)), alpha=1, p=int(p), intercept=bool(intercept))

    separator = max_margin(problem)
    path: tuple[PathPoint, ...]
    if separator is None:
        widest, path, listed = None, (), np.arange(0)
        verdict = (
            f"No hyperplane{'' if intercept else ' through the origin'} separates the two "
            "classes, so there is no margin to maximise and no path toward it."
        )
    else:
        widest, path, listed = _trace(problem, loss, separator, lambdas)
        verdict = _verdict(loss, widest, path)
    return MarginPath(
        loss=loss.name,
        df=loss.df,
        p=problem.p,
        classes=classes.tolist(),
        separable=separator is not None,
        max_margin=widest,
        path=path,
        alpha_rows=listed,
        verdict=verdict,
    )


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

    # Below ℓ(0)/n every better θ separates the rows, and there even a fat-tailed loss is convex.
    convex = loss.tail_index is None or n * solution.objective < loss.value(0)
    if convex and solution.converged:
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


def _verdict(loss: Loss, widest: MaxMargin, path: tuple[PathPoint, ...]) -> str:
    last = min(path, key=lambda point: point.lambda_)
    if loss.tail_index is None:
        theory = "is light-tailed, so it tends to the widest margin as λ → 0"
    else:
        theory = "is fat-tailed, so it need not tend to the widest margin as λ → 0"
    if math.isnan(last.angle):
        finding = "the penalty still holds every coefficient at zero"
    else:
        finding = (
            f"it is {last.angle:.3g}° from that direction, with a margin of {last.margin:.4g} "
            f"against {widest.margin:.4g}"
        )
    unsettled = sum(not point.converged for point in path)
    return (
        f"The classes are separable. The {loss.name} loss {theory}: "
        f"at λ = {last.lambda_:g} {finding}."
        + (f" The fit did not settle at {unsettled} of the values of λ." if unsettled else "")
    )
