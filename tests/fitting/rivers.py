"""Simulated rows whose label follows their size."""

import numpy as np
from scipy.special import expit


def rivers(n, seed, level=12):
    """Five gauges that rise together, and the chance that their total brings a flood."""
    rng = np.random.default_rng(seed)
    X = (1 + rng.pareto(3, (n, 1))) * rng.lognormal(0, 0.25, (n, 5))
    chance = expit(6 * np.log(X.sum(axis=1) / level))
    return X * [100, 30, 5, 400, 1], rng.random(n) < chance, chance
