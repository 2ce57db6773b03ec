"""A detector on labelled rows, alone or beside another."""

from typing import Any

import numpy as np

from tailwise.contract.messages import percent
from tailwise.core.arrays import Flags
from tailwise.fitting import FEW_OF_A_CLASS, Sample

from .._comparisons import with_intervals
from ..classes._alarms import alarm_figures, precision_values, ranking_figures
from ..classes._brier import count_rarer

Figures = dict[str, Any]

# The threshold comes from a sample too, so a rate within this factor of the wanted one holds.
_TOLERANCE = 1.5
_NEGLIGIBLE = 0.005  # a difference in average precision


def evaluation(y: Flags, sample: Sample, ours: Any, other: Any) -> Figures:
    """The fields of ``AnomalyEvaluation`` that depend on the task, from two ``Answers``."""
    whole, rate = _figures(y, sample, ours), ours.options["false_alarm_rate"]
    sentences, against = [_about_ranking(whole), *_about_alarms(whole, rate)], None
    if other is not None:
        against, conclusion = _against(y, sample, ours, other)
        sentences = [conclusion, f"For version {ours.version}:", *sentences]
    regions = {"extreme": ours.extreme, "bulk": ~ours.extreme}
    return {
        "task": "anomaly",
        "verdict": " ".join(sentences),
        "false_alarm_rate": rate,
        "overall": whole,
        "regions": {name: _figures(y, sample, ours, rows) for name, rows in regions.items()},
        "against": against,
        "warnings": ours.task.calibration.about_rate(rate),
    }


def _figures(y: Flags, sample: Sample, answers: Any, rows: Any = slice(None)) -> Figures:
    y, sample, scores = y[rows], sample.take(rows), answers.outputs[rows, 0]
    alarm = scores > answers.task.calibration.threshold(answers.options["false_alarm_rate"])
    return {
        "n": len(y),
        "n_positive": int(y.sum()),
        "base_rate": sample.average(y) if len(y) else None,
        **ranking_figures(y, scores, sample),
        **alarm_figures(y, alarm, sample),
    }


def _about_ranking(whole: Figures) -> str:
    n, n_anomalies = whole["n"], whole["n_positive"]
    if not whole["roc_auc_interval"]:
        return (
            f"There are too few rows to tell how well it ranks: {n_anomalies:,} of the {n:,} are "
            f"anomalies, and it takes {FEW_OF_A_CLASS} independent rows of each kind."
        )
    low, high = whole["roc_auc_interval"]
    how = "above normal rows" if low > 0.5 else "no better than chance"
    if high < 0.5:
        how = "below normal rows, so check which label marks them"
    return (
        f"It ranks anomalies {how}: on {n:,} rows its ROC AUC is {whole['roc_auc']:.2f}, and its "
        f"average precision {whole['average_precision']:.2f} against {whole['base_rate']:.2g} by "
        "chance."
    )


def _about_alarms(whole: Figures, rate: float) -> list[str]:
    kinds = {"recall": "the anomalies", "false_alarm_rate": "the normal rows"}
    shares = [f"{percent(whole[k])} of {rows}" for k, rows in kinds.items() if whole[k] is not None]
    sentences = [f"At false_alarm_rate={rate:g} it flags {' and '.join(shares)}."]
    if (whole["false_alarm_rate_interval"] or [0])[0] > _TOLERANCE * rate:
        sentences.append(
            "That is too many false alarms: refit on recent rows, with `ordered` or `groups` if "
            "they depend on each other."
        )
    return sentences


def _against(y: Flags, sample: Sample, ours: Any, other: Any) -> tuple[Figures, str]:
    """The other version's figures, and a conclusion that is the same from either side."""
    gain, interval, better = None, None, None
    pair = f"version {ours.version} or version {other.version}"
    conclusion = f"There are too few rows to tell whether {pair} is better."
    if count_rarer(y) >= FEW_OF_A_CLASS:
        first, second = (precision_values(y, each.outputs[:, 0], sample) for each in (ours, other))
        gain, interval = sample.mean(first - second, -1.0, 1.0)
    if gain is not None and interval:
        conclusion = f"Neither {pair.replace(' or ', ' nor ')} is clearly better"
        if abs(gain) > _NEGLIGIBLE and np.prod(interval) > 0:
            better, worse = (ours.version, other.version)[:: 1 if gain > 0 else -1]
            conclusion = f"Version {better} is better than version {worse}"
        conclusion += (
            f": version {ours.version} has an average precision of {sample.average(first):.3f} "
            f"against {sample.average(second):.3f}."
        )
    about = {"version": other.version, "false_alarm_rate": other.options["false_alarm_rate"]}
    figures = {"overall": _figures(y, sample, other)} | with_intervals({"gain": (gain, interval)})
    return about | figures | {"better": better}, conclusion
