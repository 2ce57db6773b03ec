"""A labelled table as the numbers that a fit takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from tailwise.contract.errors import InvalidInputError, counted
from tailwise.contract.table_options import ColumnOptions

from ._arrays import Floats, Integers, Mask, to_floats, without
from ._schema import Schema
from ._table import Table, empty_rows
from .columns._column import Column
from .columns._effects import Outcomes, learn_effects
from .columns._levels import as_text
from .columns._missing import NO_VALUE
from .columns._numbers import is_missing, read_numbers, tidied
from .columns._plan import Plan
from .columns._suspects import Suspects
from .columns._target import Learn, T, find_target
from .columns._totals import without_totals


@dataclass(frozen=True)
class TrainingTable:
    """The labelled rows. X has NaN for missing, and y is as the task encodes it.

    ``warnings`` say how the table was read, and ``doubts`` which features may mislead a fit.
    """

    schema: Schema
    X: Floats
    y: Any
    weights: Floats | None
    groups: Integers | None
    warnings: list[str]
    doubts: list[str]
    n_unlabelled: int
    skipped_lines: list[int]


def prepare(
    table: Table,
    options: ColumnOptions,
    labels: list[Any] | None,
    learn: Learn[T],
    ordered: bool = False,
    seed: int = 0,
) -> tuple[T, TrainingTable]:
    """Decide what each column means, and encode the rows that have a label.

    The warnings include the table's own. ``ordered`` and ``seed`` are those of the fit.
    """
    if labels is not None and options.target is not None:
        raise InvalidInputError("Give `labels` or `target`, not both.", "invalid_option")
    table = without_totals(table, options)
    plan = Plan(table, options)
    column = find_target(table, options.target, labels, options)
    task, target = learn(column, options)
    uses = {j: plan.use(j) for j in plan.order}
    inputs = {j: use.column for j, use in uses.items() if use.column}
    warnings = [*table.warnings, *(w for use in uses.values() for w in use.warnings)]
    if not inputs:
        raise InvalidInputError(
            " ".join(["No column is left to fit on; add a column of numbers.", *warnings[:5]]),
            "no_features",
        )
    rows = target.labelled
    n_empty = 0 if table.lines is None else int((~rows[empty_rows(table.columns)]).sum())
    n_unlabelled = int((~rows).sum()) - n_empty
    warnings += target.warnings
    if n_unlabelled:
        warnings.append(f"Left out {counted(n_unlabelled, 'row')} with no label.")
    y, weights, groups = target.y[rows], _weights(plan, options, rows), _groups(plan, rows)
    outcomes = Outcomes(y.astype(np.float64), weights, groups, ordered, seed)
    X, learnt, doubts = _encode(table, inputs, rows, outcomes)

    set_aside = set(plan.special.values()) - inputs.keys()
    schema = Schema(
        inputs=learnt,
        named=table.named,
        layout=[name for j, name in enumerate(table.names) if j not in set_aside],
        target=table.names[column.j] if labels is None else None,
        target_na=list(column.markers),
    )
    facts = weights, groups, warnings, doubts, n_unlabelled, table.skipped_lines
    return task, TrainingTable(schema, X, y, *facts)


def _encode(
    table: Table, inputs: dict[int, Column], rows: Mask, outcomes: Outcomes
) -> tuple[Floats, list[Column], list[str]]:
    """X, the columns with what they learnt from the target, and warnings."""
    shape = int(rows.sum()), sum(len(column.feature_names) for column in inputs.values())
    table.limits.check_shape(*shape)
    X, end, learnt, suspects = np.empty(shape), 0, [], Suspects(outcomes.y)
    for j, column in inputs.items():
        values = column.read(table, j, [], [])[rows]
        suspects.check(column, values)
        end = column.fill(X, end, values)
        if column.effects:
            column, X[:, end - 1] = learn_effects(column, values, outcomes)
        learnt.append(column)
    return X, learnt, suspects.warnings()


def _weights(plan: Plan, options: ColumnOptions, rows: Mask) -> Floats | None:
    table = plan.table
    if options.weights is None:
        return None
    if isinstance(options.weights, str):
        j = plan.special["weights"]
        weights = read_numbers(table, j, plan.markers[j])
    else:
        weights = np.array(table.one_each(options.weights))
    if len(weights) != table.n_rows:
        raise InvalidInputError(
            f"There are {counted(len(weights), 'weight')} for {counted(table.n_rows, 'row')}; "
            "give one for each row.",
            "invalid_weights",
        )
    if (bad := rows & ~(weights >= 0)).any():
        raise InvalidInputError(
            f"The weight of {table.place(int(bad.argmax()))} is missing or negative; give each "
            "row a weight of 0 or more.",
            "invalid_weights",
        )
    if not weights[rows].any():
        raise InvalidInputError("Every weight is 0; give some rows more.", "invalid_weights")
    return weights[rows]


def _groups(plan: Plan, rows: Mask) -> Integers | None:
    """A code for each row's group. A row with no group is alone in its own."""
    if (j := plan.special.get("groups")) is None:
        return None
    text = pc.utf8_trim_whitespace(as_text(plan.table.written(j)))
    text = without(text, is_missing(tidied(text), plan.markers[j], NO_VALUE))
    distinct = pc.unique(text).drop_null()
    codes = to_floats(pc.index_in(text, distinct))[rows]
    alone = np.isnan(codes)
    codes[alone] = len(distinct) + np.arange(alone.sum())
    return codes.astype(np.int64)
