"""Rows whose four columns are large in two pairs, and three kinds of row that they never hold."""

import numpy as np
import pandas as pd


def usual(n, seed=0):
    random = np.random.default_rng(seed)
    return (1 + random.pareto(2, (n, 2)))[:, [0, 0, 1, 1]] * random.lognormal(0, 0.1, (n, 4))


PAIRED, UNPAIRED = [5, 5, 1.4, 1.4], [5, 1.4, 5, 1.4]  # 1 value in 25 passes 5
HUGE, NEGATIVE = [1e4, 1e4, 1.4, 1.4], [-20, -20, 1.4, 1.4]


def frame(n, seed=0, n_anomalies=0):
    """It has a category too. Any anomalies come first, and are labelled."""
    rows = usual(n, seed)
    rows[:n_anomalies] *= [6, 1, 1, 6]
    table = pd.DataFrame(rows, columns=[*"abcd"]).assign(protocol=["tcp", "udp"] * (n // 2))
    return table.assign(label=1 * (table.index < n_anomalies)) if n_anomalies else table
