"""Each column's type, and how a fit would use it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice, notice_fields
from tailwise.contract.table_options import ColumnOptions
from tailwise.core.limits import about_limit, find_limit, limits_of
from tailwise.core.origin import Origin
from tailwise.core.outliers import Outliers

from ._arrays import Cells, from_numpy
from ._table import Table
from .columns._arrangement import arrange, observe
from .columns._codes import read_codes
from .columns._column import Column
from .columns._levels import MAX_LEVELS, as_text, code_of, key_of, read_levels
from .columns._missing import NO_NUMBER
from .columns._numbers import read_numbers
from .columns._plan import Plan
from .columns._suspects import Suspects
from .columns._target import TableTask, Target, find_target
from .columns._totals import without_totals

_N_VALUES = 5


def inspect(
    table: Table,
    options: ColumnOptions,
    kind: TableTask[Any],
    problems: Sequence[Notice] = (),
    ordered: bool | None = None,
) -> dict[str, Any]:
    """The fields of ``Inspection``. What would stop a fit is reported, after other ``problems``."""
    table = without_totals(table, options)
    plan = Plan(table, options, task=kind)
    column = find_target(table, options.target, None, options, is_needed=False)
    column, codes, about_codes = read_codes(plan, column)
    notices = [*problems, *table.notices, *about_codes]
    columns, inputs, target, positive = [], {}, None, None
    for j, name in enumerate(table.names):
        contents = _contents(plan, j)
        try:
            use = plan.use(j)
            role, reason = use.role, use.reason
            if use.column:
                has_tail = use.column.tail != "none" and contents["n_distinct"] > 2
                role = "radius" if has_tail else "bulk"
                inputs[j] = use.column
            notices += use.notices
            if role == "target":
                task, target = kind.learn(column, options)
                positive = task.card_fields()["positive"] if options.positive is None else None
                notices += [*target.notices, *target.fit_notices]
        except InvalidInputError as error:
            role, reason = "target" if plan.roles.get(j) == "target" else "error", error.message
            notices.append(notice(error.code, error.message, [name]))
        columns.append({"name": name, "use": role, "reason": reason, **contents})
    inferred, about_features = _foresee(plan, inputs, target, column.name, ordered)
    chosen = {"positive": positive, "tails": plan.chosen_sides or None, "na": codes or None}
    inferred |= {option: found for option, found in chosen.items() if found is not None}
    report = {"n_rows": table.n_rows, "columns": columns, "inferred": inferred}
    return report | notice_fields([*notices, *about_features])


def _foresee(
    plan: Plan,
    inputs: dict[int, Column],
    target: Target | None,
    target_name: str,
    ordered: bool | None,
) -> tuple[dict[str, Any], list[Notice]]:
    """The order, groups and limit that a fit would infer, and its notices about the rows."""
    rows = target.labelled if target else np.ones(plan.table.n_rows, np.bool_)
    suspects = Suspects(target.for_means()[rows] if target else None)
    y = target.y[rows].astype(np.float64) if target else None
    is_numeric = bool(target and target.y.dtype == np.float64)
    problems, values, inferred = [], {}, {}
    for j, column in inputs.items():
        try:
            values[j] = column.read(plan.table, j, [], [])[rows]
            suspects.check(column, values[j])
        except InvalidInputError as error:
            problems.append(notice(error.code, error.message, [column.name]))
    if values and (target or not plan.has_target):
        try:
            arranged = arrange(plan, rows, observe(inputs, values, y), ordered)
            problems += arranged.notices
            inferred = arranged.inferred
        except InvalidInputError as error:
            problems.append(notice(error.code, error.message))
    numbers = [j for j in values if inputs[j].kind == "number"]
    free = {j: values[j] for j in numbers if j not in plan.terms.values()}
    if (
        plan.options.limit is None
        and is_numeric
        and y is not None
        and (k := find_limit(free, y)) is not None
    ):
        problems += about_limit(inputs[k].name, y, limits_of(y, values[k]), True)
        inferred["limit"] = inputs[k].name
    names = dict(enumerate(inputs[j].name for j in numbers))
    origin = Origin(names, target_name, plan.table.place, np.flatnonzero(rows))
    X = np.reshape([values[j] for j in numbers], (len(numbers), rows.sum())).T
    outliers = Outliers.of(X, y, is_numeric, origin)
    return inferred, [*problems, *suspects.notices(), *outliers.notices(are_replaced=True)]


def _contents(plan: Plan, j: int) -> dict[str, Any]:
    table, markers = plan.table, plan.markers[j]
    try:
        kind: str = plan.kind(j)
    except InvalidInputError:
        kind = "mixed"
    values: list[Any]
    counts: list[int]
    if kind == "other" or j in table.faults:
        values, counts, n_distinct, n_missing = [], [], 0, table.columns[j].null_count
    elif kind == "number":
        numbers = read_numbers(table, j, markers)
        missing = np.isnan(numbers)
        examples, counts, n_distinct = _first_values(from_numpy(numbers[~missing]))
        values = [int(v) if v.is_integer() and abs(v) < 2**53 else v for v in examples]
        n_missing = int(missing.sum())
    else:
        values, counts, n_distinct = _first_values(as_text(table.written(j)).drop_null())
        n_missing = table.columns[j].null_count
        if n_distinct <= MAX_LEVELS:
            absent = markers if kind == "category" else [*markers, *NO_NUMBER]
            levels = read_levels(table.written(j), absent, key_of if j in plan.roles else code_of)
            values, counts = levels.spellings[:_N_VALUES], levels.counts[:_N_VALUES]
            n_distinct, n_missing = len(levels.keys), table.n_rows - sum(levels.counts)
    sizes = {"n_missing": n_missing, "n_distinct": n_distinct}
    return {"type": kind, **sizes, "values": values, "counts": counts}


def _first_values(cells: Cells) -> tuple[list[Any], list[int], int]:
    """The first few distinct values, the count of each, and how many distinct ones there are."""
    tally = pc.value_counts(cells)
    values, counts = (part[:_N_VALUES].to_pylist() for part in tally.flatten())
    return values, counts, len(tally)
