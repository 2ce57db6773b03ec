"""How far the counts of a histogram have moved from those of training.

Counts have the shape [..., slots]. Each measure has a size, which does not grow with the rows, and
a z-score against chance, which allows for the training sample's own error.

The missing share, the unseen share and the bulk each have one measure: twice the angle between the
square roots of the two sets of shares. For one share that is Cohen's h, and its square is about
the population stability index.

A tail's measures use a row's log excess, max(0, log(depth / u)), where u is the share of training
rows that are more extreme. Its mean over all rows shows a tail that has grown or shrunk. Its mean
over the tail's own rows is Hill's estimator on the ranks, which is 2 for a tail twice as heavy.
"""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from .arrays import Flags, Floats

MISSING, UNSEEN, FIRST_BIN = 0, 1, 2
FEW_ROWS = 20
# Where each measure looks. Model files store sizes in this order.
PLACES = ("missing", "unseen", "bulk", *["upper_tail"] * 3, *["lower_tail"] * 3)

_LEAST_SIZES = np.array([0.2, 0.2, *[0.3] * 7])
_BULK_BINS, _DEPTH, _HILL_DEPTHS = 10, 0.02, (0.1, 0.05)
# Shared among the variables. Each has several measures, so about 1% of healthy samples fail in all.
_LEVEL = 0.003
_MARGIN = 1.25  # over the largest drift within the training rows
# Traffic repeats its rows, so they count for at most this many, or for as many as training had.
_MOST_ROWS = 2000
_TINY = 1e-9

_Measure = tuple[Floats, Floats]


class Change(NamedTuple):
    """The size and the z-score [..., 9] of each measure."""

    size: Floats
    z: Floats

    def scores(self, usual: Floats) -> Floats:
        """For variables [v, 9], scores that pass 1 where a change is large and beyond chance.

        A large change is also larger than the ``usual`` sizes.
        """
        large = self.size / np.maximum(_LEAST_SIZES, _MARGIN * usual)
        return np.minimum(large, self.z / -NormalDist().inv_cdf(_LEVEL / len(usual))).clip(0)


def compare(training: Any, now: Any, is_number: Flags) -> Change:
    """The change from training to now. Only a number has tails."""
    both = np.array([training, now], np.float64)
    n_rows = both.sum(axis=-1, keepdims=True)
    both[1] *= np.minimum(1, np.maximum(n_rows[0], _MOST_ROWS) / np.maximum(n_rows[1], 1))
    bins = both[..., FIRST_BIN:]
    missing, unseen, seen = both[..., MISSING], both[..., UNSEEN], bins.sum(axis=-1)
    size, z = _of_shares(np.stack([unseen, seen], axis=-1))
    measures = [
        _of_shares(np.stack([missing, unseen + seen], axis=-1)),
        (size * (unseen[1] * seen[0] > unseen[0] * seen[1]), z),  # fewer unseen values are no harm
        _of_shares(_coarse(bins, is_number)),
    ]
    has_tails = is_number & (seen.min(axis=0) > 0)
    for side in (bins[..., ::-1], bins):
        found = _of_mass(side), *(_of_index(side, depth) for depth in _HILL_DEPTHS)
        measures += [(size * has_tails, z) for size, z in found]
    return Change(*(np.stack(part, axis=-1) for part in zip(*measures, strict=True)))


def _of_shares(counts: Floats) -> _Measure:
    """For counts [2, ..., k]: the angle, and the G-test as a z-score (Wilson and Hilferty)."""
    totals, pooled = counts.sum(axis=-1, keepdims=True), counts.sum(axis=0)
    roots = np.sqrt(counts / np.maximum(totals, _TINY))
    angle = 4 * np.arcsin(np.linalg.norm(roots[0] - roots[1], axis=-1) / 2)
    expected = totals * pooled / np.maximum(totals.sum(axis=0), _TINY)
    ratios = np.divide(counts, expected, out=np.ones_like(counts), where=counts > 0)
    statistic = 2 * (counts * np.log(ratios)).sum(axis=(0, -1))
    freedom = np.maximum(np.count_nonzero(pooled, axis=-1) - 1, 1)
    variance = 2 / (9 * freedom)
    z = (np.cbrt(statistic / freedom) - 1 + variance) / np.sqrt(variance)
    return angle * (totals.min(axis=0)[..., 0] > 0), z


def _of_mass(bins: Floats) -> _Measure:
    """The mean log excess of all rows, whose square root has a steady variance."""
    means, n = _means(bins, _log_excess(bins[0], _DEPTH))
    size = abs(np.sqrt(np.maximum(1 + (means[1] - means[0]) / _DEPTH, 0)) - 1)
    return size, size * np.sqrt(2 * _DEPTH * n)


def _of_index(bins: Floats, depth: float) -> _Measure:
    """The rise in Hill's estimator, whose cube root is about normal."""
    excess = _log_excess(bins[0], depth)
    means, n = _means(bins * (excess > 0), excess)
    ratio = np.maximum(means[1] / np.maximum(means[0], 0.5), 1)  # ties can leave a tail no length
    return ratio - 1, 3 * (np.cbrt(ratio) - 1) * np.sqrt(n)


def _means(bins: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The mean in training and now, and the sample size that gives their difference's variance."""
    counts = np.maximum(bins.sum(axis=-1), _TINY)
    return (bins * values).sum(axis=-1) / counts, 1 / (1 / counts).sum(axis=0)


def _log_excess(training: Floats, depth: float) -> Floats:
    """For each bin, in the tail at which the bins start."""
    return np.log(depth / _middles(training)).clip(0)


def _middles(training: Floats) -> Floats:
    """The share of training rows before the middle of each bin."""
    before = training.cumsum(axis=-1) - training / 2
    return (before + 0.5) / (training.sum(axis=-1, keepdims=True) + 1)


def _coarse(bins: Floats, is_number: Flags) -> Floats:
    """The counts, with a number's bins gathered into tenths of the training rows."""
    own = np.arange(bins.shape[-1])
    groups = np.where(is_number[..., None], (_BULK_BINS * _middles(bins[0])).astype(np.int64), own)
    gathered = np.zeros((*bins.shape[:-1], max(len(own), _BULK_BINS)))
    np.add.at(gathered, (*np.indices(bins.shape)[:-1], groups), bins)
    return gathered
