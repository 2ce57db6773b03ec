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

from tailwise.contract.messages import Notice, notice

from .arrays import Flags, Floats, Integers
from .origin import Cell, Origin

# More far values than this on one side belong to the column's tail. A short column allows fewer.
MOST_OUTLIERS = 10
_DEPTHS = 20, 100  # a tenth of a column, within these bounds, shows its tail
_LEVEL = 1e-4  # for one outlier; for k, it is divided by k²
# Ties leave no spacings to measure, and an outlier in any tail is this many times as far out.
_LEAST_XI, _LEAST_RATIO = 0.1, 3.0
_CONFIRMING_LEVEL = 0.02


class Outliers(NamedTuple):
    """The ``cells``; and for each column of X that has any, their rows and ordinary values.

    ``records`` are the rows whose numeric targets would be outliers, but for their inputs.
    """

    origin: Origin
    cells: list[Cell]
    replacements: dict[int, tuple[Integers, Floats]]
    records: Integers

    @classmethod
    def of(cls, X: Floats, y: Floats | None, is_numeric: bool, origin: Origin) -> Self:
        """The outliers of X, and of y if it ``is_numeric``. Any other y holds the codes of classes.

        A bad cell has nothing to do with the rest of its row. So a far input is taken as true if
        its target is unusual too, and a far target is taken as true if its row has the least or the
        greatest value of some input.
        """
        cells, replacements, records = [], {}, np.arange(0)
        if y is not None and is_numeric and len(rows := _find_outliers(y)[0]):
            is_true = _hold_records(X, rows)
            cells = [Cell(int(i), origin.target, float(y[i])) for i in rows[~is_true]]
            records = rows[is_true]
        for j, name in origin.numbers.items():
            rows, ordinary = _find_outliers(X[:, j])
            if y is not None and len(rows):
                is_true = _are_unusual(y, is_numeric, rows)
                rows, ordinary = rows[~is_true], ordinary[~is_true]
            if len(rows):
                cells += [Cell(int(i), name, float(X[i, j])) for i in rows]
                replacements[j] = rows, ordinary
        return cls(origin, cells, replacements, records)

    @property
    def rows(self) -> Integers:
        """The row of each cell."""
        return np.array([cell.row for cell in self.cells], np.int64)

    def replaced(self, X: Floats) -> Floats:
        """X with the ordinary values, as a copy if there are any."""
        X = X.copy() if self.replacements else X
        for j, (rows, ordinary) in self.replacements.items():
            X[rows, j] = ordinary
        return X

    def notices(self, are_replaced: bool = False) -> list[Notice]:
        """A notice that names the cells, if there are any."""
        effect = " The fit takes such an input as its column's 5th or 95th percentile."
        effect = effect if are_replaced and self.replacements else ""
        return about_outliers(self.origin, self.cells, effect)


def about_outliers(origin: Origin, cells: list[Cell], effect: str = "") -> list[Notice]:
    """A notice that names the cells, if there are any, and ends with any ``effect``."""
    if not cells:
        return []
    named = origin.name_cells(cells)
    text = f"Check the values that lie far beyond their column's tail: {named}.{effect}"
    return [notice("outliers", text, (cell.column for cell in cells))]


def without_outliers(values: Floats) -> Floats:
    """A copy of a column, with an ordinary value in place of each outlier."""
    (rows, ordinary), values = _find_outliers(values), values.copy()
    values[rows] = ordinary
    return values


def _hold_records(X: Floats, rows: Integers) -> Flags:
    """Whether each of these rows lies past all the others in some column."""
    is_other = ~np.isin(np.arange(len(X)), rows)[:, None]
    low = np.fmin.reduce(X, where=is_other, initial=np.nan)
    high = np.fmax.reduce(X, where=is_other, initial=np.nan)
    return np.asarray(((X[rows] < low) | (X[rows] > high)).any(axis=1))


def _are_unusual(y: Floats, is_numeric: bool, rows: Integers) -> Flags:
    """Whether each of these rows has a class, or an end of y, that too many of them have."""
    from scipy.special import bdtrc  # imported here, since a prediction never needs it

    found, median = np.zeros(len(rows), np.bool_), np.median(y)
    for value in y[rows]:
        is_alike = y == value if not is_numeric else y >= value if value > median else y <= value
        if bdtrc(is_alike[rows].sum() - 1, len(rows), is_alike.mean()) < _CONFIRMING_LEVEL:
            found |= is_alike[rows]
    return found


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
    most, depth = min(MOST_OUTLIERS, max(5, n // 100), -(-n // 20)), np.clip(n // 10, *_DEPTHS)
    distances = falling[: 2 * depth] / 2 - falling[n // 2 :][:1] / 2  # halves cannot overflow
    distances = distances[distances > 0]
    logs = np.log(distances[: (len(distances) + 1) // 2])
    spacings = -np.diff(logs)
    scaled = spacings * np.arange(1, len(logs))
    for k in range(min(most, len(spacings) - 1), 0, -1):
        if spacings[k - 1] > np.log(_LEAST_RATIO):
            n_distinct, below = np.count_nonzero(spacings[:k]), scaled[k:]
            size = n_distinct * spacings[k - 1] / max(below.mean(), _LEAST_XI)
            if (1 + size / len(below)) ** -len(below) < _LEVEL / n_distinct**2:
                return k
    return 0
