"""Blocks of delimited text as columns of text, with each row's true line.

Arrow splits a block in which every line is one whole row. Arrow cannot say on which line a row
began, and reads everything after an open quote as one cell, so any other block goes to the ``csv``
module. So does a block in which the table may end.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice

from .._arrays import Cells, Integers, from_numpy, from_strings, to_mask
from ._header import Row, filled_width
from ._layout import Layout, split_spaced
from ._lengths import Lengths
from ._notes import Notes
from ._shape import Line
from ._text import MAX_LINE_LENGTH, count_lines, lines_of

_WORD = re.compile(rb"[A-Za-z\x80-\xff]{2}")


@dataclass
class Records:
    """Consecutive rows, in which an empty cell is null."""

    columns: list[Cells]
    lines: Integers
    notices: list[Notice] = field(default_factory=list)


def split_records(
    blocks: Iterator[str], layout: Layout, notes: Notes, lengths: Lengths
) -> Iterator[Records]:
    """The rows of each block. Blank lines are not rows, except in a table of one column."""
    line, unfinished = layout.first_line, ""
    for block in filter(None, blocks):
        text = unfinished + block
        n_lines = count_lines(text)
        records, unfinished = _split_regular(text, n_lines, line, layout, notes), ""
        if records is None:
            records, unfinished = _split_any(text, line, layout, notes, lengths)
        line += n_lines - count_lines(unfinished)
        yield records
        if len(unfinished) > MAX_LINE_LENGTH:
            break
    if unfinished:
        raise _bad_quote(line)


def _has_spaced_quotes(text: str, delimiter: str) -> bool:
    return delimiter == " " or ('"' in text and f'{delimiter} "' in text)


def _split_regular(
    text: str, n_lines: int, line: int, layout: Layout, notes: Notes
) -> Records | None:
    if notes.are_pending or _has_spaced_quotes(text, layout.delimiter):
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
    if _may_end(data, columns, layout.delimiter, notes):
        return None
    lines = np.arange(line, line + n_lines)
    if len(columns) > 1 and all(cells.null_count for cells in columns):
        filled = np.array([bool(row) for row in data.splitlines()])
        columns, lines = [cells.filter(from_numpy(filled)) for cells in columns], lines[filled]
    return Records(columns, lines)


def _may_end(data: bytes, columns: list[Cells], delimiter: str, notes: Notes) -> bool:
    """Whether a block has a note where one could start. If not, the ``notes`` learn its last gap.

    A note is the block's last line, or has one filled cell, or follows a gap.
    """
    n_lines, gap = len(columns[0]), 0
    texts: Iterable[tuple[bytes, int]]
    if notes.gap or sum(cells.null_count > 0 for cells in columns) >= max(1, len(columns) - 1):
        n_filled = np.sum([to_mask(cells.is_valid()) for cells in columns], axis=0)
        filled = np.flatnonzero(n_filled)
        gaps = np.diff(filled, prepend=-1 - notes.gap, append=n_lines) - 1
        gaps, gap = gaps[:-1], int(gaps[-1])
        is_lone = (n_filled[filled] == 1) & (len(columns) > 1)
        chosen = is_lone | (gaps > notes.shape.gap) | (filled == n_lines - 1 - gap)
        source = data.splitlines()
        texts = zip(
            map(source.__getitem__, filled[chosen].tolist()), gaps[chosen].tolist(), strict=True
        )
    else:
        text = data.rstrip(b"\r\n")
        texts = [(text[max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 :], 0)]
    for text, above in texts:
        if _WORD.search(text):
            cells = next(csv.reader([text.decode()], delimiter=delimiter))
            if filled_width(cells) and notes.may_end_at(Line(0, cells, above)):
                return True
    notes.gap = gap
    return False


def _split_any(
    text: str, line: int, layout: Layout, notes: Notes, lengths: Lengths
) -> tuple[Records, str]:
    """The whole rows, and the start of one whose quoted cell runs on into the next block."""
    source = list(lines_of(text))
    if _has_spaced_quotes(text, layout.delimiter):
        reader = split_spaced(source, layout.delimiter, strict=True)
    else:
        reader = csv.reader(source, delimiter=layout.delimiter, strict=True)
    merged, done = [], 0

    def numbered() -> Iterator[tuple[int, Row]]:
        nonlocal done
        for cells in reader:
            start, done = done, reader.line_num
            if done > start + 1 and _are_rows(source[start:done], layout):
                merged.append(line + start)
            yield line + start, cells

    width = len(layout.names)
    rows, lines = [], []
    try:
        for found, is_note in notes.rows(numbered()):
            cells = found.cells
            if len(cells) in layout.widths and not any(map(str.strip, cells[width:])):
                rows.append(cells)
            elif (is_filled := filled_width(cells) > 0) and lengths.add(found, is_note):
                rows.append([*cells, *[""] * (width - len(cells))])
            elif not is_filled and width == 1:
                rows.append([""])
            else:
                continue
            lines.append(found.number)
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
    return Records(columns, np.array(lines, np.int64), notices), "".join(source[done:])


def _are_rows(lines: list[str], layout: Layout) -> bool:
    return all(line.count(layout.delimiter) + 1 >= layout.widths[0] for line in lines)


def _bad_quote(line: int) -> InvalidInputError:
    return InvalidInputError(
        f"The row on line {line} has a quote that does not close at the end of its cell, or a "
        'cell that is too long; close the quote, and write a quote inside a cell as "".',
        "bad_quote",
    )
