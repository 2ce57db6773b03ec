"""Means, layers and shortfalls beside their peers: python -m benchmarks.costs [section ...]

The sections means and serving need the design tables, as --data FOLDER; serving needs wrk too.
"""

import json
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import optimize, stats
from sklearn.metrics import mean_tweedie_deviance

from benchmarks import _tables
from benchmarks._mean_models import PEERS, POWER
from benchmarks._report import run, show, table
from benchmarks._wrk import wrk
from tailwise import TailRegressor, save
from tests.serving import Server

THREADS, SPLITS, SEEDS, ROUNDS, ROWS = 2, 3, 30, 5, 5_000
CLAIMS = ("australian_motor", "belgian_motor", "swedish_motorcycle")
LIMITS = (250e3, 500e3, 1e6, 2e6, 5e6)
LAYER, SHORTFALLS = (1e6, 1e6), (0.975, 0.99)
# SciPy's family, its shapes, and its scale where the columns are zero.
LAWS = {
    "log-normal": (stats.lognorm, [1.6], 50e3),
    "Lomax": (stats.lomax, [1.8], 170e3),
    "Burr": (stats.burr12, [1.5, 1.5], 200e3),
    "Weibull": (stats.weibull_min, [0.55], 95e3),
}


def claims_table(folder, name, target):
    frame = pd.read_csv(folder / "claims" / f"{name}.csv.gz")
    frame = frame[frame["exposure"] > 0]  # which a GLM needs
    return _tables.Table(
        frame.drop(columns=["claims", "cost"]), frame[target].to_numpy(float), False
    )


def split_figures(data, seed):
    """Each model's deviance on the last 30% of the rows, and our total over that of the rest."""
    X, n = pd.DataFrame(data.X).rename(columns=str), len(data.y)
    order = np.arange(n) if data.ordered else np.random.default_rng(seed).permutation(n)
    train, test = np.split(order, [int(n * (0.7 - 0.05 * seed * data.ordered))])
    X, rows, y, truth = X.iloc[train], X.iloc[test], data.y[train], data.y[test]
    exposure = "exposure" if "exposure" in X else None
    model = TailRegressor(seed=seed, ordered=data.ordered, exposure=exposure, n_jobs=1)
    with warnings.catch_warnings(action="ignore"):
        total, ours = model.fit(X, y).predict_mean(X).sum() / y.sum(), model.predict_mean(rows)
        if data.y.min() < 0:  # which has no Tweedie deviance
            return {"total": total}
        means = {"tailwise": ours} | {name: fit(X, y, seed)(rows) for name, fit in PEERS.items()}
    found = {k: mean_tweedie_deviance(truth, m.clip(1e-9), power=POWER) for k, m in means.items()}
    return found | {"total": total}


def judge(title, tables, targets):
    keys = [(name, seed) for name in tables for seed in range(SPLITS)]
    found = Parallel(THREADS)(delayed(split_figures)(tables[name], seed) for name, seed in keys)
    by_table = pd.DataFrame(found, [name for name, _ in keys]).groupby(level=0, sort=False)
    deviances = by_table.mean().drop(columns="total").dropna()
    ratios = 1 / deviances[list(PEERS)].div(deviances["tailwise"], axis=0)
    worst, ratios.loc["geometric mean"] = ratios.max(axis=None), np.exp(np.log(ratios).mean())
    show(f"our Tweedie deviance over each peer's, {title}", ratios)
    show(
        f"total of the means over the actual, {title}",
        totals := by_table["total"].agg(["min", "max"]),
    )
    targets.at_most(f"{title}: deviance over the best peer's", ratios.iloc[-1].max(), 1)
    targets.at_most(f"{title}: the same on the worst table", worst, 1.02)
    targets.at_least(f"{title}: least total over the actual", totals["min"].min(), 0.95)
    targets.at_most(f"{title}: greatest total over the actual", totals["max"].max(), 1.05)


def means(targets, data_folder):
    names = _tables.NUMERIC_ORDERED + _tables.NUMERIC_SHUFFLED
    tables = {name: _tables.numeric_table(data_folder, name) for name in names}
    for target in ("cost", "claims"):
        tables |= {f"{name}, {target}": claims_table(data_folder, name, target) for name in CLAIMS}
    judge("design tables", tables, targets)


def independent(targets):
    tables = {name: _tables.independent_numeric_table(name) for name in _tables.NUMERIC_INDEPENDENT}
    judge("independent tables", tables, targets)


def policies(random, n):
    """Three columns, of which two set the scale."""
    return np.column_stack([random.normal(size=n), random.random(n) < 0.4, random.random(n)])


def law_of(name, X, shapes=None, coef=None):
    family, true_shapes, scale = LAWS[name]
    coef = [np.log(scale), 0.3, 0.4, 0] if coef is None else coef
    return family(
        *(true_shapes if shapes is None else shapes), scale=np.exp(coef[0] + X @ coef[1:])
    )


