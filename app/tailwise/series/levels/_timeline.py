"""How much time a record observed: its step, its gaps and its regular closures."""

from typing import Literal, NamedTuple, Self

import numpy as np
from scipy.ndimage import percentile_filter
from scipy.stats import rankdata, zscore

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, notice, percent
from tailwise.core.arrays import Flags, Floats, Integers

from .._clock import DAY, HOUR, WEEK, YEAR, Clock, months_of

Kind = Literal["series", "events", "maxima"]

_NEIGHBOURS = np.r_[-10:0, 1:11]  # the weeks or years in which a closure recurs
_MOST_REPEATS = 0.1  # the share of a series' rows that may have the time of another


class Timeline(NamedTuple):
    """For each value in time order: its month since 1970, its step, and the years that it covers.

    ``step`` is the length of a step in words. In a record that ``is_regular``, each step that was
    observed has a row.
    """

    kind: Kind
    months: Integers
    steps: Floats
    durations: Floats
    step: str
    is_regular: bool = True

    @classmethod
    def of_steps(cls, steps: Floats, per_year: float, kind: Kind = "series") -> Self:
        """For rows with no dates."""
        months = np.floor(12 * steps / per_year + 1e-9).astype(np.int64)
        return cls(kind, months, steps, np.full(len(steps), 1 / per_year), "1 row")

    @classmethod
    def of_times(cls, times: Floats, values: Floats, notices: list[Notice]) -> Self:
        """From every row's time in seconds, in order, and its value or NaN."""
        distinct, counts = np.unique(times, return_counts=True)
        if len(distinct) < 2 or _are_steady(counts):
            raise several_series(f"Up to {counts.max():,} rows share each time")
        is_known, intervals = ~np.isnan(values), np.diff(distinct)
        # The step is found locally, since a gauge that was read daily may now be read hourly.
        usual = percentile_filter(intervals, 25, size=min(51, len(intervals)), mode="mirror")
        has_repeats = len(distinct) < (1 - _MOST_REPEATS) * len(times)
        times, values = times[is_known], values[is_known]
        if np.mean(abs(intervals / usual - 1) < 0.25) > 0.5 and not has_repeats:
            return cls._of_regular(
                times, values, usual[np.searchsorted(distinct[1:-1], times)], notices
            )

        covered = _between_events(intervals.mean(), np.diff(times), intervals, notices) / YEAR
        if not is_known.all():
            text = (
                f"{counted(int(np.sum(~is_known)), 'row')} had a time and no value, and may have "
                "been of any size; the years observed are fewer in proportion."
            )
            notices.append(notice("unknown_sizes", text))
        kind: Kind = "events"
        step, covered = DAY, covered * is_known.mean()
        if _is_persistent(times, values):
            if has_repeats:
                raise several_series("Rows share their times, yet follow on as a series does")
            median = np.median(intervals)
            kind, step = "series", next((unit for unit in (DAY, HOUR, 60) if unit <= median), 1)
        return cls(kind, months_of(times), times // step, covered, _name_of(step), False)

    @classmethod
    def _of_regular(
        cls, times: Floats, values: Floats, local: Floats, notices: list[Notice]
    ) -> Self:
        """From known values alone, each with its ``local`` step."""
        step, spans, months = float(np.median(local)), np.diff(times), months_of(times)
        is_hole = spans > 1.5 * np.maximum(local[:-1], local[1:])
        weekly, yearly = (_recurs(times, is_hole, step, cycle) for cycle in (WEEK, YEAR))
        is_gap = is_hole & ~weekly & ~yearly
        if is_list := _follow_mild_values(is_gap, values, months % 12):
            text = (
                "The values beside the gaps are mild ones, so the gaps count as time with no "
                "event; if they were not observed, set `per_year` to the rows in a full year."
            )
            notices.append(notice("mild_gaps", text, options=["per_year"]))
            covered = _between_events(local[0], spans, spans[is_gap], notices)
        else:
            covered = np.r_[local[0], np.where(is_gap, local[1:], spans)]
            notices += _about_gaps(spans.sum() - covered[1:].sum(), spans.sum())
            notices += _about_season(spans[yearly & ~weekly].sum(), spans.sum())
        steps = np.r_[0, np.where(weekly, 1, (spans / step).round()).cumsum()]
        return cls("series", months, steps, covered / YEAR, _name_of(step), not is_list)


def is_yearly(months: Integers, least_share: float = 0.4) -> bool:
    """Whether hardly any year has two rows, and this share of rows have one in the next year.

    The years may start in any month. Events that were so frequent would often share a year.
    """
    jumps = (np.diff((months + start) // 12) for start in range(12))
    return any(np.mean(each == 1) >= least_share and np.mean(each == 0) <= 0.05 for each in jumps)


def several_series(sign: str) -> InvalidInputError:
    """The error for a table with this sign of holding several series."""
    return InvalidInputError(
        f"{sign}. If the table holds several series, send one of them. If part of the time is in "
        'another column, join the two, or set time="" and `per_year` to count the rows as steps.',
        "repeated_time",
    )


def _are_steady(counts: Integers) -> bool:
    """Whether the numbers of rows at each time vary less than those of chance events would."""
    is_shared = counts[:-1] > 1
    is_steady = (abs(np.diff(counts)) <= np.sqrt(counts[:-1]) / 2)[is_shared]
    n_steady, n_others = np.sum(is_steady), np.sum(~is_steady)
    return bool(is_shared.mean() > _MOST_REPEATS and n_steady >= 10 + 4 * n_others)


def _is_persistent(times: Floats, values: Floats) -> bool:
    """Whether values resemble their neighbours, as readings of one gauge do and losses do not.

    A trend, or a sort by size within each time, does not count.
    """
    rises = np.diff(values)[np.diff(times) == 0]
    if len(rises) > len(values) / 2 and not rises.min() < 0 < rises.max():
        return False
    scores = zscore(rankdata(values))
    near, far = (np.mean(scores[lag:] * scores[:-lag]) for lag in (1, len(values) // 10 + 1))
    return bool(near - max(far, 0) > max(0.3, 4 / np.sqrt(len(values))))


def _between_events(first: float, spans: Floats, waits: Floats, notices: list[Notice]) -> Floats:
    """The time before each event, where a wait that is too long for chance is a gap."""
    usual = np.quantile(waits, 0.9)
    is_gap = spans > max(0.95 * YEAR, 10 * usual)
    notices += _about_gaps(spans[is_gap].sum(), spans.sum())
    return np.r_[first, np.where(is_gap, usual, spans)]


def _recurs(times: Floats, is_hole: Flags, step: float, cycle: float) -> Flags:
    """Whether each interval is a hole that the neighbouring cycles have too, such as a weekend."""
    is_closed = is_hole & (np.diff(times) < cycle)
    ends_hole = np.r_[False, is_closed, False]  # for each row, and for the time after the last
    middles = (times[:-1] + times[1:])[is_closed] / 2
    n_open, n_closed = np.zeros((2, len(middles)))
    for shift in cycle * _NEIGHBOURS:
        first, last = (
            np.searchsorted(times, middles + shift + side * step / 2) for side in (-1, 1)
        )
        n_open += first < last
        n_closed += (first == last) & ends_hole[first]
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


def _about_season(closed: float, span: float) -> list[Notice]:
    if closed <= span / 10:
        return []
    text = f"Took the same {percent(closed / span)} of each year, with no values, to have no event."
    return [notice("closed_season", text)]


def _name_of(step: float) -> str:
    months = round(12 * step / YEAR)
    is_monthly = months and abs(12 * step / YEAR - months) < 0.05
    return Clock(form="", step=step, months=min(months, 12_000) if is_monthly else 0).name()
