"""The part of the evidence that describes the training table's tail, and needs no model."""

import math
from typing import Any

import numpy as np

from ._compiled import Flags, Floats, Integers
from ._pareto import Tail
from ._risk import FEW_ROWS
from ._training import Training

FEW_OF_A_CLASS = 5
_MOST_TAILS, _MOST_POINTS = 64, 40
_MOST_DIRECTIONS, _MOST_AXES = 500, 8
_BANDS = 5
_LEAST_HEAVY_XI = 0.1


def draw(training: Training, extreme: Integers) -> dict[str, Any]:
    """Each column's tail, the directions of the ``extreme`` rows, and the label by radius."""
    spaced = np.linspace(0, len(extreme) - 1, min(len(extreme), _MOST_DIRECTIONS))
    shown = extreme[spaced.round().astype(np.int64)]
    ranks = training.rows.ranks[shown]
    shares = ranks / ranks.sum(axis=1, keepdims=True)
    leading = np.argsort(-shares.sum(axis=0), kind="stable")
    names = [str(training.names[column]) for column in training.geometry.margins.columns]

    place = np.argsort(leading)
    tails = sorted(training.tails, key=lambda tail: place[tail.slot])[:_MOST_TAILS]
    axes = np.sort(leading[:_MOST_AXES])
    return {
        "n_tail_columns": len(names),
        "tails": [
            {"column": names[tail.slot], **_describe(training, tail)}
            for tail in sorted(tails, key=lambda tail: tail.slot)
        ],
        "directions": {
            "columns": [names[slot] for slot in axes],
            "angle": shares[:, axes].round(4).tolist(),
            "radius": _rounded(training.rows.radius[shown]),
            "positive": training.y[shown].tolist(),
        },
        "radius_dependence": _radius_dependence(training),
    }


def count_rarer(y: Flags) -> int:
    """The number of rows in the rarer class."""
    return int(min(np.count_nonzero(y), np.count_nonzero(~y)))


@np.errstate(over="ignore")
def _describe(training: Training, tail: Tail) -> dict[str, Any]:
    values, shares = training.geometry.margins.survival(tail.slot, tail.sign)
    origin = max(tail.start - tail.offset, -1e308)
    x = np.minimum(values - tail.start + tail.offset, 1e308)
    x, shares = x[x > 0], shares[x > 0]
    # Evenly spaced on the log axis, from the median outwards.
    wanted = np.geomspace(max(0.5, shares[-1]), shares[-1], _MOST_POINTS)
    points = np.unique(np.searchsorted(-shares, -wanted).clip(max=len(x) - 1))
    ends = np.array([tail.offset, x[-1]])
    line = max(tail.share, shares[-1]) * (ends / tail.offset) ** (-1 / tail.xi)

    low = high = 0.0
    if tail.error is not None:
        low, high = tail.own_xi - 1.96 * tail.error, tail.own_xi + 1.96 * tail.error
    is_heavy = tail.beats_exponential and low > 0 and tail.xi > _LEAST_HEAVY_XI
    return {
        "side": "upper" if tail.sign > 0 else "lower",
        "shape": "irregular" if not tail.fits else "heavy" if is_heavy else "light",
        "tail_index": 1 / tail.xi,
        "own_index": None if tail.error is None else 1 / tail.own_xi,
        "own_index_interval": [1 / high, 1 / low] if low > 0 else None,
        "origin": tail.sign * origin + 0.0,
        # x is not rounded, since a light tail's origin can lie millions of its widths away.
        "points": {"x": x[points].tolist(), "survival": _rounded(shares[points])},
        "line": {"x": ends.tolist(), "survival": _rounded(np.maximum(line, 1e-300))},
    }


def _radius_dependence(training: Training) -> dict[str, Any] | None:
    """Far out, the theory makes the label independent of the radius (equation 3 of the paper)."""
    n = len(training.y)
    rows = training.largest[: min(n // 2, max(100, 3 * math.isqrt(n)))][::-1]
    y, radius, sample = training.y[rows], training.rows.radius[rows], training.sample.take(rows)
    if len(rows) < _BANDS or radius[0] == radius[-1]:
        return None

    # The covariance of the label with the row's place in order of radius; ties share a place.
    place = (radius.searchsorted(radius, "left") + radius.searchsorted(radius, "right")) / 2
    place, label = (v - np.average(v, weights=sample.weights) for v in (place / len(rows), y))
    _, interval = sample.mean(place * label, -1.0)
    subject = f"Among the {len(rows):,} largest rows, the share of positives"
    if len(rows) < FEW_ROWS or count_rarer(y) < FEW_OF_A_CLASS or interval is None:
        depends, verdict = None, "There are too few extreme rows of each class to tell."
    elif interval[0] > 0 or interval[1] < 0:
        trend = "rises" if interval[0] > 0 else "falls"
        depends, verdict = True, f"{subject} still {trend} with the radius."
    else:
        depends, verdict = False, f"{subject} does not clearly change with the radius."

    bands = np.array_split(np.arange(len(rows)), _BANDS)
    rates = [sample.take(band).rate(y[band]) for band in bands]
    return {
        "depends": depends,
        "verdict": verdict,
        "radius": _rounded(np.array([np.median(radius[band]) for band in bands])),
        "n": [len(band) for band in bands],
        "share": [rate for rate, _ in rates],
        "share_interval": [interval for _, interval in rates],
    }


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.6g}") for value in values]
