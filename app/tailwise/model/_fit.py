"""From a training table to a model with its card."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tailwise import base_models
from tailwise.contract.evidence import Importance
from tailwise.contract.messages import notice_fields, verdict_fields
from tailwise.contract.options import FitOptions
from tailwise.contract.replies import Inferred
from tailwise.core.arrays import Floats
from tailwise.core.margins import SIDES
from tailwise.core.outliers import Outliers
from tailwise.core.overlap import Digest
from tailwise.core.shapley import Explainer
from tailwise.fitting import (
    Method,
    Sample,
    TrainingRows,
    about_training,
    check_weights,
    prediction_threads,
    serial_blas,
)
from tailwise.runtime import export
from tailwise.series import SeriesTable, prepare_series
from tailwise.system.progress import Progress
from tailwise.tables import Table, TableTask, TrainingTable, prepare
from tailwise.tasks import Fit, Task, predictor_of

from ._backtest import backtest
from ._bins import Bins
from ._card import fingerprint, make_card, with_inferred
from ._model import Model


def read_training(
    table: Table,
    options: FitOptions,
    kind: TableTask[Task],
    method: Method,
    earlier: Mapping[str, Any] | None = None,
    frame: Any = None,
) -> tuple[Task, TrainingTable, Method]:
    """The target, the rows as numbers, and the method with any base model placed on those.

    ``earlier`` is what earlier versions have settled. ``frame`` is the data frame that the table
    was read from, if the base model is to be given that.
    """
    base = method.base
    if options.horizon:
        return *prepare_series(table, options, kind, method.seed or 0, earlier, bool(base)), method
    match, inputs = base_models.match_table(base, table, options, frame) if base else (None, None)
    if match and frame is not None:
        options = base_models.with_text_as_categories(table, options, match.columns)
    arranging = method.ordered, method.seed or 0, inputs, earlier
    task, training = prepare(table, options, options.labels, kind, *arranging, method.is_auto)
    if match:
        features = [training.last_features[j] if j in (inputs or ()) else -1 for j in match.columns]
        base = base.placed(features, match.notices)
        if frame is not None:
            scorer = base_models.FrameClassifier.of(
                base.scorer, frame, table, match.columns, training
            )
            base = replace(base, scorer=scorer)
    return task, training, replace(method, base=base)


def fit_model(
    task: Task,
    table: TrainingTable,
    method: Method,
    stated: dict[str, Any],
    progress: Progress,
    as_arrays: bool = False,
) -> Model:
    """Fit, and make the card. ``stated`` are the options that were ``recorded``.

    The model keeps scikit-learn's learners, unless it is wanted ``as_arrays``.
    """
    progress(0.0, "ranking the columns")
    with serial_blas():
        rows = _training_rows(task, table, method)
        fit = task.fit(rows, table.y, method, progress)
        series = table.series if isinstance(table, SeriesTable) else None
        columns = table.served
        if series and rows.series:
            columns = [*rows.series.identity(series.clock.column is not None).T]
        digest = Digest.of(columns, task.digest_bytes)
        predictor = replace(
            predictor_of(fit.rows, fit.regions), digest=digest, adjustment=fit.adjustment
        )
        predictor = export(predictor) if as_arrays else predictor
        model = Model(predictor, table.schema, fit.task, {}, series=series)
        importance = _importance(model, fit) if method.fit_bulk else None
        evidence = fit.evidence | {"importance": importance}
        held_out = _held_out_outputs(model, fit)
        evidence |= _backtest(model, fit, table, held_out) if series else {}
    if reader := predictor.frame_reader:  # the model must not keep the training rows
        predictor = predictor.with_scorers({reader: replace(reader, frame=None)})
    progress(1.0, "fitted")

    inferred, positive = table.inferred, fit.task.card_fields()["positive"]
    if positive is not None and "positive" not in stated:
        inferred = inferred | {"positive": positive}
    about_outliers = rows.outliers.notices(are_replaced=method.is_auto)
    about_fit = [*fit.notices, *about_training(fit.rows, fit.regions)]
    card = make_card(
        predictor,
        table.schema,
        fit.task,
        fit.decision,
        n_rows=len(table.X),
        n_unlabelled=table.n_unlabelled,
        skipped_lines=[*table.skipped_lines],
        method=method.method,
        k=int(fit.regions.k),
        options=with_inferred(stated, inferred, task) | dict(fit.options),
        inferred={name: inferred[name] for name in Inferred.__annotations__ if name in inferred},
        evidence=evidence,
        **(series.card_fields() if series else {}),
        fingerprint=fingerprint(table.X, table.y),
        **notice_fields([*table.notices, *about_outliers, *about_fit]),
    )
    extreme = fit.rows.rows.radius > predictor.threshold
    bins = Bins.of(table, card, fit.task, held_out, extreme) if method.fit_bulk else None
    return Model(predictor, table.schema, fit.task, card, series=series, bins=bins)


def _training_rows(task: Task, table: TrainingTable, method: Method) -> TrainingRows:
    X, y = table.X, table.y.astype(np.float64) if task.needs_target else None
    numbers = {j: name for j, name in table.origin.numbers.items() if j not in table.roles.values()}
    outliers = Outliers.of(X, y, task.is_numeric, table.origin._replace(numbers=numbers))
    signs = np.array(table.monotone)
    return TrainingRows(
        X=outliers.replaced(X) if method.is_auto else X,
        outliers=outliers,
        roles=table.roles,
        served={j: x for j, x in enumerate(table.served) if not np.may_share_memory(x, X)},
        weights=None if table.weights is None else check_weights(table.weights, len(X)),
        groups=table.groups,
        series=table.rows if isinstance(table, SeriesTable) else None,
        names=table.names,
        sides=np.array([SIDES[side] for side in table.sides]),
        norm=method.norm,
        is_auto=method.is_auto,
        ordered=table.ordered,
        seed=method.seed,
        monotone=signs if signs.any() else None,
    )


def _importance(model: Model, fit: Fit) -> Importance | None:
    explainer, rows = model.explainer(), fit.rows.rows

    def score(X: Floats) -> Floats:
        with prediction_threads(X.size):
            return explainer.score(X)

    X = model.explainable(rows.given, fit.rows.series)
    ranker = Explainer(explainer.baseline, score, model.task.ranked)
    return ranker.importance(X, rows.radius > model.predictor.threshold)


def _held_out_outputs(model: Model, fit: Fit) -> Floats:
    """The outputs for a random sample of held-out rows, as the task takes them."""
    predictor, task = model.predictor, model.task
    if not (held := fit.regions.held_out.predictions):
        return np.empty((0, task.n_outputs)) if fit.held_out is None else fit.held_out
    rows = fit.rows.rows.take(scored := held.rows[held.uniform])
    outputs = predictor.adjusted(held.routed[held.uniform], rows, rows.radius > predictor.threshold)
    if not (series := fit.rows.series and fit.rows.series.take(scored)):
        return outputs
    return task.placed(outputs, series.calibrated(task.surprises(outputs, series)))


def _backtest(model: Model, fit: Fit, table: TrainingTable, outputs: Floats) -> dict[str, Any]:
    """The evidence's backtest, and its verdict with the findings of that after the first."""
    if not ((held := fit.regions.held_out.predictions) and fit.rows.series):
        return {"backtest": None}
    series = fit.rows.series.take(scored := held.rows[held.uniform])
    sample = Sample.of(len(table.X), table.weights, ordered=True).take(scored)
    options = {"n_rows": len(table.X), "cutoff": fit.decision}
    found, findings = backtest(model, series, sample, outputs, options, fit.evidence["overall"])
    first, *others = fit.evidence["findings"]
    return {"backtest": found} | verdict_fields(first, *findings, *others)
