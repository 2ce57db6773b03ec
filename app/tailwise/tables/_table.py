"""A table as it was read: named columns of cells that have no meaning yet."""

import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, listed, shown

from ._arrays import Cells, Integers, Verbatim, from_values, is_text, to_floats, to_mask, without
from ._limits import Limits
from ._notation import Notation

T = TypeVar("T")

# Stands in for a column whose cells cannot be read.
UNREAD = pa.list_(pa.null())
_FLOAT_DIGITS = 15


def fold(text: str) -> str:
    """Text without the differences that people do not mean: letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def fold_name(name: str) -> str:
    """A column's name, folded, and without the "#" of a header that was written as a comment."""
    return fold(name.strip().removeprefix("#"))


def no_rows() -> InvalidInputError:
    return InvalidInputError("The table has no rows; send at least one.", "no_rows")


def _place(first_row: int, lines: Integers | None, noun: str, i: int) -> str:
    row = f"row {first_row + i + 1}"
    return row if lines is None else f"{row} ({noun} {lines[i]})"


def _sliced(values: Callable[[int], Sequence[Any]], rows: slice, j: int) -> Sequence[Any]:
    return values(j)[rows]


class Fault(NamedTuple):
    """What is wrong with a column, and in which row if that is known."""

    problem: str
    code: str
    row: int | None = None


class HeaderRows(NamedTuple):
    """How many rows a header took, the most that it may, and the skipped ones that it may."""

    taken: int = 0
    most: int = 0
    above: int = 0


