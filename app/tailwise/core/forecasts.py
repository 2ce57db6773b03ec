"""What is known of each row of a series beside its features, and how forecasts stay calibrated."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .arrays import Flags, Floats, Integers
from .windows import window_means

# The size of a logistic variable, capped, with its mean and its standard deviation.
_MOST_SURPRISE, _USUAL_SURPRISE, _DEVIATION = 6.0, 1.381, 1.15
_GAIN, _STRETCHES = 0.5, (0.8, 1.3)


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesRows:
    """Rows at which forecasts are made, in any order.

    A number is modelled as (outcome − level) / spread, where the ``level`` and the ``spread``
    follow the latest rows. ``centre`` and ``size`` are their counterparts for the row's whole
    series in training. Recalibration looks back on the errors of a ``window`` of forecasts.
    """

    horizon: int
    window: int
    is_amount: bool
    names: list[str]  # of the series, if the model tells several apart
    series: Integers
    known: Integers  # the series' place among those of training, or -1
    position: Integers  # as in ``core/windows.py``
    time: Floats  # with any zone applied
    offset: Floats  # of the row's zone, or NaN
    end: Floats  # the time of the outcome
    end_row: Integers  # the table's row at that time
    outcome: Floats  # NaN where the table does not reach it
    last: Floats  # the outcome if the series stayed at its latest value
    level: Floats
    spread: Floats
    centre: Floats
    size: Floats
    is_typical: Flags  # it has the rows that its features need, or is the latest of its series
    is_latest: Flags
    has_history: Flags  # it has all the rows that determine its forecast
    stretch: Floats | None = None

    def take(self, rows: Any) -> Self:
        """Some of the rows."""
        arrays = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    def calibrated(self, surprises: Floats) -> Self:
        """The rows with their ``stretches``."""
        return replace(self, stretch=stretches(surprises, self.position, self.horizon, self.window))

    def identity(self, is_dated: bool) -> Floats:
        """Numbers [n, 5] that tell a row from others in any table that has it, even as float32."""
        times = np.divmod(self.time * is_dated, 2**20)
        return np.column_stack([self.known, *times, self.last, self.outcome])

    @property
    def units(self) -> Floats | None:
        """What each row's loss is divided by, so that a large series counts as a small one does."""
        return self.size if self.names else None

    @property
    def emphasis(self) -> Floats:
        """A weight for the fit, since an error relative to a greater spread costs more."""
        ratios = np.sqrt(self.spread / self.size)
        return np.clip(ratios, *np.quantile(ratios, [0.01, 0.99]))


def stretches(surprises: Floats, positions: Integers, horizon: int, window: int) -> Floats:
    """For each row, a factor for the log odds of its quantiles, from errors that are known by then.

    A row's surprise is the size of the log odds at which its outcome fell in its forecast, and a
    calibrated forecast makes those log odds logistic. The factor takes up half of the amount by
    which the mean surprise differs from the usual one, past a standard error. The ``window`` has
    the latest forecasts whose outcomes are known, and those of several steps overlap.
    """
    if not window:
        return np.ones(len(positions))
    order, found = positions.argsort(), np.empty(len(positions))
    weights = np.zeros((horizon + window, 3))
    weights[horizon:] = 1
    capped = np.minimum(surprises[order], _MOST_SURPRISE)
    *_, mean, n = window_means(capped, positions[order], np.arange(len(order)), weights)
    excess = np.nan_to_num(mean - _USUAL_SURPRISE)
    error = _DEVIATION * math.sqrt(horizon) / np.sqrt(np.maximum(n, 1))
    found[order] = _GAIN * (excess - excess.clip(-error, error)) / _USUAL_SURPRISE * n / window
    return (1 + found).clip(*_STRETCHES)
