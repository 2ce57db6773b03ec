"""From a score to the share of normal rows that score as high."""

import math
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from tailwise.contract.messages import (
    Notice,
    notice,
)
from tailwise.core.arrays import Floats
from tailwise.core.stored import Stored

_MOST_STEPS = 600
_FEW_ALARMS = 5
_LEAST_P_VALUE = 1e-300


class Calibration(Stored):
    """A score above ``scores[i]``, and not above the next, has the p-value ``p_values[i]``.

    That is the conformal p-value among held-out rows, which count for ``n`` independent ones. Past
    the last score it falls on, by a factor of e for each ``mean_excess``.
    """

    scores: list[Annotated[float, Field(ge=0, le=1e100)]] = Field(min_length=1)
    p_values: list[Annotated[float, Field(gt=0, le=1)]]
    mean_excess: float = Field(gt=0, le=1e100)
    n: float = Field(gt=0, lt=2**53)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        is_ordered = (np.diff(self.scores) > 0).all() and (np.diff(self.p_values) <= 0).all()
        if len(self.scores) != len(self.p_values) or not is_ordered:
            raise ValueError("each score needs a p-value, which must fall as the scores rise")
        return self

    @classmethod
    def fit(cls, scores: Floats, weights: Floats) -> Self:
        """From held-out rows. Steps at which the p-value hardly changes are left out."""
        distinct, codes = np.unique(scores, return_inverse=True)
        shares = weights / weights.sum()
        n = round(1 / (shares @ shares), 6)
        above = np.append(np.bincount(codes, shares)[:0:-1].cumsum()[::-1], 0.0)
        p_values = np.minimum((n * above + 1) / (n + 1), 1.0)  # the new row counts too
        wanted = np.geomspace(1, p_values[-1], _MOST_STEPS)
        kept = np.union1d(np.searchsorted(-p_values, -wanted).clip(max=len(distinct) - 1), [0])
        largest = np.sort(scores)[-math.isqrt(len(scores)) - 1 :]
        return cls(
            scores=distinct[kept].tolist(),
            p_values=p_values[kept].tolist(),
            mean_excess=float(np.mean(largest[1:] - largest[0])) or 1.0,
            n=n,
        )

    def p_value(self, scores: Floats) -> Floats:
        """Each score's p-value, which never rises with the score."""
        steps, p_values = self._steps
        decay = np.exp(-np.maximum(scores - steps[-1], 0) / self.mean_excess)
        return np.maximum(p_values[steps.searchsorted(scores)] * decay, _LEAST_P_VALUE)

    def threshold(self, rate: float) -> float:
        """The score above which the p-value is at most this rate."""
        steps, p_values = self._steps
        if rate < p_values[-1]:
            return float(steps[-1] + self.mean_excess * math.log(p_values[-1] / rate))
        return float(steps[np.argmax(p_values[1:] <= rate)])

    def about_rate(self, rate: float) -> list[Notice]:
        """A notice, if too few held-out rows lie above its threshold."""
        if self.n * rate >= _FEW_ALARMS:
            return []
        how = "extrapolated" if rate < self.p_values[-1] else "rough"
        text = (
            f"The threshold for false_alarm_rate={rate:g} is {how}: the held-out rows count for "
            f"{self.n:,.0f}, and it takes about {_FEW_ALARMS / rate:,.6g}."
        )
        return [notice("rough_threshold", text, options=["false_alarm_rate"])]

    @cached_property
    def _steps(self) -> tuple[Floats, Floats]:
        return np.array(self.scores), np.array([1.0, *self.p_values])
