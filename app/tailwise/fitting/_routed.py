"""Fitting a routed model by either method, and trying it on rows that it has not seen."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from sklearn.base import BaseEstimator

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import notice
from tailwise.contract.options import MethodOptions
from tailwise.core.arrays import Floats, Integers
from tailwise.core.blend import Blend, routed_outputs
from tailwise.system.progress import Progress, ignore_progress

from ._algorithm_1 import fit_algorithm_1, fit_angular, hold_out_algorithm_1
from ._auto import fit_auto
from ._extrapolation import try_extrapolation
from ._objective import CrossFitted, Learner
from ._results import Regions
from ._threads import prediction_threads
from ._training import Training

# The share of the work that is done after each stage.
_RANKED, _FITTED, _SCORED = 0.04, 0.74, 0.8


@dataclass(frozen=True, kw_only=True)
class Method:
    """``MethodOptions`` as a fit takes them, where a learner may be any of scikit-learn's.

    ``base`` is an opened base model. A method that does not ``fit_bulk`` is Algorithm 1 alone.
    """

    method: str
    k: Any
    norm: str
    extreme: Learner | None
    bulk: Learner | None
    base_positive: Any
    base_missing: float | str | None
    seed: int | None
    ordered: bool | None
    cutoff: float
    miss_cost: float | None
    false_alarm_rate: float | None
    layers: list[list[float]] | None
    base: Any = None
    n_jobs: int | None = None
    fit_bulk: bool = True

    @classmethod
    def of(cls, options: MethodOptions, **others: Any) -> Self:
        """From checked options, and any ``others`` that only Python can state."""
        names = MethodOptions.model_fields.keys()
        unset: dict[str, Any] = dict.fromkeys(names)
        return cls(**unset | options.model_dump(include=set(names), exclude_none=True) | others)

    @property
    def is_auto(self) -> bool:
        """Whether the method is "auto", and not Algorithm 1."""
        return self.method == "auto"


def fit_routed(training: Training, method: Method, progress: Progress) -> Regions:
    """Fit both regions, score held-out rows, and run the extrapolation trial."""
    if not method.fit_bulk:
        return fit_angular(training, method.k, _learners(training, method)[0])

    def report(share: float, step: str) -> None:
        progress(_RANKED + (_FITTED - _RANKED) * share, step)

    _check_monotone(training, method)
    regions = _fit_regions(training, method, report)
    progress((_FITTED + _SCORED) / 2, "scoring held-out rows")
    regions = _with_held_out(training, method, regions)
    progress(_SCORED, "trying extrapolation")
    trial = try_extrapolation(training, partial(_refit, training, method, regions.k))
    return regions._replace(
        extreme=_to_keep(regions.extreme),
        bulk=_to_keep(regions.bulk),
        held_out=regions.held_out._replace(trial=trial),
    )


def routed_scores(training: Training, regions: Regions, X: Floats) -> Floats:
    """The outputs for new rows X of the model that these regions make."""
    geometry = training.final_geometry(regions.k)
    rows = geometry.place(X)
    far = rows.radius > training.threshold(regions.k)
    with prediction_threads(X.size):
        return routed_outputs(regions.extreme, regions.ramps, regions.bulk, far, geometry, rows)


def _learners(training: Training, method: Method) -> list[BaseEstimator]:
    """The extreme learner and the bulk one. Auto has its own where the user gave none."""
    make, usual = training.objective.make_learner, None if method.is_auto else "forest"
    chosen = (usual if given is None else given for given in (method.extreme, method.bulk))
    return [None if each is None else make(each, method.seed, method.n_jobs) for each in chosen]


def _check_monotone(training: Training, method: Method) -> None:
    if training.monotone is None:
        return
    _, bulk = _learners(training, method)
    if training.base:
        raise InvalidInputError(
            "monotone cannot be promised of a base model; give only one of the two.",
            "invalid_option",
        )
    if not method.is_auto:
        raise InvalidInputError(
            'monotone needs method="auto": under "angular" the answer jumps at the threshold, '
            "and then follows the direction alone.",
            "invalid_option",
        )
    if bulk is not None and "monotonic_cst" not in bulk.get_params():
        raise InvalidInputError(
            f"The bulk learner {training.objective.name_of(bulk)} cannot be made monotone; "
            "choose forest or boosting, or leave bulk out.",
            "invalid_option",
        )


def _fit_regions(
    training: Training, method: Method, progress: Progress = ignore_progress
) -> Regions:
    extreme, bulk = _learners(training, method)
    fit = fit_auto if method.is_auto else fit_algorithm_1
    return fit(training, method.k, extreme, bulk, progress)


def _with_held_out(training: Training, method: Method, regions: Regions) -> Regions:
    """The regions, with the held-out predictions that only the evidence needs."""
    if training.monotone is not None:
        free = _fit_regions(replace(training, monotone=None), method).held_out.predictions
        return regions._replace(held_out=regions.held_out._replace(unconstrained=free))
    if method.is_auto:
        return regions
    try:
        found = hold_out_algorithm_1(training, regions, *_learners(training, method))
    except ValueError as error:  # the user's learner may fit no rows but the whole table's
        failure = notice("not_held_out", f"No rows could be held out to judge the model. {error}")
        return regions._replace(notices=[*regions.notices, failure])
    return regions._replace(held_out=regions.held_out._replace(predictions=found))


def _refit(training: Training, method: Method, k: int, train: Integers, test: Integers) -> Floats:
    """The outputs for the ``test`` rows, from a like model of the ``train`` rows."""
    if method.k not in (None, "cv"):  # the same share of the rows, unless that leaves too few
        share = k * len(train) // len(training.y)
        method = replace(method, k=max(share, min(k, math.isqrt(len(train)))))
    smaller = training.subset(train)
    return routed_scores(smaller, _fit_regions(smaller, method), training.X[test])


def _to_keep(blend: Blend) -> Blend:
    """The members, without what they know of their training rows."""
    return tuple(
        m._replace(scorer=m.scorer.scorer) if isinstance(m.scorer, CrossFitted) else m
        for m in blend
    )
