"""Evaluating: whether a model is any good on new rows, and whether another version is better."""

from typing import Any

import numpy as np

from tailwise import extremes
from tailwise.contract.errors import InvalidInputError, shown
from tailwise.contract.options import EvaluateOptions
from tailwise.core.arrays import Flags
from tailwise.core.overlap import about_overlap, repeats_training
from tailwise.tables import (
    Table,
    TargetColumn,
    read_groups,
    read_table,
    read_weights,
    without_totals,
)
from tailwise.tasks import Answers, Model

from ._context import Context
from ._counts import RowCounts
from ._fingerprint import fingerprint
from ._submission import Submission


def evaluate(submission: Submission, context: Context) -> dict[str, Any]:
    """The task's figures, on the labelled rows of a table."""
    data, options = submission.read(EvaluateOptions)
    model = context.find(options.model, options.version)
    other = None if options.against is None else _other(model, options, context)
    table, task = without_totals(read_table(data, options, context.limits), options), model.task
    asked = model.with_defaults(options)
    column = model.schema.target_in(table, options, options.labels)
    y, labelled, about_rows, *_ = task.read(column, asked)
    if n_unlabelled := int(np.count_nonzero(~labelled)):
        about_rows.append(f"Rows with no label were left out: {n_unlabelled:,}.")
    rows, sample = _sample(model, table, options, labelled, about_rows)

    def answer(version: Model) -> tuple[Answers, list[str], list[str]]:
        """Also the warnings about the table, and any that the figures are too good."""
        stated = version.with_defaults(options)
        X, warnings = version.schema.encode(table, options)
        is_same = fingerprint(X[labelled], y[labelled]) == version.card["fingerprint"]
        X = X[rows]
        is_training = is_same or repeats_training(version.predictor.geometry.margins, X)
        scores = version.predictor.score(X, plain=True, threads=context.threads)
        assert scores.plain_outputs is not None
        found = scores.outputs, scores.plain_outputs, scores.radius, scores.extreme
        warnings += [*about_rows, *RowCounts.of(version, X, scores).warnings(version)]
        leaks = [about_overlap(version.version if other else None)] if is_training else []
        leaks += _about_target_as_input(version, column) if options.labels is None else []
        return Answers(version.version, version.task, *found, stated), warnings, leaks

    ours, warnings, leaks = answer(model)
    theirs, _, their_leaks = answer(other) if other else (None, [], [])
    figures = task.evaluate(y[rows], sample, ours, theirs)
    about = {"model": model.name, "n_rows": len(ours.outputs), "version": model.version}
    warnings = [*dict.fromkeys([*leaks, *their_leaks]), *warnings, *figures["warnings"]]
    return about | figures | {"warnings": warnings}


def _about_target_as_input(version: Model, column: TargetColumn) -> list[str]:
    """A detector that was fitted on a labelled table takes the labels as one more column."""
    if column.j not in map(column.table.look_up, version.schema.columns):
        return []
    return [
        f"The target {shown(column.table.names[column.j])} is an input of version "
        f"{version.version}, so its figures are too good; refit with that column in `ignore`."
    ]


def _other(model: Model, options: EvaluateOptions, context: Context) -> Model:
    other = context.find(options.model, None if options.against == "live" else options.against)
    if (
        type(other.task) is not type(model.task)
        or other.task.card_fields() != model.task.card_fields()
    ):
        raise InvalidInputError(
            f"Version {model.version} {model.task.summary()}, but version {other.version} "
            f"{other.task.summary()}; compare versions with the same task and classes.",
            "different_classes",
        )
    return other


def _sample(
    model: Model, table: Table, options: EvaluateOptions, labelled: Flags, warnings: list[str]
) -> tuple[Flags, Any]:
    """The rows that count, and their weights and clusters. What is not stated is as in the fit."""
    fitted = model.card["options"]

    def column(option: str, effect: str) -> Any:
        if (stated := getattr(options, option)) is not None:
            return None if stated == "" else stated
        if not isinstance(name := fitted.get(option), str):
            return None
        if table.look_up(name) is None:
            warnings.append(
                f"The table lacks the fit's {option} column, {shown(name)}, so {effect}."
            )
            return None
        return name

    weights = read_weights(table, column("weights", "all rows count alike"), options, labelled)
    rows = labelled.copy()
    if weights is not None:
        weights = weights / weights.max()
        rows[labelled], weights = weights > 0, weights[weights > 0]
        if n_weightless := np.count_nonzero(labelled & ~rows):
            warnings.append(f"Rows of weight zero were left out: {n_weightless:,}.")
    groups = read_groups(table, column("groups", "the intervals may be too narrow"), options, rows)
    ordered = bool(fitted.get("ordered")) if options.ordered is None else options.ordered
    return rows, extremes.Sample.of(int(rows.sum()), weights, groups, ordered)
