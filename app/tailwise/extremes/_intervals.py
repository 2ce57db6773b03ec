"""Means with 95% intervals, over rows that may be weighted or may depend on each other."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from tailwise.contract.evidence import Interval, Outcome
from tailwise.core.arrays import Flags, Floats, Integers

FEW_ROWS, FEW_OF_A_CLASS = 30, 5

_QUANTILE = 0.975
# A smaller share of the baseline's loss is no gain to speak of, however sure it is.
_LEAST_GAIN = 0.01

Estimate = tuple[float | None, Interval]


class Sample(NamedTuple):
    """Each row's weight, and its cluster. Rows of different clusters are taken as independent."""

    weights: Floats
    clusters: Integers

    def take(self, which: Flags | Integers) -> "Sample":
        """The rows picked by a mask or by their indices."""
        return Sample(self.weights[which], self.clusters[which])

    def mean(self, values: Floats, least: float, most: float) -> Estimate:
        """The mean of values that lie between ``least`` and ``most``, and its Student interval."""
        if not len(values):
            return None, None
        mean, variance, n_clusters = self._moments(values)
        if n_clusters == 1:
            return mean, None
        half = float(stdtrit(n_clusters - 1, _QUANTILE)) * math.sqrt(variance / (n_clusters - 1))
        return mean, [max(least, mean - half), min(most, mean + half)]

    def rate(self, events: Flags) -> Estimate:
        """A proportion, and Wilson's interval for as many independent rows as these are worth."""
        if not len(events):
            return None, None
        rate, variance, n_clusters = self._moments(events.astype(np.float64))
        n = rate * (1 - rate) * n_clusters / variance if variance and 0 < rate < 1 else n_clusters
        n, z = min(n, len(events)), float(ndtri(_QUANTILE))
        centre = (n * rate + z**2 / 2) / (n + z**2)
        half = z * math.sqrt(n * rate * (1 - rate) + z**2 / 4) / (n + z**2)
        return rate, [centre - half if rate > 0 else 0.0, centre + half if rate < 1 else 1.0]

    def _moments(self, values: Floats) -> tuple[float, float, int]:
        """The mean, the variance that one cluster brings to it, and the number of clusters."""
        mean = float(np.average(values, weights=self.weights))
        codes = np.unique(self.clusters, return_inverse=True)[1]
        errors = np.bincount(codes, self.weights / self.weights.sum() * (values - mean))
        return mean, float(errors @ errors) * len(errors), len(errors)


def outcome_of(gain: Estimate, baseline: float | None) -> Outcome:
    """Whether a fall from a baseline's loss is a "gain", a "loss" or "no_gain"."""
    mean, interval = gain
    if not (mean and interval) or interval[0] <= 0 <= interval[1]:
        return "no_gain"
    if abs(mean) <= _LEAST_GAIN * (baseline or 0):
        return "no_gain"
    return "gain" if mean > 0 else "loss"
