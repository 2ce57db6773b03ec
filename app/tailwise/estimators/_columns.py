"""The arguments that have a value for each row, as columns of the rows' table."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tailwise.contract.errors import InvalidInputError, refusing
from tailwise.contract.messages import counted, shown
from tailwise.fitting import check_weights
from tailwise.inputs.arrays import masked_as_nan
from tailwise.inputs.payload import as_plain
from tailwise.tables import Table, has_same_values


def one_each(given: Any, n_rows: int, noun: str, code: str) -> NDArray[Any]:
    """The values as an array [n], with None in place of pandas' own missing values."""
    with refusing(code):
        values = np.asarray(masked_as_nan(given))
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InvalidInputError(
            f"The table has {counted(n_rows, 'row')}; give one {noun} for each row, as a list, an "
            "array or a series.",
            code,
        )
    if values.dtype == object and hasattr(given, "iloc"):
        values = given.to_numpy(dtype=object, na_value=None)
    return values.reshape(n_rows)


def with_target(table: Table, y: Any, is_numeric: bool) -> tuple[Table, NDArray[Any]]:
    """The table with y as its last column, under a series' own name; and y as an array."""
    cells = values = one_each(y, table.n_rows, "target", "invalid_labels")
    if is_numeric and values.dtype.kind in "bm":  # durations are seconds, as in a table
        cells = values / (np.timedelta64(1, "s") if values.dtype.kind == "m" else 1.0)
    name = getattr(y, "name", None)
    name = name.strip() if isinstance(name, str) else ""
    return table.with_column(name or "y", _plain(cells)), values


def with_one_target(table: Table, name: Any) -> tuple[Table, str]:
    """A series whose last column is y, without that if X has the same; and the target's name.

    A forecast takes the target's own past, so X may well hold it, under y's ``name`` or another.
    """
    own = replace(table, names=table.names[:-1], columns=table.columns[:-1])
    named = own.look_up(name) if isinstance(name, str) else None
    for j in range(len(own.names)) if named is None else [named]:
        if has_same_values(table, j, len(own.names)):
            return own, own.names[j]
    if named is not None:
        raise InvalidInputError(
            f"y differs from the column {shown(name)} of X. With a horizon, y is the series as it "
            "stands in each row, and the fit shifts it.",
            "invalid_labels",
        )
    return table, table.names[-1]


def with_sampling(table: Table, weights: Any, groups: Any) -> tuple[Table, dict[str, Any]]:
    """The table with a column for any groups; and the options `weights` and `groups`.

    Either argument may be the name of a column that the table has.
    """
    if not isinstance(weights, str | None):
        weights = check_weights(weights, table.n_rows).tolist()
    if not isinstance(groups, str | None):
        values = one_each(groups, table.n_rows, "group value", "invalid_groups")
        table = table.with_column("groups", _plain(values))
        groups = table.names[-1]
    return table, {"weights": weights, "groups": groups}


def _plain(values: NDArray[Any]) -> list[Any]:
    return [*map(as_plain, values)] if values.dtype == object else values.tolist()
