"""Options that say how to read a table and what its columns mean."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")

MOST_ENTRIES = 100_000
MAX_HORIZON = 1_000


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number, not true or false")
    return value


def _storable(marker: Any) -> Any:
    """A model file holds no integer past 64 bits. Its digits as text mark the same cells."""
    return str(marker) if isinstance(marker, int) and abs(marker) >= 2**63 else marker


def _few_markers(na: dict[str, Any]) -> dict[str, Any]:
    if sum(len(part) if isinstance(part, list) else 1 for part in na.values()) > MOST_ENTRIES:
        raise ValueError(f"it should have at most {MOST_ENTRIES:,} markers in all")
    return na


# A number may come as text, as in a query string, but not as a Boolean. This goes last in an
# annotation, so that the bounds before it are those of the JSON schema.
NUMERIC = BeforeValidator(_not_boolean)
Count = Annotated[int, Field(ge=1), NUMERIC]
Real = Annotated[float, NUMERIC]

# A list stops at its first fault, or else a long one could cost an error for each entry.
Few = Annotated[list[T], Field(max_length=MOST_ENTRIES, fail_fast=True)]
PerRow = Annotated[list[T], Field(fail_fast=True)]  # bounded as the table is, by the body's size
ByColumn = Annotated[dict[str, T], Field(max_length=MOST_ENTRIES)]

Label = bool | int | float | str
Positive = Label | Annotated[Few[Label], Field(min_length=1)]
TaskName = Literal["binary", "regression", "multiclass", "anomaly"]
Side = Literal["upper", "lower", "both", "none"]
Aggregate = Literal["last", "max", "sum"]
Sign = Annotated[Literal[1, -1], NUMERIC]
Marker = str | int | float
_GivenMarker = Annotated[Marker, AfterValidator(_storable), NUMERIC]
_MarkersByColumn = Annotated[
    ByColumn[Few[_GivenMarker] | _GivenMarker], AfterValidator(_few_markers)
]


@dataclass(frozen=True)
class OfTasks:
    """Marks an option that only the tasks of these names take."""

    names: tuple[TaskName, ...]


BINARY = OfTasks(("binary",))
REGRESSION = OfTasks(("regression",))
ANOMALY = OfTasks(("anomaly",))
FORECAST = OfTasks(("binary", "regression"))
SUPERVISED = OfTasks(("binary", "regression", "multiclass"))


class Options(BaseModel):
    """The base of every set of options: an unknown name is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class ReadOptions(Options):
    """How a file was saved."""

    columns: Few[str] | None = Field(
        None, description="Column names, for rows sent as arrays or a file with no header."
    )
    delimiter: str | None = Field(
        None, description="The separator of a text file: one character, `tab` or `space`."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, where the file leaves it ambiguous."
    )
    encoding: str | None = Field(
        None, description="The encoding of a text file that is not UTF-8, such as cp1252."
    )
    skip_rows: Annotated[int, Field(ge=0), NUMERIC] | None = Field(
        None, description="How many lines lie above the header."
    )
    header_rows: Annotated[int, Field(ge=1, le=30), NUMERIC] | None = Field(
        None, description="How many rows the header takes, with any of units."
    )
    row_names: bool | None = Field(
        None, description="Whether each line of a text file starts with a cell that has no header."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    na: Few[_GivenMarker] | _MarkersByColumn | None = Field(
        None, description='More spellings of "missing": a list, or a list for each column.'
    )


class LabelOptions(ReadOptions):
    """Where a table's labels are."""

    target: str | None = Field(None, description="The column that holds the labels.")
    bad_rows: Literal["error", "skip"] = Field(
        "error", description="Whether a line of the wrong length is an error or is left out."
    )


class ColumnOptions(LabelOptions):
    """What each column means to a fit."""

    target: Annotated[str | None, SUPERVISED] = Field(
        None, description="The column that holds the labels."
    )
    positive: Annotated[Positive | None, BINARY] = Field(
        None,
        description="The class, or classes, to give the probability of; else 1, yes or the rarer.",
    )
    features: Few[str] | None = Field(None, description="Use exactly these columns.")
    ignore: Few[str] | None = Field(None, description="Leave these columns out.")
    categorical: Few[str] | None = Field(
        None, description="Columns to read as categories, though they hold numbers."
    )
    tails: Side | ByColumn[Side] | None = Field(
        None,
        description="Which side is extreme, for all columns or each; by default the values tell.",
    )
    monotone: Annotated[ByColumn[Sign] | None, OfTasks(("binary", "regression"))] = Field(
        None, description="1 for a column whose growth must never lower the output; -1, raise it."
    )
    weights: str | PerRow[float] | None = Field(
        None, description="Sample weights: a column's name, or one number for each row."
    )
    groups: str | None = Field(
        None, description="A column that marks rows that belong together; by default a repeated id."
    )
    time: str | None = Field(
        None, description="The column of dates or numbers that orders the rows; by default dates."
    )
    limit: Annotated[str | None, REGRESSION] = Field(
        None, description="The column at which each row's target was cut off; by default inferred."
    )
    exposure: Annotated[str | None, REGRESSION] = Field(
        None, description="The column to which a row's expected target is proportional."
    )
    horizon: Annotated[Annotated[int, Field(ge=1, le=MAX_HORIZON), NUMERIC] | None, FORECAST] = (
        Field(None, description="Forecast the target this many steps after each row of a series.")
    )
    aggregate: Annotated[Aggregate | None, FORECAST] = Field(
        None,
        description="With `horizon`: the `last` step, as by default, or the `max` or `sum` of all.",
    )
    series: Annotated[str | None, FORECAST] = Field(
        None, description="With `horizon`: the column that tells several series apart."
    )
