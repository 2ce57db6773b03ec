"""The replies about a live model: its drift, its outcomes, and its performance."""

from typing import Any, Literal

from pydantic import Field

from ._reply import Reply
from .anomaly import AnomalyEvaluation
from .messages import Finding, Notice
from .multiclass import MulticlassEvaluation
from .regression import RegressionEvaluation
from .risk import Evaluation
from .table_options import Label


class Shares(Reply):
    """Shares of the rows, which add up to 1."""

    missing: float
    unseen: float = Field(description="In training, the share whose category no other row has.")
    bins: list[float]


class VariableDrift(Reply):
    """How far a column, the output or the region has moved."""

    name: str
    drifted: bool
    drift: float = Field(description="Above 1 if the change is both large and beyond chance.")
    where: list[Literal["missing", "unseen", "bulk", "tail"]] = Field(
        description="The parts that drifted."
    )
    edges: list[float] | None = Field(description="For a number: the values between its bins.")
    categories: list[Label | None] | None = Field(
        description="For a category: the one in each bin. Null stands for all the other known ones."
    )
    training_shares: Shares | None
    shares: Shares | None = Field(description="Null if no row was counted.")


class Drift(Reply):
    """The rows that a version has scored, beside its training rows."""

    model: str
    version: int
    since: str | None = Field(description="The first day that is counted, in UTC.")
    n_rows: int
    drifted: bool = Field(description="Whether any column, the output or the region has drifted.")
    verdict: str
    findings: list[Finding]
    columns: list[VariableDrift]
    output: VariableDrift | None = Field(description="Null if the version has no bins.")
    extreme: VariableDrift | None = Field(description="The shares of bulk and of extreme rows.")


class Outcomes(Reply):
    """What became of a table of outcomes. Each id counts once."""

    model: str
    n_rows: int = Field(description="The outcomes that were stored.")
    n_matched: int = Field(description="Those whose id has a recorded prediction.")
    n_unknown: int = Field(description="The others, which are kept in case one is made.")
    n_unlabelled: int = Field(description="Rows left out because they had no label.")
    warnings: list[str]
    notices: list[Notice]


class Month(Reply):
    """The predictions that were made in one month, in UTC."""

    month: str
    n_rows: int
    overall: dict[str, Any]
    verdict: str
    findings: list[Finding]


class Performance(Reply):
    """Recorded predictions that have outcomes. With any, it has an evaluation's fields as well."""

    model: str
    version: int
    n_rows: int = Field(description="The rows that were judged: with `against`, those of both.")
    n_outcomes: int = Field(description="All of this version's predictions that have outcomes.")
    verdict: str
    findings: list[Finding]
    held_out: dict[str, Any] | None = Field(description="The `overall` figures of the card.")
    months: list[Month]
    warnings: list[str]
    notices: list[Notice]


class BinaryPerformance(Performance, Evaluation):
    """The performance of a model of two classes."""


class RegressionPerformance(Performance, RegressionEvaluation):
    """The performance of a model of a number."""


class MulticlassPerformance(Performance, MulticlassEvaluation):
    """The performance of a model of several classes."""


class AnomalyPerformance(Performance, AnomalyEvaluation):
    """The performance of a detector."""


AnyPerformance = (
    Performance
    | BinaryPerformance
    | RegressionPerformance
    | MulticlassPerformance
    | AnomalyPerformance
)
