"""The training rows of a fit, once checked and placed, and their folds."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from tailwise._errors import InvalidInputError

from ._blend import Member
from ._compiled import Flags, Floats, Integers
from ._geometry import Geometry, Rows
from ._learners import fit_member


@dataclass(frozen=True, eq=False)
class Training:
    """n rows, with ``y`` True for the positive class, and their indices by falling radius."""

    geometry: Geometry
    rows: Rows
    y: Flags
    weights: Floats | None
    groups: Integers | None
    names: list[str]
    largest: Integers

    def fit(self, learner: BaseEstimator, view: str, which: Integers | None = None) -> Member:
        """Fit a copy of the learner to a view of some rows, by default all."""
        if which is None:
            return fit_member(learner, view, self.geometry, self.rows, self.y, self.weights)
        weights = None if self.weights is None else self.weights[which]
        rows = self.rows.take(which)
        return fit_member(learner, view, self.geometry, rows, self.y[which], weights)

    def folds(self, n_folds: int, *, ordered: bool, seed: int | None) -> Integers:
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
        if not ordered:
            units = np.random.default_rng(seed).permutation(n_units)[units]
        return units * min(n_folds, n_units) // n_units
