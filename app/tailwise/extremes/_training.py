"""The training rows of a fit: where they lie, their folds, and fitting a learner to some."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from tailwise.contract.errors import InvalidInputError
from tailwise.core.arrays import Flags, Float32s, Floats, Integers
from tailwise.core.blend import Member, blend_outputs
from tailwise.core.folds import assign_folds
from tailwise.core.geometry import Geometry, Rows
from tailwise.core.imputer import Imputer
from tailwise.core.margins import Margins
from tailwise.core.views import DIRECTION_VIEWS, VIEWS

from ._gaps import informative_gaps
from ._inputs import check_groups, check_weights
from ._intervals import Difference, Estimate, Sample
from ._objective import Objective
from ._pareto import ParetoTail, continue_ranks, fit_tails
from ._threads import fit_threads, one_thread


@dataclass(frozen=True, eq=False)
class Training:
    """n checked rows, with NaN where a value is missing, and the options that apply to them all."""

    objective: Objective
    X: Floats
    y: NDArray[Any]
    weights: Floats | None
    groups: Integers | None
    names: list[str]
    sides: Integers
    norm: str
    is_auto: bool
    ordered: bool
    seed: int | None
    n_jobs: int | None
    monotone: Integers | None = None  # for auto: each column's sign, as in ``Geometry``
    margins: Margins | None = None  # for auto to use in place of those of X
    base: Member | None = None  # a bulk model that is fitted already, on other rows

    @cached_property
    def geometry(self) -> Geometry:
        """For auto, ranks continue past the training range and missing values are estimated."""
        if not self.is_auto:
            return self._empirical
        margins = self.margins or continue_ranks(self._empirical.margins, self.tails)
        indicated = informative_gaps(self.X, self.y, self.groups, self.ordered)
        imputer = Imputer.fit(self.X, indicated, self.monotone)
        return replace(self._empirical, margins=margins, imputer=imputer, monotone=self.monotone)

    @cached_property
    def tails(self) -> list[ParetoTail]:
        return fit_tails(self.X, self._empirical.margins)

    @cached_property
    def rows(self) -> Rows:
        return self.geometry.place(self.X)

    @cached_property
    def largest(self) -> Integers:
        """The rows' indices, by falling radius."""
        return np.argsort(-self.rows.radius, kind="stable")

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(len(self.y), self.weights, self.groups, self.ordered)

    @property
    def is_exchangeable(self) -> bool:
        """Whether any row is as good as another: none has a weight, a group or a place in time."""
        return self.weights is None and self.groups is None and not self.ordered

    def subset(self, rows: Integers) -> Self:
        """Some of the rows, as a table of their own.

        Auto keeps the whole table's margins, which owe nothing to the targets. Rows chosen by
        their radius have had their tails cut off, unlike any table that is really fitted.
        Any base model is left out, since it cannot be fitted to them.
        """
        X, y, margins = self.X[rows], self.y[rows], self.geometry.margins
        weights = None if self.weights is None else check_weights(self.weights[rows], len(y))
        groups = None if self.groups is None else check_groups(self.groups[rows], len(y))
        return replace(self, X=X, y=y, weights=weights, groups=groups, margins=margins, base=None)

    def some_rows(self, most: int, among: Flags | None = None) -> Integers:
        """The indices of all rows or all ``among``, or of ``most`` drawn at random, ascending."""
        rows = np.arange(len(self.y)) if among is None else np.flatnonzero(among)
        return np.sort(np.random.default_rng(self.seed).permutation(rows)[:most])

    def threshold(self, k: int) -> float:
        """The k-th largest radius."""
        return float(self.rows.radius[self.largest[k - 1]])

    def view(self, name: str, which: Integers | None = None) -> Float32s:
        """A view of some rows, by default all."""
        rows = self.rows if which is None else self.rows.take(which)
        return VIEWS[name](self.geometry, self.geometry.for_learners(rows))

    def fit(
        self,
        learner: BaseEstimator,
        view: str,
        which: Integers | None = None,
        is_free: bool = False,
    ) -> Member:
        """Fit a copy of the learner to a view of some rows, by default all.

        It keeps to ``monotone``, unless it ``is_free``.
        """
        rows, features = slice(None) if which is None else which, self.view(view, which)
        y, clusters = self.y[rows], self.sample.clusters[rows]
        weights = None if self.weights is None else self.weights[rows]
        # Histogram boosting cannot bin a column that has no values.
        features[:, np.isnan(features).all(axis=0)] = 0
        try:
            copy = clone(learner)
            if not (self.monotone is None or is_free or view in DIRECTION_VIEWS):
                n_more = features.shape[1] - len(self.monotone)
                copy.set_params(monotonic_cst=np.pad(self.monotone, (0, n_more)))
            with fit_threads(learner, len(y) * self.X.shape[1], self.n_jobs):
                return Member(1.0, view, self.objective.fit(copy, features, y, weights, clusters))
        except (ValueError, TypeError) as error:
            raise InvalidInputError(
                f"{type(learner).__name__} could not be fitted: {error}", "invalid_learner"
            ) from error

    def predict(self, member: Member, which: Integers) -> Floats:
        """A member's outputs [n, m] for some rows."""
        with one_thread():
            return blend_outputs((member,), self.geometry, self.rows.take(which))

    def mean_loss(self, outputs: Floats, which: Integers) -> Estimate:
        """The mean loss of outputs for these rows, with its interval."""
        losses = self.objective.loss(outputs, self.y[which])
        return self.sample.take(which).mean(losses, 0.0, self.objective.largest_loss)

    def compare(
        self, outputs: Floats, baseline: Floats, which: Integers, inflation: float = 1.0
    ) -> Difference:
        """The losses of two sets of outputs for these rows."""
        y, objective = self.y[which], self.objective
        losses = objective.loss(outputs, y), objective.loss(baseline, y)
        sample = self.sample.take(which)._replace(inflation=inflation)
        return sample.compare(*losses, objective.scale(y), objective.largest_loss)

    def folds(self, n_folds: int) -> Integers:
        """The fold of each row [n]. A group is never split."""
        units = np.arange(len(self.y)) if self.groups is None else self.groups
        if not units.any():
            raise InvalidInputError(
                "All rows are in one group, so none can be held out; "
                "give at least two groups, or leave groups out.",
                "invalid_groups",
            )
        return assign_folds(units, n_folds, self.ordered, self.seed)

    @cached_property
    def _empirical(self) -> Geometry:
        return Geometry.fit(self.X, self.sides, self.norm)
