"""The evidence of a model of several classes, from what the fit found on held-out rows."""

from collections.abc import Sequence
from typing import Any

from tailwise.fitting import ExtrapolationTrial, HeldOut, Training, describe_tails

from .._comparisons import held_out_sample, of_fit
from ..classes import _verdict
from ..classes._risk import risk_curve
from ._figures import base_rates, overall, with_classes


def gather_evidence(
    training: Training,
    held_out: HeldOut,
    trial: ExtrapolationTrial,
    classes: Sequence[Any],
    threshold: float,
) -> Any:
    """A fitted model's ``evidence_``, but for its ``importance``."""
    evidence: Any = {"outcome": "untested", **dict.fromkeys(("overall", "regions", "risk"))}
    evidence |= {"forest": _verdict.beside_held_out_forest(training, held_out)}
    evidence |= of_fit(training, held_out, trial)
    about_tail = ""
    if held_out.predictions:
        rows, ours, plain, extreme, uniform = held_out.predictions
        y, sample = training.y[rows], held_out_sample(training, rows)
        rates = base_rates(training.y, training.sample)
        whole = y[uniform], ours[uniform], sample.take(uniform)
        evidence["overall"] = overall(*whole, classes, rates)
        tail = y[extreme], ours[extreme], plain[extreme], rates, sample.take(extreme)
        evidence["outcome"], about_tail = _verdict.judge_tail(*tail)
        risk = risk_curve(y, ours, plain, training.rows.radius[rows], extreme, sample=sample)
        evidence["risk"] = risk.to_dict() if extreme.any() else None
        places = {"extreme": extreme, "bulk": ~extreme}
        evidence["regions"] = with_classes(risk.regions, y, ours, sample, **places)
    tails, shown = describe_tails(training, threshold)
    tails["directions"]["class_index"] = training.y[shown].argmax(axis=1).tolist()
    return {"verdict": _verdict.about_fit(evidence, about_tail), **evidence, **tails}
