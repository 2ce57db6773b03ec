"""How good a model of a numeric target is: in a card, and from ``/evaluate``."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ._reply import Reply, dict_of
from .backtest import Backtest
from .evidence import CommonEvidence, TailShape
from .messages import Finding, Notice
from .overall import Interval
from .risk import Outcome


class Coverage(Reply):
    """How often each quantile was exceeded. Shares allow for any weights."""

    quantiles: list[float]
    expected: list[float] = Field(description="The share of rows that should exceed it.")
    exceeded: list[float] = Field(description="The share that did.")
    exceeded_interval: list[Interval]
    reached: list[float] = Field(description="The same, with the rows that equal it.")
    holds: list[bool] = Field(description="False if either share is clearly and far off.")
    pinball: list[float]
    skill: list[float | None]


class QuantileFigures(Reply):
    """The model on n rows. Intervals are at 95%, and a figure is null if rows are too few."""

    n: int
    quantiles: list[float] = Field(description="Those that the pinball loss is the mean over.")
    pinball: float | None
    pinball_interval: Interval
    baseline_pinball: float | None = Field(description="That of the training target's quantiles.")
    skill: float | None = Field(description="1 − `pinball` / `baseline_pinball`.")
    skill_interval: Interval
    has_skill: bool | None = Field(
        description="Whether that interval lies above zero; null if the rows are too few to tell."
    )
    coverage: Coverage | None


class Totals(Reply):
    """The actual total beside the expected one, on n rows, with any weights averaging 1."""

    n: int
    actual: float
    expected: float
    ratio: float | None = Field(description="`actual` / `expected`.")
    ratio_interval: Interval = Field(description="At 95%.")
    balances: bool | None = Field(
        description="False if the ratio is clearly and far off 1; null if the rows cannot tell."
    )


class Balance(Totals):
    """The totals of the target, or of a layer of it, on all rows and by tenth."""

    layer: list[float] | None = Field(description="The attachment and the width.")
    tenths: list[Totals] = Field(description="By rising expected value. Tied rows stay together.")


class QuantileRegion(QuantileFigures):
    """The figures in one region, with the loss that the model saves on the bulk one's."""

    plain_pinball: float | None
    gain: float | None
    gain_interval: Interval


class TargetTail(TypedDict):
    """The power law of the n values above ``start``. An index with no upper bound has null."""

    shape: TailShape
    tail_index: float
    tail_index_interval: list[float | None]
    start: float
    n: int


class RegressionEvidence(CommonEvidence, total=False):
    """Whether a regressor is any good. The last four are a classifier's, with the pinball loss."""

    overall: Annotated[dict[str, Any], dict_of(QuantileFigures)] | None
    without_outliers: Annotated[dict[str, Any], dict_of(QuantileFigures)] | None
    regions: dict[str, Annotated[dict[str, Any], dict_of(QuantileRegion)]] | None
    target_tail: TargetTail | None
    balance: Annotated[dict[str, Any], dict_of(Balance)] | None
    layer_balances: list[Annotated[dict[str, Any], dict_of(Balance)]]
    monotone: dict[str, Any] | None
    extrapolation: dict[str, Any] | None
    candidates: list[dict[str, Any]]
    k_curve: dict[str, Any] | None


class QuantilePair(Reply):
    """Two versions on the same n rows. ``gain`` is the pinball loss that ours saves."""

    outcome: Outcome
    n: int
    pinball: float | None
    other_pinball: float | None
    gain: float | None
    gain_interval: Interval


class QuantileComparison(Reply):
    """Another version on the same rows."""

    version: int
    overall: QuantileFigures
    paired: dict[str, QuantilePair] = Field(
        description="On `all` rows, and on those that either version calls `extreme`."
    )
    better: int | None = Field(description="The better version; null if neither clearly is.")


class RegressionEvaluation(Reply):
    """A model of a numeric target, on all rows and in each region."""

    task: Literal["regression"]
    model: str
    version: int
    n_rows: int = Field(description="The rows with a target that were scored.")
    verdict: str
    findings: list[Finding]
    overall: QuantileFigures
    without_outliers: QuantileFigures | None = Field(
        None, description="The same without any rows that hold an outlier or are much of the loss."
    )
    regions: dict[str, QuantileRegion]
    target_tail: Annotated[dict[str, Any], dict_of(TargetTail)] | None
    balance: Balance | None = Field(description="Null if some row's tail has no mean.")
    layer_balances: list[Balance] = Field(description="One for each of `layers`.")
    backtest: Backtest | None = Field(None, description="For a series.")
    against: QuantileComparison | None
    warnings: list[str]
    notices: list[Notice]
