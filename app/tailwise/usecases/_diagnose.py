"""Questions about a table, a loss or a model file that change nothing."""

from typing import Any

import numpy as np

from tailwise import losses, series, tables, tasks
from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    notice,
    notice_fields,
)
from tailwise.contract.options import (
    FitOptions,
    InspectOptions,
    LossRatioOptions,
    MarginPathOptions,
    ReturnLevelOptions,
    parse,
    require_own_options,
)
from tailwise.contract.table_options import ColumnOptions
from tailwise.model import Model
from tailwise.tasks import Binary

from ._context import Context
from ._submission import Submission


def inspect(submission: Submission, context: Context) -> dict[str, Any]:
    """Each column's type, and how a fit would use it."""
    data, options = submission.read(InspectOptions)
    table = tables.read_table(data, options, context.limits)
    problems = []
    try:
        require_own_options(options.task, options.model_dump(exclude_none=True))
    except InvalidInputError as error:  # like all that would stop a fit, it is only reported
        problems.append(notice(error.code, error.message))
    kind = tasks.task_named(options.task)
    if problems or not options.horizon:
        return tables.inspect(table, options, kind, problems, options.ordered)
    inferred: dict[str, Any] = {}
    try:  # a forecast has its own notices, and its own way to find the time
        stated = FitOptions(**options.model_dump())
        _, found = series.prepare_series(table, stated, kind, 0, None, False)
        problems, inferred, options.time = found.notices, found.inferred, found.series.clock.column
    except InvalidInputError as error:
        problems.append(notice(error.code, error.message))
    report = tables.inspect(table, options, kind)
    inferred |= {k: v for k, v in report["inferred"].items() if k in ("positive", "na")}
    return report | {"inferred": inferred} | notice_fields(problems)


def card_in(upload: Submission, context: Context) -> dict[str, Any]:
    """Check an uploaded model file, and give its card."""
    return Model.from_bytes(upload.content(), context.limits.max_unpacked_bytes).card


def loss_ratio(stated: dict[str, Any], context: Context) -> dict[str, Any]:
    """The ratio ℓ(at)/ℓ(t) of a named loss, a tabulated one, or that of a stored model."""
    options = parse(LossRatioOptions, stated)
    if options.model is None and options.version is None:
        loss = options.model_dump(include={"loss", "df", "values"}, exclude_none=True)
        return losses.loss_ratio(**loss, a=options.a, t=options.t).to_dict()

    if (options.loss, options.df, options.values) != (None, None, None):
        raise InvalidInputError("Give either a model or a loss, not both.", "invalid_option")
    model = context.find(options.model or "default", options.version)
    found = model.predictor.losses
    if not found:
        raise InvalidInputError(
            f"The model {model.name!r} has no margin learner, so it has no loss to trace; "
            "use /evaluate to see how it does in the tail.",
            "no_margin_learner",
        )
    region = "extreme" if "extreme" in found else "bulk"
    name, df = found[region]
    ratio = losses.loss_ratio(
        name, df=df if name == "student_t" else None, a=options.a, t=options.t
    )
    return {"model": model.name, "version": model.version, "region": region} | ratio.to_dict()


def margin_path(submission: Submission, context: Context) -> dict[str, Any]:
    """The regularised solutions as λ falls, beside the max-margin hyperplane."""
    data, options = submission.read(MarginPathOptions)
    columns = ColumnOptions(**options.model_dump(include=set(ColumnOptions.model_fields)))
    table = tables.read_table(data, options, context.limits)
    task, training = tables.prepare(table, columns, options.labels, Binary)
    names = list(training.schema.feature_names)
    if (missing := np.isnan(training.X).any(axis=0)).any():
        raise InvalidInputError(
            f"The column {names[missing.argmax()]!r} has missing values, and a margin needs "
            "complete rows; fill them in, or `ignore` the column.",
            "missing_values",
        )
    arguments = {"loss", "df", "p", "lambdas", "intercept"}
    path = losses.margin_path(
        training.X, training.y, **options.model_dump(include=arguments, exclude_none=True)
    ).to_dict()
    return path | {
        "columns": names,
        "classes": [task.negative, task.positive],
        **notice_fields([*training.notices, *path["notices"]]),
    }


def return_levels(submission: Submission, context: Context) -> dict[str, Any]:
    """The level that a column passes once in so many years."""
    data, options = submission.read(ReturnLevelOptions)
    return series.report_levels(tables.read_table(data, options, context.limits), options)
