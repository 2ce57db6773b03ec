"""Values that lie far beyond what their column's tail allows.

One such value would set its column's range, scale and power law. So a fit winsorises it at the
column's 5th or 95th percentile, where its row is still among the extreme ones.

On each side of the median, the logarithms of the largest distances are taken in falling order. In a
tail that is no heavier than a power law, i times the i-th spacing between them is at most
exponential with mean ξ (Rényi, 1953). So a spacing is tested against the mean of those below it,
as Bhattacharya, Kallitsis and Stoev (2019) propose, and the values above it are the outliers.
"""

from typing import NamedTuple, Self

import numpy as np

from .arrays import Floats, Integers
from .origin import Cell, Origin

MOST_OUTLIERS = 10  # on one side of a column; more are a part of its law
_MOST_SHARE = 0.05
_DEPTH = 100
_LEVEL = 1e-4  # for one outlier; for k, it is divided by k²
# Ties leave no spacings to measure, and an outlier in any tail is this many times as far out.
_LEAST_XI, _LEAST_RATIO = 0.1, 3.0


class Outliers(NamedTuple):
    """The ``cells``; and for each column of X that has any, their rows and ordinary values."""

    origin: Origin
    cells: list[Cell]
    replacements: dict[int, tuple[Integers, Floats]]

    @classmethod
    def of(cls, X: Floats, y: Floats | None, origin: Origin) -> Self:
        """Those of X and of any numeric target y.

        A far input whose target is a record too is a true record, and neither is an outlier.
        """
        cells, replacements, records = [], {}, set()
        for j, name in origin.numbers.items():
            rows, ordinary = _find_outliers(X[:, j])
            if y is not None and len(rows):
                others = np.delete(y, rows)
                is_record = (y[rows] < others.min()) | (y[rows] > others.max())
                records.update(rows[is_record])
                rows, ordinary = rows[~is_record], ordinary[~is_record]
            if len(rows):
                cells += [Cell(int(i), name, float(X[i, j])) for i in rows]
                replacements[j] = rows, ordinary
        if y is not None:
            far = (i for i in _find_outliers(y)[0] if i not in records)
            cells[:0] = [Cell(int(i), origin.target, float(y[i])) for i in far]
        return cls(origin, cells, replacements)

    @property
    def rows(self) -> Integers:
        """The row of each."""
        return np.array([cell.row for cell in self.cells], np.int64)

    def replaced(self, X: Floats) -> Floats:
        """X with the ordinary values, as a copy if there are any."""
        X = X.copy() if self.replacements else X
        for j, (rows, ordinary) in self.replacements.items():
            X[rows, j] = ordinary
        return X

    def warnings(self) -> list[str]:
        """One that names them, if there are any."""
        named = self.origin.name_cells(self.cells)
        return [f"Check the values that lie far beyond their column's tail: {named}."] * bool(named)


def without_outliers(values: Floats) -> Floats:
    """A copy of a column, with an ordinary value in place of each outlier."""
    (rows, ordinary), values = _find_outliers(values), values.copy()
    values[rows] = ordinary
    return values


def _find_outliers(values: Floats) -> tuple[Integers, Floats]:
    """The rows of a column's outliers, and the ordinary value for each. NaN is passed over."""
    ordered = np.sort(values[~np.isnan(values)])
    high, low = _count_outliers(ordered[::-1]), _count_outliers(-ordered)
    if not (high or low):
        return np.arange(0), np.zeros(0)
    others = ordered[low : len(ordered) - high]
    rows = np.flatnonzero((values < others[0]) | (values > others[-1]))
    return rows, np.clip(values[rows], *np.quantile(others, [0.05, 0.95], method="nearest"))


def _count_outliers(falling: Floats) -> int:
    """How many of a column's first values, in falling order, are outliers."""
    n = len(falling)
    distances = falling[: 2 * _DEPTH] / 2 - falling[n // 2 :][:1] / 2  # halves cannot overflow
    distances = distances[distances > 0]
    logs = np.log(distances[: (len(distances) + 1) // 2])
    spacings = -np.diff(logs)
    scaled = spacings * np.arange(1, len(logs))
    for k in range(min(MOST_OUTLIERS, int(np.ceil(_MOST_SHARE * n)), len(spacings) - 1), 0, -1):
        if spacings[k - 1] > np.log(_LEAST_RATIO):
            n_distinct, below = np.count_nonzero(spacings[:k]), scaled[k:]
            size = n_distinct * spacings[k - 1] / max(below.mean(), _LEAST_XI)
            if (1 + size / len(below)) ** -len(below) < _LEVEL / n_distinct**2:
                return k
    return 0
