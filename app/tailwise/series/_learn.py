"""What a ``Series`` learns from its training rows."""

from typing import Any

import numpy as np

from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Floats, Integers
from tailwise.core.geometry import CLIP
from tailwise.core.windows import values_at

from ._history import frame
from ._seasons import find_cycles, find_periods
from ._series import Series
from ._signal import Past, Signal
from ._training import TrainingHistory

# An amount's large values are at least this many times its small ones, and its large changes at
# least this share of its size. Any other column is so far from zero that zero does not matter.
_LEAST_RANGE, _LEAST_CHANGE = 1.5, 0.15
_FLOORS = 0.01, 0.1, 1.0
_MOST_ROWS = 50_000
# Recalibration needs errors that say where an outcome fell, and enough that do not overlap.
_CALIBRATION_WINDOW, _MOST_TIED, _LONGEST_CALIBRATED = 64, 0.02, 16


def learn_series(history: TrainingHistory) -> Series:
    """From a series whose signals are only flags or signed, to one with all that it needs."""
    series, positions, readings = history.series, history.positions, history.readings
    y = history.values(series.target).clip(-CLIP, CLIP)
    periods, cycles = find_periods(y, positions), []
    if series.clock.form is not None:
        local = series.clock.local(readings.times, readings.offsets)[history.order]
        cycles = find_cycles(y, positions, local, series.clock.step)

    numbers = [name for name, each in series.signals.items() if each.kind != "flag"]
    lags = {name: [1, *periods] if name == series.target else [1] for name in numbers}
    signals = series.signals | {name: _with_kind(history, name, lags[name]) for name in numbers}
    history = history.of(signals=signals, periods=periods, cycles=cycles)
    history = history.of(signals={name: _with_sizes(history, name) for name in signals})
    signals = history.series.signals | {name: _with_reach(history, name) for name in numbers}
    history = history.of(signals=signals)
    if series.target not in numbers:
        return history.series
    is_untied = np.mean(y == np.nanmin(y)) < _MOST_TIED
    window = _CALIBRATION_WINDOW if is_untied and series.horizon <= _LONGEST_CALIBRATED else 0
    return _with_level(history).model_copy(update={"window": window})


def _with_kind(history: TrainingHistory, name: str, lags: list[int]) -> Signal:
    """The kind of a column, and the lag from which its values differ least."""
    values, positions = history.values(name).clip(-CLIP, CLIP), history.positions
    if not len(present := values[~np.isnan(values)]):
        return Signal(kind="signed")
    low, high = np.quantile(present, [0.01, 0.99])
    earlier_half = (np.arange(len(x)) < len(x) // 2 for x in np.split(values, history.starts))
    later = np.where(np.concatenate([*earlier_half]), np.nan, values)  # a total starts near zero
    changes = abs(later - values_at(values, positions, positions - history.series.horizon))
    n_large, n = np.count_nonzero(changes >= _LEAST_CHANGE * later), np.count_nonzero(changes >= 0)
    is_amount = present.min() >= 0 and high >= _LEAST_RANGE * low and n_large >= 0.01 * n
    kind = {"kind": "amount" if is_amount else "signed", "has_zeros": present.min() == 0}
    past = Past(signal := Signal.model_validate(kind), values, positions)
    earlier = {lag: values_at(past.values, positions, positions - lag) for lag in lags}
    if not is_amount:
        earlier[0] = values_at(past.long_means(np.arange(len(values))), positions, positions - 1)
    errors = {lag: _mean(abs(past.values - found)) for lag, found in earlier.items()}
    return _changed(signal, lag=min(errors, key=errors.__getitem__), largest=abs(present).max())


def _with_sizes(history: TrainingHistory, name: str) -> Signal:
    """With the centre and the size of each series that the key's column knows."""
    signal, key = history.series.signals[name], history.series.key
    n = next((len(column.levels) for column in history.schema.inputs if column.name == key), 1)
    usual = np.full((2, n + 1), np.nan)
    if signal.kind != "flag":
        ends = np.append(history.starts, len(history.order)) - 1
        usual[:, history.known(ends)] = history.running(name)[:, ends]
    is_known = ~np.isnan(usual[1])
    usual[:, ~is_known] = (
        np.median(usual[:, is_known], axis=1)[:, None] if is_known.any() else [[0], [1]]
    )
    return _changed(
        signal, centres=usual[0, :n].tolist(), sizes=usual[1, :n].clip(1 / CLIP).tolist()
    )


def _with_reach(history: TrainingHistory, name: str) -> Signal:
    drift = history.summary(name, _some(np.arange(len(history.order)))).drift
    reach = np.quantile(np.abs(drift), 0.998, axis=1).clip(1e-3, CLIP)
    return _changed(history.series.signals[name], reach=reach.tolist())


def _with_level(history: TrainingHistory) -> Series:
    """With the level for which one distribution of relative outcomes has the least pinball loss."""
    series, (outcomes, _) = history.series, history.outcomes
    places = _some(np.flatnonzero(history.is_trainable))
    if not len(places):
        return series
    y, target = outcomes[places].clip(-CLIP, CLIP), history.summary(series.target, places)

    def loss(candidate: Series) -> float:
        found = frame(candidate, target)
        relative, sizes = (y - found["level"]) / found["spread"], found["spread"] / found["size"]
        errors = relative[:, None] - np.quantile(relative, QUANTILES)
        losses = errors * (QUANTILES - 1.0 * (errors < 0)) * sizes[:, None]
        capped = np.minimum(losses, np.quantile(losses, 0.995, axis=0, method="lower"))
        return float(np.log(capped.mean(axis=0) + 1e-300).sum())

    floors = _FLOORS if series.signals[series.target].kind == "amount" else [0.0]
    choices = ({"level": name, "floor": floor} for name in target.levels for floor in floors)
    return min((series.model_copy(update=choice) for choice in choices), key=loss)


def _changed(signal: Signal, **fields: Any) -> Signal:
    return Signal.model_validate(signal.model_dump() | fields)


def _mean(values: Floats) -> float:
    """Without NaN; infinite if there are no values."""
    return np.inf if np.isnan(values).all() else float(np.nanmean(values))


def _some(rows: Integers) -> Integers:
    return np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
