"""The shape of every reply: the OpenAPI document describes these, and the SDK returns them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tailwise._table_options import Label

if TYPE_CHECKING:
    import pandas

Interval = tuple[float, float] | None


class Reply(BaseModel):
    """Fields read as attributes or as keys. Those of a newer server are kept."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False, defer_build=True)

    def __getitem__(self, name: str) -> Any:
        return dict(self)[name]

    def to_dict(self) -> dict[str, Any]:
        """The reply as the server sent it."""
        return self.model_dump(mode="json", exclude_unset=True)


class Problem(Reply):
    """An error."""

    error: str = Field(description="A sentence that names the cause and the cure.")
    code: str = Field(description="A stable name for the kind of error.")


class StoredCard(Reply):
    """What a model file says of its model."""

    columns: list[str]
    classes: list[Label] = Field(min_length=2, max_length=2)
    positive: Label
    n_rows: int = Field(ge=0, lt=2**53)
    n_unlabelled: int = Field(description="Rows left out because they had no label.")
    skipped_lines: list[int] = Field(description="Lines left out by `bad_rows=skip`.")
    method: str
    k: int = Field(ge=0, lt=2**53)
    threshold: float = Field(description="A row is extreme when its radius is above this.")
    cutoff: float = Field(ge=0, le=1)
    expected_extreme_share: float = Field(description="The share of training rows above it.")
    options: dict[str, Any] = Field(description="The options that `like` reuses.")
    warnings: list[str]
    evidence: dict[str, Any] = Field(description="Whether the tail model helped.")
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
    method: str
    n_rows: int
    k: int
    verdict: str


class ModelSummary(Reply):
    """A model and its versions."""

    name: str
    live: int | None = Field(description="The version that answers by default.")
    versions: list[VersionSummary]


class ModelList(Reply):
    """Every model in the store."""

    models: list[ModelSummary]


class ModelDetail(Card, ModelSummary):
    """A version's card, with the model's other versions."""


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


class Prediction(Reply):
    """One entry in each array for each row, in row order."""

    model: str
    version: int
    positive: Label
    warnings: list[str]
    prediction: list[Label]
    probability: list[float] = Field(description="The probability of `positive`.")
    region: list[Literal["extreme", "bulk"]]
    radius: list[float]
    keep: dict[str, list[Any]] | None = None
    angle_columns: list[str] | None = None
    angle: list[list[float]] | None = None
    driver: list[str | None] | None = None
    beyond_training: list[bool] | None = None
    n_missing: list[int] | None = None

    def to_frame(self) -> pandas.DataFrame:
        """The rows as a pandas data frame, with the columns of the CSV reply."""
        import pandas

        from tailwise._score_columns import score_columns

        return pandas.DataFrame(score_columns(dict(self)))


class RegionRisk(Reply):
    """How the model and the plain model fare in one region."""

    n: int
    error: float | None
    error_interval: Interval
    brier: float | None
    brier_interval: Interval
    plain_error: float | None
    plain_error_interval: Interval
    plain_brier: float | None
    plain_brier_interval: Interval
    gain: float | None
    gain_interval: Interval
    misses: int | None
    false_alarms: int | None
    plain_misses: int | None
    plain_false_alarms: int | None


class _Curve(Reply):
    version: int
    error: list[float | None]
    error_interval: list[Interval]
    brier: list[float | None]
    brier_interval: list[Interval]
    gain: list[float | None] = Field(description="The Brier score saved by the evaluated version.")
    gain_interval: list[Interval]


class Comparison(_Curve):
    """Another version, on the rows that the evaluated one calls extreme and bulk."""

    regions: dict[str, dict[str, Any]]


class Evaluation(_Curve):
    """One entry in each array for each κ: the loss on that largest share of the extreme rows."""

    model: str
    cutoff: float
    n_rows: int
    kappa: list[float]
    n: list[int]
    plain_error: list[float | None]
    plain_error_interval: list[Interval]
    plain_brier: list[float | None]
    plain_brier_interval: list[Interval]
    regions: dict[str, RegionRisk]
    against: Comparison | None
    warnings: list[str]


class ColumnReport(Reply):
    """A column's type, and how a fit would use it."""

    name: str
    type: str
    use: str
    reason: str | None
    n_missing: int
    n_distinct: int
    values: list[Any] = Field(description="A few of its values.")


class Inspection(Reply):
    """A table's columns."""

    n_rows: int
    columns: list[ColumnReport]
    warnings: list[str]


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

    model_config = ConfigDict(serialize_by_alias=True)

    lambda_: float = Field(alias="lambda")
    angle: float | None = Field(description="Degrees from the max-margin direction.")
    converged: bool

    def __getitem__(self, name: str) -> Any:
        return super().__getitem__("lambda_" if name == "lambda" else name)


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
    warnings: list[str]
