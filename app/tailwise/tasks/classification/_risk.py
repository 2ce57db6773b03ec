"""The risk on ever more extreme rows, beside that of a bulk model (section 4 of the paper)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Finding,
    Notice,
    notice,
    notice_fields,
)
from tailwise.contract.risk import TailRisk
from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.fitting import FEW_ROWS, Sample

from .._comparisons import of_versions
from .._task import Answers
from ._brier import LOSS, is_wrong, squared_errors, worst_score
from ._verdict import compare

KAPPAS = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)


def risk_curve(
    y: Flags,
    probability: Floats,
    plain_probability: Floats,
    radius: Floats,
    extreme: Flags,
    cutoff: float | None = 0.5,
    kappas: Sequence[float] | None = None,
    sample: Sample | None = None,
) -> TailRisk:
    """Score two models on the ⌊κ m⌋ largest of the m extreme rows, by default independent ones.

    y and the probabilities are as ``_brier`` takes them. Only two classes have a ``cutoff``.
    """
    shares = [float(kappa) for kappa in (KAPPAS if kappas is None else kappas)]
    if not shares or not all(0 < kappa <= 1 for kappa in shares):
        raise InvalidInputError("Each kappa must be above 0 and at most 1.", "invalid_option")
    models = {"": probability, "plain_": plain_probability}
    everyone, worst = sample or Sample.of(len(y)), worst_score(y)
    wrong = {prefix: is_wrong(p, y, cutoff) for prefix, p in models.items()}

    def losses(rows: Integers) -> dict[str, Any]:
        part, found = everyone.take(rows), dict[str, Any](n=len(rows))
        squares = {prefix: squared_errors(p[rows], y[rows]) for prefix, p in models.items()}
        for prefix in models:
            found[f"{prefix}error"], found[f"{prefix}error_interval"] = part.rate(
                wrong[prefix][rows]
            )
            found[f"{prefix}brier"], found[f"{prefix}brier_interval"] = part.mean(
                squares[prefix], 0.0, worst
            )
        found["gain"], found["gain_interval"] = part.mean(
            squares["plain_"] - squares[""], -worst, worst
        )
        return found

    def region(rows: Integers) -> dict[str, Any]:
        found = losses(rows)
        for prefix in models:
            for name, side in (("misses", y[rows]), ("false_alarms", ~y[rows])):
                found[prefix + name] = (
                    int(np.sum(side & wrong[prefix][rows])) if y.ndim == 1 else None
                )
        return found

    largest = np.flatnonzero(extreme)[np.argsort(-radius[extreme], kind="stable")]
    points = [losses(largest[: math.floor(round(kappa * len(largest), 6))]) for kappa in shares]
    curve: dict[str, Any] = {name: [point[name] for point in points] for name in points[0]}
    regions = {"extreme": region(largest), "bulk": region(np.flatnonzero(~extreme))}
    return TailRisk(
        **curve,
        kappa=shares,
        regions=regions,
        **notice_fields(_about_few_extremes(len(largest), len(y))),
    )


def beside_version(
    y: Flags,
    probability: Floats,
    theirs: Floats,
    sample: Sample,
    ours: Answers,
    other: Answers,
    cutoff: float | None = None,
) -> tuple[dict[str, Any], Finding]:
    """The other version's figures, and a conclusion that is the same from either side."""
    risk = risk_curve(y, probability, theirs, ours.radius, ours.extreme, cutoff, None, sample)
    first, second = squared_errors(probability, y), squared_errors(theirs, y)
    everywhere, extreme = (
        compare(y[rows], first[rows], second[rows], sample.take(rows))
        for rows in (np.ones(len(y), np.bool_), ours.extreme | other.extreme)
    )
    versions = [ours.version, other.version]
    fields, conclusion = of_versions(versions, everywhere, extreme, "brier", LOSS)
    return _of_baseline(risk.to_dict()) | fields, conclusion


def _of_baseline(figures: dict[str, Any]) -> dict[str, Any]:
    """Turn the ``plain_`` figures into those of the version that stood in for the bulk model."""
    theirs = {
        name.removeprefix("plain_"): value
        for name, value in figures.items()
        if f"plain_{name}" not in figures and name not in ("warnings", "notices")
    }
    if "regions" in figures:
        theirs["regions"] = {name: _of_baseline(part) for name, part in figures["regions"].items()}
    return theirs


def _about_few_extremes(n_extreme: int, n: int) -> list[Notice]:
    if n_extreme >= FEW_ROWS:
        return []
    text = f"None of the {n:,} rows is extreme, so the extreme model is unscored; add larger rows."
    if n_extreme:
        text = (
            f"The extreme region holds only {n_extreme} of the {n:,} rows, "
            "so its figures and their intervals are rough."
        )
    return [notice("few_extreme_rows", text)]
