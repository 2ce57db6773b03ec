"""Options that say how to read a table and what its columns mean."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Label = bool | int | float | str
Positive = Label | Annotated[list[Label], Field(min_length=1)]
Side = Literal["upper", "lower", "both", "none"]
Marker = str | int | float


class Options(BaseModel):
    """The base of every set of options: an unknown name is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class ReadOptions(Options):
    """How a file was saved."""

    columns: list[str] | None = Field(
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
    skip_rows: int | None = Field(None, ge=0, description="How many lines lie above the header.")
    header_rows: int | None = Field(
        None, ge=1, le=30, description="How many rows the header takes, with any of units."
    )
    row_names: bool | None = Field(
        None, description="Whether each line of a text file starts with a cell that has no header."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    na: list[Marker] | dict[str, list[Marker] | Marker] | None = Field(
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

    positive: Positive | None = Field(
        None,
        description="The class, or classes, that probabilities refer to; by default the later.",
    )
    features: list[str] | None = Field(None, description="Use exactly these columns.")
    ignore: list[str] | None = Field(None, description="Leave these columns out.")
    categorical: list[str] | None = Field(
        None, description="Columns to read as categories, though they hold numbers."
    )
    tails: Side | dict[str, Side] | None = Field(
        None, description="Which side is extreme, for all columns or for each; upper by default."
    )
    weights: str | list[float] | None = Field(
        None, description="Sample weights: a column's name, or one number for each row."
    )
    groups: str | None = Field(
        None, description="A column whose equal values mark rows that belong together."
    )
