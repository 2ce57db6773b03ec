"""Evaluating: whether a model is any good on new rows, and whether another version is better."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice, notice_fields, shown, verdict_fields
from tailwise.contract.options import EvaluateOptions
from tailwise.core.arrays import Flags, Floats
from tailwise.core.dependence import Observations
from tailwise.core.origin import Origin
from tailwise.core.outliers import Outliers
from tailwise.core.overlap import training_rows
from tailwise.fitting import Sample
from tailwise.runtime import Scores
from tailwise.tables import Table, TargetColumn, about_unlabelled, fold_name, without_codes
from tailwise.tasks import Answers, LabelledRows

from ._card import fingerprint, stated_in
from ._counts import RowCounts
from ._model import Model
from ._overlap import UNFAIR, Overlap
from ._sampling import arrangement_of, weights_of


class Encoded(NamedTuple):
    """A version, every row of a table as it encodes them, and the notices of that reading.

    ``given`` is X as the predictor takes it, if that differs.
    """

    model: Model
    X: Floats
    notices: list[Notice]
    given: Floats | None = None

    @property
    def inputs(self) -> Floats:
        """The rows for the model's predictor."""
        return self.X if self.given is None else self.given


def evaluate(
    table: Table, options: EvaluateOptions, versions: Sequence[Encoded], threads: int = 1
) -> dict[str, Any]:
    """Judge the first version on the table's labelled rows, beside any second one."""
    model, X, about_reading, _ = versions[0]
    rival = versions[1] if len(versions) > 1 else None
    task, notices = model.task, [*about_reading]
    column = model.schema.target_in(table, options, options.labels)
    stated = options.na, stated_in(model.card).get("na")
    column, about_codes = without_codes(column, task.knows, stated)
    y, labelled, about_target, *_ = task.read(column, model.with_defaults(options))
    notices += [*about_target, *about_codes, *about_unlabelled(int(np.sum(~labelled)))]
    weights, rows = weights_of(model, table, options, labelled, notices)

    overlap = Overlap.of([(v.model.version, _seen(v, y, labelled, rows)) for v in versions])
    rows[rows] = overlap.kept
    observed = Observations([*X[rows].T], y[rows].astype(np.float64))
    arranged = arrangement_of(model, column, table, options, rows, observed, notices)
    scored = np.flatnonzero(rows)[arranged.order]
    weights = None if weights is None else weights[scored]
    sample = Sample.of(len(scored), weights, arranged.groups, arranged.ordered)

    # A detector's anomalies are meant to be outliers.
    numbers = model.schema.number_features if task.needs_target else {}
    origin, X, y = Origin(numbers, column.name, table.place, scored), X[scored], y[scored]
    outliers = Outliers.of(X, y.astype(np.float64), task.is_numeric, origin)
    ours, scores = _answers(model, versions[0].inputs[scored], options, threads)
    counts, other = RowCounts.of(model, X, scores), None
    if rival:
        other, _ = _answers(rival.model, rival.inputs[scored], options, threads)
    figures, findings, about_figures = task.evaluate(
        LabelledRows(X, y, sample, outliers), ours, other
    )
    if overlap.is_unfair:
        findings, figures["against"]["better"] = [UNFAIR], None

    unfair = [*overlap.notices, *_about_versions([each.model for each in versions], table, column)]
    notices = [*unfair, *notices, *counts.notices(model), *outliers.notices(), *about_figures]
    about = {"version": model.version, "n_rows": len(scored)}
    return about | verdict_fields(*findings) | figures | notice_fields(notices)


def require_comparable(model: Model, other: Model) -> None:
    """Refuse versions of different tasks, classes or targets. A list of labels has no name."""
    ours, theirs = ((each.task.name, each.task.card_fields()) for each in (model, other))
    if ours != theirs:
        raise InvalidInputError(
            f"Version {model.version} {model.task.summary()}, but version {other.version} "
            f"{other.task.summary()}; compare versions with the same task and classes.",
            "different_classes",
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
    model, X, *_ = version
    if fingerprint(X[labelled], y[labelled]) == model.card["fingerprint"]:
        return rows[rows]
    predictor, n_trained = model.predictor, model.card["n_rows"]
    return training_rows(X[rows], predictor.digest, predictor.geometry.margins, n_trained)


def _answers(
    model: Model, X: Floats, options: EvaluateOptions, threads: int
) -> tuple[Answers, Scores]:
    scores = model.predictor.score(X, plain=True, threads=threads)
    assert scores.plain_outputs is not None
    found = scores.outputs, scores.plain_outputs, scores.radius, scores.extreme
    answers = Answers(model.version, model.task, *found, model.with_defaults(options))
    return answers, scores


def _about_versions(models: list[Model], table: Table, target: TargetColumn) -> Iterator[Notice]:
    """What else could make a version's figures too good."""
    for model in models:
        # A detector that was fitted on a labelled table takes the labels as one more column.
        if target.table is table and target.j in map(table.look_up, model.schema.columns):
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
