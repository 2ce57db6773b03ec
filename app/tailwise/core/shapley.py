"""Shapley values of a row's columns, against one typical row, for any model.

A *coalition* is a set of columns that keep the row's own values, while the rest take the typical
row's. A column's contribution is the mean change in the model's answer as the column joins a
coalition.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tailwise.contract.evidence import ColumnRanking, Importance, rounded

from .arrays import Flags, Floats, Integers

_BUDGET = 1024  # coalitions for a row, which is all of them for 10 columns
_BLOCK_CELLS = 2**20
# A ranking averages over rows, and needs fewer coalitions for each. A wide table gets fewer rows.
_RANKING_BUDGET, _RANKED_VALUES, _RANKED_ROWS, _MOST_RANKED = 64, 3200, (12, 100), 500


class Baseline(NamedTuple):
    """The typical row: as the user would write it, and as the model's d numbers.

    ``owners`` [d] gives the position in ``values`` of the column that each number encodes.
    """

    values: dict[str, Any]
    row: Floats
    owners: Integers


@dataclass(frozen=True, eq=False)
class Reasons:
    """Why each of n rows got its answer.

    Attributes
    ----------
    contribution_columns : list of str
    contributions : ndarray of shape (n, columns)
        How far each column moves the answer from ``reference``.
    reference : ndarray of shape (n,)
        The answer for ``reference_row``.
    reference_row : dict
        The typical training row: each number's median, and if the model was fitted on a table with
        categories, the commonest value of each.
    """

    contribution_columns: list[str]
    contributions: Floats
    reference: Floats
    reference_row: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """Give the fields by name, as ``/predict`` does.

        Returns
        -------
        dict
        """
        return dict(vars(self))


class _Design(NamedTuple):
    """c coalitions, the empty one first and the full one last, and p ways for a column to join."""

    coalitions: Flags  # [c, columns]
    before: Integers  # [columns, p]: a coalition that lacks the column
    after: Integers  # [columns, p]: the same coalition, with the column
    weights: Floats  # [columns, p], which sum to one for each column


class Explainer(NamedTuple):
    """``score`` takes rows [n, d] to a model's outputs [n, m].

    ``explained`` takes the outputs [n, c, m] of c coalitions, the whole row last, to the number
    that the contributions add up to, [n, c].
    """

    baseline: Baseline
    score: Callable[[Floats], Floats]
    explained: Callable[[Floats], Floats]

    def reasons(self, X: Floats) -> Reasons:
        """The reasons for the rows of X [n, d]. Each row is explained on its own."""
        values = self.baseline.values
        return Reasons(list(values), *self._contributions(X, _BUDGET, 0), dict(values))

    def importance(self, X: Floats, extreme: Flags) -> Importance | None:
        """The columns in order of their mean absolute contribution, in each region of X."""
        if len(self.baseline.values) > _MOST_RANKED:
            return None
        return {"bulk": self._ranking(X, ~extreme), "extreme": self._ranking(X, extreme)}

    def _ranking(self, X: Floats, among: Flags) -> ColumnRanking:
        names = list(self.baseline.values)
        n_rows = np.clip(_RANKED_VALUES // len(names), *_RANKED_ROWS)
        rows = np.random.default_rng(0).permutation(np.flatnonzero(among))[:n_rows]
        # Each part of the rows has orders of its own, whose errors then cancel.
        parts = enumerate(np.array_split(X[rows], 1 if 2 ** len(names) <= _RANKING_BUDGET else 4))
        sizes = np.vstack([abs(self._contributions(p, _RANKING_BUDGET, i)[0]) for i, p in parts])
        sizes = sizes[np.isfinite(sizes).all(axis=1)]
        order = np.argsort(-sizes.sum(axis=0), kind="stable").tolist() if len(sizes) else []
        means = rounded(sizes[:, j].mean() for j in order)
        return {"n": len(sizes), "columns": [names[j] for j in order], "mean_contribution": means}

    def _contributions(self, X: Floats, budget: int, seed: int) -> tuple[Floats, Floats]:
        """The contributions [n, columns], and the answer for the typical row [n]."""
        design = _design(len(self.baseline.values), budget, seed)
        keeps = design.coalitions.take(self.baseline.owners, axis=1)
        pieces = np.array_split(keeps, min(len(keeps), math.ceil(keeps.size / _BLOCK_CELLS)))
        size = max(1, _BLOCK_CELLS // keeps.size)
        contributions, reference = np.empty((len(X), len(design.before))), np.empty(len(X))
        for start in range(0, len(X), size):
            rows, outputs = X[start : start + size, None], []
            for piece in pieces:
                mixed = np.where(piece, rows, self.baseline.row).reshape(-1, X.shape[1])
                outputs.append(self.score(mixed).reshape(len(rows), len(piece), -1))
            values = self.explained(np.concatenate(outputs, axis=1))
            changes = values.take(design.after, axis=1) - values.take(design.before, axis=1)
            contributions[start : start + size] = (changes * design.weights).sum(axis=2)
            reference[start : start + size] = values[:, 0]
        return contributions, reference


def count_coalitions(n_columns: int) -> int:
    """About how many rows a model scores to explain one."""
    return min(1 << n_columns, max(_BUDGET, 2 * n_columns))


@lru_cache(16)
def _design(n_columns: int, budget: int, seed: int) -> _Design:
    if 2**n_columns <= budget:
        return _every_coalition(n_columns)
    return _random_orders(n_columns, max(1, budget // (2 * n_columns)), seed)


def _every_coalition(d: int) -> _Design:
    """Coalition i has the columns whose bits are set in i."""
    bits = 1 << np.arange(d)
    coalitions = np.arange(2**d)[:, None] & bits != 0
    before = np.array([np.flatnonzero(~has) for has in coalitions.T])
    by_size = np.array([1 / (d * math.comb(d - 1, size)) for size in range(d)])
    return _Design(
        coalitions, before, before + bits[:, None], by_size[coalitions.sum(axis=1)[before]]
    )


def _random_orders(d: int, n_orders: int, seed: int) -> _Design:
    """The columns join one by one, in random orders and in the reverse of each.

    The changes along one order add up to the whole. Averaged with those of the reverse order, the
    changes are exact for a model in which no more than two columns interact. Latin squares give
    each column each place equally often, which takes away much of the error where many columns are
    large together.
    """
    random = np.random.RandomState(seed)  # whose stream, unlike a Generator's, never changes
    places = np.vstack([_latin_square(random, d, n_orders) for _ in range(max(1, n_orders // d))])
    places = np.concatenate([places, d - 1 - places])
    partial = (places[:, None] < np.arange(1, d)[:, None]).reshape(-1, d)
    coalitions = np.vstack([np.zeros(d, np.bool_), partial, np.ones(d, np.bool_)])
    # For each order, the coalitions of its first 0, 1, … d columns.
    chains = np.arange(d + 1) + (d - 1) * np.arange(len(places))[:, None]
    chains[:, 0], chains[:, -1] = 0, len(coalitions) - 1
    before, after = (np.take_along_axis(chains, places + step, 1).T for step in (0, 1))
    return _Design(coalitions, before, after, np.full(before.shape, 1 / len(places)))


def _latin_square(random: np.random.RandomState, d: int, most_rows: int) -> Integers:
    """Up to d orders of 0 … d − 1, in which no position holds a number twice."""
    rows, columns, numbers = (random.permutation(d) for _ in range(3))
    return numbers[(rows[:most_rows, None] + columns) % d]
