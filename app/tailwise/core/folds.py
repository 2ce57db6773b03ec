"""Dividing rows into folds."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Floats, Integers


class Folds(NamedTuple):
    """Each row's fold, and whether it may be scored. Rows in time order have their ``groups``.

    Those of a series have ``spans`` [n, 2]: the time of each forecast, and that of its outcome.
    """

    of_row: Integers
    is_scored: Flags
    groups: Integers | None = None
    spans: Floats | None = None

    def known(self, fold: int) -> Flags:
        """The rows to train on for a fold: never the future, nor a group that is scored in it."""
        if self.groups is None:
            return self.of_row != fold
        past, scored = self.of_row < fold, self.groups[self.is_scored & (self.of_row == fold)]
        others = past & ~np.isin(self.groups, scored)
        if self.spans is not None:  # an outcome must be known by the fold's first forecast
            others &= self.spans[:, 1] <= self.spans[self.of_row == fold, 0].min()
        return others if others.any() else past


def assign_folds(units: Integers, n_folds: int, ordered: bool, seed: int | None) -> Integers:
    """The fold of each row [n], from its unit: itself or its group, numbered 0, 1, … in order.

    A unit is never split. Ordered rows are cut into unbroken stretches, so that a held-out row's
    neighbours in time are held out with it.
    """
    n_units = units.max() + 1
    if not ordered:
        units = np.random.default_rng(seed).permutation(n_units)[units]
    return units * min(n_folds, n_units) // n_units


def stretches(groups: Integers, n_folds: int) -> Folds:
    """Folds that are stretches of time, from the groups of rows in time order.

    A group that recurs over time cannot stay in one stretch. So in each stretch, half of the groups
    that have earlier rows are scored, by a model that is trained without those rows. The other half
    are not scored, and their earlier rows are used for training.
    """
    n = len(groups)
    if (np.diff(groups) >= 0).all():
        return Folds(assign_folds(groups, n_folds, True, None), np.ones(n, np.bool_), groups)
    folds = assign_folds(np.arange(n), n_folds, True, None)
    is_new = folds[np.unique(groups, return_index=True)[1]][groups] == folds
    pairs, codes = np.unique(folds * n + groups, return_inverse=True)
    return Folds(folds, is_new | ((codes - pairs.searchsorted(folds * n)) % 2 == 0), groups)


def renumbered(values: NDArray[Any]) -> Integers:
    """Number the distinct values 0, 1, … in the order in which they first appear."""
    _, first_rows, codes = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[codes]
