"""The linear learner that ``method="auto"`` uses."""

from typing import Any, Self

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tailwise.core.arrays import Floats, Integers


class ScaledLogistic(LogisticRegression):
    """Logistic regression whose penalty falls on the coefficients of standardised columns.

    ``monotonic_cst`` gives the sign that each coefficient must have, or 0 where it is free.
    """

    coef_: Floats
    intercept_: Floats
    monotonic_cst: Integers | None = None  # for pickles that lack it

    def __init__(
        self, C: float = 1.0, max_iter: int = 100, monotonic_cst: Integers | None = None
    ) -> None:
        super().__init__(C=C, max_iter=max_iter)
        self.monotonic_cst = monotonic_cst

    def fit(self, X: Floats, y: Any, sample_weight: Floats | None = None) -> Self:
        """Fit to X [n, width]. ``coef_`` and ``intercept_`` apply to X as it is."""
        centre, scale = X.mean(axis=0), np.maximum(X.std(axis=0), 1e-3)
        super().fit(standard := (X - centre) / scale, y, sample_weight)
        signs = self.monotonic_cst
        if signs is not None and (signs * self.coef_ < 0).any():
            weights = np.ones(len(y)) if sample_weight is None else sample_weight
            self._refit_with_signs(signs, standard, y == self.classes_[1], weights)
        self.coef_ /= scale
        self.intercept_ -= self.coef_ @ centre
        return self

    def _refit_with_signs(self, signs: Integers, X: Floats, y: Any, weights: Floats) -> None:
        """Minimise scikit-learn's objective within bounds, which its solvers do not take."""
        shares, penalty = weights / weights.sum(), 1 / (self.C * weights.sum())

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            coef, margin = point[1:], point[0] + X @ point[1:]
            loss = shares @ (np.logaddexp(0, margin) - y * margin) + penalty * coef @ coef / 2
            errors = shares * (expit(margin) - y)
            return loss, np.append(errors.sum(), errors @ X + penalty * coef)

        signs, start = np.append(0, signs), np.append(self.intercept_, self.coef_)
        bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
        point = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, bounds=bounds).x
        self.intercept_, self.coef_ = point[:1], point[None, 1:]
