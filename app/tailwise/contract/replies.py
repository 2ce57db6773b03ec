"""Cards, jobs and diagnoses: OpenAPI describes these, and the SDK returns them."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ._reply import Reply as Reply, dict_of
from .anomaly import AnomalyEvaluation, AnomalyEvidence
from .evidence import Evidence
from .messages import Finding, Notice
from .multiclass import MulticlassEvaluation, MulticlassEvidence
from .options import MAX_CLASSES
from .regression import RegressionEvaluation, RegressionEvidence
from .risk import Evaluation
from .table_options import Label, Side

_AnyEvidence = Evidence | RegressionEvidence | MulticlassEvidence | AnomalyEvidence
AnyEvaluation = Evaluation | RegressionEvaluation | MulticlassEvaluation | AnomalyEvaluation


class Problem(Reply):
    """An error."""

    error: str = Field(description="A sentence that names the cause and the cure.")
    code: str = Field(description="A stable name for the kind of error.")


class Inferred(TypedDict, total=False):
    """The options that a fit chose."""

    positive: Label
    time: str
    groups: str
    ordered: bool
    limit: str
    tails: dict[str, Side]
    na: dict[str, list[int | float]]


class StoredCard(Reply):
    """What a model file says of its model."""

    task: str = Field("binary", description="What the model predicts.")
    columns: list[str] = Field(description="The columns that it takes, in order.")
    classes: list[Label] | None = Field(None, min_length=2, max_length=MAX_CLASSES)
    positive: Label | None = None
    n_rows: int = Field(ge=0, lt=2**53)
    n_unlabelled: int = Field(description="Rows left out because they had no label.")
    skipped_lines: list[int] = Field(description="Lines left out by `bad_rows=skip`.")
    method: str
    k: int = Field(ge=0, lt=2**53)
    threshold: float = Field(description="A row is extreme when its radius is above this.")
    cutoff: float | None = Field(None, ge=0, le=1)
    false_alarm_rate: float | None = Field(
        None, gt=0, lt=1, description="For anomalies: the share of normal rows that it flags."
    )
    expected_extreme_share: float = Field(description="The share of training rows above it.")
    history: int | None = Field(
        None, description="How many rows of a series, the latest included, determine a forecast."
    )
    step: str | None = Field(None, description="The time from one row of a series to the next.")
    periods: list[int] | None = Field(None, description="The steps in which a series repeats.")
    cycles: list[str] | None = Field(None, description="Which of day, week and year it follows.")
    options: dict[str, Any] = Field(description="The options that `like` reuses.")
    inferred: Inferred | None = Field(
        None, description="The part of `options` that the fit chose, because nobody stated it."
    )
    warnings: list[str]
    notices: list[Notice]
    evidence: Annotated[Evidence, dict_of(_AnyEvidence)] = Field(description="What the fit found.")
    fingerprint: str | None = Field(description="SHA-256 of the training numbers and labels.")
    libraries: dict[str, str]


class Card(StoredCard):
    """One version of a model."""

    model: str
    version: int
    created_at: str


class VersionSummary(Reply):
    """A version, in brief."""

    version: int
    created_at: str
    task: str
    target: str | None = Field(description="The column that it predicts, if that had a name.")
    positive: Label | None
    horizon: int | None
    aggregate: str | None
    method: str
    n_rows: int
    k: int
    verdict: str
    findings: list[Finding]


class ModelSummary(Reply):
    """A model and its versions."""

    name: str
    live: int | None = Field(description="The version that answers by default.")
    shadow: int | None = Field(None, description="The one that also scores recorded requests.")
    versions: list[VersionSummary]


class ModelList(Reply):
    """Every model in the store."""

    models: list[ModelSummary]


class ModelDetail(Card, ModelSummary):
    """A version's card, with the model's other versions."""


class ModelColumn(Reply):
    """A column that a version takes."""

    name: str
    type: Literal["number", "flag", "date", "category"]
    tail: Side = Field(description="Which side counts toward the radius.")
    unit: str = Field(description="The unit that its training cells stated, such as %, or none.")
    categories: list[str] = Field(description="The values that it tells apart, if a category.")
    typical: Label | None = Field(description="The training median, or the commonest category.")


class ModelColumns(Reply):
    """How a version uses the columns of its training table."""

    columns: list[ModelColumn]
    unused: list[str] = Field(description="The columns that were ignored or left out.")


class Job(Reply):
    """A fit that was accepted."""

    job: str = Field(description="The job's id.")
    model: str
    status: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float = Field(description="From 0 to 1.")
    stage: str
    created_at: str
    version: int | None
    card: Card | None = None
    error: str | None
    code: str | None
    error_status: int | None = Field(description="The HTTP status that goes with the error.")


class JobList(Reply):
    """The latest jobs, newest first, without their cards."""

    jobs: list[Job]


class ColumnReport(Reply):
    """A column's type, and how a fit would use it."""

    name: str
    type: str
    use: str
    reason: str | None
    n_missing: int
    n_distinct: int
    values: list[Any] = Field(description="A few of its values.")
    counts: list[int] = Field([], description="How many rows have each of those.")


class Inspection(Reply):
    """A table's columns."""

    n_rows: int
    columns: list[ColumnReport]
    inferred: Inferred = Field(description="What a first fit would choose, as on its card.")
    warnings: list[str]
    notices: list[Notice]


class LossRatio(Reply):
    """The curve ℓ(at)/ℓ(t), and what its limit says of the loss."""

    loss: str
    df: float | None
    a: float
    t: list[float]
    ratio: list[float | None]
    log_ratio: list[float | None]
    limit: float | None
    tail_index: float | None
    margin_maximising: bool | None = Field(description="Null when inconclusive.")
    vanishes_at: float | None = Field(description="The margin T at which the loss reaches zero.")
    estimated: bool = Field(description="Whether the tail was judged from values.")
    verdict: str
    findings: list[Finding]


class Hyperplane(Reply):
    """A unit direction, and the smallest margin that it leaves."""

    direction: list[float | None]
    intercept: float | None
    margin: float | None
    alpha: list[float | None] = Field(description="The weights of Proposition 1.")


class MaxMargin(Hyperplane):
    """The hyperplane with the widest margin."""

    support_vectors: list[int] = Field(description="Up to 1,000 of the rows on the margin.")
    n_support_vectors: int


class PathPoint(Hyperplane):
    """The normalised solution at one penalty weight."""

    lambda_: float = Field(alias="lambda")
    angle: float | None = Field(description="Degrees from the max-margin direction.")
    converged: bool


class MarginPath(Reply):
    """The regularised solutions as λ falls, beside the max-margin hyperplane."""

    loss: str
    df: float | None
    p: int
    columns: list[str]
    classes: list[Label] = Field(description="The negative class, then the positive one.")
    separable: bool
    max_margin: MaxMargin | None
    alpha_rows: list[int] = Field(description="The rows that each `alpha` refers to.")
    path: list[PathPoint]
    verdict: str
    findings: list[Finding]
    warnings: list[str]
    notices: list[Notice]
