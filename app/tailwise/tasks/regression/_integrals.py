"""Integrals of a row's survival function, from which its mean, layers and shortfalls follow.

A row's value is y = unit · sinh(u) + origin, and u is linear in the log odds t between the row's
quantiles. Each stretch is integrated by Gauss and Legendre's rule. Past the last quantile the law
is a power law, whose ξ is the slope of u in t. That has a closed form, and no mean from ξ = 1 up.

A row's ``terms`` are those of ``Distributions``.
"""

import numba
import numpy as np

from tailwise.core.arrays import Floats
from tailwise.core.compiled import helper, kernel, reads, writes
from tailwise.core.laws import HUGE

# The places in ``Scale.numbers``.
_UNIT, _ORIGIN, _LOWEST, _HIGHEST, _WHOLE, _FLOOR, _ZEROS, _TRUNCATED = range(8)

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_STEP = 1.5  # the most that t and u together move within one use of the rule, which errs by 1e-8
_CERTAIN = -30.0  # below these log odds, the survival function is 1
_EXACT_COUNTS = 128  # for whole values, so many terms are added before an integral takes over
_MOSTLY = 4  # values are mostly above zero if their mean is this many times what lies below
_MOST_FACTOR, _MOST_STEPS = 1e12, 30


@helper
def _stretch(row: Floats, knots: Floats, k: int, start: float, end: float) -> float:
    """The integral over sinh(u), for those u from ``start`` to ``end`` on the line after knot k."""
    slope = (row[k + 1] - row[k]) / (knots[k + 1] - knots[k])
    sure, total = max(start, row[k]), 0.0
    if k == 0:
        sure = max(start, min(row[0] + slope * (_CERTAIN - knots[0]), end))
        total = np.sinh(sure) - np.sinh(start) if sure > start else 0.0
    if not (slope > 0 and end > sure):
        return total
    stop = min(end, row[-1])
    if stop > sure:
        n_steps = 1 + int(min((stop - sure + (stop - sure) / slope) / _STEP, 1000.0))
        half = (stop - sure) / n_steps / 2
        for step in range(n_steps):
            for j in range(len(_NODES)):
                u = sure + half * (2 * step + 1 + _NODES[j])
                odds, power = np.exp(knots[k] + (u - row[k]) / slope), np.exp(u)
                total += half * _WEIGHTS[j] * (power + 1 / power) / 2 / (1 + odds)
    u = max(sure, row[-1])
    if end > u:
        t = knots[-1] + (u - row[-1]) / slope
        for sign in (1, -1):  # the two halves of cosh(u) exp(−t)
            rate = sign - 1 / slope
            size = np.expm1(rate * (end - u)) / rate if rate else end - u
            total += np.exp(sign * u - t) * size / 2
    return total


@helper
def _survival(row: Floats, knots: Floats, u: float) -> float:
    k = min(max(int(np.searchsorted(row, u, "right")), 1), len(row) - 1)
    if row[k] == row[k - 1]:
        return 1.0 * (u < row[k])
    share = (u - row[k - 1]) / (row[k] - row[k - 1])
    return 1 / (1 + np.exp(knots[k - 1] + share * (knots[k] - knots[k - 1])))


@helper
def _to_areas(
    row: Floats, knots: Floats, unit: float, origin: float, whole: float, ends: Floats
) -> None:
    """Replace each of the ``ends``, none negative, by the integral of P(y > x) from 0 to there.

    If y is rounded up to be whole, that is a sum. By the midpoint rule, its later terms are the
    integral from half a unit lower.
    """
    sums, totals = np.zeros(2 + int(whole) * _EXACT_COUNTS), np.zeros(len(knots))
    first, n_terms, n_known = 0.0, 0, 0
    if whole:
        first, term = max(0.0, np.floor(unit * np.sinh(row[0]) + origin) - 2), 1.0
        while n_terms < _EXACT_COUNTS and term > 1e-12:
            term = _survival(row, knots, np.arcsinh((first + n_terms - origin) / unit))
            n_terms += 1
            sums[n_terms] = sums[n_terms - 1] + term
    start = np.arcsinh((first + n_terms - whole / 2 - origin) / unit)
    for j, x in enumerate(ends):
        if x <= first + n_terms:
            past = min(x - first, n_terms) if x > first else 0.0
            k = int(past)
            ends[j] = min(x, first) + sums[k] + (past - k) * (sums[k + 1] - sums[k])
            continue
        end = np.arcsinh((x - whole / 2 - origin) / unit)
        k = min(max(int(np.searchsorted(row, end)), 1), len(knots) - 1) - 1
        while n_known < k:
            area = _stretch(row, knots, n_known, start, row[n_known + 1])
            totals[n_known + 1], n_known = totals[n_known] + area, n_known + 1
        area = unit * (totals[k] + _stretch(row, knots, k, start, end))
        ends[j] = first + sums[n_terms] + (np.inf if np.isnan(area) else area)


