"""Predicting: from a table to a reply with one entry for each row."""

from typing import Any, NamedTuple

import numpy as np

from tailwise.contract.messages import (
    Notice,
    notice_fields,
)
from tailwise.contract.options import PredictOptions
from tailwise.core.arrays import Floats
from tailwise.model import Model, RowCounts
from tailwise.tables import Coded, Source

from ._context import Context
from ._cost import check_prediction_size, check_prediction_time

_REGIONS = ("bulk", "extreme")


class Scored(NamedTuple):
    """The fields of a ``Prediction``, with arrays and coded columns among them."""

    reply: dict[str, Any]
    counts: RowCounts
    other_notices: list[Notice]  # those that the counts do not give


def predict(data: Source, options: PredictOptions, context: Context) -> Scored:
    """Score every row, in order, with the model that the options name."""
    model = context.find(options.model, options.version)
    kept, schema, limits = {}, model.schema, context.limits
    if isinstance(data, list) and not options.keep:
        check_prediction_size(model, len(data), options, limits)
        X, notices = schema.encode_rows(data, options, limits)
    else:
        table = schema.read(data, options, limits)
        kept = table.keep(options.keep or [])
        kept_bytes = sum(column.nbytes for column in kept.values())
        check_prediction_size(model, table.n_rows, options, limits, kept_bytes)
        X, notices = schema.encode(table, options)
    check_prediction_time(model, X, options, context)
    fields, counts, about_options = predict_numbers(model, X, options, context.threads)
    notices = [*notices, *about_options]
    messages = notice_fields([*notices, *counts.notices(model)])
    reply = {"model": model.name, "version": model.version, **messages, **fields}
    if kept:
        reply["keep"] = kept
    return Scored(reply, counts, notices)


def predict_numbers(
    model: Model, X: Floats, options: PredictOptions, threads: int = 1
) -> tuple[dict[str, Any], RowCounts, list[Notice]]:
    """The task's fields, and those that every task has."""
    scores = model.predictor.score(X, explain=options.explain, threads=threads)
    fields, notices = model.task.predict(scores.outputs, model.with_defaults(options))
    fields["region"], fields["radius"] = Coded(_REGIONS, scores.extreme), scores.radius
    if scores.angle is not None and scores.driver is not None:
        fields |= {
            "angle_columns": model.tail_names,
            "angle": np.ascontiguousarray(scores.angle),
            "driver": Coded([None, *model.tail_names], scores.driver + 1),  # -1: there is no radius
            "beyond_training": scores.beyond_training,
            "n_missing": scores.n_missing,
        }
    if options.reasons:
        fields |= model.explainer(threads).reasons(X).to_dict()
    return fields, RowCounts.of(model, X, scores), notices