@dataclass
class Table:
    """Rows from any format. ``n_rows``, ``notices`` and ``keep`` are for other packages."""

    names: list[str]
    columns: list[Cells]
    limits: Limits
    notation: Notation
    named: bool = True
    numbered: bool = False  # unnamed, but from a frame whose columns are labelled 0, 1, 2…
    typed: bool = True  # false for a text file, which cannot tell 1 from "1"
    first_row: int = 0  # how many rows of a streamed file came before these
    lines: Integers | None = None  # each row's line in its file or sheet
    header_rows: HeaderRows = field(default_factory=HeaderRows)
    n_reached: int | None = None  # of the columns, by one or two lines that are both short
    had_totals: bool = False
    index_columns: Sequence[str] = ()
    declared_categories: Collection[int] = ()
    skipped_lines: list[int] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    decimals: dict[int, Cells] = field(default_factory=dict)  # as they were before becoming floats
    values: Callable[[int], Sequence[Any]] | None = None  # of a column whose cells may mix types
    faults: dict[int, Fault] = field(default_factory=dict)  # raised only on use

    @property
    def n_rows(self) -> int:
        return len(self.columns[0])

    def head(self, n_rows: int) -> Self:
        """The first rows."""
        return replace(
            self,
            columns=[cells.slice(0, n_rows) for cells in self.columns],
            lines=None if self.lines is None else self.lines[:n_rows],
        )

    def parts(self, n_rows: int) -> Iterator[Self]:
        """Every row, in tables of at most this many. Each has the whole table's faults."""
        for start in range(0, self.n_rows, n_rows):
            yield replace(
                self,
                columns=[cells.slice(start, n_rows) for cells in self.columns],
                first_row=self.first_row + start,
                # Not cut short, since a fault in any row is raised when the first part is used.
                lines=None if self.lines is None else self.lines[start:],
                decimals={j: cells.slice(start, n_rows) for j, cells in self.decimals.items()},
                values=self.values and partial(_sliced, self.values, slice(start, start + n_rows)),
            )

    def with_column(self, name: str, values: Sequence[Any]) -> Self:
        """A copy with one more column, whose name gains underscores until no other has it."""
        while self._answering(name):
            name += "_"
        cells = from_values(values)
        return replace(self, names=[*self.names, name], columns=[*self.columns, cells])

    def one_each(self, values: list[T]) -> list[T]:
        """A list that came with the table, less the entry for any row of totals."""
        return values[:-1] if self.had_totals and len(values) == self.n_rows + 1 else values

    def keep(self, names: Sequence[str]) -> dict[str, Cells | Verbatim]:
        """These columns as the user wrote them, in types that every output format can hold."""
        return {name: self._kept(self.find(name, "keep")) for name in names}

    def _kept(self, j: int) -> Cells | Verbatim:
        cells = self.written(j)
        if pa.types.is_floating(cells.type):
            cells = self.decimals.get(j) or without(cells, ~np.isfinite(to_floats(cells)))
        if self.values:
            return Verbatim(self.values(j), cells)
        return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells

    def cells(self, j: int) -> Cells:
        """Column j, for use. Whatever is wrong with a column matters only now."""
        if fault := self.faults.get(j):
            row = "" if fault.row is None else f"{self.place(fault.row)}, "
            message = f"In {row}column {shown(self.names[j])}, {fault.problem}."
            raise InvalidInputError(message, fault.code)
        if not is_plain(self.columns[j]):
            raise InvalidInputError(
                f"Column {shown(self.names[j])} holds something other than numbers, text, booleans "
                "or dates, such as lists; convert it or leave it out.",
                "invalid_column",
            )
        return self.columns[j]

    def written(self, j: int) -> Cells:
        """Column j for use, with any decimals that are too long for a float as text."""
        cells, exact = self.cells(j), self.decimals.get(j)
        return exact.cast(pa.string()) if exact and exact.type.precision > _FLOAT_DIGITS else cells

    def look_up(self, name: str) -> int | None:
        """The one column that answers to a name."""
        found = self._answering(name)
        if len(found) > 1:
            raise InvalidInputError(
                f"Columns {listed([j + 1 for j in found])} all answer to the name {shown(name)}; "
                "give each a name of its own, or fit without them by naming it in `ignore`.",
                "duplicate_column",
            )
        return found[0] if found else None

    def find_all(self, name: str, option: str) -> list[int]:
        """Every column that answers to a name in an option."""
        return self._answering(name) or [self.find(name, option)]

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
            if (header := self.header_rows).above:
                message += (
                    f" If its header starts higher, set header_rows={header.above + header.most}."
                )
            other = "`sheet`" if self.typed else "`delimiter`"
            message += f" If that is not its header, set `skip_rows`, {other} or `columns`."
        return InvalidInputError(message, "missing_column")

    @property
    def place(self) -> Callable[[int], str]:
        """From a row's position to where it is, counting from 1. It holds none of the cells."""
        return partial(_place, self.first_row, self.lines, "sheet row" if self.typed else "line")

    def fault(self, i: int, j: int, problem: str, code: str = "bad_cell") -> InvalidInputError:
        """An error that gives a cell's row, column and value."""
        where = f"In {self.place(i)}, column {shown(self.names[j])}"
        message = f"{where}, {shown(self._text(i, j))} {problem}.{self.header_advice(i, j)}"
        return InvalidInputError(message, code)

    def header_advice(self, i: int, j: int) -> str:
        """A further sentence for an error, if the cell at fault may belong to a header."""
        taken, most, above = self.header_rows
        if self.first_row + i < most - taken:
            return f" If that row is part of the header, set header_rows={above + most}."
        if self._text(i, j).strip() == self.names[j]:
            return " That row repeats the header; remove it, or send one table at a time."
        return ""

    def _text(self, i: int, j: int) -> str:
        return self.written(j).slice(i, 1).cast(pa.string())[0].as_py() or ""

    def _answering(self, name: str) -> list[int]:
        """The columns of exactly this name, or else those that differ only in case or spaces."""
        return self._exact.get(name.strip()) or self._folded.get(fold_name(name), [])

    @cached_property
    def _exact(self) -> dict[str, list[int]]:
        return positions_by_name(self.names)

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        return positions_by_name([fold_name(name) for name in self.names])


def is_plain(cells: Cells) -> bool:
    """Whether each cell is one number, text, boolean or moment."""
    kind = cells.type
    return is_text(cells) or (pa.types.is_primitive(kind) and not pa.types.is_interval(kind))


def empty_rows(columns: list[Cells]) -> Integers:
    """The rows in which no cell is filled."""
    if not all(cells.null_count for cells in columns):
        return np.zeros(0, np.int64)
    return np.flatnonzero(np.all([to_mask(cells.is_null()) for cells in columns], axis=0))


def positions_by_name(names: list[str]) -> dict[str, list[int]]:
    """Every place at which each name stands."""
    positions: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        positions.setdefault(name, []).append(j)
    return positions
