"""The checks of a numeric target, which the estimator and the table's reader share."""

from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import counted, listed
from tailwise.core.arrays import Floats, Integers
from tailwise.core.laws import HUGE
from tailwise.inputs.frames import masked_as_nan

from ._scale import Scale


def as_numbers(y: Any, n: int) -> Floats:
    """A user's n targets, each a finite number."""
    if np.asarray(y).dtype.kind in "mM":
        raise InvalidInputError(
            "The target holds dates or durations; convert it to numbers in a unit of your choice.",
            "invalid_labels",
        )
    try:
        values = np.asarray(masked_as_nan(y), np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(
            f"The target is not numeric ({error}); for classes, use TailClassifier.",
            "invalid_labels",
        ) from error
    if values.shape != (n,) or not np.isfinite(values).all():
        raise InvalidInputError(
            f"The target must have one finite number for each of the {n:,} rows.", "invalid_labels"
        )
    return values


def learn_scale(y: Floats, records: Integers | None = None) -> tuple[Scale, list[str]]:
    """The result of ``Scale.of``, and warnings. A constant target is refused."""
    if y.min() == y.max():
        raise InvalidInputError(
            f"The target is constant: it is {y[0]:g} in {counted(len(y), 'sample')}, so there is "
            "nothing to learn; add rows with other values.",
            "constant_target",
        )
    scale, warnings = Scale.of(y, records), []
    if not ((y > y.min()) & (y < y.max())).any():
        warnings.append(
            'The target takes only two values. If they are classes, task="binary" or '
            "TailClassifier gives a better probability."
        )
    elif scale.highest not in (0, HUGE):
        warnings.append(
            f"The target looks capped at {scale.highest:g}, since its values pile up at or just "
            "under that. No quantile will be above it."
        )
    if (
        len(beyond := np.unique(y[(y < scale.lowest) | (y > scale.highest)]))
        and abs(y).max() <= HUGE
    ):
        warnings.append(
            "A few values of the target lie past a bound that all the others keep to, and count "
            f"as lying at it: {listed(beyond.tolist(), show='{:.10g}'.format)}."
        )
    return scale, warnings
