"""The one step from the rows of a series to their features, for fitting and for predicting."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, listed, notice, shown
from tailwise.contract.table_options import Side
from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.forecasts import SeriesRows
from tailwise.core.geometry import CLIP
from tailwise.core.windows import rows_at
from tailwise.tables import Column, Schema

from ._clock import DAY, WEEK, YEAR
from ._series import Readings, Series
from ._signal import Named, Past, Summary

CYCLES = {"day": DAY, "week": WEEK, "year": YEAR}
_VALUE = "value"


class Features(NamedTuple):
    """For each column of X: its name, its extreme side, and the schema's column that gives it."""

    names: list[str]
    sides: list[Side]
    owners: list[int]

    @classmethod
    def of(cls, series: Series | None, schema: Schema) -> Self:
        """Without a series, they are the schema's own."""
        if series is None:
            owners = [k for k, column in enumerate(schema.inputs) for _ in column.feature_names]
            return cls(schema.feature_names, schema.feature_tails, owners)
        history, found = History.of_one_row(series, schema), []
        blocks, _ = history.blocks(np.zeros(1, np.int64))
        for owner, (column, block) in enumerate(zip(schema.inputs, blocks, strict=True)):
            if block is None:
                found += [(name, "none", owner) for name in column.feature_names]
                continue
            extreme = _VALUE if _VALUE in block else ""
            for part in block:
                name = column.name if part == extreme else f"{column.name} ({part or 'relative'})"
                found.append((name, column.tail if part == extreme else "none", owner))
        return cls(*map(list, zip(*found, strict=True)))


