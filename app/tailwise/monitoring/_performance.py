"""Judging a version by the outcomes of its recorded predictions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Finding,
    Notice,
    counted,
    finding,
    notice,
    notice_fields,
    percent,
    verdict_fields,
)
from tailwise.contract.options import PerformanceOptions
from tailwise.core.arrays import Integers
from tailwise.core.origin import Origin
from tailwise.core.outliers import Outliers
from tailwise.fitting import Sample
from tailwise.model import UNFAIR, Model, Overlap, require_comparable
from tailwise.registry import timestamp
from tailwise.series import months_of
from tailwise.system.settings import Settings
from tailwise.tasks import Judgement, LabelledRows
from tailwise.usecases import Context, opened_traffic

from ._joined import Joined

_NO_OUTCOMES = finding(
    "outcomes",
    "too_few",
    "No recorded prediction of this version has an outcome; name `id` in /predict, and then send "
    "the labels under the same ids.",
)


def performance(
    settings: Settings, name: str, shadow: int | None, options: PerformanceOptions, context: Context
) -> dict[str, Any]:
    """The fields of ``Performance``, and those of an evaluation if there is any row to judge."""
    model, notices = context.find(name, options.version), list[Notice]()
    models = [model, *_rival(model, shadow, options, context, notices)]
    asked = [each.with_defaults(options) for each in models]
    with opened_traffic(settings) as traffic:
        since = options.since.timestamp() if options.since else 0
        joined = Joined.read(traffic, models, since, context.limits)

    def judge(rows: Integers, n_versions: int = 1) -> Judgement:
        return _judge(joined, rows, models[:n_versions], asked)

    rows = np.arange(len(joined.time))
    held_out = model.card["evidence"].get("overall")
    held_out = held_out if isinstance(held_out, dict) else None
    about = {"model": name, "version": model.version, "held_out": held_out}
    about["n_outcomes"] = joined.n_outcomes
    if not len(rows):
        nothing = {"n_rows": 0, "months": []} | verdict_fields(_NO_OUTCOMES)
        return about | nothing | notice_fields(notices)

    judged = whole = judge(rows)
    months = [
        {"month": month, "n_rows": len(own), "overall": found.figures["overall"]}
        | verdict_fields(*found.findings)
        for month, own in _by_month(joined)
        for found in [whole if len(own) == len(rows) else judge(own)]
    ]
    overlap = _overlap(joined, rows, models[:1])
    comparable = {} if overlap.notices else held_out  # training rows would flatter the version
    about_card = [*_beside_card(whole.figures["overall"], comparable)]
    if len(models) > 1:
        shared = np.flatnonzero(joined.versions[1].scored)
        notices += _about_shared(models[1], len(shared), len(rows))
        if len(shared):
            overlap = _overlap(joined, shared, models)
            judged = judge(rows := shared[overlap.kept], 2)
    findings, notices = [*judged.findings, *about_card], [*overlap.notices, *notices]
    if overlap.is_unfair:
        findings, judged.figures["against"]["better"] = [UNFAIR, *about_card], None
    notices += [*_about_sampling(model, joined), *judged.notices]
    about |= {"n_rows": len(rows), "months": months} | verdict_fields(*findings)
    return about | judged.figures | notice_fields(notices)


def _rival(
    model: Model,
    shadow: int | None,
    options: PerformanceOptions,
    context: Context,
    notices: list[Notice],
) -> list[Model]:
    """Any version to compare with: by default the shadow, or the live one beside the shadow."""
    against = options.against or ("live" if shadow == model.version else shadow)
    if against is None or against == "none":
        return []
    other = context.find(model.name, None if isinstance(against, str) else against)
    try:
        require_comparable(model, other)
    except InvalidInputError as error:
        if options.against:
            raise
        notices.append(notice("not_compared", error.message, options=["against"]))
        return []
    return [other]


def _judge(joined: Joined, rows: Integers, models: list[Model], asked: list[Any]) -> Judgement:
    if ordered := bool(models[0].series or asked[0]["options"].get("ordered")):
        rows = rows[joined.time[rows].argsort(kind="stable")]
    each = zip(joined.versions, models, asked, strict=False)
    ours, *other = (found.answers(model, rows, options) for found, model, options in each)
    model, y = models[0], joined.y[rows]
    sample = Sample.of(len(rows), ordered=ordered)

    def place(row: int) -> str:
        return f"the row predicted at {timestamp(joined.time[row])}"

    # No input is recorded, so only the radius can show that a far target belongs to a far row.
    X, origin = ours.radius[:, None], Origin({}, model.schema.target or "target", place, rows)
    outliers = Outliers.of(X, y.astype(np.float64), model.task.is_numeric, origin)
    labelled = LabelledRows(X, y, sample, outliers)
    found = model.task.evaluate(labelled, ours, other[0] if other else None)
    return found._replace(notices=[*outliers.notices(), *found.notices])


def _overlap(joined: Joined, rows: Integers, models: list[Model]) -> Overlap:
    pairs = zip(joined.versions, models, strict=False)
    return Overlap.of([(model.version, found.trained_on(model, rows)) for found, model in pairs])


def _by_month(joined: Joined) -> Iterator[tuple[str, Integers]]:
    months = months_of(joined.time)
    for month in np.unique(months).tolist():
        yield str(np.datetime64(month, "M")), np.flatnonzero(months == month)


def _beside_card(live: dict[str, Any], held_out: dict[str, Any] | None) -> Iterator[Finding]:
    """Whether the skill on all the recorded rows is that which the fit found."""
    match live, held_out:  # a stored card is not checked
        case (
            {"skill": now, "skill_interval": [low, high]},
            {"skill": float(then), "skill_interval": [float(least), float(most)]},
        ):
            outcome, how = "no_gain", "not clearly different from"
            if abs(now - then) > np.hypot(high - low, most - least) / 2:
                outcome, how = ("gain", "above") if now > then else ("loss", "below")
            text = (
                f"The skill on {live['n']:,} recorded rows is {percent(now)}, which is {how} "
                f"the {percent(then)} on the card."
            )
            yield finding("card", outcome, text)


def _about_shared(other: Model, n_shared: int, n_rows: int) -> Iterator[Notice]:
    if not n_shared:
        text = f"Version {other.version} has scored none of these rows, so it is not compared."
        yield notice("not_compared", text, options=["against"])
    elif n_shared < n_rows:
        text = (
            f"The figures leave out {counted(n_rows - n_shared, 'row')} that version "
            f'{other.version} did not score. `months` has them all, and so does against="none".'
        )
        yield notice("unshared_rows", text, options=["against"])


def _about_sampling(model: Model, joined: Joined) -> Iterator[Notice]:
    if (n_rows := len(joined.time)) < joined.n_outcomes:
        text = (
            f"The figures are for a random sample of {n_rows:,} of the {joined.n_outcomes:,} "
            "predictions that have outcomes, so that the memory stays bounded."
        )
        yield notice("sampled_rows", text, options=["since"])
    effects = {"weights": "all rows count alike", "groups": "the intervals may be too narrow"}
    for option, effect in effects.items():
        if name := model.card["options"].get(option):
            text = f"The fit's {option} column is not recorded, so {effect}."
            yield notice("column_absent", text, [name])
