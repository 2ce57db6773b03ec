"""A loss known only by its values, and what they say about its tail."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tailwise._errors import InvalidInputError

from ._values import Floats, finite_array

# Theorem 3: limits at two values of a whose logs have an irrational ratio settle every a.
_PROBES = (1 / 2, 1 / 3)
# A formula such as −log(cdf(t)) rounds to zero below about this share of its largest value.
_ROUNDING = 1e-13


class Tail(NamedTuple):
    """What is known of a loss's tail; ``margin_maximising`` is None if that is too little."""

    margin_maximising: bool | None
    reason: str
    tail_index: float | None = None
    vanishes_at: float | None = None


@dataclass(frozen=True, eq=False)
class TabulatedLoss:
    """A non-increasing loss at rising, positive margins ``t``."""

    t: Floats
    values: Floats

    @classmethod
    def checked(cls, t: Floats, values: ArrayLike) -> Self:
        """Build the table, refusing one that cannot be a loss."""
        values = finite_array(values, "values", ndim=1)
        if len(values) != len(t):
            raise InvalidInputError(
                f"There are {len(t)} margins in t but {len(values)} values; give one value each.",
                "invalid_values",
            )
        if (unsorted := np.flatnonzero(np.diff(np.log(t)) <= 0)).size:
            raise InvalidInputError(
                f"t must rise strictly, but {t[unsorted[0] + 1]:g} follows {t[unsorted[0]]:g}; "
                "sort the table and drop repeats.",
                "invalid_t",
            )
        if values.min() < 0 or values.max() == 0:
            raise InvalidInputError(
                "A loss is never negative and not always zero, but the values run from "
                f"{values.min():g} to {values.max():g}.",
                "invalid_values",
            )
        if (rises := np.flatnonzero(np.diff(values) > 1e-12 * values[:-1])).size:
            i = rises[0]
            raise InvalidInputError(
                f"A loss never increases with the margin, but its values go from {values[i]:g} "
                f"at t = {t[i]:g} to {values[i + 1]:g} at t = {t[i + 1]:g}.",
                "invalid_values",
            )
        return cls(t, values)

    @classmethod
    def sampled(cls, function: Callable[[float], ArrayLike]) -> Self:
        """Tabulate a function from 2⁻¹⁰ to 2⁴⁰, or until it reaches zero or rounding noise."""
        t = np.exp2(np.arange(-160, 641) / 16)
        values = evaluate(function, t)
        tiny = np.abs(values) < _ROUNDING * values[0]
        broken = ~(values > 1e-300) | (np.diff(values, prepend=np.inf) >= 0)
        if (ends := np.flatnonzero(broken & (tiny | np.roll(tiny, 1)))).size:
            t, values = t[: ends[0] + 1], np.append(values[: ends[0]], 0)
        return cls.checked(t, values)

    def log_value(self, t: Floats) -> Floats:
        """Return log ℓ(t), joining the points by power laws; NaN outside the table."""
        logs = np.log(self.values)
        return np.interp(np.log(t), np.log(self.t), logs, left=np.nan, right=np.nan)

    def tail(self) -> Tail:
        """Judge the tail from the end of the table."""
        positive = self._above(0)
        last = positive.values[-1]
        has_zero = len(positive.t) < len(self.t)
        # Values that end in zeros may have been rounded, which spoils the last few digits' worth.
        trusted = self._above(1e3 * last) if has_zero else self
        indices = trusted._local_indices()
        settled = indices.size > 0 and np.ptp(indices) <= 0.05 * indices[-1] + 0.005

        if has_zero and last > _ROUNDING * self.values[0]:
            zero = float(self.t[len(positive.t)])
            if not settled and positive._dives():
                return Tail(True, f"it reaches zero by t = {zero:g}", vanishes_at=zero)
            if not trusted._steepens():
                return Tail(None, f"the zeros from t = {zero:g} on may be rounding")
        elif settled:
            reason = f"a = 1/2 and a = 1/3 agree on its tail index up to t = {trusted.t[-1]:.3g}"
            return Tail(False, reason, tail_index=max(float(indices[-1]), 0.0))
        if trusted._steepens():
            return Tail(True, f"it falls faster than any power up to t = {trusted.t[-1]:.3g}")
        if indices.size == 0:
            return Tail(
                None, "it takes four values or more, over which t grows 12-fold and ℓ halves"
            )
        return Tail(
            None,
            f"a = 1/2 and a = 1/3 give tail indices from {indices.min():.3g} to "
            f"{indices.max():.3g} at the largest margins, and do not settle",
        )

    def _above(self, floor: float) -> "TabulatedLoss":
        keep = self.values > floor
        return TabulatedLoss(self.t[keep], self.values[keep])

    def _local_indices(self) -> Floats:
        """Return log(ℓ(at)/ℓ(t))/log(1/a) for both probes, over the last two doublings of t."""
        if len(self.t) < 4 or self.t[-1] < 12 * self.t[0] or self.values[-1] > self.values[0] / 2:
            return np.empty(0)
        t = np.geomspace(min(self.t[-1] / 4, self.t[-2]), self.t[-1], 33)
        at = np.maximum(np.outer(_PROBES, t), self.t[0])
        return np.ravel((self.log_value(at) - self.log_value(t)) / np.log(t / at))

    def _chords(self, knots: list[int]) -> Floats:
        """Return the index of the power law that joins each knot to the next."""
        return -np.diff(np.log(self.values[knots])) / np.diff(np.log(self.t[knots]))

    def _steepens(self) -> bool:
        """Tell whether the local index is large, and still growing like a power of t."""
        if len(self.t) < 4:
            return False
        knots = [len(self.t) - 1]
        for room in (2, 1, 0):
            half = int(np.searchsorted(self.t, self.t[knots[0]] / 2, side="right")) - 1
            knots.insert(0, min(max(half, room), knots[0] - 1))
        chords = self._chords(knots)
        log_t = np.log(self.t[knots])
        growth = np.diff(np.log(chords)) / ((log_t[2:] - log_t[:-2]) / 2)
        return bool(chords[-1] >= 5 and growth.min() >= 0.2 and growth[1] >= 0.85 * growth[0])

    def _dives(self) -> bool:
        """Tell whether the last values bend down toward zero, as a hinge does."""
        if len(self.t) < 3:
            return True
        before, last = self._chords([-3, -2, -1])
        return bool(last > 1.2 * before > 0)


def evaluate(function: Callable[[float], ArrayLike], t: Floats) -> Floats:
    """Call the user's loss at each margin in turn; NaN where its arithmetic overflows."""

    def at(margin: float) -> float:
        try:
            return np.asarray(function(margin), dtype=np.float64).item()
        except OverflowError:
            return math.nan

    return np.array([at(margin) for margin in t])
