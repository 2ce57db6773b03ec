"""What is known of an anomaly detector: in a card, and from ``/evaluate``."""

from __future__ import annotations

from typing import Literal

from pydantic import Field
from typing_extensions import TypedDict

from ._reply import Reply
from .evidence import CommonEvidence
from .messages import Finding, Notice
from .overall import Alarms, Interval


class ColumnGroup(TypedDict):
    """Columns that are large together, each on its side, in n of the extreme training rows."""

    columns: list[str]
    sides: list[Literal["upper", "lower"]]
    share: float
    n: int


class Thresholds(TypedDict):
    """For each rate, the score above which a row is flagged."""

    false_alarm_rate: list[float]
    score: list[float]


class AnomalyEvidence(CommonEvidence, total=False):
    """How many training rows a detector keeps and was calibrated on, and what its extremes are."""

    n_kept: int
    n_held_out: int
    thresholds: Thresholds
    column_groups: list[ColumnGroup]


class Detection(Alarms):
    """A detector on n rows, of which the positive ones are anomalies. Intervals are at 95%."""

    base_rate: float | None = Field(description="The share of these rows that are anomalies.")


class DetectionComparison(Reply):
    """Another version on the same rows. ``gain`` is the average precision that ours adds."""

    version: int
    false_alarm_rate: float
    overall: Detection
    gain: float | None
    gain_interval: Interval
    better: int | None = Field(description="The better version; null if neither clearly is.")


class AnomalyEvaluation(Reply):
    """A detector on labelled rows: on all of them, and in each region."""

    task: Literal["anomaly"]
    model: str
    version: int
    n_rows: int = Field(description="The labelled rows that were scored.")
    verdict: str
    findings: list[Finding]
    false_alarm_rate: float = Field(description="The rate that was asked for.")
    overall: Detection
    regions: dict[str, Detection]
    against: DetectionComparison | None
    warnings: list[str]
    notices: list[Notice]
