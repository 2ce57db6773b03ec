"""Evaluating: whether a model is any good on new rows, and whether another version is better."""

from typing import Any

import numpy as np

from tailwise import fitting
from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import shown
from tailwise.contract.options import EvaluateOptions
from tailwise.core.arrays import Flags, Floats
from tailwise.core.dependence import Observations
from tailwise.core.origin import Origin
from tailwise.core.overlap import training_rows
from tailwise.tables import (
    TargetColumn,
    read_table,
    without_codes,
    without_totals,
)
from tailwise.tasks import Answers, Model, Overlap, require_one_target

from ._context import Context
from ._counts import RowCounts
from ._fingerprint import fingerprint
from ._like import stated_in
from ._sampling import arrangement_of, weights_of
from ._submission import Submission


def evaluate(submission: Submission, context: Context) -> dict[str, Any]:
    """The task's figures, on the labelled rows of a table."""
    data, options = submission.read(EvaluateOptions)
    model = context.find(options.model, options.version)
    other = None if options.against is None else _other(model, options, context)
    table, task = without_totals(read_table(data, options, context.limits), options), model.task
    asked = model.with_defaults(options)
    column = model.schema.target_in(table, options, options.labels)
    stated = options.na, stated_in(model.card).get("na")
    column, about_codes = without_codes(column, task.knows, stated)
    y, labelled, about_rows, *_ = task.read(column, asked)
    about_rows += about_codes
    if n_unlabelled := int(np.count_nonzero(~labelled)):
        about_rows.append(f"Rows with no label were left out: {n_unlabelled:,}.")
    weights, rows = weights_of(model, table, options, labelled, about_rows)
    versions = [model] if other is None else [model, other]
    encoded = [version.schema.encode(table, options) for version in versions]
    tables = [X for X, _ in encoded]
    pairs = zip(versions, tables, strict=True)
    overlap = Overlap.of([(v.version, _training_rows(v, X, y, labelled, rows)) for v, X in pairs])
    rows[rows] = overlap.kept
    observed = Observations([*tables[0][rows].T], y[rows].astype(np.float64))
    arranged = arrangement_of(model, column, table, options, rows, observed, about_rows)
    scored = np.flatnonzero(rows)[arranged.order]
    weights = None if weights is None else weights[scored]
    sample = fitting.Sample.of(len(scored), weights, arranged.groups, arranged.ordered)

    def answer(version: Model, X: Floats) -> tuple[Answers, RowCounts]:
        scores = version.predictor.score(X, plain=True, threads=context.threads)
        assert scores.plain_outputs is not None
        found = scores.outputs, scores.plain_outputs, scores.radius, scores.extreme
        origin = Origin(version.schema.number_features, column.name, table.place, scored)
        asked = version.with_defaults(options)
        answers = Answers(version.version, version.task, *found, asked, X, origin)
        return answers, RowCounts.of(version, X, scores)

    ours, counts = answer(model, tables[0][scored])
    theirs = None if other is None else answer(other, tables[1][scored])[0]
    figures = task.evaluate(y[scored], sample, ours, theirs)
    inputs = [] if options.labels is not None else versions
    leaks = [warning for version in inputs for warning in _about_target_as_input(version, column)]
    warnings = [*dict.fromkeys(leaks), *encoded[0][1], *about_rows, *counts.warnings(model)]
    warnings += [
        f"Version {version.version} keeps no digest of its training rows, so some may have gone "
        "unnoticed; the comparison is fair only if it has seen none of these rows."
        for version in versions
        if other and version.predictor.digest is None
    ]
    about = {"model": model.name, "n_rows": len(scored), "version": model.version}
    return overlap.added_to(about | figures | {"warnings": [*warnings, *figures["warnings"]]})


def _training_rows(version: Model, X: Floats, y: Any, labelled: Flags, rows: Flags) -> Flags:
    """Which of the ``rows`` the version was fitted on."""
    if fingerprint(X[labelled], y[labelled]) == version.card["fingerprint"]:
        return rows[rows]
    predictor, n_trained = version.predictor, version.card["n_rows"]
    return training_rows(X[rows], predictor.digest, predictor.geometry.margins, n_trained)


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
    require_one_target(model, other)
    return other
