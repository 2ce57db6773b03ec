"""Parsed JSON rows as a table."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import counted, shown
from tailwise.contract.table_options import ReadOptions

from .._arrays import Cells, from_values
from .._limits import Limits
from .._notation import notation_of
from .._table import UNREAD, Fault, Table, fold, no_rows
from ._header import column_names

_SCALARS = {float, int, bool, str, type(None)}


class JsonRows(list[Any]):
    """Parsed rows. ``with_digits`` parses them again, with each fraction as a Decimal."""

    def __init__(self, rows: list[Any], with_digits: Callable[[], list[Any]]) -> None:
        super().__init__(rows)
        self.with_digits = with_digits


def table_from_rows(
    rows: list[Any],
    options: ReadOptions,
    limits: Limits,
    keys: Sequence[str] = (),
    first_row: int = 0,
) -> Table:
    """Arrays, named by ``options.columns`` or unnamed, or objects. None and NaN are missing.

    Rows that are part of a file come with all its ``keys``, and the count of its earlier rows.
    """
    if not rows:
        raise no_rows()
    kind = dict if isinstance(rows[0], dict) else list
    for i, row in enumerate(rows, first_row + 1):
        if not isinstance(row, kind):
            raise InvalidInputError(
                f"In row {i}, {shown(row)} is not {'an object' if kind is dict else 'an array'}"
                "; send rows that are all arrays, such as [[1, 2]], or all objects.",
                "invalid_rows",
            )

    def transposed(rows: list[Any]) -> tuple[list[str], list[Sequence[Any]]]:
        if kind is dict:
            return _from_objects(rows, keys, limits)
        return _from_arrays(rows, options.columns, first_row, limits)

    names, columns = transposed(rows)
    if not names:
        raise InvalidInputError("The rows are empty; give each some values.", "invalid_rows")
    cells, faults = [], {}
    for j, values in enumerate(columns):
        typed, nested = _typed(values, options.decimal)
        cells.append(typed)
        if nested:
            problem = "the value is nested; a cell is a number, text, a boolean or null"
            faults[j] = Fault(problem, "bad_cell", nested[0])

    @cache
    def with_digits() -> list[Sequence[Any]]:
        return transposed(rows.with_digits())[1] if isinstance(rows, JsonRows) else columns

    return Table(
        column_names(names),
        cells,
        limits,
        notation_of(cells, options.decimal),
        named=kind is dict or options.columns is not None,
        first_row=first_row,
        values=lambda j: with_digits()[j] if float in map(type, columns[j]) else columns[j],
        faults=faults,
    )


def save_rows(path: Path, table: Table, attached: Any) -> None:
    """Write a table of JSON rows as Arrow, with any JSON beside it, to spare a second parse."""
    note = json.dumps([table.named, table.notation.stated, attached])
    metadata = {"tailwise": note, "faults": json.dumps(table.faults)}
    data = pa.Table.from_arrays(table.columns, table.names, metadata=metadata)
    with pa.ipc.new_stream(str(path), data.schema) as writer:
        writer.write_table(data)


def load_rows(content: bytes, limits: Limits) -> tuple[Table, Any]:
    """What ``save_rows`` wrote."""
    data = pa.ipc.open_stream(content).read_all()
    named, decimal, attached = json.loads(data.schema.metadata[b"tailwise"])
    stored = json.loads(data.schema.metadata.get(b"faults", "{}"))
    faults = {int(j): Fault(*fault) for j, fault in stored.items()}
    notation = notation_of(data.columns, decimal)
    return Table(data.column_names, data.columns, limits, notation, named, faults=faults), attached


def _typed(values: Sequence[Any], decimal: str | None) -> tuple[Cells, list[int]]:
    """A column's cells, and the rows of nested values. A mostly nested column is not read."""
    if set(map(type, values)) <= _SCALARS:
        return from_values(values, decimal), []
    nested = [i for i, value in enumerate(values) if type(value) not in _SCALARS]
    if 2 * len(nested) > sum(value is not None for value in values):
        return pa.nulls(len(values), UNREAD), nested
    return from_values([v if type(v) in _SCALARS else "nested" for v in values], decimal), nested


def _from_arrays(
    rows: list[list[Any]], names: list[str] | None, first_row: int, limits: Limits
) -> tuple[list[str], list[Sequence[Any]]]:
    width = len(rows[0] if names is None else names)
    limits.check_shape(len(rows), width)
    for i, row in enumerate(rows, first_row + 1):
        if len(row) != width:
            raise InvalidInputError(
                f"There are {counted(width, 'value')} in "
                f"{'row 1' if names is None else '`columns`'} but {len(row)} in row {i}; "
                "give every row the same length, with null for a missing value.",
                "ragged_rows",
            )
    return names or [f"x{j}" for j in range(width)], list(zip(*rows, strict=True))


def _from_objects(
    rows: list[dict[str, Any]], known: Sequence[str], limits: Limits
) -> tuple[list[str], list[Sequence[Any]]]:
    """The names and the columns of rows that are objects. An absent key is a missing value.

    Keys that differ only in case or spaces are one column, unless a row has both.
    """
    keys = known or dict.fromkeys(chain.from_iterable(rows))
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
