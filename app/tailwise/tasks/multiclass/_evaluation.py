"""A model of several classes on labelled rows that it has not seen, alone or beside another."""

from typing import Any

import numpy as np

from tailwise.core.arrays import Flags
from tailwise.core.outliers import Outliers
from tailwise.fitting import Sample

from ..classes import _verdict
from ..classes._risk import beside_version, risk_curve
from ._figures import overall, with_classes


def evaluation(y: Flags, sample: Sample, ours: Any, other: Any) -> dict[str, Any]:
    """The fields of ``MulticlassEvaluation`` that depend on the task, from two ``Answers``."""
    probabilities, plain, far = ours.outputs, ours.plain_outputs, ours.extreme
    whole, against = _overall(y, sample, ours), None
    risk = risk_curve(y, probabilities, plain, ours.radius, far, sample=sample)
    if other is None:
        tail = y[far], probabilities[far], plain[far], np.array(ours.task.base_rates)
        _, about_tail = _verdict.judge_tail(*tail, sample.take(far))
        sentences = [_verdict.about_skill(whole, "rows"), about_tail]
    else:
        against, conclusion = beside_version(y, probabilities, other.outputs, sample, ours, other)
        against["overall"] = _overall(y, sample, other)
        sentences = _verdict.with_skill(conclusion, whole, ours.version)
    outliers = Outliers.of(ours.X, y.argmax(axis=1).astype(np.float64), False, ours.origin)
    return risk.to_dict() | {
        "task": "multiclass",
        "verdict": " ".join([*sentences, *_verdict.about_missed_classes(whole)]),
        "classes": whole["classes"],
        "overall": whole,
        "regions": with_classes(risk.regions, y, probabilities, sample, extreme=far, bulk=~far),
        "against": against,
        "warnings": [*risk.warnings, *outliers.warnings()],
    }


def _overall(y: Flags, sample: Sample, answers: Any) -> dict[str, Any]:
    task = answers.task
    return overall(y, answers.outputs, sample, task.classes, np.array(task.base_rates))
