"""Evaluating: a model's loss in the tail, beside the plain model's or another version's."""

from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import EvaluateOptions
from tailwise.tables import read_table, without_totals

from ._context import Context
from ._counts import RowCounts
from ._submission import Submission


def evaluate(submission: Submission, context: Context) -> dict[str, Any]:
    """The task's figures, on the labelled rows of a table."""
    data, options = submission.read(EvaluateOptions)
    model = context.find(options.model, options.version)
    table, task = without_totals(read_table(data, options, context.limits), options), model.task
    y, labelled, about_labels, _ = task.read(model.schema.target_in(table, options, options.labels))
    X, warnings = model.schema.encode(table, options)
    X, y = X[labelled], y[labelled]
    scores = model.predictor.score(X, plain=True, threads=context.threads)
    assert scores.plain_outputs is not None

    against = None
    if options.against is not None:
        other = context.find(options.model, None if options.against == "live" else options.against)
        if other.task.card_fields() != task.card_fields():
            raise InvalidInputError(
                f"Version {model.version} {task.summary()}, but version {other.version} "
                f"{other.task.summary()}; compare versions with the same classes.",
                "different_classes",
            )
        theirs, _ = other.schema.encode(table, options)
        outputs = other.predictor.score(theirs[labelled], threads=context.threads).outputs
        figures = task.evaluate(y, scores, outputs, other.with_defaults(options))
        against = {"version": other.version} | _of_baseline(figures)

    figures = task.evaluate(y, scores, scores.plain_outputs, model.with_defaults(options))
    if n_unlabelled := int(np.count_nonzero(~labelled)):
        about_labels.append(f"Rows with no label were left out: {n_unlabelled:,}.")
    warnings += [
        *about_labels,
        *RowCounts.of(model, X, scores).warnings(model),
        *figures["warnings"],
    ]
    about = {"model": model.name, "n_rows": len(X), "version": model.version}
    return about | figures | {"against": against, "warnings": warnings}


def _of_baseline(figures: dict[str, Any]) -> dict[str, Any]:
    """Turn the ``plain_`` figures into those of the version that stood in for the plain model."""
    theirs = {
        name.removeprefix("plain_"): value
        for name, value in figures.items()
        if f"plain_{name}" not in figures and name != "warnings"
    }
    if "regions" in figures:
        theirs["regions"] = {name: _of_baseline(part) for name, part in figures["regions"].items()}
    return theirs
