"""A regressor's evidence, from what the shared fitting found on held-out rows."""

from typing import Any

import numpy as np

from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import ExtrapolationTrial, HeldOut, Training, describe_tails, describe_target

from .. import _sentences
from .._comparisons import held_out_sample, of_fit
from . import _verdict
from ._evaluation import by_region
from ._influence import Influential
from ._overall import Outcomes, coverage, figures
from ._scale import Scale


def gather_evidence(
    training: Training,
    held_out: HeldOut,
    trial: ExtrapolationTrial,
    scale: Scale,
    unconditional: Floats,
    threshold: float,
) -> tuple[Any, list[str]]:
    """A fitted model's ``evidence_``, but for its ``importance``; and warnings."""
    y = scale.decode(training.y)
    evidence: dict[str, Any] = dict.fromkeys(["overall", "without_outliers", "regions"])
    evidence["target_tail"] = describe_target(y, training.sample.clusters)
    evidence |= of_fit(training, held_out, trial)
    evidence["extrapolation"] |= {"coverage": None, "forest_coverage": None}
    if trial.scored:
        scored, *outputs = trial.scored
        rows = Outcomes(y[scored], training.sample.take(scored), QUANTILES)
        for name, each in zip(("coverage", "forest_coverage"), outputs, strict=True):
            evidence["extrapolation"][name] = coverage(rows, scale, each, unconditional)
    evidence |= describe_tails(training, threshold)[0]
    if not held_out.predictions:
        return {"verdict": _sentences.UNTESTED, "outcome": "untested", **evidence}, []

    scored, routed, plain, extreme, uniform = held_out.predictions
    rows = Outcomes(y[scored], held_out_sample(training, scored), QUANTILES)

    def judge(kept: Flags) -> tuple[dict[str, Any], str, str]:
        own = uniform & kept
        regions = {"extreme": extreme & kept, "bulk": own & ~extreme}
        found, outcome, about_tail = by_region(rows, regions, scale, routed, plain, unconditional)
        overall = figures(rows.take(own), scale, routed[own], unconditional)
        skill = _verdict.about_skill(overall, "held-out rows")
        return {"outcome": outcome, "overall": overall, "regions": found}, skill, about_tail

    found, skill, about_tail = judge(np.ones(len(scored), np.bool_))
    evidence |= found
    if few := Influential.of(training.X, y, training.outliers, scored, rows, [(scale, routed)]):
        found, without, about_tail = judge(few.kept)
        evidence |= {"outcome": found["outcome"], "without_outliers": found["overall"]}
        skill = few.both_ways(without, skill)
    verdict = _verdict.about_fit(evidence | found, scale, skill, about_tail)
    return {"verdict": verdict, **evidence}, few.warnings if few else []
