"""The scale on which a numeric target is modelled, and the values that it can take."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from tailwise.contract.stored import Stored
from tailwise.core.arrays import Floats
from tailwise.core.laws import HUGE
from tailwise.core.quantiles import quantiles_at, survival_at

# An end of the range is a bound if this many rows lie on it, and this share of them.
_FEWEST_AT_A_BOUND, _SHARE_AT_FLOOR, _SHARE_AT_CAP = 5, 0.05, 0.002
# Whole numbers are treated as counts if two rows are equal with this probability.
_TIES = 0.02
_JITTER_SEED = 2**40 + 1  # one that the user's table will not have been drawn from


class Scale(Stored):
    """Learners see u = asinh((y − origin) / unit), which is linear near zero and then a logarithm.

    With a ``floor``, many rows lie at the least value, which is the origin. Values that are
    ``whole`` are the ceilings of a continuous variable, which the learners model in their place.
    """

    unit: float = Field(1.0, ge=1 / HUGE, le=HUGE)
    lowest: float = Field(-HUGE, ge=-HUGE)
    highest: float = Field(HUGE, le=HUGE)
    floor: bool = False
    whole: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.lowest > self.highest:
            raise ValueError("the lowest value is above the highest")
        return self

    @classmethod
    def of(cls, y: Floats) -> Self:
        """Learn from targets that take two values or more."""
        values, counts = np.unique(y := np.clip(y, -HUGE, HUGE), return_counts=True)
        floor = counts[0] >= max(_FEWEST_AT_A_BOUND, _SHARE_AT_FLOOR * len(y))
        is_capped = counts[-1] >= max(_FEWEST_AT_A_BOUND, _SHARE_AT_CAP * len(y), *counts[-2:])
        sizes, others = abs(y - floor * values[0]), counts[int(floor) :]
        ties = others @ (others - 1) / max(1, others.sum()) ** 2
        return cls(
            unit=np.clip(np.median(sizes[sizes > 0]) / 4, 1 / HUGE, HUGE) if sizes.any() else 1,
            lowest=values[0] if floor else 0 if values[0] >= 0 else -HUGE,
            highest=values[-1] if is_capped else 0 if values[-1] <= 0 else HUGE,
            floor=bool(floor),
            whole=bool(ties > _TIES and not (values % 1).any() and abs(y).max() < 2**32),
        )

    @np.errstate(over="ignore")
    def transform(self, y: Floats) -> Floats:
        """From the target's own units to u."""
        ratios = (np.minimum(np.maximum(y, -HUGE), HUGE) - self._origin) / self.unit
        return np.arcsinh(np.minimum(np.maximum(ratios, -HUGE), HUGE))

    def encode(self, y: Floats) -> Floats:
        """Training targets as u. ``decode`` gives them back."""
        if not self.whole:
            # Rounding must not bring a value at the cap back just under it.
            return self.transform(y) + 1e-9 * (y == self.highest)
        jitter = np.random.default_rng(_JITTER_SEED).uniform(0.001, 0.999, len(y))
        return self.transform(np.where(self.floor & (y == self.lowest), y, y - jitter))

    def decode(self, u: Floats) -> Floats:
        """From u to the target's own units."""
        most = math.asinh(min(HUGE, 2 * HUGE / self.unit))
        y = self.unit * np.sinh(np.minimum(np.maximum(u, -most), most)) + self._origin
        y = np.ceil(y) + 0.0 if self.whole else y  # which leaves no negative zero
        return np.minimum(np.maximum(y, self.lowest), self.highest)

    def quantiles(self, outputs: Floats, probabilities: Sequence[float] | Floats) -> Floats:
        """Each row's quantiles [..., q], from a model's outputs [..., m]."""
        return self.decode(quantiles_at(outputs, probabilities))

    def median(self, outputs: Floats) -> Floats:
        """Each row's median."""
        return self.quantiles(outputs, (0.5,))[..., 0]

    def exceedance(self, outputs: Floats, levels: Sequence[float] | Floats) -> Floats:
        """Each row's probability of a value above each level, [n, l]."""
        levels = np.floor(levels) if self.whole else np.asarray(levels, np.float64)
        found = survival_at(outputs, self.transform(levels))
        found[:, levels < self.lowest], found[:, levels >= self.highest] = 1, 0
        return found

    @property
    def _origin(self) -> float:
        return self.lowest if self.floor else 0.0
