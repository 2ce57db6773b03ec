"""The laws of peaks over a threshold and of yearly maxima, fitted as one Poisson process.

Events above x come at the yearly rate Λ(x) = λ (1 + ξ (x − u) / σ)^(−1/ξ). Peaks over u then have
a generalised Pareto law, and a year's maximum has the generalised extreme value law exp(−Λ).

Given θ = ξ / σ, the values y = log(1 + θ (x − u)) / θ have an exponential or a Gumbel law with
scale σ, and the best λ has a closed form. So the search is over θ alone (Grimshaw, 1993), and needs
no starting point. The profile-likelihood interval of any quantity is its range over one confidence
region, which is traced once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import boxcox, chdtri, inv_boxcox
from scipy.stats import gumbel_r, rankdata

from tailwise.core.arrays import Floats

_DEVIANCE = float(chdtri(1, 0.05))
_LEAST_SHAPE, _MOST_SHAPE = -1.0, 5.0  # past either, the likelihood can grow without bound
# The search is over the `bend`, log(1 + θ (x − u)) at the largest x. None of these is zero.
_BENDS = np.sinh(np.linspace(-3.5, 4.5, 40))
_ARC = np.cos(np.linspace(0, np.pi, 32))  # spaced evenly around an ellipse
_SCALE_STEPS = np.linspace(-1.2, 1.2, 49)  # of log σ, in units of √(spare deviance / n)


class Law(NamedTuple):
    """u, λ, σ and ξ: those of one law, or arrays of those of many."""

    start: Any
    rate: Any
    scale: Any
    shape: Any

    def level(self, rate: Any) -> Any:
        """The level above which events come at this yearly rate."""
        return self.start + self.scale * boxcox(self.rate / rate, self.shape)

    @np.errstate(divide="ignore", over="ignore")
    def rate_above(self, level: Any) -> Any:
        """The yearly rate of events above a level. Past the law's ends it is zero or infinite."""
        excess = (level - self.start) / self.scale
        past_end = np.where(excess > 0, 0, np.inf)
        rate = self.rate / inv_boxcox(excess, self.shape)
        return np.where(self.shape * excess > -1, rate, past_end)


@dataclass(frozen=True)
class Fit:
    """Maximum likelihood for the ``peaks`` over ``start`` in so many ``years``.

    With no years, the peaks are yearly maxima, and ``start`` is the least of them.
    """

    peaks: Floats
    start: float
    years: float | None

    @cached_property
    def law(self) -> Law:
        """The likeliest law."""
        return Law(*map(float, self._laws(self._best_bend)[0]))

    @cached_property
    def region(self) -> Law:
        """Laws all over the boundary of the 95% confidence region."""
        n, most = len(self.peaks), self._profile(self._best_bend)

        def spare(bend: Any) -> Any:
            return _DEVIANCE - 2 * (most - self._profile(bend))

        ends = []
        for far in _BENDS[[0, -1]]:
            ends.append(far if spare(far) >= 0 else brentq(spare, self._best_bend, far, xtol=1e-4))
        bends = np.r_[self._best_bend, np.mean(ends) + np.ptp(ends) / 2 * _ARC][:, None]
        laws, likelihood = self._laws(bends, np.sqrt(spare(bends).clip(0) / n) * _SCALE_STEPS)
        left = _DEVIANCE - 2 * (most - likelihood)
        rate, scale, shape, left = (each[left > 1e-9] for each in (*laws[1:], left))
        # The deviance left over is spent on λ. A factor r costs 2 n (r − 1 − log r), whose
        # inverse is this series.
        factors = np.polyval([-1 / 270, 1 / 36, 1 / 3, 1, 1], np.outer([-1, 1], np.sqrt(left / n)))
        return Law(self.start, (rate * factors).ravel(), np.tile(scale, 2), np.tile(shape, 2))

    @cached_property
    def misfit(self) -> float:
        """The Anderson-Darling statistic, with tied peaks at their mean rank."""
        rates = self.law.rate_above(self.peaks)
        fitted = 1 - rates / self.law.rate if self.years else np.exp(-rates)
        seen = (rankdata(self.peaks) - 0.5) / len(self.peaks)
        return float(np.sum((seen - fitted) ** 2 / (seen * (1 - seen))))

    @property
    def shortest_period(self) -> float:
        """The mean time between peaks. Only a longer period has a level."""
        return self.years / len(self.peaks) if self.years else 1.0

    def reaches(self, level: float) -> bool:
        """Whether the law says anything of a level."""
        return not self.years or level >= self.start

    def rate_of(self, period: float) -> float:
        """The yearly rate of the events that have a return period."""
        return 1 / period if self.years else -float(np.log1p(-1 / period))

    @np.errstate(divide="ignore", over="ignore")
    def period_of(self, rate: Any) -> Any:
        """The return period of the events that have a yearly rate."""
        return 1 / rate if self.years else -1 / np.expm1(-rate)

    @cached_property
    def _best_bend(self) -> float:
        best = int(np.argmax(self._profile(_BENDS)))
        around = _BENDS[np.clip([best - 1, best + 1], 0, len(_BENDS) - 1)]
        return float(minimize_scalar(lambda b: -self._profile(b), bounds=around).x)

    def _profile(self, bend: Any) -> Any:
        return self._laws(bend)[1]

    def _laws(self, bend: Any, steps: Any = 0.0) -> tuple[Law, Any]:
        """The laws of each bend whose log σ is ``steps`` from the best, and their log-likelihoods.

        The sums are in units of the largest excess, which changes the likelihood by a constant.
        """
        n, unit, theta = len(self.peaks), self.peaks.max() - self.start, np.expm1(bend + 1e-100)
        excesses = (self.peaks - self.start) / unit

        def each(statistic: Callable[..., Any], *others: Any) -> Any:
            """A statistic of y for each θ in turn, which bounds the memory."""
            found = [
                statistic(np.log1p(t * excesses) / t, *rest)
                for t, *rest in zip(
                    theta.flat, *(np.reshape(a, (theta.size, -1)) for a in others), strict=True
                )
            ]
            return np.reshape(found, np.shape(others[0] if others else theta))

        mean = each(np.add.reduce) / n
        widest = np.where(theta > 0, _MOST_SHAPE, _LEAST_SHAPE) / theta
        best = mean if self.years else mean * each(lambda y: gumbel_r.fit(y / y.mean())[1])
        scale = np.minimum(np.minimum(best, widest) * np.exp(steps), widest)
        if self.years:
            rate = np.full_like(scale, n / self.years)
        else:
            rate = n / each(lambda y, scales: [np.exp(-y / s).sum() for s in scales], scale)
        likelihood = n * (np.log(rate / scale) - mean / scale - theta * mean)
        return Law(self.start, rate, unit * scale, theta * scale), likelihood
