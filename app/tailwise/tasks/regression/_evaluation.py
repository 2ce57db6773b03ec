"""A regressor on rows that it has not seen, alone or beside another."""

from typing import Any, NamedTuple, Self

import numpy as np

from tailwise.contract.messages import (
    Finding,
)
from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Flags
from tailwise.core.laws import HUGE
from tailwise.core.limits import about_limit
from tailwise.fitting import describe_target

from .. import _findings
from .._comparisons import of_versions
from .._task import Answers, Judgement, LabelledRows
from . import _verdict
from ._balance import balances
from ._distributions import Distributions
from ._influence import Influential
from ._overall import LOSS, Outcomes, figures, in_region
from ._target import about_rare_quantiles


class _Version(NamedTuple):
    """A version's distributions for the rows, its bulk model's, and its training target's own."""

    number: int
    extreme: Flags
    routed: Distributions
    plain: Distributions
    unconditional: Distributions

    @classmethod
    def of(cls, answers: Answers) -> Self:
        task, outputs = answers.task, (answers.outputs, answers.plain_outputs)
        routed, plain = (Distributions.of(task.scale, each) for each in outputs)
        return cls(answers.version, answers.extreme, routed, plain, task.baseline(answers.series))

    def figures(self, rows: Outcomes, kept: Flags) -> dict[str, Any]:
        routed = self.routed if kept.all() else self.routed.take(kept)
        return figures(rows.take(kept), routed, self.unconditional.for_rows(kept))


def judge_quantiles(labelled: LabelledRows, answers: Answers, other: Answers | None) -> Judgement:
    """The fields of ``RegressionEvaluation`` that depend on the task."""
    X, y, sample, outliers = labelled
    quantiles = answers.options.get("quantiles", QUANTILES)
    rows = Outcomes(
        np.clip(y, -HUGE, HUGE), sample, quantiles, answers.series.units if answers.series else None
    )
    versions = [_Version.of(each) for each in (answers, other) if each]
    found, findings = _judge(rows, np.ones(len(y), np.bool_), *versions)
    predicted = [each.routed for each in versions]
    if few := Influential.of(X, y, outliers, np.arange(len(y)), rows, predicted):
        without, (first, *rest) = _judge(rows, few.kept, *versions)
        findings = [*few.both_ways(first, findings[0]), *rest]
        if against := found["against"]:  # a few rows can withhold a win, but not give one
            better = without["against"]["better"]
            against["better"] = better if against["better"] in (None, better) else None
    totals, about_totals = balances(rows.y, sample, predicted[0], answers.options.get("layers"))
    found |= totals | {
        "task": "regression",
        "without_outliers": without["overall"] if few else None,
        "target_tail": describe_target(rows.y, sample.clusters),
    }
    about_quantiles = about_rare_quantiles(quantiles, answers.options["n_rows"])
    notices = [*about_quantiles, *(few.notices if few else [])]
    if (limit := answers.options["options"].get("limit")) and predicted[0].terms is not None:
        notices += about_limit(str(limit), rows.y, predicted[0].terms[:, -1], False)
    return Judgement(found, [*findings, *about_totals], notices)


def _judge(
    rows: Outcomes, kept: Flags, ours: _Version, other: _Version | None = None
) -> tuple[dict[str, Any], list[Finding]]:
    """The figures on some of the rows, and the findings, with the main one first."""
    overall, against = ours.figures(rows, kept), None
    places = {"extreme": ours.extreme & kept, "bulk": ~ours.extreme & kept}
    regions, about_tail = by_region(rows, places, ours.routed, ours.plain, ours.unconditional)
    coverage = _verdict.about_coverage(overall, regions["extreme"], ours.routed.scale)
    if other is None:
        findings = [_verdict.about_skill(overall, "rows"), *coverage, about_tail]
    else:
        against, conclusion = _against(rows, kept, ours, other)
        skill = _verdict.about_skill(overall, "rows", f"Version {ours.number}")
        findings = [conclusion, skill, *coverage]
    return {"overall": overall, "regions": regions, "against": against}, findings


def by_region(
    rows: Outcomes,
    regions: dict[str, Flags],
    routed: Distributions,
    plain: Distributions,
    unconditional: Distributions,
) -> tuple[dict[str, Any], Finding]:
    """Each region's figures; and whether the extreme model helps."""
    found = {
        name: in_region(
            rows.take(own), routed.take(own), plain.take(own), unconditional.for_rows(own)
        )
        for name, own in regions.items()
    }
    _, tail = found["extreme"]
    about_tail = _findings.about_tail_model(tail, LOSS, _findings.few_rows(tail.n))
    return {name: fields for name, (fields, _) in found.items()}, about_tail


def _against(
    rows: Outcomes, kept: Flags, ours: _Version, other: _Version
) -> tuple[dict[str, Any], Finding]:
    first, second = rows.losses(ours.routed), rows.losses(other.routed)
    parts = kept, kept & (ours.extreme | other.extreme)
    everywhere, extreme = (rows.take(own).compare(first[own], second[own]) for own in parts)
    versions = [ours.number, other.number]
    fields, conclusion = of_versions(versions, everywhere, extreme, "pinball", LOSS)
    overall = other.figures(rows, kept)
    return fields | {"overall": overall}, conclusion
