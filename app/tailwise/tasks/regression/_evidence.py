"""A regressor's evidence, from what the shared fitting found on held-out rows."""

from typing import Any

from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Floats
from tailwise.extremes import (
    ExtrapolationTrial,
    HeldOut,
    Training,
    describe_tails,
    describe_target,
)

from .._comparisons import held_out_sample, of_fit
from . import _verdict
from ._evaluation import by_region
from ._overall import Outcomes, coverage, figures
from ._scale import Scale


def gather_evidence(
    training: Training,
    held_out: HeldOut,
    trial: ExtrapolationTrial,
    scale: Scale,
    unconditional: Floats,
    threshold: float,
) -> Any:
    """A fitted model's ``evidence_``, but for its ``importance``."""
    y, about_tail = scale.decode(training.y), ""
    evidence: dict[str, Any] = {"outcome": "untested", "overall": None, "regions": None}
    if held_out.predictions:
        scored, routed, plain, extreme, uniform = held_out.predictions
        rows = Outcomes(y[scored], held_out_sample(training, scored), QUANTILES)
        evidence["overall"] = figures(rows.take(uniform), scale, routed[uniform], unconditional)
        regions = {"extreme": extreme, "bulk": uniform & ~extreme}
        evidence["regions"], evidence["outcome"], about_tail = by_region(
            rows, regions, scale, routed, plain, unconditional
        )
    evidence["target_tail"] = describe_target(y, training.sample.clusters)
    evidence |= of_fit(training, held_out, trial)
    evidence["extrapolation"] |= {"coverage": None, "forest_coverage": None}
    if trial.scored:
        scored, *outputs = trial.scored
        rows = Outcomes(y[scored], training.sample.take(scored), QUANTILES)
        for name, each in zip(("coverage", "forest_coverage"), outputs, strict=True):
            evidence["extrapolation"][name] = coverage(rows, scale, each, unconditional)
    tails, _ = describe_tails(training, threshold)
    return {"verdict": _verdict.about_fit(evidence, about_tail), **evidence, **tails}
