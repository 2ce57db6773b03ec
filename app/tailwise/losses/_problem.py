"""The regularised risk, in coordinates where floating point behaves."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from ._loss import Expansion, Loss
from ._values import Floats, Indices

# Rows handled at a time, so that the temporaries of a pass stay in the processor's cache.
BLOCK = 1024
# Up to this many columns, a Newton step in all of them is cheap.
NARROW = 50


class Point(NamedTuple):
    """The objective at one θ, with what a step from there needs."""

    theta: Floats
    margins: Floats
    loss: Expansion
    objective: float


class Span(NamedTuple):
    """An origin, and an orthonormal basis of shape (d, rank) for the rows' offsets from it."""

    origin: Floats
    basis: Floats

    @classmethod
    def of(cls, X: Floats, *, intercept: bool) -> Self:
        origin = X[0] if intercept else np.zeros(X.shape[1])
        offsets = (X - origin) / max(np.abs(X).max(), 1e-300)
        # Pivoted QR keeps the digits of small columns if the large ones come first.
        order = np.argsort(-np.abs(offsets).max(axis=0))
        basis = linalg.qr(offsets.T[order], mode="economic", pivoting=True)[0][np.argsort(order)]
        # Along a direction that holds only rounding, any rows could be told apart.
        real = (np.abs(offsets @ basis) > 1e-12 * (np.abs(offsets) @ np.abs(basis))).any(axis=0)
        real[0] = True
        return cls(origin, basis[:, real])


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
    span : Span or None
        For a table with more columns than rows under an L2 penalty, the subspace in which β lies.
        The xᵢ above are then coordinates in it.
    """

    rows: Floats
    signs: Floats
    weights: Floats
    centre: Floats
    scale: Floats
    alpha: float
    p: int
    span: Span | None

    @classmethod
    def build(
        cls, X: Floats, signs: Floats, weights: Floats, *, alpha: float, p: int, intercept: bool
    ) -> Self:
        """Centre each column on its median, and scale it by a typical distance from there."""
        span = None
        if X.shape[1] > max(len(X), NARROW) and (p == 2 or alpha == 0) and np.abs(X).max() < 1e300:
            span = Span.of(X, intercept=intercept)
            X = (X - span.origin) @ span.basis
        n, d = X.shape
        sample = X[:: max(n // 1000, 1)]
        centre = np.quantile(sample, 0.5, axis=0, method="lower") if intercept else np.zeros(d)
        # Halves, since a difference of two finite floats can overflow.
        scale = np.quantile(np.abs(sample / 2 - centre / 2), 0.75, axis=0, method="lower")
        if span is not None:
            scale[:] = 0  # These coordinates form a triangle, so a typical one is only rounding.
        # No entry may pass 1e100, or its square could overflow; nor may a scale be zero.
        if scale.min() <= max(X.max(), -X.min()) * 1e-100:
            widest = np.maximum(X.max(axis=0) / 2 - centre / 2, centre / 2 - X.min(axis=0) / 2)
            scale = np.where(scale > 0, np.maximum(scale, widest * 1e-100), widest)
        scale[scale < 1e-300] = 1

        rows = np.empty((n, d + intercept), order="F")
        rows[:, d:] = 1
        for start in range(0, n, BLOCK):
            block = slice(start, start + BLOCK)
            np.divide(X[block], scale, out=rows[block, :d])
            rows[block, :d] -= centre / scale
            rows[block] *= signs[block, None]
        return cls(rows, signs, weights / weights.sum(), centre, scale, alpha, p, span)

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

    def gram(self, curvature: Floats, columns: Indices | slice) -> Floats:
        """Return Σᵢ wᵢ·curvatureᵢ·aᵢaᵢᵀ over some of the columns."""
        weights = self.weights * curvature
        gram = np.zeros((self.rows[0, columns].size,) * 2)
        for start in range(0, len(weights), BLOCK):
            block = self.rows[start : start + BLOCK, columns]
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
        beta = theta[:d] / self.scale
        if self.span is not None:
            beta = self.span.basis @ beta
            intercept -= beta @ self.span.origin
        return beta, float(intercept)
