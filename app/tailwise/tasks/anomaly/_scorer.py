"""Fitting the score: which training rows are kept, and the scores of rows that are held out."""

from typing import NamedTuple

import numpy as np

from tailwise.core.arrays import Float32s, Floats, Integers
from tailwise.core.geometry import CLIP
from tailwise.fitting import TrainingRows
from tailwise.runtime import AnomalyScore, Distance

from ._mahalanobis import Logarithms, fit_mahalanobis

VIEW = "signed"

_NEIGHBOURS = 2
# A wide table keeps fewer rows, so that one row's cost grows slowly with the columns too.
_KEPT_ROWS, _KEPT_VALUES = (512, 4096), 2**18
# The far distance is that which takes in this share of a sample of the kept rows. That is more than
# the anomalies in a training table should make up, so they cannot hide in each other.
_FAR_SHARE, _FAR_SAMPLE = 0.025, 1024
# Each term is scaled to this multiple of those before it, at this quantile of both.
_FAR, _SIZE, _MAHALANOBIS = (1.0, 0.95), (0.7, 0.95), (0.65, 0.99)
_FOLDS, _MOST_HELD_OUT = 10, 100_000
_TINY = 1e-6


class _Columns(NamedTuple):
    scales: Floats
    logarithms: Logarithms


class _Weights(NamedTuple):
    far: float
    size: float
    mahalanobis: float


def fit_scorer(training: TrainingRows) -> tuple[AnomalyScore, Integers, Floats]:
    """The scorer; and some training rows, with the scores that they get without their folds."""
    order = _random_order(training)
    width = training.view(VIEW, order[:0]).shape[1] // 2
    n_kept = np.clip(_KEPT_VALUES // width, *_KEPT_ROWS)
    view = training.view(VIEW, order[:n_kept])
    columns = _Columns(_scales(view[:, :width]), Logarithms.of(training.geometry, width))
    weights = _balance(view, columns)

    validation = training.validation(_FOLDS)
    folds = validation.of_row
    # Rows in time order are scored from their past, of which the first half has too little.
    is_scored = 2 * folds > folds.max() if training.ordered else folds >= 0
    rows = training.some_rows(_MOST_HELD_OUT, among=is_scored & validation.is_scored)
    scores = np.empty(len(rows))
    for fold in np.unique(folds[rows]):
        known = validation.known(fold)
        scorer = _of_rows(training.view(VIEW, order[known[order]][:n_kept]), columns, weights)
        own = folds[rows] == fold
        scores[own] = scorer(training.view(VIEW, rows[own]))[:, 0]
    return _of_rows(view, columns, weights), rows, scores


def _random_order(training: TrainingRows) -> Integers:
    """The rows as they would be drawn without replacement, in proportion to their weights."""
    waits = np.random.default_rng(training.seed).exponential(size=len(training.X))
    return np.argsort(np.log(waits) - np.log(training.sample.weights))


def _scales(deviations: Float32s) -> Floats:
    """The standard deviations. A constant column has that which one other value would give it."""
    found = deviations.astype(np.float64).std(axis=0)
    return np.where(found > 1 / CLIP, np.minimum(found, CLIP), 1 / np.sqrt(len(deviations)))


def _of_rows(view: Float32s, columns: _Columns, weights: _Weights) -> AnomalyScore:
    """The scorer that keeps these rows, which are in a random order."""
    scales, logarithms = columns
    view = view if len(view) > 1 else view.repeat(2, axis=0)
    places, _ = Distance.coordinates(view, scales)
    k, n_far = min(_NEIGHBOURS, len(places) - 1), min(_FAR_SAMPLE, len(places))
    far_k = min(int(_FAR_SHARE * n_far) + 2, n_far - 1)
    nearest = Distance(scales, places.T.copy(), k, far_k, n_far, weights.far, weights.size)
    deviations = view[:, : len(scales)].astype(np.float64)
    return AnomalyScore(nearest, fit_mahalanobis(deviations, logarithms, weights.mahalanobis))


def _balance(view: Float32s, columns: _Columns) -> _Weights:
    """Neighbours lie far closer in some tables than in others, and the other terms follow suit."""
    unweighted = _of_rows(view, columns, _Weights(1.0, 1.0, 1.0))
    near, far, sizes = unweighted.nearest.terms(view)
    far_weight = _weight(far, near, *_FAR)
    distances = np.maximum(near, far_weight * far)
    size_weight = _weight(sizes, distances, *_SIZE)
    totals = distances + size_weight * sizes
    return _Weights(
        far_weight, size_weight, _weight(unweighted.mahalanobis(view), totals, *_MAHALANOBIS)
    )


def _weight(term: Floats, others: Floats, multiple: float, level: float) -> float:
    own, theirs = np.quantile([term, others], level, axis=1)
    return float(multiple * theirs / own) if own > _TINY else 0.0
