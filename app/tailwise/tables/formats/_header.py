"""What counts as a header, in a text file or on a sheet."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, listed, notice
from tailwise.contract.table_options import ReadOptions

from .._table import fold, fold_name
from ..columns._missing import NO_NUMBER
from ..columns._units import is_known_unit

Row = Sequence[str]

COMMENTS = ("#", "%", "//")
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")
# A number, an amount or a date, but not a unit such as 1/s or 10^3 m.
_VALUE = re.compile(r"(?!\d/\w+$|10\^)[-−+(<>~$€£¥₹ ]*[.,]?\d")
_PRICE = re.compile(r"-?[^\W\d]{1,3}[./ -]{0,3}\d[\d., ]*[.,]\d\d")  # such as R3760.00
_LETTER = re.compile(r"[^\W\d]")
# What else a column of numbers may hold: a placeholder, a flag, or a formula that failed.
_NO_NAME = re.compile(r"[-–—.*?]*|[+-]?inf(inity)?|true|false|#.*[!?]|#formula .*")
_DATE = re.compile(r"\d{4}-\d\d")
_WIDTH_AND_TYPE = re.compile(r"(?i)\d*[sdn]")  # the line below the names in USGS's RDB format
_FLAG = re.compile(r"\(?[A-Z]\)?")  # as M is for missing, and (D) for withheld
_TYPE_OR_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|%.*|(float|u?int)\d*|double|integer|real|number|numeric|continuous|count"
    r"|(\w*(metre|meter|litre|liter|gram)|dollar|euro|percent|degree|tonne|year)s?|feet|inches"
    r"|\d/\w+|10\^.*|avg|smp|tot"
)


class Header(NamedTuple):
    """Each column's name, which may be blank, and how many rows the header takes, or may take."""

    cells: list[str]
    height: int
    most_height: int
    notices: list[Notice]


def read_header(rows: Sequence[Row], options: ReadOptions) -> Header:
    """The header, from the filled rows at the top of a table. The first row is not a title."""
    if options.columns:
        height = options.header_rows or int(repeats(rows[0], options.columns))
        cells = options.columns
    else:
        height = options.header_rows or _dated_height(rows) or _height(rows, options)
        cells = _names(_padded(rows[:height])) if rows[1:height] else list(rows[0])
    text = f"Read {height} rows as the header; `header_rows` sets how many."
    note = notice("header_rows", text, options=["header_rows"])
    most = height + len(_rows_above_values(rows[height:]))
    return Header(cells, height, most, [note] if height > 1 and not options.header_rows else [])


def column_names(cells: Row, first: int = 0) -> list[str]:
    """Names without stray spaces. A blank one is named as pandas would name it."""
    names = (cell.strip().replace("\r\n", "\n") for cell in cells)
    return [name or f"Unnamed: {j}" for j, name in enumerate(names, first)]


def filled_width(cells: Row) -> int:
    """How many cells there are, up to the last that holds something."""
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1].strip()), 0)


def is_title(cells: Row) -> bool:
    """A row with one filled cell at most, unless it heads an unnamed index and one column."""
    heads_index = len(cells) == 2 and not cells[0].strip() and bool(cells[1].strip())
    return sum(bool(cell.strip()) for cell in cells) <= 1 and not heads_index


def repeats(cells: Row, names: Row) -> bool:
    """Whether a row spells out these names."""
    return list(map(fold_name, cells[: filled_width(cells)])) == list(map(fold_name, names))


def is_value(cell: str) -> bool:
    """Whether a cell is a number, an amount or a date, and not a name such as "3 months"."""
    if not _VALUE.match(cell):
        return bool(_PRICE.fullmatch(cell))
    if not (letter := _LETTER.search(cell)) or is_known_unit(cell[letter.start() :].strip()):
        return True
    return sum(map(str.isdigit, cell)) > sum(map(str.isalpha, cell))


def has_values(cells: Row) -> bool:
    """Whether any cell holds a number, an amount or a date."""
    return any(map(_VALUE.match, cells))


def is_name(cell: str) -> bool:
    """Whether a cell holds more than a placeholder."""
    return fold(cell) not in NO_NUMBER and not _NO_NAME.fullmatch(cell.lower())


def is_unit(cell: str) -> bool:
    """Whether a cell names a unit, a type of number, or a data logger's statistic."""
    return not _FLAG.fullmatch(cell) and bool(_TYPE_OR_UNIT.fullmatch(cell) or is_known_unit(cell))


