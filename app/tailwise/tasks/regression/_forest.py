"""Meinshausen's quantile regression forest, which the extrapolation trial compares with."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestRegressor

from tailwise.core.arrays import Float32s, Floats
from tailwise.core.quantiles import PROBABILITIES


@dataclass(frozen=True, eq=False)
class QuantileForest:
    """A scorer that gives the quantiles of the training rows that share a row's leaves.

    ``shares`` [leaves, n] has each training row's share of a leaf, with the rows in order of ``u``.
    """

    forest: RandomForestRegressor
    shares: sparse.csr_array
    u: Floats

    @classmethod
    def fit(cls, forest: RandomForestRegressor, view: Float32s, u: Floats, weights: Floats) -> Self:
        """Grow the forest, and note which rows reach each leaf."""
        order = np.argsort(u)
        reached = _leaves(forest.fit(view, u, weights), view[order]).T * weights[order]
        totals = np.maximum(reached.sum(axis=1), 1e-300)
        return cls(forest, sparse.csr_array(reached / totals[:, None]), u[order])

    def __call__(self, view: Float32s) -> Floats:
        weights = (_leaves(self.forest, view) @ self.shares).sorted_indices()
        found = np.empty((len(view), len(PROBABILITIES)))
        for i in range(len(view)):
            own = slice(*weights.indptr[i : i + 2])
            total = weights.data[own].cumsum()
            found[i] = self.u[weights.indices[own][total.searchsorted(PROBABILITIES * total[-1])]]
        return found


def _leaves(forest: RandomForestRegressor, view: Float32s) -> sparse.csr_array:
    """For each row, a one at each of the forest's nodes that is its leaf."""
    starts = np.cumsum([0, *(tree.tree_.node_count for tree in forest.estimators_)])
    nodes = (forest.apply(view) + starts[:-1]).ravel()
    rows = np.arange(len(view) + 1) * len(forest.estimators_)
    return sparse.csr_array((np.ones(len(nodes)), nodes, rows), (len(view), starts[-1]))
