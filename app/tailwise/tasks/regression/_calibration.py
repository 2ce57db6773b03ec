"""Making the training rows' means add up to their total, with the least change to the quantiles.

A gap in the total without its largest values is closed by a factor for every mean. Those values are
much of a heavy-tailed total, and the data say least of them. So any gap that is left is shared
between that factor and the far tail's ξ, by how much each can do for how little change. A gap of
2.5% is left alone, since closing it would only follow the noise in the largest values.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq

from tailwise.core.arrays import Floats, Integers
from tailwise.core.laws import HUGE
from tailwise.runtime import Adjustment

from ._distributions import Distributions
from ._scale import Scale

_TOLERANCE = 0.025
_FEEBLE = 0.02  # a change that closes less of a gap is not made
_SAMPLED, _BLOCK_ROWS, _LARGEST_ROWS = 2_000, 50_000, 100
# In logarithms: changes to ξ and to the factor that count alike, and the greatest of each.
_ALIKE, _MOST = np.array([0.4, 0.02]), np.log([3.0, 2.0])

# From an adjustment to the outputs that it gives some rows.
Adjusted = Callable[[Adjustment], Floats]


@dataclass(frozen=True, eq=False)
class Totals:
    """The targets with their weights, and a sample of their rows that stands for them all."""

    scale: Scale
    y: Floats
    weights: Floats
    adjusted: Adjusted
    sample_weights: Floats

    @classmethod
    def of(
        cls,
        scale: Scale,
        y: Floats,
        weights: Floats,
        score: Callable[[Integers], Adjusted],
        first: Adjustment,
    ) -> Self:
        """Rows are drawn systematically, in order of their size and in proportion to it."""
        rows, counts = np.arange(len(y)), weights
        if len(y) > _SAMPLED:
            blocks = np.array_split(rows, 1 + len(y) // _BLOCK_ROWS)
            parts = (Distributions.of(scale, score(block)(first)) for block in blocks)
            sizes = np.vstack([part.limited_means(np.array([[abs(y).max()]])) for part in parts])
            sizes = np.nan_to_num(abs(sizes[:, 0]), posinf=0) + 1 / HUGE
            order = np.argsort(sizes, kind="stable")
            shares = weights * (sizes / sizes.max() + np.mean(sizes / sizes.max()) / 4)
            shares = np.minimum(_SAMPLED * shares / shares.sum(), 1)
            rows = order[np.diff(np.floor(0.5 + np.cumsum(shares[order])), prepend=0) > 0]
            counts = weights[rows] / shares[rows]
        return cls(scale, y, weights, score(rows), counts)

    def balanced(self, found: Adjustment, may_scale: bool) -> Adjustment:
        """The adjustment with new tails, and with a factor if it ``may_scale``."""
        positive = self.y[self.y > 0]
        may_scale &= bool(self.weights @ self.y > self.weights @ abs(self.y) / 2)
        if found.lower and found.has_mean:
            found = self.closed(found, 0.0, "lower", False)
        if may_scale:
            found = self.closed(
                found, np.quantile(positive, max(1 - _LARGEST_ROWS / len(positive), 0.9))
            )
        if found.upper and found.has_mean:
            found = self.closed(found, np.inf, "upper", may_scale)
        return found

    @np.errstate(all="ignore")
    def closed(
        self,
        found: Adjustment,
        cap: float,
        side: str | None = None,
        may_scale: bool = True,
        tolerance: float = _TOLERANCE,
    ) -> Adjustment:
        """The least change to a side's tail and the factor that balances the capped targets."""
        actual, sign = self.weights @ np.minimum(self.y, cap), -1 if side == "lower" else 1
        size = max(abs(actual), self.weights @ abs(self.y) / 2 * bool(side))

        def changed(logs: Floats) -> Adjustment:
            stretch, factor = np.exp(logs.clip(-_MOST, _MOST)).tolist()
            tails: Any = {side: replace(getattr(found, side), factor=stretch)} if side else {}
            return replace(found, factor=found.factor * factor, **tails)

        def gap(logs: Floats) -> float:
            rows = Distributions.of(self.scale, self.adjusted(changed(logs)))
            return float(
                sign
                * (self.sample_weights @ rows.limited_means(np.array([[cap]]))[:, 0] - actual)
                / size
            )

        if not tolerance < abs(first := gap(np.zeros(2))) < np.inf:
            return found
        wanted, steps = np.copysign(tolerance, first), -np.sign(first) * _ALIKE
        of_tail = abs(gap(steps * [1, 0]) - first) if side else 0.0
        effects = np.array([of_tail, _ALIKE[1] * may_scale])
        if not effects.max() > _FEEBLE * abs(first - wanted):
            return found
        end = steps * effects
        end *= (_MOST / abs(end))[int(may_scale)]
        if not (gap(end) - wanted) * first < 0:
            return changed(end if not may_scale or side is None else end * [1, 0])
        return changed(
            end * brentq(lambda share: gap(share * end) - wanted, 0, 1, rtol=1e-3, xtol=1e-7)
        )
