"""The linear learner that ``method="auto"`` uses."""

from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from tailwise.core.arrays import Floats


class ScaledLogistic(LogisticRegression):
    """Logistic regression whose penalty falls on the coefficients of standardised columns."""

    def fit(self, X: Floats, y: Any, sample_weight: Floats | None = None) -> Self:
        """Fit to X [n, width]. ``coef_`` and ``intercept_`` apply to X as it is."""
        centre, scale = X.mean(axis=0), np.maximum(X.std(axis=0), 1e-3)
        super().fit((X - centre) / scale, y, sample_weight)
        self.coef_ /= scale
        self.intercept_ -= self.coef_ @ centre
        return self
