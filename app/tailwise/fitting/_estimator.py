"""The scikit-learn estimators that a task builds its own on."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.evidence import Importance
from tailwise.contract.table_options import Side
from tailwise.core.arrays import Floats, Integers
from tailwise.core.blend import Blend, blend_outputs, routed_outputs
from tailwise.core.dependence import ABOUT_NEIGHBOURS, Observations, about_copies
from tailwise.core.geometry import NORMS, Geometry, Rows
from tailwise.core.methods import RadialMethods
from tailwise.core.origin import Origin
from tailwise.core.outliers import Outliers
from tailwise.core.overlap import Digest
from tailwise.core.ramps import Ramps
from tailwise.core.shapley import Baseline
from tailwise.core.sides import choose_side
from tailwise.inputs.frames import declared_categories

from . import _inputs, _warnings
from ._algorithm_1 import fit_algorithm_1, fit_angular, hold_out_algorithm_1
from ._auto import fit_auto
from ._extrapolation import ExtrapolationTrial, try_extrapolation
from ._held_out import Progress
from ._objective import CrossFitted, Learner, Objective
from ._results import HeldOut, Regions
from ._threads import prediction_threads, serial_blas
from ._training import Training
from ._training_rows import TrainingRows

# The share of a fit's work that is done after each stage.
_RANKED, _FITTED, _SCORED = 0.04, 0.74, 0.8


class RadialEstimator(RadialMethods, BaseEstimator):
    """An estimator that places rows by their ranks, and has a model for the largest."""

    _objective: ClassVar[type[Objective]]
    _default_side: ClassVar[Side | None] = None  # or else that of each column's tail
    _digest_bytes = 2**20
    _origin: Origin | None = None  # of the table that X was encoded from, if any
    _has_numeric_target = False

    k: float | str | None
    norm: str
    seed: int | None
    tails: _inputs.Tails
    ordered: bool | None
    n_jobs: int | None
    bulk_: Blend  # unless it answers for the extreme rows alone
    # Estimators that were pickled without these take them from the class.
    random_state: int | np.random.RandomState | None = None
    monotone: _inputs.Monotone = None
    ramps_: Ramps | None = None
    columns_: list[str] | None = None
    _column_labels: list[Any] | None = None
    inferred_: dict[str, Any] | None = None
    _digest: Digest | None = None

    @property
    def _is_encoded(self) -> bool:
        """Whether X was encoded from a table.

        The caller then finds the copies and the codes, makes the digest and ranks the columns,
        since a category may be several columns of X, or one with held-out values.
        """
        return self._origin is not None

    def _encode_target(self, y: NDArray[Any], rows: TrainingRows) -> tuple[Objective, NDArray[Any]]:
        """Check and learn the rows' targets. Returns the objective, and y as it wants them."""
        raise NotImplementedError

    def _prepare(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        columns: Sequence[str] | None = None,
        is_auto: bool = False,
        categorical: Sequence[int] = (),
    ) -> Training:
        """Check the options and the training data. ``categorical`` columns hold codes."""
        rows, [target] = self._check_rows(
            X, (y,), sample_weight, groups, columns, is_auto, categorical
        )
        objective, target = self._encode_target(target, rows)
        return Training(**vars(rows), objective=objective, y=target, n_jobs=self.n_jobs)

    def _check_rows(
        self,
        X: ArrayLike,
        targets: tuple[ArrayLike, ...],
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        columns: Sequence[str] | None,
        is_auto: bool,
        categorical: Sequence[int] = (),
    ) -> tuple[TrainingRows, list[NDArray[Any]]]:
        """The rows that have weight, and their ``targets``: one array, or none."""
        _inputs.check_choice("norm", self.norm, NORMS)
        seed = self._seed()
        # If this fit fails, the last one's members must not meet the new columns.
        self.__dict__.pop("extreme_", None)
        checked = _inputs.check_table(self, X, *targets)
        table, *ys = checked if targets else [checked]
        n = len(table)
        weights = None if sample_weight is None else _inputs.check_weights(sample_weight, n)
        codes = None if groups is None else _inputs.check_groups(groups, n)
        self.warnings_: list[str] = []
        kept = np.arange(n) if weights is None else np.flatnonzero(weights)
        if weights is not None and len(kept) < n:
            table, ys, weights = table[kept], [y[kept] for y in ys], weights[kept]
            codes = None if codes is None else _inputs.check_groups(codes[kept], len(table))
            self.warnings_.append(f"{n - len(table):,} rows of weight zero were left out.")
        names = self._learn_names(columns)
        self.n_rows_, categories = len(table), [*declared_categories(X), *categorical]
        self.inferred_ = {}
        target = _inputs.numeric_target(ys[0]) if ys else None
        codes, ordered = self._dependence(Observations([*table.T], target, categories), codes)
        numbers = {j: str(name) for j, name in enumerate(names) if j not in categories}
        origin = (self._origin or Origin(numbers)).take(kept)
        if not self._is_encoded:
            self.warnings_ += _warnings.about_codes(origin.columns(table, target))
            self._digest = Digest.of(table.T, self._digest_bytes)
        outliers = Outliers.of(table, target, self._has_numeric_target, origin)
        self.warnings_ += outliers.warnings(are_replaced=is_auto)
        rows = TrainingRows(
            X=outliers.replaced(table) if is_auto else table,
            outliers=outliers,
            weights=weights,
            groups=codes,
            names=names,
            sides=self._sides(table, names, categories, is_auto),
            norm=self.norm,
            is_auto=is_auto,
            ordered=ordered,
            seed=seed,
            monotone=_inputs.check_monotone(self.monotone, names),
        )
        return rows, ys

    def _dependence(
        self, observed: Observations, groups: Integers | None
    ) -> tuple[Integers | None, bool]:
        """The groups, and whether the rows are ordered: as given, or else as the rows show."""
        if groups is not None and groups.max() + 1 == len(groups):
            groups = None
        elif not self._is_encoded:
            given, groups = groups, observed.group_copies(groups)
            self.warnings_ += about_copies(given, groups, "give each row a group of its own")
        if self.ordered is not None:
            return groups, bool(self.ordered)
        self._record("ordered", ordered := observed.neighbours_depend(groups))
        self.warnings_ += [ABOUT_NEIGHBOURS] if ordered else []
        return groups, ordered

    def _sides(self, X: Floats, names: list[str], categories: list[int], is_auto: bool) -> Integers:
        chosen = {}

        def choose(j: int) -> str:
            name, side = str(names[j]), self._default_side
            chosen[name] = choose_side(name, X[:, j], side) if is_auto else "upper"
            return chosen[name]

        sides = _inputs.check_tails(self.tails, names, categories, choose)
        if chosen and is_auto:
            self._record("tails", chosen)
        return sides

    def _record(self, option: str, value: Any) -> None:
        self.inferred_ = {**(self.inferred_ or {}), option: value}

    def _learn_names(self, columns: Sequence[str] | None) -> list[str]:
        labels = self._column_labels
        if columns is None and labels not in (None, list(range(self.n_features_in_))):
            columns = [str(label) for label in labels or ()]
        names = _inputs.column_names(self, columns)
        texts = [str(name) for name in names]
        self.columns_ = texts if columns is not None and len(set(texts)) == len(texts) else None
        return names

    def _seed(self) -> int | None:
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31))
        name = "seed" if self.random_state is None else "random_state"
        seed = getattr(self, name)
        if not (seed is None or (isinstance(seed, Integral) and 0 <= int(seed) < 2**32)):
            raise InvalidInputError(
                f"{name}={seed!r} is not a whole number from 0 to 2**32 - 1.", "invalid_option"
            )
        return None if seed is None else int(seed)

    def _make(self, learner: Learner | None, training: Training) -> BaseEstimator:
        named = "forest" if learner is None else learner
        return training.objective.make_learner(named, training.seed, self.n_jobs)

    def _fit_angular(self, training: Training, learner: Learner | None) -> HeldOut:
        """Fit Algorithm 1 alone."""
        regions = fit_angular(training, self.k, self._make(learner, training))
        self._keep(training, regions)
        return regions.held_out

    def _keep(self, training: TrainingRows, regions: Regions) -> None:
        self.k_, self.threshold_ = regions.k, training.threshold(regions.k)
        self.geometry_ = _final_geometry(training, regions)
        self.tail_columns_ = self.geometry_.margins.columns
        self.extreme_share_ = float(np.mean(training.rows.radius > self.threshold_))
        self.warnings_ += _warnings.about_fit(training, regions)
        self.extreme_, self.ramps_ = _to_keep(regions.extreme), regions.ramps

    def _describe(self, sides: Integers, seed: int | None) -> dict[str, Any]:
        names = ("method", "k", "norm", "extreme", "bulk", "ordered")
        describe = getattr(self, "_objective", Objective).describe
        options = {name: describe(getattr(self, name)) for name in names if hasattr(self, name)}
        columns = _inputs.column_names(self, self.columns_)
        tails = dict(zip(columns, _inputs.side_names(sides), strict=True))
        if (signs := self.geometry_.monotone) is not None:
            options["monotone"] = {columns[j]: int(signs[j]) for j in np.flatnonzero(signs)}
        return options | (self.inferred_ or {}) | {"seed": seed, "tails": tails}

    def _importance(self, training: TrainingRows) -> Importance | None:
        if self._is_encoded:
            return None
        with serial_blas():
            return self._explainer().importance(training.X, training.rows.radius > self.threshold_)

    @property
    def _geometry(self) -> Geometry:
        return self.geometry_

    @property
    def _baseline(self) -> Baseline:
        names = [str(name) for name in _inputs.column_names(self, self.columns_)]
        return Baseline.of_numbers(names, self.geometry_.centre)

    def _read(self, X: ArrayLike) -> Floats:
        return _inputs.check_table(self, X, reset=False)

    def _score(self, X: Floats, plain: bool = False) -> Floats:
        rows = self.geometry_.place(X)
        with prediction_threads(X.size):
            return self._outputs_for(rows, plain)

    def _outputs_for(self, rows: Rows, plain: bool) -> Floats:
        return blend_outputs(self.extreme_, self.geometry_, rows)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "extreme_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class RoutedEstimator(RadialEstimator):
    """One model for the extreme rows, and another for the rest."""

    method: str
    extreme: Learner | None
    bulk: Learner | None

    @cached_property
    def options_(self) -> dict[str, Any]:
        """The options of the fit, as JSON. ``fit`` sets them; an older pickle works them out."""
        sides = _inputs.check_tails(self.tails, _inputs.column_names(self))
        return self._describe(sides, self._seed())

    def _fit_routed(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        columns: Sequence[str] | None,
        progress: Progress | None,
    ) -> tuple[Training, HeldOut, ExtrapolationTrial]:
        """Fit both regions. Returns what the task draws its evidence from."""
        _inputs.check_choice("method", self.method, ("auto", "angular"))
        report = progress or (lambda share, step: None)

        def part(share: float, step: str) -> None:
            report(_RANKED + (_FITTED - _RANKED) * share, step)

        report(0.0, "ranking the columns")
        with serial_blas():
            training = self._prepare(X, y, sample_weight, groups, columns, self.method == "auto")
            self._check_monotone(training)
            self._warn_of_refits()
            regions = self._fit_regions(training, self.k, part)
            self.bulk_ = _to_keep(regions.bulk)
            self._keep(training, regions)
            self.options_ = self._describe(training.sides, training.seed)
            report((_FITTED + _SCORED) / 2, "scoring held-out rows")
            held_out = self._hold_out(training, regions)
            report(_SCORED, "trying extrapolation")
            trial = try_extrapolation(training, partial(self._refit, training))
        report(1.0, "fitted")
        return training, held_out, trial

    def _learners(self, training: Training) -> list[Any]:
        """The extreme learner and the bulk one. Auto has its own where the user gave none."""
        return [
            None if training.is_auto and learner is None else self._make(learner, training)
            for learner in (self.extreme, self.bulk)
        ]

    def _warn_of_refits(self) -> None:
        cure = " To keep it as it is, pass it as base_model." if hasattr(self, "base_model") else ""
        for region in ("extreme", "bulk"):
            if _inputs.loses_its_fit(learner := getattr(self, region)):
                self.warnings_.append(
                    f"The {type(learner).__name__} given as {region} is fitted already, but only "
                    f"its settings are used: a copy is refitted on these rows.{cure}"
                )
                warnings.warn(self.warnings_[-1], stacklevel=4)

    def _check_monotone(self, training: Training) -> None:
        if training.monotone is None:
            return
        _, bulk = self._learners(training)
        if training.base:
            raise InvalidInputError(
                "monotone cannot be promised of a base model; give only one of the two.",
                "invalid_option",
            )
        if not training.is_auto:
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
        self, training: Training, k: Any, progress: Progress = lambda share, step: None
    ) -> Regions:
        extreme, bulk = self._learners(training)
        fit_method = fit_auto if training.is_auto else fit_algorithm_1
        return fit_method(training, k, extreme, bulk, progress)

    def _hold_out(self, training: Training, regions: Regions) -> HeldOut:
        """What the fit found on held-out rows, and what only the evidence needs of them."""
        if training.monotone is not None:
            free = self._fit_regions(replace(training, monotone=None), self.k)
            return regions.held_out._replace(unconstrained=free.held_out.predictions)
        if training.is_auto:
            return regions.held_out
        try:
            found = hold_out_algorithm_1(training, regions, *self._learners(training))
        except Exception as error:  # the user's learner may fit no rows but the whole table's
            self.warnings_.append(f"No rows could be held out to judge the model. {error}")
            return regions.held_out
        return regions.held_out._replace(predictions=found)

    def _refit(self, training: Training, train: Integers, test: Integers) -> Floats:
        """The outputs for the ``test`` rows, from a like model of the ``train`` rows."""
        k, smaller = self.k, training.subset(train)
        if k not in (None, "cv"):  # the same share of the rows, unless that leaves too few
            k = max(self.k_ * len(train) // self.n_rows_, min(self.k_, math.isqrt(len(train))))
        regions = self._fit_regions(smaller, k)
        geometry = _final_geometry(smaller, regions)
        rows = geometry.place(training.X[test])
        far = rows.radius > smaller.threshold(regions.k)
        with prediction_threads(rows.X.size):
            return routed_outputs(regions.extreme, regions.ramps, regions.bulk, far, geometry, rows)

    def _outputs_for(self, rows: Rows, plain: bool) -> Floats:
        far = (rows.radius > self.threshold_) & (not plain)
        return routed_outputs(self.extreme_, self.ramps_, self.bulk_, far, self.geometry_, rows)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "extreme_") and hasattr(self, "bulk_")


def is_whole_model(estimator: Any) -> bool:
    """Whether it is an estimator of this package that has an answer for the bulk rows too."""
    has_bulk = isinstance(estimator, RoutedEstimator) or hasattr(estimator, "bulk_")
    return isinstance(estimator, RadialEstimator) and has_bulk


def _to_keep(blend: Blend) -> Blend:
    """The members, without what they know of their training rows."""
    return tuple(
        m._replace(scorer=m.scorer.scorer) if isinstance(m.scorer, CrossFitted) else m
        for m in blend
    )


def _final_geometry(training: TrainingRows, regions: Regions) -> Geometry:
    """The training geometry, in which one value far past its range makes a row extreme."""
    return training.geometry.with_floor(2 * training.threshold(regions.k))
