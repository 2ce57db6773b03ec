"""Blocks of delimited text as columns of text, with each row's true line.

Arrow splits a block in which every line is one whole row. Arrow cannot say on which line a row
began, and reads everything after an open quote as one cell, so any other block goes to the ``csv``
module.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, notice

from .._arrays import Cells, Integers, from_numpy, from_strings
from ._header import MAX_TITLE_LINES, filled_width, has_values
from ._layout import Layout, trimmed
from ._text import MAX_LINE_LENGTH, count_lines, lines_of


@dataclass
class Records:
    """Consecutive rows, in which an empty cell is null."""

    columns: list[Cells]
    lines: Integers
    skipped_lines: list[int] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def split_records(blocks: Iterator[str], layout: Layout, skip_bad: bool) -> Iterator[Records]:
    """The rows of each block. Blank lines are not rows, except in a table of one column."""
    line, unfinished = layout.first_line, ""
    for block in filter(None, blocks):
        text = unfinished + block
        n_lines = count_lines(text)
        records, unfinished = _split_regular(text, n_lines, line, layout), ""
        if records is None:
            records, unfinished = _split_any(text, line, layout, skip_bad)
        line += n_lines - count_lines(unfinished)
        yield records
        if len(unfinished) > MAX_LINE_LENGTH:
            break
    if unfinished:
        raise _bad_quote(line)


def _has_spaced_quotes(text: str, delimiter: str) -> bool:
    return delimiter == " " or ('"' in text and f'{delimiter} "' in text)


def _split_regular(text: str, n_lines: int, line: int, layout: Layout) -> Records | None:
    if _has_spaced_quotes(text, layout.delimiter):
        return None
    names = [str(j) for j in range(layout.widths[0])]
    data = text.encode(errors="replace")
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=layout.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=["", *layout.missing],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.combine_chunks() for column in table.columns]
    columns, extra = columns[: len(layout.names)], columns[len(layout.names) :]
    if table.num_rows != n_lines or any(cells.null_count < n_lines for cells in extra):
        return None
    if count_lines(columns[-1][-1].as_py() or ""):  # a quote that is still open
        return None
    lines = np.arange(line, line + n_lines)
    if len(columns) > 1 and all(cells.null_count for cells in columns):
        filled = np.array([bool(row) for row in data.splitlines()])
        columns, lines = [cells.filter(from_numpy(filled)) for cells in columns], lines[filled]
    return Records(columns, lines)


def _split_any(text: str, line: int, layout: Layout, skip_bad: bool) -> tuple[Records, str]:
    """The whole rows, and the start of one whose quoted cell runs on into the next block."""
    source = list(lines_of(text))
    spaced = _has_spaced_quotes(text, layout.delimiter)
    reader = csv.reader(
        map(trimmed, source) if spaced else source,
        delimiter=layout.delimiter,
        skipinitialspace=spaced,
        strict=True,
    )
    width = len(layout.names)
    rows, lines, skipped, merged, done = [], [], [], [], 0
    try:
        for cells in reader:
            start, done = line + done, reader.line_num
            if len(cells) in layout.widths and not any(map(str.strip, cells[width:])):
                rows.append(cells)
                lines.append(start)
                if line + done > start + 1 and _are_rows(source[start - line : done], layout):
                    merged.append(start)
            elif not filled_width(cells):
                if width == 1:
                    rows.append([""])
                    lines.append(start)
            elif layout.comment and cells[0].startswith(layout.comment):
                if cells[0] == "#fields" and cells[1:] != layout.names:
                    raise InvalidInputError(
                        f"Line {start} starts a log with other fields; send one log at a time.",
                        "ragged_rows",
                    )
            elif skip_bad:
                skipped.append(start)
            else:
                raise _wrong_length(cells, start, layout)
    except csv.Error as error:
        if "unexpected end" not in str(error):
            raise _bad_quote(line + done) from None
    if layout.missing:
        rows = [["" if cell in layout.missing else cell for cell in cells] for cells in rows]
    columns = [from_strings([cells[j] for cells in rows]) for j in range(width)]
    notices = [
        notice(
            "stray_quote",
            f"A quoted cell on line {start} runs over lines that look like rows of their own, and "
            "makes them one row; if the quote is a stray, remove it.",
        )
        for start in merged[:1]
    ]
    return Records(columns, np.array(lines, np.int64), skipped, notices), "".join(source[done:])


def _are_rows(lines: list[str], layout: Layout) -> bool:
    return all(line.count(layout.delimiter) + 1 >= layout.widths[0] for line in lines)


def _wrong_length(cells: list[str], line: int, layout: Layout) -> InvalidInputError:
    found, expected = len(cells), layout.widths[0]
    if found in layout.widths:
        found, expected = filled_width(cells), len(layout.names)
    cure = "mend it, or leave such lines out of a fit with bad_rows=skip"
    is_early = line < layout.first_line + MAX_TITLE_LINES
    if is_early and found > expected and filled_width(cells) > 1 and not has_values(cells):
        cure = f"if it is the header, set skip_rows={line - 1}, and otherwise mend it"
    elif line < layout.first_line + 5:
        cure += ". If a title is above the header, set `skip_rows`; if the separator is not "
        cure += f"{layout.delimiter!r}, set `delimiter`"
    if found == len(layout.names) + 1 and not layout.has_row_names and has_values(cells):
        cure += ". If every line starts with a row name, set row_names=true"
    return InvalidInputError(
        f"The row on line {line} has {counted(found, 'cell')}, where {expected} are expected; "
        f"{cure}.",
        "ragged_rows",
    )


def _bad_quote(line: int) -> InvalidInputError:
    return InvalidInputError(
        f"The row on line {line} has a quote that does not close at the end of its cell, or a "
        'cell that is too long; close the quote, and write a quote inside a cell as "".',
        "bad_quote",
    )
