"""Earlier values of a series, and their weighted means.

The rows are in time order, one series after another. Each has a *position*, which counts steps of
time, so a gap in the series is a jump in the positions. A result depends on its own window alone,
to the last bit.
"""

import numpy as np

from .arrays import Floats, Integers
from .compiled import kernel, reads, writes

_NO_CENTRES = np.empty(0)


def rows_at(positions: Integers, wanted: Integers) -> Integers:
    """The row that has each wanted position, or -1."""
    rows = np.minimum(positions.searchsorted(wanted), len(positions) - 1)
    return np.where(positions[rows] == wanted, rows, -1)


def values_at(values: Floats, positions: Integers, wanted: Integers) -> Floats:
    """The value at each wanted position, or NaN."""
    rows = rows_at(positions, wanted)
    return np.where(rows < 0, np.nan, values[rows])


def window_means(
    values: Floats,
    positions: Integers,
    rows: Integers,
    weights: Floats,
    centres: Floats = _NO_CENTRES,
) -> Floats:
    """Three means of the values up to each of m rows, and the third's total weight, [4, m].

    ``weights`` [ages, 3] are those of a value so many steps old. NaN is passed over. With
    ``centres`` [m], the means are those of the distances from each row's centre.
    """
    found = np.empty((4, len(rows)))
    _write_means(values, positions, rows, weights, centres, found)
    return found


@kernel(
    reads("float64"),
    *[reads("int64")] * 2,
    reads("float64", 2),
    reads("float64"),
    writes("float64", 2),
)
def _write_means(
    values: Floats,
    positions: Integers,
    rows: Integers,
    weights: Floats,
    centres: Floats,
    found: Floats,
) -> None:
    for r, i in enumerate(rows):
        a = b = c = total_a = total_b = total_c = 0.0
        for j in range(i, -1, -1):
            age = positions[i] - positions[j]
            if not 0 <= age < len(weights):
                break
            x = abs(values[j] - centres[r]) if len(centres) else values[j]
            if x == x:
                u, v, w = weights[age, 0], weights[age, 1], weights[age, 2]
                a, b, c = a + u * x, b + v * x, c + w * x
                total_a, total_b, total_c = total_a + u, total_b + v, total_c + w
        found[0, r], found[1, r], found[2, r] = a / total_a, b / total_b, c / total_c
        found[3, r] = total_c
