"""Fitting: train on a table, and make the model file."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow

from tailwise import base_models
from tailwise.contract.options import FitOptions
from tailwise.model import Model, recorded
from tailwise.system.scratch import scratch
from tailwise.tables import Source, read_table
from tailwise.tasks import task_named

from ._context import Context
from ._like import columns_without_role, inherit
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
                check_base_model(sent.base_model, options.task, context)
            if plan.is_spooled:
                spool(file, data, stated, context)
            return store.jobs.get(store.jobs.submit(sent.body, file, plan._asdict(), None, base))
        existed = store.versions.has(plan.model)
        if scheduler:
            from .workers._cluster import open_cluster

            stack.enter_context(stack.enter_context(open_cluster(scheduler)).as_joblib_backend())
            context = context._replace(threads=max(2, context.threads))  # 1 means no workers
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
    # These modules import scikit-learn, which a process that only queues fits does not need.
    from tailwise.fitting import Method
    from tailwise.model import fit_model, read_training

    context.report(0.0, "reading the table")
    options, about_like = inherit(inherited, stated)
    base = None if base_file is None else _opened(base_file, inherited)
    table = read_table(data, options, context.limits)
    if not options.features and (others := columns_without_role(inherited, options, table)):
        options.ignore = [*(options.ignore or []), *others]
    method = Method.of(options, base=base, n_jobs=context.threads)
    task, rows, method = read_training(table, options, task_named(options.task), method, earlier)
    del data, table
    pyarrow.default_memory_pool().release_unused()

    def progress(share: float, stage: str) -> None:
        context.report(_READING_SHARE + _FITTING_SHARE * share, stage)

    rows = replace(rows, notices=[*about_like, *rows.notices])
    model = fit_model(task, rows, method, recorded(options), progress, as_arrays=True)
    progress(1.0, "writing the model")
    return model.to_bytes(), model.card


def check_base_model(file: bytes | Path, task: str, context: Context) -> None:
    """Refuse a file that a fit could not use, before it waits in the queue."""
    base_models.open_base_model(file).require_task(task)


def _opened(content: bytes, inherited: dict[str, Any]) -> base_models.Pretrained:
    """From the file that was sent, or else from the model file of the version in `like`."""
    if "base_model" not in inherited:
        return base_models.read_base_model(content)
    model = Model.from_bytes(content)
    return base_models.of_stored(model.predictor, model.schema, str(inherited["base_model"]))
