"""The risk on ever more extreme rows, beside that of a plain model (section 4 of the paper)."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tailwise._errors import InvalidInputError

from ._intervals import Interval, Sample

KAPPAS = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)
FEW_ROWS = 30


@dataclass(frozen=True)
class TailRisk:
    """Losses on the largest share κ of the extreme rows, one entry for each κ.

    ``gain`` is ``plain_brier - brier``: positive where the model beats the plain one. Intervals
    are at 95% and take the rows as independent: Wilson's for errors, Student's for the rest,
    paired for the gain. A figure is None where there are too few rows for it. ``regions`` holds
    the same figures for all "extreme" and all "bulk" rows, with misses and false alarms.
    """

    kappa: list[float]
    n: list[int]
    error: list[float | None]
    error_interval: list[Interval]
    brier: list[float | None]
    brier_interval: list[Interval]
    plain_error: list[float | None]
    plain_error_interval: list[Interval]
    plain_brier: list[float | None]
    plain_brier_interval: list[Interval]
    gain: list[float | None]
    gain_interval: list[Interval]
    regions: dict[str, dict[str, Any]]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The same, as plain values that are ready for JSON."""
        return asdict(self)


def tail_risk(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    plain: Any = None,
    kappas: Sequence[float] | None = None,
) -> TailRisk:
    """Score a fitted model on the extreme rows among X [n, d], which it should not have seen.

    ``model`` is a ``TailClassifier``, compared with its own bulk model unless ``plain`` gives
    another fitted classifier; or an ``AngularClassifier``, which needs ``plain``.
    """
    if not hasattr(model, "predict_plain_proba" if plain is None else "radius"):
        raise InvalidInputError(
            f"tail_risk cannot score a {type(model).__name__} on its own; give a TailClassifier, "
            "or an AngularClassifier with a fitted classifier as plain.",
            "invalid_option",
        )
    radius, labels, classes = model.radius(X), np.asarray(y), model.classes_.tolist()
    if unknown := set(labels.ravel().tolist()) - set(classes):
        raise InvalidInputError(
            f"The label {unknown.pop()!r} is not one of the model's classes, {classes}.",
            "unknown_class",
        )
    if plain is not None and plain.classes_.tolist() != classes:
        raise InvalidInputError(
            f"The plain model's classes are {plain.classes_.tolist()}; fit it on {classes}.",
            "unknown_class",
        )
    column = classes.index(model.positive_)
    plain_proba = model.predict_plain_proba(X) if plain is None else plain.predict_proba(X)
    return risk_curve(
        labels == model.positive_,
        model.predict_proba(X)[:, column],
        plain_proba[:, column],
        radius,
        radius > model.threshold_,
        cutoff=model.cutoff,
        kappas=kappas,
    )


def risk_curve(
    y: NDArray[np.bool_],
    probability: NDArray[np.float64],
    plain_probability: NDArray[np.float64],
    radius: NDArray[np.float64],
    extreme: NDArray[np.bool_],
    *,
    cutoff: float = 0.5,
    kappas: Sequence[float] | None = None,
) -> TailRisk:
    """Score two models' probabilities [n] on the ⌊κ m⌋ largest of the m extreme rows."""
    shares = [float(kappa) for kappa in (KAPPAS if kappas is None else kappas)]
    if not shares or not all(0 < kappa <= 1 for kappa in shares):
        raise InvalidInputError("Each kappa must be above 0 and at most 1.", "invalid_option")
    if y.shape != probability.shape:
        raise InvalidInputError(
            f"The labels have shape {y.shape} for {len(probability)} rows; give one for each row.",
            "invalid_labels",
        )

    sample = Sample.independent(len(y))
    return weighted_risk_curve(
        y, probability, plain_probability, radius, extreme, sample, cutoff, shares
    )


def weighted_risk_curve(
    y: NDArray[np.bool_],
    probability: NDArray[np.float64],
    plain_probability: NDArray[np.float64],
    radius: NDArray[np.float64],
    extreme: NDArray[np.bool_],
    sample: Sample,
    cutoff: float,
    kappas: Sequence[float] = KAPPAS,
) -> TailRisk:
    """As ``risk_curve``, for rows that have the weights and the clusters of ``sample``."""
    models = {"": probability, "plain_": plain_probability}
    largest = np.flatnonzero(extreme)[np.argsort(-radius[extreme], kind="stable")]
    counts = [math.floor(round(kappa * len(largest), 6)) for kappa in kappas]
    curve = [_losses(y, models, sample, largest[:count], cutoff) for count in counts]
    regions = {
        name: _losses(y, models, sample, rows, cutoff) | _mistakes(y, models, rows, cutoff)
        for name, rows in (("extreme", largest), ("bulk", np.flatnonzero(~extreme)))
    }
    figures: dict[str, Any] = {name: [point[name] for point in curve] for name in curve[0]}
    warnings = _warnings(len(largest), len(y))
    return TailRisk(list(kappas), **figures, regions=regions, warnings=warnings)


def _losses(
    y: NDArray[np.bool_],
    models: dict[str, Any],
    sample: Sample,
    rows: NDArray[np.intp],
    cutoff: float,
) -> dict[str, Any]:
    sample = sample.take(rows)
    figures: dict[str, Any] = {"n": len(rows)}
    squares = {prefix: (p[rows] - y[rows]) ** 2 for prefix, p in models.items()}
    for prefix, probability in models.items():
        wrong = (probability[rows] > cutoff) != y[rows]
        figures[f"{prefix}error"], figures[f"{prefix}error_interval"] = sample.rate(wrong)
        figures[f"{prefix}brier"], figures[f"{prefix}brier_interval"] = sample.mean(squares[prefix])
    figures["gain"], figures["gain_interval"] = sample.mean(squares["plain_"] - squares[""], -1.0)
    return figures


def _mistakes(
    y: NDArray[np.bool_], models: dict[str, Any], rows: NDArray[np.intp], cutoff: float
) -> dict[str, int]:
    counts = {}
    for prefix, probability in models.items():
        alarm = probability[rows] > cutoff
        counts[f"{prefix}misses"] = int(np.sum(y[rows] & ~alarm))
        counts[f"{prefix}false_alarms"] = int(np.sum(~y[rows] & alarm))
    return counts


def _warnings(n_extreme: int, n: int) -> list[str]:
    if not n_extreme:
        return [f"None of the {n:,} rows is extreme, so the tail is unscored; add larger rows."]
    if n_extreme < FEW_ROWS:
        return [
            f"The extreme region holds only {n_extreme} of the {n:,} rows, "
            "so its figures and their intervals are rough."
        ]
    return []
