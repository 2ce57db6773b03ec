"""Every option, with its type and default, for HTTP, the SDK and the command line."""

import math
import re
import reprlib
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import cache
from numbers import Number
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import AfterValidator, BeforeValidator, Field, StrictFloat, StrictInt, ValidationError

from .errors import InvalidInputError
from .table_options import (
    ANOMALY,
    BINARY,
    NUMERIC,
    REGRESSION,
    SUPERVISED,
    ColumnOptions,
    Count,
    Few,
    Label,
    LabelOptions,
    OfTasks,
    Options,
    PerRow,
    Positive,
    ReadOptions,
    Real,
    T,
    TaskName,
)

MODEL_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"

Version = Annotated[int, Field(ge=1, lt=2**31), NUMERIC]
Probability = Annotated[float, Field(ge=0, le=1), NUMERIC]
Format = Literal["json", "csv", "arrow"]
TASK_NAMES = get_args(TaskName)
MAX_CLASSES = 32
CUTOFF_OPTIONS = ("cutoff", "miss_cost", "false_alarm_rate")
# The first is a file, which a card only names.
BASE_OPTIONS = ("base_model", "base_positive", "base_missing")
FALSE_ALARM_RATE = 0.01
QUANTILES = (0.5, 0.9, 0.99)
LossName = Literal["exponential", "logistic", "hinge", "probit", "cauchy", "student_t"]

_Depth = Annotated[int, Field(ge=1, lt=2**31), NUMERIC]
_LeafSize = Annotated[int, Field(ge=1, lt=2**30), NUMERIC]
_Share = Annotated[float, Field(gt=0, le=1), NUMERIC]
_AboveZero = Annotated[float, Field(gt=0), NUMERIC]
_Rate = Annotated[float, Field(gt=0, lt=1), NUMERIC]
_Penalty = Annotated[float, Field(ge=0), NUMERIC]

# JSON has no NaN, so that is written as text.
_Missing = Annotated[
    Real | Literal["nan"], BeforeValidator(lambda v: "nan" if str(v).lower() == "nan" else v)
]

_LAYER_FORM = (
    "a layer is two numbers, attachment and width, with no thousands separators, as in "
    "500000,250000; for several, repeat the option or give a JSON list of pairs"
)
_FINITE_LAYER = "a layer's ends must be finite; for one with no top, give a very large width"

_brief = reprlib.Repr()  # which, unlike repr, does not spell out a long list first
_brief.maxstring = _brief.maxother = 80


class Forest(Options):
    """A random forest."""

    name: Literal["forest"]
    n_estimators: Count | None = None
    max_depth: _Depth | None = None
    min_samples_leaf: _LeafSize | None = None
    max_features: Literal["sqrt", "log2"] | _Share | None = None
    class_weight: Literal["balanced"] | None = None


class Knn(Options):
    """Nearest neighbours."""

    name: Literal["knn"]
    n_neighbors: Count | None = None


class Boosting(Options):
    """Histogram gradient boosting."""

    name: Literal["boosting"]
    max_iter: Count | None = None
    learning_rate: _Share | None = None
    max_leaf_nodes: Annotated[int, Field(ge=2, le=4096), NUMERIC] | None = None
    max_depth: _Depth | None = None
    min_samples_leaf: _LeafSize | None = None
    l2_regularization: _Penalty | None = None
    class_weight: Literal["balanced"] | None = None


class Margin(Options):
    """A linear classifier under one of the six losses."""

    name: Literal["margin"]
    loss: LossName | None = None
    df: _AboveZero | Literal["auto"] | None = None
    penalty: Literal["l1", "l2"] | None = None
    alpha: _Penalty | None = None
    fit_intercept: bool | None = None


def _named(learner: Any) -> Any:
    return {"name": learner} if isinstance(learner, str) else learner


def _as_list(numbers: Any) -> Any:
    return [numbers] if isinstance(numbers, int | float) else numbers


def _split_at_commas(texts: Any) -> Any:
    """In "0.5,0.99" a comma can mean nothing else, as it could in a level such as "9,000"."""
    is_text = isinstance(texts, list) and len(texts) == 1 and isinstance(texts[0], str)
    return texts[0].split(",") if is_text else texts


