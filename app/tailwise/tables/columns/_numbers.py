"""A column as numbers, or an error that says which cell is not one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailwise.contract.messages import Notice, notice, shown
from tailwise.contract.table_options import Marker

from .. import _arrays
from .._arrays import Cells, Floats, Mask, is_number, is_text, matches, to_floats, to_mask, without
from .._notation import Notation
from .._table import Table, fold
from ._missing import NO_NUMBER, marker_numbers
from ._units import is_known_unit, split_amounts

_OTHER = {".": ",", ",": "."}
_GAPS = " '’\u00a0\u202f"  # these separate thousands under either mark
_AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_INFINITE = r"[+-]?(inf|infinity)"
_USUAL_MISSING = _arrays.from_strings(["NA", "N/A", "#N/A", "NULL", "null", "None", "?", "\\N"])


def number_pattern(mark: str) -> str:
    """A number in lower case, whose thousands may be separated, in threes or the Indian way."""
    gap = f"[{_OTHER[mark]}{_GAPS}]"
    whole = rf"\d+|[1-9]\d{{0,2}}({gap}\d{{3}})+|[1-9]\d?({gap}\d\d)+{gap}\d{{3}}"
    return rf"[+-]?(({whole})([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|{_INFINITE}"


def tidied(text: Cells) -> Cells:
    """Text in lower case, with no space around it and the minus sign as a hyphen."""
    return pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(text)), "−", "-")


def is_missing(tidy: Cells, markers: Sequence[Marker], usual: frozenset[str] = NO_NUMBER) -> Mask:
    """Which tidied cells stand for a missing value."""
    texts = usual | {fold(str(marker)) for marker in markers}
    spellings = _arrays.from_strings(sorted(texts)).cast(tidy.type)
    return to_mask(pc.is_in(tidy, spellings)) | matches(tidy, "")


def read_numbers(table: Table, j: int, markers: Sequence[Marker]) -> Floats:
    """Column j as finite numbers, with NaN for missing. The table's notation learns any unit."""
    cells = table.cells(j)
    if is_number(cells):
        values = to_floats(cells)
    else:
        text = cells if is_text(cells) else table.written(j).cast(pa.string())
        values = _from_text(table, j, text, markers)
    for marker in marker_numbers(markers, table.notation.expected):
        values[values == marker] = np.nan
        if table.notation.units.get(j) == "%":
            values[np.isclose(100 * values, marker, rtol=1e-12, atol=0)] = np.nan
        if cells.type == pa.float32() and abs(marker) < 3.4e38:
            values[values == float(np.float32(marker))] = np.nan
    if (infinite := np.isinf(values)).any():
        problem = "is infinite; give a finite number, or list it in `na` to read it as missing"
        raise table.fault(int(infinite.argmax()), j, problem, "infinite_value")
    return values


def about_thousands(table: Table, j: int) -> list[Notice]:
    """A notice, if a cell of a column that has been read was settled by other rows alone."""
    if (cell := table.notation.thousands.get(j)) is None:
        return []
    text = (
        f"In column {shown(table.names[j])}, read the mark in {shown(cell)} as separating "
        "thousands, as it does in other rows; `decimal` states the file's decimal mark."
    )
    return [notice("thousands_mark", text, [table.names[j]], ["decimal"])]


def parse_plain(text: Cells, notation: Notation) -> Cells | None:
    """The quick way, for text that is all bare numbers under the file's own decimal mark."""
    if notation.expected != ".":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        if notation.expected == ",":
            text = pc.replace_substring(text, ",", ".")
    if (numbers := _cast(text)) is not None:
        return numbers
    text = pc.ascii_trim_whitespace(text)
    return _cast(without(text, to_mask(pc.is_in(text, _USUAL_MISSING.cast(text.type)))))


