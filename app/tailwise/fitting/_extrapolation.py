"""A trial of extrapolation: train on the smaller rows, and score the largest beside a forest.

Under "auto" it keeps the whole table's ranks and power laws, since the smaller rows alone have had
their tails cut off. It leaves out a base model, which cannot be refitted on those rows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tailwise.contract.evidence import Outcome
from tailwise.core.arrays import Floats, Integers

from ._intervals import FEW_OF_A_CLASS, FEW_ROWS, Estimate
from ._training import Training

# Fits a new model to the first training rows, and gives its outputs for the second.
Refit = Callable[[Integers, Integers], Floats]

_TRAIN_BELOW, _SCORE_ABOVE = 0.9, 0.95
# The trial trains on a fifth of the table, within these bounds, so that it adds little to a fit.
_TRAINED = 2_000, 3_000
# Where one class is rare it takes more, up to a bound, to hold about this many rows of it.
_ENOUGH_OF_A_CLASS, _MOST_TRAINED = 50, 10_000
_MOST_SCORED = 5_000
TREES = 100  # of the ordinary forest


class ExtrapolationTrial(NamedTuple):
    """The losses on ``n`` of the largest rows, after training on ``n_train`` smaller ones.

    ``scored`` has those n rows, the outputs for them, and the forest's. A trial that was not run
    has the ``obstacle`` instead, as a clause.
    """

    outcome: Outcome
    n_train: int
    n: int
    obstacle: str | None = None
    loss: Estimate = (None, None)
    forest_loss: Estimate = (None, None)
    gain: Estimate = (None, None)
    scored: tuple[Integers, Floats, Floats] | None = None


def try_extrapolation(training: Training, refit: Refit) -> ExtrapolationTrial:
    """Run the trial, or say why it cannot be run."""
    objective, (train, test) = training.objective, _split(training)
    counts = len(train), len(test)
    if not len(training.geometry.margins.columns):
        return ExtrapolationTrial("untested", *counts, "no column is in the radius")
    if shortage := _shortage(training, train, test):
        return ExtrapolationTrial("too_few", *counts, shortage)
    try:
        ours = refit(train, test)
    except ValueError as error:  # the user's learner may fit no rows but the whole table's
        obstacle = f"the fit to {len(train):,} smaller rows failed ({str(error).rstrip('.')})"
        return ExtrapolationTrial("untested", *counts, obstacle)

    forest = objective.ordinary_forest(TREES, training.seed)
    theirs = training.predict(training.fit(forest, "raw", train, is_free=True), test)
    outcome, _, loss, forest_loss, gain = training.compare(ours, theirs, test)
    return ExtrapolationTrial(outcome, *counts, None, loss, forest_loss, gain, (test, ours, theirs))


def _split(training: Training) -> tuple[Integers, Integers]:
    """Rows are chosen by their radius alone, so the target's law is the same on both sides."""
    radius = training.rows.radius
    below, above = np.quantile(radius, [_TRAIN_BELOW, _SCORE_ABOVE])
    smaller = training.y[radius < below]
    enough = _ENOUGH_OF_A_CLASS * len(smaller) // max(1, training.objective.count_rarest(smaller))
    n_train = max(np.clip(len(radius) // 5, *_TRAINED), min(enough, _MOST_TRAINED))
    is_scored = radius > above
    is_scored[training.outliers.rows] = False  # one could be most of both losses
    return (
        training.some_rows(n_train, among=radius < below),
        training.some_rows(_MOST_SCORED, among=is_scored),
    )


def _shortage(training: Training, train: Integers, test: Integers) -> str | None:
    if len(test) < FEW_ROWS:
        return f"it takes {FEW_ROWS} above the 95th percentile of radius, and finds {len(test)}"
    if (rarer := training.objective.count_rarest(training.y[train])) < FEW_OF_A_CLASS:
        return f"{training.objective.rarest} {rarer} of the {len(train):,} smaller rows to train on"
    if any(np.ptp(training.sample.clusters[rows]) == 0 for rows in (train, test)):
        return "the smaller rows or the largest all lie in one group or stretch of time"
    return None
