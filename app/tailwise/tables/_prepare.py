"""A labelled table as the numbers that a fit takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError, counted
from tailwise.contract.table_options import ColumnOptions

from ._arrays import Floats, Integers, Mask
from ._schema import Schema
from ._table import Table, empty_rows
from .columns._column import Column
from .columns._effects import Outcomes, learn_effects
from .columns._plan import BaseInput, Plan
from .columns._sampling import read_groups, read_weights
from .columns._suspects import Suspects
from .columns._target import T, TableTask, find_target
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
    monotone: list[int]  # the sign of each column of X, or 0
    warnings: list[str]
    doubts: list[str]
    n_unlabelled: int
    skipped_lines: list[int]
    last_features: dict[int, int]  # for each column in use, the last column of X that it gives


def prepare(
    table: Table,
    options: ColumnOptions,
    labels: list[Any] | None,
    kind: TableTask[T],
    ordered: bool = False,
    seed: int = 0,
    base_inputs: Mapping[int, BaseInput] | None = None,
) -> tuple[T, TrainingTable]:
    """Decide what each column means, and encode the rows that have a label.

    The warnings include the table's own. ``ordered`` and ``seed`` are those of the fit.
    ``base_inputs`` are the columns that a base model takes.
    """
    if labels is not None and options.target is not None:
        raise InvalidInputError("Give `labels` or `target`, not both.", "invalid_option")
    table = without_totals(table, options)
    plan = Plan(table, options, base_inputs, kind)
    column = find_target(table, options.target, labels, options, kind.needs_target)
    task, target = kind.learn(column, options)
    uses = {j: plan.use(j) for j in plan.order}
    inputs = {j: use.column for j, use in uses.items() if use.column}
    warnings = [*table.warnings, *(w for use in uses.values() for w in use.warnings)]
    if not inputs:
        raise InvalidInputError(
            " ".join(["No column is left to fit on; add a column of numbers.", *warnings[:5]]),
            "no_features",
        )
    rows = target.labelled
    empty = np.arange(0) if table.lines is None else empty_rows(table.columns)
    rows[empty] &= labels is not None
    n_unlabelled = int((~rows).sum() - (~rows[empty]).sum())
    warnings += target.warnings
    if n_unlabelled:
        warnings.append(f"Left out {counted(n_unlabelled, 'row')} with no label.")
    y, weights = target.y[rows], read_weights(table, options.weights, options, rows)
    groups = read_groups(table, options.groups, options, rows)
    outcomes = Outcomes(target.for_means()[rows], weights, groups, ordered, seed)
    X, learnt, doubts = _encode(table, inputs, rows, outcomes)

    set_aside = set(plan.special.values()) - inputs.keys()
    schema = Schema(
        inputs=learnt,
        named=table.named,
        layout=[name for j, name in enumerate(table.names) if j not in set_aside],
        target=table.names[column.j] if options.target is not None else None,
        target_na=list(column.markers),
    )
    signs = [plan.monotone.get(j, 0) for j, column in inputs.items() for _ in column.feature_names]
    facts = weights, groups, signs, warnings, doubts, n_unlabelled, table.skipped_lines
    ends = np.cumsum([len(column.feature_names) for column in learnt]) - 1
    last_features = dict(zip(inputs, ends.tolist(), strict=True))
    return task, TrainingTable(schema, X, y, *facts, last_features)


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
        start, end = end, column.fill(X, end, values)
        if column.effects:
            column, X[:, start + len(column.categories)] = learn_effects(column, values, outcomes)
        learnt.append(column)
    return X, learnt, suspects.warnings()
