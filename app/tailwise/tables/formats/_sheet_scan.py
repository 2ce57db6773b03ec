"""What calamine does not tell of a sheet: its size before it is loaded, and its failed cells.

calamine allocates the whole rectangle that a sheet's cells span, and aborts the process if it
cannot. It reads an error value, or a formula that was never calculated, as an empty cell.
"""

import posixpath
from collections.abc import Callable
from functools import lru_cache
from xml.parsers import expat
from zipfile import ZipFile

from tailwise.contract.errors import TooLargeError

from .._table import Limits

_BYTES_PER_CELL = 64  # calamine's cell and Python's object
_MAX_GAPS = 2**24  # empty cells within the rectangle, whatever the limits
_UNCALCULATED = "#FORMULA WITH NO SAVED RESULT"

Attributes = dict[str, str]


def failed_cells(archive: ZipFile, sheet: str, limits: Limits) -> dict[tuple[int, int], str]:
    """Check the sheet's size, and return the text of each failed cell by (row, column) from 0."""
    scan = _Scan()
    _parse(archive, _sheet_path(archive, sheet), scan.start, scan.text, scan.end)
    area = scan.height * scan.width
    limits.check_columns(scan.width)
    limits.check_bytes(_BYTES_PER_CELL * area)
    if area - scan.n_filled > max(_MAX_GAPS, 20 * scan.n_filled):
        raise TooLargeError(
            f"The sheet's cells span {scan.height:,} rows and {scan.width:,} columns, nearly all "
            "empty; delete the stray cells that lie far from the table."
        )
    return scan.failed


class _Scan:
    def __init__(self) -> None:
        self.failed: dict[tuple[int, int], str] = {}
        self.height = self.width = self.n_filled = 0
        self.row = self.column = 0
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
        self.height, self.width = max(self.height, self.row), max(self.width, self.column)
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