def _as_pairs(layers: Any) -> Any:
    is_flat = isinstance(layers, list | tuple) and layers and isinstance(layers[0], Number)
    return [layers] if is_flat or isinstance(layers, str) else layers


def _split_layer(layer: Any) -> Any:
    """In "500,000" the comma separates thousands, as the zero after it shows."""
    if isinstance(layer, str) and re.search(r",0\d", layer):
        raise ValueError(_LAYER_FORM)
    return layer.split(",", 2) if isinstance(layer, str) else layer


def _with_width(layer: list[float]) -> list[float]:
    if layer[1] <= 0:
        raise ValueError("a layer is an attachment and then a width, which must be above 0")
    if math.isinf(sum(layer)):
        raise ValueError(_FINITE_LAYER)
    return layer


def _nan_as_null(labels: Any) -> Any:
    return [x if x == x else None for x in labels] if isinstance(labels, list) else labels


def _count_or_share(k: Any) -> Any:
    """Read k from text so that "1" is a count and "1.0" a share, as in JSON."""
    if isinstance(k, str) and k != "cv":
        try:
            return int(k) if k.isdecimal() else float(k)
        except ValueError:
            raise ValueError('it is a count of rows, a share of them, or "cv"') from None
    return k


def _as_moment(value: Any) -> datetime:
    """A number is refused, since it might be meant as a count of days."""
    try:
        found = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value)
    except (TypeError, ValueError):
        raise ValueError("it is a day or a time, as in 2027-01-31 or 2027-01-31T08:00Z") from None
    return found if found.tzinfo else found.replace(tzinfo=UTC)


_Moment = Annotated[datetime, BeforeValidator(_as_moment, json_schema_input_type=str)]
_Parameters = Annotated[Forest | Knn | Boosting | Margin, Field(discriminator="name")]
Learner = Annotated[
    _Parameters,
    BeforeValidator(
        _named, json_schema_input_type=Literal["forest", "knn", "boosting", "margin"] | _Parameters
    ),
]
K = Annotated[
    Annotated[StrictInt, Field(ge=1)] | Annotated[StrictFloat, Field(gt=0, le=1)] | Literal["cv"],
    BeforeValidator(_count_or_share),
]
_Numbers = Annotated[
    list[T], Field(min_length=1, max_length=1000, fail_fast=True), BeforeValidator(_as_list)
]

_Quantiles = Annotated[_Numbers[_Rate], BeforeValidator(_split_at_commas)]
_Layer = Annotated[
    list[Real],
    Field(min_length=2, max_length=2),
    BeforeValidator(_split_layer),
    AfterValidator(_with_width),
]
_Layers = Annotated[_Numbers[_Layer], BeforeValidator(_as_pairs)]
# False is the same as unset, so a model of any task takes it.
_Switch = Annotated[bool | None, AfterValidator(lambda is_on: is_on or None)]
_Ordered = Annotated[
    bool | None,
    Field(description="Whether the rows' order in time matters; by default the table tells."),
]
_LabelList = Annotated[
    PerRow[Label | None] | None,
    BeforeValidator(_nan_as_null),
    Field(description="One label for each row, in place of `target`."),
]


class _Task(Options):
    task: TaskName = Field(
        "binary",
        description="What to predict: two classes, a number, several classes, or anomalies.",
    )


class _Labels(Options):
    labels: _LabelList = None


class _Promote(Options):
    promote: bool | None = Field(
        None, description="Make the new version live; true unless the server is set otherwise."
    )


class ModelName(Options):
    """A name that is safe in a path, a URL and a header."""

    model: str = Field("default", pattern=MODEL_NAME, description="The model's name.")


class _Version(Options):
    version: Version | None = Field(None, description="Which version; the live one by default.")


class _Decisions(_Version):
    cutoff: Annotated[Probability | None, BINARY] = Field(
        None, description="Predict the positive class above this; the card's by default."
    )
    quantiles: Annotated[_Quantiles | None, REGRESSION] = Field(
        None, description="For regression: probabilities; 0.5, 0.9 and 0.99 by default."
    )
    layers: Annotated[_Layers | None, REGRESSION] = Field(
        None,
        description="For regression: pairs of attachment and width, to get each one's cost. As "
        "text, a pair is `500000,250000`.",
    )
    false_alarm_rate: Annotated[_Rate | None, ANOMALY] = Field(
        None, description="For anomalies: the share of normal rows to flag; the card's by default."
    )


