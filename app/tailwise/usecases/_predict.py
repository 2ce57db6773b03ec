"""Predicting: from a table to a reply with one entry for each row."""

from typing import Any, NamedTuple

import numpy as np

from tailwise.contract.messages import (
    Notice,
    notice_fields,
)
from tailwise.contract.options import PredictOptions
from tailwise.model import Encoded, RowCounts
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
    if isinstance(data, list) and not (options.keep or model.series):
        check_prediction_size(model, len(data), options, limits)
        encoded = Encoded(model, *schema.encode_rows(data, options, limits))
    else:
        table = schema.read(data, options, limits)
        kept = table.keep(options.keep or [])
        kept_bytes = sum(column.nbytes for column in kept.values())
        check_prediction_size(model, table.n_rows, options, limits, kept_bytes)
        encoded = model.encode(table, options)
    return answer(encoded, kept, options, context)


def answer(
    encoded: Encoded, kept: dict[str, Any], options: PredictOptions, context: Context
) -> Scored:
    """Score rows that have been read. ``kept`` are the columns to carry through."""
    model = encoded.model
    check_prediction_time(model, encoded.X, options, context)
    fields, counts, about_options = predict_numbers(encoded, options, context.threads)
    notices = [*encoded.notices, *about_options]
    messages = notice_fields([*notices, *counts.notices(model)])
    reply = {"model": model.name, "version": model.version, **messages, **fields}
    if kept:
        reply["keep"] = kept
    return Scored(reply, counts, notices)


def predict_numbers(
    encoded: Encoded, options: PredictOptions, threads: int = 1
) -> tuple[dict[str, Any], RowCounts, list[Notice]]:
    """The task's fields, and those that every task has."""
    model, X, _, _, series = encoded
    scores = model.score(X, series, explain=options.explain, threads=threads)
    fields, notices = model.task.predict(scores.outputs, model.with_defaults(options))
    if series and model.series and model.series.clock.column:
        fields["forecast_time"] = model.series.clock.after(
            series.time, series.offset, series.horizon
        )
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
        fields |= model.explainer(threads).reasons(model.explainable(X, series)).to_dict()
    return fields, RowCounts.of(model, X, scores, series), notices
