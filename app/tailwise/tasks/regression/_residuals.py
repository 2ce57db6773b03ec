"""The quantiles of a sample: empirical in the middle, and generalised Pareto in each tail."""

import numpy as np

from tailwise.core.arrays import Floats
from tailwise.core.quantiles import PROBABILITIES
from tailwise.fitting import tail_depth
from tailwise.runtime import LARGEST

# ξ / σ, for excesses in units of their median.
_RATIOS = np.concatenate([-np.geomspace(1, 1e-3, 60), np.geomspace(1e-3, 30, 80)])
# A prior on ξ about the exponential law steadies the estimate from few excesses.
_PRIOR_DEVIATION, _LEAST_XI = 0.3, -0.5
# The law allows an excess that a sample of this size has with this probability.
_IMPROBABLE, _MOST_REFITS = 1e-3, 10


def empirical_quantiles(values: Floats, weights: Floats, probabilities: Floats) -> Floats:
    """The least values at which the weighted distribution function reaches each probability."""
    return np.quantile(values, probabilities, weights=weights, method="inverted_cdf")


def residual_quantiles(residuals: Floats, weights: Floats, most_xi: float) -> Floats:
    """The quantiles at ``PROBABILITIES``, with tails no heavier than the shape ``most_xi``."""
    depth = tail_depth(len(residuals)) / len(residuals)
    found = empirical_quantiles(residuals, weights, PROBABILITIES)
    for sign, survival in ((-1, PROBABILITIES), (1, 1 - PROBABILITIES)):
        values = sign * residuals
        start = empirical_quantiles(values, weights, np.array(1 - depth))
        if (outer := values > start).any():
            share = weights[outer].sum() / weights.sum()
            xi, sigma = _fit_robustly(values[outer] - start, weights[outer], most_xi)
            rare = survival < share
            found[rare] = sign * (start + _excess_at(share / survival[rare], xi, sigma))
    return np.sort(np.clip(found, -LARGEST, LARGEST))


def _excess_at(period: Floats | float, xi: float, sigma: float) -> Floats:
    """The excess that a generalised Pareto law passes once in this many draws."""
    return sigma / xi * np.expm1(xi * np.log(period))


def _fit_robustly(excess: Floats, weights: Floats, most_xi: float) -> tuple[float, float]:
    """As ``_fit_pareto``, but no excess counts as larger than the fitted law allows."""
    for _ in range(_MOST_REFITS):
        xi, sigma = _fit_pareto(excess, weights, most_xi)
        largest = _excess_at(len(excess) / _IMPROBABLE, xi, sigma)
        if excess.max() <= largest:
            break
        excess = np.minimum(excess, largest)
    return xi, sigma


def _fit_pareto(excess: Floats, weights: Floats, most_xi: float) -> tuple[float, float]:
    """The shape ξ and the scale σ of the generalised Pareto law, from the profile likelihood."""
    unit, shares = np.median(excess), weights / weights.sum()
    excess = excess / unit
    ratios = _RATIOS[_RATIOS * excess.max() > -1 + 1e-6]
    ratios = np.union1d(ratios, -1e-9 / excess.max())  # the exponential law
    xi = np.log1p(ratios[:, None] * excess) @ shares
    cost = (np.log(xi / ratios) + xi) / (shares @ shares) + (xi / _PRIOR_DEVIATION) ** 2 / 2
    best = np.where((xi >= _LEAST_XI) & (xi <= most_xi), cost, np.inf).argmin()
    return xi[best], unit * xi[best] / ratios[best]
