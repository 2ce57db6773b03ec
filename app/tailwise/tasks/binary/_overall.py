"""The whole model on all rows: its skill, its ranking, its calibration and its errors."""

from typing import Any

import numpy as np

from tailwise.contract.evidence import rounded
from tailwise.core.arrays import Flags, Floats
from tailwise.extremes import FEW_OF_A_CLASS, Estimate, Sample, has_skill

from .._comparisons import with_intervals
from ..classes._brier import count_rarer

# Both are finer near the ends, where the probabilities of a rare class lie.
_BIN_EDGES = np.array([0.01, 0.03, *np.arange(1, 10) / 10, 0.97, 0.99])
_CUTOFFS = np.array([0.001, 0.002, 0.005, *np.arange(1, 100) / 100])
# A few rows of a class, all ranked well, would seem to have no variance. Each is worth at most this
# many trials of a proportion.
_AUC_TRIALS, _PRECISION_TRIALS = 4, 1.5


def overall(
    y: Flags,
    probability: Floats,
    sample: Sample,
    cutoff: float,
    training_rate: float | None,
    compared: Floats | None = None,
) -> dict[str, Any]:
    """The fields of ``Overall``. With no ``training_rate``, skill is against these rows' own.

    ``compared`` are any other probabilities to compare with the cutoffs.
    """
    compared = probability if compared is None else compared
    base_rate, alarm, squares = sample.average(y), compared > cutoff, (probability - y) ** 2
    skill: Estimate = None, None
    auc = precision = skill
    if (rarer := count_rarer(y)) >= FEW_OF_A_CLASS:
        constant = base_rate if training_rate is None else training_rate
        skill = sample.skill(squares, (constant - y) ** 2)
        ranks = np.unique(probability, return_inverse=True)[1]
        auc = sample.rate(_auc_values(y, ranks, sample), _AUC_TRIALS * rarer)
        precision = sample.rate(
            _precision_values(y, ranks, sample), _PRECISION_TRIALS * int(y.sum())
        )
    estimates = {
        "brier": sample.mean(squares, 0.0, 1.0),
        "skill": skill,
        "roc_auc": auc,
        "average_precision": precision,
        "precision": sample.take(alarm).rate(y[alarm]),
        "recall": sample.take(y).rate(alarm[y]),
        "false_alarm_rate": sample.take(~y).rate(alarm[~y]),
    }
    found: dict[str, Any] = {
        "n": len(y),
        "n_positive": int(y.sum()),
        "base_rate": base_rate,
        "training_base_rate": training_rate,
        "mean_probability": sample.average(probability),
        "cutoff": cutoff,
        "has_skill": has_skill(*skill),
    }
    return (
        found
        | with_intervals(estimates)
        | {
            "misses": int(np.sum(y & ~alarm)),
            "false_alarms": int(np.sum(~y & alarm)),
            "calibration": _calibration(y, probability, sample),
            "cutoffs": _by_cutoff(y, compared, sample.weights, np.union1d(_CUTOFFS, [cutoff])),
        }
    )


def weight_above(cutoffs: Floats, probability: Floats, weights: Any) -> Any:
    """For each cutoff, the sum of the weights of the rows strictly above it."""
    order = np.argsort(probability)
    totals = np.append(weights[order][::-1].cumsum()[::-1], 0)
    return totals[probability[order].searchsorted(cutoffs, "right")]


def _auc_values(y: Flags, ranks: Any, sample: Sample) -> Floats:
    """Pseudo-values of the area under the ROC curve, from DeLong's placements."""
    positive, negative = (np.bincount(ranks, sample.weights * side) for side in (y, ~y))
    beats = (negative.cumsum() - negative / 2) / negative.sum()
    beaten_by = 1 - (positive.cumsum() - positive / 2) / positive.sum()
    auc, rate = positive @ beats / positive.sum(), sample.average(y)
    return auc + np.where(y, (beats[ranks] - auc) / rate, (beaten_by[ranks] - auc) / (1 - rate))


def _precision_values(y: Flags, ranks: Any, sample: Sample) -> Floats:
    """Pseudo-values of the average precision.

    A row moves it by its own precision if it is positive, and by that of each positive row below.
    """
    positive, every = (np.bincount(ranks, sample.weights * side) for side in (y, 1))
    alarms = every[::-1].cumsum()[::-1]
    precision = positive[::-1].cumsum()[::-1] / alarms
    average = positive @ precision / positive.sum()
    gained, lost = ((positive / alarms * share).cumsum()[ranks] for share in (1, precision))
    return average + (y * (precision[ranks] - average + gained) - lost) / sample.average(y)


def _calibration(y: Flags, probability: Floats, sample: Sample) -> dict[str, Any]:
    codes = _BIN_EDGES.searchsorted(probability)
    bins = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    rates = [sample.take(rows).rate(y[rows]) for rows in bins]
    return {
        "n": [len(rows) for rows in bins],
        "probability": [sample.take(rows).average(probability[rows]) for rows in bins],
        "rate": [rate for rate, _ in rates],
        "rate_interval": [interval for _, interval in rates],
    }


def _by_cutoff(y: Flags, probability: Floats, weights: Floats, cutoffs: Floats) -> dict[str, Any]:
    hits, false_alarms, hit_weight, false_weight = (
        weight_above(cutoffs, probability, part) for part in (y, ~y, weights * y, weights * ~y)
    )

    def shares(parts: Floats, wholes: Any) -> list[float | None]:
        pairs = np.broadcast(parts, wholes)
        return [rounded([part / whole])[0] if whole else None for part, whole in pairs]

    return {
        "cutoff": cutoffs.tolist(),
        "misses": (y.sum() - hits).tolist(),
        "false_alarms": false_alarms.tolist(),
        "precision": shares(hit_weight, hit_weight + false_weight),
        "recall": shares(hit_weight, weights @ y),
        "false_alarm_rate": shares(false_weight, weights @ ~y),
    }
