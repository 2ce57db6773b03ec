"""The backtest of a forecasting model, on held-out training rows or on a new table."""

from typing import Any

import numpy as np

from tailwise.contract.messages import Finding, finding, percent
from tailwise.core.arrays import Floats
from tailwise.core.forecasts import SeriesRows
from tailwise.fitting import FEW_ROWS, Estimate, Sample
from tailwise.tables import Coded

from ._model import Model

_RECENT = 200


def backtest(
    model: Model,
    rows: SeriesRows,
    sample: Sample,
    outputs: Floats,
    options: dict[str, Any],
    overall: dict[str, Any],
) -> tuple[dict[str, Any], list[Finding]]:
    """The fields of ``Backtest``, and findings. The rows are in time order, and have outcomes."""
    judged = model.task.backtest(rows, outputs, options)
    skill = sample.skill(judged.losses, judged.last_value_losses)
    skill = skill if len(outputs) >= FEW_ROWS else (None, None)
    found = {
        "n": len(outputs),
        "n_series": len(np.unique(rows.series)),
        "exceptions": judged.exceptions,
        "skill": overall["skill"],
        "skill_interval": overall["skill_interval"],
        "skill_over_last_value": skill[0],
        "skill_over_last_value_interval": skill[1],
        "recent": _recent(model, rows, outputs, options),
    }
    return found, [*_about_last_value(skill), *judged.findings]


def _recent(
    model: Model, rows: SeriesRows, outputs: Floats, options: dict[str, Any]
) -> dict[str, Any]:
    assert model.series
    longest = np.bincount(rows.series).argmax()
    latest = np.flatnonzero(rows.series == longest)[-_RECENT:]
    fields, _ = model.task.predict(outputs[latest], options | {"layers": None})
    times = model.series.clock.after(rows.time[latest], rows.offset[latest], rows.horizon)
    names = "quantiles", "quantile_values", "probability"
    return {
        "series": rows.names[longest] if rows.names else None,
        "forecast_time": times.to_pylist() if isinstance(times, Coded) else times.tolist(),
        "outcome": rows.outcome[latest].tolist(),
    } | {name: np.asarray(fields[name]).tolist() for name in names if name in fields}


def _about_last_value(estimate: Estimate) -> list[Finding]:
    skill, interval = estimate
    if skill is None or interval is None:
        return []
    outcome, claim = "no_gain", "are not clearly better than those"
    if interval[0] > 0:
        outcome, claim = "gain", f"have a loss {percent(skill)} below that of those"
    elif interval[1] < 0:
        outcome, claim = "loss", "are worse than those"
    return [finding("last_value", outcome, f"The forecasts {claim} from the last value alone.")]
