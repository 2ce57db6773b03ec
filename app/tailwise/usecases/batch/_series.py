"""Scoring a long file of series, whose rows may come in any order.

A first reading shows whether each series runs forward from part to part. If so, each part is scored
with the last rows of those before it. If not, all the file's times and values are held at once.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from tailwise.contract.messages import Notice
from tailwise.contract.options import PredictOptions
from tailwise.core.arrays import Floats
from tailwise.core.forecasts import stretches
from tailwise.model import Encoded, Model
from tailwise.series import History, Readings
from tailwise.tables import Table

from .._context import Context
from .._predict import Scored, answer, carried

_BLOCK_ROWS = 20_000
_MOST_CARRIED = 200_000  # rows, which are scored again with each part


@dataclass
class _Survey:
    """By the key of each series: its name, its first and last parts, and its latest time."""

    names: dict[str, str] = field(default_factory=dict)
    first_part: dict[str, int] = field(default_factory=dict)
    last_part: dict[str, int] = field(default_factory=dict)
    latest: dict[str, float] = field(default_factory=dict)
    notices: dict[str, Notice] = field(default_factory=dict)
    runs_forward: bool = True

    def add(self, k: int, readings: Readings, notices: list[Notice], is_dated: bool) -> None:
        self.names |= readings.names
        self.notices |= {each["text"]: each for each in notices}
        first, last = np.full((2, len(readings.keys)), [[np.inf], [-np.inf]])
        np.minimum.at(first, readings.series, readings.times)
        np.maximum.at(last, readings.series, readings.times)
        for key, start, end in zip(readings.keys, first, last, strict=True):
            self.runs_forward &= not is_dated or start > self.latest.get(key, -np.inf)
            self.first_part.setdefault(key, k)
            self.last_part[key], self.latest[key] = k, end

    @property
    def most_open(self) -> int:
        """The most series that go on from any part to the next."""
        ends = [*self.last_part.values()]
        opened = np.bincount([*self.first_part.values()], minlength=max(ends) + 1)
        return int(np.cumsum(opened - np.bincount(ends)).max())


def forecasts(
    model: Model, parts: Callable[[], Iterable[Table]], options: PredictOptions, context: Context
) -> tuple[dict[str, str], Iterator[Scored]]:
    """The names of the file's series by their keys, and the answers for each part."""
    series, survey = model.series, _Survey()
    assert series
    for k, part in enumerate(parts()):
        survey.add(k, *model.readings(part, options), series.clock.column is not None)

    def scored(
        history: History, tables: Iterable[Table], notices: Iterable[Notice]
    ) -> Iterator[Scored]:
        stretch, about = _stretches(model, history, context), [*survey.notices.values(), *notices]
        for part in tables:
            start = history.readings.rows.searchsorted(part.first_row)
            X, rows = history.derive(own := slice(start, start + part.n_rows))
            encoded = Encoded(model, X, about, series=replace(rows, stretch=stretch[own]))
            yield answer(encoded, *carried(part, options), options, context)

    def part_by_part() -> Iterator[Scored]:
        earlier: list[Readings] = []
        for k, part in enumerate(parts()):
            readings = Readings.joined([*earlier, model.readings(part, options)[0]])
            history = History(series, model.schema, readings)
            goes_on = np.array([survey.last_part[key] > k for key in readings.keys])
            yield from scored(history, [part], history.notices(goes_on))
            earlier = [readings.take(history.latest_rows(goes_on))] if goes_on.any() else []

    if survey.runs_forward and survey.most_open * series.history <= _MOST_CARRIED:
        return survey.names, part_by_part()
    whole = Readings.joined([model.readings(part, options)[0] for part in parts()])
    history = History(series, model.schema, whole)
    return survey.names, scored(history, parts(), history.notices())


def _stretches(model: Model, history: History, context: Context) -> Floats:
    """For every row. They follow the errors of earlier rows, which may lie in other parts."""
    series, surprises = history.series, np.zeros(n := len(history.order))
    for start in range(0, n if series.window else 0, _BLOCK_ROWS):
        X, rows = history.derive(block := slice(start, start + _BLOCK_ROWS))
        outputs = model.predictor.score(X, threads=context.threads).outputs
        surprises[block] = model.task.surprises(outputs, rows)
    return stretches(surprises, history.positions[history.places], series.horizon, series.window)
