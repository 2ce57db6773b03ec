"""Where the rows and columns of an array came from, so that a message can name a cell."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tailwise.contract.messages import listed, shown

from .arrays import Floats, Integers

_MOST_CELLS, _MOST_ROWS = 10, 3


class Cell(NamedTuple):
    """A value, with the position of its row and the name of its column."""

    row: int
    column: str
    value: float


def _by_index(row: int) -> str:
    return f"the row at index {row}"


class Origin(NamedTuple):
    """``numbers`` has the name of each column of X that is a measurement, by its position.

    ``place`` says where a row of the user's table is. ``rows`` are the positions there of the rows
    of X, unless X is that whole table in its order.
    """

    numbers: dict[int, str]
    target: str = "y"
    place: Callable[[int], str] = _by_index
    rows: Integers | None = None

    def columns(self, X: Floats, y: Floats | None = None) -> list[tuple[str, Floats]]:
        """The measurements in X, and then any target, each with its name."""
        inputs = [(name, X[:, j]) for j, name in self.numbers.items()]
        return inputs if y is None else [*inputs, (self.target, y)]

    def name_rows(self, rows: Sequence[int]) -> str:
        """Where the first few of these rows are in the user's table."""
        return listed(rows, _MOST_ROWS, self._name_row)

    def name_cells(self, cells: Sequence[Cell]) -> str:
        """The value, the column and the row of the first few of these cells."""
        return listed(cells, _MOST_CELLS, self._name_cell)

    def _name_row(self, row: int) -> str:
        return self.place(row if self.rows is None else int(self.rows[row]))

    def _name_cell(self, cell: Cell) -> str:
        return f"{cell.value:.10g} in column {shown(cell.column)} of {self._name_row(cell.row)}"
