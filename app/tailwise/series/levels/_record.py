"""A table as one column of values in time order."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, figure, listed, notice, shown
from tailwise.contract.options import ReturnLevelOptions
from tailwise.contract.table_options import ColumnOptions, LabelOptions
from tailwise.core.arrays import Floats, Integers
from tailwise.core.identifiers import words_of
from tailwise.core.origin import Origin
from tailwise.tables import Plan, Table, TargetColumn, find_target, read_codes, without_totals

from .._clock import YEAR
from .._times import about_inferred_time, find_dates, likeliest_times
from ._timeline import Timeline

FEWEST_EVENTS = 10
_YEARS = 1000, 2300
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
    plan = Plan(
        table, ColumnOptions(**options.model_dump(include={*LabelOptions.model_fields, "time"}))
    )
    notices = list(table.notices)
    time = _find_time(plan, options, notices)
    column = find_target(table, options.target or _find_values(plan, time), None, options)
    plan.special["target"] = column.j
    column, _, about_codes = read_codes(plan, column)
    values, about_values = column.numbers()
    notices += about_codes + about_values
    _require_variety(values[~np.isnan(values)], column.name)
    values = -values if options.tails == "lower" else values

    rows, timeline = _arrange(plan, time, values, options, notices)
    is_open = (options.maxima, options.threshold, options.separation) == (None, None, None)
    if options.maxima or (is_open and timeline.is_yearly):
        rows = rows[_yearly_maxima(values[rows], timeline, notices)]
        _require_variety(values[rows], column.name, "year")
        timeline = Timeline.of_steps(np.arange(len(rows), dtype=np.float64), 1, "maxima")
    elif timeline.kind == "series" and not timeline.durations.all():
        kept, timeline = _without_repeats(values[rows], timeline, notices)
        rows = rows[kept]
    rises = np.diff(values[rows])
    is_sorted = time is None and not (rises.min() < 0 < rises.max())
    origin = Origin({}, column.name, table.place, rows)
    return Record(values[rows], timeline, origin, not is_sorted, notices)


def _find_time(plan: Plan, options: ReturnLevelOptions, notices: list[Notice]) -> int | None:
    """The stated column, or the one column of dates, or else one of years."""
    if options.time is not None:
        if options.time and plan.special["time"] == plan.special.get("target"):
            raise InvalidInputError("`time` and `target` name the same column.", "invalid_option")
        return plan.special.get("time")
    j = find_dates(plan)
    if j is None and options.per_year is None:
        j = next((j for j in plan.of_kind("number", "id") if _is_year_column(plan, j)), None)
    if j is not None:
        notices.append(about_inferred_time(plan.table.names[j]))
    return j


def _is_year_column(plan: Plan, j: int) -> bool:
    with suppress(InvalidInputError):
        if {"year", "yr"} & {*words_of(plan.table.names[j])}:
            return _are_years(TargetColumn(plan.table, j, plan.markers[j]).numbers()[0])
    return False


def _are_years(times: Floats) -> bool:
    return not ((times < _YEARS[0]) | (times > _YEARS[1])).any()


def _find_values(plan: Plan, time: int | None) -> str:
    names, table = plan.table.names, plan.table
    others = [j for j, name in enumerate(names) if j != time and name not in table.index_columns]
    found = others if len(others) == 1 else [j for j in plan.of_kind("number") if j in others]
    # A column that cannot be read may be the one that was meant, so its error is raised.
    if len(found) != 1 or not all(map(plan.kind, others)):
        raise InvalidInputError(
            f"Name the column of values in `target`; the table has {listed(names)}.",
            "missing_labels",
        )
    return names[found[0]]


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


def _arrange(
    plan: Plan, time: int | None, values: Floats, options: ReturnLevelOptions, notices: list[Notice]
) -> tuple[Integers, Timeline]:
    """The rows that have a value, in time order, and their timeline."""
    form, times = None, np.arange(len(values), dtype=np.float64)
    if time is not None:
        form, times, _ = likeliest_times(plan, time, np.zeros(len(values), np.int64))
    order = np.lexsort((np.arange(len(times)), times))
    times, is_known, per_year = times[order], ~np.isnan(values[order]), options.per_year
    if form is None and (per_year or time is None or not _are_years(times)):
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

    if form is None:  # a whole year is placed at its middle, clear of the leap days' drift
        times = (times - 1970 + 0.5 * (not (times % 1).any())) * YEAR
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
    firsts = np.flatnonzero(np.diff(timeline.months // 12, prepend=-np.inf))
    if len(values) < 1.5 * len(firsts):
        return np.arange(len(values))
    covered = np.add.reduceat(timeline.durations.clip(0, 1 / 12), firsts)  # less a closed season
    is_full = (covered >= _FULL_YEAR * np.quantile(covered, 0.75)) | (timeline.kind == "events")
    if not is_full.all():
        text = f"Left out {counted(int(sum(~is_full)), 'year')} with too few values for a maximum."
        notices.append(notice("partial_years", text))
    return largest_of_each(values, firsts)[is_full]


def largest_of_each(values: Floats, firsts: Integers) -> Integers:
    """The position of the largest value in each run, given where the runs start."""
    largest = np.repeat(np.maximum.reduceat(values, firsts), np.diff(firsts, append=len(values)))
    found = np.flatnonzero(values == largest)
    return found[np.searchsorted(found, firsts)]
