"""Fitting two classes by the Brier score: the learners, and how their answers are read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator

from tailwise.core.arrays import Flags, Float32s, Floats, Integers
from tailwise.core.blend import Scorer
from tailwise.fitting import least_squares_weights, weight_arguments
from tailwise.runtime import Neighbours

from ..classes._objective import BrierObjective, about_all_neighbours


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
        # Early stopping sets rows aside by class, which it cannot do with a class of one row.
        if getattr(learner, "early_stopping", None) == "auto" and self.count_rarest(y) < 2:
            learner.set_params(early_stopping=False)

        fit = partial(learner.fit, **weight_arguments(learner, weights))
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

    def about_extreme_model(self, scorer: Scorer, y: Flags) -> Iterator[str]:
        if not self.count_rarest(y):
            yield (
                f"The {len(y):,} largest rows hold only one class, the "
                f"{'positive' if y[0] else 'negative'} one, so every extreme row gets that class. "
                "A larger k may take in both."
            )
        else:
            yield from about_all_neighbours(scorer, len(y))


def _keeps_labels(learner: BaseEstimator, labels: tuple[Any, Any]) -> bool:
    """Whether it is, or holds, a frozen classifier of these labels, which a fit cannot change."""
    parts = [learner, *learner.get_params().values()]
    frozen = (part for part in parts if isinstance(part, FrozenEstimator) and is_classifier(part))
    return any(set(part.classes_.tolist()) == set(labels) for part in frozen)
