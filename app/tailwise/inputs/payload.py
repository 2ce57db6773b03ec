"""From a table in Python to what the reader takes: JSON rows, Arrow bytes or a file's path."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from numbers import Number
from pathlib import Path
from typing import Any

from tailwise.contract.errors import InvalidInputError

from .frames import is_pandas, require_collected

# Marks Arrow data from a frame whose columns are 0, 1, 2…, which is an array in all but name.
NUMBERED = b"tailwise:numbered"
_LISTS = ("features", "ignore", "categorical", "keep", "na")


def as_payload(table: Any) -> list[Any] | bytes | Path:
    """Take a path, a file's bytes, an open file, a data frame, an array, or a list of rows."""
    if isinstance(table, str | os.PathLike):
        return Path(table)
    if isinstance(table, bytes):
        return table
    if hasattr(table, "read"):
        content = table.read()
        return content.encode() if isinstance(content, str) else content
    require_collected(table)
    try:
        return _from_container(table)
    except InvalidInputError:
        raise
    except (ValueError, TypeError) as error:  # as Arrow's errors are
        raise InvalidInputError(
            f"This {type(table).__name__} cannot be read as a table: {error}", "invalid_table"
        ) from error


def as_record(table: Any, target: str | None) -> Any:
    """A table in which a plain sequence is one column, and so is an index, which may hold times."""
    name = target or "value"
    if hasattr(table, "iloc"):
        frame = table if is_pandas(table) else table.to_frame(target or str(table.name or name))
        frame = frame.rename(columns=str)
        return frame.rename_axis("index") if frame.index.names == [None] else frame
    values = as_plain(table) if getattr(table, "ndim", 1) == 1 else None
    is_flat = isinstance(values, list) and all(v is None or isinstance(v, Number) for v in values)
    return [{name: value} for value in values or []] if is_flat else table


def as_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, as plain values. One name or marker will do for a list of it."""
    stated = {name: as_plain(value) for name, value in options.items() if value is not None}
    single = (name for name in _LISTS if isinstance(stated.get(name), str | int | float))
    return stated | {name: [stated[name]] for name in single}


def _from_container(table: Any) -> list[Any] | bytes:
    if is_pandas(table):
        return _arrow_bytes(_from_pandas(table))
    if hasattr(table, "write_ipc_stream"):  # Polars, whose 128-bit integers pyarrow cannot take
        wide = [name for name, kind in table.schema.items() if str(kind).endswith("Int128")]
        return table.cast(dict.fromkeys(wide, str)).write_ipc_stream(None).getvalue()
    if hasattr(table, "__arrow_c_stream__") or isinstance(table, Mapping):
        return _arrow_bytes(table)
    rows = list(table) if _field_names(table) and hasattr(table, "ndim") else as_plain(table)
    if not isinstance(rows, list):
        raise InvalidInputError(
            f"A {type(table).__name__} is not a table; give a list of rows, an array, "
            "a data frame or the path of a file.",
            "invalid_table",
        )
    rows = [row if type(row) is list else _row(row) for row in rows]
    return _without_nat(rows) if "pandas" in sys.modules else rows


def _without_nat(rows: list[Any]) -> list[Any]:
    """Rows with None for pandas' missing date, which passes for a date but cannot be written."""
    nat = sys.modules["pandas"].NaT
    for i, row in enumerate(rows):
        if type(row) is dict and type(nat) in map(type, row.values()):
            rows[i] = {name: None if cell is nat else cell for name, cell in row.items()}
        elif type(row) is list and type(nat) in map(type, row):
            rows[i] = [None if cell is nat else cell for cell in row]
    return rows


def _row(row: Any) -> Any:
    """A row's values, by name if it has names, since its order may not be the model's."""
    names = _field_names(row)
    return dict(zip(names, as_plain(row), strict=True)) if names else as_plain(row)


def _field_names(value: Any) -> Any:
    """The names in a named tuple, a NumPy record or a pandas series, if it has any."""
    if hasattr(value, "iloc"):
        return [*value.index] if all(isinstance(name, str) for name in value.index) else None
    return getattr(value, "_fields", None) or getattr(getattr(value, "dtype", None), "names", None)


def as_plain(value: Any) -> Any:
    """An array, a series or a NumPy scalar as Python's own types. Anything else is unchanged."""
    if hasattr(value, "isna") and hasattr(value, "to_numpy"):
        value = value.to_numpy(dtype=object, na_value=None)
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(value, method):
            return getattr(value, method)()
    return list(value) if isinstance(value, tuple) else value


def _from_pandas(frame: Any) -> Any:
    """A column at a time, so that a repeated name or an odd type matters only if it is used."""
    import pyarrow

    columns = [(str(name), column) for name, column in frame.items()]
    is_numbered = list(frame.columns) == list(range(frame.shape[1]))
    index = [
        (str(name), frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name not in (None, *frame.columns) and not is_numbered
    ]
    notes = {b"pandas": json.dumps({"index_columns": [name for name, _ in index]})}
    return pyarrow.Table.from_arrays(
        [_from_column(column) for _, column in columns + index],
        [name for name, _ in columns + index],
        metadata={NUMBERED: ""} if is_numbered else notes,
    )


def _from_column(column: Any) -> Any:
    """What Arrow cannot hold goes as text, in which the reader can name a cell at fault."""
    import pyarrow

    kind = getattr(column, "dtype", None)
    is_category = str(kind) == "category"
    own_kind = column.dtype.categories.dtype if is_category else kind
    if not str(own_kind).startswith(("period", "interval")):  # Arrow would have counts, or pairs
        with suppress(pyarrow.ArrowException, OverflowError, TypeError, UnicodeError):
            return pyarrow.table({"": column})[0]
    texts = [None if v is None else str(v).encode(errors="replace") for v in as_plain(column)]
    cells = pyarrow.array(texts, pyarrow.large_string())
    return cells.dictionary_encode() if is_category else cells


def _arrow_bytes(source: Any) -> bytes:
    import pyarrow

    if isinstance(source, Mapping):
        if any(isinstance(c, str | Mapping) or not hasattr(c, "__len__") for c in source.values()):
            raise InvalidInputError(
                "A dict is read as columns, each a list; to send one row, put it in a list.",
                "invalid_table",
            )
        source = {name: _from_column(column) for name, column in source.items()}
    table, sink = pyarrow.table(source), pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()
