"""How good a model of several classes is: in a card, and from ``/evaluate``."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field

from ._reply import Reply, dict_of
from .evidence import BrierEvidence
from .messages import Finding
from .overall import Interval
from .risk import RegionRisk, TailRisk, VersionRisk
from .table_options import Label


class ByClass(Reply):
    """One entry for each class. Counts are of rows, and rates allow for any weights."""

    n_by_class: list[int]
    precision: list[float | None] = Field(
        description="Of the rows given to the class, the share that have it; null with none."
    )
    precision_interval: list[Interval]
    recall: list[float | None] = Field(
        description="Of the rows that have the class, the share given to it; null with none."
    )
    recall_interval: list[Interval]
    confusion: list[list[int]] = Field(
        description="For each true class, how many of its rows were given to each class."
    )


class ClassOverall(ByClass):
    """The whole model on all rows. Intervals are at 95%."""

    n: int
    classes: list[Label]
    base_rates: list[float] = Field(description="Each class's share of these rows.")
    training_base_rates: list[float]
    brier: float = Field(description="The squared errors of all classes together, from 0 to 2.")
    brier_interval: Interval
    skill: float | None = Field(
        description="1 − the Brier score / that of always answering the training base rates."
    )
    skill_interval: Interval
    has_skill: bool | None = Field(
        description="Whether that interval lies above zero; null if the rows are too few to tell."
    )
    error: float = Field(description="The share of rows that were given to a wrong class.")
    error_interval: Interval


class ClassRegion(ByClass, RegionRisk):
    """The losses in one region, and how each class fares there."""


class MulticlassEvidence(BrierEvidence, total=False):
    """Whether a model of several classes is any good."""

    overall: Annotated[dict[str, Any], dict_of(ClassOverall)] | None
    regions: dict[str, Annotated[dict[str, Any], dict_of(ClassRegion)]] | None


class ClassComparison(VersionRisk):
    """Another version on the same rows. ``gain`` is the Brier score that ours saves."""

    overall: ClassOverall


class MulticlassEvaluation(Reply, TailRisk):
    """A model of several classes: on all rows, in each region, and on ever larger rows."""

    task: Literal["multiclass"]
    model: str
    version: int
    n_rows: int = Field(description="The labelled rows that were scored.")
    verdict: str
    findings: list[Finding]
    classes: list[Label]
    overall: ClassOverall
    regions: dict[str, ClassRegion]
    against: ClassComparison | None
