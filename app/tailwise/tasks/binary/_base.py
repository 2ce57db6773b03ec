"""What the two classifiers have in common."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from tailwise.contract.errors import InvalidInputError
from tailwise.core.arrays import Flags
from tailwise.fitting import Objective, RadialEstimator, TrainingRows

from ..classes._labels import distinct_labels
from ..classes._methods import ClassMethods
from ._objective import BinaryObjective
from ._positive import infer_positive
from ._rare_class import about_rare_class


class BinaryEstimator(ClassMethods, ClassifierMixin, RadialEstimator):
    """It learns ``classes_`` and ``positive_``."""

    _task, _objective = "binary", BinaryObjective
    positive: Any
    positive_: Any

    def _encode_target(self, y: NDArray[Any], rows: TrainingRows) -> tuple[Objective, Flags]:
        if not (isinstance(self.cutoff, Real) and 0 <= self.cutoff <= 1):
            raise InvalidInputError(
                f"cutoff={self.cutoff!r} is not a probability; choose one from 0 to 1.",
                "invalid_option",
            )
        self.classes_ = distinct_labels(y)
        if len(classes := self.classes_.tolist()) > 2:
            raise InvalidInputError(
                f"Only binary classification is supported. The labels have {len(classes):,} "
                "classes; reduce them to two, or use TailClassifier.",
                "too_many_classes",
            )
        if self.positive is not None and self.positive not in classes:
            raise InvalidInputError(
                f"positive={self.positive!r} is not a label; "
                f"choose {classes[0]!r} or {classes[1]!r}.",
                "unknown_class",
            )
        if (positive := self.positive) is None:
            counts = {label: np.count_nonzero(y == label) for label in classes}
            self._record("positive", positive := infer_positive(counts, self))
        index = self._positive_index = classes.index(positive)
        self.positive_ = self.classes_[index]
        is_positive = np.asarray(y == self.positive_)
        self.warnings_ += about_rare_class(is_positive)
        return BinaryObjective((classes[1 - index], classes[index])), is_positive
