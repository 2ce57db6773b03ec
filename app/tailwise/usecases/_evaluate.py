"""Evaluating: a model's loss in the tail, beside the plain model's or another version's."""

from typing import Any

import numpy as np

from tailwise._errors import InvalidInputError
from tailwise._options import EvaluateOptions, parse
from tailwise.tables import Table

from ._context import Context
from ._model import Model
from ._submission import Submission, as_table
from ._unusual import Unusual


def evaluate(submission: Submission, context: Context) -> dict[str, Any]:
    """The κ-curve and each region's losses, on the labelled rows of a table."""
    from tailwise.extremes import risk_curve

    data, stated = submission.split()
    options = parse(EvaluateOptions, stated)
    model = context.find(options.model, options.version)
    table = as_table(data, options, context.limits)
    y, labelled, about_labels = model.schema.read_labels(table, options, options.labels)
    X, warnings = model.schema.encode(table, options)
    X = X[labelled]
    scores = model.predictor.score(X, plain=True, threads=context.threads)

    def curve(probability: Any, baseline: Any, of: Model) -> dict[str, Any]:
        cutoff = of.card["cutoff"] if options.cutoff is None else options.cutoff
        rows = y[labelled], probability, baseline, scores.radius, scores.extreme
        return {"version": of.version, "cutoff": cutoff} | risk_curve(
            *rows, cutoff=cutoff
        ).to_dict()

    against = None
    if options.against is not None:
        other = context.find(options.model, None if options.against == "live" else options.against)
        theirs = _probability_of(other, model, table, options, context)[labelled]
        against = _baseline(curve(scores.probability, theirs, other))

    reply = curve(scores.probability, scores.plain_probability, model)
    if n_unlabelled := int(np.count_nonzero(~labelled)):
        about_labels.append(f"Rows with no label were left out: {n_unlabelled:,}.")
    unusual = Unusual.among(model, X, scores).warnings(model)
    return (
        {"model": model.name, "n_rows": len(scores.radius)}
        | reply
        | {
            "against": against,
            "warnings": [*warnings, *about_labels, *unusual, *reply["warnings"]],
        }
    )


def _probability_of(
    other: Model, model: Model, table: Table, options: EvaluateOptions, context: Context
) -> Any:
    if other.labels != model.labels:
        raise InvalidInputError(
            f"Version {model.version} tells {model.labels[1]!r} from {model.labels[0]!r}, but "
            f"version {other.version} tells {other.labels[1]!r} from {other.labels[0]!r}; "
            "compare versions with the same classes.",
            "different_classes",
        )
    X, _ = other.schema.encode(table, options)
    return other.predictor.score(X, threads=context.threads).probability


def _baseline(figures: dict[str, Any]) -> dict[str, Any]:
    """Turn a curve's ``plain_`` figures into those of the version that stood in for it."""
    shared = {"version", "cutoff", "kappa", "n", "gain", "gain_interval"}
    theirs = {
        name.removeprefix("plain_"): value
        for name, value in figures.items()
        if name in shared or name.startswith("plain_")
    }
    if "regions" in figures:
        theirs["regions"] = {name: _baseline(part) for name, part in figures["regions"].items()}
    return theirs
