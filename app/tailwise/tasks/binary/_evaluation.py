"""A model on labelled rows that it has not seen, alone or beside another."""

from typing import Any

import numpy as np
from scipy.special import logit

from tailwise.core.arrays import Flags, Floats
from tailwise.core.outliers import Outliers
from tailwise.fitting import FEW_OF_A_CLASS, Sample

from .._task import Answers
from ..classes import _verdict
from ..classes._brier import count_rarer
from ..classes._methods import probability_of
from ..classes._risk import beside_version, risk_curve
from ._overall import overall

_FAR_ODDS_RATIO = 1.3


def evaluation(y: Flags, sample: Sample, ours: Answers, other: Answers | None) -> dict[str, Any]:
    """The fields of ``Evaluation`` that depend on the task."""
    probability, plain = probability_of(ours.outputs), probability_of(ours.plain_outputs)
    whole, far = _overall(y, sample, ours), ours.extreme
    risk = risk_curve(y, probability, plain, ours.radius, far, whole["cutoff"], None, sample)
    against = None
    if other is None:
        rate = whole["training_base_rate"] or whole["base_rate"]
        tail = y[far], probability[far], plain[far], rate, sample.take(far)
        share = float(far.mean()) if "base_model" in ours.options["options"] else None
        sentences = [_verdict.about_skill(whole, "rows"), _verdict.judge_tail(*tail, share)[1]]
    else:
        theirs, cutoff = probability_of(other.outputs), other.options["cutoff"]
        against, conclusion = beside_version(y, probability, theirs, sample, ours, other, cutoff)
        against |= {"cutoff": cutoff, "overall": _overall(y, sample, other)}
        sentences = _verdict.with_skill(conclusion, whole, ours.version)
    about = {"verdict": " ".join(sentences), "cutoff": whole["cutoff"], "overall": whole}
    warnings = [*_warnings(y, probability, sample, whole), *risk.warnings]
    warnings += Outliers.of(ours.X, y.astype(np.float64), False, ours.origin).warnings()
    return about | risk.to_dict() | {"against": against, "warnings": warnings}


def _overall(y: Flags, sample: Sample, answers: Answers) -> dict[str, Any]:
    rate = None
    match answers.options["evidence"]:  # a stored card is not checked, and may have none
        case {"overall": {"training_base_rate": float(stored)}} if 0 < stored < 1:
            rate = stored
    return overall(y, probability_of(answers.outputs), sample, answers.options["cutoff"], rate)


def _warnings(y: Flags, probability: Floats, sample: Sample, whole: dict[str, Any]) -> list[str]:
    found, mean, rate = [], whole["mean_probability"], whole["base_rate"]
    if (rarer := count_rarer(y)) < FEW_OF_A_CLASS:
        found.append(
            f"The rarer class has {rarer} of the {len(y):,} rows, so skill, roc_auc and "
            f"average_precision are null; they take {FEW_OF_A_CLASS}."
        )
    elif whole["training_base_rate"] is None:
        found.append(
            "This version does not record its training base rate, so skill is measured against "
            "the rate of these rows, which is harder to beat."
        )
    _, interval = sample.rate(y)
    is_sure = interval and not interval[0] <= mean <= interval[1]
    if is_sure and abs(logit(mean) - logit(rate)) > np.log(_FAR_ODDS_RATIO):
        found.append(
            f"The mean probability is {mean:#.3g}, far from the observed rate of {rate:#.3g}. "
            "If the base rate has changed since training, refit on recent rows."
        )
    return found
