"""Whether the evidence is true: python -m benchmarks.evidence [SECTION...]

The sections are card, dependent, reasons and monotone; by default all of them run. It needs the
bench extra, and for monotone the folder ../shared/data.
"""

import numpy as np
from scipy.special import expit
from sklearn import metrics

from tailwise import TailClassifier, simulate_logistic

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


def covers(interval, value):
    return interval is not None and interval[0] <= value <= interval[1]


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
    return true, intervals, evidence
