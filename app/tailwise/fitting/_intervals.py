"""Means with 95% intervals, over rows that may be weighted or may depend on each other."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri, stdtrit

from tailwise.contract.evidence import Interval, Outcome
from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.folds import assign_folds, renumbered

FEW_ROWS, FEW_OF_A_CLASS = 30, 5

_QUANTILE = 0.975
_WHOLE = 1 - 1e-9  # a cluster with more of the weight is as good as the only one
# Fewer, longer stretches of time are more nearly independent, and this many still give a variance.
_MOST_STRETCHES = 30
# A difference under this share of the losses at stake is too small to matter, however sure it is.
_NEGLIGIBLE = 0.01
_CLEAR_SKILL = 0.1
_WORST = 1e100  # a ratio of losses whose sums are still finite

Estimate = tuple[float | None, Interval]


class Difference(NamedTuple):
    """Two losses on the same n rows. ``gain`` is the baseline's less the model's."""

    outcome: Outcome
    n: int
    loss: Estimate = (None, None)
    baseline: Estimate = (None, None)
    gain: Estimate = (None, None)


class Sample(NamedTuple):
    """Each row's weight, and its cluster. Rows of different clusters are taken as independent.

    ``inflation`` multiplies every variance.
    """

    weights: Floats
    clusters: Integers
    inflation: float = 1.0

    @classmethod
    def of(
        cls,
        n: int,
        weights: Floats | None = None,
        groups: Integers | None = None,
        ordered: bool = False,
    ) -> Self:
        """n rows, whose clusters are their groups, or stretches of time that split no group."""
        clusters = np.arange(n) if groups is None else groups
        if ordered:
            n_stretches = min(math.isqrt(n), _MOST_STRETCHES)
            clusters = assign_folds(renumbered(clusters), n_stretches, ordered, None)
        return cls(np.ones(n) if weights is None else weights, clusters)

    def take(self, which: Flags | Integers) -> Self:
        """The rows picked by a mask or by their indices."""
        return self._replace(weights=self.weights[which], clusters=self.clusters[which])

    def average(self, values: Floats | Flags) -> float:
        """The weighted mean."""
        return float(np.average(values, weights=self.weights))

    def mean(self, values: Floats, least: float, most: float) -> Estimate:
        """The mean of values that lie between ``least`` and ``most``, and its Student interval."""
        if not len(values):
            return None, None
        mean, error, n_clusters = self._moments(values)
        if error is None:
            return mean, None
        half = _student(n_clusters) * error * math.sqrt(n_clusters / max(1, n_clusters - 1))
        return mean, [max(least, mean - half), min(most, mean + half)]

    def rate(self, events: Flags | Floats, most_rows: float = math.inf) -> Estimate:
        """A proportion, and Wilson's interval for as many independent rows as these are worth.

        ``events`` may be the pseudo-values of any figure from 0 to 1, which have it as their mean.
        As Korn and Graubard propose, few clusters are worth fewer rows still.
        """
        if not len(events):
            return None, None
        rate, error, n_clusters = self._moments(events.astype(np.float64))
        rate, z = min(max(rate, 0.0), 1.0), float(ndtri(_QUANTILE))
        if error is None and len(events) > 1:
            return rate, None
        n = rate * (1 - rate) / error**2 if error and 0 < rate < 1 else n_clusters
        n = min(n, effective_size(self.weights), most_rows)
        n *= (_student(len(events)) / _student(n_clusters)) ** 2
        centre = (n * rate + z**2 / 2) / (n + z**2)
        half = z * math.sqrt(n * rate * (1 - rate) + z**2 / 4) / (n + z**2)
        return rate, [centre - half if rate > 0 else 0.0, centre + half if rate < 1 else 1.0]

    def skill(self, losses: Floats, baseline: Floats) -> Estimate:
        """One less the ratio of two mean losses, by the delta method."""
        if not (reference := self.average(baseline)):
            return None, None
        losses, baseline = np.minimum(losses, _WORST * reference) / reference, baseline / reference
        ratio = self.average(losses)
        return self.mean(1 - ratio - (losses - ratio * baseline), -np.inf, 1.0)

    def compare(self, losses: Floats, baseline: Floats, scale: float, most: float) -> Difference:
        """Whether losses of at most ``most`` are a "gain" on a baseline's, a "loss" or "no_gain".

        A difference matters beside the baseline's loss, or beside ``scale`` if that is more. If
        a few rows hold most of an unbounded loss, a ratio may be clear when a difference is not.
        """
        ours, theirs = self.mean(losses, 0.0, most), self.mean(baseline, 0.0, most)
        mean, interval = gain = self.mean(baseline - losses, -most, most)
        outcome: Outcome = "no_gain"
        if mean is None or interval is None:
            outcome = "too_few"
        elif abs(mean) > _NEGLIGIBLE * max(theirs[0] or 0, scale):
            of_ratio = self.skill(losses, baseline)[1] if most == math.inf else None
            if any(low > 0 or high < 0 for low, high in (interval, of_ratio or interval)):
                outcome = "gain" if mean > 0 else "loss"
        return Difference(outcome, len(losses), ours, theirs, gain)

    def _moments(self, values: Floats) -> tuple[float, float | None, float]:
        """The mean, its standard error unless there is one cluster, and their effective number.

        A heavy cluster pulls the mean toward itself, and so hides its own error. Each error is
        therefore measured from the mean of the others, as the jackknife does.
        """
        mean, codes = self.average(values), np.unique(self.clusters, return_inverse=True)[1]
        weights = self.weights / self.weights.sum()
        shares = np.bincount(codes, weights).astype(np.float64)
        if shares.max() > _WHOLE:
            return mean, None, 1.0
        errors = np.bincount(codes, weights * (values - mean)) / (1 - shares)
        errors *= 1 - 1 / len(shares)
        return (
            mean,
            math.sqrt(self.inflation) * float(np.hypot.reduce(errors)),
            effective_size(shares),
        )


def has_skill(skill: float | None, interval: Interval) -> bool | None:
    """None if the rows cannot tell, as when they are too few to confirm a clear lead."""
    if skill is None or interval is None:
        return None
    return interval[0] > 0 or (None if skill > _CLEAR_SKILL else False)


def effective_size(weights: Floats) -> float:
    """Kish's count of the equal weights that these are worth."""
    shares = weights / weights.sum()
    return float(1 / (shares @ shares))


def _student(n: float) -> float:
    return float(stdtrit(max(1, n - 1), _QUANTILE))
