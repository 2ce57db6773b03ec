"""The whole model on all rows: its skill, its ranking, its calibration and its errors."""

from typing import Any

import numpy as np

from tailwise.contract.evidence import rounded
from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import FEW_OF_A_CLASS, Estimate, Sample, has_skill

from .._comparisons import with_intervals
from ..classes._alarms import alarm_figures, ranking_figures
from ..classes._brier import count_rarer

# Both are finer near the ends, where the probabilities of a rare class lie.
_BIN_EDGES = np.array([0.01, 0.03, *np.arange(1, 10) / 10, 0.97, 0.99])
_CUTOFFS = np.array([0.001, 0.002, 0.005, *np.arange(1, 100) / 100])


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
    base_rate, squares = sample.average(y), (probability - y) ** 2
    skill: Estimate = None, None
    if count_rarer(y) >= FEW_OF_A_CLASS:
        constant = base_rate if training_rate is None else training_rate
        skill = sample.skill(squares, (constant - y) ** 2)
    return {
        "n": len(y),
        "n_positive": int(y.sum()),
        "base_rate": base_rate,
        "training_base_rate": training_rate,
        "mean_probability": sample.average(probability),
        "cutoff": cutoff,
        "has_skill": has_skill(*skill),
        **with_intervals({"brier": sample.mean(squares, 0.0, 1.0), "skill": skill}),
        **ranking_figures(y, probability, sample),
        **alarm_figures(y, compared > cutoff, sample),
        "calibration": _calibration(y, probability, sample),
        "cutoffs": _by_cutoff(y, compared, sample.weights, np.union1d(_CUTOFFS, [cutoff])),
    }


def weight_above(cutoffs: Floats, probability: Floats, weights: Any) -> Any:
    """For each cutoff, the sum of the weights of the rows strictly above it."""
    order = np.argsort(probability)
    totals = np.append(weights[order][::-1].cumsum()[::-1], 0)
    return totals[probability[order].searchsorted(cutoffs, "right")]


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
