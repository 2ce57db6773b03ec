"""Lines with one more cell than the header: row names, as R writes them, or a last separator."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tailwise.contract.errors import InvalidInputError, shown

from ..columns._kinds import names_rows
from ._header import Row

_FRACTION = re.compile(r"[+-]?\d*[.,]\d+([eE][+-]?\d+)?|-\d+")
# R quotes a row's number, and no other.
_QUOTED_NUMBER = re.compile(r'"[\d.]+"(\W"[^"]*"|\W(NA)?)*?\W-?\d')


def find_row_names(
    names: Row, rows: Sequence[Row], first_line: str, delimiter: str, warnings: list[str]
) -> bool:
    """Whether the first rows below a header start with a name that it has no cell for."""
    longer = [row for row in rows if len(row) == len(names) + 1]
    firsts = [row[0].strip() for row in longer]
    if 2 * len(longer) <= len(rows) or len(set(firsts) - {""}) < len(firsts):
        return False
    if _QUOTED_NUMBER.match(first_line):
        return True
    if any(map(_FRACTION.fullmatch, firsts)):
        return False
    if any(row[-1].strip() for row in longer):
        return True

    doubt = "The lines have one more cell than the header, and their last is empty"
    is_whole = all(first.isdecimal() for first in firsts)
    rises = len(firsts) > 2 and all(a.zfill(20) < b.zfill(20) for a, b in pairwise(firsts))
    if names_rows(names[0]) or (is_whole and not rises and delimiter not in "\t "):
        warnings.append(
            f"{doubt}. It was ignored; if each line starts with a row name, set row_names=true."
        )
        return False
    raise InvalidInputError(
        f"{doubt}. If {shown(firsts[0])} is a row name, set row_names=true; if it is a value of "
        f"{shown(names[0])}, set row_names=false.",
        "ambiguous_columns",
    )
