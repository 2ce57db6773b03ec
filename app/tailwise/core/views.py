"""The views of a row that a learner may be given.

Every view is float32 and clipped to ±1e30. That one rule serves the estimators and the runtime,
so a tree in either compares the very same numbers. Only ``given``, for a base model, is the row
as it came: float64, with nothing filled in.

A model file names each member's view, so these definitions are part of its format.

* ``raw``: the columns, with NaN where a value is missing. With an imputer it keeps NaN in the
  ``indicated`` columns alone, and adds no indicators, since a learner that the user gives must see
  as many columns as the table has.
* ``filled``, ``completed``: the columns, with ``centre`` where a value is missing.
* ``standard``: z = (filled − ``centre``) / ``spread``; past ±100 it is ±100 (1 + ln(|z| / 100)).
* ``angle``, ``log_angle``: V / radius, and its logarithm.
* ``asinh``: asinh(filled / unit), where the unit is max(|``centre``|, ``spread``) / 4; then its
  absolute value for each column whose ``extent`` has both signs, unless it is monotone.
* ``log_odds``: ``standard``, with ln(U − 0.999) in place of each ranked column; then ln(radius),
  with the radius kept from 1 to ``reach``. U = max(1, V · min(1, ``reach`` / radius)), or 2 for a
  missing value.
* ``polar``: the same with ln U; then the summaries; then the angle. The summaries are the maximum,
  minimum, mean and standard deviation of L = max(−15, ln angle).
* ``gaps``: the summaries; L less its mean; then ln(1 + |L_a − L_b|) for the first 200 pairs a < b,
  in order of b − a and then of a.
* ``signed``: z = (x − ``centre``) / ``spread`` for each column, or 0 if it is missing; the
  indicators; and then for each of those, sign(z) · max(0, ln(V / v)) if it is ranked and else 0.
  v is 1 for a two-sided column and 2 for another, whose z is 0 on the side that is not extreme.

``completed``, ``asinh``, ``log_odds`` and ``polar`` end with a 1 or a 0 for each ``indicated``
column: whether it was missing. With an imputer, the ranks and every view but ``given`` take its
estimates in place of missing values.

A view takes its rows from ``Geometry.for_learners``. It then shows a monotone column in that
column's own place or not at all, by a transform that never falls, and no other value moves with it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

from ._rank_views import MOST_PAIRS, N_SUMMARIES, write_direction, write_gaps, write_ranks
from .arrays import Float32s, Floats, Integers
from .compiled import kernel, reads, writes
from .geometry import CLIP, Geometry, Rows
from .margins import BOTH, LOWER, UPPER

View = Callable[[Geometry, Rows], Float32s]

_RAW, _FILLED, _STANDARD = range(3)

# A linear model stays linear this many spreads out. Further on, one row could swamp its fit.
_LINEAR_REACH = 100.0


def _column_view(mode: int, geometry: Geometry, rows: Rows) -> Float32s:
    view = np.empty(rows.X.shape, np.float32)
    _write_columns(rows.X, geometry.centre, geometry.spread, mode, view)
    return view


def _given_view(geometry: Geometry, rows: Rows) -> Any:
    return rows.given


def _raw_view(geometry: Geometry, rows: Rows) -> Float32s:
    view = _column_view(_RAW, geometry, rows)
    if rows.indicators.size:
        row, column = rows.indicators.nonzero()
        view[row, geometry.indicated[column]] = np.nan
    return view


def _asinh_view(geometry: Geometry, rows: Rows) -> Float32s:
    n, d = rows.X.shape
    view = np.empty((n, d + len(geometry.signed)), np.float32)
    _write_asinh(rows.X, geometry.centre, geometry.unit, geometry.signed, view)
    return view


def _angle_view(in_logs: bool, geometry: Geometry, rows: Rows) -> Float32s:
    view = np.empty(rows.ranks.shape, np.float32)
    _write_angles(rows.ranks, rows.radius, in_logs, view)
    return view


def _rank_view(as_odds: bool, n_spare: int, geometry: Geometry, rows: Rows) -> Float32s:
    X, columns = rows.X, geometry.free_columns
    view = np.zeros((len(X), X.shape[1] + 1 + n_spare), np.float32)
    if len(columns) < X.shape[1]:
        _write_columns(X, geometry.centre, geometry.spread, _STANDARD, view)
    write_ranks(X, columns, rows.ranks, rows.radius, geometry.reach, as_odds, view)
    return view


def _polar_view(geometry: Geometry, rows: Rows) -> Float32s:
    view = _rank_view(False, N_SUMMARIES + rows.ranks.shape[1], geometry, rows)
    write_direction(rows.ranks, rows.radius, view)
    return view


def _gap_view(geometry: Geometry, rows: Rows) -> Float32s:
    n, t = rows.ranks.shape
    view = np.zeros((n, N_SUMMARIES + t + min(t * (t - 1) // 2, MOST_PAIRS)), np.float32)
    write_gaps(rows.ranks, rows.radius, view)
    return view


def _signed_view(geometry: Geometry, rows: Rows) -> Float32s:
    """The w standardised columns and indicators, and then the log rank of each, with its sign."""
    n, d = rows.X.shape
    w = d + len(geometry.indicated)
    view = np.zeros((n, 2 * w), np.float32)
    view[:, d:w] = rows.indicators
    _write_deviations(rows.X, geometry.centre, geometry.spread, view)
    _write_log_ranks(rows.ranks, geometry.free_columns, geometry.free_sides, view)
    return view


def _with_indicators(view: View, geometry: Geometry, rows: Rows) -> Float32s:
    values = view(geometry, rows)
    if not rows.indicators.shape[1]:
        return values
    return np.ascontiguousarray(np.hstack([values, rows.indicators]))


VIEWS: dict[str, View] = {
    "given": _given_view,
    "raw": _raw_view,
    "filled": partial(_column_view, _FILLED),
    "standard": partial(_column_view, _STANDARD),
    "angle": partial(_angle_view, False),
    "log_angle": partial(_angle_view, True),
    "gaps": _gap_view,
    "signed": _signed_view,
    "completed": partial(_with_indicators, partial(_column_view, _FILLED)),
    "asinh": partial(_with_indicators, _asinh_view),
    "log_odds": partial(_with_indicators, partial(_rank_view, True, 0)),
    "polar": partial(_with_indicators, _polar_view),
}
DIRECTION_VIEWS = ("angle", "log_angle", "gaps")  # these show no column in its own place


@kernel(reads("float64", 2), reads("float64"), reads("float64"), numba.int64, writes("float32", 2))
def _write_columns(X: Floats, centre: Floats, spread: Floats, mode: int, view: Float32s) -> None:
    for i in range(len(X)):
        for j in range(X.shape[1]):
            x = X[i, j]
            if abs(x) > CLIP:
                x = np.copysign(CLIP, x)
            if mode != _RAW and np.isnan(x):
                x = centre[j]
            if mode == _STANDARD:
                x = (x - centre[j]) / spread[j]
                if abs(x) > _LINEAR_REACH:
                    x = np.copysign(_LINEAR_REACH * (1 + np.log(abs(x) / _LINEAR_REACH)), x)
            view[i, j] = x


@kernel(reads("float64", 2), *[reads("float64")] * 2, reads("int64"), writes("float32", 2))
def _write_asinh(X: Floats, centre: Floats, unit: Floats, signed: Integers, view: Float32s) -> None:
    """asinh is written out, since np.arcsinh is slower."""
    d = X.shape[1]
    for i in range(len(X)):
        for j in range(d):
            x = centre[j] if np.isnan(X[i, j]) else X[i, j]
            size = min(abs(x), CLIP) / unit[j]
            view[i, j] = np.copysign(np.log(size + np.sqrt(size * size + 1)), x)
        for place, j in enumerate(signed):
            view[i, d + place] = abs(view[i, j])


@kernel(reads("float64", 2), reads("float64"), numba.boolean, writes("float32", 2))
def _write_angles(ranks: Floats, radius: Floats, in_logs: bool, view: Float32s) -> None:
    for i in range(len(ranks)):
        for c in range(ranks.shape[1]):
            share = ranks[i, c] / radius[i]
            view[i, c] = np.log(share) if in_logs else share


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
