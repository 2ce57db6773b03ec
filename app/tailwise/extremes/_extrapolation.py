"""A trial of extrapolation: train on the smaller rows, and score the largest beside a forest."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ._compiled import Floats, Integers
from ._evidence import outcome_of
from ._portrait import FEW_OF_A_CLASS, count_rarer
from ._risk import FEW_ROWS
from ._training import Training

# Fits a new model to the first training rows, and gives its probabilities for the second.
Refit = Callable[[Integers, Integers], Floats]

_TRAIN_BELOW, _SCORE_ABOVE = 0.9, 0.95
# The trial trains on a fifth of the table, within these bounds, so that it adds little to a fit.
_TRAINED = 2_000, 3_000
# Where one class is rare it takes more, up to a bound, to hold about this many rows of it.
_ENOUGH_OF_A_CLASS, _MOST_TRAINED = 50, 10_000
_MOST_SCORED = 5_000
_FOREST_TREES = 100

_FIGURES = ("brier", "forest_brier", "gain")
_COMPARISONS = {
    "gain": "beats",
    "no_gain": "does not clearly differ from",
    "loss": "does worse than",
}


def try_extrapolation(training: Training, refit: Refit) -> dict[str, Any]:
    """The evidence's ``extrapolation``."""
    train, test = _split(training)
    counts = {"n_train": len(train), "n": len(test)}
    if not len(training.geometry.margins.columns):
        verdict = "Extrapolation was not tried, since no column is in the radius."
        return _not_run("untested", verdict, counts)
    if reason := _shortage(training, train, test):
        return _not_run(
            "too_few", f"There are too few rows to try extrapolation: {reason}.", counts
        )
    try:
        ours = (refit(train, test) - training.y[test]) ** 2
    except Exception as error:  # the user's learner may fit no rows but the whole table's
        verdict = f"Extrapolation could not be tried on {len(train):,} smaller rows. {error}"
        return _not_run("untested", verdict, counts)

    forest = RandomForestClassifier(_FOREST_TREES, random_state=training.seed)
    theirs = (training.predict(training.fit(forest, "raw", train), test) - training.y[test]) ** 2
    sample, figures = training.sample.take(test), dict[str, Any]()
    estimates = sample.mean(ours), sample.mean(theirs), sample.mean(theirs - ours, -1.0)
    for name, estimate in zip(_FIGURES, estimates, strict=True):
        figures[name], figures[f"{name}_interval"] = estimate
    outcome = outcome_of(figures["gain"], figures["gain_interval"], figures["forest_brier"])
    verdict = (
        f"On rows larger than it trains on, this method {_COMPARISONS[outcome]} an ordinary "
        f"forest: from {len(train):,} smaller rows, its Brier score on {len(test):,} of the "
        f"largest is {figures['brier']:#.3g} against the forest's {figures['forest_brier']:#.3g}."
    )
    return {"verdict": verdict, "outcome": outcome, **counts, **figures}


def _not_run(outcome: str, verdict: str, counts: dict[str, int]) -> dict[str, Any]:
    figures = {f"{name}{part}": None for name in _FIGURES for part in ("", "_interval")}
    return {"verdict": verdict, "outcome": outcome, **counts, **figures}


def _split(training: Training) -> tuple[Integers, Integers]:
    """Rows are chosen by their radius alone, so the label's law is the same on both sides."""
    radius = training.rows.radius
    below, above = np.quantile(radius, [_TRAIN_BELOW, _SCORE_ABOVE])
    smaller = training.y[radius < below]
    enough = _ENOUGH_OF_A_CLASS * len(smaller) // max(1, count_rarer(smaller))
    n_train = max(np.clip(len(radius) // 5, *_TRAINED), min(enough, _MOST_TRAINED))
    return (
        training.some_rows(n_train, among=radius < below),
        training.some_rows(_MOST_SCORED, among=radius > above),
    )


def _shortage(training: Training, train: Integers, test: Integers) -> str | None:
    if len(test) < FEW_ROWS:
        return f"it takes {FEW_ROWS} above the 95th percentile of radius, and finds {len(test)}"
    if (rarer := count_rarer(training.y[train])) < FEW_OF_A_CLASS:
        return f"the rarer class has {rarer} of the {len(train):,} smaller rows to train on"
    if any(np.ptp(training.sample.clusters[rows]) == 0 for rows in (train, test)):
        return "the smaller rows or the largest all lie in one group or stretch of time"
    return None
