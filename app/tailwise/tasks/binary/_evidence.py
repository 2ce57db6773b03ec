"""A classifier's evidence, from what the shared fitting found on held-out rows."""

import math
from typing import Any

import numpy as np

from tailwise import fitting
from tailwise.contract.evidence import Evidence, RadiusDependence, rounded
from tailwise.core.arrays import Floats
from tailwise.fitting import FEW_OF_A_CLASS, FEW_ROWS, ExtrapolationTrial, HeldOut, Training

from .._comparisons import held_out_sample, of_fit
from ..classes import _verdict
from ..classes._methods import probability_of
from ..classes._risk import risk_curve
from ._overall import overall

_BANDS = 5


def gather_evidence(
    model: Any,
    training: Training,
    held_out: HeldOut,
    trial: ExtrapolationTrial | None = None,
    compared: Floats | None = None,
    is_flattered: bool = False,
) -> Evidence:
    """A fitted model's ``evidence_``. ``compared`` are the probabilities that meet its cutoff.

    A base model ``is_flattered`` if it seems to have been trained on these rows.
    """
    evidence: Evidence = {"verdict": "", "outcome": "untested", "overall": None, "forest": None}
    evidence |= {"risk": None, "importance": None}
    evidence |= of_fit(training, held_out, trial)
    about_tail = ""
    if predictions := held_out.predictions:
        rows, routed, plain, extreme, uniform = predictions
        y, sample = training.y[rows], held_out_sample(training, rows)
        ours, theirs, cutoff = probability_of(routed), probability_of(plain), model.cutoff_
        rate = training.sample.average(training.y)
        whole = overall(y[uniform], ours[uniform], sample.take(uniform), cutoff, rate, compared)
        evidence["overall"] = _allow_for_noise(whole) if whole["has_skill"] is False else whole
        tail = y[extreme], ours[extreme], theirs[extreme], rate, sample.take(extreme)
        share = float(extreme[uniform].mean()) if training.base else None
        evidence["outcome"], about_tail = _verdict.judge_tail(*tail, share)
        if extreme.any():
            risk = risk_curve(
                y, ours, theirs, training.rows.radius[rows], extreme, cutoff, None, sample
            )
            evidence["risk"] = risk.to_dict()
        evidence["forest"] = _verdict.beside_held_out_forest(training, held_out)
    if training.base:
        evidence["verdict"] = _verdict.about_base_fit(
            evidence, about_tail, model.extreme_share_, is_flattered
        )
    else:
        evidence["verdict"] = _verdict.about_fit(evidence, about_tail)
    tails, shown = fitting.describe_tails(training, model.threshold_)
    tails["directions"]["positive"] = training.y[shown].tolist()
    return {**evidence, **tails, "radius_dependence": _radius_dependence(training)}


def _allow_for_noise(whole: dict[str, Any]) -> dict[str, Any]:
    """Without skill, rows cross the cutoff by noise, and the final fit has less than the folds'.

    So its rates of alarms may lie anywhere up to that of always answering the base rate.
    """
    constant, wider = float(whole["training_base_rate"] > whole["cutoff"]), {}
    for name in ("recall_interval", "false_alarm_rate_interval"):
        if interval := whole[name]:
            wider[name] = [min(interval[0], constant), max(interval[1], constant)]
    return whole | wider


def _radius_dependence(training: Training) -> RadiusDependence | None:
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
    subject = f"Among the {len(rows):,} largest rows, the share of positives"
    if len(rows) < FEW_ROWS or training.objective.count_rarest(y) < FEW_OF_A_CLASS or not interval:
        depends, verdict = None, "There are too few extreme rows of each class to tell."
    elif interval[0] > 0 or interval[1] < 0:
        trend = "rises" if interval[0] > 0 else "falls"
        depends, verdict = True, f"{subject} still {trend} with the radius."
    else:
        depends, verdict = False, f"{subject} does not clearly change with the radius."

    bands = np.array_split(np.arange(len(rows)), _BANDS)
    rates = [sample.take(band).rate(y[band]) for band in bands]
    return {
        "depends": depends,
        "verdict": verdict,
        "radius": rounded(np.median(radius[band]) for band in bands),
        "n": [len(band) for band in bands],
        "share": [rate for rate, _ in rates],
        "share_interval": [interval for _, interval in rates],
    }
