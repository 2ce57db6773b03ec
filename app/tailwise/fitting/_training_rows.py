"""The training rows of a fit, apart from any targets: where they lie, and their folds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tailwise.contract.errors import InvalidInputError
from tailwise.core.arrays import Flags, Float32s, Floats, Integers
from tailwise.core.folds import Folds, assign_folds, stretches
from tailwise.core.forecasts import SeriesRows
from tailwise.core.geometry import Geometry, Rows
from tailwise.core.imputer import Imputer
from tailwise.core.laws import HUGE
from tailwise.core.margins import Margins
from tailwise.core.outliers import Outliers
from tailwise.core.views import VIEWS

from ._intervals import Sample
from ._pareto import ParetoTail, continue_ranks, fit_tails

# A column needs this many independent gaps. They must also cover this share of the rows, or go
# with the label by this many standard errors. An indicator for any other would only add noise.
_FEWEST_GAPS, _COMMON_SHARE, _STANDARD_ERRORS = 10, 0.1, 3.0


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingRows:
    """n checked rows, with NaN where a value is missing, and the options that apply to them all."""

    X: Floats
    weights: Floats | None
    groups: Integers | None
    names: list[str]
    sides: Integers
    norm: str
    is_auto: bool
    ordered: bool
    seed: int | None
    monotone: Integers | None = None  # for auto: each column's sign, as in ``Geometry``
    margins: Margins | None = None  # for auto to use in place of those of X
    rank_steps: int | None = None  # the ``steps`` of ``Margins.fit``
    roles: Mapping[str, int] = field(default_factory=dict)  # the columns of `limit` and `exposure`
    served: Mapping[int, Floats] = field(default_factory=dict)  # where the fitted model's X differs
    series: SeriesRows | None = None
    hidden: int | None = None  # a column outside the radius that no learner may see
    outliers: Outliers  # for auto, X has ordinary values in their place

    @cached_property
    def geometry(self) -> Geometry:
        """For auto, ranks continue past the training range and missing values are estimated."""
        if not self.is_auto:
            return self._empirical
        margins = self.margins or continue_ranks(self._empirical.margins, self.tails)
        X = self._empirical.shown(self.X)
        indicated = _informative_gaps(X, self._outcomes(), self.groups, self.ordered)
        imputer = Imputer.fit(X, indicated, self.monotone)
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
        return Sample.of(len(self.X), self.weights, self.groups, self.ordered)

    @property
    def is_exchangeable(self) -> bool:
        """Whether any row is as good as another: none has a weight, a group or a place in time."""
        return self.weights is None and self.groups is None and not self.ordered

    def extreme_share(self, k: int) -> float:
        """The share of the rows whose radius is strictly above the k-th largest."""
        return float(np.mean(self.rows.radius > self.threshold(k)))

    def final_geometry(self, k: int) -> Geometry:
        """The model's geometry, in which one value far past its range makes a row extreme."""
        return self.geometry.with_floor(2 * self.threshold(k))

    def some_rows(self, most: int, among: Flags | None = None) -> Integers:
        """The indices of all rows or all ``among``, or of ``most`` drawn at random, ascending."""
        rows = np.arange(len(self.X)) if among is None else np.flatnonzero(among)
        return np.sort(np.random.default_rng(self.seed).permutation(rows)[:most])

    def threshold(self, k: int) -> float:
        """The k-th largest radius."""
        return float(self.rows.radius[self.largest[k - 1]])

    def view(self, name: str, which: Integers | None = None) -> Float32s:
        """A view of some rows, by default all."""
        rows = self.rows if which is None else self.rows.take(which)
        return VIEWS[name](self.geometry, self.geometry.for_learners(rows))

    def folds(self, n_folds: int) -> Integers:
        """The fold of each row [n]. A group is never split."""
        return assign_folds(self._units, n_folds, self.ordered, self.seed)

    def validation(self, n_folds: int) -> Folds:
        """Folds to score on. Rows in time order are scored from their past."""
        if self.ordered:
            spans = np.column_stack([self.series.time, self.series.end]) if self.series else None
            return stretches(self._units, n_folds)._replace(spans=spans)
        return Folds(self.folds(n_folds), np.ones(len(self.X), np.bool_))

    @property
    def _units(self) -> Integers:
        units = np.arange(len(self.X)) if self.groups is None else self.groups
        if not units.any():
            raise InvalidInputError(
                "All rows are in one group, so none can be held out; "
                "give at least two groups, or leave groups out.",
                "invalid_groups",
            )
        return units

    @cached_property
    def _empirical(self) -> Geometry:
        found = Geometry.fit(self.X, self.sides, self.norm, self.rank_steps)
        if (j := self.roles.get("exposure")) is not None:  # the means are in proportion to it
            found = found.with_range(j, 0, min(2 * found.limits[1, j], HUGE))
        if self.hidden is not None:
            found = replace(found.with_range(self.hidden, -HUGE, HUGE), hidden=self.hidden)
        return found

    def _outcomes(self) -> NDArray[Any]:
        """What a missing value may be evidence of."""
        return np.zeros(len(self.X))


def _informative_gaps(X: Floats, y: Flags, groups: Integers | None, ordered: bool) -> Integers:
    """The columns of X [n, d] in which a missing value may say something about y [n] or [n, m].

    One outage in ordered rows is one gap however long it lasts, and so are the gaps of one group.
    """
    missing, targets = np.isnan(X), y.reshape(len(y), -1).T
    columns = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
    found = [
        any(_is_informative(missing[:, j], t, groups, ordered) for t in targets) for j in columns
    ]
    return columns[np.array(found, np.bool_)]


def _is_informative(missing: Flags, y: Flags, groups: Integers | None, ordered: bool) -> bool:
    rows = np.flatnonzero(missing)
    units, codes = np.unique(rows if groups is None else groups[rows], return_inverse=True)
    clusters = units - np.arange(len(units)) if ordered else units  # equal along a run
    excess = np.bincount(np.unique(clusters, return_inverse=True)[1][codes], y[rows] - y.mean())
    # With a rare class, a few rows that lack it would seem to have no variance.
    variance = max(excess @ excess, len(rows) * y.var())
    stands_out = excess.sum() ** 2 > _STANDARD_ERRORS**2 * variance
    return bool(len(excess) >= _FEWEST_GAPS and (missing.mean() >= _COMMON_SHARE or stands_out))
