"""Fitting candidates, and scoring each on rows that it has not seen."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn import ensemble
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.blend import Member
from tailwise.core.folds import Folds
from tailwise.system.progress import Progress, ignore_progress

from ._objective import Candidate, CrossFitted
from ._results import ForestOutputs
from ._training import Training

_FOLDS = 3
# In a longer table, one fold has rows enough to score on, and saves two fits in four.
ONE_FOLD_ABOVE = 50_000
# The trees that left out a row are noisier than their forest. This much more of one tree's
# variance is tolerated, which is what 50 trees on full bootstrap samples give.
_MOST_NOISE = 0.035
_FORESTS = (
    *(ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier),
    *(ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor),
)


class Split(NamedTuple):
    """A candidate, the rows that it trains on, and those that it is scored on.

    Both are indices of training rows, in ascending order. A ``final`` fit gives the member, and
    its test rows lie among its training rows.
    """

    candidate: Candidate
    train: Integers
    test: Integers
    final: bool = True


def scored_folds(training: Training, large: Integers, only_one: bool) -> tuple[Folds, Flags]:
    """The folds, and whether each row is scored."""
    folds = training.validation(_FOLDS + training.ordered)
    of_row = folds.of_row
    if training.ordered:  # the first stretch has no past to learn from
        return folds, folds.is_scored & (of_row == of_row.max() if only_one else of_row > 0)
    return folds, of_row == np.bincount(of_row[large]).argmax() if only_one else folds.is_scored


def cross_validate(
    training: Training,
    splits: Sequence[Split],
    folds: Folds,
    scored: Integers,
    progress: Progress,
) -> tuple[list[Member], Floats]:
    """Each candidate's member, and its held-out outputs [len(scored), m, len(splits)].

    ``scored`` holds every test row, in ascending order. A candidate's outputs are zero for those
    that are not its own.
    """
    fits = [(j, fit) for j, split in enumerate(splits) for fit in _fits(training, split, folds)]
    costs = [_cost(fit.candidate.learner, len(fit.train)) for _, fit in fits]
    results = Parallel(training.n_jobs, prefer="threads", return_as="generator")(
        delayed(_run)(training, fit) for _, fit in fits
    )
    members, held_out = [], np.empty(0)
    for i, (j, fit) in enumerate(fits):
        step = "fitting" if fit.final else "cross-validating"
        progress(sum(costs[:i]) / sum(costs), f"{step} the {fit.candidate.name} model")
        member, outputs = next(results)
        members += [member] if fit.final else []
        if len(fit.test):
            if not held_out.size:
                held_out = np.zeros((len(scored), outputs.shape[1], len(splits)))
            held_out[scored.searchsorted(fit.test), :, j] = outputs
    next(results, None)  # which lets joblib release its workers
    return members, held_out


def held_out_outputs(training: Training, member: Member, split: Split, folds: Folds) -> Floats:
    """The held-out outputs [len(test), m] of a candidate whose ``member`` is already fitted."""
    if has_bags(training, split.candidate.learner, len(split.train)):
        return _out_of_bag(training, member, split.train, split.test)
    fits = list(_fold_fits(split, folds))
    outputs = np.concatenate([_run(training, fit)[1] for fit in fits])
    return outputs[np.concatenate([fit.test for fit in fits]).argsort()]


def held_out_forest(training: Training, rows: Integers) -> ForestOutputs:
    """An ordinary forest's held-out outputs for some of the rows of the scored folds."""
    n = len(training.y)
    candidates = training.objective.plain_candidates(n, training.seed)
    forest = next(candidate for candidate in candidates if candidate.is_ordinary_forest)
    folds, _ = scored_folds(training, rows, only_one=False)
    split = Split(forest._replace(view="raw"), np.arange(n), rows)
    _, outputs = cross_validate(training, [split], folds, rows, ignore_progress)
    return ForestOutputs(outputs[..., 0], count_trees(training, forest.learner))


def count_trees(training: Training, forest: BaseEstimator) -> float:
    """About how many trees are behind each held-out output of a forest of all the rows."""
    n = len(training.y)
    unseen = math.exp(-_rows_drawn(forest, n) / n) if has_bags(training, forest, n) else 1
    return unseen * forest.n_estimators


def has_bags(training: Training, learner: BaseEstimator, n_train: int) -> bool:
    """Whether the trees that did not draw a row are a fair stand-in for a held-out fit."""
    if training.objective.cross_fits:
        return training.is_exchangeable
    is_bagged = type(learner) in _FORESTS and learner.bootstrap
    if not (training.is_exchangeable and is_bagged) or getattr(learner, "class_weight", None):
        return False
    drawn = _rows_drawn(learner, n_train) / n_train
    return math.expm1(drawn) / learner.n_estimators <= _MOST_NOISE


def _out_of_bag(training: Training, member: Member, train: Integers, test: Integers) -> Floats:
    """The mean outputs for each test row of those trees of a forest that did not draw it."""
    if isinstance(member.scorer, CrossFitted):
        order = np.argsort(train)
        return member.scorer.held_out(order[train.searchsorted(test, sorter=order)])
    forest: Any = getattr(member.scorer, "estimator", None)
    if not hasattr(forest, "estimators_"):  # its rows left nothing to learn
        return training.predict(member, test)
    view = training.view(member.view, test)
    total, count = np.zeros((2, len(test), 1))
    for tree, draws in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.ones((len(training.y), 1), np.bool_)
        unseen[train[draws]] = False
        total = total + unseen[test] * training.objective.tree_outputs(member.scorer, tree, view)
        count += unseen[test]
    return total / np.maximum(count, 1)


def _fits(training: Training, split: Split, folds: Folds) -> Iterator[Split]:
    """The final fit, and unless its bags will do, one without each fold of the test rows."""
    candidate, train, test, _ = split
    if has_bags(training, candidate.learner, len(train)):
        yield split
        return
    yield Split(candidate, train, test[:0])
    yield from _fold_fits(split, folds)


def _fold_fits(split: Split, folds: Folds) -> Iterator[Split]:
    candidate, train, test, _ = split
    for fold in np.unique(folds.of_row[test]):
        known = folds.known(fold)
        others = train[known[train]] if known[train].any() else np.flatnonzero(known)
        yield Split(candidate, others, test[folds.of_row[test] == fold], final=False)


def _rows_drawn(forest: BaseEstimator, n_rows: int) -> float:
    draws = getattr(forest, "max_samples", None) or n_rows
    return draws * n_rows if isinstance(draws, float) else draws


def _cost(learner: BaseEstimator, n_rows: int) -> float:
    """Roughly how long a fit takes, in units of one row in one tree."""
    if hasattr(learner, "n_estimators"):
        return learner.n_estimators * (_rows_drawn(learner, n_rows) + 200)
    return n_rows / 10 if isinstance(learner, LogisticRegression) else n_rows + 70_000


def _run(training: Training, fit: Split) -> tuple[Member | None, Floats]:
    which = None if len(fit.train) == len(training.y) else fit.train
    member = training.fit(fit.candidate.learner, fit.candidate.view, which)
    if not fit.final:
        return None, training.predict(member, fit.test)
    if len(fit.test):
        return member, _out_of_bag(training, member, fit.train, fit.test)
    return member, np.empty(0)
