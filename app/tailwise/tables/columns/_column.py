"""What one input column means to a model, and how its cells become numbers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict, Field, model_validator

from tailwise.contract.errors import listed, shown
from tailwise.contract.table_options import Marker, Side

from .._arrays import Cells, Floats, is_number, matches, to_floats, without
from .._table import Table
from ._levels import key_of, read_levels
from ._missing import NO_NUMBER
from ._numbers import is_missing, read_numbers, tidied

MAX_CATEGORIES = 64
ISO_DATE = r"\d{4}-\d\d-\d\d([t ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?)?(z|[+-]\d\d(:?\d\d)?)?"

_FLAGS = {"1": 1.0, "yes": 1.0, "y": 1.0, "t": 1.0, "0": 0.0, "no": 0.0, "n": 0.0, "f": 0.0}


class Column(BaseModel):
    """A number, flag or date gives one feature; a category gives one for each of its values."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str
    kind: Literal["number", "flag", "date", "category"] = "number"
    tail: Side = "none"
    na: list[Marker] = []
    categories: list[str] = Field(default=[], max_length=MAX_CATEGORIES)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if bool(self.categories) != (self.kind == "category"):
            raise ValueError("a column has categories if and only if it is a category")
        if len(self.positions) != len(self.categories):
            raise ValueError("a category is repeated")
        if self.kind in ("flag", "category") and self.tail != "none":
            raise ValueError("flags and categories have no tail")
        return self

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each category's feature, by its key."""
        return {key_of(category): k for k, category in enumerate(self.categories)}

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.name}={category}" for category in self.categories] or [self.name]

    def read(self, table: Table, j: int, na: Sequence[Marker], warnings: list[str]) -> Floats:
        """Column j as numbers. For a category, these are positions, with -1 for any other value."""
        markers = [*self.na, *na]
        if self.kind == "category":
            return self._read_positions(table, j, markers, warnings)
        if self.kind == "date":
            return _read_days(table, j, markers)
        if self.kind == "flag" and not is_number(table.columns[j]):
            return _read_flags(table, j, markers)
        return read_numbers(table, j, markers)

    def fill(self, X: Floats, start: int, values: Floats) -> int:
        """Write what ``read`` gave into X from this feature on, and return the next feature."""
        if not self.categories:
            X[:, start] = values
            return start + 1
        end = start + len(self.categories)
        X[:, start:end] = values[:, None] == np.arange(len(self.categories))
        return end

    def _read_positions(
        self, table: Table, j: int, markers: list[Marker], warnings: list[str]
    ) -> Floats:
        levels = read_levels(table.written(j), markers)
        unseen = [
            spelling
            for key, spelling in zip(levels.keys, levels.spellings, strict=True)
            if key not in self.positions and key not in NO_NUMBER
        ]
        if unseen:
            rare = " or rare" if len(self.categories) == MAX_CATEGORIES else ""
            warnings.append(
                f"Column {shown(self.name)} has categories that were unseen{rare} in training, "
                f"and count as none of the known ones: {listed(unseen, 5)}."
            )
        positions = [self.positions.get(key, -1) for key in levels.keys]
        return np.array([*positions, -1], np.float64)[levels.codes]


def _read_flags(table: Table, j: int, markers: list[Marker]) -> Floats:
    if table.columns[j].type == pa.bool_() and not markers:
        return to_floats(table.columns[j])
    levels = read_levels(table.written(j), [*markers, *NO_NUMBER])
    unknown = set(levels.keys) - _FLAGS.keys()
    if not unknown:
        return np.array([*map(_FLAGS.get, levels.keys), np.nan])[levels.codes]
    if not any(spelling.isalpha() for spelling in levels.spellings):
        return read_numbers(table, j, markers)  # a count that was only 0 or 1 in training
    problem = "is neither true nor false; mend it, or list it in `na` if it means missing"
    raise table.fault(int(levels.among(unknown).argmax()), j, problem)


def _read_days(table: Table, j: int, markers: list[Marker]) -> Floats:
    """Days since 1970, by the clock as written: a time zone is not applied."""
    text = tidied(table.written(j).cast(pa.string()))
    missing = is_missing(text, markers)
    bad = ~missing & ~matches(text, ISO_DATE)
    text = pc.utf8_upper(pc.utf8_slice_codeunits(without(text, missing), 0, 19))
    text = pc.replace_substring_regex(text, r"^(.{10}|.{16})(Z|[+-].*)$", r"\1")
    if not bad.any() and (seconds := _seconds(text)) is not None:
        return seconds / 86_400
    low, high = 0, len(text)
    while not bad.any() and high - low > 1:  # find the day that does not exist
        middle = (low + high) // 2
        low, high = (low, middle) if _seconds(text[low:middle]) is None else (middle, high)
    raise table.fault(int(bad.argmax()) or low, j, "is not a date; write it as 2024-01-31")


def _seconds(text: Cells) -> Floats | None:
    try:
        return to_floats(text.cast(pa.timestamp("s")).cast(pa.int64()))
    except pa.ArrowInvalid:
        return None
