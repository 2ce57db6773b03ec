"""A model on labelled rows that it has not seen, alone or beside another."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import logit

from tailwise.contract.messages import (
    Notice,
    notice,
)
from tailwise.core.arrays import Flags
from tailwise.fitting import FEW_OF_A_CLASS, Sample

from .._task import Answers, Judgement
from . import _verdict
from ._brier import count_rarer, probability_of
from ._figures import binary_overall, multiclass_overall, with_classes
from ._risk import beside_version
from ._scored import Scored

_FAR_ODDS_RATIO = 1.3


def judge_binary(y: Flags, sample: Sample, ours: Answers, other: Answers | None) -> Judgement:
    """The fields of ``Evaluation`` that depend on the task."""
    scored, whole = Scored.answered(y, sample, ours), _binary_overall(y, sample, ours)
    risk, against = scored.risk(whole["cutoff"]), None
    if other is None:
        rate = whole["training_base_rate"] or whole["base_rate"]
        about_tail = scored.judge_tail(rate, has_base="base_model" in ours.options["options"])
        findings = [_verdict.about_skill(whole, "rows"), about_tail]
    else:
        theirs, cutoff = probability_of(other.outputs), other.options["cutoff"]
        against, comparison = beside_version(
            y, scored.probability, theirs, sample, ours, other, cutoff
        )
        against |= {"cutoff": cutoff, "overall": _binary_overall(y, sample, other)}
        findings = _verdict.with_skill(comparison, whole, ours.version)
    figures = {"cutoff": whole["cutoff"], "overall": whole, "against": against} | risk.to_dict()
    return Judgement(figures, findings, [*_about_base_rate(y, sample, whole), *risk.notices])


def judge_multiclass(y: Flags, sample: Sample, ours: Answers, other: Answers | None) -> Judgement:
    """The fields of ``MulticlassEvaluation`` that depend on the task, from y [n, classes]."""
    scored, whole = Scored.answered(y, sample, ours), _multiclass_overall(y, sample, ours)
    probabilities, risk, against = scored.probability, scored.risk(None), None
    if other is None:
        about_tail = scored.judge_tail(np.array(ours.task.base_rates))
        findings = [_verdict.about_skill(whole, "rows"), about_tail]
    else:
        against, comparison = beside_version(y, probabilities, other.outputs, sample, ours, other)
        against["overall"] = _multiclass_overall(y, sample, other)
        findings = _verdict.with_skill(comparison, whole, ours.version)
    figures = risk.to_dict() | {
        "task": "multiclass",
        "classes": whole["classes"],
        "overall": whole,
        "regions": with_classes(risk.regions, y, probabilities, sample, scored.extreme),
        "against": against,
    }
    return Judgement(figures, [*findings, *_verdict.about_missed_classes(whole)], risk.notices)


def _binary_overall(y: Flags, sample: Sample, answers: Answers) -> dict[str, Any]:
    rate, cutoff = None, answers.options["cutoff"]
    match answers.options["evidence"]:  # a stored card is not checked, and may have none
        case {"overall": {"training_base_rate": float(stored)}} if 0 < stored < 1:
            rate = stored
    return binary_overall(y, probability_of(answers.outputs), sample, cutoff, rate)


def _multiclass_overall(y: Flags, sample: Sample, answers: Answers) -> dict[str, Any]:
    task = answers.task
    return multiclass_overall(y, answers.outputs, sample, task.classes, np.array(task.base_rates))


def _about_base_rate(y: Flags, sample: Sample, whole: dict[str, Any]) -> Iterator[Notice]:
    mean, rate = whole["mean_probability"], whole["base_rate"]
    if (rarer := count_rarer(y)) < FEW_OF_A_CLASS:
        text = (
            f"The rarer class has {rarer} of the {len(y):,} rows, so skill, roc_auc and "
            f"average_precision are null; they take {FEW_OF_A_CLASS}."
        )
        yield notice("rare_class", text)
    elif whole["training_base_rate"] is None:
        text = (
            "This version does not record its training base rate, so skill is measured against "
            "the rate of these rows, which is harder to beat."
        )
        yield notice("no_base_rate", text)
    _, interval = sample.rate(y)
    is_sure = interval and not interval[0] <= mean <= interval[1]
    if is_sure and abs(logit(mean) - logit(rate)) > np.log(_FAR_ODDS_RATIO):
        text = (
            f"The mean probability is {mean:#.3g}, far from the observed rate of {rate:#.3g}. "
            "If the base rate has changed since training, refit on recent rows."
        )
        yield notice("base_rate_shift", text)
