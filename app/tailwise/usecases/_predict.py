"""Predicting: from a table to a reply with one entry for each row."""

from typing import Any, NamedTuple

import numpy as np

from tailwise.contract.messages import Notice, counted, notice, notice_fields
from tailwise.contract.options import PredictOptions
from tailwise.model import Encoded, RowCounts
from tailwise.runtime import Scores
from tailwise.tables import Coded, Source, Table, ids_of_rows, read_ids

from ._context import Context
from ._cost import check_prediction_size, check_prediction_time

_REGIONS = ("bulk", "extreme")


class Scored(NamedTuple):
    """The fields of a ``Prediction``, with arrays and coded columns among them."""

    reply: dict[str, Any]
    counts: RowCounts
    other_notices: list[Notice]  # those that the counts do not give
    encoded: Encoded
    scores: Scores
    ids: list[str]  # of every row if they are to be recorded, and else of none
    counts_for_drift: bool


def predict(data: Source, options: PredictOptions, context: Context) -> Scored:
    """Score every row, in order, with the model that the options name."""
    return answer(*read_rows(data, options, context), options, context)


def read_rows(
    data: Source, options: PredictOptions, context: Context
) -> tuple[Encoded, dict[str, Any], list[str]]:
    """The rows as the model takes them, and what is ``carried`` beside them."""
    model = context.find(options.model, options.version)
    schema, limits = model.schema, context.limits
    if isinstance(data, list) and not (options.keep or model.series):
        ids = [] if options.id is None else ids_of_rows(data, options.id, options.columns)
        if ids is not None:
            check_prediction_size(model, len(data), options, limits)
            return model.encode_values(*schema.values_of_rows(data, options, limits)), {}, ids
    table = schema.read(data, options, limits)
    kept, ids = carried(table, options)
    kept_bytes = sum(column.nbytes for column in kept.values())
    check_prediction_size(model, table.n_rows, options, limits, kept_bytes)
    return model.encode(table, options), kept, ids


def carried(table: Table, options: PredictOptions) -> tuple[dict[str, Any], list[str]]:
    """The columns to give back, and any ids to record the rows under."""
    return table.keep(options.keep or []), [] if options.id is None else read_ids(table, options.id)


def answer(
    encoded: Encoded,
    kept: dict[str, Any],
    ids: list[str],
    options: PredictOptions,
    context: Context,
    scores: Scores | None = None,
) -> Scored:
    """Score rows that have been read, unless their ``scores`` are given."""
    model = encoded.model
    check_prediction_time(model, encoded.X, options, context)
    fields, scores, about_options = predict_numbers(encoded, options, context.threads, scores)
    counts = RowCounts.of(model, encoded.X, scores, encoded.series)
    notices = [*encoded.notices, *about_options]
    if len(ids) > 1 and len(set(ids)) < len(ids):
        notices += _about_repeats([*filter(None, ids)], str(options.id))
    messages = notice_fields([*notices, *counts.notices(model)])
    reply = {"model": model.name, "version": model.version, **messages, **fields}
    if kept:
        reply["keep"] = kept
    return Scored(reply, counts, notices, encoded, scores, ids, options.drift)


def predict_numbers(
    encoded: Encoded, options: PredictOptions, threads: int = 1, scores: Scores | None = None
) -> tuple[dict[str, Any], Scores, list[Notice]]:
    """The task's fields, and those that every task has."""
    model, X, _, _, series, _ = encoded
    if scores is None:
        is_recorded = options.id is not None
        scores = model.score(X, series, explain=options.explain, plain=is_recorded, threads=threads)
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
    return fields, scores, notices


def _about_repeats(ids: list[str], column: str) -> list[Notice]:
    n_repeats = len(ids) - len(set(ids))
    text = (
        f"An id comes again in {counted(n_repeats, 'row')}, and only its last prediction is "
        "recorded; name a column that tells the rows apart."
    )
    return [notice("repeated_ids", text, [column], ["id"])] if n_repeats else []
