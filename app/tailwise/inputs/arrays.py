"""What a data frame or a masked array knows, and would lose on its way to a plain matrix."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import listed, shown

from .frames import is_pandas, require_collected


def is_matrix_frame(table: Any) -> bool:
    """Whether the table is a pandas frame of plain numbers with no text for a name."""
    if not is_pandas(table) or any(isinstance(label, str) for label in table.columns):
        return False
    return all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in table.dtypes)


@contextmanager
def estimator_input(estimator: Any, X: Any, reset: bool) -> Iterator[Any]:
    """X for scikit-learn to validate. If that fails on text, the error names its column.

    scikit-learn matches columns by name only where the names are text. With ``reset``, any
    others are kept as the estimator's ``_column_labels``.
    """
    require_collected(X)
    has_labels = is_pandas(X) and not any(isinstance(label, str) for label in X.columns)
    if reset:
        estimator._column_labels = list(X.columns) if has_labels else None
    elif has_labels:
        X = _in_order(X, getattr(estimator, "_column_labels", None))
    X = masked_as_nan(X)
    try:
        yield X
    except ValueError as error:
        if found := _first_text(X):
            raise ValueError(
                f"Column {shown(found[0])} holds text, such as {shown(found[1])}, and this "
                f"{type(estimator).__name__} takes numbers; encode the column, or leave it out."
            ) from error
        raise


def masked_as_nan(values: Any) -> Any:
    """A masked array, or a list of them, with NaN under its mask. Anything else is unchanged."""
    if isinstance(values, list | tuple) and values and np.ma.isMaskedArray(values[0]):
        values = np.ma.asarray(values)
    if not np.ma.is_masked(values):
        return values
    return values.astype(np.float64 if values.dtype.kind in "biuf" else object).filled(np.nan)


def require_labelled(y: Any = None) -> None:
    """Refuse labels that hide behind a mask."""
    if np.ma.is_masked(y):
        raise InvalidInputError("Some labels are masked; leave out their rows.", "invalid_labels")


def _in_order(frame: Any, fitted: list[Any] | None) -> Any:
    labels = list(frame.columns)
    expected = list(range(len(labels))) if fitted is None else fitted
    if labels == expected or len(labels) != len(expected):
        return frame
    if fitted is not None and frame.columns.is_unique and set(labels) == set(fitted):
        return frame[fitted]
    if fitted is not None or set(labels) == set(expected):
        warnings.warn(
            f"The columns {listed(labels)} were matched by position to those of the fit, "
            f"{listed(expected)}.",
            stacklevel=2,
        )
    return frame


def _first_text(X: Any) -> tuple[Any, str] | None:
    """The name or position of the first column with text that is not a number, and that text."""
    try:
        cells = np.asarray(X, dtype=object)
    except (TypeError, ValueError):
        return None
    if cells.ndim != 2:
        return None
    names = getattr(X, "column_names", getattr(X, "columns", range(cells.shape[1])))
    for name, column in zip(names, cells.T, strict=True):
        for text in (cell for cell in column if isinstance(cell, str)):
            try:
                float(text)
            except ValueError:
                return name, str(text)
    return None
