"""Numbers on their way in from a caller, and on their way out as JSON."""

import math
import reprlib
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.json_numbers import json_number
from tailwise.inputs.arrays import masked_as_nan

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def number(value: Any, name: str, *, allow_zero: bool = False) -> float:
    """Return ``value`` as a float, if it is one finite, positive number."""
    if isinstance(value, Real) and not isinstance(value, bool):
        result = float(finite_array(value, name, ndim=0))
        if result > 0 or (allow_zero and result == 0):
            return result
    kind = "zero or a positive number" if allow_zero else "a positive number"
    raise InvalidInputError(
        f"{name} must be {kind}, not {reprlib.repr(value)}.", f"invalid_{name.lower()}"
    )


def finite_array(values: Any, name: str, *, ndim: int) -> Floats:
    """Return ``values`` as a float array of ``ndim`` axes, neither empty nor holding NaN."""
    code = f"invalid_{name.lower()}"
    shape = ("one number", "a list of numbers", "a table of numbers with rows of one length")[ndim]
    try:
        array = np.asarray(masked_as_nan(values), dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInputError(f"{name} must be {shape}: {error}.", code) from error
    if array.ndim != ndim or array.size == 0:
        raise InvalidInputError(f"{name} must be {shape}; its shape is {array.shape}.", code)
    finite = np.isfinite(array)
    if not finite.all():
        place = f" at index {np.argwhere(~finite)[0].tolist()}" if ndim else ""
        raise InvalidInputError(
            f"{name} holds NaN or infinity{place}; only finite numbers will do.", code
        )
    return array


def number_list(values: ArrayLike, name: str, *, at_most: int) -> Floats:
    """Return one finite number, or a list of up to ``at_most``, as a 1-D array."""
    array = finite_array([values] if isinstance(values, Real) else values, name, ndim=1)
    if array.size > at_most:
        raise InvalidInputError(
            f"{name} has {array.size:,} values; give at most {at_most:,}.", f"invalid_{name}"
        )
    return array


def two_classes(y: ArrayLike, n: int) -> tuple[NDArray[Any], Floats]:
    """Return the two labels in sort order, and for each of ``n`` rows −1 or, for the later, +1."""
    try:
        labels = np.asarray(masked_as_nan(y))
        classes = np.unique(labels)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(
            f"The labels must be one list of one type, with none missing: {error}.",
            "invalid_labels",
        ) from error
    if labels.shape != (n,):
        raise InvalidInputError(
            f"There are {n} rows but labels of shape {labels.shape}; give one label a row.",
            "invalid_labels",
        )
    if any(isinstance(label, float) and not math.isfinite(label) for label in classes.tolist()):
        raise InvalidInputError("A label is NaN or infinite; drop its row.", "invalid_labels")
    if len(classes) != 2:
        found = "one class" if len(classes) == 1 else f"{len(classes)} classes"
        raise InvalidInputError(
            f"Only binary classification is supported. The rows that count hold {found}; "
            "give labels with exactly two values.",
            "not_two_classes",
        )
    return classes, np.where(labels == classes[1], 1.0, -1.0)


class Result:
    """A dataclass that can be written as JSON."""

    def to_dict(self) -> dict[str, Any]:
        """Give the fields by name.

        Returns
        -------
        dict
            Plain JSON values, with None for what is not finite.
        """
        return {name.removesuffix("_"): _plain(value) for name, value in vars(self).items()}


def _plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, Result):
        return value.to_dict()
    return json_number(value) if isinstance(value, float) else value
