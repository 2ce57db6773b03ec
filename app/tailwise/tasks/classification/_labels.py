"""Classes as a table gives them: how many there may be, and how small."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, listed, notice, shown
from tailwise.contract.options import MAX_CLASSES
from tailwise.contract.table_options import Label
from tailwise.core.arrays import Flags
from tailwise.tables import TargetColumn, key_of

FOR_A_NUMBER = ' To predict a number, set task="regression" or use TailRegressor.'
_ENOUGH = 10  # rows of a class


def read_classes(
    column: TargetColumn, kept: Sequence[Label], may_be_blank: bool = False
) -> tuple[dict[str, Any], Any, Any]:
    """As ``TargetColumn.classes``, for a fit, which needs two, of which one ``may_be_blank``."""
    try:
        classes, levels, notices = column.classes(kept)
    except InvalidInputError as error:
        raise InvalidInputError(error.message + FOR_A_NUMBER, error.code) from None
    unsupervised = 'To find unusual rows without them, set task="anomaly" and `ignore` the column.'
    if not classes:
        raise InvalidInputError(
            f"No row has a label; give labels of two classes. {unsupervised}", "missing_labels"
        )
    if len(classes) == 1:
        advice = unsupervised
        if may_be_blank and (n_blank := int(column.blanks().sum())):
            if kept:
                return classes, levels, notices
            advice = f"If the {counted(n_blank, 'blank label')} are the other class, set "
            advice += f"positive={str(*classes.values()):.60}. {unsupervised}"
        raise InvalidInputError(
            f"The labels have only one class, {listed([*classes.values()])}; a fit needs rows of "
            f"two. {advice}",
            "one_class",
        )
    return classes, levels, notices


def in_order(labels: Iterable[Label]) -> list[Label]:
    """Numbers first, and then texts."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def require_distinct_keys(classes: Sequence[Label]) -> None:
    """Only an estimator that was fitted in Python can have classes that a table cannot part."""
    keys = [*map(key_of, classes)]
    if alike := [label for label, key in zip(classes, keys, strict=True) if keys.count(key) > 1]:
        raise InvalidInputError(
            f"In a table, the classes {listed(alike)} read as one label; "
            "fit the model with labels that differ by more than case or spaces.",
            "unknown_label",
        )


def require_few_classes(n_classes: int) -> None:
    """Refuse more classes than a model takes."""
    if n_classes > MAX_CLASSES:
        raise InvalidInputError(
            f"The labels have {n_classes:,} classes, and a model takes up to {MAX_CLASSES}; merge "
            f"the rarest.{FOR_A_NUMBER}",
            "too_many_classes",
        )


def about_rare_class(y: Flags) -> list[Notice]:
    """A notice, if either of two classes is too small to learn from."""
    n, side = min((np.count_nonzero(y), "positive"), (np.count_nonzero(~y), "negative"))
    text = (
        f"The {side} class has only {counted(int(n), 'row')}, which is too few to learn from or to "
        f"judge a model by; it takes at least {_ENOUGH}."
    )
    return [notice("rare_class", text)] if n < _ENOUGH else []


def about_rare_classes(y: Flags, classes: Sequence[Any]) -> list[Notice]:
    """A notice, if any of the classes of y [n, classes] is too small to learn from."""
    counts = zip(classes, y.sum(axis=0).tolist(), strict=True)
    rare = [f"{shown(label)} ({counted(n, 'row')})" for label, n in counts if n < _ENOUGH]
    text = (
        f"Some classes have too few rows to learn from or to judge a model by, since it takes "
        f"{_ENOUGH}: {listed(rare, MAX_CLASSES, str)}. If one is a misspelling, mend it."
    )
    return [notice("rare_class", text)] if rare else []


def require_weighted_classes(n_classes: int) -> None:
    """Refuse rows that have one class left, once those of weight zero are left out."""
    if n_classes < 2:
        raise InvalidInputError(
            "The rows that have weight hold only one class; give some rows of another a weight.",
            "one_class",
        )
