"""Fitting classes by the Brier score: the learners, and how their answers are read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import get_tags

from tailwise.contract.messages import Notice, notice
from tailwise.core.arrays import Flags, Float32s, Floats, Integers
from tailwise.core.blend import Scorer
from tailwise.fitting import Candidate, Objective, fit_with_weights, least_squares_weights
from tailwise.losses import MarginClassifier
from tailwise.runtime import ClassNeighbours, ClassTrees, Neighbours, OneVsRest, Softmax

from . import _candidates
from ._brier import LOSS, count_rarer, label_variance
from ._networks import NetworkLearner, fit_networks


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


def _about_all_neighbours(scorer: Scorer, n_rows: int) -> Iterator[Notice]:
    """A notice, if an extreme model takes a vote of all its rows."""
    if isinstance(scorer, Neighbours) and scorer.k == n_rows:
        text = (
            f"The extreme model has only {n_rows:,} rows, so all of them count as neighbours. "
            "Choose a larger k or fewer neighbours."
        )
        yield notice("all_neighbours", text, options=["k", "extreme"])


@dataclass(frozen=True, eq=False)
class ClassProbability:
    """A fitted scikit-learn classifier. ``positive`` is None if it was fitted to False and True."""

    estimator: BaseEstimator
    positive: Any = None

    def __call__(self, view: Float32s) -> Floats:
        """The positive class's probability [n, 1], or the nearest thing that it offers."""
        estimator, features = self.estimator, view.astype(np.float64)
        if hasattr(estimator, "predict_proba"):
            found = estimator.predict_proba(features) @ self._as_numbers(estimator.classes_)
        elif hasattr(estimator, "decision_function"):
            is_first = self.positive is not None and estimator.classes_[0] == self.positive
            score = estimator.decision_function(features).astype(np.float64)
            found = expit(-score if is_first else score)
        else:
            found = self._as_numbers(estimator.predict(features))
        return found[:, None]

    def _as_numbers(self, labels: Any) -> Floats:
        return (labels if self.positive is None else labels == self.positive).astype(np.float64)


@dataclass(frozen=True)
class BinaryObjective(BrierObjective):
    """y is True for the positive class. ``labels`` are the user's own, the negative one first."""

    labels: tuple[Any, Any] = (False, True)

    largest_loss = 1.0

    def loss(self, outputs: Floats, y: Flags) -> Floats:
        return (outputs[..., 0] - y) ** 2

    def blend_weights(self, outputs: Floats, y: Flags, weights: Floats, prior: Floats) -> Floats:
        return least_squares_weights(outputs - y[:, None, None], weights, prior)

    def fit(
        self, learner: Any, view: Float32s, y: Flags, weights: Floats | None, clusters: Integers
    ) -> Scorer:
        """With one class, or no column to look at, the answer is the share of positive rows."""
        if not (self.count_rarest(y) and view.shape[1]):
            return ClassProbability(DummyClassifier().fit(view, y, weights))
        if neighbours := Neighbours.fit(learner, view, y, weights):
            return neighbours
        if isinstance(learner, NetworkLearner):
            return fit_networks(learner, view, y[:, None], weights)
        # Early stopping sets rows aside by class, which it cannot do with a class of one row.
        if getattr(learner, "early_stopping", None) == "auto" and self.count_rarest(y) < 2:
            learner.set_params(early_stopping=False)

        fit = partial(fit_with_weights, learner, weights=weights)
        if _keeps_labels(learner, self.labels):
            own = np.array(self.labels)[y.astype(int)]
            return ClassProbability(fit(view.astype(np.float64), own), self.labels[1])
        fitted = fit(view.astype(np.float64), y)
        classes = np.asarray(getattr(fitted, "classes_", [0, 1])).tolist()
        if set(classes) not in ({0, 1}, {-1, 1}):
            raise ValueError(f"it keeps the classes {classes}; the labels are {[*self.labels]}.")
        return ClassProbability(fitted, 1 if -1 in classes else None)

    def tree_outputs(self, forest: Scorer, tree: BaseEstimator, view: Float32s) -> Floats:
        return tree.predict_proba(view, check_input=False)[:, 1:]

    def about_extreme_model(self, scorer: Scorer, y: Flags) -> Iterator[Notice]:
        if not self.count_rarest(y):
            text = (
                f"The {len(y):,} largest rows hold only one class, the "
                f"{'positive' if y[0] else 'negative'} one, so every extreme row gets that class. "
                "A larger k may take in both."
            )
            yield notice("class_not_in_tail", text, options=["k"])
        else:
            yield from _about_all_neighbours(scorer, len(y))


