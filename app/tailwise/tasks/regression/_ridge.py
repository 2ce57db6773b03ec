"""Ridge regression, with its penalty and its columns chosen by cross-validation."""

from contextlib import suppress

import numpy as np
from scipy.optimize import lsq_linear

from tailwise.core.arrays import Floats, Integers

_PENALTIES = np.array([0.01, 1, 10, 100, 1e3, 1e4, 1e6])
# A wider table gives the linear model only the columns that go most with its target.
_MOST_COLUMNS = 128
# In choosing the penalty, no row's squared error counts for more than this many variances.
_WORST_ERROR = 50
# The strongest penalty is taken whose error is within this share of the least.
_TOLERANCE = 0.002


def ridge(
    X: Floats,
    target: Floats,
    weights: Floats,
    folds: list[Integers],
    signs: Integers,
    least: float = 0.0,
) -> tuple[Floats, Floats]:
    """The coefficients, with the unpenalised intercept last, and each fold's predictions.

    Columns that were chosen with a fold's own targets would seem to predict them. The penalty is
    at least ``least``.
    """
    by_fold = np.array([(weights * target)[own] @ X[own] for own in folds])
    moments = by_fold.sum(axis=0) - np.vstack([by_fold, np.zeros(X.shape[1])])  # the last is of all
    leading = np.argsort(-abs(moments[:, :-1]), axis=1, kind="stable")[:, :_MOST_COLUMNS]
    chosen = np.column_stack([np.sort(leading), np.full(len(moments), X.shape[1] - 1)])
    used = np.unique(chosen)
    parts = [X[own].take(used, axis=1) for own in folds]
    by_fold = np.array([(p.T * weights[own]) @ p for p, own in zip(parts, folds, strict=True)])
    grams = by_fold.sum(axis=0) - np.concatenate([by_fold, 0 * by_fold[:1]])
    diagonal = np.diag(np.append(np.ones(leading.shape[1]), 0))
    penalties = np.maximum(_PENALTIES, least)[:, None, None] * diagonal + 1e-9 * np.eye(
        len(diagonal)
    )

    def solutions(f: int, penalties: Floats) -> Floats:
        kept, found = used.searchsorted(chosen[f]), np.zeros((len(penalties), len(used)))
        gram = grams[f][np.ix_(kept, kept)] + penalties
        found[:, kept] = _solve(gram, moments[f, chosen[f]], signs[chosen[f]])
        return found

    held_out = np.empty((len(X), len(penalties)))
    for f, own in enumerate(folds):
        held_out[own] = parts[f] @ solutions(f, penalties).T
    worst = _WORST_ERROR * (weights @ target**2) / len(X)
    errors = np.minimum(weights[:, None] * (held_out - target[:, None]) ** 2, worst).sum(axis=0)
    best = np.flatnonzero(errors <= (1 + _TOLERANCE) * errors.min())[-1]
    solution = np.zeros(X.shape[1])
    solution[used] = solutions(-1, penalties[best, None])[0]
    return solution, held_out[:, best]


def _solve(grams: Floats, moment: Floats, signs: Integers) -> Floats:
    """Solve each of some normal equations, among coefficients that have these signs."""
    solutions = np.linalg.solve(grams, moment[:, None])[..., 0]
    size = abs(moment).max()
    bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    for j in np.flatnonzero((signs * solutions < 0).any(axis=1)):
        with suppress(np.linalg.LinAlgError):
            root = np.linalg.cholesky(grams[j])
            bounded = lsq_linear(root.T, np.linalg.solve(root, moment / size), bounds, "bvls")
            solutions[j] = size * bounded.x
    return np.clip(solutions, *bounds)
