"""Fitting several classes by the Brier score: the learners, and how their answers are read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils import get_tags

from tailwise.core.arrays import Flags, Float32s, Floats, Integers
from tailwise.core.blend import Scorer
from tailwise.fitting import Candidate, least_squares_weights, weight_arguments
from tailwise.runtime import ClassNeighbours, ClassTrees, OneVsRest, Softmax

from ..binary._objective import BinaryObjective
from ..classes import _candidates
from ..classes._objective import BrierObjective, about_all_neighbours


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
        if _takes_one_class_at_a_time(learner):
            fit = BinaryObjective().fit
            parts: Any = [fit(clone(learner), view, own, weights, clusters) for own in y.T]
            return OneVsRest(parts)
        labels = self.labels[y.argmax(axis=1)]
        learner.fit(view.astype(np.float64), labels, **weight_arguments(learner, weights))
        known, classes = self.labels.tolist(), np.asarray(learner.classes_).tolist()
        if not set(classes) <= set(known):
            raise ValueError(f"it keeps the classes {classes}; the labels are {known}.")
        return ClassProbabilities(learner, np.array([*map(known.index, classes)]), len(known))

    def tree_outputs(self, forest: Any, tree: BaseEstimator, view: Float32s) -> Floats:
        return forest.widened(tree.predict_proba(view, check_input=False))

    def about_extreme_model(self, scorer: Scorer, y: Flags) -> Iterator[str]:
        if n_absent := np.count_nonzero(~y.any(axis=0)):
            yield (
                f"The {len(y):,} largest rows lack {n_absent} of the {y.shape[1]} classes, which "
                "no extreme row can then get. A larger k may take in more."
            )
        yield from about_all_neighbours(scorer, len(y))


def _takes_one_class_at_a_time(learner: BaseEstimator) -> bool:
    """Boosting grows trees for each class anyway, and this way each class stops when it is done."""
    takes_many = get_tags(learner).classifier_tags.multi_class and hasattr(learner, "predict_proba")
    return type(learner) is HistGradientBoostingClassifier or not takes_many
