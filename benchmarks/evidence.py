"""Whether a card is true, and what reasons and constraints cost.

python -m benchmarks.evidence [SECTION...]

The sections are card, false_alarms, reasons and monotone; by default all of them run. It needs the
test and bench extras, and for false_alarms and monotone the design tables, as --data FOLDER.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from scipy.special import expit
from scipy.stats import spearmanr
from sklearn import metrics

from benchmarks._real import design_tables, tail_split
from benchmarks._report import run, show, table
from benchmarks._tables import INDEPENDENT, independent_table
from tailwise import TailClassifier, load, save, simulate_logistic

SEEDS, N_TRAINING, N_NEW = range(100), 2_000, 50_000
FALSE_ALARM_RATE = 0.05
# The chance of a positive label, from a row and the class that the paper's simulation gives it.
CHANCES = {
    "coin flips": lambda X, label: np.full(len(X), 0.3),
    "one column's size": lambda X, label: X[:, 0] / (X[:, 0] + 20),
    "the angle": lambda X, label: label,
    "a rare class": lambda X, label: expit(2 * np.log(X[:, 0] / 40)) / 2,
}


def true_figures(y, probability, cutoff, base_rate):
    """The figures of ``overall``, by scikit-learn."""
    alarm, brier = probability > cutoff, metrics.brier_score_loss(y, probability)
    return {
        "brier": brier,
        "skill": 1 - brier / metrics.brier_score_loss(y, np.full(len(y), base_rate)),
        "roc_auc": metrics.roc_auc_score(y, probability),
        "average_precision": metrics.average_precision_score(y, probability),
        "precision": metrics.precision_score(y, alarm),
        "recall": metrics.recall_score(y, alarm),
        "false_alarm_rate": alarm[~y].mean(),
    }


def one_card(chance, seed):
    """What a fit's card says, beside what the model does on new rows."""
    rng = np.random.default_rng(seed)
    X, label = simulate_logistic(N_TRAINING + N_NEW, dependence=(0.3, 0.6), seed=rng)
    y = rng.random(len(X)) < CHANCES[chance](X, label)
    (X, new), (y, labels) = (np.split(part, [N_TRAINING]) for part in (X, y))
    model = TailClassifier(false_alarm_rate=FALSE_ALARM_RATE, seed=seed).fit(X, y)
    evidence, probability = model.evidence_, model.predict_proba(new)[:, 1]

    true = true_figures(labels, probability, model.cutoff_, y.mean())
    intervals = {name: evidence["overall"][f"{name}_interval"] for name in true}
    widest = model.radius(new) > np.sort(model.radius(X))[-max(evidence["k_curve"]["k"])]
    plain = model.predict_plain_proba(new[widest])[:, 1]
    losses = [metrics.brier_score_loss(labels[widest], p) for p in (probability[widest], plain)]
    true |= {"tail brier": losses[0], "tail gain": losses[1] - losses[0]}
    intervals |= {f"tail {n}": evidence["risk"][f"{n}_interval"][0] for n in ("brier", "gain")}
    return {name: low <= true[name] <= high for name, (low, high) in intervals.items()} | {
        "has skill": evidence["overall"]["has_skill"] is True,
        "too few to tell": evidence["overall"]["has_skill"] is None,
        "helps": evidence["outcome"] == "gain",
        "false alarms": true["false_alarm_rate"],
        "excess gain": evidence["risk"]["gain"][0] - true["tail gain"],
    }


def card(targets):
    totals = {
        chance: pd.DataFrame(Parallel(2)(delayed(one_card)(chance, seed) for seed in SEEDS)).sum()
        for chance in CHANCES
    }
    found = pd.DataFrame(totals).astype(float)
    means, counts = found.iloc[-2:] / len(SEEDS), found.iloc[:-2].astype(int)
    table([f"of {len(SEEDS)} cards", *CHANCES], counts.itertuples())
    table(["mean", *CHANCES], means.itertuples())
    targets.at_most("coin flips said to have skill", counts["coin flips"]["has skill"], 5)
    for chance, (rate, excess) in means.items():
        covered = counts[chance].drop(["has skill", "too few to tell", "helps"])
        targets.at_least(f"{chance}: least coverage, of {covered.idxmin()}", covered.min(), 90)
        targets.at_most(f"{chance}: reported gain less true gain", excess, 0.003)
        _judge_rate(chance, rate, targets)


