"""The scale on which a numeric target is modelled, and the values that it can take."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from tailwise.core.arrays import Floats, Integers
from tailwise.core.laws import HUGE
from tailwise.core.outliers import MOST_OUTLIERS, without_outliers
from tailwise.core.quantiles import PROBABILITIES, quantiles_at
from tailwise.core.stored import Stored

# The least value is a point mass if this many rows have it, and this share. Zero needs a larger
# share if it is not the least, and any other value a larger one still.
_FEWEST_AT_A_POINT, _SHARE_AT_FLOOR, _SHARE_AT_ZERO, _SHARE_ELSEWHERE = 5, 0.05, 0.2, 0.5
# Whole numbers are treated as counts if two rows are equal with this probability.
_TIES = 0.02
# The largest value is a cap if the counts of the last two values foretell this many at the next.
_FORETOLD, _SHARE_AT_CAP = 10, 0.002
_FULL_SHARES = (1, 100)
# Rows past a floor or a cap are strays if they are no more than this share of those at it. Among
# few distinct values, as of a rating, a rare last one is no stray unless it is under zero.
_STRAY_SHARE, _FEWEST_DISTINCT = 0.2, 20
# Even an exponential law falls below this share of its least value just once in ten samples.
_BELOW_LEAST = 0.1
_JITTER_SEED = 2**40 + 1  # one that the user's table will not have been drawn from


class Scale(Stored):
    """Learners see u = asinh((y − origin) / unit), which is linear near zero and then a logarithm.

    The origin is any ``point_mass``, a value that many rows share, or else zero. Values that are
    ``whole`` are the ceilings of a continuous variable, which the learners model in their place.

    If it ``is_truncated``, a probability past the ends of ``PROBABILITIES`` counts as the one at
    that end. Carrying a row's quantiles on from its last two could undo a monotone constraint.
    """

    unit: float = Field(1.0, ge=1 / HUGE, le=HUGE)
    lowest: float = Field(-HUGE, ge=-HUGE)
    highest: float = Field(HUGE, le=HUGE)
    point_mass: float | None = Field(None, ge=-HUGE, le=HUGE)
    whole: bool = False
    is_truncated: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.lowest > self.highest:
            raise ValueError("the lowest value is above the highest")
        return self

    @classmethod
    def of(cls, y: Floats, records: Integers | None = None) -> Self:
        """Learn from targets that take two values or more.

        A few stray ones set no cap, floor or unit, unless they are among the rows of ``records``.
        """
        given = np.clip(y, -HUGE, HUGE)
        y = _within_bounds(without_outliers(given))
        if records is not None:
            y[records] = given[records]
        values, counts = np.unique(y, return_counts=True)
        has_floor = counts[0] >= max(_FEWEST_AT_A_POINT, _SHARE_AT_FLOOR * len(y))
        j = 0 if has_floor else counts.argmax()
        others = np.delete(counts, j)
        ties = others @ (others - 1) / max(1, others.sum()) ** 2
        whole = ties > _TIES and not (values % 1).any() and abs(y).max() < 2**32
        enough = max(
            _FEWEST_AT_A_POINT, len(y) * (_SHARE_ELSEWHERE if values[j] else _SHARE_AT_ZERO)
        )
        point_mass = values[j] if has_floor or (counts[j] >= enough and not whole) else None
        sizes = abs(y - (point_mass or 0))
        return cls(
            unit=np.clip(np.median(sizes[sizes > 0]) / 4, 1 / HUGE, HUGE) if sizes.any() else 1,
            lowest=values[0] if has_floor else _lower_bound(given.min(), bool(whole)),
            highest=_upper_bound(values, counts, bool(whole)),
            point_mass=point_mass,
            whole=bool(whole),
        )

    @classmethod
    def about_zero(cls, y: Floats, is_amount: bool, whole: bool) -> Self:
        """A scale whose only bound or point mass is zero."""
        share = _SHARE_AT_FLOOR if is_amount else _SHARE_AT_ZERO
        has_zeros = np.count_nonzero(y == 0) >= max(_FEWEST_AT_A_POINT, share * len(y))
        return cls(
            unit=np.clip(np.median(abs(y[y != 0])) / 4, 1 / HUGE, HUGE) if y.any() else 1,
            lowest=0 if is_amount else -HUGE,
            point_mass=0 if has_zeros else None,
            whole=whole,
        )

    @property
    def has_floor(self) -> bool:
        """Whether there is a point mass at the least value."""
        return self.point_mass == self.lowest

    @property
    def is_amount(self) -> bool:
        """Whether no value lies below the origin."""
        return self.lowest >= self.origin

    @np.errstate(over="ignore")
    def transform(self, y: Floats) -> Floats:
        """From the target's own units to u."""
        ratios = (np.minimum(np.maximum(y, -HUGE), HUGE) - self.origin) / self.unit
        return np.arcsinh(np.minimum(np.maximum(ratios, -HUGE), HUGE))

    def encode(self, y: Floats) -> Floats:
        """Training targets as u. ``decode`` gives them back, within the bounds."""
        y = np.clip(y, self.lowest, self.highest)
        if not self.whole:
            # Rounding must not bring a value at the cap back just under it.
            return self.transform(y) + 1e-9 * ((y == self.highest) & (y != self.point_mass))
        jitter = np.random.default_rng(_JITTER_SEED).uniform(0.001, 0.999, len(y))
        return self.transform(np.where(y == self.point_mass, y, y - jitter))

    def decode(self, u: Floats, factor: Floats | float = 1.0) -> Floats:
        """From u to the target's own units, with its values multiplied by a factor."""
        most = math.asinh(min(HUGE, 2 * HUGE / self.unit))
        y = self.unit * np.sinh(np.minimum(np.maximum(u, -most), most)) + self.origin
        y = np.ceil(factor * y) + 0.0 if self.whole else factor * y  # with no negative zero
        return np.minimum(np.maximum(y, self.least(factor)), self.highest)

    def least(self, factor: Floats | float) -> Floats | float:
        """The lowest value, once the values are multiplied by a factor."""
        return self.lowest if self.whole or self.lowest <= 0 else self.lowest * factor

    def quantiles(
        self, u: Floats, probabilities: Sequence[float] | Floats, factor: Floats | float = 1.0
    ) -> Floats:
        """Each row's quantiles [..., q], from those of u at ``PROBABILITIES`` [..., m]."""
        if self.is_truncated:
            probabilities = np.clip(probabilities, *PROBABILITIES[[0, -1]])
        return self.decode(quantiles_at(u, probabilities), factor)

    @cached_property
    def numbers(self) -> tuple[float, ...]:
        """The scale as the kernels of ``_integrals.py`` take it."""
        has_zeros = 0 in (self.point_mass, self.lowest)
        flags = self.whole, self.has_floor, has_zeros, self.is_truncated
        return self.unit, self.origin, self.lowest, self.highest, *map(float, flags)

    @property
    def origin(self) -> float:
        """The value at which u is zero."""
        return self.point_mass or 0.0


