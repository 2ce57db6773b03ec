"""Fitting the score: which training rows are kept, and the scores of rows that are held out."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from tailwise.core.arrays import Float32s, Floats, Integers
from tailwise.core.geometry import CLIP
from tailwise.extremes import TrainingRows
from tailwise.runtime import Distance

VIEW = "signed"

_NEIGHBOURS = 5
# A wide table keeps fewer rows, so that one row's cost grows slowly with the columns too.
_KEPT_ROWS, _KEPT_VALUES = (512, 4096), 2**18
# A kept row is isolated by as far as it must look to find this share of the others. That is more
# than the anomalies in a training table should make up, so they cannot hide in each other.
_ISOLATION_SHARE, _MOST_COMPARED = 0.04, 512
# Past this quantile, that much of a row's isolation is added to every distance from it.
_USUAL_ISOLATION, _PENALTY = 0.9, 0.35
# At this quantile of each, a row's size counts for that much of its distance.
_BALANCED_AT, _SIZE_WEIGHT = 0.95, 0.35
_FOLDS, _MOST_HELD_OUT = 10, 100_000


def fit_scorer(training: TrainingRows) -> tuple[Distance, Integers, Floats]:
    """The scorer; and some training rows, with the scores that they get without their folds."""
    order = _random_order(training)
    width = training.view(VIEW, order[:0]).shape[1] // 2
    n_kept = np.clip(_KEPT_VALUES // width, *_KEPT_ROWS)
    view = training.view(VIEW, order[:n_kept])
    scorer = _with_size(_of_rows(view, _scales(view[:, :width])), view)

    folds = training.folds(_FOLDS)
    # Rows in time order are scored from their past, of which the first half has too little.
    is_scored = 2 * folds > folds.max() if training.ordered else folds >= 0
    rows = training.some_rows(_MOST_HELD_OUT, among=is_scored)
    scores = np.empty(len(rows))
    for fold in np.unique(folds[rows]):
        known = folds < fold if training.ordered else folds != fold
        others = _of_rows(training.view(VIEW, order[known[order]][:n_kept]), scorer.scales)
        own = folds[rows] == fold
        others = replace(others, size_weight=scorer.size_weight)
        scores[own] = others(training.view(VIEW, rows[own]))[:, 0]
    return scorer, rows, scores


def _random_order(training: TrainingRows) -> Integers:
    """The rows as they would be drawn without replacement, in proportion to their weights."""
    waits = np.random.default_rng(training.seed).exponential(size=len(training.X))
    return np.argsort(np.log(waits) - np.log(training.sample.weights))


def _scales(deviations: Float32s) -> Floats:
    """The standard deviations. A constant column has that which one other value would give it."""
    found = deviations.astype(np.float64).std(axis=0)
    return np.where(found > 1 / CLIP, np.minimum(found, CLIP), 1 / np.sqrt(len(deviations)))


def _of_rows(view: Float32s, scales: Floats) -> Distance:
    """The distance alone, from these rows in a random order."""
    places, _ = Distance.coordinates(view.repeat(1 if len(view) > 1 else 2, axis=0), scales)
    gaps = cdist(places, places[:_MOST_COMPARED], "cityblock")
    depth = max(1, round(_ISOLATION_SHARE * gaps.shape[1]))
    isolation = np.partition(gaps, depth, axis=1)[:, depth]
    penalties = _PENALTY * np.maximum(isolation - np.quantile(isolation, _USUAL_ISOLATION), 0)
    k = min(_NEIGHBOURS, len(places) - 1)
    return Distance(scales, places.T.copy(), penalties.astype(np.float32), k, size_weight=0.0)


def _with_size(scorer: Distance, view: Float32s) -> Distance:
    _, sizes = scorer.coordinates(view, scorer.scales)
    distance, size = (np.quantile(values, _BALANCED_AT) for values in (scorer(view), sizes))
    return replace(scorer, size_weight=float(_SIZE_WEIGHT * distance / max(size, 1.0)))
