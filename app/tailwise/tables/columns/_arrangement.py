"""The order of a table's rows and their groups, as the options state or the table shows them."""

from typing import Any, NamedTuple

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, notice, shown
from tailwise.core.dependence import Observations
from tailwise.core.folds import renumbered

from .._arrays import Floats, Integers, Mask
from ._column import Column
from ._plan import Plan
from ._sampling import group_codes
from ._time_order import find_time, time_order, times_of

# An id gives the groups if this share of the rows repeat one, and it is worth this many equal ones.
_REPEATED, _FEWEST_GROUPS = 0.01, 9
_PLACEHOLDER, _PLACEHOLDER_SHARE = 30, 0.1


class Arrangement(NamedTuple):
    """The rows' ``order``, and their ``groups`` in that order.

    ``inferred`` has the unset ones of the options `time`, `groups` and `ordered`.
    """

    order: Integers
    groups: Integers | None
    ordered: bool
    inferred: dict[str, Any]
    notices: list[Notice]


def observe(inputs: dict[int, Column], values: dict[int, Floats], y: Any) -> Observations:
    """From the values that some input columns have in some rows, and any target of those rows."""
    categories = [k for k, j in enumerate(values) if inputs[j].kind == "category"]
    return Observations([*values.values()], None if y is None else y.astype(np.float64), categories)


def arrange(plan: Plan, rows: Mask, observed: Observations, ordered: bool | None) -> Arrangement:
    """For the ``rows`` that were ``observed``. An empty `time` or `groups` does without."""
    table, time, groups = plan.table, plan.options.time, plan.options.groups
    if time and ordered is False:
        raise InvalidInputError(
            "`time` orders the rows, and ordered=false says that their order does not matter; "
            "give only one of them.",
            "invalid_option",
        )
    notices, order, codes = [], np.arange(rows.sum()), None
    is_ordered = bool(plan.earlier.get("ordered") if ordered is None else ordered)
    dated = (time, times_of(plan, time, rows, is_stated=True)) if time else None
    if time is None and ordered is not False:
        dated = find_time(plan, rows, observed, is_ordered)
    if dated:
        time, times = dated
        order = time_order(times, observed)
        if n_undated := int(np.isnan(times).sum()):
            text = (
                f"Column {shown(time)} has no time in {counted(n_undated, 'row')}; such rows count "
                "as the earliest."
            )
            notices.append(notice("missing_times", text, [time]))
    if groups is None:
        groups = plan.earlier_column("groups") or _find_groups(plan, rows, observed, bool(time))
    if groups:
        j = table.find(groups, "groups")
        codes = group_codes(table.written(j), plan.markers[j])[rows]
        codes = renumbered(codes if plan.options.groups else _without_placeholder(codes))
    found = {"time": time, "groups": groups}
    inferred: dict[str, Any] = {
        k: v for k, v in found.items() if v and not getattr(plan.options, k)
    }
    notices += [_about_time(time)] if time and "time" in inferred else []
    notices += [_about_groups(groups)] if groups and "groups" in inferred else []
    finds_order = ordered is None and not (time or is_ordered)
    codes, shows_order, about_dependence = observed.dependence(
        codes, finds_copies=groups != "", finds_order=finds_order
    )
    notices += about_dependence
    is_ordered |= shows_order or bool(time)
    inferred |= {"ordered": is_ordered} if ordered is None else {}
    codes = None if codes is None else renumbered(codes[order])
    return Arrangement(order, codes, is_ordered, inferred, notices)


def _about_time(column: str) -> Notice:
    text = (
        f"Took {shown(column)} for the time, so later rows test what earlier ones taught; if the "
        "order does not matter, set ordered=false."
    )
    return notice("inferred_time", text, [column], ["time", "ordered"])


def _about_groups(column: str) -> Notice:
    text = (
        f"Rows that share a value of {shown(column)} are held out together, so the figures are "
        'those for a new value; to do without, set groups="".'
    )
    return notice("inferred_groups", text, [column], ["groups"])


def _without_placeholder(codes: Integers) -> Integers:
    """An id with far more rows than any usual one, such as 0 or "guest", stands for none."""
    _, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
    is_alone = counts[codes] > max(
        _PLACEHOLDER_SHARE * len(codes), _PLACEHOLDER * np.median(counts)
    )
    return np.where(is_alone, len(counts) + np.arange(len(codes)), codes)


def _find_groups(plan: Plan, rows: Mask, observed: Observations, has_time: bool) -> str | None:
    """Of the ids that repeat, the one with the fewest groups among those whose rows are most alike.

    An id that the model takes as an input is meant to be known, and so is not held out.
    """
    found = []
    for j in plan.of_kind("id"):
        codes = _without_placeholder(group_codes(plan.table.written(j), plan.markers[j])[rows])
        counts, n = np.unique(codes, return_counts=True)[1], len(codes)
        # A few long series, such as those of gauges, are best tested on their later rows.
        fewest = max(_FEWEST_GROUPS, n / len(counts) if has_time else 0)
        repeats = n - len(counts) >= _REPEATED * n and n**2 / (counts @ counts) >= fewest
        if repeats and not plan.is_named_input(j):
            found.append((len(counts), plan.table.names[j], max(observed.likeness(codes), 0)))
    most = max((likeness for *_, likeness in found), default=0)
    return next((name for _, name, likeness in sorted(found) if likeness >= most / 2), None)