def _cast(text: Cells) -> Cells | None:
    try:
        if len(text) > 1000:  # a cast is slow to fail on a long column
            text.slice(0, 100).cast(pa.float64())
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _from_text(table: Table, j: int, text: Cells, markers: Sequence[Marker]) -> Floats:
    notation = table.notation
    expected = notation.expected
    is_usual = notation.by_column.get(j, expected) == expected
    if is_usual and (plain := parse_plain(text, notation)) is not None:
        values = to_floats(plain)
        if expected and j not in notation.by_column and (values > np.floor(values)).any():
            notation.by_column[j] = expected
        return values
    missing = is_missing(tidy := tidied(text), markers)
    tidy = without(tidy, missing)
    valid = _valid(tidy)
    if not (missing | valid["."] | valid[","]).all():
        valid = _valid(tidy := _without_units(table, j, without(text, missing), tidy))
    mark = notation.stated or notation.by_column.get(j) or _likelier_mark(valid)
    if (bad := ~missing & ~valid[mark or "."]).any():
        i = int(bad.argmax())
        raise table.fault(i, j, _why_not(i, mark, valid))
    if not notation.stated and (mark := _settle(table, j, tidy, mark)):
        notation.by_column[j] = mark
    bare = pc.replace_substring_regex(tidy, f"[{_OTHER[mark or '.']}{_GAPS}]", "")
    bare = pc.replace_substring(bare, ",", ".")
    if notation.units.get(j) != "%":
        return to_floats(bare)
    # By way of the digits, 12.3% is the very float that 0.123 is.
    shifted = to_floats(pc.replace_substring_regex(bare, r"^([^ei]*)$", r"\1e-2"))
    return np.where(matches(bare, ".*e.*"), shifted / 100, shifted)


def _valid(tidy: Cells) -> dict[str, Mask]:
    return {mark: matches(tidy, number_pattern(mark)) for mark in ".,"}


def _without_units(table: Table, j: int, text: Cells, tidy: Cells) -> Cells:
    """The tidied cells, with a bare number for each amount in the column's one unit."""
    amounts = split_amounts(text)
    unit = table.notation.units.get(j) or amounts.commonest_unit()
    odd = amounts.without_unit(unit)
    if odd.any():
        i = int(odd.argmax())
        if unit or is_known_unit(amounts.units[i].as_py()):
            others = f"are in {shown(unit)}" if unit else "have no unit"
            raise table.fault(
                i,
                j,
                f"is in another unit than the other cells, which {others}; write "
                "the whole column in one unit",
            )
    if unit:
        table.notation.units[j] = unit
    return pc.coalesce(without(pc.utf8_lower(amounts.numbers), odd), tidy)


def _likelier_mark(valid: dict[str, Mask]) -> str | None:
    """The mark under which more cells are numbers; None if both suit the same cells."""
    if np.array_equal(valid["."], valid[","]):
        return None
    return "." if valid["."].sum() >= valid[","].sum() else ","


def _settle(table: Table, j: int, text: Cells, mark: str | None) -> str | None:
    """The mark, provided that no cell such as 1,234 is read on a guess.

    Its comma is a decimal mark if the column or the file uses it so. It separates thousands only
    if another cell of the column leaves no doubt, as 1,234.5 does. So does 1,234,567, unless the
    rest of the file has decimal commas: one mistyped cell must not multiply the others.
    """
    doubtful = matches(text, _AMBIGUOUS)
    if not doubtful.any():
        return mark
    usual = table.notation.usual
    if mark := mark or usual:
        other = _OTHER[mark]
        doubtful &= to_mask(pc.match_substring(text, other))
        if not doubtful.any():
            return mark
        if matches(text, rf".*[{other}]\d+[{mark if usual == other else '.,'}].*").any():
            if usual != mark:
                table.notation.thousands[j] = text[int(doubtful.argmax())].as_py()
            return mark
    raise table.fault(
        int(doubtful.argmax()),
        j,
        "could have decimals or thousands; set `decimal` to the file's decimal mark, '.' or ','",
        "ambiguous_number",
    )


def _why_not(i: int, mark: str | None, valid: dict[str, Mask]) -> str:
    if mark and valid[_OTHER[mark]][i]:
        return f"is not a number where the decimal mark is {mark!r}; mend it, or set `decimal`"
    return "is not a number; write it as a bare number, or list it in `na` if it means missing"
