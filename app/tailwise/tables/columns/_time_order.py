"""Which column orders a table's rows in time, and the order that it gives."""

from contextlib import suppress

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import shown
from tailwise.core.copies import row_hashes
from tailwise.core.dependence import Observations

from .._arrays import Floats, Integers, Mask, is_number, is_text
from ._column import COMPACT_DATE
from ._kinds import NUMERIC, is_mostly
from ._levels import as_text
from ._plan import Plan
from ._sampling import group_codes
from ._times import read_times

# Dates are sorted if this share of their steps go one way, which allows for a few late entries.
_SORTED, _FEWEST_STEPS, _FEWEST_STEPS_WITHIN = 0.95, 3, 20
_MOST_SEARCHED = 5_000  # rows, in the search for a category within which the dates are sorted
_MOSTLY_DATED = 0.5


def find_time(
    plan: Plan, rows: Mask, observed: Observations, is_ordered: bool
) -> tuple[str, Floats] | None:
    """An earlier version's column, or the first dates that are sorted, or dates that must count.

    Gives the column's name, and the times of the ``rows``.
    """
    if (earlier := plan.earlier_column("time")) and (dates := _readable(plan, rows, [earlier])):
        return earlier, dates[earlier]
    dates = _readable(plan, rows, [plan.table.names[j] for j in plan.of_kind("date")])
    for name, times in dates.items():
        if _is_sorted(times, plan, rows):
            return name, times
    if is_ordered:
        return dates.popitem() if len(dates) == 1 else None
    # Only its dates show the neighbours in a shuffled series. A date that merely follows from the
    # outcome puts like targets together too, but not like inputs.
    for name, times in dates.items():
        in_order = observed.take(time_order(times, observed))
        copies, inputs = in_order.group_copies(), in_order._replace(target=None)
        if in_order.neighbours_depend(copies) and inputs.neighbours_depend(copies):
            return name, times
    return None


def times_of(plan: Plan, name: str, rows: Mask, is_stated: bool) -> Floats:
    """The times of some rows. In a column that no option states, an odd cell counts as missing."""
    j = plan.table.find(name, "time")
    readings, unread = read_times(plan.table, j, plan.markers[j])
    if is_stated and (unread := unread & rows).any():
        problem = "is neither a date nor a number; write it as 2024-01-31, or list it in `na`"
        raise plan.table.fault(int(unread.argmax()), j, problem)
    readings = [times[rows] for times in readings]
    if len(readings) > 1:
        readings = [times for times in readings if _is_sorted(times, plan, rows, fewest=1)]
    if not readings:
        raise InvalidInputError(
            f"The dates in {shown(name)} could have the day or the month first; write them as "
            "2024-01-31, or sort the rows by them.",
            "ambiguous_date",
        )
    return max(readings, key=lambda times: _sortedness(_steps(times), 1))


def holds_dates(plan: Plan, j: int) -> bool:
    """Whether a column of times has dates, which may be written as 20240131, or plain numbers."""
    cells, markers = plan.table.written(j), plan.markers[j]
    if is_number(cells) or (is_text(cells) and is_mostly(cells, NUMERIC, markers)):
        return is_mostly(as_text(cells), COMPACT_DATE, markers) and plan.kind(j) == "date"
    return True


def time_order(times: Floats, observed: Observations) -> Integers:
    """Rows of one time are shuffled by their contents, so that the file's order has no effect."""
    return np.lexsort((row_hashes(observed.variables), np.where(np.isnan(times), -np.inf, times)))


def _readable(plan: Plan, rows: Mask, names: list[str]) -> dict[str, Floats]:
    """The times in those of these columns that can put most rows in order."""
    found = {}
    for name in names:
        with suppress(InvalidInputError):
            found[name] = times_of(plan, name, rows, is_stated=False)
    return {name: t for name, t in found.items() if np.isfinite(t).mean() >= _MOSTLY_DATED}


def _is_sorted(times: Floats, plan: Plan, rows: Mask, fewest: int = _FEWEST_STEPS) -> bool:
    """Either way, overall or within each value of another column."""
    if _sortedness(_steps(times), fewest) >= _SORTED:
        return True
    searched = np.flatnonzero(rows)[:_MOST_SEARCHED]
    head = plan.table.head(searched[-1] + 1)
    for j in plan.of_kind("category", "id", "flag", "number", "text"):
        codes = group_codes(head.written(j), plan.markers[j])[searched]
        order = np.argsort(codes, kind="stable")
        steps = np.diff(times[order])[np.diff(codes[order]) == 0]
        if _sortedness(steps, _FEWEST_STEPS_WITHIN) >= _SORTED:
            return True
    return False


def _steps(times: Floats) -> Floats:
    return np.diff(times[~np.isnan(times)])


def _sortedness(steps: Floats, fewest: int) -> float:
    """The share of the steps in time that go the commoner way."""
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return max(up, down) / (up + down) if up + down >= fewest else 0.0
