"""Estimating a missing value from the other columns of its row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import Floats, Indices, Integers, Matrix, Vector
from .compiled import kernel, reads, writes
from .laws import HUGE

MOST_PREDICTORS = 128
MOST_CELLS = 2**20
# The normal scores at which each column's quantiles are kept.
GRID = np.linspace(-4, 4, 65)

_SAMPLE = 20_000
_ITERATIONS = 5
_LEAST_SHRINKAGE = 1e-3


@dataclass(frozen=True, eq=False)
class Imputer:
    """A Gaussian copula of the columns, which gives a missing value its conditional median.

    Column j has the values ``quantiles[j]`` at the normal scores ``GRID``. ``scores[j]`` are the
    normal scores of those values' own ranks, which differ from the grid where values tie; ``mean``
    and ``deviation`` [d] standardise them. An estimate is read back from the quantiles, so it stays
    within the training range, and is zero in a column that is mostly zero.

    Columns are modelled in consecutive blocks of b, and row j of ``precision`` [d, b] is column
    j's row of its block's precision matrix. The learners are told of gaps in ``indicated`` columns.
    """

    quantiles: Matrix
    scores: Matrix
    mean: Vector
    deviation: Vector
    precision: Matrix
    indicated: Indices

    @classmethod
    def fit(cls, X: Floats, indicated: Integers, monotone: Integers | None = None) -> Self:
        """Learn from X [n, d], by estimating its gaps and the correlations in turn.

        No estimate moves against the signs in ``monotone`` [d].
        """
        quantiles, scores = np.stack([_tabulate(column) for column in X.T], axis=1)
        z = _look_up(X[:: 1 + len(X) // _SAMPLE], quantiles, scores)
        observed = np.ma.masked_invalid(z)
        mean, deviation = observed.mean(axis=0).filled(0), observed.std(axis=0).filled(0)
        deviation[deviation < 1e-9] = 1
        z = (z - mean) / deviation

        n, d = z.shape
        block = min(d, MOST_PREDICTORS, max(1, MOST_CELLS // d))
        shrinkage = max(_LEAST_SHRINKAGE, block / (block + n))
        signs = np.zeros(d, np.int64) if monotone is None else monotone
        precision = _precision(np.nan_to_num(z), block, shrinkage, signs)
        for _ in range(_ITERATIONS if np.isnan(z).any() else 0):
            _condition(precision, completed := z.copy())
            precision = _precision(completed, block, shrinkage, signs)
        return cls(quantiles, scores, mean, deviation, precision, indicated)

    @np.errstate(all="ignore")
    def complete(self, X: Floats) -> Floats:
        """A copy of X [n, d], with an estimate in place of each NaN."""
        missing, completed = np.isnan(X), X.copy()
        rows = np.flatnonzero(missing.any(axis=1))
        z = (_look_up(X[rows], self.quantiles, self.scores) - self.mean) / self.deviation
        _condition(self.precision, z)
        z = np.nan_to_num(z * self.deviation + self.mean)
        for j in np.flatnonzero(missing.any(axis=0)):
            gaps = missing[rows, j]
            completed[rows[gaps], j] = np.interp(z[gaps, j], GRID, self.quantiles[j])
        return completed


def _tabulate(column: Floats) -> Floats:
    """A column's quantiles on the grid, and the normal scores of their average ranks."""
    from scipy.special import ndtr, ndtri  # imported here, since only a fit needs SciPy

    values = np.sort(np.clip(column[~np.isnan(column)], -HUGE, HUGE))
    if not (n := len(values)):
        return np.zeros((2, len(GRID)))
    quantiles = values[(n * ndtr(GRID)).astype(np.int64)]
    ranks = (values.searchsorted(quantiles, "left") + values.searchsorted(quantiles, "right")) / 2
    return np.array([quantiles, ndtri(ranks / n)])


def _look_up(X: Floats, quantiles: Floats, scores: Floats) -> Floats:
    """The normal score of each value of X [n, d]. NaN stays NaN."""
    z = np.empty(X.shape)
    for j, column in enumerate(X.T):
        z[:, j] = np.interp(column, quantiles[j], scores[j])
    return np.clip(z, scores[:, 0], scores[:, -1])  # a slope between tiny values can overflow


def _precision(scores: Floats, block: int, shrinkage: float, signs: Integers) -> Floats:
    n, d = scores.shape
    precision = np.zeros((d, block))
    for first in range(0, d, block):
        part = scores[:, first : first + block]
        covariance = (1 - shrinkage) * part.T @ part / n + shrinkage * np.eye(part.shape[1])
        own, own_signs = precision[first : first + block], signs[first : first + block]
        free, bound = (np.ix_(j, j) for j in (own_signs == 0, own_signs != 0))
        own[free] = np.linalg.inv(covariance[free])
        if own_signs.any():
            flips = np.outer(own_signs, own_signs)[bound]
            own[bound] = flips * _tree_precision(flips * covariance[bound])
    return precision


def _tree_precision(covariance: Floats) -> Floats:
    """The precision matrix of Chow and Liu's tree of the strongest positive correlations.

    The matrix has no positive entry off its diagonal. So whichever columns are missing, their
    estimates never fall as another column grows.
    """
    from scipy.sparse.csgraph import minimum_spanning_tree

    scales = np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    tree = -minimum_spanning_tree(-np.triu(covariance / scales, 1).clip(0)).toarray()
    correlation = tree + tree.T
    links = correlation / (1 - correlation**2)
    return (np.diag(1 + (correlation * links).sum(axis=1)) - links) / scales


@kernel(reads("float64", 2), writes("float64", 2))
def _condition(precision: Floats, scores: Floats) -> None:
    """Solve P[m, m] z[m] = −P[m, o] z[o] for each row's missing m, given its observed o.

    numba's own solver would load LAPACK into the server, so this is Gaussian elimination. P is
    positive definite, and needs no pivoting.
    """
    d, block = precision.shape
    gaps, system = np.empty(block, np.int64), np.empty((block, block + 1))
    for i in range(len(scores)):
        for first in range(0, d, block):
            z, m = scores[i, first : first + block], 0
            for j in range(len(z)):
                if np.isnan(z[j]):
                    gaps[m], z[j] = j, 0.0
                    m += 1
            for a in range(m):
                system[a, m] = 0.0
                for j in range(len(z)):
                    system[a, m] -= precision[first + gaps[a], j] * z[j]
                for b in range(m):
                    system[a, b] = precision[first + gaps[a], gaps[b]]
            for a in range(m):
                for b in range(a + 1, m):
                    factor = system[a, b] / system[a, a]
                    for c in range(b, m + 1):
                        system[b, c] -= factor * system[a, c]
            for a in range(m - 1, -1, -1):
                for b in range(a + 1, m):
                    system[a, m] -= system[a, b] * z[gaps[b]]
                z[gaps[a]] = system[a, m] / system[a, a]
