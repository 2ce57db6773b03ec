"""A model of several classes on some rows: its skill, and how each class fares."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import FEW_OF_A_CLASS, Estimate, Sample, has_skill

from .._comparisons import with_intervals
from ..classes._brier import count_rarer, is_wrong, squared_errors, worst_score


def base_rates(y: Flags, sample: Sample) -> Floats:
    """Each class's share of the rows of y [n, classes]."""
    return sample.weights @ y / sample.weights.sum()


def overall(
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
        **by_class(y, probabilities, sample),
    }


def by_class(y: Flags, probabilities: Floats, sample: Sample) -> dict[str, Any]:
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
    regions: dict[str, Any], y: Flags, probabilities: Floats, sample: Sample, **rows: Flags
) -> dict[str, Any]:
    """Each region's figures, with those of each class among its ``rows``."""
    return {
        name: regions[name] | by_class(y[own], probabilities[own], sample.take(own))
        for name, own in rows.items()
    }
