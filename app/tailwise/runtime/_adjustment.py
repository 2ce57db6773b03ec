"""What a model of a number does to its blend's quantiles, and what it says beside them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numba
import numpy as np

from tailwise.core.arrays import Float32s, Floats
from tailwise.core.compiled import inlined, kernel, reads, writes
from tailwise.core.geometry import CLIP, Geometry, Rows
from tailwise.core.laws import HUGE
from tailwise.core.quantiles import LOG_ODDS
from tailwise.core.views import VIEWS

from .learners import LARGEST, Line, Trees, exposures
from .learners._base import require

_LARGEST_LOG_RATE, _LEAST_FACTOR = 450.0, 0.2
_MOST_STRETCH, _FAR_OUT = 100.0, 7.0  # the second is in log odds past a tail's start
_MIRRORED = -LOG_ODDS[::-1]


@dataclass(frozen=True, eq=False)
class Tail:
    """A new shape for one side of each row's distribution. It multiplies the tail's ξ.

    The tail holds a ``share`` of the probability, or if it ``follows_zero``, that share of the
    probability past zero. At d log odds past its start, the new quantile is the old one at θ D(d).
    θ is ``stretch`` times the exponential of any ``shape``, and the slope of D moves from 1 to
    ``factor`` over the ``ramp``.

    From 7 log odds on, and between the last two quantiles, ξ is at most ``heaviest``. A tail
    without that has no mean: a last ξ of ``raised_from`` or more is raised to 1.
    """

    share: float
    follows_zero: bool
    ramp: tuple[float, float]
    factor: float = 1.0
    heaviest: float | None = None
    shape: Line | None = None
    is_truncated: bool = False  # as the ``Scale`` is
    stretch: float = 1.0
    raised_from: float = 0.0

    def check(self, width: int) -> None:
        """Raises ValueError if it is unsound for a view of this width."""
        require(0 < self.share <= 0.5, "a tail's share is out of range")
        require(0 <= self.ramp[0] < self.ramp[1] <= _MOST_STRETCH, "a tail's ramp is out of order")
        for factor in (self.factor, self.stretch):
            require(0 < factor <= _MOST_STRETCH, "a tail's factor is out of range")
        require(self.heaviest is None or self.heaviest > 0, "a tail's greatest ξ is not positive")
        if self.shape:
            self.shape.check(width)
            require(
                np.abs(self.shape.limits) <= np.log(_MOST_STRETCH), "a tail's shape is unbounded"
            )

    def reshaped(self, u: Floats, sign: int, log_stretch: Floats) -> Floats:
        """The quantiles [n, m] with this tail above (1) or below (-1), for values of ``shape``."""
        old = np.ascontiguousarray(u if sign > 0 else -u[:, ::-1])
        new, knots = old.copy(), LOG_ODDS if sign > 0 else _MIRRORED
        where = self.share, self.follows_zero, *self.ramp, self.is_truncated
        _reshape(
            old,
            knots,
            log_stretch + math.log(self.stretch),
            *where,
            self.factor,
            self.heaviest or np.inf,
            self.raised_from,
            new,
        )
        return new if sign > 0 else np.ascontiguousarray(-new[:, ::-1])


@dataclass(frozen=True, eq=False)
class Rate:
    """The mean for a unit of exposure: the exponential of a line, times max(1 + any trees, 0.2)."""

    line: Line
    trees: Trees | None

    def __call__(self, geometry: Geometry, rows: Rows) -> Floats:
        view, parts = view_for_rate(geometry, rows), np.zeros((2, len(rows.X)))
        for part, found in zip((self.line, self.trees), parts, strict=True):
            if part:
                part.write(view, found)
        return self.of_parts(*parts)

    @staticmethod
    def of_parts(line: Floats, trees: Floats) -> Floats:
        """The rates, from the values of the line and of the trees."""
        return np.exp(np.minimum(line, _LARGEST_LOG_RATE)) * np.maximum(1 + trees, _LEAST_FACTOR)


@dataclass(frozen=True, eq=False)
class Adjustment:
    """New tails, and a mean and a limit for each row. ``limit`` and ``exposure`` are columns.

    A row's mean is ``factor`` times its exposure times its ``rate``, or with no exposure that many
    times its distribution's own. A base model's mean takes the place of a share of that.

    Where that changes anything, four outputs follow the quantiles: the limit; an amount and a
    multiple of the distribution's own mean, whose sum is the mean; and the value at which the
    target is capped for that mean. The last is the limit if there is a base model, and else
    ``mean_cap``.
    """

    N_FURTHER: ClassVar = 4
    AMOUNT: ClassVar = -3  # the place of that output

    upper: Tail | None = None
    lower: Tail | None = None
    limit: int | None = None
    exposure: int | None = None
    rate: Rate | None = None
    factor: float = 1.0
    mean_cap: float = HUGE
    least_limit: float = -HUGE  # a lower one, like a missing one, is none

    def check(self, geometry: Geometry, no_rows: Rows) -> None:
        """Raises ValueError if it is unsound."""
        width = VIEWS["asinh"](geometry, no_rows).shape[1]
        for tail in filter(None, (self.upper, self.lower)):
            tail.check(width)
        for j in (self.limit, self.exposure):
            require(j is None or 0 <= j < len(geometry.centre), "a limit or exposure has no column")
        require((self.rate is None) == (self.exposure is None), "a rate and its exposure differ")
        require(0 < self.factor <= CLIP, "the means' factor is out of range")
        if self.rate:
            self.rate.line.check(width := view_for_rate(geometry, no_rows).shape[1])
            if self.rate.trees:
                self.rate.trees.check_nodes(width)
                require(self.rate.trees.baseline is None, "the trees are not a forest")

    def __call__(
        self, u: Floats, geometry: Geometry, rows: Rows, base: tuple[Floats, Floats] | None
    ) -> Floats:
        """The outputs, from a blend's. ``base`` has a base model's means and its share of each."""
        for sign, tail in ((1, self.upper), (-1, self.lower)):
            if tail:
                log_stretch = np.zeros(len(u))
                if tail.shape:
                    tail.shape.write(VIEWS["asinh"](geometry, rows), log_stretch)
                u = tail.reshaped(u, sign, log_stretch)
        if not (base or self._has_terms):
            return u
        m = u.shape[1]
        outputs = np.empty((len(u), m + self.N_FURTHER))
        outputs[:, :m], outputs[:, m:] = u, (HUGE, 0, self.factor, self.mean_cap)
        limit, amount, multiple, cap = outputs[:, m:].T
        if self.limit is not None:
            given = rows.given[:, self.limit]
            np.minimum(given, HUGE, out=limit, where=given >= max(self.least_limit, -HUGE))
        if self.rate:
            amount[:] = (
                self.factor * self.rate(geometry, rows) * exposures(rows.given, self.exposure)
            )
            multiple[:] = 0
        if base:
            means, share = base
            amount[:], cap[:] = share * means + (1 - share) * amount, limit
            multiple *= 1 - share
        return outputs

    @property
    def has_mean(self) -> bool:
        """Whether every row's tails are kept light enough to have one."""
        return all(tail.heaviest for tail in (self.upper, self.lower) if tail)

    @cached_property
    def _has_terms(self) -> bool:
        return self.limit is not None or self.rate is not None or self.factor != 1