def _keeps_labels(learner: BaseEstimator, labels: tuple[Any, Any]) -> bool:
    """Whether the learner is, or holds, a frozen classifier of these labels."""
    parts = [learner, *learner.get_params().values()]
    frozen = (part for part in parts if isinstance(part, FrozenEstimator) and is_classifier(part))
    return any(set(part.classes_.tolist()) == set(labels) for part in frozen)


@dataclass(frozen=True, eq=False)
class ClassProbabilities:
    """A fitted scikit-learn classifier. The classes that it saw have these ``places`` among all."""

    estimator: BaseEstimator
    places: Integers
    n_classes: int

    def __call__(self, view: Float32s) -> Floats:
        return self.widened(self.estimator.predict_proba(view.astype(np.float64)))

    def widened(self, own: Floats) -> Floats:
        """Probabilities of its own classes, with zeros for the others."""
        probabilities = np.zeros((len(own), self.n_classes))
        probabilities[:, self.places] = own
        return probabilities

    def as_arrays(self) -> ClassTrees | Softmax | None:
        parts = self.estimator, self.places, self.n_classes
        return ClassTrees.of(*parts) or Softmax.of(*parts)


@dataclass(frozen=True, eq=False)
class MulticlassObjective(BrierObjective):
    """y [n, classes] marks each row's class among the user's ``labels``."""

    labels: NDArray[Any]

    largest_loss, rarest = 2.0, "the rarer classes have"

    def plain_candidates(self, n_rows: int, seed: int | None) -> list[Candidate]:  # type: ignore[override]
        """Each class has fewer rows than one of two would, so the forest is larger."""
        return _candidates.plain_candidates(n_rows, seed, effort=2)

    def loss(self, outputs: Floats, y: Flags) -> Floats:
        return ((outputs - y) ** 2).sum(axis=-1)

    def blend_weights(self, outputs: Floats, y: Flags, weights: Floats, prior: Floats) -> Floats:
        return least_squares_weights(outputs - y[..., None], weights, prior)

    def fit(
        self, learner: Any, view: Float32s, y: Flags, weights: Floats | None, clusters: Integers
    ) -> Scorer:
        """With one class, or no column to look at, the answer is each class's share of the rows."""
        if not (self.count_rarest(y) and view.shape[1]):
            learner = DummyClassifier()
        if neighbours := ClassNeighbours.fit(learner, view, y, weights):
            return neighbours
        if isinstance(learner, NetworkLearner):
            return fit_networks(learner, view, y, weights)
        if _takes_one_class_at_a_time(learner):
            fit = BinaryObjective().fit
            parts: Any = [fit(clone(learner), view, own, weights, clusters) for own in y.T]
            return OneVsRest(parts)
        labels = self.labels[y.argmax(axis=1)]
        fit_with_weights(learner, view.astype(np.float64), labels, weights)
        known, classes = self.labels.tolist(), np.asarray(learner.classes_).tolist()
        if not set(classes) <= set(known):
            raise ValueError(f"it keeps the classes {classes}; the labels are {known}.")
        return ClassProbabilities(learner, np.array([*map(known.index, classes)]), len(known))

    def tree_outputs(self, forest: Any, tree: BaseEstimator, view: Float32s) -> Floats:
        return forest.widened(tree.predict_proba(view, check_input=False))

    def about_extreme_model(self, scorer: Scorer, y: Flags) -> Iterator[Notice]:
        if n_absent := np.count_nonzero(~y.any(axis=0)):
            text = (
                f"The {len(y):,} largest rows lack {n_absent} of the {y.shape[1]} classes, which "
                "no extreme row can then get. A larger k may take in more."
            )
            yield notice("class_not_in_tail", text, options=["k"])
        yield from _about_all_neighbours(scorer, len(y))


def _takes_one_class_at_a_time(learner: BaseEstimator) -> bool:
    """Boosting grows trees for each class anyway, and this way each class stops when it is done."""
    takes_many = get_tags(learner).classifier_tags.multi_class and hasattr(learner, "predict_proba")
    return type(learner) is HistGradientBoostingClassifier or not takes_many
