"""``method="auto"``: a blend that leans on the angle as far as held-out rows support it.

The bulk model weighs the plain candidates on all rows. The extreme model weighs every candidate on
the widest region: the largest tenth of the rows, but at least 100, and at most 20 √n or half the
table. Its models of direction train on 2.5 times as many. The widest region gives k, unless its
half, quarter or eighth beats it by a standard error; all four are scored as whole routed models.

From the threshold to twice that, the weights move from the bulk model's to the extreme model's own.
From the eleventh largest training radius to ten times that, they move to the outer weights.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.blend import Blend, Member
from tailwise.core.ramps import Ramps, ramp
from tailwise.system.progress import Progress

from ._choose_k import count_k
from ._held_out import ONE_FOLD_ABOVE, Split, count_trees, cross_validate, scored_folds
from ._objective import Candidate
from ._results import ForestOutputs, HeldOut, LossByK, Predictions, Regions
from ._stacking import Choice, Stack
from ._training import Training

_CHOICE_FOLDS = 10
# ParetoTail members train on this many times the rows that weigh them.
_DEPTH = 2.5
_MOST_TYPICAL = 20_000
# The evidence on the whole model takes more rows than the weights do, for a rare class's sake.
_MOST_JUDGED = 100_000
# The extreme model takes over from the bulk model between the threshold and this many times it.
_INNER_RAMP = 2.0
# The outer weights take over from this many rows below the largest, as the radius grows that many
# times: by about the largest training radius, since the chance of passing r falls as 1 / r.
_OUTERMOST = 10
_BASE = Candidate("base model", "columns", "given", None, given=True, trust=0.0)


def fit_auto(
    training: Training,
    k: Any,
    extreme: BaseEstimator | None,
    bulk: BaseEstimator | None,
    progress: Progress,
) -> Regions:
    """Fit every candidate, weigh them, and choose k unless it is given."""
    n, radius = len(training.y), training.rows.radius
    widest = min(n // 2, max(100, min(n // 10, 20 * math.isqrt(n))))
    halvings = sorted({math.ceil(widest / 2**step) for step in range(4)}, reverse=True)
    ks = halvings if k is None or k == "cv" else [count_k(k, n)]
    n_large = max(widest, ks[0])

    large, typical = np.sort(training.largest[:n_large]), training.some_rows(_MOST_TYPICAL)
    folds, held = scored_folds(training, large, n > ONE_FOLD_ABOVE)
    large, typical = large[held[large]], typical[held[typical]]
    uniform = np.union1d(typical, training.some_rows(_MOST_JUDGED, among=held))
    scored = np.union1d(large, uniform)

    plain = _plain_candidates(training, bulk)
    splits = [Split(c, np.arange(n), scored) for c in plain if c.is_in_bulk]
    n_plain = len(splits)
    if len(training.geometry.free_columns):
        top = np.sort(training.largest[: math.ceil(_DEPTH * n_large)])
        splits += [Split(c, np.arange(n), large) for c in plain if not c.is_in_bulk]
        splits += [Split(c, top, large) for c in _tail_candidates(training, extreme, len(top))]
    members, outputs = cross_validate(training, splits, folds, scored, progress)

    progress(1.0, "weighing the models")
    candidates = [split.candidate for split in splits]
    if base := training.base:  # it alone is the bulk model, and the others compete in the tail
        n_plain, members, candidates = 1, [base, *members], [_BASE, *candidates]
        outputs = np.dstack([training.predict(base, scored), outputs])
    inner_spans = [
        (threshold, _INNER_RAMP * threshold) for threshold in map(training.threshold, ks)
    ]
    edge = float(radius[training.largest[min(_OUTERMOST, n // 10)]])
    outer_span = edge, _OUTERMOST * edge
    free_radius = training.geometry.for_learners(training.rows.take(scored)).radius
    stack = Stack(
        training.objective,
        outputs,
        n_plain,
        np.array([candidate.trust for candidate in candidates]),
        np.array([candidate.sees == "columns" for candidate in candidates]),
        training.y[scored],
        training.sample.weights[scored],
        typical=np.isin(scored, typical),
        large=np.isin(scored, large),
        regions=np.array([ramp(free_radius, span) for span in inner_spans]),
        outer=ramp(free_radius, outer_span),
        has_base=base is not None,
    )
    choice = stack.choose(np.ones(len(scored), np.bool_))
    # A learner that the user gave stays in the model even with no weight, so that it can be seen.
    given = np.array([candidate.given for candidate in candidates])
    used = given | (choice.bulk + choice.extreme + choice.outer > 0)
    inner_span, largest = inner_spans[choice.region], training.largest[: 2 * widest]
    widening = training.objective.widening(
        _blend(members, choice.outer, choice.outer > 0),
        partial(training.view, which=largest),
        training.y,
        max(edge, inner_span[0]),
    )
    return Regions(
        ks[choice.region],
        _blend(members, choice.extreme, used),
        Ramps(choice.bulk[used], inner_span, choice.outer[used], outer_span, widening),
        _blend(members, choice.bulk, choice.bulk > 0),
        _held_out(training, scored, np.isin(scored, uniform), stack, candidates, choice, ks),
    )


def _plain_candidates(training: Training, given: BaseEstimator | None) -> list[Candidate]:
    objective = training.objective
    if given is None:
        return objective.plain_candidates(len(training.y), training.seed)
    name, view = objective.name_of(given), objective.view_for(given, "bulk")
    if training.monotone is not None:
        view = "filled"  # scikit-learn's forests keep no constraint where values are missing
    return [Candidate(f"plain {name}", "columns", view, given, given=True)]


def _tail_candidates(training: Training, given: BaseEstimator | None, n: int) -> list[Candidate]:
    objective = training.objective
    width = training.view("polar", np.arange(0)).shape[1]
    candidates = objective.tail_candidates(n, width, training.seed)
    if given is not None:
        name, view = objective.name_of(given), objective.view_for(given, "extreme")
        candidates[0] = Candidate(f"angular {name}", "angle", view, given, given=True)
    return candidates


def _blend(members: Sequence[Member], weights: Floats, used: Flags) -> Blend:
    weighed = (m._replace(weight=float(w)) for m, w in zip(members, weights, strict=True))
    return tuple(compress(weighed, used))


def _held_out(
    training: Training,
    scored: Integers,
    uniform: Flags,
    stack: Stack,
    candidates: Sequence[Candidate],
    choice: Choice,
    ks: list[int],
) -> HeldOut:
    """Every figure is on the widest region, which was fixed before any label was looked at."""
    plain, by_region, routed = stack.cross_fit(training.folds(_CHOICE_FOLDS)[scored])
    widest = training.rows.radius[scored] > training.threshold(ks[0])
    *by_k, plain_loss = (training.mean_loss(o[widest], scored[widest]) for o in [*by_region, plain])
    curve = LossByK(ks[::-1], by_k[::-1], plain_loss[0], int(widest.sum()))
    losses = (
        training.mean_loss(o, scored[widest]) for o in np.moveaxis(stack.outputs[widest], 2, 0)
    )
    forests = (
        ForestOutputs(stack.outputs[..., j], count_trees(training, candidate.learner))
        for j, candidate in enumerate(candidates)
        if candidate.is_ordinary_forest
    )
    return HeldOut(
        Predictions(scored, routed, plain, widest, uniform),
        curve if widest.any() else None,
        list(zip(candidates, losses, choice.extreme.tolist(), choice.outer.tolist(), strict=True)),
        next(forests, None) if training.monotone is None else None,
    )
