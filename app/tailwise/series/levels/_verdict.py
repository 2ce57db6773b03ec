"""What was fitted, and whether its return levels can be trusted."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import kendalltau, rankdata

from tailwise.contract.messages import Finding, counted, figure, finding

from ._events import MOST_MISFIT, Events
from ._record import Record

_LEVEL = 0.01
_FURTHEST = 3  # records' lengths, in a period
_FEWEST_YEARS, _MOST_BLOCKS = 8, 1000  # in a test for a trend


def judge(record: Record, events: Events, periods: Sequence[float], sign: int) -> list[Finding]:
    """The findings, given the ``sign`` by which the record's values were multiplied."""
    found = [_about_events(record, events, sign), _about_fit(events, sign)]
    if (longest := max(periods)) > _FURTHEST * record.years:
        text = (
            f"A period of {longest:,.10g} years is far longer than the {figure(record.years)} "
            "years observed, so its level rests on the law more than on the record."
        )
        found.append(finding("record_length", "short", text))
    return found + _about_trend(record, events)


def _about_events(record: Record, events: Events, sign: int) -> Finding:
    fit, timeline = events.fit, record.timeline
    if timeline.kind == "maxima":
        text = (
            f"A generalised extreme value law was fitted to {len(fit.peaks):,} yearly "
            f"{'maxima' if sign > 0 else 'minima'}. A period is one over the chance that a year "
            "passes the level."
        )
        return finding("events", "maxima", text)
    side = "above" if sign > 0 else "below"
    each = "Each such value is an event"
    if events.separation:
        steps = f"{counted(events.separation, 'step')} of {timeline.step}"
        if timeline.step.startswith("1 "):
            steps = counted(events.separation, timeline.step[2:])
        each = f"An event ends after {steps} with no value {side} the threshold"
    text = (
        f"A generalised Pareto law was fitted to {len(fit.peaks):,} events {side} a threshold of "
        f"{sign * fit.start:,.12g} in {figure(record.years)} years. {each}. A period is the "
        "mean time between events that pass the level."
    )
    return finding("events", timeline.kind, text)


def _about_fit(events: Events, sign: int) -> Finding:
    fit = events.fit
    largest, rate = fit.peaks.max(), fit.law.rate_above(fit.peaks.max())
    *_, third, second, n_largest = np.r_[0, np.unique(fit.peaks, return_counts=True)[1]]
    if n_largest > max(3, second + third) or fit.law.shape < -0.9:
        cause = f"the values stop short at {figure(sign * largest)}, as they would at a cap"
    elif rate * (fit.years or len(fit.peaks)) < _LEVEL and fit.law.shape > -0.5:
        cause = f"it makes the most extreme value, {figure(sign * largest)}, too rare"
    elif fit.misfit > MOST_MISFIT:
        cause = "the observed levels stray from it by more than chance allows"
    else:
        return finding("fit", "good", "The law fits the observed events.")
    return finding("fit", "poor", f"The law fits poorly: {cause}. Do not rely on its levels.")


def _about_trend(record: Record, events: Events) -> list[Finding]:
    """Mann and Kendall's test on each observed year's sum of the events' exponential scores.

    The sum grows if events become more frequent or more extreme.
    """
    n_blocks, durations = min(round(record.years), _MOST_BLOCKS), record.timeline.durations
    if n_blocks < _FEWEST_YEARS or not record.in_time_order:
        return []
    peaks, middles = events.fit.peaks, durations.cumsum() - durations / 2
    scores = -np.log1p(-rankdata(peaks) / (len(peaks) + 1))
    sums, _ = np.histogram(middles[events.positions], n_blocks, (0, record.years), weights=scores)
    tau, p_value = kendalltau(np.arange(n_blocks), sums)
    if not p_value < _LEVEL:
        return [finding("trend", "none", "The extremes show no trend.")]
    outcome, way, today = ("rising", "more", "less") if tau > 0 else ("falling", "less", "more")
    text = (
        f"The extremes have a trend, towards {way} frequent or {way} severe events, so one level "
        f"for the whole record is misleading: it is likely to be {today} extreme than today's."
    )
    return [finding("trend", outcome, text)]
