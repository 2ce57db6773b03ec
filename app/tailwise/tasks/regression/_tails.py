"""What held-out rows say of a tail: the columns that its shape goes with, and if it has a mean."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tailwise.core.arrays import Flags, Float32s, Floats, Integers
from tailwise.core.quantiles import LOG_ODDS, quantiles_at, survival_at
from tailwise.fitting import Sample
from tailwise.runtime import Line, Tail

from ._scale import Scale

_SHARE = 0.1
_RAMP_ROWS = 100  # the far tail starts where this many rows are left
_MOST_FACTOR = 4.0  # by which a tail that has no mean is brought up to Hill's estimate
_HEAVIEST = 0.9  # the greatest ξ of a tail that has a mean
# A row's median is 0 and its tail starts at 1. If ξ is 1, the power law's origin is this far below.
_SHIFT = 2 / (1 / _SHARE - 2)
_FEWEST, _HILL_ROWS, _MOST_XI = 10, 150, 100.0
_LIGHT = 0.7
_DISTINCT = 1.5  # a heavy segment's ξ is this many times the usual one
_MOST_COLUMNS, _MOST_LOG_STRETCH, _LARGEST_EXCESS = 4, 1.1, 12.0
_FEWEST_FOR_SHAPE, _PRIOR_ROWS = 50, 3.0
_STANDARD_ERRORS = 2.5  # for one column; among d, the square grows by 2 ln d


class HeldOutRows(NamedTuple):
    """Rows' held-out quantiles [n, m], and their targets as u: as they were seen, and uncut.

    ``view`` has the columns on which a tail's shape may depend, and zero for the others.
    """

    quantiles: Floats
    seen: Floats
    uncut: Floats
    is_cut: Flags
    view: Float32s
    sample: Sample


def fit_tail(rows: HeldOutRows, scale: Scale, n_rows: int, sign: int, has_mean: bool) -> Tail:
    """The upper (1) or the lower (-1) tail of a model of ``n_rows`` rows.

    It has no ``heaviest`` if it has no mean, which it must have if the caller says so.
    """
    has_zeros = scale.point_mass is not None
    chance = survival_at(rows.quantiles, np.array([[0.0 if sign > 0 else -1e-300]]))[:, 0]
    chance = (
        (chance if sign > 0 else 1 - chance).clip(1e-9, 1) if has_zeros else np.ones(len(chance))
    )
    usual = float(chance.mean())
    if scale.is_truncated:  # one map of probabilities for all rows keeps them in order
        chance[:] = usual
    follows_zero = has_zeros and not scale.is_truncated
    end = max(math.log(_SHARE * usual * n_rows), 1.0)
    ramp = max(end - math.log(_RAMP_ROWS), 0.0), end
    share = _SHARE * (1 if follows_zero else usual)
    tail = Tail(share, follows_zero, ramp, 1.0, _HEAVIEST, None, scale.is_truncated)

    beyond = survival_at(rows.quantiles, rows.seen[:, None])[:, 0]
    beyond = np.maximum(beyond if sign > 0 else 1 - beyond, 1e-300)
    excess = np.log(_SHARE * chance / beyond)
    outer, is_cut = excess > 0, rows.is_cut & (sign > 0)
    shape = _fit_shape(rows.view[outer], excess[outer], is_cut[outer], rows.sample.take(outer))
    tail = replace(tail, shape=shape)
    return tail if has_mean else _tested_for_mean(tail, rows, chance, sign)


def _tested_for_mean(tail: Tail, rows: HeldOutRows, chance: Floats, sign: int) -> Tail:
    """The tail as it is, or with no mean if Hill's estimate of ξ is clearly above 1."""
    log_stretch = np.zeros(len(chance))
    if tail.shape:
        tail.shape.write(rows.view, log_stretch)
    ends = [-2, -1] if sign > 0 else [0, 1]
    u = replace(tail, heaviest=_MOST_XI).reshaped(rows.quantiles, sign, log_stretch)
    own = np.diff(u[:, ends])[:, 0] / np.diff(LOG_ODDS[ends])
    logs = _log_sizes(rows, chance, sign)
    for among in (own >= 0, own > _DISTINCT * np.median(own)):  # all rows, or a heavy segment
        xi, largest = _hill(np.where(among, logs, -np.inf), rows.sample.weights)
        if xi > 1 + 1 / math.sqrt(len(largest) or 1):
            factor = xi / max(np.median(own[largest]), 1e-9)
            factor = float(np.clip(factor, 1, _MOST_FACTOR))
            # Rows that are far lighter keep their means, unless that could put rows out of order.
            has_light = factor * np.quantile(own, 0.1) < _LIGHT and not tail.is_truncated
            return replace(tail, heaviest=None, factor=factor, raised_from=_LIGHT * has_light)
    return tail


