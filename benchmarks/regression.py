"""TailRegressor beside other models of quantiles: python -m benchmarks.regression [section ...]

The sections real, fit and serving need the design tables, as --data FOLDER; serving needs wrk too.
"""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import mean_pinball_loss

from benchmarks import _tables
from benchmarks._quantile_models import PEERS, mlextreme
from benchmarks._real import CUTS, record_split, tail_split
from benchmarks._report import run, show, table
from benchmarks._wrk import wrk
from tailwise import TailClassifier, TailRegressor, save
from tests.serving import Server

QUANTILES = (0.5, 0.9, 0.99)
RARE, SEEDS = 0.999, 5
THREADS, ROUNDS = 2, 3
NUMERIC = sorted(_tables.NUMERIC_ORDERED + _tables.NUMERIC_SHUFFLED)


def pareto_columns(random, n):
    return 1 + random.pareto(3, (n, 5))


def uniform_columns(random, n):
    return random.uniform(-1, 1, (n, 10))


# The columns, and the law of the target given them.
FAMILIES = {
    "normal": (pareto_columns, lambda X: stats.norm(10 + 2 * X[0] + X[1])),
    "Student, growing spread": (pareto_columns, lambda X: stats.t(3, 2 * X[0] + X[1], X[0])),
    "Student, a step in spread": (uniform_columns, lambda X: stats.t(4, 0, 1 + (X[0] > 0))),
    "normal, a step in spread": (uniform_columns, lambda X: stats.norm(0, 1 + (X[0] > 0))),
    "Pareto": (pareto_columns, lambda X: stats.pareto(2.5, 0, X[0] ** 0.7 * X[1] ** 0.3)),
    "log-normal, a step in spread": (
        pareto_columns,
        lambda X: stats.lognorm(0.4 + 0.4 * (X[2] > 1.3), 0, X[0] + X[1]),
    ),
    "gamma": (pareto_columns, lambda X: stats.gamma(2, 0, np.sqrt(X[0]))),
    "beta": (pareto_columns, lambda X: stats.beta(2 * X[0], 4)),
}


def split_figures(data, split, seed):
    """Each model's figures on one split. Pinball losses are logarithms, for a geometric mean."""
    train, test, far = split(data, seed)
    X, y, rows, truth = data.X[train], data.y[train], data.X[test], data.y[test]
    model = TailRegressor(seed=seed, ordered=data.ordered, n_jobs=1).fit(X, y)
    answers = {"tailwise": model.predict_quantiles(rows, QUANTILES)}
    answers |= {name: fit(X, y, QUANTILES, seed)(rows) for name, fit in PEERS.items()}

    def log_loss(values, own):
        pairs = zip(values[own].T, QUANTILES, strict=False)
        return np.mean([np.log(mean_pinball_loss(truth[own], v, alpha=q)) for v, q in pairs])

    found = {
        name: {
            "largest": log_loss(values, far),
            "all": log_loss(values, slice(None)),
            "median": log_loss(values[:, :1], far),
            "exceeded": np.mean(truth > values[:, -1]),
        }
        for name, values in answers.items()
    }
    found["MLExtreme"] = {"median": log_loss(mlextreme(X, y, seed)(rows)[:, None], far)}
    level = np.quantile(data.y, 0.95)
    forest = RandomForestClassifier(200, random_state=seed).fit(X, y > level)
    for name, chance in (
        ("tailwise", model.predict_exceedance(rows, [level])[:, 0]),
        ("quantile forest", forest.predict_proba(rows) @ forest.classes_),
    ):
        found[name]["brier"] = np.mean((chance - (truth > level))[far] ** 2)
    return pd.DataFrame(found)


def mean_figures(tables, split):
    """A frame by figure and table, with a column for each model."""
    keys = [(name, seed) for name in tables for seed in range(len(CUTS))]
    found = Parallel(THREADS)(delayed(split_figures)(tables[n], split, seed) for n, seed in keys)
    return pd.concat(found, keys=keys).groupby(level=[2, 0]).mean().dropna(axis=1, how="all")


