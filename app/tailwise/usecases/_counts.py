"""Counts of scored rows, for the metrics, and warnings about rows unlike those of training."""

from operator import add
from typing import NamedTuple, Self

import numpy as np

from tailwise.contract.messages import counted, shown
from tailwise.core.arrays import Floats, Integers
from tailwise.runtime import Scores
from tailwise.tasks import Model

_MOST_COLUMNS = 8


class RowCounts(NamedTuple):
    """``outside`` [2, d] counts each column's values below and above its usual range."""

    rows: int
    extreme: int
    expected_extreme: float
    beyond_training: int
    incomplete: int  # with a value missing from the radius
    outside: Integers

    @classmethod
    def of(cls, model: Model, X: Floats, scores: Scores) -> Self:
        """The counts for rows X that the model has scored."""
        flags = scores.extreme, scores.beyond_training, scores.n_missing
        extreme, beyond, incomplete = map(int, map(np.count_nonzero, flags))
        expected, ranges = len(X) * model.predictor.expected_share, model.predictor.ranges
        return cls(len(X), extreme, expected, beyond, incomplete, ranges.count_outside(X))

    def plus(self, other: "RowCounts | None") -> "RowCounts":
        """The counts of two sets of rows together."""
        return RowCounts._make(map(add, self, other)) if other else self

    def warnings(self, model: Model) -> list[str]:
        """A sentence or two for each kind that occurs."""
        found = [self._about_missing(model)] if self.incomplete else []
        if not np.count_nonzero(self.outside):
            return found
        predictor = model.predictor
        past = self.outside * predictor.ranges.is_strict
        if columns := _listed(model, past):
            advice = (
                "There this version can give a larger row a weaker answer; a refit is safer."
                if predictor.pulls_back
                else "The answers for those rows are extrapolated."
            )
            found.append(f"Values are past the training range in {columns}. {advice}")
        if columns := _listed(model, self.outside - past):
            found.append(
                f"Values are far outside the training range in {columns}. "
                "If such a value means missing, list it in `na`; if it is real, refit with "
                'the `tails` of its column set to "both".'
            )
        return found

    def _about_missing(self, model: Model) -> str:
        effect = (
            "counts as the least extreme"
            if model.predictor.geometry.imputer is None
            else "is estimated from the row's other columns"
        )
        return (
            f"Values are missing from the radius in {self.incomplete:,} of {self.rows:,} rows. "
            f"A missing value {effect}, so an extreme row may pass as bulk; `explain` shows which."
        )


def _listed(model: Model, outside: Integers) -> str:
    """The columns with any count, those with the most first."""
    counts, names = outside.sum(axis=0), model.schema.feature_names
    columns = sorted(np.flatnonzero(counts), key=lambda j: -counts[j])
    parts = [f"{shown(names[j])} ({counted(counts[j], 'row')})" for j in columns[:_MOST_COLUMNS]]
    rest = len(columns) - len(parts)
    return ", ".join(parts) + (f" and {counted(rest, 'more column')}" if rest else "")
