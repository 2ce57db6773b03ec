"""A table as one column of values in time order."""

from typing import NamedTuple

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, figure, notice, shown
from tailwise.contract.options import ReturnLevelOptions
from tailwise.core.arrays import Floats, Integers
from tailwise.core.origin import Origin
from tailwise.tables import Table, without_totals

from .._clock import WEEK, YEAR
from ._columns import Columns, read_columns
from ._timeline import Timeline, is_yearly

FEWEST_EVENTS = 10
_LARGEST = 1e100  # so that no level overflows
_FULL_YEAR = 0.8  # the share of a year that must be observed for its maximum to count


class Record(NamedTuple):
    """Known ``values``, negated for the lower tail. ``origin`` has their rows in the table.

    The values are ``in_time_order`` unless they had no times and came sorted by size.
    """

    values: Floats
    timeline: Timeline
    origin: Origin
    in_time_order: bool
    notices: list[Notice]

    @property
    def years(self) -> float:
        """The time observed."""
        return float(self.timeline.durations.sum())


def read_record(table: Table, options: ReturnLevelOptions) -> Record:
    """The series, the events or the yearly maxima that the options ask for."""
    table = without_totals(table, options)
    notices = list(table.notices)
    columns = read_columns(table, options, notices)
    name, values = columns.name, -columns.values if options.tails == "lower" else columns.values
    _require_variety(values[~np.isnan(values)], name)
    rows, timeline = _arrange(columns._replace(values=values), options, notices)
    is_open = (options.maxima, options.threshold, options.separation) == (None, None, None)
    if options.maxima or (is_open and is_yearly(timeline.months)):
        rows = rows[_yearly_maxima(values[rows], timeline, notices)]
        _require_variety(values[rows], name, "year")
        timeline = Timeline.of_steps(np.arange(len(rows), dtype=np.float64), 1, "maxima")
    elif timeline.kind == "series" and not timeline.durations.all():
        kept, timeline = _without_repeats(values[rows], timeline, notices)
        rows = rows[kept]
    rises = np.diff(values[rows])
    is_sorted = columns.times is None and not (rises.min() < 0 < rises.max())
    origin = Origin({}, name, table.place, rows)
    return Record(values[rows], timeline, origin, not is_sorted, notices)


def _require_variety(values: Floats, name: str, noun: str = "value") -> None:
    if len(values) < FEWEST_EVENTS:
        raise InvalidInputError(
            f"The column {shown(name)} has {counted(len(values), noun)}, and return levels need "
            f"at least {FEWEST_EVENTS}; send a longer record.",
            "too_few_events",
        )
    if values.min() == values.max():
        raise InvalidInputError(
            f"Every {noun} of the column {shown(name)} is the same, so it has no tail to fit.",
            "constant_target",
        )
    if abs(values).max() > _LARGEST:
        raise InvalidInputError(
            f"The column {shown(name)} has a value of size {abs(values).max():.3g}, and the limit "
            f"is {_LARGEST:g}; if it means missing, list it in `na`.",
            "bad_cell",
        )


def _arrange(
    columns: Columns, options: ReturnLevelOptions, notices: list[Notice]
) -> tuple[Integers, Timeline]:
    """The rows that have a value, in time order, and their timeline."""
    values, per_year = columns.values, options.per_year
    times = np.arange(len(values), dtype=np.float64) if columns.times is None else columns.times
    order = times.argsort(kind="stable")
    times, is_known = times[order], ~np.isnan(values[order])
    if not columns.dated:
        if not (per_year or options.maxima):
            raise InvalidInputError(
                "Return periods are in years, and the table has no dates. Name a column of dates "
                "or years in `time`, say how many rows make a year in `per_year`, or set "
                "maxima=true if each row is a year's maximum.",
                "missing_time",
            )
        spans = np.diff(times)
        steps = np.r_[0, (spans / (np.median(spans) or np.inf)).round().clip(1).cumsum()]
        return order[is_known], Timeline.of_steps(steps[is_known], per_year or 1)

    timeline = Timeline.of_times(times, values[order], [] if per_year else notices)
    if per_year:
        years, by_dates = is_known.sum() / per_year, timeline.durations.sum()
        timeline = timeline._replace(durations=timeline.durations * years / by_dates)
        if abs(years / by_dates - 1) > 0.1:
            text = (
                f"Counted {figure(years)} years by `per_year`; the dates give {figure(by_dates)}."
            )
            notices.append(notice("stated_years", text, options=["per_year"]))
    return order[is_known], timeline


def _without_repeats(
    values: Floats, timeline: Timeline, notices: list[Notice]
) -> tuple[Integers, Timeline]:
    """Of a series' rows at one time, as when two exports overlap, the most extreme stands."""
    firsts = np.flatnonzero(timeline.durations)
    text = f"Left out {counted(len(values) - len(firsts), 'row')} that had the time of another."
    notices.append(notice("repeated_times", text))
    kept = {name: getattr(timeline, name)[firsts] for name in ("months", "steps", "durations")}
    return largest_of_each(values, firsts), timeline._replace(**kept)


def _yearly_maxima(values: Floats, timeline: Timeline, notices: list[Notice]) -> Integers:
    """The position of each calendar year's maximum, unless there is about one row a year."""
    if is_yearly(timeline.months, least_share=0):
        return np.arange(len(values))
    firsts = np.flatnonzero(np.diff(timeline.months // 12, prepend=-np.inf))
    years = timeline.durations.sum()
    if len(firsts) < 0.95 * years - 1:
        raise InvalidInputError(
            f"Only {len(firsts):,} of {years:,.0f} years have an event, so the others have no "
            "maximum; leave out `maxima` to fit the events themselves.",
            "invalid_option",
        )
    covered = np.add.reduceat(timeline.durations.clip(0, WEEK / YEAR), firsts)  # less any closure
    is_full = (covered >= _FULL_YEAR * covered.sum() / years) | (not timeline.is_regular)
    if not is_full.all():
        text = (
            f"Left out {counted(int(np.sum(~is_full)), 'year')} with too few values for a maximum."
        )
        notices.append(notice("partial_years", text))
    return largest_of_each(values, firsts)[is_full]


def largest_of_each(values: Floats, firsts: Integers) -> Integers:
    """The position of the largest value in each run, given where the runs start."""
    largest = np.repeat(np.maximum.reduceat(values, firsts), np.diff(firsts, append=len(values)))
    found = np.flatnonzero(values == largest)
    return found[np.searchsorted(found, firsts)]
