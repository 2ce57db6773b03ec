"""A regressor on rows that it has not seen, alone or beside another."""

from typing import Any

import numpy as np

from tailwise.contract.messages import (
    Finding,
)
from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Flags, Floats
from tailwise.core.laws import HUGE
from tailwise.fitting import describe_target

from .. import _findings
from .._comparisons import of_versions
from .._task import Answers, Judgement, LabelledRows
from . import _verdict
from ._influence import Influential
from ._overall import LOSS, Outcomes, figures, in_region
from ._scale import Scale
from ._target import about_rare_quantiles


def judge_quantiles(labelled: LabelledRows, ours: Answers, other: Answers | None) -> Judgement:
    """The fields of ``RegressionEvaluation`` that depend on the task."""
    X, y, sample, outliers = labelled
    quantiles = ours.options.get("quantiles", QUANTILES)
    rows = Outcomes(np.clip(y, -HUGE, HUGE), sample, quantiles)
    found, findings = _judge(rows, np.ones(len(y), np.bool_), ours, other)
    answers = [(each.task.scale, each.outputs) for each in (ours, other) if each]
    if few := Influential.of(X, y, outliers, np.arange(len(y)), rows, answers):
        without, (first, *rest) = _judge(rows, few.kept, ours, other)
        findings = [*few.both_ways(first, findings[0]), *rest]
        if against := found["against"]:  # a few rows can withhold a win, but not give one
            better = without["against"]["better"]
            against["better"] = better if against["better"] in (None, better) else None
    found |= {
        "task": "regression",
        "without_outliers": without["overall"] if few else None,
        "target_tail": describe_target(rows.y, sample.clusters),
    }
    about_quantiles = about_rare_quantiles(quantiles, ours.options["n_rows"])
    return Judgement(found, findings, [*about_quantiles, *(few.notices if few else [])])


def _judge(
    rows: Outcomes, kept: Flags, ours: Answers, other: Answers | None
) -> tuple[dict[str, Any], list[Finding]]:
    """The figures on some of the rows, and the findings, with the main one first."""
    scale, unconditional = ours.task.scale, np.array(ours.task.unconditional)
    overall, against = figures(rows.take(kept), scale, ours.outputs[kept], unconditional), None
    places = {"extreme": ours.extreme & kept, "bulk": ~ours.extreme & kept}
    regions, about_tail = by_region(
        rows, places, scale, ours.outputs, ours.plain_outputs, unconditional
    )
    coverage = _verdict.about_coverage(overall, regions["extreme"], scale)
    if other is None:
        findings = [_verdict.about_skill(overall, "rows"), *coverage, about_tail]
    else:
        against, conclusion = _against(rows, kept, ours, other)
        skill = _verdict.about_skill(overall, "rows", f"Version {ours.version}")
        findings = [conclusion, skill, *coverage]
    return {"overall": overall, "regions": regions, "against": against}, findings


def by_region(
    rows: Outcomes,
    regions: dict[str, Flags],
    scale: Scale,
    outputs: Floats,
    plain: Floats,
    unconditional: Floats,
) -> tuple[dict[str, Any], Finding]:
    """Each region's figures; and whether the extreme model helps."""
    found = {
        name: in_region(rows.take(own), scale, outputs[own], plain[own], unconditional)
        for name, own in regions.items()
    }
    _, tail = found["extreme"]
    about_tail = _findings.about_tail_model(tail, LOSS, _findings.few_rows(tail.n))
    return {name: fields for name, (fields, _) in found.items()}, about_tail


def _against(
    rows: Outcomes, kept: Flags, ours: Answers, other: Answers
) -> tuple[dict[str, Any], Finding]:
    first, second = (rows.losses(each.task.scale, each.outputs) for each in (ours, other))
    parts = kept, kept & (ours.extreme | other.extreme)
    everywhere, extreme = (rows.take(own).compare(first[own], second[own]) for own in parts)
    versions = [ours.version, other.version]
    fields, conclusion = of_versions(versions, everywhere, extreme, "pinball", LOSS)
    unconditional = np.array(other.task.unconditional)
    overall = figures(rows.take(kept), other.task.scale, other.outputs[kept], unconditional)
    return fields | {"overall": overall}, conclusion
