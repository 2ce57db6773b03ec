"""Evaluating: whether a model is any good on new rows, and whether another version is better."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, notice, notice_fields, shown, verdict_fields
from tailwise.contract.options import EvaluateOptions, OutcomeOptions
from tailwise.core.arrays import Flags, Integers
from tailwise.core.dependence import Observations
from tailwise.core.forecasts import SeriesRows
from tailwise.core.origin import Origin
from tailwise.core.outliers import Outliers
from tailwise.core.overlap import beyond_chance, training_rows
from tailwise.fitting import Sample
from tailwise.runtime import Scores
from tailwise.tables import Table, TargetColumn, about_unlabelled, fold_name, without_codes
from tailwise.tasks import Answers, LabelledRows

from ._backtest import backtest
from ._card import fingerprint, stated_in
from ._counts import RowCounts
from ._model import Encoded, Model
from ._overlap import UNFAIR, Overlap
from ._sampling import arrangement_of, in_time_order, weights_of


def evaluate(
    table: Table, options: EvaluateOptions, versions: Sequence[Encoded], threads: int = 1
) -> dict[str, Any]:
    """Judge the first version on the table's labelled rows, beside any second one."""
    model, X, about_reading, _, series, _ = versions[0]
    task, notices = model.task, [*about_reading]
    if series:
        column, y, labelled = _outcomes(model, series, table, options)
    else:
        column, y, labelled = read_targets(model, table, options, notices)
    weights, rows = weights_of(model, table, options, labelled, notices)

    overlap = Overlap.of([(v.model.version, _seen(v, y, labelled, rows)) for v in versions])
    rows[rows] = overlap.kept
    if series:
        arranged = in_time_order(series.take(rows))
    else:
        observed = Observations([*X[rows].T], y[rows].astype(np.float64))
        arranged = arrangement_of(model, column, table, options, rows, observed, notices)
    scored = np.flatnonzero(rows)[arranged.order]
    weights = None if weights is None else weights[scored]
    sample = Sample.of(len(scored), weights, arranged.groups, arranged.ordered)

    # A detector's anomalies are meant to be outliers.
    numbers = model.schema.number_features if task.needs_target and not series else {}
    places = series.end_row[scored] if series else scored
    origin, X, y = Origin(numbers, column.name, table.place, places), X[scored], y[scored]
    outliers = Outliers.of(X, y.astype(np.float64), task.is_numeric, origin)
    (ours, scores), *rival = (_answers(each, scored, options, threads) for each in versions)
    counts = RowCounts.of(model, X, scores, ours.series)
    figures, findings, about_figures = task.evaluate(
        LabelledRows(X, y, sample, outliers), ours, rival[0][0] if rival else None
    )
    if ours.series:
        answered = ours.series, sample, ours.outputs, ours.options, figures["overall"]
        figures["backtest"], about_backtest = backtest(model, *answered)
        findings = [*findings, *about_backtest]
    if overlap.is_unfair:
        findings, figures["against"]["better"] = [UNFAIR], None

    unfair = [*overlap.notices, *_about_versions([each.model for each in versions], table, column)]
    notices = [*unfair, *notices, *counts.notices(model), *outliers.notices(), *about_figures]
    about = {"version": model.version, "n_rows": len(scored)}
    return about | verdict_fields(*findings) | figures | notice_fields(notices)


def read_targets(
    model: Model, table: Table, options: EvaluateOptions | OutcomeOptions, notices: list[Notice]
) -> tuple[TargetColumn, Any, Flags]:
    """The target's column, its values as the task reads them, and the rows that have one."""
    column = model.schema.target_in(table, options, options.labels)
    stated = options.na, stated_in(model.card).get("na")
    column, about_codes = without_codes(column, model.task.knows, stated)
    y, labelled, about_target, *_ = model.task.read(column, model.with_defaults(options))
    notices += [*about_target, *about_codes, *about_unlabelled(int(np.sum(~labelled)))]
    return column, y, labelled


