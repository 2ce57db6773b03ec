"""How many rows count as extreme (Remark 6 of the paper)."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator

from tailwise.contract.errors import InvalidInputError
from tailwise.core.arrays import Flags, Floats, Integers

from ._results import LossByK
from ._training import Training

_FOLDS = 5
_MULTIPLES = (0.5, 1, 2, 4, 8)
_FEWEST_SCORED = 50


def count_k(k: Any, n: int) -> int:
    """k as a count of rows, from a count, a share of the n rows, or None for ⌊√n⌋.

    As in scikit-learn, 1 is one row and 1.0 is all of them.
    """
    if k is None:
        return math.isqrt(n)
    if isinstance(k, Real) and not isinstance(k, bool):
        if 0 < float(k) <= 1 and not isinstance(k, Integral):
            return max(1, math.floor(round(float(k) * n, 6)))
        if float(k) > n:
            raise InvalidInputError(
                f"k={k} exceeds the {n} training rows; choose a smaller k.", "invalid_k"
            )
        if float(k).is_integer() and float(k) >= 1:
            return int(float(k))
    raise InvalidInputError(
        f'k={k!r} is not a count of rows, a share above 0 and at most 1, or "cv".', "invalid_k"
    )


def cross_validate_k(training: Training, learner: BaseEstimator, view: str) -> tuple[int, LossByK]:
    """The multiple of √n with the least held-out loss, and the losses of them all.

    Every candidate is scored on the same rows, the √n largest (at least 50, if the table has
    twice that): a score on each one's own region would favour the region that is easiest.
    """
    n = len(training.y)
    half = max(1, n // 2)
    candidates = sorted({min(half, math.ceil(m * math.isqrt(n))) for m in _MULTIPLES})
    scored = training.largest[: min(half, max(math.isqrt(n), _FEWEST_SCORED))]
    folds = training.folds(_FOLDS)
    held_out = [folds == fold for fold in np.unique(folds[scored])]
    by_fold = Parallel(training.n_jobs, prefer="threads")(
        delayed(_fold_outputs)(training, learner, view, candidates, scored[held[scored]], held)
        for held in held_out
    )
    rows = np.concatenate([scored[held[scored]] for held in held_out])
    losses = [training.mean_loss(outputs, rows) for outputs in np.hstack(by_fold)]
    best = np.argmin(np.array([mean for mean, _ in losses]))
    return candidates[best], LossByK(candidates, losses, None, len(scored))


def _fold_outputs(
    training: Training,
    learner: BaseEstimator,
    view: str,
    candidates: list[int],
    scored: Integers,
    held: Flags,
) -> Floats:
    """Each candidate's outputs for one fold's scored rows, [candidates, rows, m]."""
    kept = training.largest[~held[training.largest]]
    # The same share of the rows as k is of the whole table.
    tops = (kept[: math.ceil(k * len(kept) / len(held))] for k in candidates)
    return np.array([training.predict(training.fit(learner, view, top), scored) for top in tops])