class MethodOptions(Options):
    """The arguments of the estimators."""

    method: Literal["auto", "angular"] = Field(
        "auto", description="`angular` is the paper's Algorithm 1; `auto` blends it with others."
    )
    k: K | None = Field(None, description="How many rows are extreme: a count, a share or `cv`.")
    norm: Literal["l1", "l2", "max"] = Field("l1", description="The norm that gives the radius.")
    extreme: Annotated[Learner | None, SUPERVISED] = Field(
        None, description="The learner for extreme rows."
    )
    bulk: Annotated[Learner | None, SUPERVISED] = Field(
        None, description="The learner for the other rows."
    )
    base_positive: Annotated[Label | None, BINARY] = Field(
        None, description="The label whose probability the base model gives."
    )
    base_missing: Annotated[_Missing | None, OfTasks(("binary", "regression"))] = Field(
        None,
        description="The value that an XGBoost base model takes as missing: 0 if it learnt from a "
        "sparse matrix, or `nan` if every number is a value.",
    )
    seed: Annotated[int, Field(ge=0, lt=2**32), NUMERIC] = Field(
        0, description="The same seed gives the same model."
    )
    ordered: _Ordered = None
    cutoff: Annotated[Probability, BINARY] = Field(
        0.5, description="Predict the positive class above this."
    )
    miss_cost: Annotated[_AboveZero | None, BINARY] = Field(
        None, description="Choose the cutoff, given that a miss costs this many false alarms."
    )
    false_alarm_rate: Annotated[_Rate | None, OfTasks(("binary", "anomaly"))] = Field(
        None, description="The share of negative, or normal, rows that may raise an alarm."
    )
    layers: Annotated[_Layers | None, REGRESSION] = Field(
        None, description="Pairs of attachment and width, whose total costs the card checks."
    )


class FitOptions(_Task, _Promote, ColumnOptions, MethodOptions, _Labels, ModelName):
    """Options of ``POST /fit``."""

    labels: Annotated[_LabelList, SUPERVISED] = None
    wait: bool = Field(True, description="Answer with the card, or at once with a job.")
    like: Version | Literal["live"] | None = Field(
        None, description="A version, or `live`, whose options to reuse."
    )


class PredictOptions(ReadOptions, _Decisions, ModelName):
    """Options of ``POST /predict``."""

    levels: Annotated[_Numbers[Real] | None, REGRESSION] = Field(
        None, description="For regression: values, to get the probability of exceeding each."
    )
    mean: Annotated[_Switch, REGRESSION] = Field(
        None, description="For regression: add each row's expected value."
    )
    shortfalls: Annotated[_Quantiles | None, REGRESSION] = Field(
        None, description="For regression: probabilities, to get the mean beyond each quantile."
    )
    explain: bool = Field(False, description="Add each row's angle and its rarest column.")
    reasons: bool = Field(False, description="Add each column's contribution to each answer.")
    keep: Few[str] | None = Field(None, description="Columns to carry through, such as ids.")
    id: str | None = Field(
        None, description="A column of ids to record the predictions under, for later outcomes."
    )
    drift: bool = Field(True, description="Count the rows for drift; false for made-up rows.")
    format: Format | None = Field(
        None, description="The reply's format; by default what `Accept` asks for, or else JSON."
    )

    def count_numbers(self) -> int:
        """How many numbers a task's options, such as `quantiles`, ask of each row."""
        lists = self.quantiles, self.levels, self.layers, self.shortfalls
        return bool(self.mean) + sum([len(each) for each in lists if each])


class _Targets(LabelOptions, _Labels):
    positive: Annotated[Positive | None, ANOMALY] = Field(
        None, description="For anomalies: the label, or labels, that mark one."
    )


class EvaluateOptions(_Targets, _Decisions, ModelName):
    """Options of ``POST /evaluate``."""

    against: Version | Literal["live"] | None = Field(
        None, description="Another version, or `live`, to score on the same rows."
    )
    weights: str | PerRow[float] | None = Field(
        None, description="A column's name, or a number for each row; by default the fit's column."
    )
    groups: str | None = Field(
        None, description="A column that marks rows that belong together; by default the fit's."
    )
    time: str | None = Field(
        None,
        description="The column of dates or numbers that orders the rows; by default the fit's.",
    )
    ordered: bool | None = Field(
        None, description="Whether the rows' order in time matters; by default as in the fit."
    )


