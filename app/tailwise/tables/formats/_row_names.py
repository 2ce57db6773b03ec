"""Lines with one more cell than the header: row names, as R writes them, or a last separator."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice, shown

from ..columns._kinds import names_rows
from ._header import Row

_FRACTION = re.compile(r"[+-]?\d*[.,]\d+([eE][+-]?\d+)?|-\d+")
# R quotes a row's number, and no other.
_SEPARATOR = r'[^\w"]'
_QUOTED_NUMBER = re.compile(rf'"[\d.]+"({_SEPARATOR}("[^"]*"|NA)?)*?{_SEPARATOR}-?\d')
_EXTRA_CELL = "The lines have one more cell than the header"


def find_row_names(
    names: Row, rows: Sequence[Row], first_line: str, delimiter: str
) -> tuple[bool, list[Notice]]:
    """Whether the rows below a header start with a name, and a notice if that is in doubt."""
    longer = [row for row in rows if len(row) == len(names) + 1]
    firsts = [row[0].strip() for row in longer]
    if 2 * len(longer) <= len(rows) or len(set(firsts) - {""}) < len(firsts):
        return False, []
    if _QUOTED_NUMBER.match(first_line):
        return True, []
    if 2 * sum(bool(_FRACTION.fullmatch(first)) for first in firsts) > len(firsts):
        return False, []

    is_text = not any(first.isdecimal() for first in firsts)
    rises = len(firsts) > 2 and all(a.zfill(20) < b.zfill(20) for a, b in pairwise(firsts))
    if any(row[-1].strip() for row in longer):
        if is_text or rises:
            return True, _about_extra_cell(
                ", so the first was read as a row name; see `row_names`."
            )
        other = "if not, give the header a name for every cell"
    else:
        if names_rows(names[0]) or (delimiter not in "\t " and (is_text or not rises)):
            return False, _about_extra_cell("; if each starts with a row name, set row_names=true.")
        other = f"if it is a value of {shown(names[0])}, set row_names=false"
    raise InvalidInputError(
        f"{_EXTRA_CELL}. If {shown(firsts[0])} is a row name, set row_names=true; {other}.",
        "ragged_rows",
    )


def _about_extra_cell(ending: str) -> list[Notice]:
    return [notice("row_names", _EXTRA_CELL + ending, options=["row_names"])]
