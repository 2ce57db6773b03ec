"""Accuracy on real tables: in the tail, and on rows larger than any in training."""

import numpy as np
import pandas as pd

from benchmarks._contenders import contenders
from benchmarks._report import show
from benchmarks._tables import (
    INDEPENDENT,
    INTERACTIONS,
    MORE_INDEPENDENT,
    ORDERED,
    SHUFFLED,
    design_table,
    independent_table,
)
from tailwise import AngularClassifier

MOST_ROWS = 5_000
# One for each split: where the tail protocol cuts a table that is in time order.
CUTS = (0.5, 0.4, 0.6)
GENERAL = ["auto", "release", "forest", "boosting", "LightGBM", "CatBoost"]
PLAIN = ["forest", "boosting"]


def _referee(X):
    """Only its ranks and its threshold are used, and they owe nothing to the labels."""
    return AngularClassifier("knn", k=0.05).fit(X, np.arange(len(X)) % 2)


def tail_split(table, seed):
    """Train on the end of the first part. Score the second, and its rows in the top 5% of radii."""
    n = len(table.y)
    order = np.arange(n) if table.ordered else np.random.default_rng(seed).permutation(n)
    cut = int(n * CUTS[seed]) if table.ordered else n // 2
    train, test = order[:cut][-MOST_ROWS:], order[cut:]
    referee = _referee(table.X[train])
    return train, test, referee.region(table.X[test]) == "extreme"


def record_split(table, seed):
    """Train on rows below the 90th percentile of radius, and score those above the 95th."""
    radius = _referee(table.X).radius(table.X)
    below, above = np.quantile(radius, [0.9, 0.95])
    smaller = np.random.default_rng(seed).permutation(np.flatnonzero(radius < below))
    train = smaller[: min(MOST_ROWS, int(0.8 * len(smaller)))]
    test = np.flatnonzero(radius > above)
    return np.sort(train) if table.ordered else train, test, np.ones(len(test), bool)


def scores(table, split, seed, names):
    """Each model's Brier score and error on the largest test rows, and its Brier score on all."""
    train, test, far = split(table, seed)
    fits, labels, found = contenders(len(train) // 20, seed, table.ordered), table.y[test], {}
    for name in names or fits:
        probability = fits[name](table.X[train], table.y[train])(table.X[test])
        squares, wrong = (probability - labels) ** 2, (probability > 0.5) != labels
        found[name] = [squares[far].mean(), wrong[far].mean(), squares.mean()]
    return pd.DataFrame(found, ["brier", "error", "all"])


def mean_scores(tables, split, names):
    """Three frames of tables by models, as ``scores`` gives them, each the mean of the splits."""
    seeds = range(len(CUTS))
    means = pd.concat(
        {
            name: sum(scores(table, split, seed, names) for seed in seeds) / len(seeds)
            for name, table in tables.items()
        }
    )
    return (means.xs(part, level=1) for part in ("brier", "error", "all"))


def with_means(brier, error=None):
    means = {"mean": brier.mean()} | ({} if error is None else {"mean error": error.mean()})
    return pd.concat([brier, pd.DataFrame(means).T])


def judge_records(title, tables, targets, most=0.88):
    brier, error, _ = mean_scores(tables, record_split, GENERAL)
    show(f"Brier score, record rows, {title}", with_means(brier, error))
    mean, is_behind = brier.mean(), brier.gt(1.1 * brier["forest"] + 0.01, axis=0)
    worst = ((brier["auto"] - 0.01) / brier["forest"]).max()
    n_behind = int((is_behind["auto"] & ~is_behind["release"]).sum())
    for name, measured, bound in (
        ("mean Brier score over the forest's", mean["auto"] / mean["forest"], most),
        ("mean Brier score over the release's", mean["auto"] / mean["release"], 0.98),
        ("mean Brier score over CatBoost's", mean["auto"] / mean["CatBoost"], 1),
        ("worst Brier score, less 0.01, over the forest's", worst, 1.25),
        ("tables newly above 1.1 of the forest's Brier score, plus 0.01", n_behind, 0),
    ):
        targets.at_most(f"{title}, record: {name}", measured, bound)


def judge_tails(title, tables, names, targets):
    tail, error, everywhere = mean_scores(tables, tail_split, names)
    everywhere = everywhere[GENERAL]  # the others are for the tail alone
    show(f"Brier score, tail, {title}", with_means(tail, error))
    show(f"Brier score, all rows, {title}", with_means(everywhere))

    def over(others, figures):
        return figures["auto"] / np.min([figures[name] for name in others], axis=0)

    worst = ((tail["auto"] - 0.003) / tail["forest"]).max()
    for name, measured, bound in (
        ("tail: mean Brier score over the release's", over(["release"], tail.mean()), 1.01),
        ("tail: mean over the better plain model's", over(PLAIN, tail.mean()), 0.97),
        ("tail: worst Brier score, less 0.003, over the forest's", worst, 1.1),
        ("all rows: mean over the release's", over(["release"], everywhere.mean()), 1.01),
        ("all rows: mean over the better plain model's", over(PLAIN, everywhere.mean()), 1.02),
        ("all rows: the same on the worst table", over(PLAIN, everywhere).max(), 1.02),
    ):
        targets.at_most(f"{title}, {name}", measured, bound)


def design_tables(folder):
    return {name: design_table(folder, name) for name in sorted(SHUFFLED + ORDERED)}


def record(targets, folder):
    judge_records("design tables", design_tables(folder), targets)


def real(targets, folder):
    judge_tails("design tables", design_tables(folder), None, targets)


def interactions(targets, folder):
    tables = {name: design_table(folder / "interactions", name) for name in INTERACTIONS}
    judge_records("tables of interactions", tables, targets, 0.9)


def independent(targets):
    tables = {name: independent_table(name) for name in INDEPENDENT | MORE_INDEPENDENT}
    judge_records("independent tables", tables, targets)
    judge_tails("independent tables", tables, GENERAL, targets)
