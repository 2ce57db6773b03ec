"""Any file as a table. Formats are told apart by their first bytes."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from tailwise._errors import InvalidInputError
from tailwise._table_options import ReadOptions
from tailwise.tables import _arrow
from tailwise.tables._csv import csv_parts, read_csv
from tailwise.tables._limits import Limits
from tailwise.tables._table import Table, no_rows

Batches = Callable[[Any, Limits], Iterator[tuple[Any, float]]]

_ZIP = b"PK\x03\x04"


def read_table(source: bytes | Path, options: ReadOptions, limits: Limits) -> Table:
    """A whole CSV, TSV (gzipped or not), Parquet, Arrow or xlsx file."""
    with _open(source) as file:
        start = file.read(8)
        if start.startswith(_ZIP):
            from tailwise.tables._xlsx import read_xlsx

            return read_xlsx(file, options, limits)
    if (read_batches := _batch_reader(start)) is None:
        return read_csv(partial(_open, source), options, limits)
    with _open_native(source) as native:
        batches = [batch for batch, _ in read_batches(native, limits)]
    if not batches:
        raise no_rows()
    with _arrow.reading("Arrow"):
        data = batches[0] if len(batches) == 1 else pa.Table.from_batches(batches)
    return _arrow.table_from_arrow(data, options, limits)


def iter_tables(
    path: Path,
    options: ReadOptions,
    limits: Limits,
    on_progress: Callable[[float], None] | None = None,
) -> Iterator[Table]:
    """A file's rows in order, as tables of a few megabytes; a workbook comes whole.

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
            size = path.stat().st_size
            yield from ((table, file.tell() / size) for table in csv_parts(file, options, limits))


def _batch_parts(
    path: Path, read_batches: Batches, options: ReadOptions, limits: Limits
) -> Iterator[tuple[Table, float]]:
    notation, n_rows = None, 0
    with _open_native(path) as native:
        for batch, share in read_batches(native, limits):
            limits.check_shape(n_rows + batch.num_rows, batch.num_columns)
            with _arrow.reading("Arrow"):
                batch.validate()
            size = _arrow.batch_rows(batch.num_columns)
            for start in range(0, batch.num_rows, size):
                table = _arrow.table_from_arrow(batch.slice(start, size), options, limits)
                notation = notation or table.notation
                yield replace(table, first_row=n_rows + start, notation=notation), share
            n_rows += batch.num_rows
    if not n_rows:
        raise no_rows()


def _batch_reader(start: bytes) -> Batches | None:
    if start.startswith(b"PAR1") and not re.fullmatch(rb"[\s -~]*", start):  # nor a header's name
        from tailwise.tables._parquet import parquet_batches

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


def _open_native(source: bytes | Path) -> Any:
    # Not memory-mapped: pages that have been read would count against the process.
    return pa.OSFile(str(source)) if isinstance(source, Path) else pa.BufferReader(source)
