"""Arrow data as tables."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import resources
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailwise.contract.errors import InvalidInputError, TailwiseError
from tailwise.contract.messages import listed
from tailwise.contract.table_options import ReadOptions
from tailwise.inputs.payload import NUMBERED

from .._arrays import Cells, chunks, from_numpy, from_values, is_number, to_floats
from .._limits import Limits
from .._notation import notation_of
from .._table import UNREAD, Fault, Table, no_rows
from ._header import column_names
from ._text import damaged
from ._wide_integers import opened

_CELLS_PER_BATCH = 2**18
_DAMAGE = pa.ArrowException, OSError, EOFError, LookupError, ValueError, OverflowError
_VIEWS = (pa.string_view(), pa.binary_view())
_BYTES = (pa.binary(), pa.large_binary())
_TEXTS = (pa.string(), pa.large_string(), *_BYTES)


def table_from_arrow(data: Any, options: ReadOptions, limits: Limits) -> Table:
    """A pyarrow Table or RecordBatch. Each column is validated in full."""
    limits.check_shape(data.num_rows, data.num_columns)
    if not data.num_rows or not data.num_columns:
        raise no_rows()
    with reading("Arrow"):
        data.validate()
        schema, names, columns = data.schema, data.schema.names, data.columns
        limits.check_bytes(sum(map(expanded_size, sharing_columns(data))))
    if options.columns:
        _check_renaming(names, options.columns)
    is_numbered = NUMBERED in (schema.metadata or {}) and not options.columns

    faults, decimals = {}, {}
    for j, (field, cells) in enumerate(zip(schema, data.columns, strict=True)):
        try:
            columns[j] = _checked(field, cells)
        except _DAMAGE as error:
            columns[j] = pa.nulls(len(cells), UNREAD)
            faults[j] = Fault(
                f"the cells cannot be read ({error!s:.200}); convert them or leave them out, and "
                "if the file is damaged, send it again",
                "damaged_file",
            )
        if pa.types.is_decimal(field.type) and field.type.scale:
            decimals[j] = cells
    index_columns, categorical = _pandas_notes(schema)
    return Table(
        [f"x{j}" for j in range(len(names))]
        if is_numbered
        else column_names(options.columns or names),
        columns,
        limits,
        notation_of(columns, options.decimal),
        named=not is_numbered,
        numbered=is_numbered,
        index_columns=index_columns,
        declared_categories={
            j
            for j, f in enumerate(schema)
            if pa.types.is_dictionary(f.type) or f.name in categorical
        },
        decimals=decimals,
        faults=faults,
    )


def _checked(field: Any, cells: Cells) -> Cells:
    cells.validate(full=True)
    if (field.metadata or {}).get(b"ARROW:extension:name") == b"pandas.period":
        return pc.make_struct(cells)  # a count since 1970, which is no number
    return cells if is_number(cells) else _simplified(cells)


def _check_renaming(names: list[str], given: list[str]) -> None:
    own = set(names)
    is_moved = any(new != old and new in own for old, new in zip(names, given, strict=False))
    if is_moved or len(given) != len(names):
        raise InvalidInputError(
            f"`columns` renames a table's columns in order, and this one has {listed(names)}; "
            "leave the option out, since columns are matched by name.",
            "invalid_option",
        )


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Report whatever pyarrow raises as damage to the file."""
    try:
        yield
    except TailwiseError:
        raise
    except _DAMAGE as error:
        raise damaged(kind, error) from None


