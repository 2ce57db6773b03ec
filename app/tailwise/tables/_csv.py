"""CSV and TSV files as tables, whole or in parts."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from tailwise._errors import InvalidInputError
from tailwise._table_options import LabelOptions, ReadOptions
from tailwise.tables._arrays import LASTING, Cells, chunks
from tailwise.tables._layout import read_layout
from tailwise.tables._limits import Limits
from tailwise.tables._notation import Notation, notation_of
from tailwise.tables._numbers import ZERO_PADDED, parse_plain
from tailwise.tables._records import empty_rows, split_records
from tailwise.tables._table import Table, no_rows
from tailwise.tables._text import text_blocks
from tailwise.tables._wording import counted, listed

MAX_TEXT_BYTES = 2**23  # a larger table holds its long numbers as numbers


def csv_parts(file: BinaryIO, options: ReadOptions, limits: Limits) -> Iterator[Table]:
    """A table of text for each block of the file. Empty rows at its end are not rows."""
    layout, blocks = read_layout(text_blocks(file, options.encoding, limits), options)
    limits.check_columns(max(layout.widths))
    notation: Notation | None = None
    default_mark = "." if layout.delimiter in ", " else None
    skip_bad = isinstance(options, LabelOptions) and options.bad_rows == "skip"
    held: list[Table] = []  # the latest part with a filled row, and the empty ones after it
    n_rows = 0
    for records in split_records(blocks, layout, skip_bad):
        notation = notation or notation_of(records.columns, options.decimal, default_mark)
        part = Table(
            layout.names,
            records.columns,
            limits,
            notation,
            typed=False,
            first_row=n_rows,
            lines=records.lines,
            skipped_lines=records.skipped_lines,
            warnings=records.warnings if held else layout.warnings + records.warnings,
        )
        n_rows += part.n_rows
        limits.check_shape(n_rows, len(layout.names))
        if len(empty_rows(part.columns)) < part.n_rows and any(other.n_rows for other in held):
            yield _joined(held)
            held = []
        held.append(part)
    if not held:
        raise no_rows()
    yield _without_empty_end(_joined(held))


def read_csv(
    opened: Callable[[], AbstractContextManager[BinaryIO]], options: ReadOptions, limits: Limits
) -> Table:
    """The whole file. Text takes thrice the memory of numbers, so a large file is parsed as it
    is read, and read again if a parsed column's spelling is asked for."""

    def text_of(wanted: list[int]) -> list[Cells]:
        with opened() as file:
            parts = [[t.columns[j] for j in wanted] for t in csv_parts(file, options, limits)]
        return [_chained(pieces) for pieces in zip(*parts, strict=True)]

    parts: list[Table] = []
    parsed: set[int] | None = None
    spoilt: list[int] = []  # columns that stopped being plain numbers
    with opened() as file:
        for part in csv_parts(file, options, limits):
            parts.append(part)
            if parsed is not None:
                spoilt += _parse([part], parsed)
            elif sum(c.nbytes for t in parts for c in t.columns) > MAX_TEXT_BYTES:
                parsed = {j for j, cells in enumerate(part.columns) if _is_worth_parsing(cells)}
                spoilt += _parse(parts, parsed)
    for part in parts:
        for j in spoilt:
            part.columns[j] = pa.nulls(part.n_rows, pa.string())
    table = _joined(parts)
    for j, cells in zip(spoilt, text_of(spoilt) if spoilt else [], strict=True):
        table.columns[j] = cells
    if parsed:
        table.reread = cache(lambda j: text_of([j])[0])
        pa.default_memory_pool().release_unused()
    if lines := table.skipped_lines:
        table.warnings.append(
            f"Skipped {counted(len(lines), 'line')} of the wrong length: {listed(lines)}."
        )
    return table


def _without_empty_end(table: Table) -> Table:
    """The table, less the empty rows that spreadsheets leave below it."""
    empty = empty_rows(table.columns)
    n_empty = int((empty == np.arange(table.n_rows - len(empty), table.n_rows)).sum())
    n_rows = table.n_rows - n_empty
    if not n_rows and table.skipped_lines:
        raise InvalidInputError(
            f"No row has the {counted(len(table.names), 'cell')} of the header; if a title is "
            "above it, set `skip_rows`, and check `delimiter`.",
            "ragged_rows",
        )
    if not n_rows:
        raise no_rows()
    if n_empty:
        table.columns = [cells.slice(0, n_rows) for cells in table.columns]
        table.lines = None if table.lines is None else table.lines[:n_rows]
        table.warnings.append(f"Skipped {counted(n_empty, 'empty row')} at the end of the table.")
    return table


def _is_worth_parsing(text: Cells) -> bool:
    padded = any(ZERO_PADDED.fullmatch(cell or "") for cell in text.slice(0, 100).to_pylist())
    return text.nbytes > 8 * len(text) and not padded


def _parse(parts: list[Table], parsed: set[int]) -> list[int]:
    """Turn these columns into numbers. Return, and give up, those that are not plain numbers."""
    failed = []
    for j in sorted(parsed):
        numbers = [parse_plain(part.columns[j], part.notation) for part in parts]
        if any(cells is None for cells in numbers):
            parsed.remove(j)
            failed += [j] if parts[0].first_row else []
        else:
            for part, cells in zip(parts, numbers, strict=True):
                part.columns[j] = pa.concat_arrays(chunks(cells), LASTING)
    return failed


def _chained(pieces: tuple[Cells, ...]) -> Cells:
    return pa.chunked_array([chunk for piece in pieces for chunk in chunks(piece)], pieces[0].type)


def _joined(parts: list[Table]) -> Table:
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[0],
        columns=[_chained(pieces) for pieces in zip(*(t.columns for t in parts), strict=True)],
        lines=np.concatenate([t.lines for t in parts if t.lines is not None]),
        skipped_lines=[line for t in parts for line in t.skipped_lines],
        warnings=[warning for t in parts for warning in t.warnings],
    )
