"""A model on labelled rows that it has not seen, alone or beside another."""

from typing import Any

import numpy as np
from scipy.special import logit

from tailwise.core.arrays import Flags, Floats
from tailwise.extremes import FEW_OF_A_CLASS, Sample

from .._comparisons import of_versions
from .._task import Answers
from . import _verdict
from ._methods import probability_of
from ._overall import count_rarer, overall
from ._risk import risk_curve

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
        against, conclusion = _against(y, sample, ours, other)
        sentences = [conclusion, _verdict.about_skill(whole, "rows", f"Version {ours.version}")]
        if whole["has_skill"] is False:
            sentences.reverse()
    about = {"verdict": " ".join(sentences), "cutoff": whole["cutoff"], "overall": whole}
    warnings = [*_warnings(y, probability, sample, whole), *risk.warnings]
    return about | risk.to_dict() | {"against": against, "warnings": warnings}


def _overall(y: Flags, sample: Sample, answers: Answers) -> dict[str, Any]:
    rate = None
    match answers.options["evidence"]:  # a stored card is not checked, and may have none
        case {"overall": {"training_base_rate": float(stored)}} if 0 < stored < 1:
            rate = stored
    return overall(y, probability_of(answers.outputs), sample, answers.options["cutoff"], rate)


def _against(y: Flags, sample: Sample, ours: Answers, other: Answers) -> tuple[dict[str, Any], str]:
    """The other version's figures, and a conclusion that is the same from either side."""
    first, second = (probability_of(answers.outputs) for answers in (ours, other))
    cutoff = other.options["cutoff"]
    risk = risk_curve(y, first, second, ours.radius, ours.extreme, cutoff, None, sample)
    everywhere, extreme = (
        _verdict.compare(
            y[rows], (first - y)[rows] ** 2, (second - y)[rows] ** 2, sample.take(rows)
        )
        for rows in (np.ones_like(y), ours.extreme | other.extreme)
    )
    versions = [ours.version, other.version]
    fields, conclusion = of_versions(versions, everywhere, extreme, "brier", _verdict.LOSS)
    return _of_baseline(risk.to_dict()) | {
        "cutoff": cutoff,
        "overall": _overall(y, sample, other),
    } | fields, conclusion


def _of_baseline(figures: dict[str, Any]) -> dict[str, Any]:
    """Turn the ``plain_`` figures into those of the version that stood in for the plain model."""
    theirs = {
        name.removeprefix("plain_"): value
        for name, value in figures.items()
        if f"plain_{name}" not in figures and name != "warnings"
    }
    if "regions" in figures:
        theirs["regions"] = {name: _of_baseline(part) for name, part in figures["regions"].items()}
    return theirs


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
