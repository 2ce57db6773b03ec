"""From a learner as the user names it to a fitted member of a blend."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from tailwise._errors import InvalidInputError
from tailwise.losses import MarginClassifier

from ._blend import Member
from ._compiled import Flags, Floats, Singles
from ._geometry import Geometry, Rows
from ._views import VIEWS
from ._vote import Vote

Learner: TypeAlias = str | Mapping[str, Any] | BaseEstimator
Region = Literal["extreme", "bulk"]

LEARNERS: dict[str, Callable[..., BaseEstimator]] = {
    "forest": partial(RandomForestClassifier, n_estimators=200),
    "knn": partial(KNeighborsClassifier, n_neighbors=5),
    "boosting": HistGradientBoostingClassifier,
    "margin": MarginClassifier,
}

_POWERS = {"manhattan": 1, "cityblock": 1, "l1": 1, "euclidean": 2, "l2": 2}


@dataclass(frozen=True, eq=False)
class Fitted:
    """A scikit-learn classifier, fitted to labels that are True for the positive class."""

    estimator: BaseEstimator

    def __call__(self, view: Singles) -> Floats:
        """The probability of the positive class, or the nearest thing the classifier offers."""
        estimator, features = self.estimator, view.astype(np.float64)
        if hasattr(estimator, "predict_proba"):
            return estimator.predict_proba(features) @ estimator.classes_.astype(np.float64)
        if hasattr(estimator, "decision_function"):
            return expit(estimator.decision_function(features).astype(np.float64))
        return estimator.predict(features).astype(np.float64)


def make_learner(learner: Learner | None, seed: int | None, n_jobs: int | None) -> BaseEstimator:
    """A new, unfitted classifier. Any ``random_state`` or ``n_jobs`` left unset is filled in."""
    if learner is None or isinstance(learner, str):
        estimator = _named("forest" if learner is None else learner)
    elif isinstance(learner, Mapping):
        estimator = _named(**{"name": None, **learner})
    elif isinstance(learner, BaseEstimator) and get_tags(learner).estimator_type == "classifier":
        estimator = clone(learner)
    else:
        raise InvalidInputError(
            f"{learner!r} is not a learner; give one of {', '.join(LEARNERS)}, "
            "or a scikit-learn classifier.",
            "unknown_learner",
        )
    unset = [name for name, value in estimator.get_params().items() if value is None]
    estimator.set_params(**{name: seed for name in unset if name.endswith("random_state")})
    if "n_jobs" in unset and hasattr(estimator, "n_estimators"):
        estimator.set_params(n_jobs=n_jobs)
    return estimator


def _named(name: object, **parameters: Any) -> BaseEstimator:
    if not isinstance(name, str) or name not in LEARNERS:
        raise InvalidInputError(
            f"There is no learner named {name!r}; choose one of {', '.join(LEARNERS)}.",
            "unknown_learner",
        )
    known = LEARNERS[name]().get_params()
    if unknown := sorted(parameters.keys() - known.keys()):
        raise InvalidInputError(
            f"The learner {name} has no parameter {unknown[0]!r}; it takes {', '.join(known)}.",
            "invalid_learner",
        )
    return LEARNERS[name](**parameters)


def name_of(learner: BaseEstimator) -> str:
    """The learner's name among ``LEARNERS``, or else that of its class."""
    names = {type(make()): name for name, make in LEARNERS.items()}
    return names.get(type(learner), type(learner).__name__)


def view_for(learner: BaseEstimator, region: Region) -> str:
    """The view that suits a learner.

    No hyperplane parts the centre of the simplex from its corners, so the margin classifier takes
    angles in logs. In the bulk, its penalty needs columns on one scale.
    """
    if isinstance(learner, MarginClassifier):
        return "log_angle" if region == "extreme" else "standard"
    if region == "extreme":
        return "angle"
    takes_nan = get_tags(learner).input_tags.allow_nan
    return "raw" if takes_nan and not isinstance(learner, KNeighborsClassifier) else "filled"


def fit_member(
    learner: BaseEstimator,
    view: str,
    geometry: Geometry,
    rows: Rows,
    y: Flags,
    weights: Floats | None,
) -> Member:
    """Fit a copy of the learner to one view of the rows, as a member of weight one.

    With one class, or no column to look at, the member answers with the share of positive rows.
    """
    features = VIEWS[view](geometry, rows)
    if y.all() or not y.any() or not features.shape[1]:
        return Member(1.0, view, Fitted(DummyClassifier().fit(features, y, weights)))
    # Histogram boosting cannot bin a column that has no values.
    features[:, np.isnan(features).all(axis=0)] = 0
    try:
        return Member(1.0, view, _fit(clone(learner), features, y, weights))
    except (ValueError, TypeError) as error:
        raise InvalidInputError(
            f"{type(learner).__name__} could not be fitted: {error}", "invalid_learner"
        ) from error


def _fit(
    learner: BaseEstimator, features: Singles, y: Flags, weights: Floats | None
) -> Fitted | Vote:
    if type(learner) is KNeighborsClassifier and (p := _vote_power(learner)):
        learner.fit(features[:2], [False, True])  # scikit-learn checks the parameters
        weights = np.ones(len(y)) if weights is None else np.maximum(weights / weights.max(), 1e-30)
        k = min(int(learner.n_neighbors), len(y))
        return Vote(features.T.copy(), y, weights, k, p, learner.weights == "distance")

    # Early stopping sets rows aside by class, which it cannot do with a class of one row.
    if getattr(learner, "early_stopping", None) == "auto" and np.bincount(y).min() < 2:
        learner.set_params(early_stopping=False)
    if weights is None:
        return Fitted(learner.fit(features.astype(np.float64), y))
    if not has_fit_parameter(learner, "sample_weight"):
        raise ValueError("it takes no sample weights; leave them out or choose another learner.")
    return Fitted(learner.fit(features.astype(np.float64), y, sample_weight=weights))


def _vote_power(knn: KNeighborsClassifier) -> int | None:
    """The p of its distance, if ``Vote`` can stand in for this classifier.

    scikit-learn leaves tied neighbours to the accidents of its search, which no other program
    could repeat.
    """
    p = {**_POWERS, "minkowski": knn.p}.get(knn.metric)
    return int(p) if p in (1, 2) and not knn.metric_params and not callable(knn.weights) else None
