"""The spellings of a missing value."""

from collections.abc import Sequence
from contextlib import suppress

from tailwise.contract.table_options import Marker, ReadOptions

from .._table import Table

# Missing in any column.
NO_VALUE = frozenset({"", "nan", "-nan", "null", "n/a", "#n/a", "#na", "<na>", "nat", "\\n"})
# Missing among numbers, but among categories "NA" may be North America and "none" an answer.
NO_NUMBER = NO_VALUE | {"na", "n.a.", "none", "?", "."}


def markers_by_column(table: Table, options: ReadOptions) -> list[list[Marker]]:
    """The ``na`` option, as a list for each of the table's columns."""
    if not isinstance(options.na, dict):
        return [options.na or []] * len(table.names)
    markers: list[list[Marker]] = [[] for _ in table.names]
    for name, given in options.na.items():
        for j in table.find_all(name, "na"):
            markers[j] += given if isinstance(given, list) else [given]
    return markers


def marker_numbers(markers: Sequence[Marker], mark: str | None = None) -> list[float]:
    """The markers that are numbers, so that 999 also stands for 999.0 and "999"."""
    numbers = []
    for marker in markers:
        text = str(marker).strip()
        has_decimal_comma = mark == "," or text[-4:-3] != ","
        with suppress(ValueError):
            numbers.append(float(text.replace(",", "." if has_decimal_comma else "")))
    return numbers
