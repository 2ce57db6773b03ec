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
PROSE = re.compile(r"(\S+\s+){2}\S")  # of three words or more
# How a note starts: with a footnote's mark, or with a label.
_MARKED = re.compile(r"(?i)[*#©†]|\(?\d\) |.*:(\s|$)|copyright ")
_STATISTIC = re.compile(r"(?i)mean|average|median|(max|min)(imum)?")
LONG_RUN = 100  # the length at which the search stops
# What a line adds to a run's length, if it is less than a row.
_PAIR_WEIGHT, _TEXT_WEIGHT, _TITLE_WEIGHT = 0.05, 0.005, 1e-6
# A line's kind is one of these, or else its count of cells.
_COMMENT, _VALUES, _TITLE = -1, 0, 1
_MOSTLY = 0.75


class Line(NamedTuple):
    """A line's cells. ``gap`` counts the blank lines just above it."""

    number: int
    cells: Row
    gap: int = 0
    is_comment: bool = False  # as are all the lines above it
    is_spaced: bool = False  # with a space after each comma, as prose is


@dataclass(frozen=True)
class Shape:
    """What the rows of a table have in common."""

    numeric: list[int]  # the columns of numbers, amounts or dates
    marked: set[int]  # the columns before those, if their cells may start as notes do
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
        marked = {j for cells in leading for j, cell in cells if _MARKED.match(cell)}
        width = median_low(map(filled_width, sample))
        gap = min(line.gap for line in lines[1:] or lines)
        return cls(numeric, marked, {len(line.cells) for line in inner}, width, gap, markers)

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
        is_odd, is_lone = len(cells) not in self.lengths, filled_width(cells) == j + 1
        if is_odd and is_lone:
            return not _header.is_value(first)
        if not self.is_word(first) or not (is_odd or j <= min(self.numeric, default=-1)):
            return False
        n_values, n_words = self.tally(cells)
        is_marked = j not in self.marked and bool(_MARKED.match(first))
        if line.gap > self.gap and max(self.lengths) > 1:
            return (
                is_marked or not n_values or j in self.numeric or bool(_STATISTIC.fullmatch(first))
            )
        if n_values:
            return is_marked and (is_odd or n_words > n_values)
        is_prose = bool(PROSE.match(first)) or (is_lone and " " in first)
        return is_marked or (is_odd and n_words > 0) or (is_prose and (is_odd or j in self.numeric))


def longest_run(lines: Iterable[Line], takes_first: bool = False) -> tuple[list[Line], range]:
    """The lines that were searched, and the longest run that has values, or else of one length.

    With ``takes_first``, the search ends with the first run of values below the first line.
    """
    seen: list[Line] = []
    best, most, start, weight, kind, n_searched = range(1), 0.0, 0, 0.0, _COMMENT, 0.0
    for i, line in enumerate(lines):
        seen.append(line)
        own, added = _kind_and_weight(line)
        if own != kind:
            if takes_first and kind == _VALUES and start > 0 and i - start > 1:
                break
            start, weight, kind = i, 0.0, own
        weight += added
        if weight >= most and own != _COMMENT:
            best, most = range(start, i + 1), weight
        n_searched += 0.1 if own == _COMMENT else 1
        if (
            n_searched >= MOST_LINES
            or weight >= LONG_RUN
            or (own == _VALUES and i - start > 3 * LONG_RUN)
        ):
            break
    return seen, best


def _kind_and_weight(line: Line) -> tuple[int, float]:
    if line.is_comment:
        return _COMMENT, _TITLE_WEIGHT
    n_values = len([*islice(filter(_header.is_value, line.cells), 2)])
    if n_values:  # a name with its value may be a row too, but seldom is
        return _VALUES, 1 if n_values > 1 or filled_width(line.cells) > 2 else _PAIR_WEIGHT
    return (_TITLE, _TITLE_WEIGHT) if is_title(line.cells) else (len(line.cells), _TEXT_WEIGHT)


def _is_word(cell: str, markers: set[str]) -> bool:
    cell = cell.strip()
    return not _header.is_value(cell) and _header.is_name(cell) and fold(cell) not in markers
