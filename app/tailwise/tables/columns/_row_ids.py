"""The ids under which predictions and outcomes are recorded. An id is text: 007 is not 7."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._arrays import spelled, to_floats
from .._table import Table, empty_rows
from ._levels import as_text

_LONGEST = 200
_EXACT = {str, int}


def read_ids(table: Table, name: str, needed: Any = True) -> list[str]:
    """Each row's id, without spaces at its ends. A row that is empty or not ``needed`` has any."""
    cells = table.written(j := table.find(name, "id"))
    if table.values:
        values = [float(v) if _is_fraction(v) else v for v in table.values(j)]
        is_rounded = np.array([type(v) is float and abs(v) >= 2**53 for v in values])
    else:
        text = as_text(cells)
        if pa.types.is_temporal(cells.type):  # whose digits would depend on the column's unit
            text = pc.replace_substring_regex(text, r"(?:(\.\d*[1-9])|\.)0*(\D|$)", r"\1\2")
        values = text.to_pylist()
        is_rounded = np.zeros(len(values), np.bool_)
        if pa.types.is_floating(cells.type):
            exact = 2 ** (np.finfo(f"f{cells.type.byte_width}").nmant + 1)
            is_rounded = abs(numbers := to_floats(cells)) >= exact
            values = [None if x != x else text for x, text in zip(numbers, values, strict=True)]
    if is_rounded.any():
        problem = "is an id that a float may have rounded; send the ids as text or as integers"
        raise table.fault(int(is_rounded.argmax()), j, problem)
    ids = [(value if type(value) is str else spelled(value)).strip() for value in values]
    if not _are_sound(ids):
        is_sound = np.array([_are_sound([id]) for id in ids])
        is_sound |= np.logical_not(needed)
        is_sound[empty_rows(table.columns)] = True
        if not is_sound.all():
            problem = f"is not an id; give each row one of 1 to {_LONGEST} characters, with no NUL"
            raise table.fault(int(is_sound.argmin()), j, problem)
    return ids


def ids_of_rows(rows: list[Any], name: str, columns: list[str] | None) -> list[str] | None:
    """As ``read_ids``, but quick, for JSON rows whose ids are clean. Any other rows give None."""
    with suppress(LookupError, TypeError, ValueError):
        key: Any = name if type(rows[0]) is dict else (columns or []).index(name)
        values = [row[key] for row in rows]
        if _EXACT.issuperset(map(type, values)):
            ids = [*map(str.strip, map(str, values))]
            return ids if _are_sound(ids) else None
    return None


def _is_fraction(value: Any) -> bool:
    """Whether a number of JSON was written as a float is, such as 7.0."""
    return isinstance(value, Decimal) and value.as_tuple().exponent != 0


def _are_sound(ids: list[str]) -> bool:
    return all(ids) and max(map(len, ids)) <= _LONGEST and "\0" not in "".join(ids)
