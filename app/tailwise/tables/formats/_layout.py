"""Where a text file's header is, and what separates its cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise, takewhile, tee

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice, shown
from tailwise.contract.table_options import ReadOptions

from .._table import no_rows
from ..columns._kinds import names_rows
from . import _header
from ._text import MAX_LINE_LENGTH, count_lines, lines_of, wrong_format

_DELIMITERS = "\t;|,"  # a tie goes to the earlier, since names may hold commas
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_START = 2**20  # the header lies within this many characters
_SAMPLE_LINES = 2 * _header.MAX_TITLE_LINES
_COMMENTS = ("#", "%", "//")
_QUOTED_WORDS = re.compile(r'"[^"]*"( "[^"]*")+\s*')  # a header from R's write.table
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+([eE][+-]?\d+)?|-\d+")
# R quotes a row's number, and no other.
_SEPARATOR = r'[^\w"]'
_QUOTED_NUMBER = re.compile(rf'"[\d.]+"({_SEPARATOR}("[^"]*"|NA)?)*?{_SEPARATOR}-?\d')
_EXTRA_CELL = "The lines have one more cell than the header"

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))


@dataclass(frozen=True)
class Layout:
    """The shape of the lines below the header."""

    names: list[str]
    delimiter: str
    widths: tuple[int, int]  # the cells on the first row and on the header, empty last ones too
    first_line: int
    notices: list[Notice]
    header_rows: tuple[int, int] = (0, 0)  # as a Table's
    has_row_names: bool = False
    comment: tuple[str, ...] = ()  # a line of the wrong length that starts so is not a row
    missing: tuple[str, ...] = ()  # how the file says that it writes an empty cell


def read_layout(blocks: Iterator[str], options: ReadOptions) -> tuple[Layout, Iterator[str]]:
    """The layout, and the text below the header."""
    above = options.skip_rows or 0
    text = _skip_lines(blocks, above)
    is_note = _is_note if options.skip_rows is None else str.isspace
    top, source = tee(lines_of(text))
    notes = list(takewhile(is_note, top))
    lines = list(islice(source, len(notes) + _SAMPLE_LINES))
    try:
        layout = _declared_layout(notes, options) or _find_layout(lines, len(notes), above, options)
    except csv.Error:
        raise wrong_format(f"text with a cell of over {MAX_LINE_LENGTH:,} characters") from None
    body = text[sum(map(len, lines[: layout.first_line - above - 1])) :]
    return layout, chain([body], blocks)


def trimmed(line: str) -> str:
    """A line without the spaces before its end."""
    cells = line.rstrip("\r\n")
    return cells.rstrip(" ") + line[len(cells) :]


def _declared_layout(notes: list[str], options: ReadOptions) -> Layout | None:
    """The layout of a Zeek log, whose comments name its columns and its spelling of missing."""
    declared = {key: cells for key, *cells in (note.rstrip().split("\t") for note in notes)}
    if "#fields" not in declared:
        return None
    names = _header.column_names(options.columns or declared["#fields"])
    missing = (*declared.get("#unset_field", ()), *declared.get("#empty_field", ()))
    widths = len(names), len(names)
    return Layout(names, "\t", widths, len(notes) + 1, [], comment=("#",), missing=missing)


def _find_layout(lines: list[str], n_notes: int, above: int, options: ReadOptions) -> Layout:
    """The layout, from a file's first lines, which start with ``n_notes`` blanks or comments."""
    delimiters = _stated_delimiter(options.delimiter) or _DELIMITERS
    first = next((i for i, line in enumerate(lines) if line.strip()), None)
    if first is None:
        raise no_rows()
    at = _table_start(lines, n_notes, delimiters, options) if n_notes < len(lines) else first
    notices = [_header.about_title(at)] if at > first else []
    cells, delimiter = _split(lines[at:], delimiters, len(options.columns or []))
    if options.skip_rows is None and not (options.columns or options.header_rows):
        _require_header(cells, at + 1)

    comment = tuple(c for c in _COMMENTS if any(line.startswith(c) for line in lines[:n_notes]))
    rows, ends = _rows(lines[at:], delimiter, comment)
    if delimiter == " " and rows[0][:1] == ["#"] and len(rows[0]) > len(rows[-1]):
        del rows[0][0]  # the mark of a comment, as in "# a b y"
    header = _header.read_header(rows, options)
    width = len(header.cells)
    named = header.cells if options.columns else header.cells[: _header.filled_width(header.cells)]
    names = _header.column_names(named or [""])
    start = at + [0, *ends][min(header.height, len(ends))]
    below = rows[header.height :]

    has_row_names = options.row_names
    if has_row_names is None and width == len(names) and not options.columns:
        first_row = next((line for line in lines[start:] if line.strip()), "")
        has_row_names, about_row_names = _find_row_names(names, below, first_row, delimiter)
        notices += about_row_names
    if has_row_names:
        names, width = _header.column_names(["", *named]), width + 1
    is_padded = below and _header.filled_width(below[0]) <= len(names) <= len(below[0])
    return Layout(
        names,
        delimiter,
        widths=(len(below[0]) if is_padded else width, width),
        first_line=above + start + 1,
        notices=notices + header.notices,
        header_rows=(header.height, header.most_height),
        has_row_names=bool(has_row_names),
        comment=comment,
    )


