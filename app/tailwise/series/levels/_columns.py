"""The columns of a table that hold a record's values and times."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, listed, shown
from tailwise.contract.options import ReturnLevelOptions
from tailwise.contract.table_options import ColumnOptions, LabelOptions
from tailwise.core.arrays import Floats
from tailwise.core.identifiers import words_of
from tailwise.tables import Plan, Table, find_target, read_codes, read_levels, read_numbers

from .._clock import DAY, HOUR, YEAR, months_of, regularity
from .._times import about_inferred_time, find_dates, likeliest_times
from ._timeline import is_yearly, several_series

_CALENDAR, _MOST_YEARS = (1000, 2300), 1e7
_PARTS = {"month": (1, 12), "day": (1, 31), "hour": (0, 24)}
_FEWEST_ROWS = 10  # of one series among several


class Columns(NamedTuple):
    """Each row's value or NaN, and any time: in seconds since 1970 if the rows are ``dated``."""

    name: str
    values: Floats
    times: Floats | None
    dated: bool


def read_columns(table: Table, options: ReturnLevelOptions, notices: list[Notice]) -> Columns:
    """The stated columns, or else those that can be meant."""
    stated = options.model_dump(include={*LabelOptions.model_fields, "time"})
    plan = Plan(table, ColumnOptions(**stated))
    time, times, dated = _find_time(plan, options, notices), None, False
    parts: list[int] = []
    if time is not None:
        form, times, offsets = likeliest_times(plan, time, np.zeros(table.n_rows, np.int64))
        times = times + np.nan_to_num(np.fmax.reduce(offsets))  # so that a year starts locally
        is_years = _is_named_year(table, time) or options.maxima or _lie_within(times, *_CALENDAR)
        dated = form is not None
        if is_years and not (dated or options.per_year) and abs(times).max() <= _MOST_YEARS:
            (times, parts), dated = _from_years(plan, times), True
    name = options.target or _find_values(plan, [time, *parts])
    column = find_target(table, name, None, options)
    plan.special["target"] = column.j
    column, _, about_codes = read_codes(plan, column)
    values, about_values = column.numbers()
    notices += about_codes + about_values
    if dated and times is not None:
        _require_one_series(plan, times)
    return Columns(column.name, values, times, dated)


def _find_time(plan: Plan, options: ReturnLevelOptions, notices: list[Notice]) -> int | None:
    """The stated column, or the one column of dates, or else one of years."""
    if options.time is not None:
        if options.time and plan.special["time"] == plan.special.get("target"):
            raise InvalidInputError("`time` and `target` name the same column.", "invalid_option")
        return plan.special.get("time")
    j = find_dates(plan)
    if j is None and options.per_year is None:
        j = next((j for j in plan.of_kind("number", "id") if _holds_years(plan, j)), None)
    if j is not None:
        notices.append(about_inferred_time(plan.table.names[j]))
    return j


def _is_named_year(table: Table, j: int) -> bool:
    return words_of(table.names[j])[-1:] in (["year"], ["yr"])


def _holds_years(plan: Plan, j: int) -> bool:
    table = plan.table
    with suppress(InvalidInputError):
        if _is_named_year(table, j) or table.names[j] in (*table.index_columns, "time", "date"):
            return _lie_within(read_numbers(table, j, plan.markers[j]), *_CALENDAR)
    return False


def _lie_within(numbers: Floats, low: float, high: float) -> bool:
    return bool(low <= np.fmin.reduce(numbers) and np.fmax.reduce(numbers) <= high)


def _from_years(plan: Plan, years: Floats) -> tuple[Floats, list[int]]:
    """Years as seconds, with any columns of months, days and hours; and those columns."""
    if (years % 1).any():
        return (years - 1970) * YEAR, []
    found = {}
    with suppress(InvalidInputError):
        for name, bounds in _PARTS.items():
            j = plan.table.find(name, "time")
            part = read_numbers(plan.table, j, plan.markers[j])
            if plan.roles.get(j) or np.isnan(part).any() or not _lie_within(part, *bounds):
                break
            found[j] = part - bounds[0]
    months, days, hours, *_ = *found.values(), 0, 0, 0
    firsts = (12 * (years - 1970) + months).astype("datetime64[M]").astype("datetime64[s]")
    return firsts.astype(np.float64) + days * DAY + hours * HOUR, [*found]


def _find_values(plan: Plan, taken: list[int | None]) -> str:
    names, index = plan.table.names, plan.table.index_columns
    others = [j for j, name in enumerate(names) if j not in taken and name not in index]
    found = others if len(others) == 1 else [j for j in others if plan.kind(j) == "number"]
    if len(found) != 1:
        raise InvalidInputError(
            f"Name the column of values in `target`; the table has {listed(names)}.",
            "missing_labels",
        )
    return names[found[0]]


def _require_one_series(plan: Plan, times: Floats) -> None:
    """Refuse times that are regular, or yearly, only for the rows of one station."""

    def is_series(own: Floats, share: float) -> bool:
        is_regular = regularity(own, np.zeros(len(own), np.int64)) > share
        return is_regular or is_yearly(np.sort(months_of(own)), share)

    columns = [j for j in plan.of_kind("category", "id") if not plan.roles.get(j)]
    if not columns or is_series(times, 0.6):
        return
    for j in columns:
        codes = read_levels(plan.table.written(j), plan.markers[j]).codes
        own = times[codes == np.bincount(codes + 1).argmax() - 1]
        if _FEWEST_ROWS <= len(own) < 0.8 * len(times) and is_series(own, 0.85):
            name = shown(plan.table.names[j])
            raise several_series(f"The times are regular only for each value of {name}")
