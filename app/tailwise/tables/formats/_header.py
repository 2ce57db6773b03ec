"""What counts as a header, in a text file or on a sheet."""

import re
from collections.abc import Sequence

from tailwise.contract.errors import InvalidInputError, counted, listed

from .._table import fold

MAX_TITLE_LINES = 30
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")


def column_names(cells: Sequence[str]) -> list[str]:
    """Names without stray spaces. A blank one is named as pandas would name it."""
    return [cell.strip() or f"Unnamed: {j}" for j, cell in enumerate(cells)]


def filled_width(cells: Sequence[str]) -> int:
    """How many cells there are, up to the last that holds something."""
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1].strip()), 0)


def is_title(cells: Sequence[str]) -> bool:
    """A row with one filled cell at most, unless it heads an unnamed index and one column."""
    heads_index = len(cells) == 2 and not cells[0].strip() and bool(cells[1].strip())
    return sum(bool(cell.strip()) for cell in cells) <= 1 and not heads_index


def title_warning(n_lines: int) -> str:
    return f"Skipped {counted(n_lines, 'line')} above the header; `skip_rows` sets how many."


def repeats(cells: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a row spells out these names."""
    return list(map(fold, cells[: filled_width(cells)])) == list(map(fold, names))


def is_data(cells: Sequence[str]) -> bool:
    """Whether half the cells are numbers, other than the 0, 1, 2... of an unnamed data frame."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    numbers = [cell for cell in filled if _NUMBER.fullmatch(cell)]
    counts_up = len(numbers) > 1 and numbers == [str(j) for j in range(len(numbers))]
    return 2 * len(numbers) >= len(filled) > 0 and not counts_up


def no_header(cells: Sequence[str], line: int, also: str = "") -> InvalidInputError:
    return InvalidInputError(
        f"The table has no header: line {line} holds {listed(cells, 4)}. Add a line of names, or "
        f"name its {counted(len(cells), 'column')} with `columns`{also}. If that line is the "
        f"header, say so with skip_rows={line - 1}.",
        "no_header",
    )
