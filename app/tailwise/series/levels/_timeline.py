"""How much time a record observed: its step, its gaps and its regular closures."""

from typing import Literal, NamedTuple, Self

import numpy as np
from scipy.ndimage import percentile_filter
from scipy.stats import rankdata

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice, percent
from tailwise.core.arrays import Flags, Floats, Integers

from .._clock import DAY, WEEK, YEAR, Clock

Kind = Literal["series", "events", "maxima"]

_NEIGHBOURS = np.r_[-10:0, 1:11]  # the weeks or years in which a closure recurs
_MOST_REPEATS = 0.1  # the share of a series' rows that may have the time of another


class Timeline(NamedTuple):
    """For each value in time order: its month since 1970, its step, and the years that it covers.

    ``step`` is the length of a step in words.
    """

    kind: Kind
    months: Integers
    steps: Floats
    durations: Floats
    step: str

    @classmethod
    def of_steps(cls, steps: Floats, per_year: float, kind: Kind = "series") -> Self:
        """For rows with no dates."""
        months = np.floor(12 * steps / per_year + 1e-9).astype(np.int64)
        return cls(kind, months, steps, np.full(len(steps), 1 / per_year), "1 row")

    @classmethod
    def of_times(cls, times: Floats, values: Floats, notices: list[Notice]) -> Self:
        """From every row's time in seconds, in order, and its value or NaN."""
        distinct, counts = np.unique(times, return_counts=True)
        _require_one_series(counts)
        is_known, intervals = ~np.isnan(values), np.diff(distinct)
        # The step is found locally, since a gauge that was read daily may now be read hourly.
        usual = percentile_filter(intervals, 25, size=min(51, len(intervals)), mode="mirror")
        is_series = np.mean(abs(intervals / usual - 1) < 0.25) > 0.5
        is_series &= len(distinct) >= (1 - _MOST_REPEATS) * len(times)
        times, values = times[is_known], values[is_known]
        months = (times + DAY / 2 * (usual.min() > 27 * DAY)).astype("datetime64[s]")
        months, spans = months.astype("datetime64[M]").astype(np.int64), np.diff(times)
        if not is_series:  # an event of unknown size takes its share of the time with it
            covered = _between_events(intervals.mean(), spans, intervals, notices) * is_known.mean()
            return cls("events", months, times // DAY, covered / YEAR, "1 day")

        step = float(np.median(usual))
        local = usual[np.searchsorted(distinct[1:-1], times)]
        is_hole = spans > 1.5 * np.maximum(local[:-1], local[1:])
        weekly, yearly = (_recurs(times, is_hole, step, cycle) for cycle in (WEEK, YEAR))
        steps = np.r_[0, np.where(weekly, 1, (spans / step).round()).cumsum()]
        is_gap = is_hole & ~weekly & ~yearly
        if yearly.sum() >= 3 and (share := spans[yearly & ~weekly].sum() / spans.sum()) > 0.1:
            text = f"Took the same {percent(share)} of each year, with no values, to have no event."
            notices.append(notice("closed_season", text))
        if _follow_mild_values(is_gap, values, months % 12):
            text = (
                "The values beside the gaps are mild ones, so the gaps count as time with no "
                "event; if they were not observed, set `per_year` to the rows in a full year."
            )
            notices.append(notice("mild_gaps", text, options=["per_year"]))
            covered = _between_events(local[0], spans, spans[is_gap], notices)
        else:
            covered = np.r_[local[0], np.where(is_gap, local[1:], spans)]
            notices += _about_gaps(spans.sum() - covered[1:].sum(), spans.sum())
        return cls("series", months, steps, covered / YEAR, _name_of(step))

    @property
    def is_yearly(self) -> bool:
        """Whether most years, starting in some month, have one row and hardly any has more."""
        jumps = (np.diff((self.months + start) // 12) for start in range(12))
        return any(np.mean(each == 1) >= 0.75 and np.mean(each == 0) <= 0.05 for each in jumps)


def _require_one_series(counts: Integers) -> None:
    """From the number of rows at each time, which would vary by chance if they were events."""
    is_shared = counts[:-1] > 1
    is_steady = (abs(np.diff(counts)) <= np.sqrt(counts[:-1]) / 2)[is_shared]
    if len(counts) < 2 or (
        is_shared.mean() > _MOST_REPEATS and is_steady.sum() >= 10 + 4 * sum(~is_steady)
    ):
        raise InvalidInputError(
            f"Time after time has {counts.max():,} rows or nearly so. If the table holds several "
            "series, send one of them. If the time is in several columns, join them, or set "
            'time="" and `per_year` to count the rows as steps.',
            "repeated_time",
        )


def _between_events(first: float, spans: Floats, waits: Floats, notices: list[Notice]) -> Floats:
    """The time before each event, where a wait that is too long for chance is a gap."""
    usual = np.quantile(waits, 0.9)
    is_gap = spans > max(0.95 * YEAR, 10 * usual)
    notices += _about_gaps(spans[is_gap].sum(), spans.sum())
    return np.r_[first, np.where(is_gap, usual, spans)]


def _recurs(times: Floats, is_hole: Flags, step: float, cycle: float) -> Flags:
    """Whether each interval is a hole that the neighbouring cycles have too, such as a weekend."""
    is_short = np.diff(times) < cycle
    is_closed = is_hole & is_short
    middles = (times[:-1] + times[1:])[is_closed] / 2
    n_open, n_closed = np.zeros((2, len(middles)))
    for shift in cycle * _NEIGHBOURS:
        first, last = (
            np.searchsorted(times, middles + shift + side * step / 2) for side in (-1, 1)
        )
        n_open += first < last
        n_closed += (first == last) & np.r_[False, is_hole & is_short, False][first]
    is_closed[is_closed] = n_closed >= np.maximum(3, 9 * n_open)
    return is_closed


def _follow_mild_values(is_gap: Flags, values: Floats, month: Integers) -> bool:
    """Whether rows were left out for being mild, as in a list of wet days or of days in flood."""
    if not is_gap.any():
        return False
    ranks = rankdata(values) / len(values)
    ranks -= np.bincount(month, ranks)[month] / np.bincount(month)[month]  # less the season's
    shortfall = -np.mean((ranks[:-1] + ranks[1:])[is_gap]) / 2
    return bool(shortfall > max(0.03, 4 / np.sqrt(12 * is_gap.sum())))


def _about_gaps(missing: float, span: float) -> list[Notice]:
    if missing <= span / 100:
        return []
    text = f"Left out the gaps, {percent(missing / span)} of the record, from the years observed."
    return [notice("record_gaps", text)]


def _name_of(step: float) -> str:
    months = round(12 * step / YEAR)
    is_monthly = months and abs(12 * step / YEAR - months) < 0.05
    return Clock(form="", step=step, months=min(months, 12_000) if is_monthly else 0).name()