def _table_start(lines: list[str], n_notes: int, delimiters: str, options: ReadOptions) -> int:
    """The first line that is neither a comment nor a title."""
    at = _count_comments(lines, n_notes, delimiters, options) if n_notes else 0
    if at < n_notes or options.columns or options.skip_rows is not None:
        return at
    candidates = range(at, min(len(lines), at + _header.MAX_TITLE_LINES))
    headers = (i for i in candidates if not _header.is_title(_split(lines[i:], delimiters)[0]))
    return next(headers, at)


def _count_comments(lines: list[str], n_notes: int, delimiters: str, options: ReadOptions) -> int:
    """How many of the first lines, which are blank or look like comments, are not the table's.

    Such lines belong to the table if they lie just above a row of data and have that row's shape: a
    header may start with "#", and so may an id.
    """
    row, delimiter = _split(lines[n_notes:], delimiters, len(options.columns or []))
    is_data = options.columns or _header.has_values(row) or not all(map(_header.is_name, row))
    at = n_notes
    for i in reversed(range(n_notes) if is_data else ()):
        cells, _ = _split(lines[i : i + 1], delimiter)
        if _header.is_title(cells):
            continue
        is_row = _header.has_values(cells) == _header.has_values(row) and lines[i][1] != " "
        has_shape = _header.filled_width(row) <= len(cells) <= len(row) + 1
        if not has_shape or (options.columns and not is_row):
            break
        at = i
        if not (is_row or any(map(_header.is_unit, cells))):  # these are the names
            break
    return at


def _is_note(line: str) -> bool:
    """Whether a line is blank or starts as a comment does."""
    return line.isspace() or line.removeprefix('"').startswith(_COMMENTS)


def _rows(
    lines: list[str], delimiter: str, comment: tuple[str, ...]
) -> tuple[list[list[str]], list[int]]:
    """The first row and every other that holds something, and the line after each."""
    reader = csv.reader(map(trimmed, lines), delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    ends = []
    for cells in reader:
        is_comment = len(cells) == 1 and cells[0].startswith(comment)
        if not rows or (_header.filled_width(cells) and not is_comment):
            rows.append(cells)
            ends.append(reader.line_num)
    return rows, ends


def _skip_lines(blocks: Iterator[str], left: int) -> str:
    """The start of the text that follows the first ``left`` lines."""
    text = ""
    for block in blocks:
        if left:
            n_skipped = min(left, count_lines(block))
            block, left = "".join(islice(lines_of(block), n_skipped, None)), left - n_skipped
        text += block
        if len(text) >= _START:
            break
    return text


def _stated_delimiter(option: str | None) -> str | None:
    if option is None:
        return None
    delimiter = _DELIMITER_NAMES.get(option, option)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InvalidInputError(
            f"delimiter={shown(option)} is not valid: give one ASCII character, tab or space.",
            "invalid_option",
        )
    return delimiter


def _split(lines: list[str], delimiters: str, width: int = 0) -> tuple[list[str], str]:
    """The first row's cells, and the delimiter that gives ``width`` cells, or else the most."""
    if delimiters == _DELIMITERS and _QUOTED_WORDS.fullmatch(lines[0]):
        delimiters = " "
    splits = [
        (next(csv.reader(map(trimmed, lines), delimiter=d, skipinitialspace=True), []), d)
        for d in delimiters
    ]
    best = max(splits, key=lambda split: (len(split[0]) == width, len(split[0])))
    return best if len(best[0]) > 1 else splits[-1]


def _require_header(cells: list[str], line: int) -> None:
    if _header.is_data(cells):
        raise _header.no_header(cells, line)
    if len(cells) == 1 and len(words := cells[0].split()) > 2 and _header.is_data(words):
        raise _header.no_header(words, line, "; and as spaces separate them, set delimiter=space")


def _find_row_names(
    names: _header.Row, rows: Sequence[_header.Row], first_line: str, delimiter: str
) -> tuple[bool, list[Notice]]:
    """Whether the rows below a header start with a row name, and a notice if that is in doubt.

    A line with one more cell than the header has a row name, as R writes them, or a last separator.
    """
    longer = [row for row in rows if len(row) == len(names) + 1]
    firsts = [row[0].strip() for row in longer]
    if 2 * len(longer) <= len(rows) or len(set(firsts) - {""}) < len(firsts):
        return False, []
    if _QUOTED_NUMBER.match(first_line):
        return True, []
    if 2 * sum(bool(_FRACTION.fullmatch(first)) for first in firsts) > len(firsts):
        return False, []

    is_text = not any(first.isdecimal() for first in firsts)
    rises = len(firsts) > 2 and all(a.zfill(20) < b.zfill(20) for a, b in pairwise(firsts))
    if any(row[-1].strip() for row in longer):
        if is_text or rises:
            return True, _about_extra_cell(
                ", so the first was read as a row name; see `row_names`."
            )
        other = "if not, give the header a name for every cell"
    else:
        if names_rows(names[0]) or (delimiter not in "\t " and (is_text or not rises)):
            return False, _about_extra_cell("; if each starts with a row name, set row_names=true.")
        other = f"if it is a value of {shown(names[0])}, set row_names=false"
    raise InvalidInputError(
        f"{_EXTRA_CELL}. If {shown(firsts[0])} is a row name, set row_names=true; {other}.",
        "ragged_rows",
    )


def _about_extra_cell(ending: str) -> list[Notice]:
    return [notice("row_names", _EXTRA_CELL + ending, options=["row_names"])]
