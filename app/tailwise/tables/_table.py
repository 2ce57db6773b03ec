"""A table as it was read: named columns of cells that have no meaning yet, within limits."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from tailwise.contract.errors import InvalidInputError, TooLargeError, listed, shown

from ._arrays import Cells, Integers, is_text, to_floats, to_mask, without
from ._notation import Notation


def fold(text: str) -> str:
    """Text without the differences that people do not mean: letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def no_rows() -> InvalidInputError:
    return InvalidInputError("The table has no rows; send at least one.", "no_rows")


@dataclass(frozen=True)
class Limits:
    """None is no bound."""

    max_columns: int | None = None
    max_unpacked_bytes: int | None = None

    def check_columns(self, n_columns: int) -> None:
        if self.max_columns is not None and n_columns > self.max_columns:
            raise TooLargeError(
                f"The table has {n_columns:,} columns and the limit is {self.max_columns:,}; "
                "send fewer, or raise TAILWISE_MAX_COLUMNS.",
                "too_many_columns",
            )

    def check_bytes(self, n_bytes: int) -> None:
        if self.max_unpacked_bytes is not None and n_bytes > self.max_unpacked_bytes:
            raise TooLargeError(
                f"Unpacked, the table is over the limit of {self.max_unpacked_bytes:,} bytes; "
                "send fewer rows, or raise TAILWISE_MAX_UNPACKED_BYTES."
            )

    def check_shape(self, n_rows: int, n_columns: int) -> None:
        """Every cell takes eight bytes as a number, however few it took in the file."""
        self.check_columns(n_columns)
        self.check_bytes(8 * n_rows * n_columns)


@dataclass
class Table:
    """Rows from any format. ``n_rows``, ``warnings`` and ``keep`` are for other packages."""

    names: list[str]
    columns: list[Cells]
    limits: Limits
    notation: Notation
    named: bool = True
    typed: bool = True  # false for a text file, which cannot tell 1 from "1"
    first_row: int = 0  # how many rows of a streamed file came before these
    lines: Integers | None = None  # each row's line in its file or sheet
    index_columns: Sequence[str] = ()
    skipped_lines: list[int] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    digits: dict[int, Cells] = field(default_factory=dict)  # of decimals too long for a float

    @property
    def n_rows(self) -> int:
        return len(self.columns[0])

    def keep(self, names: Sequence[str]) -> dict[str, Cells]:
        """These columns as the user wrote them, in types that every output format can hold."""
        kept = {}
        for name in names:
            cells = self.written(self.find(name, "keep"))
            if pa.types.is_floating(cells.type):
                cells = without(cells, ~np.isfinite(to_floats(cells)))
            kept[name] = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        return kept

    def written(self, j: int) -> Cells:
        """Column j as it stands in the file."""
        cells = self.columns[j]
        if not is_plain(cells):
            raise InvalidInputError(
                f"Column {shown(self.names[j])} holds something other than numbers, text, booleans "
                "or dates, such as lists; convert it or leave it out.",
                "invalid_column",
            )
        return self.digits.get(j, cells)

    def look_up(self, name: str) -> int | None:
        """The column of exactly this name, or else the one that differs only in case or spaces."""
        found = self._exact.get(name.strip()) or self._folded.get(fold(name))
        if found and len(found) > 1:
            raise InvalidInputError(
                f"Columns {listed([j + 1 for j in found])} all answer to the name {shown(name)}; "
                "give each a name of its own.",
                "duplicate_column",
            )
        return found[0] if found else None

    def find(self, name: str, option: str) -> int:
        """The column that an option names."""
        j = self.look_up(name)
        if j is None:
            raise self.lacks([name], f"`{option}` names")
        return j

    def lacks(
        self, names: Sequence[str], wanted_by: str, others: Sequence[str] = ()
    ) -> InvalidInputError:
        """The error for absent columns. If no others were found, the header is in doubt."""
        message = (
            f"The table has no column {listed(names)}, which {wanted_by}; "
            f"its columns are {listed(self.names, 20)}."
        )
        if not self.named:
            message += " Name them with `columns`."
        elif self.lines is not None and not others:
            other = "`sheet`" if self.typed else "`delimiter`"
            message += f" If that is not its header, set `skip_rows`, {other} or `columns`."
        return InvalidInputError(message, "missing_column")

    def place(self, i: int) -> str:
        """Where row i is, counting from 1."""
        row = f"row {self.first_row + i + 1}"
        if self.lines is None:
            return row
        return f"{row} ({'sheet row' if self.typed else 'line'} {self.lines[i]})"

    def fault(self, i: int, j: int, problem: str, code: str = "bad_cell") -> InvalidInputError:
        """An error that gives a cell's row, column and value."""
        value = self.written(j).slice(i, 1).cast(pa.string())[0].as_py()
        return InvalidInputError(
            f"In {self.place(i)}, column {shown(self.names[j])}, {shown(value or '')} {problem}.",
            code,
        )

    @cached_property
    def _exact(self) -> dict[str, list[int]]:
        return _positions(self.names)

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        return _positions([fold(name) for name in self.names])


def is_plain(cells: Cells) -> bool:
    """Whether each cell is one number, text, boolean or moment."""
    kind = cells.type
    return is_text(cells) or (pa.types.is_primitive(kind) and not pa.types.is_interval(kind))


def empty_rows(columns: list[Cells]) -> Integers:
    """The rows in which no cell is filled."""
    if not all(cells.null_count for cells in columns):
        return np.zeros(0, np.int64)
    return np.flatnonzero(np.all([to_mask(cells.is_null()) for cells in columns], axis=0))


def _positions(names: list[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        positions.setdefault(name, []).append(j)
    return positions
