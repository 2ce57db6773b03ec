"""Where a text file's header is, and what separates its cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise, takewhile, tee
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice, shown
from tailwise.contract.table_options import ReadOptions

from .._table import HeaderRows
from ..columns._kinds import names_rows
from . import _header
from ._header import COMMENTS
from ._search import Found, find_table, is_header_stated
from ._shape import Line, Shape
from ._text import MAX_LINE_LENGTH, count_lines, lines_of, wrong_format

_DELIMITERS = "\t;|,"  # a tie goes to the earlier, since names may hold commas
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_START = 2**20  # the header lies within this many characters
_COMPARED_LINES = 30
_UNQUOTED_TAB = re.compile(r'("[^"]*")|\t')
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
    found: Found
    notices: list[Notice]
    header_rows: HeaderRows = field(default_factory=HeaderRows)
    has_row_names: bool = False
    missing: tuple[str, ...] = ()  # how the file says that it writes an empty cell

    @property
    def default_mark(self) -> str | None:
        """The decimal mark, where the cells prove neither."""
        return "." if self.delimiter in ", " else None


def read_layout(blocks: Iterator[str], options: ReadOptions) -> tuple[Layout, Iterator[str]]:
    """The layout, and the text below the header."""
    above = options.skip_rows or 0
    text = _skip_lines(blocks, above)
    try:
        layout = _declared_layout(text, options) or _find_layout(text, above, options)
    except csv.Error:
        raise wrong_format(f"text with a cell of over {MAX_LINE_LENGTH:,} characters") from None
    body = text[sum(map(len, islice(lines_of(text), layout.first_line - above - 1))) :]
    return layout, chain([body], blocks)


def split_spaced(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    """A reader of cells that ignores the spaces around them. A space stands for any blanks."""

    def trimmed(line: str) -> str:
        if delimiter == " " and "\t" in line:
            line = _UNQUOTED_TAB.sub(lambda match: match[1] or " ", line)
        cells = line.rstrip("\r\n")
        return cells.rstrip(" ") + line[len(cells) :]

    return csv.reader(
        map(trimmed, lines), delimiter=delimiter, skipinitialspace=True, strict=strict
    )


def _declared_layout(text: str, options: ReadOptions) -> Layout | None:
    """The layout of a Zeek log, whose comments name its columns and its spelling of missing."""
    notes = [*takewhile(lambda line: line.isspace() or line[0] == "#", lines_of(text))]
    declared = {key: cells for key, *cells in (note.rstrip().split("\t") for note in notes)}
    if "#fields" not in declared or options.skip_rows is not None:
        return None
    names = _header.column_names(options.columns or declared["#fields"])
    missing = (*declared.get("#unset_field", ()), *declared.get("#empty_field", ()))
    header, n = Line(len(notes), ["#fields", *declared["#fields"]], is_comment=True), len(names)
    found = Found([header], 0, Shape([], set(), {n}, n, 0, set()), is_named=True)
    return Layout(names, "\t", (n, n), len(notes) + 1, found, [], missing=missing)


def _find_layout(text: str, above: int, options: ReadOptions) -> Layout:
    """The layout, from the start of the text that follows the ``above`` lines."""
    delimiter, found = _best_reading(text, above, options)
    lines = found.lines[found.top :]
    if not is_header_stated(options):
        _require_header(found, delimiter)
    comments = COMMENTS if found.lines[0].is_comment else ()
    lines[1:] = [x for x in lines[1:] if len(x.cells) > 1 or not x.cells[0].startswith(comments)]
    rows = [list(line.cells) for line in lines]
    if delimiter == " " and rows[0][:1] == ["#"] and len(rows[0]) > len(rows[-1]):
        del rows[0][0]  # the mark of a comment, as in "# a b y"
    header = _header.read_header(rows, options)
    width = len(header.cells)
    named = header.cells if options.columns else header.cells[: _header.filled_width(header.cells)]
    names = _header.column_names(named or [""])
    first_line = lines[0].number if found.top else above + 1
    if taken := lines[: header.height]:
        first_line = taken[-1].number + 1 + sum(map(count_lines, taken[-1].cells))
    below = rows[header.height :]

    has_row_names, notices = options.row_names, list[Notice]()
    if has_row_names is None and width == len(names) and not options.columns:
        first_row = next(
            filter(str.strip, islice(lines_of(text), first_line - above - 1, None)), ""
        )
        has_row_names, notices = _find_row_names(names, below, first_row, delimiter)
    if has_row_names:
        names, width = _header.column_names(["", *named]), width + 1
    is_padded = below and _header.filled_width(below[0]) <= len(names) <= len(below[0])
    return Layout(
        names,
        delimiter,
        widths=(len(below[0]) if is_padded else width, width),
        first_line=first_line,
        found=found,
        notices=notices + header.notices,
        header_rows=found.header_rows(header),
        has_row_names=bool(has_row_names),
    )


def _best_reading(text: str, above: int, options: ReadOptions) -> tuple[str, Found]:
    """The delimiter that finds a long table, with the header that suits it best."""
    first = next((line for line in lines_of(text) if not _is_comment_or_blank(line)), "")
    delimiters = _stated_delimiter(options.delimiter) or (
        " " if _QUOTED_WORDS.fullmatch(first) else [d for d in _DELIMITERS if d in text or d == ","]
    )
    readings = [(d, find_table(_filled_lines(text, d, above), options)) for d in delimiters]
    if len(readings) == 1:
        return readings[0]
    best = max(readings, key=lambda reading: _merit(reading[1], options))
    return best if len(best[1].header.cells) > 1 else readings[-1]


def _merit(found: Found, options: ReadOptions) -> tuple[float, ...]:
    """Chiefly, how many lines below the header are split. One of another length counts half."""
    header, *below = found.lines[found.top :][:_COMPARED_LINES]
    width, (n_values, n_words) = len(header.cells), found.shape.tally(header.cells)
    lengths = takewhile(
        lambda n: n > 1, (len(x.cells) for x in below if not x.cells[0].startswith(COMMENTS))
    )
    n_split = sum(1 if n == width else 0.5 for n in lengths) if width > 1 else 0
    if not found.is_named and n_values > 1 and not n_words:
        n_split /= 2
    return width == len(options.columns or []), n_split, found.is_named, -header.number, width


def _is_comment_or_blank(line: str) -> bool:
    return line.isspace() or line.startswith(COMMENTS)


def _filled_lines(text: str, delimiter: str, above: int) -> Iterator[Line]:
    source, written = tee(lines_of(text))
    reader, done, gap, is_comment = split_spaced(source, delimiter), 0, 0, True
    for cells in reader:
        first, *_ = islice(written, reader.line_num - done)
        if is_filled := any(map(str.strip, cells)):
            is_comment &= cells[0].startswith(COMMENTS)
            is_spaced = delimiter == "," and first.count(", ") == first.count(",") > 0
            yield Line(above + done + 1, cells, gap, is_comment, is_spaced and '"' not in first)
        done, gap = reader.line_num, 0 if is_filled else gap + 1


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


def _require_header(found: Found, delimiter: str) -> None:
    number, cells, *_ = found.header
    words = " ".join(cells).split()
    has_blanks = len(words) > max(2, len(cells)) and _header.is_data(words)
    if has_blanks and delimiter in ",\t" and (len(cells) == 1 or found.has_no_header):
        if found.top and len(" ".join(found.lines[found.top - 1].cells).split()) == len(words):
            raise InvalidInputError(
                f"Blanks separate the cells of line {number}; set delimiter=space.", "ragged_rows"
            )
        also = "; and as blanks separate them, set delimiter=space"
        raise _header.no_header(words, number, len(words), also)
    if found.has_no_header:
        raise found.no_header()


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
        are_dates = names_rows(names[0]) and is_text and all(map(_header.is_value, firsts))
        if (is_text or rises) and not are_dates:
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
