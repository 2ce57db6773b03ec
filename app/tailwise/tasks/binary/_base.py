"""What the two classifiers have in common."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target

from tailwise.contract.errors import InvalidInputError, refusing
from tailwise.core.arrays import Flags
from tailwise.extremes import RadialEstimator

from ._methods import BinaryMethods
from ._objective import BinaryObjective
from ._rare_class import about_rare_class


class BinaryEstimator(BinaryMethods, ClassifierMixin, RadialEstimator):
    """It learns ``classes_`` and ``positive_``."""

    _task, _objective = "binary", BinaryObjective
    positive: Any

    def _encode_target(self, y: NDArray[Any]) -> tuple[BinaryObjective, Flags]:
        if not (isinstance(self.cutoff, Real) and 0 <= self.cutoff <= 1):
            raise InvalidInputError(
                f"cutoff={self.cutoff!r} is not a probability; choose one from 0 to 1.",
                "invalid_option",
            )
        self.classes_ = _two_classes(y)
        classes = self.classes_.tolist()
        if self.positive is not None and self.positive not in classes:
            raise InvalidInputError(
                f"positive={self.positive!r} is not a label; "
                f"choose {classes[0]!r} or {classes[1]!r}.",
                "unknown_class",
            )
        index = self._positive_index = 1 if self.positive is None else classes.index(self.positive)
        self.positive_ = self.classes_[index]
        is_positive = np.asarray(y == self.positive_)
        self.warnings_ += about_rare_class(is_positive)
        return BinaryObjective((classes[1 - index], classes[index])), is_positive

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _two_classes(y: NDArray[Any]) -> NDArray[Any]:
    try:
        classes = np.unique(y)
    except TypeError as error:
        raise InvalidInputError(
            "The labels mix types, or some are missing; give every row a label of one type.",
            "invalid_labels",
        ) from error
    if len(classes) == 1:
        raise InvalidInputError(
            f"The labels hold only one class, {classes.tolist()[0]!r}; add rows of the other.",
            "one_class",
        )
    if len(classes) > 2:
        with refusing("invalid_labels"):
            kind = type_of_target(y, raise_unknown=True)
        raise InvalidInputError(
            f"Only binary classification is supported. The labels are {kind}, with "
            f"{len(classes)} different values; reduce them to two, or use TailRegressor.",
            "too_many_classes",
        )
    return classes
