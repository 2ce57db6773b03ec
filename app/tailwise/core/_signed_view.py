"""The view that says how far each value lies from its column's centre, and on which side."""

import numpy as np

from .arrays import Float32s, Floats, Integers
from .compiled import kernel, reads, writes
from .geometry import CLIP, Geometry, Rows
from .margins import BOTH, LOWER, UPPER


def signed_view(geometry: Geometry, rows: Rows) -> Float32s:
    """The w standardised columns and indicators, and then the log rank of each, with its sign."""
    n, d = rows.X.shape
    w = d + len(geometry.indicated)
    view = np.zeros((n, 2 * w), np.float32)
    view[:, d:w] = rows.indicators
    _write_deviations(rows.X, geometry.centre, geometry.spread, view)
    _write_log_ranks(rows.ranks, geometry.free_columns, geometry.free_sides, view)
    return view


@kernel(reads("float64", 2), *[reads("float64")] * 2, writes("float32", 2))
def _write_deviations(X: Floats, centre: Floats, spread: Floats, view: Float32s) -> None:
    for i in range(len(X)):
        for j in range(X.shape[1]):
            if not np.isnan(X[i, j]):
                view[i, j] = max(-CLIP, min(CLIP, (X[i, j] - centre[j]) / spread[j]))


@kernel(reads("float64", 2), *[reads("int64")] * 2, writes("float32", 2))
def _write_log_ranks(ranks: Floats, columns: Integers, sides: Integers, view: Float32s) -> None:
    """A value on a side that is not extreme counts as the centre."""
    w = view.shape[1] // 2
    for i in range(len(ranks)):
        for c, j in enumerate(columns):
            if sides[c] & (UPPER if view[i, j] > 0 else LOWER):
                median_rank = 1 if sides[c] == BOTH else 2
                view[i, w + j] = np.sign(view[i, j]) * np.log(max(1.0, ranks[i, c] / median_rank))
            else:
                view[i, j] = 0
