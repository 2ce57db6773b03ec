"""Drift on real tables, beside Evidently: python -m benchmarks.drift --data FOLDER

A default model is fitted on a random half of each table. Healthy traffic is drawn from the other
half, with replacement where it has too few rows. A fault changes one column of 2,000 such rows.
"""

import os
import pickle
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import _tables
from benchmarks._peers import peer_bin
from benchmarks._report import run, table
from tailwise import TailClassifier, TailDetector, TailRegressor

SIZES = {200: 100, 2_000: 100, 20_000: 20, 1_000_000: 5}  # and how many samples of each
N_FAULTS, N_FOR_PEER = 50, 10


def heavier(x, quantile):
    """The tail index halved above a quantile. A signed column is measured from its median."""
    start, origin = np.nanquantile(x, quantile), np.nanmedian(x) * (np.nanmin(x) < 0)
    return np.where(x > start, origin + (x - origin) ** 2 / (start - origin), x)


def varies(x):
    """A column that nearly always has one value hardly shows a fault in 2,000 rows."""
    return np.mean(x != np.nanmedian(x)) >= 0.02


def has_tail(x):
    median, start, end = np.nanquantile(x, [0.5, 0.9, 0.99])
    return len(np.unique(x)) > 50 and median < start < end < np.nanmax(x)


FAULTS = {
    "a frozen column": (varies, lambda x: np.full(len(x), np.nanmedian(x))),
    "a change of unit, by 100": (varies, lambda x: 100 * x),
    "a change of unit, by 2.2": (varies, lambda x: 2.2 * x),
    "a column gone missing": (varies, lambda x: np.full(len(x), np.nan)),
    "a tail twice as heavy, in the top 10%": (has_tail, lambda x: heavier(x, 0.9)),
    "a tail twice as heavy, in the top 5%": (has_tail, lambda x: heavier(x, 0.95)),
}


class Case:
    """A model, and the other rows of its table with what the model makes of them."""

    def __init__(self, estimator, X, y, rng):
        train, later = np.array_split(rng.permutation(len(X)), 2)
        self.rng, self.training, self.X = rng, X[train], X[later]
        self.model = estimator.fit(X[train], y[train])._model.exported()
        scores = self.model.predictor.score(self.X)
        self.output, self.extreme = self.model.task.main_output(scores.outputs), scores.extreme

    def draw(self, n):
        return self.rng.choice(len(self.X), n, replace=n > len(self.X))

    def drift(self, X, rows):
        """Each column's score, then those of the output and the region of the healthy rows."""
        bins = self.model.bins
        return bins.drift(bins.count(X, self.output[rows], self.extreme[rows])).max(axis=1)

    def healthy(self, n):
        return self.drift(self.X[rows := self.draw(n)], rows).max() > 1

    def faulty(self, suits, change):
        """Rows with a fault, its column, and whether that column is named first."""
        j = self.rng.choice([j for j, x in enumerate(self.X.T) if suits(x)])
        X = self.X[rows := self.draw(2000)]
        X[:, j] = change(self.X[:, j])[rows]
        scores = self.drift(X, rows)[:-2]
        return X, j, scores[j] > 1 and scores.argmax() == j


def cases(folder):
    rng, t = np.random.default_rng(0), _tables
    binary = {name: t.design_table(folder, name) for name in t.SHUFFLED + t.ORDERED}
    binary |= {name: t.independent_table(name) for name in t.INDEPENDENT}
    numeric = {n: t.numeric_table(folder, n) for n in t.NUMERIC_ORDERED + t.NUMERIC_SHUFFLED}
    classes = {"nsl_kdd_families": t.class_tables(folder)["nsl_kdd_families"]}
    anomalies = {name: t.design_table(folder, name) for name in t.ANOMALIES[3:]}
    kinds = TailClassifier, TailRegressor, TailClassifier, TailDetector
    for kind, tables in zip(kinds, (binary, numeric, classes, anomalies), strict=True):
        for name, (X, y, _) in tables.items():
            yield name, Case(kind(), X, y, rng)


def evidently(work):
    python = peer_bin("evidently", "evidently==0.7.23", "pandas<3") / "python"
    with tempfile.TemporaryDirectory() as folder:
        sent, found = Path(folder, "in"), Path(folder, "out")
        lists = [(X.tolist(), [each.tolist() for each in samples]) for X, samples in work]
        sent.write_bytes(pickle.dumps(lists))
        command = [python, "-P", "-W", "ignore", Path(__file__).with_name("_evidently.py"), sent]
        subprocess.run([*command, found], env=os.environ | {"DO_NOT_TRACK": "1"}, check=True)
        return pickle.loads(found.read_bytes())


def detection(targets, folder):
    ours, work, asked = defaultdict(dict), [], []
    for name, case in cases(folder):
        for n, count in SIZES.items():
            ours[f"healthy, {n:,} rows"][name] = np.mean([case.healthy(n) for _ in range(count)])
        samples = [
            ("healthy, 2,000 rows", case.X[case.draw(2000)], None) for _ in range(N_FOR_PEER)
        ]
        for fault, (suits, change) in FAULTS.items():
            if any(map(suits, case.X.T)):
                trials = [case.faulty(suits, change) for _ in range(N_FAULTS)]
                ours[fault][name] = np.mean([is_named for *_, is_named in trials])
                samples += [(fault, X, j) for X, j, _ in trials[:N_FOR_PEER] if suits is has_tail]
        work.append((case.training, [X for _, X, _ in samples]))
        asked += [(kind, j) for kind, _, j in samples]
    theirs = defaultdict(list)
    verdicts = (each for of_table in evidently(work) for each in of_table)
    for (kind, j), drifted in zip(asked, verdicts, strict=True):
        theirs[kind].append(any(drifted) if j is None else drifted[j])

    rows = []
    for kind, by_table in ours.items():
        share, is_fault = 100 * np.mean([*by_table.values()]), kind in FAULTS
        worst = (min if is_fault else max)(by_table, key=by_table.get)
        peer = 100 * np.mean(theirs[kind]) if theirs[kind] else ""
        rows.append([kind, share, peer, f"{100 * by_table[worst]:.0f}, {worst}"])
        (targets.at_least if is_fault else targets.at_most)(kind, share, 95 if is_fault else 5)
        if is_fault and peer:
            targets.at_least(f"{kind}, over Evidently", share / peer, 1)
    table(["of 100 samples", "tailwise", "Evidently", "tailwise's worst table"], rows)


def in_time_order(targets, folder):
    """Stretches of a table's last third, after a fit on the rest; with `ordered` and without."""
    rows = []
    for name in _tables.ORDERED:
        X, y, _ = _tables.design_table(folder, name)
        rows.append([name])
        for ordered in (True, False):
            split = 2 * len(X) // 3
            model = TailClassifier(ordered=ordered).fit(X[:split], y[:split])._model.exported()
            alarms = []
            for later in np.array_split(X[split:], (len(X) - split) // 200):
                outputs, extreme, *_ = model.predictor.score(later := np.ascontiguousarray(later))
                counts = model.bins.count(later, model.task.main_output(outputs), extreme)
                alarms.append(model.bins.drift(counts).max() > 1)
            rows[-1].append(100 * np.mean(alarms))
    table(["alarms in 100 stretches of 200 rows", "ordered", "not ordered"], rows)


if __name__ == "__main__":
    run(sections := [detection, in_time_order], sections)
