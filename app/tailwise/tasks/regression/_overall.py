"""Predicted quantiles against what happened: the pinball loss, the skill and the coverage."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import FEW_ROWS, Difference, Estimate, Sample, has_skill

from .._comparisons import with_intervals
from ._distributions import Distributions
from ._scale import Scale

LOSS = "pinball loss"
_BLOCK_CELLS = 2**16  # so that the memory does not grow with rows × quantiles
_COVERED = (0.01, 0.1, 0.5, 0.9, 0.99, 0.999)
# A quantile holds unless the odds of exceeding it are surely wrong, and by this factor.
_FAR_ODDS_RATIO = 1.3


def pinball(values: Floats, y: Floats, probabilities: Sequence[float]) -> Floats:
    """The loss [..., n, q] of quantiles of that shape, for targets [n]."""
    errors = y[:, None] - values
    return errors * (np.array(probabilities) - (errors < 0))


class Outcomes(NamedTuple):
    """n rows' targets, and the quantiles at which a model's loss on them is measured.

    With ``units``, each row's loss is divided by its own.
    """

    y: Floats
    sample: Sample
    quantiles: Sequence[float]
    units: Floats | None = None

    def take(self, rows: Flags) -> Self:
        """Some of the rows."""
        units = None if self.units is None else self.units[rows]
        return self._replace(y=self.y[rows], sample=self.sample.take(rows), units=units)

    def losses(self, predicted: Distributions) -> Floats:
        """Each row's mean pinball loss [n], from its own distribution or from one for all."""
        found, size = np.empty(len(self.y)), _BLOCK_CELLS // len(self.quantiles) + 1
        for start in range(0, len(found), size):
            rows = slice(start, start + size)
            values = predicted.for_rows(rows).quantiles(self.quantiles)
            found[rows] = pinball(values, self.y[rows], self.quantiles).mean(axis=1)
        return found if self.units is None else found / self.units

    def compare(self, losses: Floats, baseline: Floats) -> Difference:
        """Two models' losses on these rows. Too few rows give figures and no outcome."""
        found = self.sample.compare(losses, baseline, 0.0, np.inf)
        return found._replace(outcome="too_few") if len(self.y) < FEW_ROWS else found


def figures(
    rows: Outcomes, predicted: Distributions, unconditional: Distributions
) -> dict[str, Any]:
    """The fields of ``QuantileFigures``. ``unconditional`` is the training target's own law."""
    losses, baseline = map(rows.losses, (predicted, unconditional))
    found = rows.compare(losses, baseline)
    skill = _skill(rows.sample, losses, baseline, found)
    return {
        "n": len(losses),
        "quantiles": list(rows.quantiles),
        **with_intervals({"pinball": found.loss, "skill": skill}),
        "baseline_pinball": found.baseline[0],
        "has_skill": has_skill(*skill),
        "coverage": coverage(rows, predicted, unconditional) if len(losses) else None,
    }


def in_region(
    rows: Outcomes, predicted: Distributions, plain: Distributions, unconditional: Distributions
) -> tuple[dict[str, Any], Difference]:
    """The fields of ``QuantileRegion``, and the model beside the bulk one."""
    found = rows.compare(rows.losses(predicted), rows.losses(plain))
    beside = {"plain_pinball": found.baseline[0]} | with_intervals({"gain": found.gain})
    return figures(rows, predicted, unconditional) | beside, found


def _skill(sample: Sample, losses: Floats, baseline: Floats, found: Difference) -> Estimate:
    """A huge target adds alike to both losses. That blurs their ratio, but not their difference."""
    if found.outcome == "too_few":
        return None, None
    skill, interval = sample.skill(losses, baseline)
    if interval and (gains := found.gain[1]) and gains[0] > 0 >= interval[0]:
        interval[0] = gains[0] / sample.average(baseline)
    return skill, interval


def coverage(
    rows: Outcomes, predicted: Distributions, unconditional: Distributions
) -> dict[str, Any]:
    """The fields of ``Coverage``, for one row or more."""
    y, sample, levels = (
        rows.y,
        rows.sample,
        sorted({*_COVERED, *checked(rows.quantiles, predicted.scale)}),
    )
    found, units = [], 1 if rows.units is None else rows.units
    for level in levels:
        own, usual = (each.quantiles([level]) for each in (predicted, unconditional))
        exceeded, reached = sample.rate(y > own[:, 0]), sample.rate(y >= own[:, 0])
        losses, baseline = (pinball(each, y, [level])[:, 0] / units for each in (own, usual))
        found.append(
            {
                "quantiles": level,
                "expected": complement(level),
                **with_intervals({"exceeded": exceeded}),
                "reached": reached[0],
                "holds": _holds(1 - level, exceeded, reached),
                "pinball": sample.average(losses),
                "skill": sample.skill(losses, baseline)[0],
            }
        )
    return {name: [each[name] for each in found] for name in found[0]}


def checked(quantiles: Sequence[float], scale: Scale) -> list[float]:
    """The quantiles that a verdict checks, highest first."""
    mirrors = [complement(max(quantiles))] if is_two_sided(quantiles, scale) else []
    return sorted({*quantiles, *mirrors}, reverse=True)


def is_two_sided(quantiles: Sequence[float], scale: Scale) -> bool:
    """Whether a verdict checks the mirror of the highest quantile too, as for a signed target."""
    return scale.lowest < 0 and max(quantiles) > 0.5


def complement(level: float) -> float:
    """1 − level, without the error of its rounding."""
    return float(f"{1 - level:.12g}")


def _holds(expected: float, exceeded: Any, reached: Any) -> bool:
    """Where values tie, a true quantile is exceeded less often than expected, and reached more."""
    if exceeded[1] is None:
        return True
    is_over = exceeded[1][0] > expected and is_far_above(exceeded[0], expected)
    is_under = reached[1][1] < expected and is_far_above(expected, reached[0])
    return not (is_over or is_under)


def is_far_above(first: float, second: float, ratio: float = _FAR_ODDS_RATIO) -> bool:
    """Whether the odds of the first share are more than this many times those of the second."""
    return first * (1 - second) > ratio * second * (1 - first)
