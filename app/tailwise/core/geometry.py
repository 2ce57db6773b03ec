"""Where a row lies: its ranks, its radius and its angle."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numba
import numpy as np

from .arrays import Flags, Float32s, Floats, Indices, Integers, Matrix, Vector
from .compiled import kernel, reads, writes
from .imputer import Imputer
from .laws import HUGE
from .margins import NONE, Margins

NORMS = ("l1", "l2", "max")
_L1, _L2, _MAX = range(3)

# Learners see no value larger than this, in the estimators and in the runtime alike.
# scikit-learn's trees add up whole columns in float32, which ends at 3e38.
CLIP = 1e30

_SAMPLE = 100_000
_NO_COLUMNS = np.empty(0, np.int64)


class Rows(NamedTuple):
    """n rows of d columns, placed by the t columns that make up the radius."""

    X: Floats  # [n, d], with any estimates in place of missing values
    given: Floats  # without them, and with any further columns that are for a base model
    ranks: Floats  # [n, t]
    radius: Floats
    beyond_training: Flags
    n_missing: Integers
    indicators: Flags  # [n, len(indicated)]: which of those columns were missing

    def take(self, which: Flags | Integers) -> "Rows":
        """The rows picked by a mask or by their indices."""
        X = self.X[which]
        given = X if self.given is self.X else self.given[which]
        return Rows._make([X, given, *(part[which] for part in self[2:])])

    @property
    def angle(self) -> Floats:
        """V / radius, [n, t]."""
        return self.ranks / self.radius[:, None]


@dataclass(frozen=True, eq=False)
class Geometry:
    """What is learnt about the training rows before any learner sees them.

    ``margins`` covers the columns in the radius. ``centre`` and ``spread`` [d] are the median of
    every column and its typical distance from that median, and ``extent`` [2, d] its least and
    greatest value. Without an ``imputer``, a missing value stays missing and has the least rank.

    ``monotone`` [d] is 1 or -1 for a column in which the outputs never fall or never rise, and
    else 0. Such a column counts in the radius, but not in the ranks that the learners see. A
    ``hidden`` column has its centre in every row, but for the row as it was ``given``.

    Some stored models have no ``extent``, and a ``reach``: the radius to which the views of their
    ranks pull a larger row back. A fit sets it out of any row's reach.
    """

    margins: Margins
    norm: str
    centre: Vector
    spread: Vector
    reach: float = CLIP
    extent: Matrix | None = None
    imputer: Imputer | None = None
    monotone: Indices | None = None
    hidden: int | None = None

    @classmethod
    def fit(cls, X: Floats, sides: Integers, norm: str, steps: int | None = None) -> Self:
        """Learn from X [n, d]. Constant and two-valued columns stay out of the radius."""
        margins = Margins.fit(X, np.where(has_tail(X), sides, NONE), steps)
        sample = X[:: 1 + len(X) // _SAMPLE]
        centre, spread = np.array([_centre_and_spread(column) for column in sample.T]).T.copy()
        extent = np.array([np.fmin.reduce(X), np.fmax.reduce(X)])
        extent[:, np.isnan(extent[0])] = [[-HUGE], [HUGE]]
        return cls(margins, norm, centre, spread, HUGE, extent)

    @cached_property
    def unit(self) -> Floats:
        """A quarter of each column's typical size, above which asinh(x / unit) is a logarithm."""
        return np.maximum(abs(self.centre), self.spread) / 4

    @cached_property
    def limits(self) -> Floats:
        """The ``extent``, or as much of it as the margins hold."""
        if self.extent is not None:
            return self.extent
        margins, limits = self.margins, np.full((2, len(self.centre)), [[-HUGE], [HUGE]])
        known = np.diff(margins.starts) > 0
        ends = np.array([margins.starts[:-1], margins.starts[1:] - 1])
        limits[:, margins.columns[known]] = margins.knots[ends[:, known]]
        return limits

    @cached_property
    def signed(self) -> Integers:
        """The columns that take both signs, and are not monotone."""
        return np.flatnonzero((self.limits[0] < 0) & (self.limits[1] > 0) & self._is_free)

    @cached_property
    def measured(self) -> Integers:
        """The columns that do not run from exactly 0 to 1, as an indicator does."""
        return np.flatnonzero((self.limits[0] != 0) | (self.limits[1] != 1))

    @cached_property
    def free_columns(self) -> Integers:
        """The columns of the radius that are not monotone, whose ranks the learners see."""
        return self.margins.columns[self._is_free[self.margins.columns]]

    @cached_property
    def free_sides(self) -> Integers:
        """The side on which each of the ``free_columns`` is extreme."""
        return self.margins.sides[self._is_free[self.margins.columns]]

    @cached_property
    def _is_free(self) -> Flags:
        return np.ones(len(self.centre), np.bool_) if self.monotone is None else self.monotone == 0

    @property
    def indicated(self) -> Integers:
        """The columns whose absence the learners are told of."""
        return _NO_COLUMNS if self.imputer is None else self.imputer.indicated

    def place(self, X: Floats) -> Rows:
        """Place the rows of a C-ordered X [n, d]. With no column in the radius, it is zero.

        Any further columns of X are kept in ``given`` alone.
        """
        given, indicators = X, np.zeros((len(X), len(self.indicated)), np.bool_)
        if X.shape[1] > len(self.centre):
            X = np.ascontiguousarray(X[:, : len(self.centre)])
        X = self.shown(X)
        if self.imputer is not None and np.count_nonzero(missing := np.isnan(X)):
            X, indicators = self.imputer.complete(X), missing[:, self.indicated]
            ranks, beyond_training, _ = self.margins.rank(X)
            n_missing = missing[:, self.margins.columns].sum(axis=1)
        else:
            ranks, beyond_training, n_missing = self.margins.rank(X)
        return Rows(X, given, ranks, self._radius(ranks), beyond_training, n_missing, indicators)

    def with_range(self, j: int, low: float, high: float) -> Self:
        """A copy in which column j has another extent."""
        extent = self.limits.copy()
        extent[:, j] = low, high
        return replace(self, extent=extent)

    def shown(self, X: Floats) -> Floats:
        """X, with the centre in place of any hidden column."""
        if self.hidden is not None:
            X = X.copy()
            X[:, self.hidden] = self.centre[self.hidden]
        return X

    def for_learners(self, rows: Rows) -> Rows:
        """The rows with the ranks and the radius of the ``free_columns`` alone.

        Neither an angle nor a weight that follows the radius then moves with a monotone column.
        """
        if self.monotone is None:
            return rows
        ranks = rows.ranks.compress(self._is_free[self.margins.columns], axis=1)
        return rows._replace(ranks=ranks, radius=self._radius(ranks))

    def with_floor(self, floor: float) -> Self:
        """A copy in which a value far past the training range has at least this rank."""
        if self.margins.laws is None:
            return self
        laws = replace(self.margins.laws, floor=floor)
        return replace(self, margins=replace(self.margins, laws=laws))

    def _radius(self, ranks: Floats) -> Floats:
        radius = np.empty(len(ranks))
        _measure(ranks, NORMS.index(self.norm), radius)
        return radius


def has_tail(X: Floats | Float32s) -> Flags:
    """Whether each column of X takes more than two values."""
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    return np.asarray(((low < X) & (high > X)).any(axis=0))


def _centre_and_spread(column: Floats) -> tuple[float, float]:
    values = np.clip(column[~np.isnan(column)], -CLIP, CLIP)
    centre = float(np.median(values)) if len(values) else 0.0
    # Leaving out the values at the centre gives a spread to flags and to mostly-zero columns.
    distances = np.abs(values[values != centre] - centre)
    return centre, max(float(np.median(distances)), 1 / CLIP) if len(distances) else 1.0


@kernel(reads("float64", 2), numba.int64, writes("float64"))
def _measure(ranks: Floats, norm: int, radius: Floats) -> None:
    for i in range(len(ranks)):
        size = 0.0
        for c in range(ranks.shape[1]):
            v = ranks[i, c]
            size = max(size, v) if norm == _MAX else size + (v if norm == _L1 else v * v)
        radius[i] = np.sqrt(size) if norm == _L2 else size
