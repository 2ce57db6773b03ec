"""The labels that a user gives in Python."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import type_of_target

from tailwise.contract.errors import InvalidInputError, refusing
from tailwise.core.arrays import Flags
from tailwise.inputs.frames import masked_as_nan


def distinct_labels(y: NDArray[Any]) -> NDArray[Any]:
    """The classes, in sort order. There are at least two."""
    try:
        classes = np.unique(y)
    except TypeError as error:
        raise InvalidInputError(
            "The labels mix types, or some are missing; give every row a label of one type.",
            "invalid_labels",
        ) from error
    if len(classes) == 1:
        raise InvalidInputError(
            f"The labels hold only one class, {classes.tolist()[0]!r}; add rows of another, or "
            "use TailDetector to find the rows that are unlike these.",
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
    return classes


def one_label_each(y: ArrayLike, n: int) -> NDArray[Any]:
    """Labels for n rows to evaluate on."""
    if (labels := np.asarray(masked_as_nan(y))).shape != (n,):
        raise InvalidInputError(
            f"The labels have shape {labels.shape} for {n} rows; give one for each row.",
            "invalid_labels",
        )
    return labels


def indicators(model: Any, y: ArrayLike, n: int) -> Flags:
    """Which of n labels are each of a model's classes; or its positive one, if it has that."""
    labels, classes = one_label_each(y, n), model.classes_.tolist()
    if unknown := set(labels.tolist()) - set(classes):
        raise InvalidInputError(
            f"The label {unknown.pop()!r} is not one of the model's classes, {classes}.",
            "unknown_class",
        )
    if model.positive_ is None:
        return np.column_stack([labels == label for label in model.classes_])
    return np.asarray(labels == model.positive_)