def _outcomes(
    model: Model, rows: SeriesRows, table: Table, options: EvaluateOptions
) -> tuple[TargetColumn, Any, Flags]:
    """As ``read_targets``, for a series, whose later rows hold the outcomes."""
    series = model.series
    assert series
    own = {"target": series.target, "time": series.clock.column, "groups": None, "labels": None}
    for name, fitted in own.items():
        given = getattr(options, name)
        if given and not (fitted and fold_name(given) == fold_name(fitted)):
            raise InvalidInputError(
                f"A forecast is judged by the later rows of its own series; leave out `{name}`.",
                "invalid_option",
            )
    if not (labelled := ~np.isnan(rows.outcome)).any():
        raise InvalidInputError(
            f"No row has its outcome, {counted(series.horizon, 'step')} later, in the table; send "
            "a longer stretch of the series.",
            "missing_labels",
        )
    j = model.schema.positions(table, [])[model.schema.columns.index(series.target)]
    y = rows.outcome if model.task.is_numeric else rows.outcome == 1
    return TargetColumn(table, j, []), y, labelled


def require_comparable(model: Model, other: Model) -> None:
    """Refuse versions of different tasks, classes or targets. A list of labels has no name."""
    ours, theirs = ((each.task.name, each.task.card_fields()) for each in (model, other))
    if ours != theirs:
        raise InvalidInputError(
            f"Version {model.version} {model.task.summary()}, but version {other.version} "
            f"{other.task.summary()}; compare versions with the same task and classes.",
            "different_classes",
        )
    outcomes = {s and (s.horizon, s.aggregate) for s in (model.series, other.series)}
    if len(outcomes) > 1:
        raise InvalidInputError(
            "The versions differ in `horizon` or `aggregate`; compare versions that forecast the "
            "same outcome.",
            "different_targets",
        )
    first, second = model.schema.target, other.schema.target
    if first and second and fold_name(first) != fold_name(second):
        raise InvalidInputError(
            f"One version predicts {shown(first)} and the other {shown(second)}; compare versions "
            "with the same target.",
            "different_targets",
        )


def _seen(version: Encoded, y: Any, labelled: Flags, rows: Flags) -> Flags:
    """Which of the ``rows`` the version was fitted on."""
    model, X = version.model, version.X
    if model.series and (digest := model.predictor.digest):
        return beyond_chance(version.in_digest()[rows], digest.chance, model.card["n_rows"])
    if fingerprint(X[labelled], y[labelled]) == model.card["fingerprint"]:
        return rows[rows]
    predictor, n_trained = model.predictor, model.card["n_rows"]
    return training_rows(X[rows], predictor.digest, predictor.geometry.margins, n_trained)


def _answers(
    version: Encoded, scored: Integers, options: EvaluateOptions, threads: int
) -> tuple[Answers, Scores]:
    model, series = version.model, version.series
    if series:  # a forecast follows the errors of earlier rows, whether or not those are scored
        whole = model.score(version.X, series, plain=True, threads=threads)
        scores = Scores._make(None if part is None else part[scored] for part in whole)
    else:
        scores = model.predictor.score(version.inputs[scored], plain=True, threads=threads)
    assert scores.plain_outputs is not None
    found = scores.outputs, scores.plain_outputs, scores.radius, scores.extreme
    asked, series = model.with_defaults(options), series and series.take(scored)
    return Answers(model.version, model.task, *found, asked, series), scores


def _about_versions(models: list[Model], table: Table, target: TargetColumn) -> Iterator[Notice]:
    """What else could make a version's figures too good."""
    for model in models:
        # A detector that was fitted on a labelled table takes the labels as one more column.
        is_input = target.table is table and target.j in map(table.look_up, model.schema.columns)
        if is_input and not model.series:
            text = (
                f"The target {shown(target.name)} is an input of version {model.version}, so its "
                "figures are too good; refit with that column in `ignore`."
            )
            yield notice("leakage", text, [target.name], ["ignore"])
        if len(models) > 1 and model.predictor.digest is None:
            text = (
                f"Version {model.version} keeps no digest of its training rows, so some may have "
                "gone unnoticed; the comparison is fair only if it has seen none of these rows."
            )
            yield notice("no_digest", text)