def view_for_rate(geometry: Geometry, rows: Rows) -> Float32s:
    """The view "asinh", and asinh(z / 4) for each z of the view "standard" that is no indicator.

    They have no estimates of missing values, which could depend on the exposure.
    """
    rows = rows._replace(X=geometry.shown(rows.given))
    standard = VIEWS["standard"](geometry, rows).take(geometry.measured, axis=1)
    return np.concatenate([VIEWS["asinh"](geometry, rows), np.arcsinh(standard / 4)], axis=1)


@inlined
def _at(row: Floats, knots: Floats, place: float) -> float:
    k = min(max(int(np.searchsorted(knots, place)), 1), len(knots) - 1)
    return row[k - 1] + (place - knots[k - 1]) / (knots[k] - knots[k - 1]) * (row[k] - row[k - 1])


@kernel(
    reads("float64", 2),
    *[reads("float64")] * 2,
    numba.float64,
    numba.boolean,
    *[numba.float64] * 2,
    numba.boolean,
    *[numba.float64] * 3,
    writes("float64", 2),
)
def _reshape(
    old: Floats,
    knots: Floats,
    log_stretch: Floats,
    share: float,
    follows_zero: bool,
    low: float,
    high: float,
    is_truncated: bool,
    factor: float,
    heaviest: float,
    raised_from: float,
    new: Floats,
) -> None:
    m = len(knots)
    for i, row in enumerate(old):
        chance, k = 1.0, int(np.searchsorted(row, 0.0, "right"))
        if follows_zero and k:
            chance = 1 / (
                1 + np.exp(_at(knots, row, 0.0) if k < m and row[k - 1] else knots[k - 1])
            )
        start = np.log(1 / (share * chance) - 1)
        for k in range(1, m):
            past = knots[k] - start
            if past > 0:
                within = min(max(past - low, 0.0), high - low)
                past += (factor - 1) * (within**2 / (high - low) / 2 + max(past - high, 0.0))
                place = start + np.exp(log_stretch[i]) * past
                new[i, k] = _at(row, knots, min(place, knots[-1]) if is_truncated else place)
            if knots[k - 1] - start > _FAR_OUT or k == m - 1:
                new[i, k] = min(new[i, k], new[i, k - 1] + heaviest * (knots[k] - knots[k - 1]))
            new[i, k] = max(min(new[i, k], LARGEST), new[i, k - 1])
        width = knots[-1] - knots[-2]
        if heaviest == np.inf and new[i, -1] - new[i, -2] >= raised_from * width:
            new[i, -1] = max(new[i, -1], new[i, -2] + 1.001 * width)
