"""Simulated pairs of heavy-tailed classes, and the optimal rule for the logistic pair."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from tailwise import simulate_logistic


class Family(NamedTuple):
    """``draw(rng, n, label)`` gives n rows of one class; ``distort`` then reshapes the columns."""

    draw: Callable
    distort: Callable = np.asarray

    def sample(self, rng, n):
        """n rows of each class, shuffled and not yet distorted."""
        X = np.vstack([self.draw(rng, n, label) for label in (0, 1)])
        order = rng.permutation(2 * n)
        return X[order], order >= n


def logistic(d, deltas):
    return lambda rng, n, y: simulate_logistic(n, d, dependence=(deltas[y],) * 2, seed=rng)[0]


def asymmetric_logistic(rng, n, y):
    """Six columns that move in two triples, or in three pairs, over a weak common shock."""
    X = np.empty((n, 6))
    for block in ([[0, 1, 2], [3, 4, 5]], [[0, 3], [1, 4], [2, 5]])[y]:
        X[:, block] = logistic(len(block), (0.3, 0.3))(rng, n, y)
    return np.maximum(0.7 * X, 0.3 * logistic(6, (0.6, 0.6))(rng, n, y))


def husler_reiss(rng, n, y):
    """A Pareto radius times a geometric random walk, whose loose links differ by class."""
    steps = np.array([[0.3, 0.3, 0.8, 0.3, 0.8, 0.3], [0.3, 0.8, 0.3, 0.5, 0.3, 0.8]][y])
    walk = np.cumsum(steps * rng.normal(size=(n, 6)) - steps**2 / 2, axis=1)
    return np.exp(walk) * (1 + rng.pareto(1, (n, 1)))


def dirichlet(rng, n, y):
    """A Pareto radius times a lopsided angle, plus light noise."""
    angle = rng.dirichlet([[3, 2, 1, 1], [1, 2, 2, 3]][y], n)
    return angle * (1 + rng.pareto(1.5, (n, 1))) + rng.exponential(0.2, (n, 4))


def student(rng, n, y):
    """Signed columns with two degrees of freedom, weakly or strongly correlated."""
    correlation = (0.3, 0.8)[y] ** np.abs(np.subtract.outer(range(5), range(5)))
    normal = rng.multivariate_normal(np.zeros(5), correlation, n)
    return normal / np.sqrt(rng.chisquare(2, (n, 1)) / 2)


def max_linear(rng, n, y):
    """Eight columns driven by five factors, whose loadings differ a little by class."""
    loadings = np.random.default_rng(0).lognormal(0, [[[1.0]], [[0.5]], [[0.5]]], (3, 5, 8))
    factors = 1 + rng.pareto(2, (n, 5, 1))
    return (factors * loadings[0] * loadings[1 + y]).max(axis=1) * rng.lognormal(0, 0.7, (n, 8))


DELTAS = (0.1, 0.5)
PAPER = Family(logistic(4, DELTAS))
SCALES = np.array([1, 1e3, 0.01, 5])

FAMILIES = {
    "logistic, d = 2, δ = 0.2 and 0.6": Family(logistic(2, (0.2, 0.6))),
    "logistic, d = 5, δ = 0.7 and 0.9": Family(logistic(5, (0.7, 0.9))),
    "logistic, d = 10, δ = 0.4 and 0.6": Family(logistic(10, (0.4, 0.6))),
    "logistic, d = 20, δ = 0.5 and 0.7": Family(logistic(20, (0.5, 0.7))),
    "asymmetric logistic": Family(asymmetric_logistic),
    "Hüsler–Reiss": Family(husler_reiss),
    "Dirichlet": Family(dirichlet),
    "Student": Family(student),
    "max-linear": Family(max_linear),
    "scales and powers": Family(PAPER.draw, lambda X: SCALES * X ** [0.3, 1, 1.25, 2]),
    "scales and shifts": Family(PAPER.draw, lambda X: SCALES * X + [10, -1e6, 3, 0]),
}


def exponent_density(X, delta):
    """The logarithm of that of a logistic class, at each row."""
    logs, d = np.log(X), X.shape[1]
    return (
        np.log(np.arange(1, d) / delta - 1).sum()
        - (1 / delta + 1) * logs.sum(axis=1)
        + (delta - d) * logsumexp(-logs / delta, axis=1)
    )


def optimal_rule(X):
    """The logistic class whose exponent density is the greater: the best rule in the limit."""
    first, second = (exponent_density(X, delta) for delta in DELTAS)
    return second > first
