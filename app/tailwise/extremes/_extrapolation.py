"""A trial of extrapolation: train on the smaller rows, and score the largest beside a forest."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from . import _candidates
from ._blend import blend_probability
from ._compiled import Floats, Integers
from ._evidence import outcome_of
from ._portrait import FEW_OF_A_CLASS, count_rarer
from ._risk import FEW_ROWS
from ._training import Training

# Fits a new model to the first training rows, and gives its probabilities for the second.
Refit = Callable[[Integers, Integers], Floats]

_TRAIN_BELOW, _SCORE_ABOVE = 0.9, 0.95
# The trial trains on a fifth of the table, within these bounds, so that it adds little to a fit.
_LEAST_TRAINED, _MOST_TRAINED = 2_000, 4_000
_MOST_SCORED = 5_000

_FIGURES = ("brier", "forest_brier", "gain")
_CONCLUSIONS = {
    "gain": "Past its training range, this method beats an ordinary forest",
    "no_gain": "Past its training range, this method does about as well as an ordinary forest",
    "loss": "Past its training range, this method does worse than an ordinary forest",
}


def try_extrapolation(training: Training, refit: Refit) -> dict[str, Any]:
    """The evidence's ``extrapolation``."""
    train, test = _split(training)
    counts = {"n_train": len(train), "n": len(test)}
    if reason := _shortage(training, train, test):
        blank = {f"{name}{part}": None for name in _FIGURES for part in ("", "_interval")}
        verdict = f"There are too few rows to try extrapolation: {reason}."
        return {"verdict": verdict, "outcome": "too_few", **counts, **blank}

    ours, theirs = (
        (probability - training.y[test]) ** 2
        for probability in (refit(train, test), _forest(training, train, test))
    )
    sample, figures = training.sample.take(test), dict[str, Any]()
    estimates = sample.mean(ours), sample.mean(theirs), sample.mean(theirs - ours, -1.0)
    for name, estimate in zip(_FIGURES, estimates, strict=True):
        figures[name], figures[f"{name}_interval"] = estimate
    outcome = outcome_of(figures["gain"], figures["gain_interval"], figures["forest_brier"])
    verdict = (
        f"{_CONCLUSIONS[outcome]}: trained on {len(train):,} smaller rows and scored on "
        f"{len(test):,} of the largest, its Brier score is {figures['brier']:#.3g} against the "
        f"forest's {figures['forest_brier']:#.3g}."
    )
    return {"verdict": verdict, "outcome": outcome, **counts, **figures}


def _split(training: Training) -> tuple[Integers, Integers]:
    """Rows are chosen by their radius alone, so the label's law is the same on both sides."""
    radius = training.rows.radius
    below, above = np.quantile(radius, [_TRAIN_BELOW, _SCORE_ABOVE])
    n_train = np.clip(len(radius) // 5, _LEAST_TRAINED, _MOST_TRAINED)
    return (
        training.some_rows(n_train, among=radius < below),
        training.some_rows(_MOST_SCORED, among=radius > above),
    )


def _shortage(training: Training, train: Integers, test: Integers) -> str | None:
    if len(test) < FEW_ROWS:
        return f"{len(test)} lie in the top 5% of radii, and it takes {FEW_ROWS}"
    if (rarer := count_rarer(training.y[train])) < FEW_OF_A_CLASS:
        return f"the rarer class has {rarer} of the {len(train):,} smaller rows to train on"
    if any(np.ptp(training.sample.clusters[rows]) == 0 for rows in (train, test)):
        return "the smaller rows or the largest all lie in one group or stretch of time"
    return None


def _forest(training: Training, train: Integers, test: Integers) -> Floats:
    forest = RandomForestClassifier(_candidates.TREES, random_state=training.seed)
    member = training.fit(forest, "raw", train)
    return blend_probability((member,), training.geometry, training.rows.take(test))