def layer_cost(law, limits):
    """The mean cost of ``LAYER`` over the rows, by the midpoint rule."""
    values = LAYER[0] + LAYER[1] * (np.arange(50)[:, None] + 0.5) / 50
    return LAYER[1] * np.mean(law.sf(values) * (values < limits))


def censored_likelihood(name, X, y, is_cut):
    """The likeliest shapes and coefficients in the true family."""
    _, shapes, scale = LAWS[name]

    def cost(parameters):
        law = law_of(name, X, np.exp(parameters[4:]), parameters[:4])
        return -np.where(is_cut, law.logsf(y), law.logpdf(y)).mean()

    found = optimize.minimize(cost, [np.log(scale), 0.3, 0.4, 0, *np.log(shapes)]).x
    return np.exp(found[4:]), found[:4]


def layer_errors(name, seed):
    """Each relative error in the layer's mean cost on new policies, with limits like the old."""
    random = np.random.default_rng(seed)
    X, rows, limits, new_limits = (
        *(policies(random, ROWS) for _ in "ab"),
        *random.choice(LIMITS, (2, ROWS)),
    )
    y = np.minimum(law_of(name, X).rvs(random_state=random), limits)
    model = TailRegressor(seed=seed, n_jobs=1).fit(np.c_[X, limits], y)
    costs = {
        "tailwise": model.predict_layers(np.c_[rows, new_limits], [LAYER]).mean(),
        "true family": layer_cost(
            law_of(name, rows, *censored_likelihood(name, X, y, y == limits)), new_limits
        ),
        "rows' average": np.clip(y - LAYER[0], 0, LAYER[1]).mean(),
    }
    return {
        k: abs(cost / layer_cost(law_of(name, rows), new_limits) - 1) for k, cost in costs.items()
    }


def shortfall_errors(n_rows, name, seed):
    """The median relative error over new rows. Every law is one of scale."""
    random, (family, shapes, _) = np.random.default_rng(seed), LAWS[name]
    X, rows = policies(random, n_rows), policies(random, 1_000)
    model = TailRegressor(seed=seed, n_jobs=1).fit(X, law_of(name, X).rvs(random_state=random))
    law = family(*shapes)
    unit = [law.expect(lb=law.ppf(p), conditional=True) for p in SHORTFALLS]
    truth = np.outer(law_of(name, rows).median() / law.median(), unit)
    errors = np.nan_to_num(abs(model.predict_shortfall(rows, SHORTFALLS) / truth - 1), nan=np.inf)
    return dict(zip(map(str, SHORTFALLS), np.median(errors, axis=0), strict=True))


def median_errors(errors, n_seeds=SEEDS):
    keys = [(name, seed) for name in LAWS for seed in range(n_seeds)]
    found = Parallel(THREADS)(delayed(errors)(*key) for key in keys)
    frame = pd.DataFrame(found, [name for name, _ in keys])
    return pd.concat(
        [frame.groupby(level=0, sort=False).median(), frame.median().to_frame("all").T]
    )


def layers(targets):
    show("median relative error of a layer's cost", errors := median_errors(layer_errors))
    ours, likeliest, average = errors.loc["all"]
    targets.at_most("layer: error over that of the true family", ours / likeliest, 1.5)
    targets.at_most("layer: error over that of the rows' average", ours / average, 1)


def shortfalls(targets):
    for n_rows in (ROWS, 4 * ROWS):
        errors = median_errors(partial(shortfall_errors, n_rows), SEEDS // 3)
        show(f"median relative error of the shortfall, {n_rows:,} rows", errors)
        targets.at_most(f"shortfall: median error, {n_rows:,} rows", errors.loc["all"].max(), 0.1)


def serving(targets, data_folder):
    data, runs = claims_table(data_folder, "belgian_motor", "cost"), []
    rows = data.X[:2000].astype({"postcode": str}).to_dict("records")  # as a category is sent
    asked = [{}, {"mean": True, "layers": [[5e3, 2e4]]}]
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        for exposure in (None, "exposure"):
            save(
                TailRegressor(exposure=exposure).fit(data.X, data.y), file := Path(folder, "model")
            )
            server.api.models.upload("default", file)
            bodies = [[json.dumps(a | {"rows": [row]}).encode() for row in rows] for a in asked]
            url = f"{server.url}/predict"
            rounds = [[wrk(url, each, 16, 3).rate for each in bodies] for _ in range(ROUNDS)]
            without, ours = np.median(rounds, axis=0)
            runs.append((bool(exposure), without, ours, ours / without))
    table(["exposure", "one-row requests a second", "with a mean and a layer", "ratio"], runs)
    targets.at_least("one-row rate with a mean and a layer, worst", min(r[-1] for r in runs), 0.8)


if __name__ == "__main__":
    need_data = [means, serving]
    run([*need_data, independent, layers, shortfalls], need_data)
