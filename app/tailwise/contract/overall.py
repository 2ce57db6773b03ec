"""The whole model on all rows: in a card, and from ``/evaluate``."""

from __future__ import annotations

from pydantic import Field

from ._reply import Reply

Interval = list[float] | None


class Calibration(Reply):
    """Rows in bins of their probability. A bin with no rows is left out."""

    n: list[int]
    probability: list[float] = Field(description="The mean probability.")
    rate: list[float] = Field(description="The share of positive rows.")
    rate_interval: list[Interval]


class Cutoffs(Reply):
    """What each cutoff would give. Counts are of rows, and rates allow for any weights."""

    cutoff: list[float]
    misses: list[int]
    false_alarms: list[int]
    precision: list[float | None]
    recall: list[float | None]
    false_alarm_rate: list[float | None]


class Alarms(Reply):
    """How well n rows are ranked, and what the alarms among them catch."""

    n: int
    n_positive: int
    roc_auc: float | None
    roc_auc_interval: Interval
    average_precision: float | None
    average_precision_interval: Interval
    precision: float | None = Field(description="The share of alarms that are positive rows.")
    precision_interval: Interval
    recall: float | None = Field(description="The share of positive rows that raise an alarm.")
    recall_interval: Interval
    false_alarm_rate: float | None = Field(description="The share of negative rows that do.")
    false_alarm_rate_interval: Interval
    misses: int
    false_alarms: int


class Overall(Alarms):
    """Intervals are at 95%. A figure is null where a class has too few rows for it."""

    base_rate: float = Field(description="The share of these rows that are positive.")
    training_base_rate: float | None = Field(description="Null if the model does not record it.")
    mean_probability: float
    brier: float
    brier_interval: Interval
    skill: float | None = Field(
        description="1 − the Brier score / that of always answering the training base rate."
    )
    skill_interval: Interval
    has_skill: bool | None = Field(
        description="Whether that interval lies above zero; null if the rows are too few to tell."
    )
    cutoff: float = Field(description="The one that the alarms refer to.")
    calibration: Calibration
    cutoffs: Cutoffs
