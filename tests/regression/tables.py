"""Simulated targets whose true law is known."""

import numpy as np
import pandas as pd
from scipy import stats

LAWS = {
    "proportional": lambda X: stats.lognorm(0.5, 0, X[:, 0]),
    "signed": lambda X: stats.t(4, 3 * X[:, 0] - 6, X[:, 1]),
    "light": lambda X: stats.norm(20 + 2 * X[:, 0]),
    "heavy": lambda X: stats.pareto(2, 0, np.sqrt(X[:, 0])),
    "bounded": lambda X: stats.beta(2 * X[:, 0], 4),
}


def columns(n, seed=0, d=3):
    return 1 + np.random.default_rng([seed, 1]).pareto(3, (n, d))


def draw(n, seed=0, law="proportional"):
    X = columns(n, seed)
    return X, LAWS[law](X).rvs(random_state=seed)


def claims(n, seed=0):
    """Rows, a target that is mostly zero, and each row's chance that it is not."""
    X, random = columns(n, seed), np.random.default_rng(seed)
    chance = 1 / (1 + 12 / X[:, 0] ** 2)
    return X, (random.random(n) < chance) * X[:, 1] * random.lognormal(5, 1, n), chance


def frame(n, seed=0):
    """As a user has it: an id, a category, and some gaps."""
    X, y = draw(n, seed)
    bank = np.random.default_rng(seed).choice(["left", "right"], n)
    table = pd.DataFrame(X.round(4), columns=["a", "b", "c"]).assign(bank=bank)
    table.loc[::17, "c"] = np.nan
    return table.assign(
        id=[f"r{i}" for i in range(n)], flow=(100 * y * (1 + (bank == "left"))).round(2)
    )
