"""The base of the two classifiers, whose task follows from the count of their classes."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import type_of_target

from tailwise.contract.errors import InvalidInputError, refusing
from tailwise.contract.options import FitOptions
from tailwise.inputs.payload import as_plain
from tailwise.tables import TableTask, Target, TargetColumn
from tailwise.tasks import (
    Binary,
    BrierObjective,
    Multiclass,
    Task,
    infer_positive,
    require_few_classes,
)

from ._class_methods import ClassMethods
from ._estimator import Estimator


class Classifier(ClassMethods, ClassifierMixin, Estimator):
    """The labels are kept as they are, whatever their type or their spelling."""

    _kind, _objective = Binary, BrierObjective

    def _target_reader(self, y: NDArray[Any]) -> TableTask[Task]:
        return _OwnLabels(self, y)

    def _learn_array(self, y: NDArray[Any], options: FitOptions) -> tuple[Task, NDArray[Any]]:
        labels, codes, counts = _distinct(y)
        classes, self._label_type = [*map(as_plain, labels)], y.dtype
        if len(classes) > 2:
            require_few_classes(len(classes))
            return Multiclass.unfitted(classes=classes), codes

        if (positive := options.positive) is None:
            positive = infer_positive(dict(zip(classes, counts, strict=True)), options)
        elif positive not in classes:
            raise InvalidInputError(
                f"positive={positive!r} is not a label; choose {classes[0]!r} or {classes[1]!r}.",
                "unknown_class",
            )
        index = classes.index(positive)
        return Binary.unfitted(classes=classes, positive=classes[index]), codes == index


@dataclass(frozen=True)
class _OwnLabels:
    """Takes a table's labels from y itself. The table only says which rows have none."""

    classifier: Classifier
    y: NDArray[Any]
    default_side: None = None
    needs_target: bool = True
    is_numeric: bool = False

    def learn(self, column: TargetColumn, options: Any) -> tuple[Task, Target]:
        labelled = column.levels().codes >= 0
        labels = self.y[labelled]
        if labels.dtype == object and all(isinstance(label, Real) for label in labels):
            labels = np.array(labels.tolist())  # only the missing values made them objects
        task, codes = self.classifier._learn_array(labels, options)
        y = np.zeros(len(labelled), codes.dtype)
        y[labelled] = codes
        indicators = None if isinstance(task, Binary) else np.eye(task.n_outputs)[y]
        return task, Target(y, labelled, [], transformed=indicators)


def _distinct(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The classes in sort order, of which there are at least two; each row's; and their counts."""
    try:
        classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    except TypeError as error:
        raise InvalidInputError(
            "The labels mix types, or some are missing; give every row a label of one type.",
            "invalid_labels",
        ) from error
    if not len(classes):
        raise InvalidInputError("No row has a label; give labels of two classes.", "missing_labels")
    if len(classes) == 1:
        raise InvalidInputError(
            f"The labels hold only one class, {classes.tolist()[0]!r}; add rows of another, or "
            "use TailDetector to find the rows that are unlike these. If missing labels are the "
            f"other class, fit on y == {classes.tolist()[0]!r}.",
            "one_class",
        )
    if len(classes) > 2:
        with refusing("invalid_labels"):
            kind = type_of_target(classes, raise_unknown=True)
        if kind == "continuous":
            raise InvalidInputError(
                f"The labels are continuous, with {len(classes):,} different values; use "
                "TailRegressor, or give classes as whole numbers or text.",
                "too_many_classes",
            )
    return classes, codes, counts
