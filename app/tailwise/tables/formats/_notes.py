"""The lines above and below a table: titles, notes and other tables. None is dropped unsaid."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, notice, shown
from tailwise.contract.table_options import ReadOptions

from ._header import COMMENTS, Row, has_values, is_title, is_value
from ._search import Found
from ._shape import MOST_LINES, SAMPLE_ROWS, Line, Shape, longest_run

# A table is the one that is meant if it has this many times the rows of any other.
_MUCH_LONGER = 2
_FEWEST_ROWS = 3  # of another table; fewer are notes


@dataclass
class _OtherTable:
    line: int  # of its header
    n_rows: int


class Notes:
    """Takes the lines below a header in turn, and sets aside those that follow the last row."""

    def __init__(self, found: Found, options: ReadOptions) -> None:
        self.shape, self.options, self.is_named = found.shape, options, found.is_named
        self.above, self.header = found.lines[: found.top], found.header
        starts = [line.cells[0] for line in found.lines if line.is_comment]
        self.comment = tuple(c for c in COMMENTS if any(start.startswith(c) for start in starts))
        self.gap = 0
        self._held: list[Line] = []  # since the first note, with any blank lines
        self._filled: list[Line] = []
        self._comments: list[Line] = []
        self._below: _OtherTable | None = None

    @property
    def are_pending(self) -> bool:
        """Whether the table may have ended."""
        return bool(self._held)

    def rows(self, lines: Iterable[tuple[int, Row]]) -> Iterator[tuple[Line, bool]]:
        """The table's lines, each with whether it looked like a note until rows followed it."""
        for number, cells in lines:
            if not self._held and cells and is_value(cells[0]):  # nearly every row of most tables
                self.gap = 0
                yield Line(number, cells), False
                continue
            line, is_filled = Line(number, cells, self.gap), any(map(str.strip, cells))
            self.gap = 0 if is_filled else self.gap + 1
            if self._below:
                self._below.n_rows += is_filled and has_values(cells)
            elif is_filled and self._is_comment(line):
                self._comments.append(line)
            elif is_filled and self._heads_table(line):
                self._held.append(line)
                self._filled.append(line)
                self._below = _OtherTable(number, 0)
            elif not self._held and not (is_filled and self.shape.is_note(line)):
                yield line, False
            elif is_filled and self._starts_table(line):
                self._below = _OtherTable(self._filled[-1].number, 1)
            elif len(self._held) > MOST_LINES or (is_filled and self._resumes(line)):
                yield from ((held, held is not line) for held in [*self._held, line])
                self._held, self._filled = [], []
            else:
                self._held.append(line)
                self._filled += [line] * is_filled

    def about_top(self) -> list[Notice]:
        if not self.above:
            return []
        text = (
            f"Skipped {counted(self.header.number - 1, 'line')} above the header, from "
            f"{_quoted(self.above[0])} on; `skip_rows` sets how many."
        )
        return [notice("title_rows", text, options=["skip_rows"])]

    def about_rest(self, n_rows: int) -> list[Notice]:
        """Notices of all else that was skipped, or an error if another table may be meant."""
        others = [t for t in (self._above(), self._below) if t and t.n_rows >= _FEWEST_ROWS]
        below = [] if self._below in others else self._filled
        n_below = len(below) + (self._below.n_rows if self._below else 0)
        notices = [
            notice(
                "note_rows", f"Skipped {what}, from line {lines[0].number} on: {_quoted(lines[0])}."
            )
            for lines, what in (
                (self._comments, counted(len(self._comments), "comment")),
                (below, f"{counted(n_below, 'line')} below the table"),
            )
            if lines
        ]
        return notices + [self._about_table(other, n_rows) for other in others]

    def may_end_at(self, line: Line) -> bool:
        return self.shape.is_note(line) or self._heads_table(line)

    def _is_comment(self, line: Line) -> bool:
        """In a file that starts with a comment, any other that has not the shape of a row."""
        cells = line.cells
        if not (self.comment and cells[0].startswith(self.comment)):
            return False
        if cells[0] == "#fields" and cells != self.header.cells:
            raise InvalidInputError(
                f"Line {line.number} starts a log with other fields; send one log at a time.",
                "ragged_rows",
            )
        return len(cells) not in self.shape.lengths

    def _heads_table(self, line: Line) -> bool:
        """Whether a line that is set apart starts as our header does, and is no mere repeat."""
        cells, own = line.cells, self.header.cells
        is_apart = self._held or (line.gap > self.shape.gap and cells != own)
        return bool(
            is_apart
            and self.is_named
            and cells[0] == own[0]
            and cells[0].strip()
            and not is_title(cells)
        )

    def _starts_table(self, line: Line) -> bool:
        """Whether the note above a line is its header. Ours, repeated with no caption, is not."""
        if not self._filled or not has_values(line.cells) or is_title(line.cells):
            return False
        header = self._filled[-1].cells
        is_repeated = len(self._filled) == 1 and header == self.header.cells
        theirs = Shape.of([line], self.options)
        is_weak = len(self._filled) == 1 and len(theirs.numeric) < 2  # no caption, and one word
        if self.shape.is_row(line.cells) and (is_repeated or is_weak or theirs.tally(header)[0]):
            return False
        return theirs.is_named_by(header)

    def _resumes(self, line: Line) -> bool:
        shape = self.shape
        is_row = shape.is_row(line.cells) if shape.numeric else len(line.cells) in shape.lengths
        return is_row and not shape.is_note(line._replace(gap=shape.gap + 1))

    def _above(self) -> _OtherTable | None:
        if not self.above:
            return None
        lines, run = longest_run(self.above)
        shape = Shape.of(lines[run.start : run.stop], self.options)
        is_long = len(run) >= SAMPLE_ROWS and shape.is_named_by(lines[run.start - 1].cells)
        is_table = (len(shape.numeric) > 1 or is_long) and not lines[run.start].is_comment
        return _OtherTable(lines[max(run.start - 1, 0)].number, len(run)) if is_table else None

    def _about_table(self, other: _OtherTable, n_rows: int) -> Notice:
        ours = f"{counted(n_rows, 'row')} at line {self.header.number}"
        theirs = f"{counted(other.n_rows, 'row')} from line {other.line} on"
        if self.options.skip_rows is None and n_rows < _MUCH_LONGER * other.n_rows:
            raise InvalidInputError(
                f"The file holds two tables or more: {ours}, and {theirs}. To read the former, set "
                f"skip_rows={self.header.number - 1}; for the latter, skip_rows={other.line - 1}.",
                "several_tables",
            )
        text = (
            f"The file holds two tables or more. Read the {ours}, and skipped {theirs}; to read "
            f"those instead, set skip_rows={other.line - 1}."
        )
        return notice("several_tables", text, options=["skip_rows"])


def _quoted(line: Line) -> str:
    return shown(" ".join(cell.strip() for cell in line.cells if cell.strip()))
