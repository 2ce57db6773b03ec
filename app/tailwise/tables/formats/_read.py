"""Any file as a table. Formats are told apart by their first bytes."""

import io
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.table_options import ReadOptions

from .._limits import Limits
from .._table import Table, no_rows
from . import _arrow
from ._csv import csv_parts, read_csv
from ._json import json_parts, opens_json, read_json
from ._rows import table_from_rows
from ._text import GZIP, read_text

Batches = Callable[[Any, Limits], Iterator[tuple[Any, float]]]
# JSON rows; a text (gzipped or not), Parquet, Arrow or xlsx file; or a table already read.
Source = list[Any] | bytes | Path | Table

_START_BYTES = 64
_ZIP = b"PK\x03\x04"
_PACKED = (_ZIP, b"PAR1", GZIP)
# The ends of the magic numbers of Zstandard and LZ4, with which Arrow starts a compressed buffer.
_CODECS = (b"\xb5\x2f\xfd", b"\x22\x4d\x18")


def read_table(source: Source, options: ReadOptions, limits: Limits) -> Table:
    """The whole table."""
    if isinstance(source, list | Table):
        return source if isinstance(source, Table) else table_from_rows(source, options, limits)
    with _open(source) as file:
        start = file.read(8)
        if start.startswith(_ZIP):
            from ._xlsx import read_xlsx

            return read_xlsx(file, options, limits)
        if (read_batches := _batch_reader(start)) is None:
            is_json, texts = _open_text(file, options, limits)
            return (read_json if is_json else read_csv)(texts, options, limits)
    batches = [batch for batch, _ in _batches(source, read_batches, limits)]
    with _arrow.reading("Arrow"):
        data = batches[0] if len(batches) == 1 else pa.Table.from_batches(batches)
    return _arrow.table_from_arrow(data, options, limits)


def unpacked_size(source: Source, width: int) -> float:
    """About how many bytes it takes to read a table and make ``width`` numbers of each row.

    The estimate takes at most one pass over the bytes. If that is not enough, as for a compressed
    file, the estimate is infinite.
    """
    if isinstance(source, list):
        keys = set[str]().union(*(row for row in source if type(row) is dict))
        return 8 * len(source) * max(width, len(keys))
    if not isinstance(source, bytes) or source.startswith(_PACKED):
        return math.inf
    if _batch_reader(source[:8]) is None:
        if b"{" in source[:_START_BYTES]:  # each line of JSON Lines may bring new columns
            return math.inf
        return 8 * width * max(source.count(b"\n"), source.count(b"\r"))
    if any(magic in source for magic in _CODECS):
        return math.inf
    size = 0
    with _arrow.reading("Arrow"):
        for batch, _ in _arrow.arrow_batches(pa.BufferReader(source), Limits()):
            batch.validate()
            size += 8 * len(batch) * max(width, batch.num_columns) + batch.get_total_buffer_size()
            size += sum(map(_arrow.expanded_size, _arrow.sharing_columns(batch)))
    return size


def iter_tables(
    path: Path,
    options: ReadOptions,
    limits: Limits,
    on_progress: Callable[[float], None] | None = None,
) -> Iterator[Table]:
    """A file's rows in order, as tables of a few megabytes; a workbook or JSON document, whole.

    ``on_progress`` is told the share of the file that is done, after each table is used.
    """
    for table, share in _parts(path, options, limits):
        yield table
        if on_progress:
            on_progress(min(share, 1.0))
    if on_progress:
        on_progress(1.0)


def _parts(path: Path, options: ReadOptions, limits: Limits) -> Iterator[tuple[Table, float]]:
    with _open(path) as file:
        start = file.read(8)
        if start.startswith(_ZIP):
            yield read_table(path, options, limits), 1.0
        elif read_batches := _batch_reader(start):
            yield from _batch_parts(path, read_batches, options, limits)
        else:
            is_json, texts = _open_text(file, options, limits)
            if is_json:
                reopen = partial(read_text, file, options.encoding, limits)
                tables = json_parts(texts, reopen, options, limits)
            else:
                tables = csv_parts(texts, options, limits)
            size = path.stat().st_size
            yield from ((table, file.tell() / size) for table in tables)


def _open_text(file: BinaryIO, options: ReadOptions, limits: Limits) -> tuple[bool, Iterator[str]]:
    """Whether a text file is JSON, and all its text."""
    texts = read_text(file, options.encoding, limits)
    first = next(texts, "")
    return opens_json(first), chain([first], texts)


def _batch_parts(
    path: Path, read_batches: Batches, options: ReadOptions, limits: Limits
) -> Iterator[tuple[Table, float]]:
    notation, n_rows = None, 0
    for batch, share in _batches(path, read_batches, limits):
        size = _arrow.batch_rows(batch.num_columns)
        for start in range(0, batch.num_rows, size):
            table = _arrow.table_from_arrow(batch.slice(start, size), options, limits)
            notation = notation or table.notation
            yield replace(table, first_row=n_rows + start, notation=notation), share
        n_rows += batch.num_rows


def _batches(source: bytes | Path, read: Batches, limits: Limits) -> Iterator[tuple[Any, float]]:
    """Each batch, once it is found sound and within the limits.

    pyarrow cannot say how large a batch is before unpacking it, so only a worker's memory limit
    bounds a single batch.
    """
    n_rows = n_bytes = 0
    # Not memory-mapped: pages that have been read would count against the process.
    with pa.OSFile(str(source)) if isinstance(source, Path) else pa.BufferReader(source) as file:
        for batch, share in read(file, limits):
            with _arrow.reading("Arrow"):
                batch.validate()
                # Every batch may hold the same dictionary, so its size is checked later.
                shared = (getattr(c, "dictionary", None) for c in _arrow.sharing_columns(batch))
                n_bytes += batch.get_total_buffer_size()
                n_bytes -= sum(values.get_total_buffer_size() for values in shared if values)
            limits.check_shape(n_rows := n_rows + len(batch), batch.num_columns)
            limits.check_bytes(n_bytes)
            yield batch, share
    if not n_rows:
        raise no_rows()


def _batch_reader(start: bytes) -> Batches | None:
    if start.startswith(b"PAR1") and not re.fullmatch(rb"[\s -~]*", start):  # a CSV may start so
        from ._parquet import parquet_batches

        return parquet_batches
    return _arrow.arrow_batches if start.startswith((b"ARROW1\0", b"\xff" * 4)) else None


def _open(source: bytes | Path) -> BinaryIO:
    if not isinstance(source, Path):
        return io.BytesIO(source)
    try:
        if source.exists() and not source.is_file():
            raise OSError(0, "it is not a regular file")
        return source.open("rb")
    except OSError as error:
        raise InvalidInputError(
            f"Cannot read {source}: {error.strerror}.", "unreadable_file"
        ) from None
