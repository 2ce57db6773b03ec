"""What calamine does not tell of a sheet: its size before it is loaded, and its failed cells.

calamine allocates the whole rectangle that a sheet's cells span, and aborts the process if it
cannot. It also reads an error value, or a formula that was never calculated, as an empty cell.
"""

import posixpath
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from xml.parsers import expat
from zipfile import ZipFile

from tailwise.contract.errors import TooLargeError

from .._limits import Limits

_BYTES_PER_CELL = 64  # calamine's cell and Python's object
_MAX_GAPS = 2**24  # empty cells within the rectangle, whatever the limits
_FAR = 1000  # empty rows or columns that part a stray cell from its table
_UNCALCULATED = "#FORMULA WITH NO SAVED RESULT"

Attributes = dict[str, str]
Place = tuple[int, int]


def failed_cells(archive: ZipFile, sheet: str, limits: Limits) -> dict[Place, str]:
    """Check the sheet's size, and return the text of each failed cell by (row, column) from 0."""
    scan = _Scan()
    _parse(archive, _sheet_path(archive, sheet), scan.start, scan.text, scan.end)
    height, width = max(scan.by_row, default=0), max(scan.by_column, default=0)
    stray = _past_gap(scan.by_row) or _past_gap(scan.by_column)
    if height * width - scan.n_filled > max(_MAX_GAPS, 20 * scan.n_filled):
        stray = stray or scan.by_row[height]
    if stray:
        raise TooLargeError(
            f"The sheet's cells span {height:,} rows and {width:,} columns, nearly all empty; "
            f"delete the stray cells that lie far from the table, such as {_reference(*stray)}."
        )
    limits.check_columns(width)
    limits.check_bytes(_BYTES_PER_CELL * height * width)
    return scan.failed


def _past_gap(cells: dict[int, Place]) -> Place | None:
    """The first cell after a gap that is long, and longer than what is filled."""
    gaps = pairwise(sorted(cells))
    return next((cells[b] for a, b in gaps if b - a > max(_FAR, len(cells))), None)


def _reference(row: int, column: int) -> str:
    letters = ""
    while column:
        column, last = divmod(column - 1, 26)
        letters = chr(ord("A") + last) + letters
    return f"{letters}{row}"


class _Scan:
    def __init__(self) -> None:
        self.failed: dict[Place, str] = {}
        self.by_row: dict[int, Place] = {}  # a filled cell in each, counting from 1
        self.by_column: dict[int, Place] = {}
        self.row = self.column = self.n_filled = 0
        self.kind = self.tag = self.value = ""
        self.has_formula = self.is_filled = False

    def start(self, tag: str, attributes: Attributes) -> None:
        self.tag = tag = tag.rpartition(":")[2]
        if tag == "c":
            if reference := attributes.get("r"):
                letters = reference.rstrip("0123456789")
                self.row, self.column = int(reference[len(letters) :]), _column_number(letters)
            else:
                self.column += 1
            self.kind, self.value = attributes.get("t", "n"), ""
            self.has_formula = self.is_filled = False
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        else:
            self.is_filled = True
            self.has_formula |= tag == "f"

    def text(self, text: str) -> None:
        if self.tag == "v":
            self.value += text

    def end(self, tag: str) -> None:
        self.tag = ""
        if not self.is_filled or tag.rpartition(":")[2] != "c":
            return
        self.n_filled += 1
        self.by_row[self.row] = self.by_column[self.column] = self.row, self.column
        if self.kind == "e":
            self.failed[self.row - 1, self.column - 1] = self.value or _UNCALCULATED
        elif self.has_formula and not self.value and self.kind not in ("str", "inlineStr"):
            self.failed[self.row - 1, self.column - 1] = _UNCALCULATED


@lru_cache(maxsize=4096)
def _column_number(letters: str) -> int:
    if len(letters) > 3:
        raise ValueError("a cell's column is out of range")
    return sum((ord(c) - ord("A") + 1) * 26**i for i, c in enumerate(reversed(letters.upper())))


def _sheet_path(archive: ZipFile, sheet: str) -> str:
    elements: list[Attributes] = []
    for path in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"):
        _parse(archive, path, lambda _, attributes: elements.append(attributes))
    ids = {
        element.get("name"): value
        for element in elements
        for key, value in element.items()
        if key.endswith(":id")
    }
    targets = {element["Id"]: element["Target"] for element in elements if "Target" in element}
    return posixpath.normpath(posixpath.join("/xl", targets[ids[sheet]])).lstrip("/")


def _parse(
    archive: ZipFile,
    path: str,
    start: Callable[[str, Attributes], None],
    text: Callable[[str], None] | None = None,
    end: Callable[[str], None] | None = None,
) -> None:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.CharacterDataHandler = text
    parser.EndElementHandler = end
    with archive.open(path) as part:
        while block := part.read(2**20):
            parser.Parse(block)
    parser.Parse(b"", True)
