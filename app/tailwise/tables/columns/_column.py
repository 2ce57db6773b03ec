"""What one input column means to a model, and how its cells become numbers."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field, model_validator

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, listed, notice, shown
from tailwise.contract.table_options import Label, Marker, Side
from tailwise.core.histograms import MISSING_LEVEL, UNSEEN_LEVEL
from tailwise.core.stored import Stored

from .._arrays import Cells, Floats, Mask, is_number, matches, to_floats, to_mask, without
from .._table import Table
from ._levels import MAX_LEVELS, as_text, code_of, key_of, read_levels
from ._missing import NO_NUMBER, NO_VALUE
from ._numbers import about_thousands, is_missing, read_numbers, tidied
from ._units import is_known_unit

MAX_CATEGORIES = 64
ISO_DATE = r"\d{4}-\d\d-\d\d([t ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?)?(z|[+-]\d\d(:?\d\d)?)?"
_COMPACT_CLOCK = r"([01]\d|2[0-3])([0-5]\d){0,2}|24(00){0,2}"
COMPACT_DATE = (
    rf"((1[6-9]|2[01])\d\d|9999)(0[1-9]|1[012])((0[1-9]|[12]\d|3[01])({_COMPACT_CLOCK})?)?(\.0)?"
)

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_MOST_DAYS = 10**7
_FIRST_CELLS = 100
# A fraction may be this many times the largest in training, or the second if it stays below 100%.
_FAR, _VERY_FAR = 2, 10
_FLAGS = {"1": 1.0, "yes": 1.0, "y": 1.0, "t": 1.0, "0": 0.0, "no": 0.0, "n": 0.0, "f": 0.0}


class Column(Stored):
    """A number, flag or date gives one feature.

    A category gives an indicator for each of its ``categories``. If it has more values, one more
    feature holds their ``effects`` on the target, or with no target their rank codes, and 0 for
    any other value. For a base model, a last one holds the value's position among its ``codes``,
    and NaN for any other value. If it ``marks_others``, one more indicator marks any other value,
    and a missing one.
    """

    name: str
    kind: Literal["number", "flag", "date", "category"] = "number"
    tail: Side = "none"
    na: list[Marker] = Field(default=[])
    unit: str = ""
    categories: list[str] = Field(default=[], max_length=MAX_CATEGORIES)
    effects: dict[str, float] = Field(default={}, max_length=MAX_LEVELS)
    keeps_zeros: bool = Field(default=False, description="Whether 3.10 differs from 3.1.")
    commonest: str | None = None
    codes: list[str] = Field(default=[], max_length=MAX_LEVELS)
    marks_others: bool = False
    is_exposure: bool = Field(default=False, description="Whether it is refused unless 0 or more.")
    # The largest size of a training value. A model file has it in its arrays, and not here.
    largest: float | None = Field(default=None, exclude=True)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if bool(self.levels) != (self.kind == "category"):
            raise ValueError("a column has categories if and only if it is a category")
        if len(self.positions) != len(self.levels):
            raise ValueError("a category is repeated")
        if self.commonest is not None and self.commonest not in self.levels:
            raise ValueError("the commonest category is not one of them")
        if self.marks_others and (self.effects or self.codes or not self.categories):
            raise ValueError("only a category of indicators alone can mark other values")
        if self.kind in ("flag", "category") and self.tail != "none":
            raise ValueError("flags and categories have no tail")
        return self

    @classmethod
    def of_codes(cls, name: str, codes: list[str]) -> Self:
        """A category whose only feature is its code."""
        return cls(name=name, kind="category", codes=codes, keeps_zeros=True)

    @property
    def levels(self) -> list[str]:
        """Every value that a category tells apart."""
        own = [*self.categories, *self.effects]
        keys = set(map(self._identify, own)) if self.codes else set()
        return [*own, *(name for name in self.codes if self._identify(name) not in keys)]

    @property
    def has_effects_to_learn(self) -> bool:
        """Whether it has ``effects``, and they are all still zero."""
        return bool(self.effects) and not any(self.effects.values())

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each level's position, by its key."""
        return {self._identify(level): k for k, level in enumerate(self.levels)}

    @property
    def feature_names(self) -> list[str]:
        indicators = [f"{self.name}={category}" for category in self.categories]
        if self.marks_others:
            return [*indicators, f"{self.name} (other or missing)"]
        names = indicators if indicators and not self.effects else [*indicators, self.name]
        is_code_alone = not (indicators or self.effects)
        return [*names, f"{self.name} (code)"] if self.codes and not is_code_alone else names

    def read(self, table: Table, j: int, na: Sequence[Marker], notices: list[Notice]) -> Floats:
        """Column j as numbers. For a category, these are positions or the ``*_LEVEL`` constants."""
        markers = [*self.na, *na]
        if self.kind == "category":
            return self._read_positions(table, j, markers, notices)
        if table.n_reached is not None and j >= table.n_reached:
            raise InvalidInputError(
                f"In {table.place(0)}, the line ends before the column {shown(self.name)}; give it "
                "as many cells as the header, with an empty one for a missing value.",
                "ragged_rows",
            )
        if self.kind == "date":
            return _read_days(table, j, markers)
        if self._holds_flags(table, j, markers):
            values = _read_flags(table, j, markers)
        else:
            values = read_numbers(table, j, markers)
        if self.is_exposure and not (values >= 0).all():
            problem = "is not an exposure; give each row one of 0 or more"
            raise table.fault(int(np.argmin(values >= 0)), j, problem)
        notices += about_thousands(table, j)
        if (unit := table.notation.units.get(j, self.unit)) != self.unit:
            row = int(np.nan_to_num(abs(values), nan=-1).argmax())  # a bare zero has no unit
            notices.append(self._about_unit(table, j, unit, row))
        if self.largest_fraction < np.inf and (large := abs(values) > self.largest_fraction).any():
            self._require_percent_sign(table, j, large)
        return values

    def plain_cells(self) -> dict[Any, float]:
        """What ``read`` gives for the usual JSON cells of a category or a flag, with no notice.

        Python takes 1, 1.0 and True for one key, as a category does.
        """
        if self.kind == "flag" and not self.na:
            words = {"true": 1.0, "false": 0.0} | _FLAGS
            cases = str.lower, str.title, str.upper
            found = {case(word): value for word, value in words.items() for case in cases}
            return {**found, 0: 0.0, 1: 1.0, None: np.nan}
        missing = NO_VALUE | set(map(key_of, self.na))
        known = {key: k for key, k in self.positions.items() if key not in missing}
        whole = {int(key): k for key, k in known.items() if _WHOLE.fullmatch(key)}
        written = {level: k for k, level in enumerate(self.levels) if key_of(level) not in missing}
        return {**written, **whole, None: MISSING_LEVEL} if self.levels else {}

    @cached_property
    def largest_fraction(self) -> float:
        """In a column of percentages, a larger bare number makes sense only as a percentage."""
        if self.unit != "%" or self.largest is None:
            return np.inf
        return max(_FAR * self.largest, min(1.0, _VERY_FAR * self.largest))

    def fill(self, X: Floats, start: int, values: Floats) -> int:
        """Write what ``read`` gave into X from this feature on, and return the next feature."""
        if self.kind != "category":
            X[:, start] = values
            return start + 1
        end = start + len(self.categories)
        X[:, start:end] = values[:, None] == np.arange(len(self.categories))
        for by_level in self.encodings:
            X[:, end] = by_level[values.astype(np.int64)]
            end += 1
        return end

    def typical(self, medians: Floats) -> tuple[Any, float]:
        """From its features' medians to a typical value, as written and as ``read`` gives it.

        Without a ``commonest`` category, that is any which most rows have, or else that of any
        median code, or else none.
        """
        if self.kind == "category":
            usual = [*compress(self.categories, medians > 0.5)]
            usual += self.codes[max(0, int(medians[len(self.feature_names) - 1])) :]
            level = next(iter(usual), None) if self.commonest is None else self.commonest
            return level, -1 if level is None else self.levels.index(level)
        if self.kind == "number":
            return float(medians[0]), medians[0]
        whole = int(medians[0].clip(-_MOST_DAYS, _MOST_DAYS))
        return bool(whole) if self.kind == "flag" else str(np.datetime64(whole, "D")), whole

    def _holds_flags(self, table: Table, j: int, markers: list[Marker]) -> bool:
        """A model of an array took booleans as 0 and 1, so such a column of numbers takes both."""
        if is_number(table.cells(j)):
            return False
        if self.kind == "flag":
            return True
        if self.largest not in (None, 0, 1) or self.unit:
            return False
        cells = table.cells(j)  # the first few cells tell nearly every column of numbers
        return _are_booleans(cells.slice(0, _FIRST_CELLS), markers) and _are_booleans(
            cells, markers
        )

    @property
    def _identify(self) -> Callable[[Label], str]:
        return code_of if self.keeps_zeros else key_of

    @cached_property
    def encodings(self) -> list[Floats]:
        """The features after the indicators, for each level and last for any other value."""
        if self.marks_others:
            return [np.append(np.zeros(len(self.positions)), 1.0)]
        effects, codes = np.zeros(n := len(self.positions) + 1), np.full(n, np.nan)
        effects[len(self.categories) :][: len(self.effects)] = [*self.effects.values()]
        codes[[self.positions[self._identify(name)] for name in self.codes]] = range(
            len(self.codes)
        )
        return [values for values, has in ((effects, self.effects), (codes, self.codes)) if has]

    @cached_property
    def _positions_of_numbers(self) -> dict[str, int]:
        """A typed number has no zeros to spare, so 7 stands for "007" if for no other level."""
        keys = [key_of(re.sub(r"^0+(?=\d)", "", level)) for level in self.levels]
        counts = Counter(keys)
        return {key: k for k, key in enumerate(keys) if counts[key] == 1} | self.positions

    def _read_positions(
        self, table: Table, j: int, markers: list[Marker], notices: list[Notice]
    ) -> Floats:
        levels = read_levels(table.written(j), markers, self._identify)
        is_by_value = self.keeps_zeros and is_number(table.cells(j))
        known = self._positions_of_numbers if is_by_value else self.positions
        unseen = [
            spelling
            for key, spelling in zip(levels.keys, levels.spellings, strict=True)
            if key not in known and key not in NO_NUMBER
        ]
        if unseen:
            is_cut = self.marks_others or len(self.positions) in (MAX_CATEGORIES, MAX_LEVELS)
            rare = " or rare" if is_cut else ""
            text = (
                f"Column {shown(self.name)} has categories that were unseen{rare} in training, "
                f"and count as none of the known ones: {listed(unseen, 5)}."
            )
            notices.append(notice("unseen_categories", text, [self.name]))
        positions = [
            known.get(key, MISSING_LEVEL if key in NO_NUMBER else UNSEEN_LEVEL)
            for key in levels.keys
        ]
        return np.array([*positions, MISSING_LEVEL])[levels.codes]

    def _require_percent_sign(self, table: Table, j: int, rows: Mask) -> None:
        bare = rows & ~to_mask(pc.match_substring(table.written(j).cast(pa.string()), "%"))
        if bare.any():
            problem = (
                "makes sense only as a percentage, but a bare number is a fraction, as 0.06 is 6%; "
                "write it with a percent sign, or divide it by 100"
            )
            raise table.fault(int(bare.argmax()), j, problem)

    def _about_unit(self, table: Table, j: int, unit: str, row: int) -> Notice:
        """A notice for a unit that training did not state, or the error for any other."""
        if self.unit:
            problem = f"is not in {shown(self.unit)}, as the training rows were; convert it"
            raise table.fault(row, j, problem)
        if not is_known_unit(unit) or unit.lower() in ("k", "m"):  # these may be multipliers
            raise table.fault(row, j, "is not a number; write it as a bare number")
        if unit == "%" and (self.largest or 0) > _FAR:
            problem = (
                f"is a percentage, and the training rows were bare numbers up to {self.largest:g}; "
                "write it as they were written, with no percent sign"
            )
            raise table.fault(row, j, problem)
        return about_unit(self.name, unit, " The training rows stated no unit.")


