"""Counts of scored rows, for the metrics, and notices about rows unlike those of training."""

from itertools import compress, islice
from operator import add
from typing import NamedTuple, Self

import numpy as np

from tailwise.contract.messages import (
    Notice,
    counted,
    notice,
    shown,
)
from tailwise.core.arrays import Floats, Integers
from tailwise.core.forecasts import SeriesRows
from tailwise.runtime import Scores

from ._model import Model

_MOST_COLUMNS = 8


class RowCounts(NamedTuple):
    """``outside`` [2, d] counts each column's values below and above its usual range.

    ``missing`` [d] counts each column's missing values, and is 0 if the radius misses none.
    """

    rows: int
    extreme: int
    expected_extreme: float
    beyond_training: int
    incomplete: int  # with a value missing from the radius
    outside: Integers
    missing: Integers | int

    @classmethod
    def of(cls, model: Model, X: Floats, scores: Scores, series: SeriesRows | None = None) -> Self:
        """The counts for rows X that the model has scored.

        Of a series, only the radius has ranges that mean anything to a user. Its first rows are
        there as history for the others.
        """
        flags = scores.extreme, scores.beyond_training, scores.n_missing
        extreme, beyond, incomplete = map(int, map(np.count_nonzero, flags))
        expected, ranges = len(X) * model.predictor.expected_share, model.predictor.ranges
        missing = np.isnan(X).sum(axis=0) if incomplete else 0
        outside = ranges.count_outside(X[series.is_typical] if series else X)
        if series:
            outside *= ranges.is_strict & np.isin(range(X.shape[1]), model.predictor.tail_columns)
        return cls(len(X), extreme, expected, beyond, incomplete, outside, missing)

    def plus(self, other: "RowCounts | None") -> "RowCounts":
        """The counts of two sets of rows together."""
        return RowCounts._make(map(add, self, other)) if other else self

    def notices(self, model: Model) -> list[Notice]:
        """A notice for each kind of unusual value that occurs."""
        found = [self._about_missing(model)] if self.incomplete else []
        if not np.count_nonzero(self.outside):
            return found
        predictor = model.predictor
        past = self.outside * predictor.ranges.is_strict
        if columns := _by_column(model, past):
            advice = (
                "There this version can give a larger row a weaker answer; a refit is safer."
                if predictor.pulls_back
                else "The answers for those rows are extrapolated."
            )
            how = ", relative to their recent past," if model.series else ""
            text = f"Values are past the training range{how} in {_listed(columns)}. {advice}"
            found.append(notice("past_training_range", text, columns))
        if columns := _by_column(model, self.outside - past):
            text = (
                f"Values are far outside the training range in {_listed(columns)}. "
                "If such a value means missing, list it in `na`; if it is real, refit with "
                'the `tails` of its column set to "both".'
            )
            found.append(notice("far_outside_range", text, columns, ["na", "tails"]))
        return found

    def _about_missing(self, model: Model) -> Notice:
        effect = (
            "counts as the least extreme"
            if model.predictor.geometry.imputer is None
            else "is estimated from the row's other columns"
        )
        text = (
            f"Values are missing from the radius in {self.incomplete:,} of {self.rows:,} rows. "
            f"A missing value {effect}, so an extreme row may pass as bulk."
        )
        counts = np.asarray(self.missing)[model.predictor.tail_columns]
        return notice("missing_values", text, compress(model.tail_names, counts))


def _by_column(model: Model, outside: Integers) -> dict[str, int]:
    """The count of each column that has any, the largest first."""
    counts, names = outside.sum(axis=0), model.features.names
    return {names[j]: counts[j] for j in sorted(np.flatnonzero(counts), key=lambda j: -counts[j])}


def _listed(counts: dict[str, int]) -> str:
    first = islice(counts.items(), _MOST_COLUMNS)
    parts = [f"{shown(name)} ({counted(n, 'row')})" for name, n in first]
    rest = len(counts) - len(parts)
    return ", ".join(parts) + (f" and {counted(rest, 'more column')}" if rest else "")
