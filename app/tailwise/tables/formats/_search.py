"""Where the header is: the lowest line above a table's body that names its columns.

A text file and a sheet are searched alike.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.table_options import ReadOptions

from .._table import HeaderRows, fold, no_rows
from . import _header
from ._header import COMMENTS, Row, filled_width, has_values, is_title
from ._shape import LONG_RUN, PROSE, SAMPLE_ROWS, Line, Shape, longest_run

_MOST_HEADER_ROWS = 5
_USUAL_NAMES = {"year", "day", "hour", "minute", "second", "count", "number", "min"}  # or units


class Found(NamedTuple):
    """The first lines of a file that hold something, and where a table lies among them."""

    lines: list[Line]
    top: int  # the position of the header, or of the first row if there is none
    shape: Shape
    is_named: bool  # whether the header has words over the numeric columns

    @property
    def header(self) -> Line:
        return self.lines[self.top]

    @property
    def rows(self) -> list[Row]:
        """The header and the lines below it."""
        return [line.cells for line in self.lines[self.top :]]

    @property
    def has_no_header(self) -> bool:
        """Whether the first line is mostly numbers, or is a dated row like those below it."""
        cells = self.header.cells
        is_dated = _header.is_value(cells[0]) and not cells[0].isdecimal()
        return _header.is_data(cells) or (is_dated and self.shape.is_row(cells))

    def no_header(self) -> InvalidInputError:
        number, cells, *_ = self.header
        return _header.no_header(cells, number, max(len(cells), *self.shape.lengths))

    def header_rows(self, header: _header.Header) -> HeaderRows:
        """The header's heights, with how many lines just above it might be part of it."""
        above = _adjoining(self.lines, self.top, self.shape)
        n_above = sum(self.shape.is_named_by(self.lines[i].cells) for i in above)
        return HeaderRows(header.height, header.most_height, n_above)


def is_header_stated(options: ReadOptions) -> bool:
    """Whether an option vouches for the header, or stands in for it."""
    return options.skip_rows is not None or bool(options.columns or options.header_rows)


def find_table(lines: Iterable[Line], options: ReadOptions) -> Found:
    """The table among these lines, none of which is blank. With `skip_rows`, it starts at once."""
    is_stated = options.skip_rows is not None
    seen, run = longest_run(lines, takes_first=is_stated)
    if not seen:
        raise no_rows()
    shape = Shape.of(seen[run.start : run.stop], options)
    if is_stated:
        return Found(seen, 0, shape, is_named=True)
    top, is_named = _header_line(seen, run, shape, options)
    if options.header_rows:
        body = next((i for i in range(top + 1, len(seen)) if has_values(seen[i].cells)), len(seen))
        above = _adjoining(seen, top, shape)
        top = min([top, *(i for i in above if i >= body - options.header_rows)])
    elif is_named and not options.columns:
        top = _first_header_row(seen, top, shape, options)
    if is_named:  # a header that repeats, as on each page of a report
        top = next(i for i, line in enumerate(seen) if line.cells == seen[top].cells)
    return Found(seen, top, shape, is_named)


def _header_line(
    lines: list[Line], run: range, shape: Shape, options: ReadOptions
) -> tuple[int, bool]:
    """The lowest line that names the columns, or else the highest that has the table's shape."""
    top = next((i for i in run if not _is_stray(lines[i], shape)), run.start)
    is_attached = True
    for i in reversed(range(min(run.stop, run.start + SAMPLE_ROWS))):
        line = lines[i]
        if (
            i > top
            and (own := _first_numeric(line.cells, shape))
            and all(map(_header.is_value, own))
        ):
            continue
        above = lines[i - 1] if i and line.gap <= shape.gap else None
        if _is_metadata(line, shape) and above and _is_metadata(above, shape):
            return i + 1, False
        if _names_columns(lines, i, shape, options):
            return i, True
        is_preamble = (
            options.columns and not options.header_rows and _starts_with_words(line, shape)
        )
        if is_preamble and not any(shape.is_row(other.cells) for other in lines[:i]):
            return i + 1, False
        if i < run.start and _belongs(line, lines[top], shape, is_attached, options):
            top = i
        is_attached &= i > run.start or above is not None
    return top, False


def _first_numeric(cells: Row, shape: Shape) -> Row:
    """A line's cells in the first two numeric columns, which tell most lines apart."""
    return [cells[j] for j in shape.numeric[:2] if j < len(cells)]


def _is_stray(line: Line, shape: Shape) -> bool:
    """Whether a line at the start of the body only happens to hold a number."""
    is_narrow = filled_width(line.cells) < shape.width - 1 and not shape.tally(line.cells)[0]
    return is_narrow or shape.is_note(line._replace(gap=0))


def _is_metadata(line: Line, shape: Shape) -> bool:
    """Whether a line has a value, but words in the first numeric columns: "station,id,39001"."""
    return has_values(line.cells[-1:]) and _starts_with_words(line, shape)


