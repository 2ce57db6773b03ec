"""The column that gives each row's time: finding it, and reading it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, listed, notice, shown
from tailwise.contract.table_options import Marker
from tailwise.core.arrays import Floats, Integers
from tailwise.tables import Plan, Table, holds_dates, read_moments

from ._clock import regularity


def find_dates(plan: Plan) -> int | None:
    """The table's one column of dates that has no other part."""
    dates = []
    for j in plan.of_kind("date"):
        with suppress(InvalidInputError):  # a column of clock times alone has no dates
            if not plan.roles.get(j):
                read_times(plan.table.head(1), j, plan.markers[j], _any_form(plan, j))
                dates.append(j)
    if len(dates) > 1:
        raise InvalidInputError(
            f"The table has dates in {listed([plan.table.names[j] for j in dates])}; name the "
            "column that gives each row's time in `time`.",
            "missing_time",
        )
    return dates[0] if dates else None


def about_inferred_time(name: str) -> Notice:
    text = f"Took {shown(name)} for the time of the series."
    return notice("inferred_time", text, [name], ["time"])


def likeliest_times(plan: Plan, j: int, series: Integers) -> tuple[str | None, Floats, Floats]:
    """As ``read_times``, in the one form that gives the most regular series."""
    forms, readings, offsets = read_times(plan.table, j, plan.markers[j], _any_form(plan, j))
    scores = [regularity(times, series) for times in readings]
    if scores.count(best := max(scores)) > 1:
        raise ambiguous_dates(plan.table.names[j])
    return forms[scores.index(best)], readings[scores.index(best)], offsets


def _any_form(plan: Plan, j: int) -> str | None:
    """The ``form`` with which ``read_times`` tries every form of date, or reads plain numbers."""
    return "" if holds_dates(plan, j) else None


def read_times(
    table: Table, j: int, markers: Sequence[Marker], form: str | None
) -> tuple[list[str | None], list[Floats], Floats]:
    """Each form that reads a column of times, or else ``form`` alone; the times; and the offsets.

    With no form, the times are plain numbers.
    """
    readings, offsets = read_moments(table, j, markers, form)
    if (unread := np.isnan(next(iter(readings.values())))).any():
        kind = "number" if form is None else "date such as 2024-01-31"
        problem = f"is not a {kind}; every row of a series needs its time"
        raise table.fault(int(unread.argmax()), j, problem)
    return [*readings], [times - np.nan_to_num(offsets) for times in readings.values()], offsets


def ambiguous_dates(name: str) -> InvalidInputError:
    return InvalidInputError(
        f"The dates in {shown(name)} could have the day or the month first; write them as "
        "2024-01-31.",
        "ambiguous_date",
    )
