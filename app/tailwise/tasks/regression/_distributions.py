"""Each row's distribution of the target, and all that can be asked of it.

A model's outputs are the quantiles of ``core/quantiles.py``. Any further ones are those of
``runtime.Adjustment``: the row's limit, and the mean that the row must have before that cuts it.

A distribution reaches k times its own mean as a compound Poisson sum would, given k times the
exposure. Its chance π of a value other than zero becomes 1 − (1 − π)^k, and the values' size grows
by the rest. A distribution that is not mostly above zero is shifted instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tailwise.core.areas import areas
from tailwise.core.arrays import Floats
from tailwise.core.laws import HUGE
from tailwise.core.quantiles import LOG_ODDS, PROBABILITIES, survival_at

from ._scale import Scale

Numbers = Sequence[float] | Floats

_M = len(PROBABILITIES)
_MIRRORED = -LOG_ODDS[::-1]
_UNCHANGED = np.array([[1.0, 1.0, 0.0, np.inf]])
_END = np.array([[np.inf]])
_MOSTLY = 4  # values are mostly above zero if their mean is this many times what lies below
_MOST_FACTOR, _MOST_STEPS = 1e12, 30


@dataclass(frozen=True, eq=False)
class Distributions:
    """``u`` [n, m] has the rows' quantiles on the ``scale``.

    Any ``terms`` [n, 4] change them, in this order: a factor for the values, a factor for the
    chance of a value other than zero, a shift, and a limit. Arguments of shape [l] apply to every
    row, and results have the shape [n, l].
    """

    scale: Scale
    u: Floats
    terms: Floats | None = None

    @classmethod
    def of(cls, scale: Scale, outputs: Floats) -> Self:
        """From a model's outputs."""
        if outputs.shape[1] == _M:
            return cls(scale, outputs)
        limits, given, own = outputs[:, _M:].T
        found = cls(scale, np.ascontiguousarray(outputs[:, :_M]))
        terms = _UNCHANGED.repeat(len(outputs), axis=0)
        if (moved := own != 1).any():
            terms[moved] = found.take(moved)._terms_for(given[moved, None], own[moved, None])
        terms[:, 3] = limits
        return replace(found, terms=terms)

    def __len__(self) -> int:
        return len(self.u)

    def take(self, rows: Any) -> Self:
        """Some of the rows."""
        return type(self)(
            self.scale, self.u[rows], None if self.terms is None else self.terms[rows]
        )

    def quantiles(self, probabilities: Numbers) -> Floats:
        """The values that each row stays at or below, with these probabilities."""
        if self.terms is None:
            return self.scale.quantiles(self.u, probabilities)
        factor, share, shift, limit = self._columns
        wanted, share = np.asarray(probabilities, np.float64), np.maximum(share, 1 / HUGE)

        def at(levels: Floats) -> Floats:
            return self.scale.quantiles(self.u, levels.clip(1e-16, 1 - 1e-16), factor)

        values = np.maximum(at(1 - (1 - wanted) / share), 0) * (1 - wanted < share)
        if self.scale.lowest < 0:
            values += np.minimum(at(wanted / share), 0) * (wanted <= share)
        return np.minimum(values + shift, limit)

    def exceedance(self, levels: Numbers) -> Floats:
        """The probability of a value above each level."""
        scale, (factor, share, shift, limit) = self.scale, self._columns
        x = np.asarray(levels, np.float64) - shift
        x = np.floor(x) if scale.whole else x
        with np.errstate(over="ignore"):
            found = survival_at(self.u, scale.transform(x / factor))
        if scale.is_truncated:
            found = np.clip(found, *(1 - PROBABILITIES[[-1, 0]]))
        found = np.where(x < scale.least(factor), 1, found * (x < scale.highest))
        if self.terms is None:
            return found
        return (share * found + (1 - share) * (x < 0)).clip(0, 1) * (np.asarray(levels) < limit)

    def mean(self) -> Floats:
        """Each row's expected value [n]. Like the next two, it is NaN where the tail has none."""
        return _or_nan(self._limited_means(_END)[:, 0])

    def layers(self, attachments: Numbers, widths: Numbers) -> Floats:
        """The mean of min(max(y − attachment, 0), width)."""
        with np.errstate(over="ignore"):
            found = self._integrals(np.append(attachments, np.add(attachments, widths)))
        low, high = found[:, : len(widths)], found[:, len(widths) :]
        return np.minimum(np.maximum(_or_nan(high) - low, 0), widths)

    @np.errstate(invalid="ignore")
    def shortfalls(self, probabilities: Numbers) -> Floats:
        """The mean of the quantiles above each probability from 0.5 up, and else of those below."""
        wanted, values = np.asarray(probabilities, np.float64), self.quantiles(probabilities)
        found = self._integrals(np.column_stack([values, np.full(len(self), np.inf)]))
        past = (found[:, -1:] - found[:, :-1]) / (1 - wanted)
        if (is_low := wanted < 0.5).any():
            past[:, is_low] = np.minimum(self._limited_means(values) - values, 0)[:, is_low]
            past[:, is_low] /= wanted[is_low]
        return _or_nan(values + past)

    @property
    def _columns(self) -> Floats:
        """The four terms, each as a column."""
        return (_UNCHANGED if self.terms is None else self.terms).T[:, :, None]

    @np.errstate(invalid="ignore")
    def _limited_means(self, ends: Floats) -> Floats:
        """The mean of min(y, end)."""
        _, _, shift, _ = self._columns
        return self._integrals(ends) + shift - self._side(-1, _END)

    def _integrals(self, ends: Floats) -> Floats:
        """The integral of the probability of more than x, from the shift to each end."""
        _, _, shift, limit = self._columns
        x = np.minimum(ends, limit) - shift
        return self._side(1, x) + self._side(-1, -x) + np.minimum(x, 0)

    @np.errstate(over="ignore", invalid="ignore")
    def _side(self, sign: int, ends: Floats) -> Floats:
        """The integral of P(sign · y > x) from 0 to each positive end, before a shift or limit."""
        scale, (factor, share, _, _) = self.scale, self._columns
        if sign < 0 <= scale.lowest:
            return np.zeros((len(self), 1))
        bounds: Any = scale.least(factor), scale.highest
        u, log_odds, factor = self.u, LOG_ODDS, factor + np.zeros((len(self), 1))
        origins = factor * scale.origin
        if sign < 0:  # rounding up has become rounding down
            u, log_odds, origins = -u[:, ::-1], _MIRRORED, -origins - scale.whole
            bounds = -bounds[1], -bounds[0]
        low, high = np.maximum(bounds[0], 0), np.where(bounds[1] < HUGE, bounds[1], np.inf)

        # A last stretch that only starts from the point mass at zero is no tail.
        is_cut = (u[:, -2:-1] <= 0) & (sign > 0 and scale.has_floor)
        if scale.is_truncated:
            is_cut |= u[:, -1:] - u[:, -2:-1] < log_odds[-1] - log_odds[-2]
        if is_cut.any():
            last = factor * scale.unit * np.sinh(u[:, -1:]) + origins
            high = np.where(is_cut, np.minimum(high, np.ceil(last) if scale.whole else last), high)
        ends = np.maximum(np.minimum(ends, np.maximum(high, low)), 0)
        points = np.empty((len(self), 1 + ends.shape[1]))
        points[:, :1], points[:, 1:] = low, np.maximum(ends, low)
        found = areas(
            u, log_odds, scale.unit * factor[:, 0], origins[:, 0].copy(), scale.whole, points
        )
        return share * (np.minimum(ends, low) + found[:, 1:] - found[:, :1])

    @np.errstate(all="ignore")
    def _terms_for(self, given: Floats, own: Floats) -> Floats:
        """The terms with which each row's mean is ``given`` plus ``own`` times what it is now."""
        scale, terms = self.scale, _UNCHANGED.repeat(len(self), axis=0)
        factor, share, shift, _ = terms.T[:, :, None]
        moved, end = replace(self, terms=terms), np.array([scale.matched_below])
        mean = self._limited_means(end)
        wanted = given + np.where(own, own * mean, 0)
        is_scaled = (wanted == 0) | ((wanted > 0) & (mean > _MOSTLY * self._side(-1, _END)))
        ratio = np.where(is_scaled & (mean > 0) & (mean < np.inf), wanted / mean, 1)

        chance = np.ones_like(ratio)
        if scale.point_mass == 0:
            below, above = self.exceedance([-1e-9 * scale.unit, 0.0]).T[:, :, None]
            chance = (1 - below + above).clip(1 / HUGE, 1)
            share[:] = np.where(ratio, -np.expm1(ratio * np.log1p(-chance)) / chance, 0)
        factor[:] = np.where(share > 0, ratio / share, 1).clip(1 / _MOST_FACTOR, _MOST_FACTOR)
        reached = mean * factor * share
        if scale.whole or scale.highest < HUGE:  # the mean is not in proportion to the factor
            reached = moved._solve_factor(np.where(is_scaled, wanted, np.nan), end)
        # What the values' size cannot give, their chance does; and a shift gives any rest.
        is_off = is_scaled & (reached > 0) & ~np.isclose(reached, wanted, 1e-9, 0)
        change = np.where(is_off, np.minimum(wanted / reached, 1 / (share * chance)), 1)
        share *= change
        rest = wanted - reached * change
        shift[:] = np.where(np.isfinite(rest) & (abs(rest) > 1e-8 * abs(wanted)), rest, 0)
        return terms

    def _solve_factor(self, wanted: Floats, end: Floats) -> Floats:
        """Set each factor by the secant method, and give the means that the rows then have."""
        factor, reached = self._columns[0], self._limited_means(end)
        slope, rows = np.ones_like(reached), np.arange(len(self))
        for _ in range(_MOST_STEPS):
            gap = np.log(wanted[rows] / reached[rows])
            is_open = ((abs(gap) > 1e-10) & (abs(gap) < np.inf) & (slope[rows] > 1e-4))[:, 0]
            if not len(rows := rows[is_open]):
                break
            step, before = (gap[is_open] / slope[rows]).clip(-0.7, 0.7), reached[rows]
            factor[rows] *= np.exp(step)
            reached[rows] = self.take(rows)._limited_means(end)
            slope[rows] = np.log(reached[rows] / before) / step
        return reached


def _or_nan(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
