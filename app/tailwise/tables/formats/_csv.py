"""CSV and TSV files as tables, whole or in parts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tailwise.contract.messages import counted, listed, notice
from tailwise.contract.table_options import LabelOptions, ReadOptions

from .._arrays import chunks, from_numpy
from .._limits import Limits
from .._notation import Notation, notation_of
from .._table import Table, empty_rows, no_rows
from ._layout import Layout, read_layout
from ._lengths import Lengths
from ._notes import Notes
from ._records import split_records
from ._text import whole_lines


def csv_parts(texts: Iterator[str], options: ReadOptions, limits: Limits) -> Iterator[Table]:
    """A table of text for each block of the file. Empty rows at its end are not rows."""
    return _parts(*read_layout(whole_lines(texts), options), options, limits)


def read_csv(texts: Iterator[str], options: ReadOptions, limits: Limits) -> Table:
    """The whole file, as text."""
    layout, blocks = read_layout(whole_lines(texts), options)
    table = _joined([*_parts(layout, blocks, options, limits)])
    if not (lines := table.skipped_lines):
        return table
    assert table.lines is not None
    kept = ~np.isin(table.lines, lines)  # a short line is judged only at the end
    columns = [cells.filter(from_numpy(kept)) for cells in table.columns]
    text = f"Skipped {counted(len(lines), 'line')} of the wrong length: {listed(lines)}."
    return replace(
        table,
        columns=columns,
        notation=notation_of(columns, options.decimal, layout.default_mark),
        lines=table.lines[kept],
        notices=[*table.notices, notice("skipped_lines", text, options=["bad_rows"])],
    )


def _parts(
    layout: Layout, blocks: Iterator[str], options: ReadOptions, limits: Limits
) -> Iterator[Table]:
    limits.check_columns(max(layout.widths))
    notation: Notation | None = None
    notes = Notes(layout.found, options)
    lengths = Lengths(layout, isinstance(options, LabelOptions) and options.bad_rows == "skip")
    held: list[Table] = []  # the latest part with a filled row, and the empty ones after it
    n_rows = 0
    for records in split_records(blocks, layout, notes, lengths):
        notation = notation or notation_of(records.columns, options.decimal, layout.default_mark)
        part = Table(
            layout.names,
            records.columns,
            limits,
            notation,
            typed=False,
            first_row=n_rows,
            lines=records.lines,
            header_rows=layout.header_rows,
            notices=([] if held else notes.about_top() + layout.notices) + records.notices,
        )
        n_rows += part.n_rows
        limits.check_shape(n_rows, len(layout.names))
        if lengths.are_refused:  # the rest is only counted, for the error's advice
            continue
        if len(empty_rows(part.columns)) < part.n_rows and any(other.n_rows for other in held):
            yield _joined(held)
            held = []
        held.append(part)
    skipped, about_lengths = lengths.settle(n_rows)
    if not held:
        raise no_rows()
    last = _without_empty_end(replace(_joined(held), skipped_lines=skipped))
    last.n_reached = lengths.n_reached(n_rows)
    last.notices += about_lengths + notes.about_rest(last.first_row + last.n_rows)
    yield last


def _without_empty_end(table: Table) -> Table:
    """The table, less the empty rows that spreadsheets leave below it."""
    empty = empty_rows(table.columns)
    n_empty = int((empty == np.arange(table.n_rows - len(empty), table.n_rows)).sum())
    n_rows = table.n_rows - n_empty
    if not n_rows:
        raise no_rows()
    if n_empty:
        table = table.head(n_rows)
        text = f"Skipped {counted(n_empty, 'empty row')} at the end of the table."
        table.notices.append(notice("empty_rows", text))
    return table


def _joined(parts: list[Table]) -> Table:
    if len(parts) == 1:
        return parts[0]
    own = zip(*(t.columns for t in parts), strict=True)
    return replace(
        parts[0],
        columns=[
            pa.chunked_array([c for piece in pieces for c in chunks(piece)]) for pieces in own
        ],
        lines=np.concatenate([t.lines for t in parts if t.lines is not None]),
        skipped_lines=[line for t in parts for line in t.skipped_lines],
        notices=[each for t in parts for each in t.notices],
    )
