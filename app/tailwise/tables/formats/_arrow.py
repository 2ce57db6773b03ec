"""Arrow data as tables."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailwise.contract.errors import InvalidInputError, TailwiseError, listed
from tailwise.contract.table_options import ReadOptions

from .._arrays import Cells, chunks, from_numpy, from_values, is_number, to_floats
from .._notation import notation_of
from .._table import Limits, Table, no_rows
from ._header import column_names
from ._text import damaged

_CELLS_PER_BATCH = 2**18
_DAMAGE = pa.ArrowException, OSError, EOFError, LookupError, ValueError, OverflowError
_VIEWS = (pa.string_view(), pa.binary_view())
_BYTES = (pa.binary(), pa.large_binary())
_TEXTS = (pa.string(), pa.large_string(), *_BYTES)


def table_from_arrow(data: Any, options: ReadOptions, limits: Limits) -> Table:
    """A pyarrow Table or RecordBatch, which is validated in full."""
    limits.check_shape(data.num_rows, data.num_columns)
    if not data.num_rows or not data.num_columns:
        raise no_rows()
    with reading("Arrow"):
        data.validate(full=True)
        names, columns = data.schema.names, data.columns
        if others := [j for j, cells in enumerate(columns) if not is_number(cells)]:
            limits.check_bytes(sum(expanded_size(columns[j]) for j in others))
            for j in others:
                columns[j] = _simplified(columns[j])
        for j, field in enumerate(data.schema):
            if (field.metadata or {}).get(b"ARROW:extension:name") == b"pandas.period":
                columns[j] = pc.make_struct(columns[j])  # a count since 1970, which is no number
    if options.columns:
        _check_renaming(names, options.columns)
    return Table(
        column_names(options.columns or names),
        columns,
        limits,
        notation_of(columns, options.decimal),
        index_columns=_pandas_index(data.schema),
        digits={j: c.cast(pa.string()) for j, c in enumerate(data.columns) if _is_long(c.type)},
    )


def _is_long(kind: Any) -> bool:
    """Whether a type holds decimal fractions that may have more digits than a float."""
    return bool(pa.types.is_decimal(kind) and kind.scale and kind.precision > 15)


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
    """Blame the file for whatever pyarrow raises."""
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
        reader = pa.ipc.open_file(source) if is_file else pa.ipc.open_stream(source)
        limits.check_columns(len(reader.schema))
        if is_file:
            for i in range(reader.num_record_batches):
                yield reader.get_batch(i), (i + 1) / reader.num_record_batches
        else:
            for batch in reader:
                yield batch, source.tell() / source.size()


def sharing_columns(batch: Any) -> list[Cells]:
    """Those whose cells may share one stored value: dictionaries and views."""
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
        cells.drop_null().slice(0, 1).cast(pa.string())  # raises if its time zone is unknown
    if pa.types.is_duration(kind):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return from_numpy(to_floats(cells.cast(pa.int64())) / per_second)
    return cells


def _is_flat(kind: Any) -> bool:
    is_small = pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind)
    return is_small or kind in (*_VIEWS, *_TEXTS)


def _pandas_index(schema: Any) -> list[str]:
    try:
        return [name for name in schema.pandas_metadata["index_columns"] if isinstance(name, str)]
    except (KeyError, TypeError, ValueError, RecursionError):
        return []
