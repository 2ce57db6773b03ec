"""A classifier's evidence, from what the shared fitting found on held-out rows."""

import math
from typing import Any

import numpy as np

from tailwise import extremes
from tailwise.contract.evidence import Evidence, Extrapolation, Outcome, RadiusDependence, rounded
from tailwise.core.arrays import Flags
from tailwise.extremes import FEW_OF_A_CLASS, FEW_ROWS, ExtrapolationTrial, HeldOut, Training

from ._risk import risk_curve

_BANDS = 5
_CONCLUSIONS = {
    "gain": "The tail model helps",
    "no_gain": "The tail model brings no gain that stands out from chance",
    "loss": "The tail model brings no gain, and does worse",
}
_UNTESTED = (
    "The tail model was not compared with a plain one while fitting; "
    "evaluate it on new rows to see whether it helps."
)


def gather_evidence(
    model: Any, training: Training, held_out: HeldOut, trial: ExtrapolationTrial | None = None
) -> Evidence:
    """The whole of a fitted model's ``evidence_``."""
    evidence: Evidence = {"verdict": _UNTESTED, "outcome": "untested", "risk": None}
    if held_out.predictions:
        rows, routed, plain, extreme = held_out.predictions
        y, radius, sample = training.y[rows], training.rows.radius[rows], training.sample.take(rows)
        risk = risk_curve(y, routed[:, 0], plain[:, 0], radius, extreme, model.cutoff, None, sample)
        judged = _judge(risk.regions["extreme"], y[extreme], training)
        evidence["outcome"], evidence["verdict"] = judged
        evidence["risk"] = risk.to_dict() if extreme.any() else None
    evidence["candidates"] = [
        {
            "name": c.name,
            "sees": c.sees,
            "brier": brier,
            "brier_interval": interval,
            "weight": weight,
            "outer_weight": outer,
        }
        for c, (brier, interval), weight, outer in held_out.candidates
    ]
    evidence["k_curve"] = None
    if held_out.k_curve:
        ks, losses, plain_loss, n = held_out.k_curve
        means, intervals = map(list, zip(*losses, strict=True))
        evidence["k_curve"] = {
            "k": ks,
            "brier": means,
            "brier_interval": intervals,
            "plain_brier": plain_loss,
            "n": n,
        }
    evidence["extrapolation"] = None if trial is None else _extrapolation(trial)
    tails, shown = extremes.describe_tails(training, model.threshold_)
    tails["directions"]["positive"] = training.y[shown].tolist()
    return {**evidence, **tails, "radius_dependence": _radius_dependence(training)}


def _judge(figures: dict[str, Any], y: Flags, training: Training) -> tuple[Outcome, str]:
    n, interval = len(y), figures["gain_interval"]
    too_few = "There are too few extreme rows to tell whether the tail model helps:"
    if n < FEW_ROWS:
        return "too_few", f"{too_few} {n} could be scored, and it takes {FEW_ROWS}."
    if (rarer := training.objective.count_rarest(y)) < FEW_OF_A_CLASS:
        return "too_few", f"{too_few} the rarer class has {rarer} of the {n:,} that were scored."
    if interval is None:
        return "too_few", f"{too_few} all {n:,} of them lie in one group or stretch of time."
    outcome = extremes.outcome_of((figures["gain"], interval), figures["plain_brier"])
    return outcome, (
        f"{_CONCLUSIONS[outcome]}: on {n:,} of the largest rows, held out, its Brier score is "
        f"{figures['brier']:#.3g} against the plain model's {figures['plain_brier']:#.3g}."
    )


def _extrapolation(trial: ExtrapolationTrial) -> Extrapolation:
    found: Any = {name: getattr(trial, name) for name in ("verdict", "outcome", "n_train", "n")}
    found["brier"], found["brier_interval"] = trial.loss
    found["forest_brier"], found["forest_brier_interval"] = trial.forest_loss
    found["gain"], found["gain_interval"] = trial.gain
    return found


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
