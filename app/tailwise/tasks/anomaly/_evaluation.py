"""A detector on labelled rows, alone or beside another."""

from typing import Any

import numpy as np

from tailwise.contract.messages import (
    Finding,
    finding,
    percent,
)
from tailwise.core.arrays import Flags
from tailwise.fitting import FEW_OF_A_CLASS, Sample

from .. import _findings
from .._comparisons import with_intervals
from .._task import Answers, Judgement
from ..classification._alarms import alarm_figures, precision_values, ranking_figures
from ..classification._brier import count_rarer

Figures = dict[str, Any]

# The threshold comes from a sample too, so a rate within this factor of the wanted one holds.
_TOLERANCE = 1.5
_NEGLIGIBLE = 0.005  # a difference in average precision
_RANKS = {
    "gain": "above normal rows",
    "no_gain": "no better than chance",
    "loss": "below normal rows, so check which label marks them",
}


def judge_detector(y: Flags, sample: Sample, ours: Answers, other: Answers | None) -> Judgement:
    """The fields of ``AnomalyEvaluation`` that depend on the task."""
    whole, rate = _figures(y, sample, ours), ours.options["false_alarm_rate"]
    subject = "The detector" if other is None else f"Version {ours.version}"
    findings, against = [_about_ranking(whole, subject), *_about_alarms(whole, subject, rate)], None
    if other is not None:
        against, comparison = _against(y, sample, ours, other)
        findings.insert(0, comparison)
    regions = {"extreme": ours.extreme, "bulk": ~ours.extreme}
    figures = {
        "task": "anomaly",
        "false_alarm_rate": rate,
        "overall": whole,
        "regions": {name: _figures(y, sample, ours, rows) for name, rows in regions.items()},
        "against": against,
    }
    return Judgement(figures, findings, ours.task.calibration.about_rate(rate))


def _figures(y: Flags, sample: Sample, answers: Answers, rows: Any = slice(None)) -> Figures:
    y, sample, scores = y[rows], sample.take(rows), answers.outputs[rows, 0]
    alarm = scores > answers.task.calibration.threshold(answers.options["false_alarm_rate"])
    return {
        "n": len(y),
        "n_positive": int(y.sum()),
        "base_rate": sample.average(y) if len(y) else None,
        **ranking_figures(y, scores, sample),
        **alarm_figures(y, alarm, sample),
    }


def _about_ranking(whole: Figures, subject: str) -> Finding:
    n, n_anomalies = whole["n"], whole["n_positive"]
    if not whole["roc_auc_interval"]:
        text = (
            f"{subject} has too few rows to tell how well it ranks: {n_anomalies:,} of the {n:,} "
            f"are anomalies, and it takes {FEW_OF_A_CLASS} independent rows of each kind."
        )
        return finding("ranking", "too_few", text)
    low, high = whole["roc_auc_interval"]
    outcome = "gain" if low > 0.5 else "loss" if high < 0.5 else "no_gain"
    text = (
        f"{subject} ranks anomalies {_RANKS[outcome]}: on {n:,} rows its ROC AUC is "
        f"{whole['roc_auc']:.2f}, and its average precision {whole['average_precision']:.2f} "
        f"against {whole['base_rate']:.2g} by chance."
    )
    return finding("ranking", outcome, text)


def _about_alarms(whole: Figures, subject: str, rate: float) -> list[Finding]:
    kinds = {"recall": "the anomalies", "false_alarm_rate": "the normal rows"}
    shares = [f"{percent(whole[k])} of {rows}" for k, rows in kinds.items() if whole[k] is not None]
    flags = f"{subject} flags {' and '.join(shares)} at false_alarm_rate={rate:g}."
    if not (interval := whole["false_alarm_rate_interval"]):
        return [finding("false_alarms", "unclear", flags)]
    if interval[0] <= _TOLERANCE * rate:
        return [finding("false_alarms", "holds", flags)]
    advice = (
        f"{subject} raises too many false alarms: refit on recent rows, with `ordered` or `groups` "
        "if they depend on each other."
    )
    return [finding("false_alarms", "fails", flags), finding("advice", "refit", advice)]


def _against(y: Flags, sample: Sample, ours: Answers, other: Answers) -> tuple[Figures, Finding]:
    """The other version's figures, and a conclusion that is the same from either side."""
    gain, interval, better, versions = None, None, None, [ours.version, other.version]
    conclusion = _findings.about_too_few_to_compare(versions)
    if count_rarer(y) >= FEW_OF_A_CLASS:
        first, second = (precision_values(y, each.outputs[:, 0], sample) for each in (ours, other))
        gain, interval = sample.mean(first - second, -1.0, 1.0)
    if gain is not None and interval:
        if abs(gain) > _NEGLIGIBLE and np.prod(interval) > 0:
            better = ours.version if gain > 0 else other.version
        own, theirs = sample.average(first), sample.average(second)
        score = f"an average precision of {own:.3f} against {theirs:.3f}"
        claim = _findings.name_better(versions, better)
        conclusion = _findings.about_better(versions, better, claim, score)
    about = {"version": other.version, "false_alarm_rate": other.options["false_alarm_rate"]}
    figures = {"overall": _figures(y, sample, other)} | with_intervals({"gain": (gain, interval)})
    return about | figures | {"better": better}, conclusion
