"""The reply of ``/return-levels``. Every interval is of 95%, with null for an infinite end."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from ._reply import Reply
from .messages import Finding, Notice


class ThresholdEstimates(Reply):
    """The fit at one threshold. Above a sound threshold, the shape and the level stay steady."""

    threshold: float
    n_events: int
    mean_excess: float
    scale: float
    shape: float
    shape_interval: list[float]
    return_level: float | None = Field(description="That of the longest period.")
    return_level_interval: list[float | None] | None
    anderson_darling: float = Field(description="The fit is poor above 1.5.")


class ObservedLevels(Reply):
    """Up to 500 of the most extreme events, beside the law's levels for the same periods."""

    periods: list[float] = Field(description="From each event's rank.")
    levels: list[float]
    fitted: list[float | None]


class LevelCurve(Reply):
    """The law's levels on a grid of periods, for a plot."""

    periods: list[float]
    levels: list[float | None]
    intervals: list[list[float | None]]


class LevelDiagnostics(Reply):
    """What shows whether the threshold and the law are sound."""

    by_threshold: list[ThresholdEstimates] = Field(description="Empty for yearly maxima.")
    observed: ObservedLevels
    curve: LevelCurve


class ReturnLevels(Reply):
    """The level of each period and the period of each level, with 95% intervals."""

    target: str
    tails: Literal["upper", "lower"]
    record: Literal["series", "events", "maxima"] = Field(
        description="What the rows were taken as."
    )
    years: float = Field(description="The time observed.")
    period_definition: Literal["mean_recurrence", "annual_probability"] = Field(
        description="The mean time between events past a level, or 1 over the chance in a year."
    )
    periods: list[float]
    return_levels: list[float | None] = Field(description="One for each of `periods`.")
    return_level_intervals: list[list[float | None] | None]
    levels: list[float]
    return_periods: list[float | None] = Field(description="One for each of `levels`.")
    return_period_intervals: list[list[float | None] | None]
    threshold: float | None
    separation: int | None = Field(
        description="The steps short of the threshold that end an event."
    )
    step: str | None = Field(description="The length of such a step.")
    n_events: int
    location: float | None = Field(description="For yearly maxima.")
    scale: float
    shape: float = Field(description="ξ, which is positive for a heavy tail.")
    shape_interval: list[float]
    diagnostics: LevelDiagnostics
    verdict: str
    findings: list[Finding]
    warnings: list[str]
    notices: list[Notice]
