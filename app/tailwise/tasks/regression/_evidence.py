"""A regressor's evidence, from what the shared fitting found on held-out rows."""

from typing import Any

import numpy as np

from tailwise.contract.messages import (
    Finding,
    Notice,
    verdict_fields,
)
from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Flags
from tailwise.fitting import (
    HeldOut,
    describe_tails,
    describe_target,
)

from .. import _findings
from .._comparisons import held_out_sample, of_fit
from . import _verdict
from ._adjusting import Adjusted
from ._balance import balances
from ._distributions import Distributions
from ._evaluation import by_region
from ._influence import Influential
from ._overall import Outcomes, coverage, figures


def gather_evidence(
    held_out: HeldOut,
    k: int,
    adjusted: Adjusted,
    task: Any,
    layers: list[list[float]] | None,
) -> tuple[dict[str, Any], list[Notice]]:
    """A fitted model's evidence, but for its ``importance``; and notices."""
    training, scale, targets = adjusted.training, adjusted.scale, adjusted.targets
    uncut = scale.decode(training.y)
    series = training.series
    y = series.outcome if series else np.where(targets.is_cut, targets.seen, uncut)
    evidence: dict[str, Any] = dict.fromkeys(["overall", "without_outliers", "regions", "balance"])
    unconditional = Distributions(scale, np.array([task.unconditional]))
    evidence["target_tail"] = describe_target(y if series else uncut, training.sample.clusters)
    evidence |= of_fit(training, held_out)
    evidence["extrapolation"] |= {"coverage": None, "forest_coverage": None}
    if (trial := held_out.trial) and trial.scored:
        scored, *outputs = trial.scored
        rows = Outcomes(uncut[scored], training.sample.take(scored), QUANTILES)
        for name, each in zip(("coverage", "forest_coverage"), outputs, strict=True):
            evidence["extrapolation"][name] = coverage(
                rows, Distributions(scale, each), unconditional
            )
    evidence |= describe_tails(training, training.threshold(k))[0]
    if not held_out.predictions:
        return verdict_fields(_findings.UNTESTED) | {"outcome": "untested"} | evidence, []

    scored, *_, extreme, uniform = held_out.predictions
    routed, plain = adjusted.held_out(held_out.predictions)
    rows = Outcomes(y[scored], held_out_sample(training, scored), QUANTILES)
    if series:  # the figures are in the target's own unit, and by the user's weights alone
        sample = rows.sample._replace(weights=rows.sample.weights / series.emphasis[scored])
        series = series.take(scored)
        series = series.calibrated(task.surprises(routed.u, series))
        rows = rows._replace(sample=sample, units=series.units)
        routed = Distributions.of(task.scale, task.placed(routed.u, series))
        plain = Distributions.of(task.scale, task.placed(plain.u, series))
        unconditional = task.baseline(series)

    def judge(kept: Flags) -> tuple[dict[str, Any], Finding, Finding]:
        own = uniform & kept
        places = {"extreme": extreme & kept, "bulk": own & ~extreme}
        found, about_tail = by_region(rows, places, routed, plain, unconditional)
        overall = figures(rows.take(own), routed.take(own), unconditional.for_rows(own))
        skill = _verdict.about_skill(overall, "held-out rows")
        fields = {"outcome": about_tail["outcome"], "overall": overall, "regions": found}
        return fields, skill, about_tail

    found, skill, about_tail = judge(np.ones(len(scored), np.bool_))
    evidence |= found
    about_skill = [skill]
    if few := Influential.of(training.X, y, training.outliers, scored, rows, [routed]):
        found, without, about_tail = judge(few.kept)
        evidence |= {"outcome": found["outcome"], "without_outliers": found["overall"]}
        about_skill = few.both_ways(without, skill)
    typical = rows.take(uniform)
    totals, about_totals = balances(typical.y, typical.sample, routed.take(uniform), layers)
    evidence |= totals
    findings = _verdict.fit_findings(evidence | found, scale, about_tail, about_totals)
    return verdict_fields(*about_skill, *findings) | evidence, few.notices if few else []