def batch_rows(n_columns: int) -> int:
    """How many rows to take at once: a power of two, since Arrow's buffers grow by doubling."""
    return 1 << (_CELLS_PER_BATCH // max(n_columns, 1)).bit_length()


def arrow_batches(source: Any, limits: Limits) -> Iterator[tuple[Any, float]]:
    """Each batch of an Arrow file or stream, with the share that has been read."""
    with reading("Arrow"):
        is_file = source.read_at(6, 0) == b"ARROW1"
        source.seek(0)
        reader, source = opened(pa.ipc.open_file if is_file else pa.ipc.open_stream, source)
        limits.check_columns(len(reader.schema))
        if is_file:
            for i in range(reader.num_record_batches):
                yield reader.get_batch(i), (i + 1) / reader.num_record_batches
        else:
            for batch in reader:
                yield batch, source.tell() / source.size()


def sharing_columns(batch: Any) -> list[Cells]:
    """The columns whose cells may share one stored value: dictionaries and views."""
    kinds = enumerate(batch.schema.types)
    return [batch.column(j) for j, k in kinds if pa.types.is_dictionary(k) or k in _VIEWS]


def expanded_size(cells: Cells) -> int:
    """The bytes of a column once each cell has its own copy of a shared value."""
    size = 0
    for chunk in filter(len, chunks(cells)):
        if chunk.type in _VIEWS:
            views = np.frombuffer(chunk.buffers()[1], np.uint32, 4 * len(chunk), 16 * chunk.offset)
            size += int(views[::4].sum(dtype=np.int64))
        elif pa.types.is_dictionary(chunk.type):
            chunk.validate(full=True)
            values = chunk.dictionary
            if values.type in _TEXTS:
                size += pc.sum(pc.binary_length(values).take(chunk.indices)).as_py() or 0
            else:
                size += len(chunk) * expanded_size(values)  # views, at their worst
    return size


def _simplified(cells: Cells) -> Cells:
    """A column as numbers, booleans, moments or text, where it can be one of those."""
    kind = cells.type
    if pa.types.is_dictionary(kind) and _is_flat(kind.value_type):
        parts = [_simplified(chunk.dictionary).take(chunk.indices) for chunk in chunks(cells)]
        return pa.chunked_array(parts)
    if pa.types.is_decimal(kind):  # by way of its digits, which give the nearest float
        text = cells.cast(pa.string())
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64() if kind.scale else pa.int64())
        return text
    if pa.types.is_null(kind) or kind in (*_VIEWS, *_BYTES):
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.large_string())
    if kind == pa.uuid():
        return from_values(cells.to_pylist())
    if pa.types.is_timestamp(kind):
        return _in_known_zone(cells)
    if pa.types.is_duration(kind):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return from_numpy(to_floats(cells.cast(pa.int64())) / per_second)
    return cells


def _in_known_zone(moments: Cells) -> Cells:
    """The timestamps, with their zone under a name that Arrow can find.

    Arrow reads the system's time zones, from which Debian and Ubuntu leave out former names such
    as US/Eastern.
    """
    try:
        moments.drop_null().slice(0, 1).cast(pa.string())
    except pa.ArrowInvalid:
        if not (zone := _current_zone_names().get(moments.type.tz)):
            raise
        return _in_known_zone(moments.cast(pa.timestamp(moments.type.unit, zone)))
    return moments


@cache
def _current_zone_names() -> dict[str, str]:
    source = resources.files("tzdata").joinpath("zoneinfo/tzdata.zi").read_text("utf-8")
    links = (line.split() for line in source.splitlines() if line.startswith("L "))
    return {alias: zone for _, zone, alias in links}


def _is_flat(kind: Any) -> bool:
    is_small = pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind)
    return is_small or kind in (*_VIEWS, *_TEXTS)


def _pandas_notes(schema: Any) -> tuple[list[str], list[str]]:
    """The names of a pandas frame's index columns, and of its category columns.

    Both come from pandas' metadata, since Parquet keeps the category type only for text.
    """
    try:
        notes = schema.pandas_metadata
        return (
            [name for name in notes["index_columns"] if isinstance(name, str)],
            [
                c["field_name"]
                for c in notes.get("columns", ())
                if c["pandas_type"] == "categorical"
            ],
        )
    except (KeyError, TypeError, ValueError, RecursionError):
        return [], []
