"""``method="angular"``: Algorithm 1 of the paper, with a bulk model for the other rows."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from ._choose_k import count_k, cross_validate_k
from ._held_out import Progress, has_bags, out_of_bag
from ._results import HeldOut, Predictions, Regions
from ._training import Training

_MOST_BULK_ROWS = 1000


def fit_angular(training: Training, k: Any, learner: BaseEstimator) -> Regions:
    """Steps 2 and 3: fit the learner to the angles of the k largest rows."""
    view, curve = training.objective.view_for(learner, "extreme"), None
    if k == "cv":
        k, curve = cross_validate_k(training, learner, view)
    k = count_k(k, len(training.y))
    # With no radius, no row is larger than another.
    top = training.largest[:k] if len(training.geometry.margins.columns) else training.largest
    member = training.fit(learner, view, top)
    warnings = [*training.objective.about_extreme_model(member.scorer, training.y[top])]
    return Regions(k, (member,), None, (), HeldOut(k_curve=curve), warnings)


def fit_algorithm_1(
    training: Training, k: Any, extreme: BaseEstimator, bulk: BaseEstimator, progress: Progress
) -> Regions:
    """Fit both regions. Two forests are also compared, on the rows that their trees left out."""
    progress(0.0, "fitting the extreme model")
    regions, n = fit_angular(training, k, extreme), len(training.y)
    progress(0.5 if k == "cv" else 0.1, "fitting the bulk model")
    member = training.fit(bulk, training.objective.view_for(bulk, "bulk"))

    top, held_out = training.largest[: regions.k], regions.held_out
    scored = np.union1d(top, training.some_rows(_MOST_BULK_ROWS))
    far = training.rows.radius[scored] > training.threshold(regions.k)
    if far.any() and has_bags(training, extreme, regions.k) and has_bags(training, bulk, n):
        plain = out_of_bag(training, member, np.arange(n), scored)
        routed = plain.copy()
        routed[far] = out_of_bag(training, regions.extreme[0], top, scored[far])
        held_out = held_out._replace(predictions=Predictions(scored, routed, plain, far))
    return regions._replace(bulk=(member,), held_out=held_out)