def false_alarms(targets, folder):
    """Real tables, shuffled and cut in two."""

    def rate(X, y, seed):
        order = np.random.default_rng(seed).permutation(len(y))
        train, test = np.split(order, [min(N_TRAINING, len(y) // 2)])
        model = TailClassifier(false_alarm_rate=FALSE_ALARM_RATE, seed=seed).fit(X[train], y[train])
        return model.predict(X[test[~y[test]]]).mean()

    tables = design_tables(folder) | {name: independent_table(name) for name in INDEPENDENT}
    rates = {
        name: np.mean(Parallel(2)(delayed(rate)(X, y, seed) for seed in range(5)))
        for name, (X, y, _) in tables.items()
    }
    table(["table", "false alarm rate"], rates.items())
    _judge_rate(f"{len(rates)} real tables", np.mean([*rates.values()]), targets)


def _judge_rate(name, rate, targets):
    error = abs(rate / FALSE_ALARM_RATE - 1)
    targets.at_most(f"{name}: relative error of the false alarm rate", error, 0.2)


def reasons(targets):
    """A stored model of 20 columns on one thread, beside shap's estimate from as many rows."""
    X, y = simulate_logistic(10_001, 20)
    with tempfile.TemporaryDirectory() as folder:
        save(TailClassifier().fit(X, y), path := Path(folder, "model"))
        model = load(path)
    masker, lines = np.median(X, axis=0)[None], []
    exact, sampled = (
        kind(lambda rows: model.predict_proba(rows)[:, 1], masker)
        for kind in (shap.explainers.Exact, shap.explainers.Permutation)
    )
    for region in ("bulk", "extreme"):
        rows = X[model.region(X) == region][:200]
        true = exact(rows[:8], max_evals=2**20, batch_size=2**14, silent=True).values
        line = [region]
        for explain in (
            lambda rows: model.reasons(rows).contributions,
            lambda rows: sampled(rows, max_evals=820, silent=True).values,
        ):
            error, start = abs(explain(rows[:8]) - true).mean(), time.perf_counter()
            explain(rows)
            line += [1000 * (time.perf_counter() - start) / len(rows), error / abs(true).mean()]
        lines.append(line)
        targets.at_most(f"reasons, {region}: ms a row", line[1], 10)
        targets.at_most(f"reasons, {region}: time over shap's", line[1] / line[3], 1)
    table(["rows", "ms a row", "relative error", "shap: ms a row", "shap: relative error"], lines)


def monotone(targets, folder):
    """The columns that go most with the label are held to the direction in which they do."""
    losses = {}
    for name, (X, y, ordered) in (tables := design_tables(folder)).items():
        train, test, far = tail_split(tables[name], 0)
        trends = [spearmanr(column, y[train], nan_policy="omit").statistic for column in X[train].T]
        places = np.argsort(np.argsort(-abs(trends := np.nan_to_num(trends))))
        for held, count in (("none", 0), ("one", 1), ("half", len(places) / 2), ("all", np.inf)):
            signs = (np.sign(trends) * (places < count)).astype(int).tolist()
            for kind, model in (
                ("auto", TailClassifier(monotone=signs, ordered=ordered)),
                ("LightGBM", LGBMClassifier(monotone_constraints=signs, n_jobs=1, verbose=-1)),
            ):
                probability = model.fit(X[train], y[train]).predict_proba(X[test])[:, 1]
                squares = (probability - y[test]) ** 2
                losses[name, f"{kind}, all rows", held] = squares.mean()
                losses[name, f"{kind}, tail", held] = squares[far].mean()
    means = pd.Series(losses).groupby(level=[1, 2], sort=False).mean().unstack(sort=False)
    show("mean Brier score; monotone columns:", means)
    for rows in ("all rows", "tail"):
        ratio = means.loc[f"auto, {rows}"] / means.loc[f"LightGBM, {rows}"]
        targets.at_most(f"monotone, {rows}: worst Brier score over LightGBM's", ratio.max(), 1.05)


if __name__ == "__main__":
    run([card, false_alarms, reasons, monotone], [false_alarms, monotone])
