"""Which columns are large together, after DAMEX (Goix, Sabourin and Clémençon, 2017)."""

import numpy as np

from tailwise.contract.anomaly import ColumnGroup
from tailwise.fitting import TrainingRows

# A column is large in a row if its rank is at least this share of the row's largest.
_LEAST_SHARE = 0.1
_MOST_GROUPS = 20


def column_groups(training: TrainingRows, threshold: float) -> list[ColumnGroup]:
    """The commonest groups among the extreme rows, each of which belongs to one."""
    is_extreme, geometry = training.rows.radius > threshold, training.geometry
    if not is_extreme.any():
        return []
    rows, columns = training.rows.take(is_extreme), geometry.margins.columns
    is_large = rows.ranks >= _LEAST_SHARE * rows.ranks.max(axis=1, keepdims=True)
    signs = np.where(rows.X[:, columns] < geometry.centre[columns], -1, 1) * is_large
    groups, codes, counts = np.unique(signs, axis=0, return_inverse=True, return_counts=True)
    weights = np.bincount(codes, training.sample.weights[is_extreme])
    return [
        {
            "columns": [str(training.names[j]) for j in columns[groups[i] != 0]],
            "sides": ["upper" if sign > 0 else "lower" for sign in groups[i] if sign],
            "share": float(weights[i] / weights.sum()),
            "n": int(counts[i]),
        }
        for i in np.argsort(-weights, kind="stable")[:_MOST_GROUPS]
    ]
