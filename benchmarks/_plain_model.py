"""Algorithm 1 in NumPy and scikit-learn alone, as the peers serve it."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class RoutedForests:
    """A model's two forests, with its sorted training columns [d, n], which have no ties."""

    columns: np.ndarray
    threshold: float
    extreme: Any
    bulk: Any

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The probability of the positive class."""
        pairs = zip(self.columns, X.T, strict=True)
        counts = np.column_stack([np.searchsorted(known, new, "right") for known, new in pairs])
        n = self.columns.shape[1]
        ranks = (n + 1) / (n + 1 - counts)
        radius = ranks.sum(axis=1)
        far, probability = radius > self.threshold, np.empty(len(X))
        if far.any():
            probability[far] = self.extreme.predict_proba(ranks[far] / radius[far, None])[:, 1]
        if not far.all():
            probability[~far] = self.bulk.predict_proba(X[~far])[:, 1]
        return probability
