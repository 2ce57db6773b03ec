"""The default model against its targets and its peers: python -m benchmarks.accuracy [SECTION...]

By default all the sections run. It needs the bench extra, a clone with its history, and for record,
real, interactions and danube the design tables, as --data FOLDER.
"""

import numpy as np
import pandas as pd

from benchmarks import _fit_cost
from benchmarks._contenders import contenders
from benchmarks._danube import danube
from benchmarks._families import FAMILIES, PAPER, optimal_rule
from benchmarks._real import PLAIN, independent, interactions, real, record
from benchmarks._report import run, show
from tailwise import AngularClassifier

K = 100
SETTINGS = ("κ = 1", "κ = 0.3", "rows × 100")


def simulated_errors(family, seed):
    """Each model's error in each setting, on the test rows that Algorithm 1 calls extreme."""
    rng = np.random.default_rng(seed)
    (X, y), (rows, labels) = family.sample(rng, 5_000), family.sample(rng, 50_000)
    X = family.distort(X)
    referee = AngularClassifier("knn", k=K).fit(X, y)
    radius = referee.radius(family.distort(rows))
    far = np.argsort(-radius, kind="stable")[: np.sum(radius > referee.threshold_)]
    cases = [(far, 1), (far[: int(0.3 * len(far))], 1), (far, 100)]

    rules = {name: fit(X, y) for name, fit in contenders(K, seed).items()}
    if family is PAPER:
        rules["optimal"] = optimal_rule
    errors = {
        name: [np.mean((rule(family.distort(by * rows[i])) > 0.5) != labels[i]) for i, by in cases]
        for name, rule in rules.items()
    }
    return pd.DataFrame(errors, SETTINGS)


def logistic(targets):
    errors = sum(simulated_errors(PAPER, seed) for seed in range(10)) / 10
    show("error", errors.T)
    for setting, excess in (errors["auto"] - errors["optimal"]).items():
        targets.at_most(f"logistic, {setting}: error above the optimal rule's", excess, 0.015)


def families(targets):
    errors = pd.concat(
        {
            name: sum(simulated_errors(family, seed) for seed in range(3)) / 3
            for name, family in FAMILIES.items()
        }
    )
    for setting in SETTINGS:
        part = errors.xs(setting, level=1)
        show(f"error, {setting}", part)
        ratio = part["auto"] / part[["Algorithm 1", *PLAIN]].min(axis=1)
        name = f"other families, {setting}: worst error over the best of Algorithm 1 and plain"
        targets.at_most(name, ratio.max(), 1)
        rise, name = part["auto"] - part["release"], f"other families, {setting}"
        ratio = part["auto"].mean() / part["release"].mean()
        targets.at_most(f"{name}: mean error over the release's", ratio, 1.01)
        targets.at_most(f"{name}: worst error above the release's", rise.max(), 0.02)


if __name__ == "__main__":
    need_data = [record, real, interactions, danube]
    costs = [_fit_cost.small, _fit_cost.categories, _fit_cost.large]
    run([*need_data, independent, logistic, families, *costs], need_data)
