"""The result types of `margin_path`."""

from dataclasses import dataclass
from typing import Any

from tailwise.contract.messages import (
    Finding,
    Notice,
)

from ._values import Floats, Indices, Result


@dataclass(frozen=True, eq=False)
class Hyperplane(Result):
    """The set direction·x + intercept = 0, with ‖direction‖ₚ = 1.

    ``margin`` is the least y·(direction·x + intercept), negative if a row is misclassified.
    ``alpha`` holds the weights of Proposition 1 for the path's ``alpha_rows``; over all rows
    they sum to 1. Where an L1 penalty makes β zero, the direction is zero and the rest is NaN.
    """

    direction: Floats
    intercept: float
    margin: float
    alpha: Floats


@dataclass(frozen=True, eq=False)
class MaxMargin(Hyperplane):
    """The max-margin hyperplane, with the (first 1,000) rows that lie on its margin."""

    support_vectors: Indices
    n_support_vectors: int


@dataclass(frozen=True, eq=False)
class PathPoint(Hyperplane):
    """The normalised solution at one λ, ``angle`` degrees from the max-margin direction."""

    lambda_: float
    angle: float
    converged: bool


@dataclass(frozen=True, eq=False)
class MarginPath(Result):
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
    verdict, findings
        The conclusions in plain words, and as data.
    warnings, notices
        Any λ at which the fit did not settle, in words and as data.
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
    findings: list[Finding]
    warnings: list[str]
    notices: list[Notice]
