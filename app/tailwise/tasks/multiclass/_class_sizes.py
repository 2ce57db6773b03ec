"""How many classes there may be, and how small, for tables and estimators alike."""

from collections.abc import Sequence
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import counted, listed, shown
from tailwise.contract.options import MAX_CLASSES
from tailwise.core.arrays import Flags

from ..binary._rare_class import ENOUGH


def require_few_classes(n_classes: int, regression: str) -> None:
    """``regression`` says how to ask for a model of a number."""
    if n_classes > MAX_CLASSES:
        raise InvalidInputError(
            f"The labels have {n_classes:,} classes, and a model takes up to {MAX_CLASSES}; merge "
            f"the rarest. To predict a number, {regression}.",
            "too_many_classes",
        )


def about_rare_classes(y: Flags, classes: Sequence[Any]) -> list[str]:
    """A warning, if some of the classes in y [n, classes] are too small to learn from."""
    counts = zip(classes, y.sum(axis=0).tolist(), strict=True)
    rare = [f"{shown(label)} ({counted(n, 'row')})" for label, n in counts if n < ENOUGH]
    if not rare:
        return []
    return [
        f"Some classes have too few rows to learn from or to judge a model by, since it takes "
        f"{ENOUGH}: {listed(rare, MAX_CLASSES, str)}. If one is a misspelling, mend it."
    ]
