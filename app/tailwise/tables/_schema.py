"""What a model's columns mean. It is stored in the model file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, listed, notice
from tailwise.contract.table_options import LabelOptions, Marker, ReadOptions, Side
from tailwise.core.laws import HUGE
from tailwise.core.shapley import Baseline
from tailwise.core.stored import Stored

from ._arrays import Floats
from ._expansion import Expansion
from ._limits import Limits
from ._row_packer import RowPacker
from ._table import Table, empty_rows
from .columns._column import Column
from .columns._missing import markers_by_column
from .columns._target import TargetColumn, find_target
from .columns._totals import ends_with_totals
from .formats._read import Source, read_table


class Schema(Stored):
    """Turns any table into the numbers that its model was fitted on."""

    inputs: list[Column] = Field(min_length=1)
    named: bool = True
    layout: list[str] = Field(default=[], description="The training columns, with those left out.")
    target: str | None = None
    target_na: list[Marker] = Field(default=[])

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(self.columns)) != len(self.columns):
            raise ValueError("a column is repeated")
        if self.layout and not set(self.columns) <= set(self.layout):
            raise ValueError("a column is not in the layout")
        return self

    @classmethod
    def numeric(
        cls, tails: Mapping[str, Side], named: bool, codes: Mapping[str, list[str]] | None = None
    ) -> Self:
        """The schema of an estimator that was fitted on a matrix, from each column's side.

        A column in ``codes`` held the positions of its values among those categories.
        """
        inputs = {name: Column(name=name, tail=side) for name, side in tails.items()}
        inputs |= {name: Column.of_codes(name, names) for name, names in (codes or {}).items()}
        return cls(inputs=[*inputs.values()], named=named)

    @cached_property
    def columns(self) -> list[str]:
        """The input columns that the model uses."""
        return [column.name for column in self.inputs]

    @cached_property
    def feature_names(self) -> list[str]:
        """A name for each column of X."""
        return [name for column in self.inputs for name in column.feature_names]

    @cached_property
    def feature_tails(self) -> list[Side]:
        """The extreme side of each column of X."""
        return [column.tail for column in self.inputs for _ in column.feature_names]

    @cached_property
    def number_features(self) -> dict[int, str]:
        """The names of the columns of X that are measurements, by their positions."""
        kinds = [column.kind for column in self.inputs for _ in column.feature_names]
        return {k: name for k, name in enumerate(self.feature_names) if kinds[k] == "number"}

    def with_ranges(self, limits: Floats) -> Self:
        """A copy, with the training range [2, d] of each column of X known to its column."""
        starts = np.cumsum([0, *(len(column.feature_names) for column in self.inputs)])
        sizes = abs(limits).max(axis=0)[starts[:-1]].tolist()
        inputs = [
            Column(**column.model_dump(), largest=size)
            if column.kind == "number" and size < HUGE
            else column
            for column, size in zip(self.inputs, sizes, strict=True)
        ]
        return self.with_inputs(inputs)

    def with_inputs(self, inputs: list[Column]) -> Self:
        """A copy with other columns, and with nothing cached."""
        return type(self)(**self.model_dump(exclude={"inputs"}), inputs=inputs)

    def baseline(self, medians: Floats) -> Baseline:
        """The typical row, from the training median of each column of X."""
        values, row, start = {}, np.empty((1, len(medians))), 0
        for column in self.inputs:
            values[column.name], read = column.typical(medians[start:])
            start = column.fill(row, start, np.array([read], np.float64))
        widths = [len(column.feature_names) for column in self.inputs]
        return Baseline(values, row[0], np.repeat(np.arange(len(widths)), widths))

    def features(self, values: Floats) -> Floats:
        """X, from the ``values``."""
        if not self._has_categories:
            return values
        return self._expansion(values)

    def values(self, table: Table, options: ReadOptions) -> tuple[Floats, list[Notice]]:
        """Each input as ``Column.read`` gives it, and notices that include the table's own."""
        notices = list(table.notices)
        positions = self.positions(table, notices)
        markers = markers_by_column(table, options)
        table.limits.check_bytes(8 * table.n_rows * len(self.feature_names))
        values = np.empty((table.n_rows, len(self.inputs)))
        for k, (column, j) in enumerate(zip(self.inputs, positions, strict=True)):
            values[:, k] = column.read(table, j, markers[j], notices)
        if table.lines is not None:
            if len(empty := empty_rows(table.columns)):
                text = (
                    f"The table has {counted(len(empty), 'empty row')}, from "
                    f"{table.place(empty[0])} on; each is scored as all missing."
                )
                notices.append(notice("empty_rows", text))
            numbers = (k for k, column in enumerate(self.inputs) if column.kind == "number")
            if ends_with_totals(values[:, k] for k in numbers):
                place = table.place(table.n_rows - 1)
                text = f"The last row, {place}, seems to hold column totals."
                notices.append(notice("totals_row", text))
        return values, notices

    def values_of_rows(
        self, rows: list[Any], options: ReadOptions, limits: Limits
    ) -> tuple[Floats, list[Notice]]:
        """As ``values(read(...))``, but quick where the rows are clean."""
        if rows and type(rows[0]) in (list, dict) and not options.na:
            limits.check_shape(len(rows), len(rows[0]))
            limits.check_bytes(8 * len(rows) * len(self.feature_names))
            if (values := self._packer.pack(rows, options.columns)) is not None:
                return values, []
        return self.values(self.read(rows, options, limits), options)

    def read(self, source: Source, options: ReadOptions, limits: Limits) -> Table:
        """Rows to score. Arrays of the model's width take its names, for errors and `keep`."""
        table = read_table(source, options, limits)
        if table.named or len(table.names) != len(self.columns) or self._by_number(table):
            return table
        return replace(table, names=self.columns, named=True)

    def target_in(
        self, table: Table, options: LabelOptions, labels: list[Any] | None
    ) -> TargetColumn:
        """The target of rows to evaluate on: by default, the model's own column."""
        column = find_target(table, options.target or self.target, labels, options)
        return column._replace(markers=[*self.target_na, *column.markers])

    def find(self, table: Table, names: Sequence[str]) -> list[int]:
        """Where these columns of the fit are in a table, whether or not they are inputs."""
        found: dict[str, int | None] = {}
        if table.named:
            found = {name: table.look_up(name) for name in names if name not in self._names}
        elif len(table.names) == len(self.layout):
            found = {name: j for j, name in enumerate(self.layout)}
        found |= zip(self.columns, self.positions(table, []), strict=True)
        if lacking := [name for name in names if found.get(name) is None]:
            raise table.lacks(lacking, "the base model needs", self.columns)
        return [j for name in names if (j := found[name]) is not None]

    @cached_property
    def _has_categories(self) -> bool:
        return any(column.kind == "category" for column in self.inputs)

    @cached_property
    def _expansion(self) -> Expansion:
        return Expansion.of(self.inputs)

    @cached_property
    def _packer(self) -> RowPacker:
        return RowPacker(self.inputs)

    def positions(self, table: Table, notices: list[Notice]) -> list[int]:
        """Where each input is in the table."""
        if numbered := self._by_number(table):
            if table.named:
                notices.append(_about_unnamed("number"))
            return numbered
        if not table.named:
            return self._by_position(table)
        found = [table.look_up(name) for name in self.columns]
        if not self.named and set(found) == {None} and len(table.names) == len(self.columns):
            notices.append(_about_unnamed("position"))
            return self._by_position(table)
        # Of the model's "T" and "t", only one may take the table's "t".
        owners = {j: name for name, j in zip(self.columns, found, strict=True) if j is not None}
        owners |= {j: table.names[j] for j in owners if table.names[j] in self._names}
        if len(owners) < len(found):
            present = set(owners.values())
            raise table.lacks(
                [n for n in self.columns if n not in present], "the model needs", [*present]
            )
        return list(owners)

    @cached_property
    def _names(self) -> set[str]:
        return set(self.columns)

    def _by_number(self, table: Table) -> list[int]:
        """A frame's column 2 is the "2" of a named model and the "x2" of another, if all match."""
        if table.numbered and self.named:
            numbers = {str(j): j for j in range(len(table.names))}
        elif table.named and not self.named:
            numbers = {f"x{name}": j for j, name in enumerate(table.names)}
        else:
            return []
        return [numbers[name] for name in self.columns] if self._names <= numbers.keys() else []

    def _by_position(self, table: Table) -> list[int]:
        width = len(table.names)
        if width == len(self.columns):
            return list(range(width))
        if width == len(self.layout):
            return [self.layout.index(name) for name in self.columns]
        raise InvalidInputError(
            f"The rows have {counted(width, 'value')}, but the model takes {len(self.columns)}: "
            f"{listed(self.columns)}. Send those in that order, or name yours with `columns`.",
            "wrong_width",
        )


def _about_unnamed(how: str) -> Notice:
    text = f"The model's columns have no names, so they were matched by {how}."
    return notice("unnamed_columns", text)