class InspectOptions(_Task, ColumnOptions):
    """Options of ``POST /inspect``."""

    ordered: _Ordered = None


class _Loss(Options):
    loss: LossName | None = Field(None, description="One of the six losses; logistic by default.")
    df: _AboveZero | None = Field(None, description="Degrees of freedom, for `student_t`.")


class LossRatioOptions(_Loss):
    """Options of ``/loss-ratio``."""

    a: _AboveZero = Field(0.5, description="The factor in ℓ(at)/ℓ(t).")
    t: Few[Real] | None = Field(None, description="Margins to evaluate at; a grid by default.")
    values: Few[Real] | None = Field(None, description="Your own loss, tabulated at `t`.")
    model: str | None = Field(
        None, pattern=MODEL_NAME, description="A model whose margin learner gives the loss."
    )
    version: Version | None = Field(None, description="Its version; the live one by default.")


class MarginPathOptions(LabelOptions, _Labels, _Loss):
    """Options of ``POST /margin-path``."""

    positive: Positive | None = Field(None, description="The classes on the positive side.")
    features: Few[str] | None = Field(None, description="Use exactly these columns.")
    ignore: Few[str] | None = Field(None, description="Leave these columns out.")
    p: Annotated[int, Field(ge=1, le=2), NUMERIC] = Field(
        2, description="The norm of the penalty and of the margin."
    )
    lambdas: Few[Real] | None = Field(
        None, max_length=200, description="Penalty weights; a grid down to 1e-100 by default."
    )
    intercept: bool = Field(True, description="Fit an intercept.")


class ReturnLevelOptions(LabelOptions):
    """Options of ``POST /return-levels``."""

    target: str | None = Field(
        None, description="The column of values; by default the one column of numbers."
    )
    time: str | None = Field(
        None, description="The column of dates or years; by default the one that there is."
    )
    per_year: Annotated[float, Field(ge=1e-6, le=1e12), NUMERIC] | None = Field(
        None, description="How many rows make a year, for a table with no dates."
    )
    maxima: bool | None = Field(
        None, description="Fit each year's largest value; by default if there is one row a year."
    )
    periods: _Numbers[Annotated[float, Field(gt=0, le=1e9), NUMERIC]] | None = Field(
        None, description="Return periods in years; 2, 5, 10, 20, 50 and 100 by default."
    )
    levels: _Numbers[Real] | None = Field(
        None, description="Values, to get the return period of each."
    )
    threshold: Annotated[float, Field(ge=-1e100, le=1e100), NUMERIC] | None = Field(
        None, description="The level beyond which a value is part of an event; by default chosen."
    )
    separation: Annotated[int, Field(ge=0, lt=2**53), NUMERIC] | None = Field(
        None,
        description="How many steps short of the threshold end an event, or 0 to count each "
        "value; by default chosen.",
    )
    tails: Literal["upper", "lower"] = Field("upper", description="Which side is extreme.")


class PromoteOptions(Options):
    """Options of ``POST /models/{name}/promote``."""

    version: Version = Field(description="The version to make live.")


class DriftOptions(_Version):
    """Options of ``GET /models/{name}/drift``."""

    since: _Moment | None = Field(
        None, description="The first day, in UTC; by default the latest days that hold 2,000 rows."
    )


class OutcomeOptions(_Targets):
    """Options of ``POST /models/{name}/outcomes``."""

    id: str = Field(description="The column of the ids that the predictions were recorded under.")
    version: Version | None = Field(
        None, description="The version that checks the labels; the live one by default."
    )


class PerformanceOptions(_Decisions):
    """Options of ``GET /models/{name}/performance``."""

    since: _Moment | None = Field(
        None, description="Judge only the predictions made from this day or time on, in UTC."
    )
    against: Version | Literal["live", "none"] | None = Field(
        None, description="A version to compare with, `live` or `none`; by default the shadow."
    )


class ShadowOptions(Options):
    """Options of ``PUT /models/{name}/shadow``."""

    version: Version = Field(description="The version to score recorded requests with as well.")


class UploadOptions(_Promote):
    """Options of ``POST /models/{name}/versions``."""


