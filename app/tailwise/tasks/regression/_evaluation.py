"""A regressor on rows that it has not seen, alone or beside another."""

from typing import Any

import numpy as np

from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Flags, Floats
from tailwise.core.laws import HUGE
from tailwise.extremes import Sample, describe_target

from .. import _sentences
from .._comparisons import of_versions
from . import _verdict
from ._overall import LOSS, Outcomes, figures, in_region
from ._scale import Scale


def evaluation(y: Floats, sample: Sample, ours: Any, other: Any) -> dict[str, Any]:
    """The fields of ``RegressionEvaluation`` that depend on the task, from two ``Answers``."""
    rows = Outcomes(np.clip(y, -HUGE, HUGE), sample, ours.options.get("quantiles", QUANTILES))
    scale, unconditional = ours.task.scale, np.array(ours.task.unconditional)
    overall, against = figures(rows, scale, ours.outputs, unconditional), None
    places = {"extreme": ours.extreme, "bulk": ~ours.extreme}
    regions, _, about_tail = by_region(
        rows, places, scale, ours.outputs, ours.plain_outputs, unconditional
    )
    coverage = _verdict.about_coverage(overall, regions["extreme"])
    if other is None:
        sentences = [_verdict.about_skill(overall, "rows"), *coverage, about_tail]
    else:
        against, conclusion = _against(rows, ours, other)
        skill = _verdict.about_skill(overall, "rows", f"Version {ours.version}")
        sentences = [conclusion, skill, *coverage]
    return {
        "task": "regression",
        "verdict": " ".join(sentences),
        "overall": overall,
        "regions": regions,
        "target_tail": describe_target(rows.y, sample.clusters),
        "against": against,
    }


def by_region(
    rows: Outcomes,
    regions: dict[str, Flags],
    scale: Scale,
    outputs: Floats,
    plain: Floats,
    unconditional: Floats,
) -> tuple[dict[str, Any], str, str]:
    """Each region's figures; and whether the extreme model helps, as an outcome and a sentence."""
    found = {
        name: in_region(rows.take(own), scale, outputs[own], plain[own], unconditional)
        for name, own in regions.items()
    }
    _, tail = found["extreme"]
    sentence = _sentences.about_tail_model(tail, LOSS, _sentences.few_rows(tail.n))
    return {name: fields for name, (fields, _) in found.items()}, tail.outcome, sentence


def _against(rows: Outcomes, ours: Any, other: Any) -> tuple[dict[str, Any], str]:
    first, second = (rows.losses(each.task.scale, each.outputs) for each in (ours, other))
    far = ours.extreme | other.extreme
    differences = rows.compare(first, second), rows.take(far).compare(first[far], second[far])
    fields, conclusion = of_versions([ours.version, other.version], *differences, "pinball", LOSS)
    overall = figures(rows, other.task.scale, other.outputs, np.array(other.task.unconditional))
    return fields | {"overall": overall}, conclusion
