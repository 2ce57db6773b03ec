"""The area under a row's survival function, from which its mean, layers and shortfalls follow.

A row's value is y = unit · sinh(u) + origin, and u is linear in the log odds t between the row's
quantiles, as in ``quantiles.py``. Each stretch is integrated by Gauss and Legendre's rule. Past the
last quantile the law is a power law whose ξ is the slope of u in t, and that has a closed form.
"""

import numba
import numpy as np

from .arrays import Floats
from .compiled import inlined, kernel, reads, writes

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_STEP = 1.5  # the most that t and u together move within one use of the rule, which errs by 1e-8
_CERTAIN = -30.0  # below these log odds, the survival function is 1
_EXACT_COUNTS = 128  # for whole values, so many terms are added before an integral takes over


def areas(
    u: Floats, log_odds: Floats, units: Floats, origins: Floats, whole: bool, ends: Floats
) -> Floats:
    """The integral of P(y > x) from x = 0 to each of a row's ``ends`` [n, l], none negative.

    ``u`` [n, m] has the quantiles at ``log_odds`` [m], and each row has a unit and an origin. If
    values are ``whole``, y is rounded up. An area is infinite where the tail has no mean.
    """
    found = np.empty(ends.shape)
    rows = np.ascontiguousarray(u), log_odds, units, origins
    _write_areas(*rows, whole, np.ascontiguousarray(ends), found)
    return found


@numba.njit(error_model="numpy")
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


@inlined
def _survival(row: Floats, knots: Floats, u: float) -> float:
    k = min(max(int(np.searchsorted(row, u, "right")), 1), len(row) - 1)
    if row[k] == row[k - 1]:
        return 1.0 * (u < row[k])
    share = (u - row[k - 1]) / (row[k] - row[k - 1])
    return 1 / (1 + np.exp(knots[k - 1] + share * (knots[k] - knots[k - 1])))


@kernel(
    reads("float64", 2),
    *[reads("float64")] * 3,
    numba.boolean,
    reads("float64", 2),
    writes("float64", 2),
)
def _write_areas(
    rows: Floats,
    knots: Floats,
    units: Floats,
    origins: Floats,
    whole: bool,
    ends: Floats,
    found: Floats,
) -> None:
    """A sum over whole values is the integral from half a unit lower, by the midpoint rule."""
    m, sums = len(knots), np.zeros(_EXACT_COUNTS + 1)
    totals = np.zeros(m - 1)  # of the stretches before each
    for i, row in enumerate(rows):
        unit, origin, first, n_terms = units[i], origins[i], 0.0, 0
        if whole:
            first = max(0.0, np.floor(unit * np.sinh(row[0]) + origin) - 2)
            while n_terms < _EXACT_COUNTS:
                term = _survival(row, knots, np.arcsinh((first + n_terms - origin) / unit))
                n_terms += 1
                sums[n_terms] = sums[n_terms - 1] + term
                if term < 1e-12:
                    break
        exact, offset, n_known = first + n_terms, 0.5 * whole, 0
        start = np.arcsinh((exact - offset - origin) / unit)
        for j, x in enumerate(ends[i]):
            if x <= exact:
                past = max(x - first, 0.0)
                k = min(int(past), max(n_terms - 1, 0))
                found[i, j] = min(x, first) + sums[k] + (past - k) * (sums[k + 1] - sums[k])
                continue
            end = np.arcsinh((x - offset - origin) / unit)
            k = min(max(np.searchsorted(row, end), 1), m - 1) - 1
            while n_known < k:
                area = _stretch(row, knots, n_known, start, row[n_known + 1])
                totals[n_known + 1], n_known = totals[n_known] + area, n_known + 1
            area = unit * (totals[k] + _stretch(row, knots, k, start, end))
            found[i, j] = first + sums[n_terms] + (area if area == area else np.inf)
