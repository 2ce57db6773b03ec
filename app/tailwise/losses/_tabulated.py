"""A loss known only by its values, and what they say about its tail."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError

from ._custom import Function, evaluate
from ._values import Floats, finite_array

# Theorem 3: limits at two values of a whose logs have an irrational ratio settle every a.
_PROBES = (1 / 2, 1 / 3)
# A formula such as −log(cdf(t)) rounds to zero below about this share of its largest value.
_ROUNDING = 1e-13
# Measured values may rise by this share, and still pass as those of a non-increasing loss.
_NOISE = 0.1


class LossTail(NamedTuple):
    """What is known of a loss's tail; ``margin_maximising`` is None if too little is known."""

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
        """Sort the table and keep its positive margins, refusing one that cannot be a loss."""
        values = finite_array(values, "values", ndim=1)
        if len(values) != len(t):
            raise InvalidInputError(
                f"There are {len(t)} margins in t but {len(values)} values; give one value each.",
                "invalid_values",
            )
        if t.max() <= 0:
            raise InvalidInputError(
                "The tail of a loss lies at positive margins, and t has none.", "invalid_t"
            )
        order = np.argsort(t, kind="stable")[np.count_nonzero(t <= 0) :]
        t, values = t[order], values[order]
        if values.min() < 0 or values.max() == 0:
            raise InvalidInputError(
                "A loss is never negative and not always zero, but at positive margins the "
                f"values run from {values.min():g} to {values.max():g}.",
                "invalid_values",
            )
        repeated = np.diff(np.log(t)) == 0
        if (clashes := t[1:][repeated & ~np.isclose(values[1:], values[:-1], atol=0)]).size:
            raise InvalidInputError(
                f"There are different values for t = {clashes[0]:g}; give one value each.",
                "invalid_values",
            )
        if (rises := np.flatnonzero(values > (1 + _NOISE) * np.minimum.accumulate(values))).size:
            high, low = rises[0], values[: rises[0]].argmin()
            raise InvalidInputError(
                f"A loss never increases with the margin, but its values go from {values[low]:g} "
                f"at t = {t[low]:g} to {values[high]:g} at t = {t[high]:g}; if that is noise, "
                "smooth them or give fewer.",
                "invalid_values",
            )
        first = np.append(True, ~repeated)
        return cls(t[first], values[first])

    @classmethod
    def sampled(cls, function: Function) -> Self:
        """Tabulate a function from 2⁻¹⁰ to 2⁴⁰, or until it reaches zero or rounding noise."""
        t = np.exp2(np.arange(-160, 641) / 16)
        values = evaluate(function, t)
        # True from where the values stay tiny for good: (1 − t)² only passes through zero.
        tiny = np.logical_and.accumulate(~(np.abs(values[::-1]) >= _ROUNDING * values[0]))[::-1]
        broken = ~(values > 1e-300) | (np.diff(values, prepend=np.inf) >= 0)
        if (ends := np.flatnonzero(broken & tiny)).size:
            t, values = t[: ends[0] + 1], np.append(values[: ends[0]], 0)
        return cls.checked(t, values)

    def log_value(self, t: Floats) -> Floats:
        """Return log ℓ(t), joining the points by power laws; NaN outside the table."""
        logs = np.log(self.values)
        return np.interp(np.log(t), np.log(self.t), logs, left=np.nan, right=np.nan)

    def tail(self) -> LossTail:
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
                return LossTail(True, f"it reaches zero by t = {zero:g}", vanishes_at=zero)
            if not trusted._steepens():
                return LossTail(None, f"the zeros from t = {zero:g} on may be rounding")
        elif settled:
            return trusted._power_tail(float(np.median(indices)))
        if trusted._steepens():
            return LossTail(True, f"it falls faster than any power up to t = {trusted.t[-1]:.3g}")
        if indices.size == 0:
            return LossTail(
                None, "it takes four values or more, over which t grows 12-fold and ℓ halves"
            )
        return LossTail(
            None,
            f"a = 1/2 and a = 1/3 give tail indices from {indices.min():.3g} to "
            f"{indices.max():.3g} at the largest margins, and do not settle",
        )

    def _power_tail(self, index: float) -> LossTail:
        """Accept an index on which the probes agree, unless the index still drifts as log t grows.

        The local index of 1/log t sinks to 0, and that of exp(−(log t)^1.5) grows for ever, both
        too slowly to show within two doublings. So this looks back over three spans of 4-fold t.
        """
        end = f"t = {self.t[-1]:.3g}"
        t = self.t[-1] / np.array([64, 16, 4, 1])
        indices = -np.diff(self.log_value(t)) / np.log(4)
        earlier, later = np.diff(indices)
        if abs(later) > 0.01 * index > 0 and 0.7 < later / earlier < 1.3:
            # The index of t^−ξ (log t)^−k is ξ + k/log t: solve for ξ.
            remainder = indices[-1] + later * np.log(t[-2] / 2) / np.log(4)
            if not remainder < 0.15 * index:
                return LossTail(None, f"its tail index, {index:.3g} at {end}, is still drifting")
            index = 0
        if index < 1e-3:
            return LossTail(False, f"it varies slowly, or levels off, up to {end}", tail_index=0.0)
        return LossTail(
            False, f"a = 1/2 and a = 1/3 agree on that index up to {end}", tail_index=index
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
