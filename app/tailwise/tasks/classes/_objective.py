"""What fitting by the Brier score asks alike of two classes and of more."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

from tailwise.core.arrays import Flags
from tailwise.core.blend import Scorer
from tailwise.fitting import Objective
from tailwise.losses import MarginClassifier
from tailwise.runtime import Neighbours

from . import _candidates
from ._brier import LOSS, count_rarer, label_variance


class BrierObjective(Objective):
    """y is as ``_brier`` takes it."""

    loss_name, loss_key, estimator_type = LOSS, "brier", "classifier"
    learners: ClassVar = {
        "forest": partial(RandomForestClassifier, n_estimators=200),
        "knn": partial(KNeighborsClassifier, n_neighbors=5),
        "boosting": HistGradientBoostingClassifier,
        "margin": MarginClassifier,
    }
    plain_candidates = staticmethod(_candidates.plain_candidates)
    tail_candidates = staticmethod(_candidates.tail_candidates)

    def view_for(self, learner: BaseEstimator, region: Any) -> str:
        # No hyperplane parts the centre of the simplex from its corners, so the margin classifier
        # takes angles in logs. In the bulk, its penalty needs columns on one scale.
        if isinstance(learner, MarginClassifier):
            return "log_angle" if region == "extreme" else "standard"
        is_knn = region == "bulk" and isinstance(learner, KNeighborsClassifier)
        return "filled" if is_knn else super().view_for(learner, region)

    def count_rarest(self, y: Flags) -> int:
        return count_rarer(y)

    def scale(self, y: Flags) -> float:
        return label_variance(y)


def about_all_neighbours(scorer: Scorer, n_rows: int) -> Iterator[str]:
    """A warning, if an extreme model takes a vote of all its rows."""
    if isinstance(scorer, Neighbours) and scorer.k == n_rows:
        yield (
            f"The extreme model has only {n_rows:,} rows, so all of them count as neighbours. "
            "Choose a larger k or fewer neighbours."
        )