class DeleteOptions(Options):
    """Options of ``DELETE /models/{name}``."""

    force: bool = Field(False, description="Delete the model even though a version is live.")


OptionsT = TypeVar("OptionsT", bound=Options)


def parse(kind: type[OptionsT], given: Mapping[str, Any]) -> OptionsT:
    """Validate options, or name the one at fault."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        problems = error.errors(include_url=False)
    name, *inner = problems[0]["loc"] or ("options",)
    if name == "base_model":
        raise InvalidInputError(
            "base_model is a file in a form sent to /fit, beside the table, as with "
            "`curl -F file=@table.csv -F base_model=@model.txt`.",
            "invalid_option",
        )
    if problems[0]["type"] == "extra_forbidden" and not inner:
        known = ", ".join(sorted(kind.model_fields))
        raise InvalidInputError(
            f"There is no option {name!r:.80}; the options are {known}.", "unknown_option"
        )
    if name not in given:
        raise InvalidInputError(f"The option {name!r} is required.", "invalid_option")
    # A union reports once for each of its members.
    reasons = dict.fromkeys(_reason(problem) for problem in problems if name in problem["loc"][:1])
    value, why = _brief.repr(given[str(name)]), "; or ".join(list(reasons)[:4])
    raise InvalidInputError(f"{name}={value:.80} is not valid: {why}.", "invalid_option")


@cache
def task_options(kind: type[Options]) -> dict[str, tuple[str, ...]]:
    """The options that not every task takes, each with the tasks that do."""
    found: dict[str, tuple[str, ...]] = {
        name: mark.names
        for name, field in kind.model_fields.items()
        for mark in field.metadata
        if isinstance(mark, OfTasks)
    }
    # A base model is a file, so it has no field.
    return found | ({"base_model": found["base_missing"]} if "base_missing" in found else {})


@cache
def foreign_options(task: str, kind: type[Options] = FitOptions) -> dict[str, str]:
    """The options that this task does not take, each with the first task that does."""
    return {name: tasks[0] for name, tasks in task_options(kind).items() if task not in tasks}


def require_own_options(
    task: str, given: Collection[str], kind: type[Options] = FitOptions
) -> None:
    """Refuse an option of another task."""
    for name, other in foreign_options(task, kind).items():
        if name in given:
            cure = f'leave it out, or fit with task="{other}"'
            if task in task_options(FitOptions).get(name, ()):
                cure = "it takes that in /fit alone"
            elif name == "target":
                cure = "it learns from no labels, so name their column in `ignore`"
            raise InvalidInputError(
                f'`{name}` is an option of task="{other}", and this model has task="{task}"; '
                f"{cure}.",
                "invalid_option",
            )


def require_one_cutoff(given: Sequence[str]) -> None:
    """Refuse more than one of ``CUTOFF_OPTIONS``."""
    if len(given) > 1:
        raise InvalidInputError(
            f"{' and '.join(given)} each set the cutoff; give only one of them.", "invalid_option"
        )


def _reason(problem: Mapping[str, Any]) -> str:
    match problem["type"], problem["loc"]:
        case "string_pattern_mismatch", _:
            return "a name is up to 64 letters, digits, '_', '.' or '-', and starts with no sign"
        case "union_tag_invalid" | "union_tag_not_found", _:
            return "the learners are forest, knn, boosting and margin"
        case "list_type", ("labels",):
            return "it has one label for each row; to name a column, use `target`"
        case "string_type", ("groups" | "time" | "limit" | "exposure" | "series" as name,):
            return f"it names a column, so add the {name} to the table"
        case "float_parsing", ("quantiles" | "levels" | "shortfalls" | "periods", _):
            return "it should be a number; for several, repeat the option or give a JSON list"
        case "less_than" | "greater_than", ("quantiles" | "shortfalls", _):
            return "a quantile is a probability strictly between 0 and 1, such as 0.99"
        case "finite_number", ("layers", *_):
            return _FINITE_LAYER
        case kind, ("layers", _, *_) if kind != "value_error":
            return _LAYER_FORM
        case "extra_forbidden", (_, learner, parameter):
            return f"{learner} has no parameter {parameter!r:.80}"
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    is_parameter = problem["loc"][0] in ("extreme", "bulk") and len(problem["loc"]) > 2
    return message.replace("it", str(problem["loc"][2]), 1) if is_parameter else message
