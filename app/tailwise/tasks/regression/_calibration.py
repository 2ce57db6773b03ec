"""Making the training rows' means add up to their total, with the least change to the quantiles.

A bias that the rows share, whatever their size, is mended by a factor for every mean. A total is
mostly the largest rows' largest values, and says little of the others. So a gap in the total is
closed by the tails, which hardly move a median or a light-tailed row, and by the factor only where
they cannot. A gap of 4% is left alone, since closing it would follow the noise in a few values.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq

from tailwise.core.arrays import Floats, Integers
from tailwise.core.laws import HUGE
from tailwise.core.outliers import MOST_OUTLIERS
from tailwise.fitting import Sample
from tailwise.runtime import Adjustment

from ._distributions import Distributions
from ._scale import Scale

_TOLERANCE, _BIAS_TOLERANCE = 0.04, 0.02
_SAMPLED, _BLOCK_ROWS, _BODY = 2_000, 50_000, 0.9
# For a tail's far factor, its stretch and the means' factor, in logarithms: changes that count
# alike, and the greatest.
_ALIKE, _MOST = np.array([0.4, 0.1, 0.01]), np.log([3.0, 1.5, 1.25])
_FAR = 3.0
_FEEBLE = 0.1  # a change that closes less of a gap is not made

# From some rows, and then from an adjustment, to their outputs.
Scorer = Callable[[Integers], Callable[[Adjustment], Floats]]


def in_blocks(
    scale: Scale, score: Scorer, n: int, found: Adjustment
) -> Iterator[tuple[Integers, Distributions]]:
    """All n rows, a block at a time, with their distributions."""
    for rows in np.array_split(np.arange(n), 1 + n // _BLOCK_ROWS):
        yield rows, Distributions.of(scale, score(rows)(found))


@np.errstate(all="ignore")
def without_bias(
    scale: Scale, y: Floats, sample: Sample, score: Scorer, found: Adjustment
) -> Adjustment:
    """The adjustment, with the factor that the targets clearly ask for.

    Each counts as a share, up to 1, of its row's 0.9 quantile among positive values.
    """
    actual, expected = np.zeros((2, len(y)))
    for rows, predicted in in_blocks(scale, score, len(y), found):
        chance = predicted.exceedance([0.0]).clip(1e-9, 1)
        caps = predicted.quantiles(1 - (1 - _BODY) * chance)
        shares = np.hstack([np.minimum(y[rows, None], caps), predicted.limited_means(caps)]) / caps
        actual[rows], expected[rows] = np.where(caps > 0, np.nan_to_num(shares).clip(0, 1), 0).T
    shortfall, interval = sample.skill(actual, expected)
    if (
        not (shortfall and interval and interval[0] * interval[1] > 0)
        or abs(shortfall) < _BIAS_TOLERANCE
    ):
        return found
    return replace(found, factor=float(np.clip(1 - shortfall, 0.5, 2)))


@dataclass(frozen=True, eq=False)
class Totals:
    """The targets with their weights, and a sample of their rows that stands for them all."""

    scale: Scale
    y: Floats
    weights: Floats
    adjusted: Callable[[Adjustment], Floats]
    sample_weights: Floats

    @classmethod
    def of(cls, scale: Scale, y: Floats, weights: Floats, score: Scorer, first: Adjustment) -> Self:
        """Rows are drawn systematically, in order of their size and in proportion to it.

        A few rows whose means are far above all others count only as ordinary large ones. One
        record, or one mistyped input, would otherwise set every row's tail.
        """
        caps = np.array([[abs(y).max(), np.inf]])  # the first is for a row that has no mean
        parts = [part.limited_means(caps) for _, part in in_blocks(scale, score, len(y), first)]
        sizes = np.nan_to_num(abs(np.vstack(parts))).max(axis=1) + 1 / HUGE
        order = np.argsort(sizes, kind="stable")
        usual = sizes[order[-1 - min(MOST_OUTLIERS, len(y) // 20)]]
        weights = weights * np.where(sizes > _FAR * usual, usual / sizes, 1)
        sizes = np.minimum(sizes / usual, _FAR)
        shares = weights * (sizes + sizes.mean() / 4)
        shares = np.minimum(_SAMPLED * shares / shares.sum(), 1)
        shares[(sizes == _FAR) | (len(y) <= _SAMPLED)] = 1
        rows = order[np.diff(np.floor(0.5 + np.cumsum(shares[order])), prepend=0) > 0]
        return cls(scale, y, weights, score(rows), weights[rows] / shares[rows])

    @np.errstate(all="ignore")
    def closed(self, found: Adjustment, side: str, may_scale: bool) -> Adjustment:
        """The "lower" tail balances what lies below zero, and the "upper" one the whole total."""
        cap, sign = (0.0, -1) if side == "lower" else (np.inf, 1)
        actual = self.weights @ np.minimum(self.y, cap)
        size = max(abs(self.weights @ self.y), self.weights @ abs(self.y) / 2)

        def changed(logs: Floats) -> Adjustment:
            far, stretch, factor = np.exp(logs.clip(-_MOST, _MOST)).tolist()
            tail: Any = {side: replace(getattr(found, side), factor=far, stretch=stretch)}
            return replace(found, factor=found.factor * factor, **tail)

        def gap(logs: Floats) -> float:
            return float(sign * (self._expected(changed(logs), cap) - actual) / size)

        if not _TOLERANCE < abs(first := gap(np.zeros(3))) < np.inf:
            return found
        wanted, steps = np.copysign(_TOLERANCE, first), -np.sign(first) * _ALIKE * [1, 1, may_scale]
        # Each change is in proportion to its effect, until it is as great as it may be.
        direction = steps * [abs(gap(step) - first) for step in np.diag(steps)]
        end = direction * (_MOST / abs(direction))[direction != 0].max(initial=0)
        if not abs((last := gap(end)) - first) > _FEEBLE * abs(first - wanted):
            return found
        if (last - wanted) * first >= 0:
            return changed(end)
        share = brentq(
            lambda share: gap(share * end) - wanted, 0, 1, rtol=1e-3, xtol=1e-300, disp=False
        )
        return changed(share * end)

    def levelled(self, found: Adjustment) -> Adjustment:
        """With the factor at which the means of a rate add up exactly."""
        actual = self.weights @ np.minimum(self.y, found.mean_cap)
        for _ in range(5):  # a limit keeps the means from following the factor in full
            if (expected := self._expected(found, found.mean_cap)) > 0:
                found = replace(
                    found, factor=float(np.clip(found.factor * actual / expected, 0.1, 10))
                )
        return found

    def _expected(self, found: Adjustment, cap: float) -> float:
        rows = Distributions.of(self.scale, self.adjusted(found))
        return float(self.sample_weights @ rows.limited_means(np.array([[cap]]))[:, 0])
