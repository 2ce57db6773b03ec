"""How well a score ranks the positive rows above the others, and what its alarms catch."""

from typing import Any

import numpy as np

from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import FEW_OF_A_CLASS, Estimate, Sample

from .._comparisons import with_intervals
from ._brier import count_rarer

# A few rows of a class, all ranked well, would seem to have no variance. Each is worth at most this
# many trials of a proportion.
_AUC_TRIALS, _PRECISION_TRIALS = 4, 1.5


def ranking_figures(y: Flags, scores: Floats, sample: Sample) -> dict[str, Any]:
    """``roc_auc`` and ``average_precision``, which are None if a class has too few rows."""
    auc: Estimate = None, None
    precision = auc
    if (rarer := count_rarer(y)) >= FEW_OF_A_CLASS:
        auc = sample.rate(_auc_values(y, scores, sample), _AUC_TRIALS * rarer)
        trials = _PRECISION_TRIALS * int(y.sum())
        precision = sample.rate(precision_values(y, scores, sample), trials)
    return with_intervals({"roc_auc": auc, "average_precision": precision})


def alarm_figures(y: Flags, alarm: Flags, sample: Sample) -> dict[str, Any]:
    """The rates and the counts of the two kinds of error."""
    rates = {
        "precision": sample.take(alarm).rate(y[alarm]),
        "recall": sample.take(y).rate(alarm[y]),
        "false_alarm_rate": sample.take(~y).rate(alarm[~y]),
    }
    counts = {"misses": int(np.sum(y & ~alarm)), "false_alarms": int(np.sum(~y & alarm))}
    return with_intervals(rates) | counts


def _auc_values(y: Flags, scores: Floats, sample: Sample) -> Floats:
    """Pseudo-values of the area under the ROC curve, from DeLong's placements."""
    ranks = np.unique(scores, return_inverse=True)[1]
    positive, negative = (np.bincount(ranks, sample.weights * side) for side in (y, ~y))
    beats = (negative.cumsum() - negative / 2) / negative.sum()
    beaten_by = 1 - (positive.cumsum() - positive / 2) / positive.sum()
    auc, rate = positive @ beats / positive.sum(), sample.average(y)
    return auc + np.where(y, (beats[ranks] - auc) / rate, (beaten_by[ranks] - auc) / (1 - rate))


def precision_values(y: Flags, scores: Floats, sample: Sample) -> Floats:
    """Pseudo-values of the average precision.

    A row moves it by its own precision if it is positive, and by that of each positive row below.
    """
    ranks = np.unique(scores, return_inverse=True)[1]
    positive, every = (np.bincount(ranks, sample.weights * side) for side in (y, 1))
    alarms = every[::-1].cumsum()[::-1]
    precision = positive[::-1].cumsum()[::-1] / alarms
    average = positive @ precision / positive.sum()
    gained, lost = ((positive / alarms * share).cumsum()[ranks] for share in (1, precision))
    return average + (y * (precision[ranks] - average + gained) - lost) / sample.average(y)
