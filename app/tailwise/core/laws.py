"""The power laws that carry ranks past the training range, as plain arrays."""

from dataclasses import dataclass

import numba
import numpy as np

from .arrays import Floats, Indices, Integers, Matrix
from .compiled import kernel, reads, writes

HUGE = 1e300
# The square of this rank, summed over any number of columns, is still finite.
MAX_RANK = 1e100
# A value is far out once it lies this many training ranges past the last training value.
FAR = 9.0


@dataclass(frozen=True, eq=False)
class Laws:
    """Law i belongs to ranked column ``slots[i]``; a two-sided column has two.

    ``table[i]`` is (sign, start, offset, index, rank, edge, span). With z = sign · x, a value
    with z > start has V = rank · (1 + (z − start) / offset)^index.

    Among many columns, even that V may be too small to lift the radius over the threshold. So
    past ``edge``, the last training value, V is also kept above a ramp that climbs to ``floor``
    over ``FAR`` times ``span``, the training range.
    """

    slots: Indices
    table: Matrix
    floor: float

    def carry(self, X: Floats, columns: Integers, ranks: Floats) -> None:
        """Overwrite the ranks [n, t] of those values of X [n, d] that a law covers."""
        _carry(X, columns, self.slots, self.table, self.floor, ranks)


@kernel(
    reads("float64", 2),
    *[reads("int64")] * 2,
    reads("float64", 2),
    numba.float64,
    writes("float64", 2),
)
def _carry(
    X: Floats, columns: Integers, slots: Integers, table: Floats, floor: float, ranks: Floats
) -> None:
    for law, slot in enumerate(slots):
        sign, start, offset, index, rank, edge, span = table[law]
        for i in range(len(X)):
            z = sign * X[i, columns[slot]]
            if z > start:
                power = rank * np.exp(index * np.log1p((z - start) / offset))
                ramp = floor * max(0.0, min(1.0, (z - edge) / span / FAR))
                ranks[i, slot] = max(min(power, MAX_RANK), ramp)