class History:
    """A table's rows in time order, one series after another.

    ``order`` has the table's row at each place in that order, and ``places`` is its inverse.
    """

    def __init__(self, series: Series, schema: Schema, readings: Readings) -> None:
        if series.clock.column is None:
            readings = readings._replace(times=_counted(readings.series))
        self.series, self.schema, self.readings = series, schema, readings
        self.order, self.positions = series.clock.arrange(*readings[:3], readings.place)
        self.places = np.empty_like(self.order)
        self.places[self.order] = np.arange(len(self.order))

    @classmethod
    def of_one_row(cls, series: Series, schema: Schema) -> Self:
        """The history of a row of zeros."""
        zero, values = np.zeros(1), dict.fromkeys(schema.columns, np.zeros(1))
        first = np.zeros(1, np.int64)
        return cls(series, schema, Readings(zero, zero, first, first, {}, values, str))

    @classmethod
    def is_possible(cls, series: Series, schema: Schema) -> bool:
        """Whether a stored series and a schema can give a history."""
        if not series.belongs_with(schema):
            return False
        _, target = cls.of_one_row(series, schema).blocks(np.zeros(1, np.int64))
        return series.level in target.levels

    def derive(self, rows: Integers | slice = slice(None)) -> tuple[Floats, SeriesRows]:
        """X for some of the table's rows, and what else is known of them."""
        places, series, readings = self.places[rows], self.series, self.readings
        blocks, target = self.blocks(places)
        pairs = [*zip(self.schema.inputs, blocks, strict=True)]
        width = sum(len(column.feature_names if b is None else b) for column, b in pairs)
        X, end = np.empty((len(places), width)), 0
        for column, block in pairs:
            if block is None:
                end = column.fill(X, end, readings.values[column.name][rows])
            for part, values in (block or {}).items():
                # With too few earlier rows there is no change; with none, a value is missing.
                X[:, end] = np.where(np.isnan(values) & (part not in ("", _VALUE)), 0, values)
                end += 1
        outcome, ends = self.outcomes[0][places], self.outcomes[1][places]
        n_rows, is_latest = self._extent[0][places], self._extent[1][places]
        return X.clip(-CLIP, CLIP, out=X), SeriesRows(
            horizon=series.horizon,
            window=series.window,
            is_amount=series.signals[series.target].kind == "amount",
            names=[*readings.names.values()],
            series=readings.series[rows],
            known=self.known(places),
            position=self.positions[places],
            time=readings.times[rows],
            offset=readings.offsets[rows],
            end=np.where(ends < 0, np.nan, readings.times[self.order[ends]]),
            end_row=self.order[ends],
            outcome=outcome,
            is_typical=is_latest | (n_rows >= series.n_needed),
            is_latest=is_latest,
            has_history=n_rows >= series.history,
            **frame(series, target),
        )

    def blocks(self, places: Integers) -> tuple[list[Named | None], Summary]:
        """Each column's features, which a category does not have here; and the target's summary."""
        series, rows = self.series, self.order[places]
        target = self.summary(series.target, places)
        is_flag = series.signals[series.target].kind == "flag"

        def block(column: Column) -> Named | None:
            if column.name == series.clock.column:
                return self._phases(rows)
            if column.name == series.target:
                depth = {"history": target.trust} if series.key else {}
                return target.features | {"age": np.log1p(target.age)} | depth
            if column.kind == "category":
                return None
            found, kind = self.summary(column.name, places), series.signals[column.name].kind
            if not is_flag or kind == "flag":
                return found.features
            # An event has a fixed size, such as a flood's, so the inputs' own sizes matter too.
            value = (found.levels["latest"] - found.centre) / found.size
            return {_VALUE: value**3 if kind == "amount" else value} | found.features

        return [*map(block, self.schema.inputs)], target

    def summary(self, name: str, places: Integers) -> Summary:
        """A numeric column at some places."""
        past, series, usual = self.pasts[name], self.series, self.usual(name, places)
        if name != series.target:
            return past.summary(places, usual)
        seasons = [past.season(places, self._scaled, p, series.horizon) for p in series.periods]
        return past.summary(places, usual, seasons)

    def known(self, places: Integers) -> Integers:
        """Which of the training series each place is in, or -1."""
        if self.series.key is None:
            return np.zeros(len(places), np.int64)
        return self.readings.values[self.series.key][self.order[places]].astype(np.int64)

    def usual(self, name: str, places: Integers) -> Floats:
        """A column's centre and size [2, m] in the series of some places."""
        return self.series.signals[name].usual[:, self.known(places)]

    def values(self, name: str) -> Floats:
        """A copy of a column at every place. A negative amount is zero, or missing in a target."""
        values = self.readings.values[name][self.order]
        if self.series.signals[name].kind != "amount" or not (is_negative := values < 0).any():
            return values
        if name == self.series.target and np.ptp(values[is_negative]):  # so they are no code
            row = self.order[is_negative].min()
            raise InvalidInputError(
                f"The target is below zero from {self.readings.place(row)} on, as it never was in "
                "training, and this model cannot forecast that; mend those rows, or refit on them.",
                "negative_target",
            )
        return np.where(is_negative, np.nan if name == self.series.target else 0, values)

    @cached_property
    def outcomes(self) -> tuple[Floats, Integers]:
        """At each place, what is forecast or NaN; and the place at the horizon or -1."""
        horizon, aggregate = self.series.horizon, self.series.aggregate
        values = self.values(self.series.target)
        ends = rows_at(self.positions, self.positions + horizon)
        if aggregate == "last":
            return np.where(ends < 0, np.nan, values[ends]), ends
        steps = sliding_window_view(np.append(values[1:], np.full(horizon, np.nan)), horizon)
        found = steps.max(axis=1) if aggregate == "max" else steps.clip(-CLIP, CLIP).sum(axis=1)
        return np.where(ends == np.arange(len(ends)) + horizon, found, np.nan), ends

    def latest_rows(self, wanted: Flags) -> Integers:
        """The table's rows that later ones of the ``wanted`` series would need, in its order."""
        series = self.readings.series[self.order]
        n_later = series.searchsorted(series, "right") - 1 - np.arange(len(series))
        return np.sort(self.order[wanted[series] & (n_later < self.series.history)])

    def notices(self, goes_on: Flags | None = None) -> Iterator[Notice]:
        """What makes the latest forecast of any series less sure, unless that ``goes_on``."""
        series, (n_rows, is_latest) = self.series, self._extent
        if goes_on is not None:
            is_latest = is_latest & ~goes_on[self.readings.series[self.order]]
        first = self.positions.searchsorted(self.positions[is_latest] - series.history, "right")
        n_recent, is_short = 1 + np.flatnonzero(is_latest) - first, is_latest.copy()
        is_short[is_latest] = (n_rows[is_latest] < series.history) | (2 * n_recent < series.history)
        if is_short.any():
            text = (
                f"A forecast rests on {series.history:,} rows of its series, and the latest one"
                f"{self._named(is_short)} has only {n_recent.min():,}; it is less sure "
                "without the earlier rows."
            )
            yield notice("short_history", text)
        if (is_stale := is_latest & np.isnan(self.pasts[series.target].values)).any():
            text = (
                f"The latest row{self._named(is_stale)} has no {shown(series.target)}, so its "
                "forecast starts from an earlier value, and may be too narrow."
            )
            yield notice("stale_target", text, [series.target])
        amounts = [name for name, signal in series.signals.items() if signal.kind == "amount"]
        if names := [name for name in amounts if (self.readings.values[name] < 0).any()]:
            text = (
                f"Values are below zero in {listed(names)}, as none was in training. Such a value "
                "counts as zero, or as missing in the target; if it is real, refit."
            )
            yield notice("negative_amounts", text, names, ["na"])

    def _named(self, places: Flags) -> str:
        names = [*self.readings.names.values()]
        which = self.readings.series[self.order[places]].tolist()
        return f" of {listed([names[k] for k in which], 3)}" if names else ""

    def _phases(self, rows: Integers) -> Named:
        local = self.series.clock.local(self.readings.times[rows], self.readings.offsets[rows])
        return {
            f"{name} of the {cycle}": wave(2 * np.pi * (local % CYCLES[cycle]) / CYCLES[cycle])
            for cycle in self.series.cycles
            for name, wave in (("sine", np.sin), ("cosine", np.cos))
        }

    @cached_property
    def pasts(self) -> dict[str, Past]:
        """Each numeric column's."""
        return {
            name: Past(signal, self.values(name), self.positions)
            for name, signal in self.series.signals.items()
        }

    @cached_property
    def _scaled(self) -> Floats:
        """The outcomes for one step, on the target's scale."""
        series = self.series
        return series.signals[series.target].scaled(self.outcomes[0] / series.n_summed)

    @cached_property
    def _extent(self) -> tuple[Integers, Flags]:
        """At each place, how many rows its series has had, and whether it is the last of them."""
        series = self.readings.series[self.order]
        return 1 + _counted(series).astype(np.int64), np.append(series[1:] != series[:-1], True)


def frame(series: Series, target: Summary) -> Named:
    """The fields of ``SeriesRows`` that a forecast is relative to, in the target's unit."""
    n, level = series.n_summed, target.levels[series.level]
    found = {"last": target.levels["latest"], "level": level, "spread": target.spread}
    found |= {"centre": target.centre, "size": target.size}
    if series.signals[series.target].kind == "amount":
        found = {name: values**3 for name, values in found.items()}
        spread = found["level"] + series.floor * found["spread"]
        found |= {"level": np.zeros(len(level)), "spread": spread}
    return {name: n * values for name, values in found.items()}


def _counted(series: Integers) -> Floats:
    """How many earlier rows each row's series has."""
    order, found = np.argsort(series, kind="stable"), np.empty(len(series))
    found[order] = np.arange(len(series)) - series[order].searchsorted(series[order])
    return found
