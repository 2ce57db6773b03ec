"""TailClassifier on several classes: python -m benchmarks.multiclass [SECTION...]"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier

from benchmarks import _tables
from benchmarks._families import exponent_density
from benchmarks._real import tail_split
from benchmarks._report import run, show, table
from tailwise import AngularClassifier, TailClassifier, simulate_logistic

THREADS, K = 2, 100
DELTAS = (0.1, 0.4, 0.8)
# A small table has few rows in its tail, so it takes more splits.
SPLITS, SPLITS_IF_SMALL, SMALL = 8, 30, 1_000


def models(seed, k=None):
    return {
        "auto": TailClassifier(seed=seed, n_jobs=1),
        "angular": TailClassifier("angular", k=k, seed=seed, n_jobs=1),
        "forest": RandomForestClassifier(200, random_state=seed),
        "LightGBM": LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1),
    }


def squared_errors(data, seed):
    """Each test row's Brier score under each model. A class that training lacked gets 0."""
    train, test, far = tail_split(data, seed)
    found, y = {"far": far}, data.y[test]
    for name, model in models(seed).items():
        probabilities = model.fit(data.X[train], data.y[train]).predict_proba(data.X[test])
        is_own = y[:, None] == model.classes_
        found[name] = ((probabilities - is_own) ** 2).sum(axis=1) + ~is_own.any(axis=1)
    return pd.DataFrame(found)


def judge(tables, targets):
    rows = []
    for name, data in tables.items():
        seeds = range(SPLITS_IF_SMALL if len(data.y) < SMALL else SPLITS)
        squares = pd.concat(Parallel(THREADS)(delayed(squared_errors)(data, s) for s in seeds))
        far = squares.pop("far")
        for part, means in (("tail", squares[far].mean()), ("all rows", squares.mean())):
            rows.append((f"{name}, {part}", *means))
            ratio = means["auto"] / means["forest"]
            targets.at_most(f"{name}, {part}: Brier score over the forest's", ratio, 1)
    table(["Brier score", *models(0)], rows)


def real(targets, folder):
    judge(_tables.class_tables(folder), targets)


def independent(targets):
    judge(
        {name: _tables.independent_classes(name) for name in _tables.CLASSES_INDEPENDENT}, targets
    )


def logistic_errors(seed):
    """Each model's error on the test rows that Algorithm 1 calls extreme, and on those × 100."""
    random = np.random.default_rng(seed)
    (X, y), (rows, labels) = (
        simulate_logistic(n, dependence=DELTAS, seed=random) for n in (10_000, 100_000)
    )
    far = AngularClassifier("knn", k=K).fit(X, y > 0).region(rows) == "extreme"
    rules = {name: model.fit(X, y).predict for name, model in models(seed, K).items()}
    rules["optimal"] = lambda X: np.argmax([exponent_density(X, delta) for delta in DELTAS], axis=0)
    errors = {
        name: [np.mean(rule(by * rows[far]) != labels[far]) for by in (1, 100)]
        for name, rule in rules.items()
    }
    return pd.DataFrame(errors, ["κ = 1", "rows × 100"])


def logistic(targets):
    errors = sum(Parallel(THREADS)(delayed(logistic_errors)(seed) for seed in range(10))) / 10
    show("error", errors.T)
    for setting, excess in (errors["auto"] - errors["optimal"]).items():
        targets.at_most(f"logistic, {setting}: error above the optimal rule's", excess, 0.02)


if __name__ == "__main__":
    run([real, independent, logistic], [real])
