"""Fitting a power law to the tail of each column.

Above some value, P(X > x) ∝ (x − origin)^(−1/ξ), which is the generalised Pareto law. Far out,
the ratio of two columns' ranks drifts with any error in the difference of their ξ. So the fit
spends as few parameters as the data allow: amounts keep their origin at zero, which makes ξ
Hill's estimate, and columns whose ξ cannot be told apart share one.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from tailwise.core.arrays import Floats, Integers
from tailwise.core.laws import HUGE, Laws
from tailwise.core.margins import LOWER, UPPER, Margins

# How far below a tail its origin may lie, in median excesses. At the far end a power law cannot
# be told from an exponential tail, so it serves light-tailed columns too.
_OFFSETS = np.geomspace(1e-4, 100, 29)
_FEWEST = 10
_LN2 = math.log(2)

# Parting like columns by mistake ruins the angle far out, so the tests that part them are strict.
_MISFIT = 2.0  # Kolmogorov's statistic
_ZERO_DOUBTED, _ZERO_REJECTED = 3.84, 18.0  # χ² with one degree of freedom
_SPLIT_LEVEL = 1e-4
_EXPONENTIAL_REJECTED = 3.84  # χ² again; the test is one-sided, so its level is 2.5%


@dataclass(frozen=True)
class ParetoTail:
    """One side of a column. Values are multiplied by ``sign``, so that its extremes are large.

    The law holds above ``start``, which lies ``offset`` past its origin and has a ``share`` of the
    values beyond it. ``own_xi`` is ξ before pooling; its standard ``error`` is None where too few
    values left nothing to estimate. ``fits`` is False for bounded, capped and discrete columns.
    ``beats_exponential`` says whether a likelihood-ratio test finds the tail heavier than that.
    """

    slot: int  # among the ranked columns
    sign: int
    start: float
    offset: float
    share: float
    xi: float
    own_xi: float
    error: float | None
    fits: bool
    beats_exponential: bool = False


class _Sample(NamedTuple):
    """The outermost values of a column. ``excess`` over ``start`` is in units of its median."""

    slot: int
    sign: int
    start: float
    unit: float
    share: float
    rows: Integers
    excess: Floats
    is_amount: bool


class _Estimate(NamedTuple):
    """A tail, and how much each of some training rows adds to the error of its ξ."""

    tail: ParetoTail
    at_zero: bool
    rows: Integers
    influence: Floats


@np.errstate(over="ignore")
def fit_tails(X: Floats, margins: Margins) -> list[ParetoTail]:
    """The tail on each extreme side of each column that ``margins`` ranks."""
    samples = [
        _outermost(slot, sign, sign * X[:, column])
        for slot, (column, sides) in enumerate(zip(margins.columns, margins.sides, strict=True))
        for side, sign in ((UPPER, 1), (LOWER, -1))
        if sides & side and margins.starts[slot] < margins.starts[slot + 1]
    ]
    tails = [_guess(sample) for sample in samples if len(sample.rows) < _FEWEST]
    estimates = _estimate_each([sample for sample in samples if len(sample.rows) >= _FEWEST])
    tails += [estimate.tail for estimate in estimates if not estimate.tail.fits]
    tails += _pool(sorted((e for e in estimates if e.tail.fits), key=lambda e: e.tail.xi))
    return sorted(tails, key=lambda tail: (tail.slot, -tail.sign))


@np.errstate(over="ignore")
def fit_upper_tail(values: Floats, clusters: Integers) -> ParetoTail | None:
    """One tail, whose error allows for dependence within clusters; None if it has few values."""
    if len((sample := _outermost(0, 1, values)).rows) < _FEWEST:
        return None
    [(tail, _, rows, influence)] = _estimate_each([sample])
    clustered = float(np.linalg.norm(np.bincount(clusters[rows], influence)))
    return replace(tail, error=max(clustered, tail.error or 0))


@np.errstate(over="ignore")
def continue_ranks(margins: Margins, tails: list[ParetoTail]) -> Margins:
    """Let the laws take over from the ranks: where they start if they fit, else at the edge."""
    table = []
    for tail in tails:
        values, _ = margins.survival(tail.slot, tail.sign)
        edge, span = values[-1], values[-1] - values[0]
        start = tail.start if tail.fits else edge
        offset, span = np.clip([tail.offset + (start - tail.start), span], 1 / HUGE, HUGE)
        rank = margins.rank_of(tail.slot, tail.sign * start)
        table.append([tail.sign, start, offset, 1 / tail.xi, rank, edge, span])
    slots = np.array([tail.slot for tail in tails], np.int64)
    return replace(margins, laws=Laws(slots, np.reshape(table, (-1, 7)).astype(float), floor=0.0))


def tail_depth(n: int) -> float:
    """How many of n values a tail is fitted to: a tenth, kept between 3 √n and 10 √n."""
    return min(np.clip(n / 10, 3 * math.sqrt(n), 10 * math.sqrt(n)), n / 3)


def _outermost(slot: int, sign: int, column: Floats) -> _Sample:
    values = column[~np.isnan(column)]
    n = len(values)
    depth = int(tail_depth(n))
    start = np.partition(values, -depth - 1)[-depth - 1]
    if np.count_nonzero(values == start) > 1 and start < values.max():
        start = start / 2 + values[values > start].min() / 2  # a continuity correction
    rows = np.flatnonzero(column > start)
    excess = np.minimum(column[rows] - start, HUGE)
    unit = np.clip(np.median(excess) if len(rows) else start - values.min(), 1 / HUGE, HUGE)
    excess = np.clip(excess / unit, 1e-100, 1e100)
    is_amount = bool(values.min() >= 0 and 1e-100 < start / unit < 1e100)
    return _Sample(slot, sign, float(start), float(unit), len(rows) / n, rows, excess, is_amount)


def _guess(sample: _Sample) -> ParetoTail:
    """With next to no values to go by, a moderately heavy tail on the column's own scale."""
    slot, sign, start, unit, share, *_ = sample
    return ParetoTail(slot, sign, start, unit, share, xi=0.5, own_xi=0.5, error=None, fits=False)


