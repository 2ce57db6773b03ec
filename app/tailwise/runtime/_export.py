"""From a fitted estimator to plain arrays."""

from typing import Any, get_args

from tailwise.contract.errors import InvalidInputError
from tailwise.core.blend import Blend
from tailwise.extremes import RoutedEstimator
from tailwise.losses import MarginClassifier

from ._predictor import Predictor
from .learners import AnyLearner


def export(estimator: RoutedEstimator) -> Predictor:
    """The fitted model as plain arrays, whose outputs agree with its own to 1e-6."""
    if not isinstance(estimator, RoutedEstimator) or not estimator.__sklearn_is_fitted__():
        raise InvalidInputError(
            "Only a fitted TailClassifier or TailRegressor can be saved, and this "
            f"{type(estimator).__name__} is not one; fit one, with your learners as extreme and "
            "bulk.",
            "not_exportable",
        )
    blends = estimator.extreme_, estimator.bulk_
    losses = {region: (m.loss, m.df_) for region, m in margin_learners(*blends).items()}
    try:
        # A scorer that serves both regions is stored once.
        stored = {s: _stored(s) for s in dict.fromkeys(m.scorer for b in blends for m in b)}
        extreme, bulk = (tuple(m._replace(scorer=stored[m.scorer]) for m in b) for b in blends)
        geometry, threshold = estimator.geometry_, estimator.threshold_
        share, ramps = estimator.extreme_share_, estimator.ramps_
        return Predictor(geometry, threshold, extreme, bulk, share, losses, ramps)
    except ValueError as error:
        raise InvalidInputError(
            f"The model cannot be exported: {error}. Choose another learner or a smaller one, "
            "or keep this model in Python with joblib.",
            "not_exportable",
        ) from error


def margin_learners(extreme: Blend, bulk: Blend) -> dict[str, MarginClassifier]:
    """The fitted margin classifier of each region that has one of its own."""
    plain = [member.scorer for member in bulk]
    own = {"extreme": [scorer for _, _, scorer in extreme if scorer not in plain], "bulk": plain}
    return {
        region: learner
        for region, scorers in own.items()
        for scorer in scorers
        if isinstance(learner := getattr(scorer, "estimator", None), MarginClassifier)
    }


def _stored(scorer: Any) -> AnyLearner:
    """A scorer is arrays already, makes its own, or else holds a scikit-learn ``estimator``."""
    if isinstance(scorer, AnyLearner):
        return scorer
    if hasattr(scorer, "as_arrays"):
        return scorer.as_arrays()
    for kind in (kinds := get_args(AnyLearner)):
        if stored := kind.export(scorer.estimator):
            return stored
    raise ValueError(
        f"its learner {scorer.estimator!r} has no form as arrays. Those that have are "
        + ", ".join(kind.exported_from for kind in kinds)
    )
