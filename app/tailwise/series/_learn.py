"""What a ``Series`` learns from its training rows."""

import numpy as np

from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Floats, Integers
from tailwise.core.geometry import CLIP
from tailwise.core.outliers import without_outliers
from tailwise.core.windows import values_at
from tailwise.tables import Schema

from ._history import History, frame
from ._seasons import find_cycles, find_periods
from ._series import Readings, Series
from ._signal import WINDOW, Past, Signal

_LEAST_RANGE = 1.5  # an amount's large values are at least this many times its small ones
_FLOORS = 0.01, 0.1, 1.0
_MOST_ROWS = 50_000
# Recalibration needs errors that say where an outcome fell, and enough that do not overlap.
_CALIBRATION_WINDOW, _MOST_TIED, _LONGEST_CALIBRATED = 64, 0.02, 16


def learn_series(series: Series, schema: Schema, readings: Readings) -> Series:
    """A series that has only its options and its clock, with all the rest."""
    history = History(series, schema, readings)
    order, positions = history.order, history.positions
    key = next((column for column in schema.inputs if column.name == series.key), None)
    known = readings.values[key.name][order].astype(np.int64) if key else np.zeros_like(order)
    y = readings.values[series.target][order].clip(-CLIP, CLIP)
    periods, cycles = find_periods(y, positions), []
    if series.clock.form is not None:
        local = series.clock.local(readings.times, readings.offsets)[order]
        cycles = find_cycles(y, positions, local, series.clock.step)

    signals = {}
    for column in schema.inputs:
        if column.kind != "category" and column.name != series.clock.column:
            values, lags = readings.values[column.name][order], [1]
            lags += periods if column.name == series.target else []
            signal = _first_signal(values, positions, column.kind == "flag", lags)
            signals[column.name] = _with_sizes(
                signal, values, positions, known, len(key.levels) if key else 1
            )
    series = series.model_copy(update={"signals": signals, "periods": periods, "cycles": cycles})
    if signals[series.target].kind == "flag":
        return series
    is_calibrated = (
        series.horizon <= _LONGEST_CALIBRATED and np.mean(y == np.nanmin(y)) < _MOST_TIED
    )
    series = series.model_copy(update={"window": _CALIBRATION_WINDOW * bool(is_calibrated)})
    return _with_level(History(series, schema, readings), known)


def _first_signal(values: Floats, positions: Integers, is_flag: bool, lags: list[int]) -> Signal:
    """The kind of a column, and the lag from which its values differ least."""
    present = values[~np.isnan(values)]
    if is_flag or not len(present):
        return Signal(kind="flag")
    low, high = np.quantile(present.clip(-CLIP, CLIP), [0.01, 0.99])
    is_amount = present.min() >= 0 and high >= _LEAST_RANGE * low
    kind = {"kind": "amount" if is_amount else "signed", "has_zeros": present.min() == 0}
    signal = Signal.model_validate(kind | {"largest": abs(present).max()})
    past = Past(signal, values, positions)
    earlier = {lag: values_at(past.values, positions, positions - lag) for lag in lags}
    if not is_amount:
        earlier[0] = past.long_means(np.maximum(np.arange(len(values)) - 1, 0))
    errors = {lag: _robust_mean(abs(past.values - found)) for lag, found in earlier.items()}
    return signal.model_copy(update={"lag": min(errors, key=errors.__getitem__)})


def _with_sizes(
    signal: Signal, values: Floats, positions: Integers, known: Integers, n_series: int
) -> Signal:
    """With each series' centre and size, and the reach of the training rows from those."""
    if signal.kind == "flag":
        return signal.model_copy(update={"centres": [0.0] * n_series, "sizes": [1.0] * n_series})
    past, rows = Past(signal, values, positions), np.arange(len(values))
    centres, sizes = np.zeros(n_series), _by_series(past.values, known, n_series)
    if signal.kind == "signed":
        centres, sizes = sizes, _by_series(past.spreads(rows)[1], known, n_series)
    sizes[sizes <= 0] = np.median(sizes[sizes > 0]) if sizes.any() else 1
    usual = {"centres": centres.tolist(), "sizes": sizes.clip(1 / CLIP).tolist()}
    signal = Signal.model_validate(signal.model_dump() | usual)
    rows = _some(rows)
    drift = Past(signal, values, positions).summary(rows, known[rows]).drift
    reach = np.quantile(np.abs(drift), 0.998, axis=1).clip(1e-3, CLIP)
    return Signal.model_validate(signal.model_dump() | {"reach": reach.tolist()})


def _with_level(history: History, known: Integers) -> Series:
    """With the level for which one distribution of relative outcomes has the least pinball loss."""
    series, (outcomes, _) = history.series, history.outcomes
    places = _some(np.flatnonzero(~np.isnan(outcomes)))
    if not len(places):
        return series
    y, target = (
        outcomes[places].clip(-CLIP, CLIP),
        history.summary(series.target, places, known[places]),
    )

    def loss(candidate: Series) -> float:
        found = frame(candidate, target)
        relative = (y - found["level"]) / found["spread"]
        errors = relative[:, None] - np.quantile(relative, QUANTILES)
        losses = (
            errors * (QUANTILES - 1.0 * (errors < 0)) * (found["spread"] / found["size"])[:, None]
        )
        return float(
            np.log(
                np.minimum(losses, np.quantile(losses, 0.995, axis=0)).mean(axis=0) + 1e-300
            ).sum()
        )

    floors = _FLOORS if series.signals[series.target].kind == "amount" else [0.0]
    choices = ({"level": name, "floor": floor} for name in target.levels for floor in floors)
    return min((series.model_copy(update=choice) for choice in choices), key=loss)


def _by_series(values: Floats, known: Integers, n_series: int) -> Floats:
    """The mean in each series, or else in all."""
    order = np.argsort(known, kind="stable")
    parts = np.split(values[order], known[order].searchsorted(np.arange(n_series)))[1:]
    means = np.array([*map(_robust_mean, parts)])
    return np.where(means < np.inf, means, np.nan_to_num(_robust_mean(values), posinf=0))


def _robust_mean(values: Floats) -> float:
    """Without NaN and any outliers; infinite if there are no values."""
    values = values[~np.isnan(values)]
    if not len(values):
        return np.inf
    return float((without_outliers(values) if len(values) > WINDOW else values).mean())


def _some(rows: Integers) -> Integers:
    return np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
