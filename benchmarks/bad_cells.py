"""What a few bad cells cost: python -m benchmarks.bad_cells [section ...]

Each table is fitted as it is, and with one to five cells of one column spoiled. A column is drawn
as often as it bears on the target. Both models are scored on the same clean record rows. The
estimators get arrays, so no code is read as missing.

The sections classes, numbers and anomalies need the design tables, as --data FOLDER.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import average_precision_score, mean_pinball_loss

from benchmarks import _tables
from benchmarks._real import design_tables, record_split
from benchmarks._report import run, show
from tailwise import TailClassifier, TailDetector, TailRegressor

SEEDS, THREADS = 3, 2
QUANTILES = (0.5, 0.9, 0.99)
FAULTS = {
    "× 1,000": lambda values, random: 1000 * values,
    "a code": lambda values, random: random.choice([-999, -9999, 9999, 999999]),
    "an extra digit": lambda values, random: 10 * values,
}


def relevance(X, y):
    """Each column's squared rank correlation with the target, or 0 if it has only two values."""
    frame = pd.DataFrame(X)
    squares = frame.rank().corrwith(pd.Series(y).rank()) ** 2
    return squares.where(frame.nunique() > 2, 0).to_numpy()


def spoiled(cells, odds, fault, random):
    """A copy, with the fault in one to five cells of a column that is drawn at these odds."""
    cells, j = cells.copy(), random.choice(len(odds), p=odds / odds.sum())
    rows = random.choice(np.flatnonzero(cells[:, j]), random.integers(1, 6))
    cells[rows, j] = fault(cells[rows, j], random)
    return cells


def brier(data, seed):
    """The training cells, each column's odds, and a function from cells to their model's loss."""
    train, test, _ = record_split(data, seed)

    def loss(X):
        model = TailClassifier(seed=seed, ordered=data.ordered, n_jobs=1).fit(X, data.y[train])
        is_own = data.y[test, None] == model.classes_
        return np.mean((model.predict_proba(data.X[test]) - is_own) ** 2)

    return data.X[train], relevance(data.X, data.y), loss


def pinball(data, seed):
    """The same, with the target as one more column."""
    train, test, _ = record_split(data, seed)

    def loss(cells):
        model = TailRegressor(seed=seed, ordered=data.ordered, n_jobs=1)
        values = model.fit(cells[:, :-1], cells[:, -1]).predict_quantiles(data.X[test], QUANTILES)
        pairs = zip(values.T, QUANTILES, strict=True)
        return np.exp(
            np.mean([np.log(mean_pinball_loss(data.y[test], v, alpha=q)) for v, q in pairs])
        )

    odds = relevance(data.X, data.y)
    return np.column_stack([data.X, data.y])[train], np.append(odds, odds.mean()), loss


def missed_precision(data, seed):
    """The same for a detector of half the normal rows: one less its average precision."""
    first, test = np.array_split(np.random.default_rng(seed).permutation(len(data.y)), 2)

    def loss(X):
        scores = TailDetector(seed=seed).fit(X).score_samples(data.X[test])
        return 1 - average_precision_score(data.y[test], -scores)

    return data.X[first[~data.y[first]][:4000]], relevance(data.X, data.y), loss


def ratios(data, measure, seed):
    (cells, odds, loss), random = measure(data, seed), np.random.default_rng([seed, len(data.y)])
    clean = loss(cells)
    return {
        name: loss(spoiled(cells, odds, fault, random)) / clean for name, fault in FAULTS.items()
    }


def judge(title, tables, measure, targets):
    keys = [(name, seed) for name in tables for seed in range(SEEDS)]
    found = Parallel(THREADS)(delayed(ratios)(tables[name], measure, seed) for name, seed in keys)
    frame = pd.DataFrame(found, [name for name, _ in keys])
    by_table = frame.groupby(level=0, sort=False).mean()
    by_table.loc["mean"], by_table.loc["worst fit"] = frame.mean(), frame.max()
    show(f"loss over the clean fit's, {title}", by_table)
    targets.at_most(f"{title}: mean loss over the clean fit's", frame.mean().mean(), 1.05)


def classes(targets, folder):
    tables = design_tables(folder)
    tables |= {name: _tables.independent_table(name) for name in _tables.INDEPENDENT}
    judge("two classes", tables, brier, targets)
    tables = {name: _tables.independent_classes(name) for name in _tables.CLASSES_INDEPENDENT}
    judge("several classes", _tables.class_tables(folder) | tables, brier, targets)


def numbers(targets, folder):
    names = _tables.NUMERIC_ORDERED + _tables.NUMERIC_SHUFFLED
    tables = {name: _tables.numeric_table(folder, name) for name in names}
    tables |= {n: _tables.independent_numeric_table(n) for n in _tables.NUMERIC_INDEPENDENT}
    judge("numbers", tables, pinball, targets)


def anomalies(targets, folder):
    tables = {name: _tables.design_table(folder, name) for name in _tables.ANOMALIES}
    tables |= {name: _tables.independent_anomalies(name) for name in _tables.ANOMALIES_INDEPENDENT}
    judge("anomalies", tables, missed_precision, targets)


if __name__ == "__main__":
    need_data = [classes, numbers, anomalies]
    run(need_data, need_data)
