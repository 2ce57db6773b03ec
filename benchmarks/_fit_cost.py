"""What a fit of the default model costs, as a multiple of what a plain one does."""

import io
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from benchmarks._contenders import catboost
from benchmarks._report import table
from tailwise import TailClassifier, TailDetector, TailRegressor, simulate_logistic
from tailwise.runtime import export, write_model

DEPENDENCE = (0.4, 0.6)
THREADS = 2
ROUNDS = 5


def small(targets):
    runs = []
    for n, d, bound in ((10_000, 10, 1.2), (100_000, 20, 0.7)):
        X, y = simulate_logistic(n, d, dependence=DEPENDENCE)
        models = {
            "auto": TailClassifier(n_jobs=THREADS),
            "auto, ordered": TailClassifier(ordered=True, n_jobs=THREADS),
            "CatBoost": catboost(thread_count=THREADS),
            "forest": RandomForestClassifier(200, random_state=0, n_jobs=THREADS),
        }
        if n > 10_000:
            del models["forest"]  # it would take minutes
        rounds = [[_time(clone(model), X, y) for model in models.values()] for _ in range(ROUNDS)]
        seconds = dict(zip(models, np.median(rounds, axis=0), strict=True))
        runs += [(f"{n:,} × {d}", name, taken) for name, taken in seconds.items()]
        ratio = seconds["auto"] / seconds["CatBoost"]
        targets.at_most(f"fit on {n:,} × {d}: auto over CatBoost", ratio, bound)
        if "forest" in seconds:
            for name, most in (("auto", 3), ("auto, ordered", 6)):
                ratio = seconds[name] / seconds["forest"]
                targets.at_most(f"fit on {n:,} × {d}: {name} over a 200-tree forest", ratio, most)
    table(["table", "model", f"seconds on {THREADS} threads"], runs)


def categories(targets):
    """Thirty categories of 60 values, equally common or by Zipf's law, beside thirty numbers."""
    random, shape = np.random.default_rng(0), (5_000, 30)
    effects, zipf = random.normal(size=60), 1 / np.arange(1, 61)
    numbers = 1 + random.pareto(2, shape)
    tables = {"numbers": (numbers, np.log(numbers))}
    for name, shares in (("even", None), ("Zipf", zipf / zipf.sum())):
        codes = random.choice(60, shape, p=shares)
        tables[name] = np.char.add("v", codes.astype(str)), effects[codes]
    tasks = {
        "two classes": (TailClassifier, lambda y: y > np.median(y)),
        "five classes": (TailClassifier, lambda y: pd.qcut(y, 5, labels=False)),
        "regression": (TailRegressor, lambda y: np.exp(y / y.std())),
        "anomalies": (TailDetector, lambda y: None),
    }
    runs = []
    for task, (estimator, target) in tasks.items():
        seconds = []
        for cells, terms in tables.values():
            y = target(terms[:, :10].sum(axis=1) + random.normal(size=len(terms)))
            X = pd.DataFrame(cells).add_prefix("x")
            seconds.append(np.median([_time(estimator(), X, y) for _ in range(3)]))
        runs.append((task, *seconds))
        ratio = max(seconds[1:]) / seconds[0]
        targets.at_most(f"{task}: fit on thirty categories over thirty numbers", ratio, 4)
    table(["seconds", *tables], runs)


def large(targets):
    runs = []
    for n in (100_000, 1_000_000):
        # A process of its own, so that its peak memory is this fit's. A spawned one would inherit
        # this process's peak.
        with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
            runs.append((n, *pool.submit(_fit_long_table, n).result()))
    table(["rows × 20", "auto, seconds", "boosting, seconds", "peak GB", "file MB"], runs)
    (_, auto_before, boosting_before, *_), (_, auto, boosting, memory, size) = runs
    targets.at_most("fit on 1,000,000 × 20: auto over boosting", auto / boosting, 6)
    targets.at_most("its peak memory, GB", memory, 2)
    targets.at_most("its file, MB", size, 64)
    growth = (auto / auto_before) / (boosting / boosting_before)
    targets.at_most("ten times the rows: auto's growth in time over boosting's", growth, 1)


def _fit_long_table(n):
    X, y = simulate_logistic(n, 20, dependence=DEPENDENCE)
    model, file = TailClassifier(), io.BytesIO()
    auto = _time(model, X, y)
    write_model(file, export(model._model.predictor), {})
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    boosting = _time(HistGradientBoostingClassifier(random_state=0), X, y)
    return auto, boosting, peak, file.tell() / 1e6


def _time(model, X, y):
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start
