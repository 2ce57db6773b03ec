"""The history of training rows, whose features owe nothing to a bad cell or to a later row."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np

from tailwise.contract.messages import Notice, notice
from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.geometry import CLIP
from tailwise.core.origin import Cell, Origin
from tailwise.core.outliers import without_outliers

from ._history import History
from ._signal import season_lags

_LEAST_KEPT = 0.6
_FEWEST_ROWS = 20  # in which an outlier can be told


class TrainingHistory(History):
    """One outlier would set the level and the spread of a whole window, so it counts as missing.

    Among several series, one's mean over all its rows would give its outcomes away. So each row is
    set against its series' centre and size so far, as the rows to predict will be.
    """

    def of(self, **fields: Any) -> Self:
        """The same rows, for a series that has learnt these fields."""
        other = copy(self)
        other.series = self.series.model_copy(update=fields)
        for name in ("pasts", "_scaled"):
            vars(other).pop(name, None)
        return other

    @property
    def is_trainable(self) -> Flags:
        """At each place, whether there is an outcome, and a size that it can be relative to.

        The errors in a series' first period would pass for a heavy tail, so those rows are left
        out, unless they are many.
        """
        sizes = self.usual(self.series.target, np.arange(len(self.order)))[1]
        found, horizon = ~np.isnan(self.outcomes[0] + sizes), self.series.horizon
        first = max((season_lags(period, horizon)[0] for period in self.series.periods), default=0)
        later = found & (self._extent[0] > first)
        return later if later.sum() > _LEAST_KEPT * found.sum() else found

    def values(self, name: str) -> Floats:
        values = super().values(name)
        values[self._outliers[name]] = np.nan
        return values

    def usual(self, name: str, places: Integers) -> Floats:
        if self.series.key is None or self.series.signals[name].kind == "flag":
            return super().usual(name, places)
        return self.running(name)[:, places]

    def running(self, name: str) -> Floats:
        """A column's centre and size [2, n] in each row's series, up to that row; or NaN."""
        past, found = self.pasts[name], np.zeros((2, len(self.order)))
        found[1] = self._running_mean(past.values)
        if past.signal.kind == "signed":
            found[:] = found[1], self._running_mean(past.spreads(np.arange(len(self.order)))[1])
        return np.where(found[1] > 0, found, np.nan)

    def about_outliers(self) -> list[Notice]:
        """A notice that names the cells, if there are any."""
        cells = [
            Cell(int(row), name, float(self.readings.values[name][row]))
            for name, places in self._outliers.items()
            for row in self.order[places]
        ]
        named = Origin({}, place=self.readings.place).name_cells(cells)
        text = (
            "Check the values that lie far beyond the rest of their series: "
            f"{named}. The fit takes them as missing."
        )
        return [notice("outliers", text, (cell.column for cell in cells))] if cells else []

    def _running_mean(self, values: Floats) -> Floats:
        parts = np.split(values, self.starts)
        with np.errstate(invalid="ignore"):
            return np.concatenate([np.nancumsum(x) / np.cumsum(~np.isnan(x)) for x in parts])

    @cached_property
    def starts(self) -> Integers:
        """The place at which each series but the first starts."""
        return 1 + np.flatnonzero(np.diff(self.readings.series[self.order]))

    @cached_property
    def _outliers(self) -> dict[str, Integers]:
        return {
            name: _outliers(self.readings.values[name][self.order], self.starts)
            for name in self.series.signals
        }


def _outliers(values: Floats, starts: Integers) -> Integers:
    """The places of values that lie far beyond the others of their series, or their neighbours."""
    found = []
    for x in np.split(values.clip(-CLIP, CLIP), starts):
        is_far = np.zeros(len(x), np.bool_)
        if len(x) >= _FEWEST_ROWS:
            spikes = np.pad(abs(x[1:-1] - x[:-2] / 2 - x[2:] / 2), 1)
            is_peak = (spikes > np.roll(spikes, 1)) & (spikes > np.roll(spikes, -1))
            is_far = (abs(without_outliers(x) - x) > 0) | (
                is_peak & (without_outliers(spikes) < spikes)
            )
        found.append(is_far)
    return np.flatnonzero(np.concatenate(found))