def _estimate_each(samples: list[_Sample]) -> list[_Estimate]:
    """Maximum likelihood, with the origin at zero unless a column or most of them rule it out."""
    offsets = [_likeliest_offset(sample.excess) for sample in samples]
    zero_deviances = {
        j: _deviance(s.excess, np.array([s.start / s.unit, offsets[j]])) @ [1, -1]
        for j, s in enumerate(samples)
        if s.is_amount
    }
    at_zero = set()
    if zero_deviances and np.median(list(zero_deviances.values())) < _ZERO_DOUBTED:
        at_zero = {j for j, deviance in zero_deviances.items() if deviance < _ZERO_REJECTED}
    return [
        _estimate(s, s.start / s.unit if j in at_zero else offsets[j], j in at_zero)
        for j, s in enumerate(samples)
    ]


def _deviance(excess: Floats, offsets: Floats) -> Floats:
    """Minus twice the log-likelihood of each offset with its best ξ, up to a constant."""
    xi = np.log1p(excess / offsets[:, None]).mean(axis=1)
    return 2 * len(excess) * (np.log(offsets * xi) + xi)


def _likeliest_offset(excess: Floats) -> float:
    step = _OFFSETS[1] / _OFFSETS[0]
    finer = _OFFSETS[_deviance(excess, _OFFSETS).argmin()] * step ** np.linspace(-1, 1, 33)
    return float(finer[_deviance(excess, finer).argmin()])


def _beats_exponential(sample: _Sample) -> bool:
    """Hill's estimate cannot tell: with the origin at zero it is positive for any column."""
    exponential = 2 * len(sample.excess) * math.log(sample.excess.mean())
    return bool(exponential - _deviance(sample.excess, _OFFSETS).min() > _EXPONENTIAL_REJECTED)


def _estimate(sample: _Sample, offset: float, at_zero: bool) -> _Estimate:
    logs = np.log1p(sample.excess / offset)  # exponential with mean ξ, if the law holds
    xi, m = float(logs.mean()), len(logs)
    if at_zero:
        influence = (logs - xi) / m
    else:  # the two scores of the generalised Pareto law, times its inverse information
        reach = -(1 + xi) / xi * np.expm1(-logs)
        influence = (1 + xi) * ((1 + xi) * (logs / xi - reach) / xi - (reach - 1)) / m

    ascending = np.sort(logs)
    middles = (ascending.searchsorted(logs, "left") + ascending.searchsorted(logs, "right")) / 2
    misfit = np.abs(middles / m + np.expm1(-logs / xi)).max() * math.sqrt(m)
    error = float(np.linalg.norm(influence))
    fits = bool(misfit < _MISFIT and ascending[0] < ascending[-1] and error > 0)
    slot, sign, start, unit, share, rows, *_ = sample
    offset = start if at_zero else min(offset * unit, HUGE)
    tail = ParetoTail(
        slot, sign, start, offset, share, xi, xi, error, fits, _beats_exponential(sample)
    )
    return _Estimate(tail, at_zero, rows, influence)


def _pool(estimates: list[_Estimate]) -> Iterator[ParetoTail]:
    """Give tails, sorted by ξ, their mean ξ; or cut them in two if Cochran's Q rejects that."""
    if (t := len(estimates)) < 2:
        yield from (estimate.tail for estimate in estimates)
        return
    xi = np.array([estimate.tail.xi for estimate in estimates])
    precision = np.array([1 / (e.influence @ e.influence) for e in estimates])
    total = precision.sum()
    mean = float(precision @ xi / total)

    # Columns that are large together err together, and then differ by less than if independent.
    shared = np.bincount(
        np.concatenate([estimate.rows for estimate in estimates]),
        np.concatenate([p * e.influence for p, e in zip(precision, estimates, strict=True)]),
    )
    noise = (t - shared @ shared / total) / (t - 1)
    if precision @ (xi - mean) ** 2 <= noise * chdtri(t - 1, _SPLIT_LEVEL):
        yield from (_with_xi(estimate, mean) for estimate in estimates)
        return
    left, right = np.cumsum(precision)[:-1], np.cumsum(precision[::-1])[-2::-1]
    cut = 1 + np.argmax(np.cumsum(precision * (xi - mean))[:-1] ** 2 / (left * right))
    yield from _pool(estimates[:cut])
    yield from _pool(estimates[cut:])


def _with_xi(estimate: _Estimate, xi: float) -> ParetoTail:
    """The tail with another ξ. A fitted origin moves, so that the median excess stays put."""
    tail = estimate.tail
    stretch = 1.0 if estimate.at_zero else math.expm1(tail.xi * _LN2) / math.expm1(xi * _LN2)
    return replace(tail, xi=xi, offset=min(tail.offset * stretch, HUGE))
