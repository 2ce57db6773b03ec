"""How the forecasts of a series fared: in a card, and from ``/evaluate``."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from ._reply import Reply
from .overall import Interval


class Exceptions(Reply):
    """The outcomes beyond one quantile. The tests take only forecasts that do not overlap."""

    quantile: float
    side: Literal["above", "below"]
    observed: int
    expected: float = Field(description="It allows for outcomes that can equal the quantile.")
    kupiec_p_value: float | None = Field(description="Small if the count is not as expected.")
    christoffersen_p_value: float | None = Field(description="Small if they come in runs.")
    shortfall: float | None = Field(description="The mean outcome of the exceptions.")
    predicted_shortfall: float | None = Field(description="What the model expected of those.")


class RecentForecasts(Reply):
    """The latest forecasts of the series that has the most, for a plot."""

    series: str | None
    forecast_time: list[str] | list[int] | list[float]
    outcome: list[float]
    quantiles: list[float] | None = None
    quantile_values: list[list[float]] | None = None
    probability: list[float] | None = None


class Backtest(Reply):
    """n forecasts beside their outcomes. With several series, each counts in its own unit."""

    n: int
    n_series: int
    exceptions: list[Exceptions] = Field(description="Empty for two classes.")
    skill: float | None = Field(description="Over the unconditional quantiles, or the base rate.")
    skill_interval: Interval
    skill_over_last_value: float | None = Field(
        description="Over the last value with its usual errors."
    )
    skill_over_last_value_interval: Interval
    recent: RecentForecasts | None = Field(description="Null on a card that a read key fetched.")
