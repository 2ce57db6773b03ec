"""Lines of a text file that have more or fewer cells than the header.

Many programs leave out a row's empty last cells. A line may also have lost a cell in its middle,
which moves the later ones. So short lines are rows only if the file has enough of them.
"""

from collections import Counter
from functools import cached_property

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, notice

from ._header import filled_width, is_data, is_value
from ._layout import Layout
from ._shape import Line

_FEWEST_SHORT, _LEAST_SHARE = 3, 0.005
_MOST_SKIPPED = 0.1  # the share of the lines up to which `bad_rows` is advised
_WRONG = -1  # in place of a length, for lines that cannot be rows


class Lengths:
    """Counts the odd lines by their length. With ``skips``, those that are no rows are left out."""

    def __init__(self, layout: Layout, skips: bool) -> None:
        self.layout, self.skips = layout, skips
        self.counts = Counter[int]()
        self._first: dict[int, Line] = {}
        self._numbers: dict[int, list[int]] = {}

    @property
    def are_refused(self) -> bool:
        """Whether the file will be refused, whatever follows."""
        return _WRONG in self.counts and not self.skips

    def n_reached(self, n_rows: int) -> int | None:
        """How many cells the longest row has, if all are short and too few to show a habit."""
        is_doubtful = 0 < self.counts.total() == n_rows < _FEWEST_SHORT
        return max(self.counts) if is_doubtful else None

    def add(self, line: Line, is_note: bool) -> bool:
        """Count a line of an odd length, and say whether it may be a row."""
        length = len(line.cells) if not is_note and self._may_be_short(line) else _WRONG
        self.counts[length] += 1
        self._first.setdefault(length, line)
        if self.skips:
            self._numbers.setdefault(length, []).append(line.number)
        return length != _WRONG

    def settle(self, n_rows: int) -> tuple[list[int], list[Notice]]:
        """The lines to leave out, and notices, or the error. ``n_rows`` counts the short ones."""
        short = [length for length in sorted(self.counts) if self._is_usual(length, n_rows)]
        wrong = self.counts.keys() - short
        n_wrong, n_lines = sum(self.counts[n] for n in wrong), n_rows + self.counts[_WRONG]
        if wrong and (not self.skips or n_wrong == n_lines):
            raise self._error(min(self._first[n] for n in wrong), n_wrong, n_lines)
        skipped = sorted(number for length in wrong for number in self._numbers[length])
        if not short:
            return skipped, []
        absent = self.layout.names[short[0] :]
        text = (
            f"Read the absent last cells of {counted(sum(self.counts[n] for n in short), 'row')} "
            f"as missing, from line {min(self._first[n].number for n in short)} on."
        )
        return skipped, [notice("short_rows", text, absent)]

    @cached_property
    def _last_words(self) -> set[str]:
        return {row[-1] for row in self.layout.found.rows[1:] if len(row) >= len(self.layout.names)}

    def _may_be_short(self, line: Line) -> bool:
        cells, width, shape = line.cells, len(self.layout.names), self.layout.found.shape
        is_dated = 0 in shape.numeric and is_value(cells[0]) and not is_data(cells[:1])
        if self.layout.has_row_names or not min(2 - is_dated, width - 1) <= len(cells) < width:
            return False
        if self.layout.delimiter == " " and max(shape.numeric, default=0) >= len(cells):
            return False  # between blanks, any of the numbers may be the absent one
        has_moved = len(cells) - 1 in shape.numeric and cells[-1] in self._last_words
        return not (has_moved and shape.is_word(cells[-1]))

    def _is_usual(self, length: int, n_rows: int) -> bool:
        """Whether enough rows end before this column, or half do and it is not one of numbers."""
        is_reached = self.counts.total() - self.counts[_WRONG] < n_rows
        if length == _WRONG or not (is_reached or max(self.counts) > 1):
            return False
        n_short = sum(n for other, n in self.counts.items() if 0 < other <= length)
        if n_short >= max(_FEWEST_SHORT, _LEAST_SHARE * n_rows):
            return True
        return 2 * n_short >= n_rows and max(self.layout.found.shape.numeric, default=0) < length

    def _error(self, line: Line, n_wrong: int, n_lines: int) -> InvalidInputError:
        layout, cells = self.layout, line.cells
        found, expected = len(cells), layout.widths[0]
        if found in layout.widths:
            found, expected = filled_width(cells), len(layout.names)
        text = f"The row on line {line.number} has {counted(found, 'cell')}, where {expected} are "
        text += "expected"
        if n_wrong > 1:
            text += f", and {n_wrong:,} of the {n_lines:,} lines have a wrong length"
        is_rare = n_wrong <= max(1, _MOST_SKIPPED * n_lines) and n_wrong < n_lines / 2
        if is_rare:
            text += "; mend it, or leave such lines out of a fit with bad_rows=skip"
        else:
            text += "; mend it" + (", or name every column" if found > expected else "")
        if line.number < layout.first_line + 5 or not is_rare:
            text += f". If line {layout.found.header.number} is not the header, set "
            text += f"`skip_rows`; if the separator is not {layout.delimiter!r}, set `delimiter`"
        if found == len(layout.names) + 1 and not layout.has_row_names and n_wrong == n_lines:
            text += ". If every line starts with a row name, set row_names=true"
        return InvalidInputError(text + ".", "ragged_rows")
