"""Dividing rows into folds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Integers


def assign_folds(units: Integers, n_folds: int, ordered: bool, seed: int | None) -> Integers:
    """The fold of each row [n], from its unit: itself or its group, numbered 0, 1, … in order.

    A unit is never split. Ordered rows are cut into unbroken stretches, so that a held-out row's
    neighbours in time are held out with it.
    """
    n_units = units.max() + 1
    if not ordered:
        units = np.random.default_rng(seed).permutation(n_units)[units]
    return units * min(n_folds, n_units) // n_units


def renumbered(values: NDArray[Any]) -> Integers:
    """Number the distinct values 0, 1, … in the order in which they first appear."""
    _, first_rows, codes = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[codes]
