"""What a forecasting model stores of its series, and how it reads their rows."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from tailwise.contract.messages import Notice
from tailwise.contract.table_options import MAX_HORIZON, Aggregate, Marker, ReadOptions
from tailwise.core.arrays import Floats, Integers
from tailwise.core.shapley import Baseline
from tailwise.core.stored import Stored
from tailwise.tables import (
    Schema,
    Table,
    Target,
    TargetColumn,
    code_of,
    markers_by_column,
    read_levels,
)

from ._clock import Clock, Place
from ._signal import LONGEST_PERIOD, WINDOW, Signal, season_lags
from ._times import ambiguous_dates, read_times

Cycle = Literal["day", "week", "year"]


class Readings(NamedTuple):
    """A table's rows as numbers. ``values`` are as ``Column.read`` gives them, by column.

    ``series`` has each row's position among the ``names``, which are by their keys. ``rows`` are
    the positions in the whole file, in rising order.
    """

    times: Floats
    offsets: Floats
    series: Integers
    rows: Integers
    names: dict[str, str]
    values: dict[str, Floats]
    place: Place

    @property
    def keys(self) -> list[str]:
        """That of each series, even of a single one with no name."""
        return [*self.names] or [""]

    def inputs(self, schema: Schema) -> Floats:
        """The values of the schema's inputs [n, d], with the times among them."""
        return np.column_stack([self.values.get(name, self.times) for name in schema.columns])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Parts of one file, in order."""
        names = {key: name for part in parts for key, name in part.names.items()}
        codes = {key: code for code, key in enumerate(names or [""])}
        parts = [p._replace(series=np.array([codes[k] for k in p.keys])[p.series]) for p in parts]
        times, offsets, series, rows = (np.concatenate([p[k] for p in parts]) for k in range(4))
        values = {k: np.concatenate([part.values[k] for part in parts]) for k in parts[0].values}
        return cls(times, offsets, series, rows, names, values, lambda i: f"row {rows[i] + 1}")

    def take(self, rows: Integers) -> Self:
        """Some of the rows, with only their own series, to be ``joined`` to others."""
        present, series = np.unique(self.series[rows], return_inverse=True)
        pairs = [*self.names.items()]
        return self._replace(
            times=self.times[rows],
            offsets=self.offsets[rows],
            series=series,
            rows=self.rows[rows],
            names=dict(pairs[k] for k in present) if pairs else {},
            values={name: values[rows] for name, values in self.values.items()},
        )


class Series(Stored):
    """``signals`` are the numeric columns of a schema, and ``key`` the one that names a series.

    A numeric target is forecast relative to the ``level`` of that name. An amount's level is raised
    by a ``floor``, as a share of its long mean. ``window`` is as for ``SeriesRows``.
    """

    horizon: int = Field(ge=1, le=MAX_HORIZON)
    aggregate: Aggregate = "last"
    target: str
    key: str | None = None
    clock: Clock
    signals: dict[str, Signal]
    periods: list[Annotated[int, Field(ge=2, le=LONGEST_PERIOD)]] = Field(default=[], max_length=2)
    cycles: list[Cycle] = Field(default=[], max_length=3)
    level: str = "latest"
    floor: float = Field(0.0, ge=0, le=1)
    window: int = Field(0, ge=0, le=WINDOW)

    @property
    def n_needed(self) -> int:
        """How many rows, the latest included, determine a row's features."""
        lags = [season_lags(period, self.horizon)[-1] + 1 for period in self.periods]
        return max(WINDOW + max(2, self.signals[self.target].lag), *lags, 0)

    @property
    def history(self) -> int:
        """How many determine its forecast, which also follows the errors of earlier ones."""
        return self.n_needed + (self.window and self.window + self.horizon - 1)

    @property
    def n_summed(self) -> int:
        """How many values add up to an outcome."""
        return self.horizon if self.aggregate == "sum" else 1

    def belongs_with(self, schema: Schema) -> bool:
        """Whether it has what each of the schema's columns needs."""
        others = {c.name: c for c in schema.inputs if c.name != self.clock.column}
        numeric = {name for name, column in others.items() if column.kind != "category"}
        key = others.get(self.key or "")
        lengths = {len(part) for s in self.signals.values() for part in (s.centres, s.sizes)}
        return (
            self.target in numeric == self.signals.keys()
            and self.clock.column in (None, *schema.columns)
            and (key is None) == (self.key is None)
            and lengths == {len(key.levels) if key else 1}
        )

    def card_fields(self) -> dict[str, Any]:
        """What the card says of the series."""
        found = {"history": self.history, "step": self.clock.name()}
        return found | {"periods": self.periods, "cycles": self.cycles}

    def limits(self, schema: Schema) -> Floats:
        """The largest size of each column in training, as ``Schema.with_ranges`` takes it."""
        signals = (self.signals.get(c.name) for c in schema.inputs for _ in c.feature_names)
        return np.array([[signal.largest if signal else np.inf for signal in signals]])

    def baseline(
        self, schema: Schema, medians: Floats, owners: list[int], is_numeric: bool
    ) -> Baseline:
        """The typical row, from the median of each feature. A number's has a spread and a level."""
        values, row, owned = dict[str, Any](), medians.copy(), np.array(owners)
        for k, column in enumerate(schema.inputs):
            signal = self.signals.get(column.name)
            values[column.name] = signal and signal.typical
            if column.kind == "category":
                values[column.name], code = column.typical(medians[owned == k])
                column.fill(row[None], owners.index(k), np.array([code], np.float64))
        if not is_numeric:
            return Baseline(values, row, owned)
        target = self.signals[self.target]
        frame = [target.typical, 0] if target.kind == "amount" else target.pooled[::-1]
        place = schema.columns.index(self.target)
        return Baseline(
            values, np.append(row, self.n_summed * np.array(frame)), np.append(owned, [place] * 2)
        )

    def read(
        self,
        schema: Schema,
        table: Table,
        options: ReadOptions,
        read_classes: Callable[[TargetColumn], Target],
    ) -> tuple[Readings, list[Notice]]:
        """The rows, and notices that include the table's own."""
        notices, markers = list(table.notices), markers_by_column(table, options)
        times, offsets, values = np.zeros(table.n_rows), np.full(table.n_rows, np.nan), {}
        series, names = np.zeros(table.n_rows, np.int64), dict[str, str]()
        for column, j in zip(schema.inputs, schema.positions(table, notices), strict=True):
            own = [*column.na, *markers[j]]
            if column.name == self.clock.column:
                (times, *others), offsets = read_times(table, j, own, self.clock.form)[1:]
                if others:
                    raise ambiguous_dates(column.name)
            elif column.name == self.target and column.kind == "flag":
                y, labelled, about_labels, *_ = read_classes(TargetColumn(table, j, own))
                values[column.name], notices = np.where(labelled, y, np.nan), notices + about_labels
            else:
                values[column.name] = column.read(table, j, markers[j], notices)
            if column.name == self.key:
                series, names = read_series(table, j, own)
        rows = table.first_row + np.arange(table.n_rows)
        return Readings(times, offsets, series, rows, names, values, table.place), notices


def read_series(table: Table, j: int, markers: Sequence[Marker]) -> tuple[Integers, dict[str, str]]:
    """The fields ``series`` and ``names`` of ``Readings``."""
    levels = read_levels(table.written(j), markers, code_of)
    if (unnamed := levels.codes < 0).any():
        raise table.fault(int(unnamed.argmax()), j, "names no series; give every row its own")
    return levels.codes, dict(zip(levels.keys, levels.spellings, strict=True))
