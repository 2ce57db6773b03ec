"""A column as its distinct values: for categories, flags, labels and groups."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import shown
from tailwise.contract.table_options import Label, Marker

from .._arrays import Cells, Integers, Mask, is_number, is_text, to_floats
from .._table import Table, fold, is_plain
from ._missing import NO_VALUE

MAX_LEVELS = 10_000
_FRACTION = re.compile(r"[+-]?(0|[1-9]\d{0,14})(\.\d+|,\d\d?)(e[+-]?\d\d?)?|-?\de[+-]\d\d?")
_LAST_ZERO = re.compile(r"[+-]?\d+(\.\d+|,\d)0")


def key_of(value: Label) -> str:
    """What makes two values the same: 1, 1.0, "1" and true share a key, as do "Yes" and " yes"."""
    text = fold(str(value))
    if _FRACTION.fullmatch(text):
        number = float(text.replace(",", "."))
        return str(int(number) if number.is_integer() else number)
    return {"true": "1", "false": "0", "+1": "1"}.get(text, text)


def code_of(value: Label) -> str:
    """A category's key, in which 3.1 and 3.10 differ. 1.0 is how a float writes 1."""
    text = str(value).strip()
    return text.replace(",", ".") if _LAST_ZERO.fullmatch(text) else key_of(value)


@dataclass(frozen=True)
class Levels:
    """Distinct values, the most frequent first."""

    keys: list[str]
    spellings: list[str]  # the commonest way each was written
    counts: list[int]
    codes: Integers  # each row's level, or -1 for missing
    respelled: list[str]  # other spellings, which differ in letter case or in trailing zeros

    def among(self, keys: Collection[str]) -> Mask:
        """Which rows have one of these keys."""
        return np.array([key in keys for key in self.keys] + [False])[self.codes]


def read_levels(
    cells: Cells, markers: Sequence[Marker], identify: Callable[[Label], str] = key_of
) -> Levels:
    """Group a column's cells by key."""
    text = as_text(cells)
    distinct = pc.unique(text)
    found = to_floats(pc.index_in(text, distinct)).astype(np.int64)
    frequency = np.bincount(found, minlength=len(distinct)).tolist()
    missing = NO_VALUE | set(map(key_of, markers))
    written = [(value or "").strip() for value in distinct.to_pylist()]
    members: dict[str, list[int]] = {}
    for i in sorted(range(len(written)), key=lambda i: (-frequency[i], written[i])):
        if key_of(written[i]) not in missing:
            members.setdefault(identify(written[i]), []).append(i)
    counts = {key: sum(frequency[i] for i in group) for key, group in members.items()}
    keys = sorted(members, key=lambda key: (-counts[key], key))
    level = np.full(len(written), -1)
    spellings, respelled = [], []
    for code, key in enumerate(keys):
        level[members[key]] = code
        commonest, *others = (written[i] for i in members[key])
        spellings.append(commonest)
        respelled += [
            other
            for other in others
            if other != commonest and (fold(other) == key or code_of(other) != code_of(commonest))
        ]
    return Levels(keys, spellings, [counts[key] for key in keys], level[found], respelled)


def has_same_values(table: Table, j: int, k: int) -> bool:
    """Whether two columns agree in every row, even if their types differ."""
    first, second = table.columns[j], table.columns[k]
    if is_number(first) and is_number(second):
        return np.array_equal(to_floats(first), to_floats(second), equal_nan=True)
    if not (is_plain(first) and is_plain(second)):
        return False
    ours, theirs = read_levels(first, []), read_levels(second, [])
    return ours.keys == theirs.keys and np.array_equal(ours.codes, theirs.codes)


def require_few_levels(table: Table, j: int, what: str, most: int = MAX_LEVELS) -> None:
    """Refuse a column with so many distinct values that they cannot be classes or categories."""
    if table.n_rows > most and (n := len(pc.unique(as_text(table.written(j))))) > most:
        raise InvalidInputError(
            f"Column {shown(table.names[j])} has {n:,} distinct values, too many to be {what}; "
            "choose another column, or group its values.",
            f"too_many_{what}",
        )


def as_text(cells: Cells) -> Cells:
    """Any cells as text. Arrow would write a long whole float with an exponent."""
    if pa.types.is_floating(cells.type):
        with suppress(pa.ArrowInvalid):
            cells = cells.cast(pa.int64())
    return cells if is_text(cells) else cells.cast(pa.string())
