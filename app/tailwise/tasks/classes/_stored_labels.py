"""Classes as a table gives them, and as a model file keeps them."""

from collections.abc import Iterable, Sequence
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import listed
from tailwise.contract.table_options import Label
from tailwise.inputs.payload import as_plain
from tailwise.tables import TargetColumn, key_of

FOR_A_NUMBER = ' To predict a number, set task="regression".'


def read_classes(column: TargetColumn, kept: Sequence[Label]) -> tuple[dict[str, Any], Any, Any]:
    """As ``TargetColumn.classes``, for a fit, which needs at least two."""
    try:
        classes, levels, warnings = column.classes(kept)
    except InvalidInputError as error:
        raise InvalidInputError(error.message + FOR_A_NUMBER, error.code) from None
    unsupervised = 'To find unusual rows without them, set task="anomaly" and `ignore` the column.'
    if not classes:
        raise InvalidInputError(
            f"No row has a label; give labels of two classes. {unsupervised}", "missing_labels"
        )
    if len(classes) == 1:
        raise InvalidInputError(
            f"The labels have only one class, {listed([*classes.values()])}; a fit needs rows of "
            f"two. {unsupervised}",
            "one_class",
        )
    return classes, levels, warnings


def in_order(labels: Iterable[Label]) -> list[Label]:
    """Numbers first, and then texts."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def to_store(classes: Iterable[Any]) -> list[Label]:
    """An estimator's classes, as plain values."""
    labels = [*map(as_plain, classes)]
    if not all(isinstance(label, Label) for label in labels):
        raise InvalidInputError(
            f"A model file's labels are text, numbers or booleans, and these are "
            f"{labels!r:.80}; convert them before the fit.",
            "not_exportable",
        )
    return labels


def require_distinct_keys(classes: Sequence[Label]) -> None:
    """Only an estimator that was fitted in Python can have classes that a table cannot part."""
    keys = [*map(key_of, classes)]
    if alike := [label for label, key in zip(classes, keys, strict=True) if keys.count(key) > 1]:
        raise InvalidInputError(
            f"In a table, the classes {listed(alike)} read as one label; "
            "fit the model with labels that differ by more than case or spaces.",
            "unknown_label",
        )
