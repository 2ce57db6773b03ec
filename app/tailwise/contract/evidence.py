"""What a fit found out about its model and its table. At run time these are plain dicts."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from ._reply import dict_of
from .backtest import Backtest
from .messages import Finding
from .overall import Interval as Interval, Overall
from .risk import Outcome as Outcome, TailRisk

TailShape = Literal["heavy", "light", "unclear", "irregular"]


class CandidateScore(TypedDict):
    """A candidate's held-out loss on the largest rows, and its weights in the extreme model."""

    name: str
    sees: str
    brier: float | None
    brier_interval: Interval
    weight: float
    outer_weight: NotRequired[float]


class KCurve(TypedDict):
    """The held-out loss for each k, all on the same n rows."""

    k: list[int]
    brier: list[float | None]
    brier_interval: list[Interval]
    plain_brier: float | None
    n: int


class ForestComparison(TypedDict):
    """The model beside an ordinary forest, on n of the largest rows."""

    outcome: Outcome
    n: int
    brier: float | None
    brier_interval: Interval
    forest_brier: float | None
    forest_brier_interval: Interval
    gain: float | None
    gain_interval: Interval


class Extrapolation(ForestComparison):
    """A trial that trains on the smaller rows, and scores the largest beside a forest."""

    verdict: str
    findings: list[Finding]
    n_train: int


class MonotoneCost(TypedDict):
    """The Brier score that the constraints add, on n held-out rows."""

    n: int
    brier: float | None
    unconstrained_brier: float | None
    cost: float | None
    cost_interval: Interval


class Monotone(MonotoneCost):
    """The cost of the monotone constraints on all rows, and on the largest."""

    verdict: str
    findings: list[Finding]
    extreme: MonotoneCost


class ColumnRanking(TypedDict):
    """Columns by their mean absolute contribution to n rows, the largest first."""

    n: int
    columns: list[str]
    mean_contribution: list[float]


class Importance(TypedDict):
    """The columns that move the answer most, in each region."""

    bulk: ColumnRanking
    extreme: ColumnRanking


class SurvivalCurve(TypedDict):
    """The share of rows beyond each distance x from a tail's origin."""

    x: list[float]
    survival: list[float]


class ColumnTail(TypedDict):
    """One side of a column, and its power law. ``own_index`` is the index before pooling."""

    column: str
    side: Literal["upper", "lower"]
    shape: TailShape
    tail_index: float
    own_index: float | None
    own_index_interval: Interval
    origin: float
    points: SurvivalCurve
    line: SurvivalCurve


class Directions(TypedDict):
    """Some extreme training rows: their shares in a few columns, their radius and their class.

    If those are not all the tail columns, each row's leading one is given too, with its share.
    """

    columns: list[str]
    angle: list[list[float]]
    leading_column: NotRequired[list[str]]
    leading_share: NotRequired[list[float]]
    radius: list[float]
    positive: NotRequired[list[bool]]
    class_index: NotRequired[list[int]]


class RadiusDependence(TypedDict):
    """The share of positives in bands of the largest rows, and whether it moves with the radius."""

    depends: bool | None
    verdict: str
    findings: list[Finding]
    radius: list[float]
    n: list[int]
    share: list[float | None]
    share_interval: list[Interval]


class CommonEvidence(TypedDict, total=False):
    """What every task's evidence has."""

    verdict: str
    findings: list[Finding]
    outcome: Outcome
    importance: Importance | None
    backtest: Annotated[dict[str, Any], dict_of(Backtest)] | None
    n_tail_columns: int
    tails: list[ColumnTail]
    directions: Directions


class BrierEvidence(CommonEvidence, total=False):
    """What the evidence of every classifier has."""

    forest: ForestComparison | None
    risk: Annotated[dict[str, Any], dict_of(TailRisk)] | None
    monotone: Monotone | None
    candidates: list[CandidateScore]
    k_curve: KCurve | None
    extrapolation: Extrapolation | None


class Evidence(BrierEvidence, total=False):
    """Whether a classifier is any good, what it leans on, and what the table's tails look like."""

    overall: Annotated[dict[str, Any], dict_of(Overall)] | None
    radius_dependence: RadiusDependence | None
    df_estimates: dict[str, dict[str, Any]]


def rounded(values: Iterable[float]) -> list[float]:
    """Six digits of figures that are only drawn."""
    return [float(f"{value:.6g}") for value in values]
