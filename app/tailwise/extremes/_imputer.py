"""Estimating a missing value from the other columns of its row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ._compiled import Flags, Floats, Integers, kernel, reads, writes

MOST_PREDICTORS = 128
MOST_CELLS = 2**20

_SAMPLE = 10_000
_ITERATIONS = 5
_LEAST_SHRINKAGE = 1e-3

# A column gets an indicator if it is missing this often, and either in this share of the rows or
# this many standard errors more often in one class. Any other would only add noise.
_FEWEST_MISSING, _COMMON_SHARE, _STANDARD_ERRORS = 10, 0.1, 3.0


@dataclass(frozen=True, eq=False)
class Imputer:
    """A Gaussian model of the columns' logarithms, which gives a missing one its conditional mean.

    ``mean`` and ``deviation`` [d] standardise the logarithms. Columns are modelled in consecutive
    blocks of b, and row j of ``precision`` [d, b] is column j's row of its block's precision
    matrix. The ``indicated`` columns are those whose absence the learners are told of.
    """

    mean: Floats
    deviation: Floats
    precision: Floats
    indicated: Integers

    @classmethod
    def fit(cls, logs: Floats, indicated: Integers) -> Self:
        """Learn from ``logs`` [n, d], by estimating its gaps and the model in turn."""
        n, d = logs.shape
        observed = np.ma.masked_invalid(logs)
        mean, deviation = observed.mean(axis=0).filled(0), observed.std(axis=0).filled(0)
        deviation[deviation <= 1e-12] = 1
        scores = (logs - mean) / deviation
        block = min(d, MOST_PREDICTORS, max(1, MOST_CELLS // d))
        shrinkage = max(_LEAST_SHRINKAGE, block / (block + n))

        precision = _precision(np.nan_to_num(scores), block, shrinkage)
        for _ in range(_ITERATIONS if np.isnan(scores).any() else 0):
            _condition(precision, completed := scores.copy())
            precision = _precision(completed, block, shrinkage)
        return cls(mean, deviation, precision, indicated)

    def complete(self, logs: Floats) -> Floats:
        """``logs`` [n, d], with an estimate in place of each NaN."""
        scores = (logs - self.mean) / self.deviation
        _condition(self.precision, scores)
        return scores * self.deviation + self.mean


def sample_rows(X: Floats) -> Floats:
    """Evenly spaced rows, enough to fit an imputer on."""
    return X[:: 1 + len(X) // _SAMPLE]


def informative_gaps(X: Floats, y: Flags) -> Integers:
    """The columns of X [n, d] in which a missing value may say something about the label."""
    missing, n = np.isnan(X), len(y)
    count = missing.sum(axis=0)
    excess = missing[y].sum(axis=0) - count * y.mean()
    variance = count * (1 - count / n) * y.var()
    is_informative = (count >= _COMMON_SHARE * n) | (excess**2 > _STANDARD_ERRORS**2 * variance)
    return np.flatnonzero(is_informative & (np.minimum(count, n - count) >= _FEWEST_MISSING))


def _precision(scores: Floats, block: int, shrinkage: float) -> Floats:
    n, d = scores.shape
    precision = np.zeros((d, block))
    for first in range(0, d, block):
        part = scores[:, first : first + block]
        covariance = (1 - shrinkage) * part.T @ part / n + shrinkage * np.eye(part.shape[1])
        precision[first : first + block, : part.shape[1]] = np.linalg.inv(covariance)
    return precision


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
