"""The reply of ``/return-levels``."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.json_numbers import json_number
from tailwise.contract.messages import Notice, figure, listed, notice, notice_fields, verdict_fields
from tailwise.contract.options import ReturnLevelOptions
from tailwise.core.origin import Cell
from tailwise.core.outliers import about_outliers, without_outliers
from tailwise.tables import Table

from ._events import Events, fit_events
from ._likelihood import Fit, Law
from ._record import Record, read_record
from ._verdict import judge

PERIODS = (2.0, 5.0, 10.0, 20.0, 50.0, 100.0)
_MOST_OBSERVED, _CURVE_POINTS = 500, 30


def report_levels(table: Table, options: ReturnLevelOptions) -> dict[str, Any]:
    """Return levels and periods with their intervals, the fit behind them, and a verdict."""
    if options.maxima and (options.threshold, options.separation) != (None, None):
        raise InvalidInputError(
            "Yearly maxima have no `threshold` or `separation`; leave those out, or `maxima`.",
            "invalid_option",
        )
    sign, record = -1 if options.tails == "lower" else 1, read_record(table, options)
    threshold = None if options.threshold is None else sign * options.threshold
    events = fit_events(record, threshold, options.separation)
    fit, periods, levels = events.fit, options.periods or PERIODS, options.levels or []
    law, is_yearly = fit.law, fit.years is None
    of_periods = [_level(events.plausible, period, sign) for period in periods]
    signed = [sign * level for level in levels]
    of_levels = [_period(events.plausible, level) for level in signed]
    notices = [*record.notices, *_about_outliers(record, events, sign)]
    notices += _about_reach(fit, periods, signed, sign)
    return {
        "target": record.origin.target,
        "tails": options.tails,
        "record": record.timeline.kind,
        "years": record.years,
        "period_definition": "annual_probability" if is_yearly else "mean_recurrence",
        "periods": list(periods),
        "return_levels": [each.value for each in of_periods],
        "return_level_intervals": [each.interval for each in of_periods],
        "levels": levels,
        "return_periods": [each.value for each in of_levels],
        "return_period_intervals": [each.interval for each in of_levels],
        "threshold": None if is_yearly else sign * fit.start,
        "separation": events.separation,
        "step": None if is_yearly else record.timeline.step,
        "n_events": len(fit.peaks),
        "location": sign * float(law.level(1)) if is_yearly else None,
        "scale": law.scale * law.rate**law.shape if is_yearly else law.scale,
        "shape": law.shape,
        "shape_interval": _estimate(events.plausible, attrgetter("shape")).interval,
        "diagnostics": {
            "by_threshold": [_at_threshold(each, max(periods), sign) for each in events.candidates],
            "observed": _observed(fit, sign),
            "curve": _curve(events, max(2 * record.years, *periods), sign),
        },
        **verdict_fields(*judge(record, events, periods, sign)),
        **notice_fields(notices),
    }


class _Estimate(NamedTuple):
    value: float | None = None
    interval: list[float | None] | None = None


def _estimate(fits: list[Fit], quantity: Callable[[Law], Any]) -> _Estimate:
    """A quantity by the first fit, with an interval that spans those of all."""
    if not fits:
        return _Estimate()
    values = np.concatenate([quantity(fit.region) for fit in fits])
    interval = [json_number(values.min()), json_number(values.max())]
    return _Estimate(json_number(quantity(fits[0].law)), interval)


def _level(fits: list[Fit], period: float, sign: int) -> _Estimate:
    near = [*takewhile(lambda fit: period > fit.shortest_period, fits)]
    return _estimate(near, lambda laws: sign * laws.level(near[0].rate_of(period)))


def _period(fits: list[Fit], level: float) -> _Estimate:
    near = [fit for fit in fits if fit.reaches(level)]
    return _estimate(near, lambda laws: near[0].period_of(laws.rate_above(level)))


def _at_threshold(fit: Fit, period: float, sign: int) -> dict[str, Any]:
    level, interval = _level([fit], period, sign)
    return {
        "threshold": sign * fit.start,
        "n_events": len(fit.peaks),
        "mean_excess": float(np.mean(fit.peaks - fit.start)),
        "scale": fit.law.scale,
        "shape": fit.law.shape,
        "shape_interval": _estimate([fit], attrgetter("shape")).interval,
        "return_level": level,
        "return_level_interval": interval,
        "anderson_darling": fit.misfit,
    }


def _observed(fit: Fit, sign: int) -> dict[str, Any]:
    """The most extreme events at Weibull's plotting positions."""
    peaks = np.sort(fit.peaks)[-_MOST_OBSERVED:]
    periods = (fit.shortest_period * (len(fit.peaks) + 1) / np.arange(len(peaks), 0, -1)).tolist()
    fitted = [json_number(sign * fit.law.level(fit.rate_of(period))) for period in periods]
    return {"periods": periods, "levels": (sign * peaks).tolist(), "fitted": fitted}


def _curve(events: Events, longest: float, sign: int) -> dict[str, Any]:
    """Levels from about that of the threshold to that of the longest period, for a plot."""
    grid = np.geomspace(1.05 * events.fit.shortest_period, longest, _CURVE_POINTS).tolist()
    levels, intervals = zip(*(_level(events.plausible, each, sign) for each in grid), strict=True)
    return {"periods": grid, "levels": list(levels), "intervals": list(intervals)}


def _about_reach(
    fit: Fit, periods: Sequence[float], levels: Sequence[float], sign: int
) -> list[Notice]:
    """Why a level or a period is null."""
    notices, shortest = [], f"{figure(fit.shortest_period)} years"
    cure = ["threshold"] if fit.years else []
    if short := [period for period in periods if period <= fit.shortest_period]:
        text = f"The law has no level for a period of {shortest} or less: {listed(short)}."
        notices.append(notice("short_periods", text, options=cure))
    if mild := [sign * level for level in levels if not fit.reaches(level)]:
        text = (
            f"A level short of the threshold is passed more often than once in {shortest}, and "
            f"the law has no period for it: {listed(mild)}."
        )
        notices.append(notice("mild_levels", text, options=cure))
    if never := [sign * x for x in levels if fit.reaches(x) and not fit.law.rate_above(x)]:
        text = (
            f"The likeliest law never reaches {listed(never)}; the low end of the period's "
            "interval says how often another might."
        )
        notices.append(notice("levels_out_of_reach", text))
    return notices


def _about_outliers(record: Record, events: Events, sign: int) -> list[Notice]:
    """Outliers stay in the fit, since the largest flood on record may be one."""
    peaks, name = events.fit.peaks, record.origin.target
    found = events.positions[peaks > without_outliers(peaks)]
    cells = [Cell(int(i), name, sign * record.values[i]) for i in found]
    return about_outliers(record.origin, cells)
