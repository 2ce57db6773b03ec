"""Fitting: train on a table, and make the model file."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow

from tailwise import base_models, runtime
from tailwise.contract.options import BASE_OPTIONS, FitOptions, MethodOptions, foreign_options
from tailwise.core.overlap import Digest
from tailwise.system.scratch import scratch
from tailwise.tables import Source, prepare, read_table
from tailwise.tasks import task_named, to_model

from ._base_model import check_base_model, opened
from ._context import Context
from ._fingerprint import fingerprint
from ._like import displaced, inherit, recorded
from ._plan import FitPlan, plan_fit, spool
from ._store import Store
from ._submission import Submission

# A model file, and its card.
Fitted = tuple[bytes, dict[str, Any]]

_READING_SHARE, _FITTING_SHARE = 0.05, 0.9


def fit_here(store: Store, sent: Submission, scheduler: str | None, context: Context) -> Any:
    """Fit in this process and give the card; or else leave a job for a server on the same store."""
    data, stated = sent.split(FitOptions)
    plan, options, base = plan_fit(store, sent, stated)
    with ExitStack() as stack:
        if not options.wait:
            file = stack.enter_context(scratch())
            if sent.base_model is not None:
                check_base_model(sent.base_model, context)
            if plan.is_spooled:
                spool(file, data, stated, context)
            return store.jobs.get(store.jobs.submit(sent.body, file, plan.to_dict(), None, base))
        existed = store.versions.has(plan.model)
        if scheduler:
            from .workers._cluster import open_cluster

            stack.enter_context(stack.enter_context(open_cluster(scheduler)).as_joblib_backend())
            context = context._replace(threads=max(2, context.threads))  # one would stay here
        content, card = fit(data, stated, base, plan.inherited, context, plan.earlier)
    return store.models.add(plan.model, content, card, plan.promote, must_exist=existed)


def fit_job(plan: FitPlan, file: Path, context: Context) -> Fitted:
    """Run a fit that waited in the queue."""
    return fit(*plan.unpack(file, context.limits), plan.inherited, context, plan.earlier)


def fit(
    data: Source,
    stated: dict[str, Any],
    base_file: bytes | None,
    inherited: dict[str, Any],
    context: Context,
    earlier: dict[str, Any] | None = None,
) -> Fitted:
    """Train with the stated options, over those of `like` and what ``earlier`` fits settled."""
    context.report(0.0, "reading the table")
    options, warnings = inherit(inherited, stated)
    base = None if base_file is None else opened(base_file, inherited)
    table = read_table(data, options, context.limits)
    if not options.features and (others := displaced(inherited, options, table)):
        options.ignore = [*(options.ignore or []), *others]
    match, inputs = base_models.match_table(base, table, options) if base else (None, None)
    task, rows = prepare(
        table,
        options,
        options.labels,
        task_named(options.task),
        options.ordered,
        options.seed,
        inputs,
        earlier,
        chooses_sides=options.method == "auto",
    )
    del data, table
    pyarrow.default_memory_pool().release_unused()

    schema, arranged, inferred = rows.schema, rows.arrangement, rows.inferred
    if options.positive is None and (positive := task.card_fields()["positive"]) is not None:
        inferred = inferred | {"positive": positive}
    used = recorded(options, inferred)
    method = {name: used[name] for name in MethodOptions.model_fields if name in used}
    if base and match:
        columns = [rows.last_features[j] for j in match.columns]
        method["base_model"] = base.placed(columns, match.warnings)
    by_column = {"tails": schema.feature_tails, "monotone": rows.monotone}
    method |= {k: v for k, v in by_column.items() if k not in foreign_options(options.task)}
    estimator = task.estimator(**method, n_jobs=context.threads)
    estimator._origin = rows.origin

    def progress(share: float, stage: str) -> None:
        context.report(_READING_SHARE + _FITTING_SHARE * share, stage)

    arrays = rows.X, rows.y, rows.weights, arranged.groups
    estimator.fit(*arrays, columns=schema.feature_names, progress=progress)
    progress(1.0, "writing the model")
    used |= {name: value for name, value in estimator.options_.items() if name in BASE_OPTIONS}
    estimator.inferred_ = inferred
    estimator._digest = Digest.of(rows.served, estimator._digest_bytes)
    model = to_model(estimator, runtime.export(estimator), schema, task.fitted(estimator), used)
    model.card["warnings"][:0] = [*warnings, *rows.warnings, *arranged.notes, *rows.doubts]
    model.card.update(n_unlabelled=rows.n_unlabelled, skipped_lines=rows.skipped_lines)
    model.card["fingerprint"] = fingerprint(rows.X, rows.y)
    geometry = model.predictor.geometry
    X = np.clip(rows.X, *geometry.limits, out=rows.X)  # an outlier would decide the importance
    extreme = geometry.place(X).radius > model.predictor.threshold
    model.card["evidence"]["importance"] = model.explainer().importance(X, extreme)
    return model.to_bytes(), model.card
