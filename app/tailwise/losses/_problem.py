"""The regularised risk, in coordinates where floating point behaves."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ._loss import Expansion, Loss
from ._values import Floats, Indices

# Rows handled at a time, so that the temporaries of a pass stay in the processor's cache.
BLOCK = 4096


class Point(NamedTuple):
    """The objective at one θ, with what a step from there needs."""

    theta: Floats
    margins: Floats
    loss: Expansion
    objective: float


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise Σᵢ wᵢ ℓ(aᵢ·θ) + Σⱼ cⱼ|θⱼ|ᵖ over θ.

    With aᵢ = yᵢ·((xᵢ − centre)/scale, 1) and cⱼ = λ/scaleⱼᵖ this is exactly the paper's
    objective (2) with a free intercept: θ = (β·scale, b + β·centre).

    Attributes
    ----------
    rows : ndarray of shape (n, m)
        The aᵢ. With an intercept m = d + 1, and the last column is y.
    signs : ndarray of shape (n,)
        The labels yᵢ, ±1.
    weights : ndarray of shape (n,)
        Positive, with sum 1.
    centre, scale : ndarray of shape (d,)
    """

    rows: Floats
    signs: Floats
    weights: Floats
    centre: Floats
    scale: Floats
    alpha: float
    p: int

    @classmethod
    def build(
        cls, X: Floats, signs: Floats, weights: Floats, *, alpha: float, p: int, intercept: bool
    ) -> Self:
        """Centre each column on its median, and scale it by a typical distance from there."""
        n, d = X.shape
        sample = X[:: max(n // 1000, 1)]
        centre = np.quantile(sample, 0.5, axis=0, method="lower") if intercept else np.zeros(d)
        # Halves, since a difference of two finite floats can overflow.
        scale = np.quantile(np.abs(sample / 2 - centre / 2), 0.75, axis=0, method="lower")
        # No entry may pass 1e100, or its square could overflow; nor may a scale be zero.
        if scale.min() <= max(X.max(), -X.min()) * 1e-100:
            widest = np.maximum(X.max(axis=0) / 2 - centre / 2, centre / 2 - X.min(axis=0) / 2)
            scale = np.where(scale > 0, np.maximum(scale, widest * 1e-100), widest)
        scale[scale < 1e-300] = 1

        rows = np.ones((n, d + intercept), order="F")
        for start in range(0, n, BLOCK):
            block = slice(start, start + BLOCK)
            np.divide(X[block], scale, out=rows[block, :d])
            rows[block, :d] -= centre / scale
            rows[block] *= signs[block, None]
        return cls(rows, signs, weights / weights.sum(), centre, scale, alpha, p)

    @property
    def penalties(self) -> Floats:
        """The cⱼ, of shape (m,); zero for the intercept."""
        penalties = np.zeros(self.rows.shape[1])
        logs = np.log(self.alpha) - self.p * np.log(self.scale)
        penalties[: len(self.scale)] = np.minimum(np.exp(logs), 1e300)
        return penalties

    def at(self, loss: Loss, theta: Floats) -> Point:
        """Evaluate the objective."""
        margins = self.rows @ theta
        expansion = loss.expand(margins)
        objective = self.weights @ expansion.value + self.penalties @ np.abs(theta) ** self.p
        return Point(theta, margins, expansion, float(np.fmin(objective, np.inf)))

    def gram(self, curvature: Floats) -> Floats:
        """Return Σᵢ wᵢ·curvatureᵢ·aᵢaᵢᵀ, of shape (m, m)."""
        weights = self.weights * curvature
        gram = np.zeros((self.rows.shape[1],) * 2)
        for start in range(0, len(weights), BLOCK):
            block = self.rows[start : start + BLOCK]
            gram += (block.T * weights[start : start + BLOCK]) @ block
        return gram

    def subset(self, keep: Indices, weights: Floats | None = None) -> Self:
        """Return the problem on some of the rows, with their own weights unless given others."""
        weights = self.weights[keep] if weights is None else weights
        return replace(
            self, rows=self.rows[keep], signs=self.signs[keep], weights=weights / weights.sum()
        )

    def hyperplane(self, theta: Floats) -> tuple[Floats, float]:
        """Return the β and b, in the user's units, that θ stands for."""
        d = len(self.scale)
        intercept = theta[d:].sum() - theta[:d] @ (self.centre / self.scale)
        return theta[:d] / self.scale, float(intercept)
