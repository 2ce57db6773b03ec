"""tailwise beside the LightGBM that it is given: python -m benchmarks.base_model [SECTION...]

The sections are design, independent, seen and speed; by default all of them run. It needs the bench
extra, and for design and seen the design tables, as --data FOLDER. For speed, the first run
installs TL2cgen under benchmarks/.peers/, and that needs a C compiler.
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose

from benchmarks._kernel_timing import SIZES, best_times
from benchmarks._peers import peer_bin
from benchmarks._real import CUTS, design_tables, record_split, tail_split, with_means
from benchmarks._report import run, show, table
from benchmarks._tables import INDEPENDENT, independent_table
from tailwise import TailClassifier, simulate_logistic
from tailwise.runtime import export

ROOT = Path(__file__).parents[1]
FEW_ROWS = 500
lightgbm = partial(LGBMClassifier, verbose=-1)


def halves(train, test, n):
    """The earlier half of the training rows for LightGBM, and the later for tailwise."""
    return train[: len(train) // 2], train[len(train) // 2 :]


def unequal(train, test, n):
    """A few rows for tailwise, and all others that are not scored for LightGBM."""
    ours = train[-min(FEW_ROWS, len(train) // 2) :]
    return np.setdiff1d(np.arange(n), np.concatenate([ours, test])), ours


PROTOCOLS = {
    "record": (record_split, halves),
    "tail": (tail_split, halves),
    f"tail, {FEW_ROWS} rows": (tail_split, unequal),
}


def scores(data, split, share, seed):
    train, test, far = split(data, seed)
    (theirs, ours), test = share(train, test, len(data.y)), test[far]
    base = lightgbm().fit(data.X[theirs], data.y[theirs])
    model = TailClassifier(base_model=base, ordered=data.ordered, seed=seed)
    model.fit(data.X[ours], data.y[ours])
    return [
        np.mean((m.predict_proba(data.X[test])[:, 1] - data.y[test]) ** 2) for m in (base, model)
    ]


def judge(title, tables, targets):
    found = {}
    for name, protocol in PROTOCOLS.items():
        means = [
            np.mean([scores(data, *protocol, seed) for seed in range(len(CUTS))], axis=0)
            for data in tables.values()
        ]
        found[name] = pd.DataFrame(means, [*tables], ["LightGBM", "tailwise"])
    both = pd.concat(found, axis=1)
    show(f"Brier score, {title}", with_means(both.set_axis(map(": ".join, both), axis=1)))
    for (name, brier), bound in zip(found.items(), (0.85, 1, 1), strict=True):
        theirs, ours = brier["LightGBM"], brier["tailwise"]
        targets.at_most(
            f"{title}, {name}: mean over LightGBM's", ours.mean() / theirs.mean(), bound
        )
        worst = ((ours - 0.003) / theirs).max()
        targets.at_most(f"{title}, {name}: worst, less 0.003, over LightGBM's", worst, 1.05)


def design(targets, folder):
    judge("design tables", design_tables(folder), targets)


def independent(targets):
    judge("independent tables", {name: independent_table(name) for name in INDEPENDENT}, targets)


def seen(targets, folder):
    """How often a fit warns that LightGBM has seen its rows, when it has and when it has not."""
    tables = [*design_tables(folder).values(), *map(independent_table, INDEPENDENT)]
    counts = {"the same rows": 0, "those among up to 20,000": 0, "other rows": 0}
    for data in tables:
        order = np.random.default_rng(0).permutation(len(data.y))
        ours, others = np.split(order, [min(5_000, len(order) // 2)])
        for name, theirs in zip(counts, (ours, order[:20_000], others[:20_000]), strict=True):
            base = lightgbm().fit(data.X[theirs], data.y[theirs])
            model = TailClassifier(base_model=base).fit(data.X[ours], data.y[ours])
            counts[name] += any("too good to be true" in text for text in model.warnings_)
    table(["LightGBM was trained on", f"warnings in {len(tables)} fits"], counts.items())


def run_tl2cgen(booster, rows):
    with tempfile.TemporaryDirectory() as name:
        booster.save_model(Path(name, "model.txt"))
        np.save(Path(name, "rows.npy"), rows)
        python = peer_bin("tl2cgen", "tl2cgen", "treelite", "joblib") / "python"
        command = [python, "-m", "benchmarks._tl2cgen_timing", name]
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        return dict(np.load(Path(name, "tl2cgen.npz")))


def speed(targets):
    draw = partial(simulate_logistic, d=20, dependence=(0.5, 0.6))
    booster = lightgbm(n_estimators=300, num_leaves=63).fit(*draw(100_000)).booster_
    predictor = export(
        TailClassifier(base_model=booster).fit(*draw(10_000, seed=1))._model.predictor
    )
    rows, trees = draw(20_000, seed=2)[0], predictor.bulk[0].scorer
    own, compiled = partial(booster.predict, num_threads=1), run_tl2cgen(booster, rows)
    for found in (trees(rows)[:, 0], compiled["probability"]):
        assert_allclose(found, own(rows), rtol=0, atol=1e-6)

    lines, bulk = [], rows[~predictor.score(rows).extreme][:10_000]
    for size, tl2cgen in zip(SIZES, compiled["seconds"], strict=True):
        theirs, ours, whole = best_times([own, trees, predictor.score], rows, size)
        [routed] = best_times([predictor.score], bulk, size)
        targets.at_least(f"batch of {size:,}: times LightGBM's speed", theirs / ours, 3)
        targets.at_least(f"batch of {size:,}: times TL2cgen's speed", tl2cgen / ours, 1)
        lines.append(
            [f"{size:,}", *(1e6 * t / size for t in (theirs, tl2cgen, ours, routed, whole))]
        )
    header = ["tailwise: their trees", "with ranks, bulk rows", "with ranks, all rows"]
    print("Microseconds a row, on one thread:\n")
    table(["rows a call", "LightGBM", "TL2cgen", *header], lines)


if __name__ == "__main__":
    run([design, independent, seen, speed], [design, seen])