def _within_bounds(y: Floats) -> Floats:
    """The targets, with the few that lie past a pile of equal ones at either end moved onto it."""
    for sign in (1, -1):
        values, counts = np.unique(sign * y, return_counts=True)
        beyond = len(y) - np.cumsum(counts)
        middle = np.argmax(2 * beyond <= len(y))
        j = middle + counts[middle:].argmax()
        inside = len(y) - beyond[j] - counts[j]
        most = min(MOST_OUTLIERS, _STRAY_SHARE * counts[j], inside * _STRAY_SHARE**2)
        if beyond[j] <= most and (j >= _FEWEST_DISTINCT or (sign < 0 and values[j] == 0)):
            y = sign * np.minimum(sign * y, values[j])
    return y


def _lower_bound(least: float, whole: bool) -> float:
    """A target that is always positive stays so, and one that is never negative too."""
    if least < 0:
        return -HUGE
    return math.ceil(_BELOW_LEAST * least) if whole else _BELOW_LEAST * least


def _upper_bound(values: Floats, counts: Integers, whole: bool) -> float:
    """A cap on which rows pile up, or the 1 or 100 toward which shares crowd; or else none."""
    last = counts[-1]
    is_cut_off = last >= max(_FEWEST_AT_A_POINT, _SHARE_AT_CAP * counts.sum())
    is_cut_off &= last**2 >= _FORETOLD * counts[-2:][0]
    # In a table of repeated rows, every value has many.
    if is_cut_off and (whole or last >= 3 * np.median(counts)):
        return values[-1]
    if values[0] >= 0 and len(values) >= 200:
        # An exponential tail spaces these about evenly, and one that ends has the last two close.
        below, above = np.diff(values[[-100, -10, -1]])
        for bound in _FULL_SHARES:
            if 0 <= bound - values[-1] < above < below / 2:
                return bound
    return 0 if values[-1] <= 0 else HUGE
