"""Simulated loans, and what a server's registry and metrics hold."""

import numpy as np
import pandas as pd

from tests.serving import QUICK, metric

INPUTS = ["amount", "income", "days", "branch"]
TARGETS = {"binary": "bad", "regression": "loss", "multiclass": "grade", "anomaly": "bad"}


def loans(n, seed=0):
    rng = np.random.default_rng(seed)
    amount, income = 100 * (1 + rng.pareto(2, n)), rng.lognormal(5, 0.5, n)
    loss = (amount / income * rng.lognormal(0, 0.4, n)).round(3)
    return pd.DataFrame(
        {
            "loan": [f"{seed}-{i:05}" for i in range(n)],
            "amount": amount.round(2),
            "income": np.where(rng.random(n) < 0.05, np.nan, income.round(2)),
            "days": rng.poisson(3, n),
            "branch": rng.choice(["north", "south", "east"], n, p=[0.6, 0.3, 0.1]),
            "bad": np.where(loss > 2, "yes", "no"),
            "loss": loss,
            "grade": np.array(["a", "b", "c"])[np.digitize(loss, [1, 2])],
        }
    )


def fit(server, name, task="binary", n=1500, seed=0, **options):
    own = {"binary": QUICK, "anomaly": {"target": None}}.get(task, {})
    options = {"target": TARGETS[task], "features": INPUTS} | own | options
    return server.api.fit(loans(n, seed), model=name, task=task, **options)


def dropped(server, reason):
    return metric(server, "tailwise_dropped_records_total", reason=reason)


def outcomes_of(findings):
    return [(each["topic"], each["outcome"]) for each in findings]
