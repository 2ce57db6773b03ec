"""The part of the evidence that describes the training table's tail, and needs no model."""

import numpy as np

from tailwise.contract.evidence import ColumnTail, Directions, Evidence, TailShape, rounded
from tailwise.contract.regression import TargetTail
from tailwise.core.arrays import Floats, Integers
from tailwise.core.outliers import without_outliers

from ._pareto import ParetoTail, fit_upper_tail
from ._training_rows import TrainingRows

_MOST_TAILS, _MOST_POINTS = 64, 40
_MOST_DIRECTIONS, _MOST_AXES = 500, 8
# A tail is heavy if ξ is estimated above the first, and light if ξ is surely under the second.
_LEAST_HEAVY_XI, _MOST_LIGHT_XI = 0.1, 0.2


def describe_tails(training: TrainingRows, threshold: float) -> tuple[Evidence, Integers]:
    """Each column's tail and some extreme rows' directions; and which rows those are."""
    extreme = training.largest[: np.count_nonzero(training.rows.radius > threshold)]
    spaced = np.linspace(0, len(extreme) - 1, min(len(extreme), _MOST_DIRECTIONS))
    shown = extreme[spaced.round().astype(np.int64)]
    ranks = training.rows.ranks[shown]
    shares = ranks / ranks.sum(axis=1, keepdims=True)
    leading = np.argsort(-shares.sum(axis=0), kind="stable")
    names = [str(training.names[column]) for column in training.geometry.margins.columns]

    place = np.argsort(leading)
    tails = sorted(training.tails, key=lambda tail: place[tail.slot])[:_MOST_TAILS]
    axes = np.sort(leading[:_MOST_AXES])
    described = [_describe(training, t, names[t.slot]) for t in sorted(tails, key=lambda t: t.slot)]
    directions = Directions(
        columns=[names[slot] for slot in axes],
        angle=shares[:, axes].round(4).tolist(),
        radius=rounded(training.rows.radius[shown]),
    )
    if len(axes) < len(names):
        directions["leading_column"] = [names[slot] for slot in shares.argmax(axis=1)]
        directions["leading_share"] = shares.max(axis=1).round(4).tolist()
    return Evidence(n_tail_columns=len(names), tails=described, directions=directions), shown


def describe_target(values: Floats, clusters: Integers) -> TargetTail | None:
    """The upper tail of a numeric target, if it has enough distinct values."""
    if (tail := fit_upper_tail(without_outliers(values), clusters)) is None:
        return None
    low, high = _xi_interval(tail)
    return {
        "shape": _shape(tail),
        "tail_index": 1 / tail.xi,
        "tail_index_interval": [1 / high, 1 / low if low > 0 and tail.beats_exponential else None],
        "start": tail.start,
        "n": round(tail.share * len(values)),
    }


@np.errstate(over="ignore")
def _describe(training: TrainingRows, tail: ParetoTail, column: str) -> ColumnTail:
    values, shares = training.geometry.margins.survival(tail.slot, tail.sign)
    origin = max(tail.start - tail.offset, -1e308)
    x = np.minimum(values - tail.start + tail.offset, 1e308)
    x, shares = x[x > 0], shares[x > 0]
    # Evenly spaced on the log axis, from the median outwards.
    wanted = np.geomspace(max(0.5, shares[-1]), shares[-1], _MOST_POINTS)
    points = np.unique(np.searchsorted(-shares, -wanted).clip(max=len(x) - 1))
    ends = np.array([tail.offset, x[-1]])
    line = max(tail.share, shares[-1]) * (ends / tail.offset) ** (-1 / tail.xi)

    low, high = _xi_interval(tail)
    return {
        "column": column,
        "side": "upper" if tail.sign > 0 else "lower",
        "shape": _shape(tail),
        "tail_index": 1 / tail.xi,
        "own_index": None if tail.error is None else 1 / tail.own_xi,
        "own_index_interval": [1 / high, 1 / low] if low > 0 else None,
        "origin": tail.sign * origin + 0.0,
        # x is not rounded, since a light tail's origin can lie millions of its widths away.
        "points": {"x": x[points].tolist(), "survival": rounded(shares[points])},
        "line": {"x": ends.tolist(), "survival": rounded(np.maximum(line, 1e-300))},
    }


def _xi_interval(tail: ParetoTail) -> tuple[float, float]:
    if tail.error is None:
        return 0.0, 0.0
    return tail.own_xi - 1.96 * tail.error, tail.own_xi + 1.96 * tail.error


def _shape(tail: ParetoTail) -> TailShape:
    low, high = _xi_interval(tail)
    if not tail.fits:
        return "irregular"
    if tail.beats_exponential and low > 0 and tail.xi > _LEAST_HEAVY_XI:
        return "heavy"
    return "light" if high < _MOST_LIGHT_XI else "unclear"
