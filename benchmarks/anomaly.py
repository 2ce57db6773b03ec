"""TailDetector beside other detectors: python -m benchmarks.anomaly [SECTION...]"""

import tempfile
from pathlib import Path

import MLExtreme
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from pyod.models.ecod import ECOD
from scipy.signal import lfilter
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from benchmarks import _tables
from benchmarks._kernel_timing import SIZES, best_times
from benchmarks._report import run, show, table
from tailwise import TailClassifier, TailDetector, runtime, save, simulate_logistic

SEEDS, THREADS, RATE = 5, 2, 0.01
MOST_TRAINED, MOST_NORMAL, MOST_ANOMALOUS = 4_000, 8_000, 800
CONTAMINATION = 0.02


def isolation_forest(X, rows, seed):
    return -IsolationForest(random_state=seed).fit(X).score_samples(rows)


def nearest_neighbours(X, rows, seed):
    scale = StandardScaler().fit(X).transform
    return NearestNeighbors(n_neighbors=5).fit(scale(X)).kneighbors(scale(rows))[0].mean(axis=1)


def ecod(X, rows, seed):
    return ECOD().fit(X).decision_function(rows)


def damex(X, rows, seed):
    """MLExtreme finds the groups and their masses. The score is the paper's: radius over mass."""
    model = MLExtreme.damex(include_singletons=True)
    masses = {tuple(group): mass for group, mass in zip(*model.fit(X), strict=True)}
    ranks = MLExtreme.rank_transform_test(X, rows)
    large = ranks > model.epsilon * model.thresh_train
    mass = np.array([masses.get(tuple(np.flatnonzero(row)), 0.0) for row in large])
    is_extreme = ranks.max(axis=1) > model.thresh_train
    least = 0.5 * model.thresh_train / len(X)
    return ranks.max(axis=1) / np.maximum(np.where(is_extreme, mass, model.total_mass), least)


PEERS = {
    "isolation forest": isolation_forest,
    "nearest neighbours": nearest_neighbours,
    "ECOD": ecod,
    "DAMEX": damex,
}


def split_figures(data, contamination, seed):
    """Train on normal rows of one half, with this share of anomalies, and score the other half."""
    first, second = np.array_split(np.random.default_rng(seed).permutation(len(data.y)), 2)
    train = first[~data.y[first]][:MOST_TRAINED]
    n_anomalous = round(len(train) * contamination / (1 - contamination))
    X = data.X[np.append(train, first[data.y[first]][:n_anomalous])]
    test = np.append(second[~data.y[second]][:MOST_NORMAL], second[data.y[second]][:MOST_ANOMALOUS])
    rows, y, model = data.X[test], data.y[test], TailDetector(RATE, seed=seed).fit(X)
    scores = {"tailwise": -model.score_samples(rows)}
    scores |= {name: peer(X, rows, seed) for name, peer in PEERS.items()}
    found = {name: average_precision_score(y, score) for name, score in scores.items()}
    return found | {"% false alarms": 100 * np.mean(model.predict(rows[~y]) == -1)}


def mean_figures(title, tables, contamination):
    keys = [(name, seed) for name in tables for seed in range(SEEDS)]
    found = Parallel(THREADS)(delayed(split_figures)(tables[n], contamination, s) for n, s in keys)
    figures = pd.DataFrame(found, [name for name, _ in keys]).groupby(level=0, sort=False).mean()
    figures.loc["mean"] = figures.mean()
    show(f"average precision, {title}, {contamination:.0%} of training rows anomalous", figures)
    return figures.loc["mean"]


def judge(title, tables, targets):
    clean, mixed = (mean_figures(title, tables, share) for share in (0, CONTAMINATION))
    for peer in PEERS:
        ratio, bound = clean["tailwise"] / clean[peer], 1.25 if peer == "isolation forest" else 1
        targets.at_least(f"{title}: mean average precision over that of {peer}", ratio, bound)
    ratio = mixed["tailwise"] / mixed["isolation forest"]
    targets.at_least(f"{title}: the first, with anomalies in training", ratio, 1)
    targets.at_least(f"{title}: % false alarms", clean["% false alarms"], 0.7)
    targets.at_most(f"{title}: the same", clean["% false alarms"], 1.4)


def real(targets, folder):
    tables = {Path(name).name: _tables.design_table(folder, name) for name in _tables.ANOMALIES}
    judge("design tables", tables, targets)


def independent(targets):
    tables = {name: _tables.independent_anomalies(name) for name in _tables.ANOMALIES_INDEPENDENT}
    judge("independent tables", tables, targets)


def grouped_rows(random, n):
    """Groups of 20 rows, each close to a centre of its own."""
    groups = np.arange(n) // 20
    centres = 1 + random.pareto(2, (n // 20, 5))
    return centres[groups] * random.lognormal(0, 0.05, (n, 5)), {"groups": groups}, {}


def ordered_rows(random, n):
    """Each row is close to the one before."""
    logs = lfilter([0.3], [1, -0.95], random.normal(size=(n, 5)), axis=0)
    return np.exp(logs), {}, {"ordered": True}


def dependent_alarms(draw, seed):
    random = np.random.default_rng(seed)
    (X, arguments, options), (rows, *_) = draw(random, 4_000), draw(random, 20_000)
    stated, inferred = TailDetector(RATE, **options).fit(X, **arguments), TailDetector(RATE).fit(X)
    models = stated, inferred, TailDetector(RATE, ordered=False).fit(X)
    return [100 * np.mean(model.predict(rows) == -1) for model in models]


def dependent(targets):
    rows = []
    for name, draw in (("groups", grouped_rows), ("ordered", ordered_rows)):
        found = Parallel(THREADS)(delayed(dependent_alarms)(draw, seed) for seed in range(20))
        rows.append((name, *np.mean(found, axis=0)))
    table(["option", "% false alarms with it", "by default", "with ordered=False"], rows)


def speed(targets):
    (X, y), (rows, _) = simulate_logistic(1_000_000, 20), simulate_logistic(20_000, 20, seed=1)
    detectors = {n: TailDetector().fit(X[:n]) for n in (10_000, 100_000, len(X))}
    models = detectors[len(X)], TailClassifier().fit(X, y)
    scorers, runs = [runtime.export(model._model.predictor).score for model in models], []
    for size in SIZES:
        ours, binary = 1e6 * best_times(scorers, rows, size) / size
        runs.append((size, ours, binary, ours / binary))
    table(["rows in a call", "anomaly, µs a row", "binary", "ratio"], runs)
    targets.at_most("time for a row over the binary default's, worst", max(r[-1] for r in runs), 3)
    with tempfile.TemporaryDirectory() as folder:
        for n, model in detectors.items():
            save(model, Path(folder, str(n)))
        sizes = [(f"{n:,}", Path(folder, str(n)).stat().st_size / 1e6) for n in detectors]
    table(["training rows", "model file, MB"], sizes)


if __name__ == "__main__":
    run([real, independent, dependent, speed], [real])
