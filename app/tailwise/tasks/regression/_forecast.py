"""A number that is forecast from a series, relative to its recent level and spread."""

from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field

from tailwise.core.arrays import Floats
from tailwise.core.forecasts import SeriesRows
from tailwise.core.geometry import CLIP
from tailwise.core.quantiles import LOG_ODDS, PROBABILITIES, quantiles_at, survival_at
from tailwise.core.stored import Stored
from tailwise.runtime import LARGEST

from ._distributions import Distributions
from ._scale import Scale

Quantiles = Annotated[
    list[Annotated[float, Field(ge=-LARGEST, le=LARGEST)]],
    Field(min_length=len(PROBABILITIES), max_length=len(PROBABILITIES)),
]

# Past these log odds a stretch only shifts the quantiles, and so leaves the tail's index alone.
_STRETCHED = LOG_ODDS.clip(-5, 5)


class Baselines(Stored):
    """The training quantiles of asinh(x / size), for x an outcome less its centre or last value."""

    unconditional: Quantiles
    last_value: Quantiles

    @classmethod
    def of(cls, rows: SeriesRows) -> Self:
        """From the training rows."""
        ratios = (
            (rows.outcome.clip(-CLIP, CLIP) - x) / rows.size for x in (rows.centre, rows.last)
        )
        first, second = (np.quantile(np.arcsinh(x), PROBABILITIES).tolist() for x in ratios)
        return cls(unconditional=first, last_value=second)

    def for_rows(self, rows: SeriesRows) -> tuple[Distributions, Distributions]:
        """The unconditional forecasts, and those from the last value."""
        shape = len(rows.size), len(PROBABILITIES)
        pairs = (self.unconditional, rows.centre), (self.last_value, rows.last)
        first, second = (
            Distributions.around(Scale(), np.broadcast_to(u, shape), rows.size, level)
            for u, level in pairs
        )
        return first, second


class Relative(NamedTuple):
    """The outcomes relative to their rows, and the scale of a model of those.

    Counts have been made continuous, so the fit takes the scale as not ``whole``.
    """

    y: Floats
    scale: Scale

    @classmethod
    def of(cls, rows: SeriesRows) -> Self:
        """From the training rows. A series may pass any bound that it has kept to, but for zero."""
        y = rows.outcome.clip(-CLIP, CLIP)
        if whole := rows.is_amount and Scale.of(y).whole:
            y = np.sinh(Scale(point_mass=0, whole=True).encode(y))
        y = ((y - rows.level) / rows.spread).clip(-CLIP, CLIP)
        return cls(y, Scale.about_zero(y, rows.is_amount, whole))


def surprises(scale: Scale, u: Floats, rows: SeriesRows) -> Floats:
    """The size of the log odds at which each outcome fell among its row's quantiles, or NaN."""
    relative = (rows.outcome - scale.whole / 2 - rows.level) / rows.spread
    beyond = survival_at(u, scale.transform(relative)[:, None])[:, 0].clip(1e-9, 1 - 1e-9)
    return np.where(np.isnan(relative), np.nan, abs(np.log(1 / beyond - 1)))


def placed(u: Floats, rows: SeriesRows) -> Floats:
    """The rows' quantiles with any stretch, and then their spreads and levels."""
    outputs = np.column_stack([u, rows.spread, rows.level])
    if rows.stretch is not None and (moved := rows.stretch != 1).any():
        wanted = LOG_ODDS + np.outer(rows.stretch[moved] - 1, _STRETCHED)
        outputs[moved, :-2] = quantiles_at(u[moved], 1 / (1 + np.exp(-wanted)))
    return outputs
