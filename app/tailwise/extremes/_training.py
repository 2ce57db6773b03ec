"""The training rows of a fit, once checked and placed, and their folds."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.base import BaseEstimator

from tailwise._errors import InvalidInputError

from ._blend import Member, blend_probability
from ._compiled import Flags, Floats, Integers
from ._geometry import Geometry, Rows
from ._intervals import Sample
from ._learners import fit_member
from ._pareto import Tail
from ._threads import fit_threads, one_thread


@dataclass(frozen=True, eq=False)
class Training:
    """n rows, with ``y`` True for the positive class, and their indices by falling radius."""

    geometry: Geometry
    X: Floats  # as given, with no estimates
    rows: Rows
    y: Flags
    weights: Floats | None
    groups: Integers | None
    names: list[str]
    largest: Integers
    tails: list[Tail]
    ordered: bool
    seed: int | None
    cutoff: float
    n_jobs: int | None

    @property
    def is_exchangeable(self) -> bool:
        """Whether any row is as good as another: none has a weight, a group or a place in time."""
        return self.weights is None and self.groups is None and not self.ordered

    @cached_property
    def sample(self) -> Sample:
        """The rows' weights, and as clusters their groups or else √n stretches of time."""
        n = len(self.y)
        stretches = np.arange(n) // (math.isqrt(n) if self.ordered else 1)
        return Sample(
            np.ones(n) if self.weights is None else self.weights,
            stretches if self.groups is None else self.groups,
        )

    def some_rows(self, most: int, among: Flags | None = None) -> Integers:
        """The indices of all rows or all ``among``, or of ``most`` drawn at random, ascending."""
        rows = np.arange(len(self.y)) if among is None else np.flatnonzero(among)
        return np.sort(np.random.default_rng(self.seed).permutation(rows)[:most])

    def fit(self, learner: BaseEstimator, view: str, which: Integers | None = None) -> Member:
        """Fit a copy of the learner to a view of some rows, by default all."""
        rows, y, weights = self.rows, self.y, self.weights
        if which is not None:
            rows, y = rows.take(which), y[which]
            weights = None if weights is None else weights[which]
        with fit_threads(learner, rows.X.size, self.n_jobs):
            return fit_member(learner, view, self.geometry, rows, y, weights)

    def predict(self, member: Member, which: Integers) -> Floats:
        """A member's probability of the positive class for some rows."""
        with one_thread():
            return blend_probability((member,), self.geometry, self.rows.take(which))

    def folds(self, n_folds: int) -> Integers:
        """The fold of each row [n].

        A group is never split. Ordered rows are cut into unbroken stretches, so that a held-out
        row's neighbours in time are held out with it.
        """
        units = np.arange(len(self.y)) if self.groups is None else self.groups
        n_units = units.max() + 1
        if n_units < 2:
            raise InvalidInputError(
                "All rows are in one group, so none can be held out; "
                "give at least two groups, or leave groups out.",
                "invalid_groups",
            )
        if not self.ordered:
            units = np.random.default_rng(self.seed).permutation(n_units)[units]
        return units * min(n_folds, n_units) // n_units
