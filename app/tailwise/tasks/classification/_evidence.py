"""A classifier's evidence, from what the shared fitting found on held-out rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailwise.contract.evidence import rounded
from tailwise.contract.messages import (
    finding,
    verdict_fields,
)
from tailwise.core.arrays import Floats, Integers
from tailwise.fitting import (
    FEW_OF_A_CLASS,
    FEW_ROWS,
    Regions,
    Training,
    describe_tails,
)
from tailwise.runtime import margin_learners

from .._comparisons import of_fit
from .._findings import UNTESTED
from . import _verdict
from ._figures import binary_overall, multiclass_overall, with_classes
from ._scored import Scored

_BANDS = 5


def binary_evidence(
    training: Training, regions: Regions, cutoff: float, compared: Floats, has_seen_rows: bool
) -> dict[str, Any]:
    """``compared`` are the probabilities that meet the cutoff.

    A base model ``has_seen_rows`` if it seems to have been trained on these.
    """
    evidence, shown = _untested(training, regions)
    evidence["directions"]["positive"] = training.y[shown].tolist()
    evidence["radius_dependence"] = _radius_dependence(training)
    margins = margin_learners(regions.extreme, regions.bulk).items()
    evidence["df_estimates"] = {r: m.df_estimate_ for r, m in margins if m.df_estimate_}
    if not regions.held_out.predictions:
        return evidence

    scored = Scored.held_out(training, regions.held_out.predictions)
    rate = training.sample.average(training.y)
    whole = binary_overall(*scored.whole(), cutoff, rate, compared)
    about_tail = scored.judge_tail(rate, has_base=bool(training.base))
    evidence["outcome"] = about_tail["outcome"]
    evidence["overall"] = _allow_for_noise(whole) if whole["has_skill"] is False else whole
    evidence["risk"] = scored.risk(cutoff).to_dict() if scored.extreme.any() else None
    found = evidence, about_tail, training.is_auto
    if training.base:
        share = training.extreme_share(regions.k)
        return evidence | verdict_fields(*_verdict.base_fit_findings(*found, share, has_seen_rows))
    return evidence | verdict_fields(*_verdict.fit_findings(*found))


def multiclass_evidence(
    training: Training, regions: Regions, classes: Sequence[Any], base_rates: Floats
) -> dict[str, Any]:
    """The evidence for several classes, with how each class fares in each region."""
    evidence, shown = _untested(training, regions)
    evidence["directions"]["class_index"] = training.y[shown].argmax(axis=1).tolist()
    if not regions.held_out.predictions:
        return evidence | {"regions": None}

    scored = Scored.held_out(training, regions.held_out.predictions)
    about_tail, risk = scored.judge_tail(base_rates), scored.risk(None)
    evidence["outcome"] = about_tail["outcome"]
    evidence["overall"] = multiclass_overall(*scored.whole(), classes, base_rates)
    evidence["risk"] = risk.to_dict() if scored.extreme.any() else None
    rows = scored.y, scored.probability, scored.sample
    evidence["regions"] = with_classes(risk.regions, *rows, scored.extreme)
    return evidence | verdict_fields(*_verdict.fit_findings(evidence, about_tail, training.is_auto))


def _untested(training: Training, regions: Regions) -> tuple[dict[str, Any], Integers]:
    """The evidence of a model that has not been judged; and the rows of its ``directions``."""
    tails, shown = describe_tails(training, training.threshold(regions.k))
    evidence = verdict_fields(UNTESTED) | {"outcome": "untested", "overall": None, "risk": None}
    evidence["forest"] = _verdict.beside_held_out_forest(training, regions.held_out)
    return evidence | of_fit(training, regions.held_out) | tails, shown


def _allow_for_noise(whole: dict[str, Any]) -> dict[str, Any]:
    """Without skill, rows cross the cutoff by noise, and the final fit has less than the folds'.

    So its rates of alarms may lie anywhere up to that of always answering the base rate.
    """
    constant, wider = float(whole["training_base_rate"] > whole["cutoff"]), {}
    for name in ("recall_interval", "false_alarm_rate_interval"):
        if interval := whole[name]:
            wider[name] = [min(interval[0], constant), max(interval[1], constant)]
    return whole | wider


def _radius_dependence(training: Training) -> dict[str, Any] | None:
    """Far out, the theory makes the label independent of the radius (equation 3 of the paper)."""
    n = len(training.y)
    rows = training.largest[: min(n // 2, max(100, 3 * math.isqrt(n)))][::-1]
    y, radius, sample = training.y[rows], training.rows.radius[rows], training.sample.take(rows)
    if len(rows) < _BANDS or radius[0] == radius[-1]:
        return None

    # The covariance of the label with the row's place in order of radius; ties share a place.
    place = (radius.searchsorted(radius, "left") + radius.searchsorted(radius, "right")) / 2
    place, label = (v - np.average(v, weights=sample.weights) for v in (place / len(rows), y))
    _, interval = sample.mean(place * label, -1.0, 1.0)
    subject = f"The share of positives among the {len(rows):,} largest rows"
    if len(rows) < FEW_ROWS or training.objective.count_rarest(y) < FEW_OF_A_CLASS or not interval:
        depends, outcome, claim = None, "too_few", "has too few rows of each class to show a trend"
    elif interval[0] > 0 or interval[1] < 0:
        outcome = "rises" if interval[0] > 0 else "falls"
        depends, claim = True, f"still {outcome} with the radius"
    else:
        depends, outcome, claim = False, "level", "does not clearly change with the radius"

    bands = np.array_split(np.arange(len(rows)), _BANDS)
    rates = [sample.take(band).rate(y[band]) for band in bands]
    return {
        "depends": depends,
        **verdict_fields(finding("radius", outcome, f"{subject} {claim}.")),
        "radius": rounded(np.median(radius[band]) for band in bands),
        "n": [len(band) for band in bands],
        "share": [rate for rate, _ in rates],
        "share_interval": [interval for _, interval in rates],
    }