@helper
def _side(
    quantiles: Floats, log_odds: Floats, scale: Floats, factor: float, sign: int, ends: Floats
) -> Floats:
    """The integral of P(sign · factor · y > x) from 0 to each positive end."""
    low, high, whole = scale[_LOWEST], scale[_HIGHEST], scale[_WHOLE]
    found = np.zeros(len(ends) + 1)
    if sign < 0 and low >= 0:
        return found[1:]
    row, knots = sign * quantiles[::sign], sign * log_odds[::sign]
    unit, origin = factor * scale[_UNIT], factor * scale[_ORIGIN]
    low *= 1 if whole or low <= 0 else factor
    if sign < 0:  # rounding up has become rounding down
        low, high, origin = -high, -low, -origin - whole

    # A last stretch that is steep only because it starts near zero is no tail.
    width, middle = knots[-1] - knots[-2], np.sinh(row[np.searchsorted(knots, 0.0)])
    is_steep = row[-1] - row[-2] >= width
    is_slow = np.sinh(row[-1]) - middle < np.exp(width / 2) * (np.sinh(row[-2]) - middle)
    if (is_slow if is_steep else scale[_TRUNCATED] > 0) or (
        scale[_FLOOR] + scale[_ZEROS] and row[-2] <= 0
    ):
        last = unit * np.sinh(row[-1]) + origin
        high = min(high, np.ceil(last) if whole else last)
    low = max(low, 0.0)
    high, found[0] = max(high, low) if high < HUGE else np.inf, low
    for j, x in enumerate(ends):
        found[j + 1] = min(max(x, low), high)
    _to_areas(row, knots, unit, origin, whole, found)
    for j, x in enumerate(ends):
        found[j + 1] += min(max(x, 0.0), low) - found[0]
    return found[1:]


@helper
def _parts(
    row: Floats, knots: Floats, scale: Floats, factor: float, cap: float
) -> tuple[float, float]:
    """The mean of min(y, cap) for a cap of 0 or more, and that of y's part below zero."""
    below = _side(row, knots, scale, factor, -1, np.full(1, np.inf))[0]
    return _side(row, knots, scale, factor, 1, np.full(1, cap))[0] - below, below


@kernel(*[reads("float64", 2)] * 3, *[reads("float64")] * 2, numba.boolean, writes("float64", 2))
def write_integrals(
    u: Floats,
    terms: Floats,
    ends: Floats,
    knots: Floats,
    scale: Floats,
    are_means: bool,
    found: Floats,
) -> None:
    """The mean of min(y, end) for each of the ``ends`` [1 or n, l]; or that less a row's constant.

    A result is NaN where it would be infinite.
    """
    for i, row in enumerate(u):
        factor, share, shift, limit = terms[min(i, len(terms) - 1)]
        x = np.full(found.shape[1] + 1, -np.inf if are_means else 0.0)
        for j, end in enumerate(ends[min(i, len(ends) - 1)]):
            x[j] = min(end, limit) - shift
        above, below = (
            _side(row, knots, scale, factor, 1, x),
            _side(row, knots, scale, factor, -1, -x),
        )
        for j in range(found.shape[1]):
            area = share * (above[j] + below[j] - below[-1]) if share else 0.0
            found[i, j] = (
                area + min(x[j], 0.0) + shift * are_means if abs(area) < np.inf else np.nan
            )


@kernel(*[reads("float64", 2)] * 2, *[reads("float64")] * 2, writes("float64", 2))
def write_terms(u: Floats, asked: Floats, knots: Floats, scale: Floats, terms: Floats) -> None:
    """The terms that give each row the mean that ``runtime.Adjustment`` has ``asked`` for."""
    for i, row in enumerate(u):
        limit, amount, multiple, cap = asked[i]
        limit, cap = limit if limit < HUGE else np.inf, max(cap, 0.0) if cap < HUGE else np.inf
        terms[i, 0], terms[i, 1], terms[i, 2], terms[i, 3] = 1.0, 1.0, 0.0, limit
        if multiple == 1 and not amount:
            continue
        mean, below = _parts(row, knots, scale, 1.0, cap)
        wanted = amount + multiple * mean
        if not (amount or multiple):
            terms[i, 1] = 0.0
        if not (wanted and abs(wanted) < HUGE):
            continue
        if not (wanted > 0 and mean > _MOSTLY * below):
            terms[i, 2] = wanted - mean
            continue

        chance, share = 1.0, 1.0
        if scale[_ZEROS]:
            zero = np.arcsinh(-scale[_ORIGIN] / scale[_UNIT])
            chance = 1 - _survival(row, knots, zero - 1e-9) if scale[_LOWEST] < 0 else 0.0
            chance = min(max(chance + _survival(row, knots, zero), 1 / HUGE), 1.0)
            share = -np.expm1(wanted / mean * np.log1p(-chance)) / chance
        factor = min(max(wanted / mean / share, 1 / _MOST_FACTOR), _MOST_FACTOR)
        reached, slope = share * factor * mean, 1.0
        if scale[_WHOLE] or min(scale[_HIGHEST], cap) < HUGE:  # the secant method, in logarithms
            reached = share * _parts(row, knots, scale, factor, cap)[0]
            for _ in range(_MOST_STEPS):
                gap = np.log(wanted / reached)
                if not (1e-10 < abs(gap) < np.inf and slope > 1e-4):
                    break
                step, before = min(max(gap / slope, -0.7), 0.7), reached
                factor *= np.exp(step)
                reached = share * _parts(row, knots, scale, factor, cap)[0]
                slope = np.log(reached / before) / step
        # What the values' size cannot give, their chance does; and a shift gives any rest.
        if abs(reached - wanted) > 1e-9 * wanted and reached > 0:
            change = min(wanted / reached, 1 / (share * chance))
            share, reached = share * change, reached * change
        terms[i, 0], terms[i, 1] = factor, share
        terms[i, 2] = wanted - reached if 1e-8 * wanted < abs(wanted - reached) < np.inf else 0.0
