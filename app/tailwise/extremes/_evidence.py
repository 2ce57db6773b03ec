"""What a fit can say about whether its tail model helps, as values that are ready for JSON."""

from typing import Any

import numpy as np

from . import _portrait
from ._blend import Member
from ._compiled import Flags, Floats, Integers
from ._held_out import out_of_bag
from ._intervals import Estimate
from ._risk import FEW_ROWS, weighted_risk_curve
from ._training import Training

# A smaller share of the plain model's score is no gain to speak of, however sure it is.
_LEAST_GAIN = 0.01
_MOST_BULK_ROWS = 1000

_CONCLUSIONS = {
    "gain": "The tail model helps",
    "no_gain": "The tail model brings no gain that stands out from chance",
    "loss": "The tail model brings no gain, and does worse",
}


def gather(training: Training, threshold: float, held_out: dict[str, Any]) -> dict[str, Any]:
    """The whole of ``evidence_``, given as much as was learnt from held-out rows."""
    extreme = training.largest[: np.count_nonzero(training.rows.radius > threshold)]
    return {
        "verdict": "The tail model was not compared with a plain one while fitting; "
        "evaluate it on new rows to see whether it helps.",
        "outcome": "untested",
        "risk": None,
        "candidates": [],
        "k_curve": None,
        "extrapolation": None,
        **held_out,
        **_portrait.draw(training, extreme),
    }


def compare(
    training: Training, scored: Integers, routed: Floats, plain: Floats, extreme: Flags
) -> dict[str, Any]:
    """The risk curve and the verdict, from two held-out probabilities for each scored row."""
    y, radius = training.y[scored], training.rows.radius[scored]
    sample = training.sample.take(scored)
    risk = weighted_risk_curve(y, routed, plain, radius, extreme, sample, training.cutoff).to_dict()
    outcome, verdict = _judge(risk["regions"]["extreme"], y[extreme])
    return {"verdict": verdict, "outcome": outcome, "risk": risk if extreme.any() else None}


def compare_forests(
    training: Training, extreme: Member, bulk: Member, top: Integers, threshold: float
) -> dict[str, Any]:
    """As ``compare``, from the bags of two forests, of which one trained on the ``top`` rows."""
    scored = np.union1d(top, training.some_rows(_MOST_BULK_ROWS))
    far = training.rows.radius[scored] > threshold
    plain = out_of_bag(training, bulk, np.arange(len(training.y)), scored)
    routed = plain.copy()
    routed[far] = out_of_bag(training, extreme, top, scored[far])
    return compare(training, scored, routed, plain, far)


def candidate(
    name: str, sees: str, score: Estimate, weight: float, outer_weight: float
) -> dict[str, Any]:
    """One entry of ``candidates``."""
    brier, interval = score
    weights = {"weight": float(weight), "outer_weight": float(outer_weight)}
    return {"name": name, "sees": sees, "brier": brier, "brier_interval": interval, **weights}


def outcome_of(gain: float, interval: list[float], baseline: float) -> str:
    """Whether a gain over a baseline's score is a "gain", a "loss" or "no_gain"."""
    if abs(gain) <= _LEAST_GAIN * baseline or interval[0] <= 0 <= interval[1]:
        return "no_gain"
    return "gain" if gain > 0 else "loss"


def _judge(figures: dict[str, Any], y: Flags) -> tuple[str, str]:
    n, interval = len(y), figures["gain_interval"]
    rarer = _portrait.count_rarer(y)
    too_few = "There are too few extreme rows to tell whether the tail model helps:"
    if n < FEW_ROWS:
        return "too_few", f"{too_few} {n} could be scored, and it takes {FEW_ROWS}."
    if rarer < _portrait.FEW_OF_A_CLASS:
        return "too_few", f"{too_few} the rarer class has {rarer} of the {n:,} that were scored."
    if interval is None:
        return "too_few", f"{too_few} all {n:,} of them lie in one group or stretch of time."

    scores = (
        f"on {n:,} of the largest rows, held out, its Brier score is {figures['brier']:#.3g} "
        f"against the plain model's {figures['plain_brier']:#.3g}"
    )
    outcome = outcome_of(figures["gain"], interval, figures["plain_brier"])
    return outcome, f"{_CONCLUSIONS[outcome]}: {scores}."
