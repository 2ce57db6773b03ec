"""Fitting candidates, and asking each about rows that it has not seen."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from ._blend import Member
from ._candidates import Candidate
from ._compiled import Floats, Integers
from ._training import Training
from ._views import VIEWS

Progress = Callable[[float, str], None]

# The trees that left out a row are noisier than their forest. This much more of one tree's
# variance is tolerated, which is what 50 trees on full bootstrap samples give.
_MOST_NOISE = 0.035


class Trial(NamedTuple):
    """A candidate, the rows that it trains on, and those of them that it is asked about.

    Both are indices of training rows, in ascending order.
    """

    candidate: Candidate
    taught: Integers
    asked: Integers


class _Task(NamedTuple):
    """One fit: of a trial's final member, or without the fold that ``asked`` lies in."""

    trial: int
    final: bool
    taught: Integers
    asked: Integers


def run_trials(
    training: Training,
    trials: Sequence[Trial],
    folds: Integers,
    scored: Integers,
    progress: Progress,
) -> tuple[list[Member], Floats]:
    """Each trial's member, and its held-out probabilities [len(scored), len(trials)].

    ``scored`` holds every row that is asked about, in ascending order. Where a trial was not asked
    about a row, the probability is zero.
    """
    tasks = [task for j, trial in enumerate(trials) for task in _tasks(training, j, trial, folds)]
    candidates = [trials[task.trial].candidate for task in tasks]
    costs = [_cost(c.learner, len(task.taught)) for c, task in zip(candidates, tasks, strict=True)]
    results = Parallel(training.n_jobs, prefer="threads", return_as="generator")(
        delayed(_run)(training, candidate, task)
        for candidate, task in zip(candidates, tasks, strict=True)
    )
    members, probabilities = [], np.zeros((len(scored), len(trials)))
    for i, task in enumerate(tasks):
        step = "fitting" if task.final else "cross-validating"
        progress(sum(costs[:i]) / sum(costs), f"{step} the {candidates[i].name} model")
        member, probability = next(results)
        probabilities[scored.searchsorted(task.asked), task.trial] = probability
        members += [member] if task.final else []
    next(results, None)  # which lets joblib release its workers
    return members, probabilities


def has_bags(training: Training, learner: BaseEstimator, n_taught: int) -> bool:
    """Whether the trees that did not draw a row are a fair stand-in for a held-out fit."""
    is_forest = type(learner) in (RandomForestClassifier, ExtraTreesClassifier)
    if not (training.is_exchangeable and is_forest and learner.bootstrap) or learner.class_weight:
        return False
    drawn = _rows_drawn(learner, n_taught) / n_taught
    return math.expm1(drawn) / learner.n_estimators <= _MOST_NOISE


def out_of_bag(training: Training, member: Member, taught: Integers, asked: Integers) -> Floats:
    """The mean answer about each asked row of those trees of a forest that did not draw it."""
    forest: Any = getattr(member.scorer, "estimator", None)
    if not hasattr(forest, "estimators_"):  # its rows were of one class
        return training.predict(member, asked)
    features = VIEWS[member.view](training.geometry, training.rows.take(asked))
    total, count = np.zeros(len(asked)), np.zeros(len(asked))
    for tree, draws in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.ones(len(training.y), np.bool_)
        unseen[taught[draws]] = False
        total += unseen[asked] * tree.predict_proba(features, check_input=False)[:, 1]
        count += unseen[asked]
    return total / np.maximum(count, 1)


def _tasks(training: Training, j: int, trial: Trial, folds: Integers) -> Iterator[_Task]:
    candidate, taught, asked = trial
    if has_bags(training, candidate.learner, len(taught)):
        yield _Task(j, True, taught, asked)
        return
    yield _Task(j, True, taught, asked[:0])
    for fold in np.unique(folds[asked]):
        known = folds < fold if training.ordered else folds != fold  # never the future
        others = taught[known[taught]] if known[taught].any() else np.flatnonzero(known)
        yield _Task(j, False, others, asked[folds[asked] == fold])


def _rows_drawn(forest: BaseEstimator, n_rows: int) -> float:
    draws = getattr(forest, "max_samples", None) or n_rows
    return draws * n_rows if isinstance(draws, float) else draws


def _cost(learner: BaseEstimator, n_rows: int) -> float:
    """Roughly how long a fit takes, in units of one row in one tree."""
    if hasattr(learner, "n_estimators"):
        return learner.n_estimators * (_rows_drawn(learner, n_rows) + 200)
    return n_rows / 10 if isinstance(learner, LogisticRegression) else n_rows + 70_000


def _run(training: Training, candidate: Candidate, task: _Task) -> tuple[Member | None, Floats]:
    everyone = len(task.taught) == len(training.y)
    member = training.fit(candidate.learner, candidate.view, None if everyone else task.taught)
    if not task.final:
        return None, training.predict(member, task.asked)
    if len(task.asked):
        return member, out_of_bag(training, member, task.taught, task.asked)
    return member, np.empty(0)