def about_unit(name: str, unit: str, remark: str = "") -> Notice:
    """How a column with a unit was read."""
    how = "percentages, so 12% is 0.12" if unit == "%" else f"numbers, in {shown(unit)}"
    return notice("unit", f"Read the column {shown(name)} as {how}.{remark}", [name])


def _are_booleans(cells: Cells, markers: list[Marker]) -> bool:
    text = tidied(cells.cast(pa.string()))
    return bool((matches(text, "true|false") | is_missing(text, markers)).all())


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
    text = tidied(as_text(table.written(j)))
    missing = is_missing(text, markers)
    text = with_separators(text)
    is_next_day = matches(text, ".{10} 24:00:00")
    text = pc.replace_substring(text, " 24:00:00", " 00:00:00")
    bad = ~missing & ~matches(text, ISO_DATE)
    text = pc.utf8_upper(pc.utf8_slice_codeunits(without(text, missing), 0, 19))
    text = pc.replace_substring_regex(text, r"^(.{10}|.{16})(Z|[+-].*)$", r"\1")
    if not bad.any() and (seconds := _seconds(text)) is not None:
        return seconds / 86_400 + is_next_day
    low, high = 0, len(text)
    while not bad.any() and high - low > 1:  # find the day that does not exist
        middle = (low + high) // 2
        low, high = (low, middle) if _seconds(text[low:middle]) is None else (middle, high)
    raise table.fault(int(bad.argmax()) or low, j, "is not a date; write it as 2024-01-31")


def with_separators(text: Cells) -> Cells:
    """Any dates such as 202401, 20240131 and 202401312359 as 2024-01-31 23:59:00."""
    if not (is_compact := matches(text, COMPACT_DATE)).any():
        return text
    digits = pc.replace_substring_regex(without(text, ~is_compact), r"\.0$", "")
    digits = pc.utf8_rpad(pc.replace_substring_regex(digits, r"^\d{6}$", r"\001"), 14, "0")
    longer = pc.replace_substring_regex(digits, r"(....)" + "(..)" * 5, r"\1-\2-\3 \4:\5:\6")
    return pc.coalesce(longer, text)


def _seconds(text: Cells) -> Floats | None:
    try:
        return to_floats(text.cast(pa.timestamp("s")).cast(pa.int64()))
    except pa.ArrowInvalid:
        return None
