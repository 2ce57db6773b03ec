"""Predicting: from a table to a reply with one entry for each row."""

from typing import Any, NamedTuple

import numpy as np

from tailwise._options import Format, PredictOptions, parse
from tailwise.tables import Coded, Table

from ._context import Context
from ._model import Model
from ._submission import Data, Submission, as_table
from ._unusual import Unusual

_REGIONS = ("bulk", "extreme")


class Tally(NamedTuple):
    """Counts of rows, for watching the tail drift."""

    rows: int
    extreme: int
    expected_extreme: float
    beyond_training: int
    incomplete: int


class Scored(NamedTuple):
    """The fields of the reply, with arrays and coded columns among them."""

    reply: dict[str, Any]
    tally: Tally
    unusual: Unusual
    format: Format | None


def predict(submission: Submission, context: Context) -> Scored:
    """Score a table with the model that its options name."""
    data, stated = submission.split()
    options = parse(PredictOptions, stated)
    return score(context.find(options.model, options.version), data, options, context)


def score(model: Model, data: Data | Table, options: PredictOptions, context: Context) -> Scored:
    """Score every row, in order."""
    kept, schema = {}, model.schema
    if isinstance(data, list) and not options.keep:
        X, warnings = schema.encode_rows(data, options, context.limits)
    else:
        if isinstance(data, list):
            data = schema.read_rows(data, options, context.limits)
        table = data if isinstance(data, Table) else as_table(data, options, context.limits)
        kept = table.keep(options.keep or [])
        X, warnings = schema.encode(table, options)

    scores = model.predictor.score(X, explain=options.explain, threads=context.threads)
    unusual = Unusual.among(model, X, scores)
    tally = Tally(
        len(X),
        int(np.count_nonzero(scores.extreme)),
        len(X) * model.predictor.expected_share,
        int(np.count_nonzero(scores.beyond_training)),
        unusual.incomplete,
    )
    cutoff = model.card["cutoff"] if options.cutoff is None else options.cutoff
    reply = {
        "model": model.name,
        "version": model.version,
        "positive": model.labels[1],
        "warnings": [*warnings, *unusual.warnings(model)],
        "prediction": Coded(model.labels, scores.probability > cutoff),
        "probability": scores.probability,
        "region": Coded(_REGIONS, scores.extreme),
        "radius": scores.radius,
    }
    if kept:
        reply["keep"] = kept
    if scores.angle is not None and scores.driver is not None:
        reply |= {
            "angle_columns": model.tail_names,
            "angle": np.ascontiguousarray(scores.angle),
            "driver": Coded([None, *model.tail_names], scores.driver + 1),  # -1: there is no radius
            "beyond_training": scores.beyond_training,
            "n_missing": scores.n_missing,
        }
    return Scored(reply, tally, unusual, options.format)