def _starts_with_words(line: Line, shape: Shape) -> bool:
    return sum(map(shape.is_word, _first_numeric(line.cells, shape))) == 2


def _names_columns(lines: list[Line], i: int, shape: Shape, options: ReadOptions) -> bool:
    """Whether line i is a header, and not a row whose numbers are all bad cells."""
    if options.columns:
        return _header.repeats(lines[i].cells, options.columns)
    is_short_comment = lines[i].is_comment and len(lines[i].cells) < shape.width
    if is_short_comment or not shape.is_named_by(lines[i].cells):
        return False
    # A row may have flags for all its numbers, but hardly for the date or number that starts it.
    j = shape.numeric[0]
    is_weak = len(shape.numeric) == 1 or j > 0
    words = (line.cells[j : j + 1] for line in lines[i + 1 : i + LONG_RUN])
    if is_weak and i and lines[i].cells[j : j + 1] in words:
        return False  # a flag, such as BDL
    for k in reversed(range(i)):
        line, below = lines[k], lines[k + 1]
        if below.gap > shape.gap or len(line.cells) < shape.width - 1 or _is_remark(line, below):
            break
        n_values, n_words = shape.tally(line.cells)
        if 2 * n_values > len(shape.numeric) and not n_words and len(line.cells) in shape.lengths:
            return False
        if is_weak and shape.is_named_by(line.cells) and len(line.cells) <= len(lines[i].cells):
            return False
    return True


def _belongs(line: Line, top: Line, shape: Shape, is_attached: bool, options: ReadOptions) -> bool:
    """Whether a line above the body is part of the table, which so far starts at ``top``."""
    cells, is_wide = line.cells, filled_width(line.cells) >= shape.width - 1
    has_length = len(cells) in shape.lengths
    if line.is_comment:  # a header may start as a comment does, and so may an id
        is_id = bool(cells[0][1:2].strip()) and has_values(cells) == has_values(top.cells)
        is_id &= bool(options.columns) or has_values(cells)
        is_header = not (options.columns or _header.is_data(cells) or _are_names(top.cells))
        return has_length and is_wide and (is_header or is_id)
    if options.columns:
        return has_length and (is_attached or is_wide) and not shape.is_note(line)
    if max(shape.lengths) > 1 and (is_title(cells) or len(cells) < shape.width - 1):
        return False
    if _is_label(line) and not shape.is_row(cells):
        return False
    is_too_wide = filled_width(cells) > max(shape.lengths) and _are_names(top.cells)
    return (is_attached or is_wide) and not is_too_wide


def _first_header_row(lines: list[Line], top: int, shape: Shape, options: ReadOptions) -> int:
    """Where a header starts whose line ``top`` may hold only units, or half of each name."""
    if not (above := [*_adjoining(lines, top, shape)]):
        return top
    rows = [line.cells for line in lines]
    names = _header.read_header(rows[top:], options).cells
    may_be_units = any(_header.is_unit(c) and fold(c) not in _USUAL_NAMES for c in rows[top])
    for i in above:
        if shape.is_named_by(rows[i]) and all(names) and not may_be_units:
            break
        header = _header.read_header(rows[i:], options)
        is_fuller = sum(map(bool, header.cells[1:])) >= sum(map(bool, names[1:]))
        if i + header.height > top and header.cells != names and is_fuller:
            top, names = i, header.cells
    return top


def _adjoining(lines: list[Line], top: int, shape: Shape) -> Iterator[int]:
    """The lines, upwards from ``top``, that could be rows of the same header."""
    widest = max(len(lines[top].cells), *shape.lengths)
    for i in range(top - 1, max(top - _MOST_HEADER_ROWS, -1), -1):
        line, below = lines[i], lines[i + 1]
        is_caption = is_title(line.cells) and widest > 1
        if below.gap > shape.gap or is_caption or _is_remark(line, below):
            return
        if filled_width(line.cells) > widest or len(line.cells) < filled_width(below.cells):
            return
        is_prose = (
            line.is_spaced or line.cells[0].startswith(COMMENTS) or PROSE.match(line.cells[0])
        )
        if filled_width(line.cells) < shape.width and is_prose:
            return
        yield i


def _is_remark(line: Line, below: Line) -> bool:
    """Whether a line is a label with its value, or prose or a comment above a line of names."""
    stands_out = line.is_comment > below.is_comment or line.is_spaced > below.is_spaced
    return _is_label(line) or (stands_out and _are_names(below.cells))


def _is_label(line: Line) -> bool:
    return line.cells[0].rstrip().endswith(":")


def _are_names(cells: Row) -> bool:
    heads_index = not cells[0] and not any(map(_header.is_unit, cells))
    return all(map(_header.is_name, cells[heads_index:])) and not any(map(_header.is_value, cells))