def is_data(cells: Row) -> bool:
    """Whether half the cells are numbers, other than the 0, 1, 2... of an unnamed data frame."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    numbers = [cell for cell in filled if _NUMBER.fullmatch(cell)]
    counts_up = len(numbers) > 1 and numbers == [str(j) for j in range(len(numbers))]
    return 2 * len(numbers) >= len(filled) > 0 and not counts_up


def markers(options: ReadOptions) -> set[str]:
    """What `na` lists for any column, folded."""
    given = options.na.values() if isinstance(options.na, dict) else [options.na or []]
    return {fold(str(m)) for part in given for m in (part if isinstance(part, list) else [part])}


def no_header(cells: Row, line: int, width: int, also: str = "") -> InvalidInputError:
    return InvalidInputError(
        f"The table has no header: line {line} holds {listed(cells, 4)}. Add a line of names, or "
        f"name its {counted(width, 'column')} with `columns`{also}. If the header is further "
        f"down, set `skip_rows` to the lines above it. If that line is the header, say so with "
        f"skip_rows={line - 1}.",
        "no_header",
    )


def _dated_height(rows: Sequence[Row]) -> int:
    """The height of a header of several levels that pandas wrote above dates, or else 0.

    pandas ends such a header with a row that holds only the name of the index.
    """
    firsts = (row[0] if row else "" for row in rows)
    height = next((i for i, first in enumerate(firsts) if _DATE.match(first)), 0)
    is_named = 1 < height < 6 and filled_width(rows[height - 1]) == 1 < filled_width(rows[0])
    return height if is_named and is_name(rows[height - 1][0]) else 0


def _height(rows: Sequence[Row], options: ReadOptions) -> int:
    """How many rows the header takes.

    The header goes on through rows of units above columns of numbers, and through rows of names
    while its first row does not tell the columns apart.
    """
    are_formats = [len(row) > 1 and all(map(_WIDTH_AND_TYPE.fullmatch, row)) for row in rows[1:3]]
    if are_formats == [True, False]:
        return 2
    if not (text_rows := _rows_above_values(rows[1:])):
        return 1
    first, *below = _padded(rows)
    columns = list(zip(*below[len(text_rows) :], strict=True))
    is_numeric = [_is_numeric(cells) for cells in columns]
    missing = markers(options)
    height = 1
    for row in below[: len(text_rows)]:
        named = [j for j, cell in enumerate(row) if is_name(cell) and fold(cell) not in missing]
        words = {row[j] for j in named if is_numeric[j]}
        if not words or any(row[j] in columns[j] for j in named):
            break
        if _tells_apart(first, named) and not any(map(is_unit, words)):
            break
        height += 1
    return height


def _rows_above_values(rows: Sequence[Row]) -> list[Row]:
    """The rows above the first that holds a value, or none if no row holds one."""
    text_rows = list(takewhile(lambda row: not has_values(row), rows))
    return text_rows if len(text_rows) < len(rows) else []


def _names(rows: list[list[str]]) -> list[str]:
    """The first row that tells the columns apart, or else all rows but those of units, joined."""
    *upper, last = rows
    index_name = last[0] if len(upper) > 1 and filled_width(last) == 1 else ""
    rows = upper if index_name else rows
    rows = [rows[0], *(row for row in rows[1:] if not _is_units(row))]
    named = [j for j, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    names = next((row for row in rows if _tells_apart(row, named)), None)
    if names is None:
        for j in range(1, len(rows[0])):  # a group's name stands above its first column
            rows[0][j] = rows[0][j] or rows[0][j - 1]
        parts = (dict.fromkeys(filter(None, cells)) for cells in zip(*rows, strict=True))
        names = [" ".join(words) if j in named else "" for j, words in enumerate(parts)]
    return [index_name or names[0], *names[1:]]


def _padded(rows: Sequence[Row]) -> list[list[str]]:
    width = max(map(len, rows))
    return [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]


def _tells_apart(row: Row, columns: list[int]) -> bool:
    return len({row[j] for j in columns} - {""}) == len(columns)


def _is_numeric(cells: Row) -> bool:
    n_values = sum(bool(_VALUE.match(cell)) for cell in cells)
    return n_values > 0 and 2 * n_values >= sum(map(is_name, cells))


def _is_units(row: Row) -> bool:
    words = list(filter(is_name, row))
    return 2 * sum(is_unit(w) or bool(_WIDTH_AND_TYPE.fullmatch(w)) for w in words) >= len(words)
