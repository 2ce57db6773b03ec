"""A table's body, which is the longest run of lines of one shape, and what that shape is."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from statistics import median_low
from typing import NamedTuple, Self

from tailwise.contract.table_options import ReadOptions

from .._table import fold
from . import _header
from ._header import Row, filled_width, is_title

MOST_LINES = 1_000  # are searched, or ten times as many comments
SAMPLE_ROWS, _SAMPLE_COLUMNS = 20, 50
PROSE = re.compile(r"[*#©†(]|.*:(\s|$)|(\S+\s+){2}\S")  # a footnote's mark, a colon or three words
LONG_RUN = 100  # the length at which the search stops
# What a line adds to a run's length, by its values. A block of names and values has one a line.
_WEIGHTS, _TITLE_WEIGHT = (0.02, 0.2, 1.0), 1e-5
# A line's kind is one of these, or else its count of cells.
_COMMENT, _VALUES, _TITLE = -1, 0, 1
_MOSTLY = 0.75


class Line(NamedTuple):
    """A line's cells. ``gap`` counts the blank lines just above it."""

    number: int
    cells: Row
    gap: int = 0
    is_comment: bool = False  # as are all the lines above it


@dataclass(frozen=True)
class Shape:
    """What the rows of a table have in common."""

    numeric: list[int]  # the columns of numbers, amounts or dates
    wordy: set[int]  # the columns before those, if a row may hold prose in them
    lengths: set[int]  # how many cells a row may have
    width: int  # how many of them it usually fills
    gap: int  # the blank lines between rows
    markers: set[str]

    @classmethod
    def of(cls, lines: Sequence[Line], options: ReadOptions) -> Self:
        inner = lines[1:-1] if len(lines) > 4 else lines  # either end may be a note with a number
        sample = [line.cells for line in lines[:: 1 + len(lines) // SAMPLE_ROWS]]
        markers, numeric = _header.markers(options), []
        columns = [*enumerate(zip_longest(*sample, fillvalue=""))]
        for j, cells in columns[:-1][:_SAMPLE_COLUMNS] + columns[-1:]:
            others = [cell for cell in cells if not _header.is_value(cell)]
            n_values, n_words = len(cells) - len(others), sum(_is_word(c, markers) for c in others)
            numeric += [j] if n_values > _MOSTLY * (n_values + n_words) else []
        leading = (enumerate(line.cells[: min(numeric, default=0)]) for line in inner)
        wordy = {j for cells in leading for j, cell in cells if PROSE.match(cell)}
        width = median_low(map(filled_width, sample))
        gap = min(line.gap for line in lines[1:] or lines)
        return cls(numeric, wordy, {len(line.cells) for line in inner}, width, gap, markers)

    def is_word(self, cell: str) -> bool:
        return _is_word(cell, self.markers)

    def tally(self, cells: Row) -> tuple[int, int]:
        """How many values and how many words a line has in the numeric columns."""
        own = [cells[j] for j in self.numeric if j < len(cells)]
        return sum(map(_header.is_value, own)), sum(map(self.is_word, own))

    def is_row(self, cells: Row) -> bool:
        n_values, n_words = self.tally(cells)
        return n_values > n_words and len(cells) in self.lengths

    def is_named_by(self, cells: Row) -> bool:
        """Whether a line has distinct words over the numeric columns, as a header has.

        An index may have no name, and R leaves out the cell above its row names.
        """
        if len(cells) < self.width - 1 or (is_title(cells) and max(self.lengths) > 1):
            return False
        own = [cells[j] for j in self.numeric if j < len(cells) and (j or cells[0].strip())]
        return len({*filter(self.is_word, own)}) >= _MOSTLY * len(own) > 0

    def is_note(self, line: Line) -> bool:
        """Whether a line below the header is no row, not even one with a bad cell."""
        cells = line.cells
        j, first = next((j, cell.strip()) for j, cell in enumerate(cells) if cell.strip())
        if not self.is_word(first):
            return False
        is_odd, is_apart = len(cells) not in self.lengths, line.gap > self.gap
        is_prose = bool(PROSE.match(first)) or (j in self.numeric and " " in first)
        if not is_odd and (j in self.wordy or j > min(self.numeric, default=-1)):
            return is_apart and self.tally(cells)[1] > 1
        if max(self.lengths) == 1:
            return is_prose
        if filled_width(cells) == j + 1:
            return is_prose or is_odd or is_apart
        n_values, n_words = self.tally(cells)
        if n_values > n_words or not n_words:
            return is_odd and is_prose and ":" in first
        return is_prose or is_apart or (is_odd and not n_values)


def longest_run(lines: Iterable[Line], takes_first: bool = False) -> tuple[list[Line], range]:
    """The lines that were searched, and the longest run that has values, or else of one length.

    With ``takes_first``, the search ends with the first run of values below the first line.
    """
    seen: list[Line] = []
    best, most, start, weight, kind, n_searched = range(1), 0.0, 0, 0.0, _COMMENT, 0.0
    for i, line in enumerate(lines):
        seen.append(line)
        n_values = len([*islice(filter(_header.is_value, line.cells), 2)])
        own = _kind(line, n_values)
        if own != kind:
            if takes_first and kind == _VALUES and start > 0 and i - start > 1:
                break
            start, weight, kind = i, 0.0, own
        weight += _TITLE_WEIGHT if own in (_TITLE, _COMMENT) else _WEIGHTS[n_values]
        if weight >= most and own != _COMMENT:
            best, most = range(start, i + 1), weight
        n_searched += 0.1 if own == _COMMENT else 1
        if n_searched >= MOST_LINES or weight >= LONG_RUN:
            break
    return seen, best


def _kind(line: Line, n_values: int) -> int:
    if line.is_comment or n_values:
        return _COMMENT if line.is_comment else _VALUES
    return _TITLE if is_title(line.cells) else len(line.cells)


def _is_word(cell: str, markers: set[str]) -> bool:
    cell = cell.strip()
    return not _header.is_value(cell) and _header.is_name(cell) and fold(cell) not in markers