def judge(title, tables, targets):
    record, tail = (mean_figures(tables, split) for split in (record_split, tail_split))

    def ratios(name, logs):
        logs = logs.dropna(axis=1).sub(logs["quantile forest"], axis=0)
        found = np.exp(pd.concat([logs, logs.mean().to_frame("geometric mean").T]))
        show(f"pinball loss over the quantile forest's, {name}, {title}", found)
        return found["tailwise"]

    for name, logs, bound in (
        ("record rows", record.loc["largest"], 0.65),
        ("tail rows", tail.loc["largest"], 0.97),
        ("all rows", tail.loc["all"], 0.98),
    ):
        ours = ratios(name, logs)
        targets.at_most(f"{title}: pinball ratio, {name}", ours.iloc[-1], bound)
    targets.at_most(f"{title}: the same on the worst table", ours.max(), 1.05)
    ratios("the median on record rows", record.loc["median"])
    ratios("the median on tail rows", tail.loc["median"])

    shares = {"all rows": tail.loc["exceeded"].mean(), "record rows": record.loc["exceeded"].mean()}
    exceeded = 100 * pd.DataFrame(shares).dropna().T
    show(f"% above the 0.99 quantile, {title}", exceeded)
    everywhere, on_records = exceeded["tailwise"]
    targets.at_least(f"{title}: % above the 0.99 quantile, all rows", everywhere, 0.7)
    targets.at_most(f"{title}: the same", everywhere, 1.4)
    targets.at_most(f"{title}: % above the 0.99 quantile, record rows", on_records, 2)

    brier = record.loc["brier"].dropna(axis=1).rename(columns={"quantile forest": "forest"})
    brier.loc["mean"] = brier.mean()
    show(f"Brier score for passing the 95th percentile, record rows, {title}", brier)
    ratio = brier["tailwise"]["mean"] / brier["forest"]["mean"]
    targets.at_most(f"{title}: that Brier score over the forest's", ratio, 0.85)


def real(targets, data_folder):
    judge(
        "design tables",
        {name: _tables.numeric_table(data_folder, name) for name in NUMERIC},
        targets,
    )


def independent(targets):
    tables = {name: _tables.independent_numeric_table(name) for name in _tables.NUMERIC_INDEPENDENT}
    judge("independent tables", tables, targets)


def simulated_errors(name, seed):
    """The root mean square of each model's relative error in the rare quantile."""
    (columns, law), random = FAMILIES[name], np.random.default_rng(seed)
    X, rows = columns(random, 5_000), columns(random, 2_000)
    y, truth = law(X.T).rvs(random_state=random), law(rows.T).ppf(RARE)
    model = TailRegressor(seed=seed, n_jobs=1).fit(X, y)
    answers = {"tailwise": model.predict_quantiles(rows, [RARE])}
    answers |= {peer: fit(X, y, (0.5, RARE), seed)(rows) for peer, fit in PEERS.items()}
    return {peer: np.sqrt(np.mean((q[:, -1] / truth - 1) ** 2)) for peer, q in answers.items()}


def simulated(targets):
    keys = [(name, seed) for name in FAMILIES for seed in range(SEEDS)]
    found = Parallel(THREADS)(delayed(simulated_errors)(*key) for key in keys)
    errors = pd.DataFrame(found, [name for name, _ in keys]).groupby(level=0, sort=False).mean()
    show(f"relative error at {RARE}", errors)
    worst = (errors["tailwise"] / errors[list(PEERS)].min(axis=1)).max()
    targets.at_most(f"simulated: worst error at {RARE} over the best peer's", worst, 1)


def both_tasks(data):
    """The two default estimators, each with its target: the number, or whether it is large."""
    options = {"ordered": data.ordered, "n_jobs": THREADS}
    is_large = data.y > np.quantile(data.y, 0.9)
    return (TailRegressor(**options), data.y), (TailClassifier(**options), is_large)


def fit(targets, data_folder):
    def seconds(model, X, y):
        start = time.perf_counter()
        model.fit(X, y)
        return time.perf_counter() - start

    tables = {name: _tables.numeric_table(data_folder, name) for name in NUMERIC}
    X = 1 + (random := np.random.default_rng(0)).pareto(3, (100_000, 20))
    tables["100,000 × 20"] = _tables.Table(X, X[:, 0] * random.lognormal(size=len(X)), False)
    runs = []
    for name, data in tables.items():
        rounds = [[seconds(m, data.X, y) for m, y in both_tasks(data)] for _ in range(ROUNDS)]
        ours, binary = np.median(rounds, axis=0)
        runs.append((name, ours, binary, ours / binary))
    table(["table", f"regression, seconds on {THREADS} threads", "binary", "ratio"], runs)
    targets.at_most("time to fit over the binary default's, worst", max(r[-1] for r in runs), 2)


def serving(targets, data_folder):
    runs = []
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        for name in ("danube_flow", "innsbruck_rain"):
            data, file, bodies = _tables.numeric_table(data_folder, name), Path(folder, "model"), []
            rows = np.random.default_rng(0).permutation(data.X)[:2000].tolist()
            for model, y in both_tasks(data):
                save(model.fit(data.X, y), file)
                version = server.api.models.upload(name, file).version
                asked = {"model": name, "version": version}
                bodies.append([json.dumps(asked | {"rows": [row]}).encode() for row in rows])
            url = f"{server.url}/predict"
            rounds = [[wrk(url, each, 16, 4).rate for each in bodies] for _ in range(ROUNDS)]
            ours, binary = np.median(rounds, axis=0)
            runs.append((name, ours, binary, ours / binary))
    table(["table", "regression, one-row requests a second", "binary", "ratio"], runs)
    targets.at_least("one-row rate over the binary default's, worst", min(r[-1] for r in runs), 0.5)


if __name__ == "__main__":
    need_data = [real, fit, serving]
    run([*need_data, independent, simulated], need_data)
