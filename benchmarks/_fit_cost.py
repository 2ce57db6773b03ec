"""What a fit of the default model costs, as a multiple of what a plain one does."""

import io
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from benchmarks._report import table
from tailwise import TailClassifier, simulate_logistic
from tailwise.runtime import export, write_model

DEPENDENCE = (0.4, 0.6)


def small(targets):
    X, y = simulate_logistic(10_000, 10, dependence=DEPENDENCE)
    models = {
        "forest": RandomForestClassifier(200, random_state=0),
        "auto": TailClassifier(),
        "auto, ordered": TailClassifier(ordered=True),
    }
    seconds = {name: min(_time(model, X, y) for _ in range(2)) for name, model in models.items()}
    table(["10,000 × 10", "seconds"], seconds.items())
    for name, bound in (("auto", 3), ("auto, ordered", 6)):
        ratio = seconds[name] / seconds["forest"]
        targets.at_most(f"fit on 10,000 × 10: {name} over a 200-tree forest", ratio, bound)


def large(targets):
    runs = []
    for n in (100_000, 1_000_000):
        # A process of its own, so that its peak memory is this fit's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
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
    write_model(file, export(model), {})
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    boosting = _time(HistGradientBoostingClassifier(random_state=0), X, y)
    return auto, boosting, peak, file.tell() / 1e6


def _time(model, X, y):
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start
