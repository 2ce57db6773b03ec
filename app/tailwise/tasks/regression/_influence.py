"""The few rows that could decide a verdict, which is therefore given without them too."""

from typing import NamedTuple, Self

import numpy as np

from tailwise.contract.messages import (
    Finding,
    Notice,
    counted,
    finding,
    notice,
)
from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.origin import Cell, Origin
from tailwise.core.outliers import MOST_OUTLIERS, Outliers

from ._distributions import Distributions
from ._overall import LOSS, Outcomes

_FEWEST_ROWS = 100
_MUCH = 0.5  # k rows are much of a loss if k times the least of them is this share of the rest
_FORESEEN = (0.001, 0.999)


class Influential(NamedTuple):
    """Rows that hold an outlier or are much of the loss. ``kept`` marks all the others."""

    kept: Flags
    names: str
    notices: list[Notice]

    @classmethod
    def of(
        cls,
        X: Floats,
        y: Floats,
        outliers: Outliers,
        scored: Integers,
        outcomes: Outcomes,
        answers: list[Distributions],
    ) -> Self | None:
        """Any among the ``scored`` rows of X and y, from some models' distributions for them.

        A record that the models foresaw is much of the loss by right, and is kept.
        """
        is_outlier, origin = np.isin(scored, outliers.rows), outliers.origin
        losses, is_unforeseen = np.zeros(len(scored)), np.zeros(len(scored), np.bool_)
        for predicted in answers:
            low, high = predicted.quantiles(_FORESEEN).T
            is_unforeseen |= (outcomes.y < low) | (outcomes.y > high)
            losses += outcomes.sample.weights * outcomes.losses(predicted) * ~is_outlier
        costly = [int(scored[i]) for i in _costliest(losses) if is_unforeseen[i]]
        if not (rows := [*scored[is_outlier].tolist(), *costly]):
            return None
        cells = [_farthest(X, y, row, origin) for row in costly]
        text = (
            f"Much of the {LOSS} lies in {counted(len(cells), 'row')}; check "
            f"{origin.name_cells(cells)}."
        )
        notices = [notice("costly_rows", text, (cell.column for cell in cells))] if cells else []
        return cls(~np.isin(scored, rows), origin.name_rows(rows), notices)

    def both_ways(self, without: Finding, with_them: Finding) -> list[Finding]:
        """A finding from the other rows, which rows those leave out, and the same from all."""
        those = "that row" if np.count_nonzero(~self.kept) == 1 else "those rows"
        left_out = f"The verdict leaves out {self.names}, since {those} could decide it."
        claim, colon, figures = with_them["text"].removesuffix(".").partition(":")
        text = f"{claim} with {those} included{colon}{figures}."
        return [
            without,
            finding("outliers", "left_out", left_out),
            finding("with_outliers", with_them["outcome"], text),
        ]


def _costliest(losses: Floats) -> Integers:
    if len(losses) < _FEWEST_ROWS:
        return np.arange(0)
    order = np.argsort(-losses, kind="stable")
    largest = losses[order[:MOST_OUTLIERS]]
    others = np.cumsum(losses[order[::-1]])[::-1][1 : MOST_OUTLIERS + 1]
    is_much = np.arange(1, MOST_OUTLIERS + 1) * largest > _MUCH * others
    return order[: 1 + np.flatnonzero(is_much).max(initial=-1)]


@np.errstate(over="ignore", invalid="ignore")
def _farthest(X: Floats, y: Floats, row: int, origin: Origin) -> Cell:
    """The row's value that lies farthest from its column's median, for that column's reach."""

    def distance(values: Floats) -> float:
        if np.isnan(values[row]):
            return 0.0
        sizes = abs(values - np.nanmedian(values))
        return float(sizes[row] / (np.nanquantile(sizes, 0.95) or np.inf))

    columns = [(origin.target, y), *origin.columns(X)]
    name, values = max(columns, key=lambda column: distance(column[1]))
    return Cell(row, name, float(values[row]))
