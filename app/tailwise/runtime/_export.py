"""From scikit-learn's fitted learners to plain arrays."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

from tailwise.contract.errors import InvalidInputError
from tailwise.core.blend import Blend

from ._predictor import Predictor
from .learners import AnyLearner, OneVsRest

if TYPE_CHECKING:
    from tailwise.losses import MarginClassifier


def export(predictor: Predictor) -> Predictor:
    """The same model as plain arrays, whose outputs agree with the original's to 1e-6."""
    blends = predictor.extreme, predictor.bulk
    losses = {region: (m.loss, m.df_) for region, m in margin_learners(*blends).items()}
    try:
        stored = predictor.with_scorers({scorer: _stored(scorer) for scorer in predictor.scorers})
        return replace(stored, losses=predictor.losses | losses).checked()
    except ValueError as error:
        raise InvalidInputError(
            f"The model cannot be exported: {error}. Choose another learner or a smaller one, "
            "or keep this model in Python with joblib.",
            "not_exportable",
        ) from error


def margin_learners(extreme: Blend, bulk: Blend) -> dict[str, MarginClassifier]:
    """The fitted margin classifier of each region that has one of its own."""
    from tailwise.losses import MarginClassifier  # imported here, since it loads scikit-learn

    of_bulk = [member.scorer for member in bulk]
    own = {
        "extreme": [scorer for _, _, scorer in extreme if scorer not in of_bulk],
        "bulk": of_bulk,
    }
    return {
        region: learner
        for region, scorers in own.items()
        for scorer in scorers
        if isinstance(learner := getattr(scorer, "estimator", None), MarginClassifier)
    }


def _stored(scorer: Any) -> AnyLearner:
    """A scorer is arrays already, makes its own, or else holds a scikit-learn ``estimator``."""
    if isinstance(scorer, OneVsRest):
        parts: Any = [*map(_stored, scorer.parts)]
        return OneVsRest(parts)
    if isinstance(scorer, AnyLearner):
        return scorer
    kinds = get_args(AnyLearner)
    if hasattr(scorer, "as_arrays"):
        stored = scorer.as_arrays()
    else:
        stored = next(filter(None, (kind.export(scorer.estimator) for kind in kinds)), None)
    if stored is None:
        known = ", ".join(dict.fromkeys(k.exported_from for k in kinds if k.exported_from))
        raise ValueError(
            f"its learner {scorer.estimator!r} has no form as arrays. Those that have are {known}"
        )
    return stored
