"""``method="angular"``: Algorithm 1 of the paper, with a bulk model for the other rows."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from tailwise.core.arrays import Floats, Integers
from tailwise.core.blend import Member
from tailwise.system.progress import Progress

from ._choose_k import count_k, cross_validate_k
from ._held_out import ONE_FOLD_ABOVE, Split, has_bags, held_out_outputs, scored_folds
from ._objective import Candidate
from ._results import HeldOut, Predictions, Regions
from ._training import Training

_MOST_JUDGED = 20_000


def fit_angular(training: Training, k: Any, learner: BaseEstimator) -> Regions:
    """Steps 2 and 3: fit the learner to the angles of the k largest rows."""
    view, curve = training.objective.view_for(learner, "extreme"), None
    if k == "cv":
        k, curve = cross_validate_k(training, learner, view)
    k = count_k(k, len(training.y))
    # With no radius, no row is larger than another.
    top = training.largest[:k] if len(training.geometry.margins.columns) else training.largest
    member = training.fit(learner, view, top)
    notices = [*training.objective.about_extreme_model(member.scorer, training.y[top])]
    return Regions(k, (member,), None, (), HeldOut(k_curve=curve), notices)


def fit_algorithm_1(
    training: Training, k: Any, extreme: BaseEstimator, bulk: BaseEstimator, progress: Progress
) -> Regions:
    """Fit both regions."""
    progress(0.0, "fitting the extreme model")
    regions = fit_angular(training, k, extreme)
    progress(0.5 if k == "cv" else 0.1, "fitting the bulk model")
    member = training.base or training.fit(bulk, training.objective.view_for(bulk, "bulk"))
    return regions._replace(bulk=(member,))


def hold_out_algorithm_1(
    training: Training, regions: Regions, extreme: BaseEstimator, bulk: BaseEstimator
) -> Predictions:
    """Score the fitted regions' learners on rows that they have not seen."""
    n, top = len(training.y), training.largest[: regions.k]
    is_costly = n > ONE_FOLD_ABOVE and not has_bags(training, bulk, n)
    folds, held = scored_folds(training, top, is_costly)
    uniform = training.some_rows(_MOST_JUDGED, among=held)
    scored = np.union1d(top[held[top]], uniform)
    far = training.rows.radius[scored] > training.threshold(regions.k)

    def outputs(learner: BaseEstimator, member: Member, train: Integers, test: Integers) -> Floats:
        split = Split(Candidate("", "", member.view, learner), train, test)
        return held_out_outputs(training, member, split, folds)

    if training.base:
        plain = training.predict(training.base, scored)
    else:
        plain = outputs(bulk, regions.bulk[0], np.arange(n), scored)
    routed = plain.copy()
    if far.any():
        routed[far] = outputs(extreme, regions.extreme[0], top, scored[far])
    return Predictions(scored, routed, plain, far, np.isin(scored, uniform))
