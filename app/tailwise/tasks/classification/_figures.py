"""A classifier on some rows: its skill, its calibration, its errors, and how each class fares."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tailwise.contract.evidence import rounded
from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import FEW_OF_A_CLASS, Estimate, Sample, has_skill

from .._comparisons import with_intervals
from ._alarms import alarm_figures, ranking_figures
from ._brier import count_rarer, is_wrong, squared_errors, worst_score

# Both are finer near the ends, where the probabilities of a rare class lie.
_BIN_EDGES = np.array([0.01, 0.03, *np.arange(1, 10) / 10, 0.97, 0.99])
_CUTOFFS = np.array([0.001, 0.002, 0.005, *np.arange(1, 100) / 100])


def binary_overall(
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


def base_rates(y: Flags, sample: Sample) -> Floats:
    """Each class's share of the rows of y [n, classes]."""
    return sample.weights @ y / sample.weights.sum()


def multiclass_overall(
    y: Flags, probabilities: Floats, sample: Sample, classes: Sequence[Any], training_rates: Floats
) -> dict[str, Any]:
    """The fields of ``ClassOverall``."""
    squares = squared_errors(probabilities, y)
    skill: Estimate = None, None
    if count_rarer(y) >= FEW_OF_A_CLASS:
        skill = sample.skill(squares, squared_errors(training_rates, y))
    estimates = {
        "brier": sample.mean(squares, 0.0, worst_score(y)),
        "skill": skill,
        "error": sample.rate(is_wrong(probabilities, y, None)),
    }
    return {
        "n": len(y),
        "classes": list(classes),
        "base_rates": base_rates(y, sample).tolist(),
        "training_base_rates": training_rates.tolist(),
        "has_skill": has_skill(*skill),
        **with_intervals(estimates),
        **_by_class(y, probabilities, sample),
    }


def _by_class(y: Flags, probabilities: Floats, sample: Sample) -> dict[str, Any]:
    """The fields of ``ByClass``."""
    m, true, predicted = y.shape[1], y.argmax(axis=1), probabilities.argmax(axis=1)
    found: dict[str, Any] = {"n_by_class": y.sum(axis=0).tolist()}
    for name, codes in (("precision", predicted), ("recall", true)):
        parts = (codes == code for code in range(m))
        rates = [sample.take(rows).rate((true == predicted)[rows]) for rows in parts]
        found[name], found[f"{name}_interval"] = map(list, zip(*rates, strict=True))
    confusion = np.bincount(m * true + predicted, minlength=m * m).reshape(m, m)
    return found | {"confusion": confusion.tolist()}


def with_classes(
    regions: dict[str, Any], y: Flags, probabilities: Floats, sample: Sample, extreme: Flags
) -> dict[str, Any]:
    """Each region's figures, with those of each class among its rows."""
    return {
        name: regions[name] | _by_class(y[own], probabilities[own], sample.take(own))
        for name, own in (("extreme", extreme), ("bulk", ~extreme))
    }
