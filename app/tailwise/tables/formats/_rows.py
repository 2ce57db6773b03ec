"""Parsed JSON rows as a table."""

import json
import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from tailwise.contract.errors import InvalidInputError, counted, shown
from tailwise.contract.table_options import ReadOptions

from .._arrays import from_values
from .._notation import notation_of
from .._table import Limits, Table, fold, no_rows
from ._header import column_names

_SCALARS = {float, int, bool, str, type(None)}


def table_from_rows(rows: list[Any], options: ReadOptions, limits: Limits) -> Table:
    """Arrays, named by ``options.columns`` or unnamed, or objects. None and NaN are missing."""
    if not rows:
        raise no_rows()
    kind = dict if isinstance(rows[0], dict) else list
    for i, row in enumerate(rows):
        if not isinstance(row, kind):
            raise InvalidInputError(
                f"In row {i + 1}, {shown(row)} is not {'an object' if kind is dict else 'an array'}"
                "; send rows that are all arrays, such as [[1, 2]], or all objects.",
                "invalid_rows",
            )
    if kind is dict:
        names, columns = _from_objects(rows, limits)
    else:
        names, columns = _from_arrays(rows, options.columns, limits)
    if not names:
        raise InvalidInputError("The rows are empty; give each some values.", "invalid_rows")
    for name, values in zip(names, columns, strict=True):
        _require_scalars(name, values)
    cells = [from_values(values, options.decimal) for values in columns]
    return Table(
        column_names(names),
        cells,
        limits,
        notation_of(cells, options.decimal),
        named=kind is dict or options.columns is not None,
    )


def save_rows(path: Path, table: Table, attached: Any) -> None:
    """Write a table of JSON rows as Arrow, with any JSON beside it, to spare a second parse."""
    note = json.dumps([table.named, table.notation.stated, attached])
    data = pa.Table.from_arrays(table.columns, table.names, metadata={"tailwise": note})
    with pa.ipc.new_stream(str(path), data.schema) as writer:
        writer.write_table(data)


def load_rows(content: bytes, limits: Limits) -> tuple[Table, Any]:
    """What ``save_rows`` wrote."""
    data = pa.ipc.open_stream(content).read_all()
    named, decimal, attached = json.loads(data.schema.metadata[b"tailwise"])
    notation = notation_of(data.columns, decimal)
    return Table(data.column_names, data.columns, limits, notation, named), attached


def _from_arrays(
    rows: list[list[Any]], names: list[str] | None, limits: Limits
) -> tuple[list[str], list[Sequence[Any]]]:
    width = len(rows[0] if names is None else names)
    limits.check_shape(len(rows), width)
    for i, row in enumerate(rows):
        if len(row) != width:
            raise InvalidInputError(
                f"There are {counted(width, 'value')} in "
                f"{'row 1' if names is None else '`columns`'} but {len(row)} in row {i + 1}; "
                "give every row the same length, with null for a missing value.",
                "ragged_rows",
            )
    return names or [f"x{j}" for j in range(width)], list(zip(*rows, strict=True))


def _from_objects(
    rows: list[dict[str, Any]], limits: Limits
) -> tuple[list[str], list[Sequence[Any]]]:
    """An absent key is a missing value. Keys that differ only in case or spaces are one column,
    unless a row has both."""
    keys = dict.fromkeys(chain.from_iterable(rows))
    limits.check_shape(len(rows), len(keys))
    spellings: dict[str, list[str]] = {}
    for key in keys:
        spellings.setdefault(fold(key), []).append(key)
    columns: dict[str, Sequence[Any]] = {}
    for alike in spellings.values():
        if len(alike) > 1 and all(sum(key in row for key in alike) <= 1 for row in rows):
            columns[alike[0]] = [next((row[k] for k in alike if k in row), None) for row in rows]
        else:
            columns |= {key: [row.get(key) for row in rows] for key in alike}
    return list(columns), list(columns.values())


def _require_scalars(name: str, values: Sequence[Any]) -> None:
    if set(map(type, values)) <= _SCALARS and {math.inf, -math.inf}.isdisjoint(values):
        return
    for i, value in enumerate(values):
        where = f"In row {i + 1}, column {shown(name)},"
        if type(value) not in _SCALARS:
            raise InvalidInputError(
                f"{where} the value is nested; a cell is a number, text, a boolean or null.",
                "bad_cell",
            )
        if value in (math.inf, -math.inf):
            raise InvalidInputError(
                f"{where} the value is infinite; send a finite number, or null.", "infinite_value"
            )