@np.errstate(all="ignore")
def _log_sizes(rows: HeldOutRows, chance: Floats, sign: int) -> Floats:
    """The logarithm of how large each target is for its row, or −inf if it is not in the tail."""
    beyond = np.outer(chance, [0.5, _SHARE])
    middle, start = np.sinh(quantiles_at(rows.quantiles, 1 - beyond if sign > 0 else beyond)).T
    logs = np.log((np.sinh(rows.uncut) - middle) / (start - middle) + _SHIFT)
    return np.where(np.isfinite(logs) & (logs > np.log1p(_SHIFT)), logs, -np.inf)


def _hill(logs: Floats, weights: Floats) -> tuple[float, Integers]:
    """Hill's estimate of ξ from the largest of some logarithms, and the rows of those."""
    order = np.argsort(-logs, kind="stable")
    if (k := min(_HILL_ROWS, np.isfinite(logs).sum() - 1)) < _FEWEST:
        return 0.0, order[:0]
    mean = np.average(logs[order[:k]], weights=weights[order[:k]])
    return float(mean - logs[order[k]]), order[:k]


def _fit_shape(view: Float32s, excess: Floats, is_cut: Flags, sample: Sample) -> Line | None:
    """A regression for the logarithm of the mean excess, on the columns that pass a score test.

    An excess is minus the logarithm of the share of the tail that lies past the target. If the
    tail's shape is right, that is exponential with a mean of 1.
    """
    X = view.astype(np.float64)
    if len(X) < _FEWEST_FOR_SHAPE or not (varies := X.std(axis=0) > 1e-6).any():
        return None
    weights, excess = sample.weights / sample.weights.mean(), np.minimum(excess, _LARGEST_EXCESS)
    centre, spread = X.mean(axis=0), np.where(varies, X.std(axis=0), np.inf)
    X = np.column_stack([(X - centre) / spread, np.ones(len(X))])
    clusters = np.unique(sample.clusters, return_inverse=True)[1]
    least = _STANDARD_ERRORS**2 + 2 * math.log(varies.sum())
    chosen, coef = [X.shape[1] - 1], np.zeros(X.shape[1])
    for step in range(_MOST_COLUMNS + 1):
        own = X[:, chosen]
        for _ in range(20):  # Newton's method
            ratios = weights * excess / np.exp(own @ coef[chosen])
            curvature = (own.T * ratios) @ own + _PRIOR_ROWS * np.eye(len(chosen))
            scores = ratios - weights * ~is_cut
            change = np.linalg.solve(curvature, scores @ own - _PRIOR_ROWS * coef[chosen])
            coef[chosen] += change / max(1, abs(own @ change).max())
        others = X - own @ np.linalg.solve(curvature, (own.T * ratios) @ X)
        by_cluster = np.zeros((clusters.max() + 1, X.shape[1]))
        np.add.at(by_cluster, clusters, others * scores[:, None])
        variances = np.maximum((by_cluster**2).sum(axis=0), (weights * ratios) @ others**2 / 2)
        tests = by_cluster.sum(axis=0) ** 2 / (variances + 1e-9)
        tests[chosen] = 0
        if step == _MOST_COLUMNS or tests.max() < least:
            break
        chosen.append(int(tests.argmax()))
    if len(chosen) == 1:
        return None
    low, high = np.quantile(X @ coef, [0.01, 0.99]).clip(-_MOST_LOG_STRETCH, _MOST_LOG_STRETCH)
    slopes = coef[:-1] / spread
    return Line(slopes, float(coef[-1] - slopes @ centre), limits=(float(low), float(high)))
