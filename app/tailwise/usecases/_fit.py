"""Fitting: settle the options, then train on the table."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from tailwise._errors import InvalidInputError
from tailwise._options import FitOptions, MethodOptions, parse
from tailwise._settings import Settings
from tailwise._table_options import ColumnOptions, LabelOptions
from tailwise.tables import Table, prepare

from ._card import to_model
from ._context import Context
from ._submission import Submission, as_table

# What a card records and `like` reuses. How one file was saved says nothing of the next.
_REUSED = {"target", "na", *MethodOptions.model_fields}
_REUSED |= ColumnOptions.model_fields.keys() - LabelOptions.model_fields.keys()

# Stating the first option sets aside the second, if `like` brought it.
_REPLACES = {"labels": "target", "features": "ignore", "ignore": "features"}

_READING_SHARE, _FITTING_SHARE = 0.05, 0.9


class FitPlan(NamedTuple):
    """All that a fit needs besides its table. A waiting job stores it as JSON."""

    model: str
    promote: bool
    given: dict[str, Any]
    inherited: dict[str, Any]
    declared_json: bool

    def submission(self, body: Any) -> Submission:
        return Submission(body, self.given, self.declared_json)


def stated_options(submission: Submission, context: Context) -> FitOptions:
    """Check a fit's options. Those with a value for each row are left for the fit to read."""
    options = parse(FitOptions, submission.split()[1])
    return options.model_copy(update={"labels": None, "weights": None})


def check_learners(options: FitOptions, settings: Settings) -> None:
    """Refuse learners larger than a server allows."""
    bounds = {"n_estimators": "max_trees", "max_iter": "max_trees", "n_neighbors": "max_neighbors"}
    for learner in (options.extreme, options.bulk):
        for parameter, setting in bounds.items():
            value, bound = getattr(learner, parameter, None), getattr(settings, setting)
            if value is not None and value > bound:
                raise InvalidInputError(
                    f"{parameter}={value} is above the limit of {bound:,}; "
                    f"lower it, or raise TAILWISE_{setting.upper()}.",
                    "learner_too_large",
                )


def fit(
    submission: Submission, inherited: dict[str, Any], context: Context
) -> tuple[bytes, dict[str, Any]]:
    """Train, and return the model file and its card."""
    context.report(0.0, "reading the table")
    data, stated = submission.split()
    replaced = {_REPLACES.get(name) for name, value in stated.items() if value is not None}
    options = parse(FitOptions, {k: v for k, v in inherited.items() if k not in replaced} | stated)
    table = as_table(data, options, context.limits)
    if not options.features and (displaced := _displaced(inherited, options, table)):
        options.ignore = [*(options.ignore or []), *displaced]
    training = prepare(table, options, options.labels)
    del data, stated, table

    from tailwise.extremes import TailClassifier

    schema, recorded = training.schema, _recorded(options)
    method = {name: recorded[name] for name in MethodOptions.model_fields if name in recorded}
    estimator = TailClassifier(**method, tails=schema.feature_tails, n_jobs=context.threads)
    estimator.fit(
        training.X,
        training.y,
        training.weights,
        training.groups,
        columns=schema.feature_names,
        progress=lambda share, stage: context.report(
            _READING_SHARE + _FITTING_SHARE * share, stage
        ),
    )
    context.report(_READING_SHARE + _FITTING_SHARE, "writing the model")
    fingerprint = hashlib.sha256(np.ascontiguousarray(training.X).data)
    fingerprint.update(training.y.tobytes())
    model = to_model(
        estimator,
        schema,
        recorded,
        warnings=training.warnings,
        n_unlabelled=training.n_unlabelled,
        skipped_lines=training.skipped_lines,
        fingerprint=fingerprint.hexdigest(),
    )
    return model.to_bytes(), model.card


def _displaced(inherited: dict[str, Any], options: FitOptions, table: Table) -> list[str]:
    """Columns that lost their part since the version in `like`, and must not become features."""
    parts = ("target", "weights", "groups")
    before = [inherited[part] for part in parts if inherited.get(part)]
    now = [getattr(options, part) for part in parts]
    return [name for name in before if name not in now and table.look_up(name) is not None]


def _recorded(options: FitOptions) -> dict[str, Any]:
    names = _REUSED - {"weights"} if isinstance(options.weights, list) else _REUSED
    recorded = options.model_dump(mode="json", include=names, exclude_none=True)
    for region in ("extreme", "bulk"):
        if len(recorded.get(region, ())) == 1:
            recorded[region] = recorded[region]["name"]
    return recorded
