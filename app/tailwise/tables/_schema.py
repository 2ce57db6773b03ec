"""What a model's columns and labels mean. It is stored in the model file."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from tailwise._errors import InvalidInputError
from tailwise._table_options import Label, LabelOptions, Marker, ReadOptions, Side
from tailwise.tables._arrays import Floats, Mask
from tailwise.tables._column import Column
from tailwise.tables._labels import label_markers, label_source
from tailwise.tables._levels import key_of, read_levels
from tailwise.tables._limits import Limits
from tailwise.tables._missing import NO_NUMBER, markers_by_column
from tailwise.tables._records import empty_rows
from tailwise.tables._row_packer import RowPacker
from tailwise.tables._rows import table_from_rows
from tailwise.tables._table import Table, position_names
from tailwise.tables._totals import ends_with_totals
from tailwise.tables._wording import counted, listed


class Schema(BaseModel):
    """Turns any table into the numbers that its model was fitted on."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    inputs: list[Column] = Field(min_length=1)
    named: bool = True
    layout: list[str] = Field(default=[], description="The training columns, with those left out.")
    target: str | None = None
    target_na: list[Marker] = []
    classes: list[Label] = Field(min_length=2, max_length=2)
    positive: Label
    rest: list[str] = Field(
        default=[], description="Keys of the labels in the negative class, if many."
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(self.columns)) != len(self.columns):
            raise ValueError("a column is repeated")
        if self.layout and not set(self.columns) <= set(self.layout):
            raise ValueError("a column is not in the layout")
        if self.classes[0] == self.classes[1] or self.positive not in self.classes:
            raise ValueError("there must be two classes, of which one is positive")
        return self

    @classmethod
    def numeric(
        cls,
        columns: list[str] | None,
        n_features: int,
        classes: Sequence[Any],
        positive: Any,
        tails: Side | Sequence[Side] | None = None,
    ) -> Self:
        """The schema of an estimator that was fitted on a matrix of numbers."""
        names = position_names(n_features) if columns is None else columns
        sides = [tails or "upper"] * n_features if isinstance(tails, str | None) else tails
        *labels, chosen = (
            x.item() if isinstance(x, np.generic) else x for x in [*classes, positive]
        )
        inputs = [Column(name=name, tail=side) for name, side in zip(names, sides, strict=True)]
        return cls(inputs=inputs, named=columns is not None, classes=labels, positive=chosen)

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
    def number_features(self) -> list[int]:
        """The columns of X that are measurements."""
        kinds = [column.kind for column in self.inputs for _ in column.feature_names]
        return [k for k, kind in enumerate(kinds) if kind == "number"]

    @property
    def negative(self) -> Label:
        return self.classes[self.classes[0] == self.positive]

    def encode(self, table: Table, options: ReadOptions) -> tuple[Floats, list[str]]:
        """X, with one row for each of the table's, and warnings that include the table's own."""
        warnings = list(table.warnings)
        positions = self._positions(table, warnings)
        markers = markers_by_column(table, options)
        table.limits.check_bytes(8 * table.n_rows * len(self.feature_names))
        X, start = np.empty((table.n_rows, len(self.feature_names))), 0
        for column, j in zip(self.inputs, positions, strict=True):
            start = column.fill(X, start, column.read(table, j, markers[j], warnings))
        if table.lines is not None:
            if len(empty := empty_rows(table.columns)):
                warnings.append(
                    f"The table has {counted(len(empty), 'empty row')}, from "
                    f"{table.place(empty[0])} on; each is scored as all missing."
                )
            if ends_with_totals(X, self.number_features):
                place = table.place(table.n_rows - 1)
                warnings.append(f"The last row, {place}, seems to hold column totals.")
        return X, warnings

    def encode_rows(
        self, rows: list[Any], options: ReadOptions, limits: Limits
    ) -> tuple[Floats, list[str]]:
        """As ``encode(read_rows(...))``, but quick where the rows are clean."""
        if type(rows) is list and rows and type(rows[0]) in (list, dict) and not options.na:
            limits.check_shape(len(rows), len(rows[0]))
            limits.check_bytes(8 * len(rows) * len(self.feature_names))
            if (X := self._packer.pack(rows, options.columns)) is not None:
                return X, []
        return self.encode(self.read_rows(rows, options, limits), options)

    def read_rows(self, rows: list[Any], options: ReadOptions, limits: Limits) -> Table:
        """JSON rows. Arrays of the model's width take its names, for errors and `keep` to use."""
        first = rows[0] if rows else None
        if options.columns is None and isinstance(first, list) and len(first) == len(self.columns):
            options = options.model_copy(update={"columns": self.columns})
        return table_from_rows(rows, options, limits)

    def read_labels(
        self, table: Table, options: LabelOptions, labels: list[Any] | None = None
    ) -> tuple[Mask, Mask, list[str]]:
        """Which rows are positive, which have a label at all, and warnings."""
        source, j = label_source(table, options.target or self.target, labels)
        given = markers_by_column(table, options)[j] if labels is None else label_markers(options)
        levels = read_levels(source.written(j), [*self.target_na, *given])
        positive = key_of(self.positive)
        if positive == key_of(self.negative):  # only an estimator fitted in Python can be so
            raise InvalidInputError(
                f"In a table, the classes {listed(self.classes)} read as one label; "
                "fit the model with labels that differ by more than case or spaces.",
                "unknown_label",
            )
        known = {positive, key_of(self.negative), *self.rest}
        spellings = zip(levels.keys, levels.spellings, strict=True)
        unseen = {key: text for key, text in spellings if key not in known and key not in NO_NUMBER}
        if unseen and (not self.rest or known.isdisjoint(levels.keys)):
            problem = f"is not one of the model's classes, {listed(self.classes)}"
            raise source.fault(int(levels.among(unseen).argmax()), j, problem, "unknown_label")
        labelled = levels.among(known | unseen.keys())
        if not labelled.any():
            raise InvalidInputError("No row has a label; label some.", "missing_labels")
        new = f"Labels not seen in training count as {self.negative}: {listed([*unseen.values()])}."
        return levels.among({positive}), labelled, [new] if unseen else []

    @cached_property
    def _packer(self) -> RowPacker:
        return RowPacker(self.inputs)

    def _positions(self, table: Table, warnings: list[str]) -> list[int]:
        """Where each input is in the table."""
        if not table.named:
            return self._by_position(table)
        found = [table.look_up(name) for name in self.columns]
        if not self.named and set(found) == {None} and len(table.names) == len(self.columns):
            warnings.append("The model's columns have no names, so they were matched by position.")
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
