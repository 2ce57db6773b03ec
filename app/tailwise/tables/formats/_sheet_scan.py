"""What calamine does not tell of a sheet: its size before it is loaded, and its failed cells.

calamine allocates the whole rectangle that a sheet's cells span, and aborts the process if it
cannot. It reads an error value, or a formula that was never calculated, as an empty cell.
"""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from zipfile import ZipFile

from tailwise.contract.errors import TooLargeError

from .._table import Limits

_BYTES_PER_CELL = 64  # calamine's cell and Python's object
_MAX_GAPS = 2**24  # empty cells within the rectangle, whatever the limits
_UNCALCULATED = "#FORMULA WITH NO SAVED RESULT"


def failed_cells(archive: ZipFile, sheet: str, limits: Limits) -> dict[tuple[int, int], str]:
    """Check the sheet's size, and return the text of each failed cell by (row, column) from 0."""
    failed, height, width, n_filled = {}, 0, 0, 0
    for row, column, cell in _filled_cells(archive, sheet):
        height, width, n_filled = max(height, row), max(width, column), n_filled + 1
        parts, kind = {_name(part): part.text for part in cell}, cell.get("t")
        if kind == "e" or (
            "f" in parts and not parts.get("v") and kind not in ("str", "inlineStr")
        ):
            failed[row - 1, column - 1] = parts.get("v") or _UNCALCULATED
    limits.check_columns(width)
    limits.check_bytes(_BYTES_PER_CELL * height * width)
    if height * width - n_filled > max(_MAX_GAPS, 20 * n_filled):
        raise TooLargeError(
            f"The sheet's cells span {height:,} rows and {width:,} columns, nearly all "
            "empty; delete the stray cells that lie far from the table."
        )
    return failed


def _filled_cells(archive: ZipFile, sheet: str) -> Iterator[tuple[int, int, Element]]:
    """Each with its row and column, from 1. A cell or a row with no reference follows the last."""
    row = 0
    for element in _elements(archive, _sheet_path(archive, sheet)):
        if _name(element) == "row":
            row, column = int(element.get("r", row + 1)), 0
            for cell in (child for child in element if _name(child) == "c"):
                letters = (reference := cell.get("r", "")).rstrip("0123456789")
                column = _column_number(letters) if reference else column + 1
                row = int(reference[len(letters) :]) if reference else row
                if len(cell):
                    yield row, column, cell
            element.clear()


def _elements(archive: ZipFile, path: str) -> Iterator[Element]:
    """Each element as it ends. Like calamine, and unlike ``iterparse``, this ignores namespaces."""
    builder, parser, ended = TreeBuilder(), expat.ParserCreate(), list[Element]()
    parser.StartElementHandler, parser.CharacterDataHandler = builder.start, builder.data
    parser.EndElementHandler = lambda tag: ended.append(builder.end(tag))
    with archive.open(path) as part:
        while block := part.read(2**16):
            parser.Parse(block)
            yield from ended
            ended.clear()
    parser.Parse(b"", True)
    yield from ended


def _name(element: Element) -> str:
    return element.tag.rpartition(":")[2]


@lru_cache(maxsize=4096)
def _column_number(letters: str) -> int:
    if len(letters) > 3:
        raise ValueError("a cell's column is out of range")
    return sum((ord(c) - ord("A") + 1) * 26**i for i, c in enumerate(reversed(letters.upper())))


def _sheet_path(archive: ZipFile, sheet: str) -> str:
    paths = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    found = [e.attrib for path in paths for e in _elements(archive, path)]
    ids = {e.get("name"): value for e in found for key, value in e.items() if key.endswith(":id")}
    targets = {element["Id"]: element["Target"] for element in found if "Target" in element}
    return posixpath.normpath(posixpath.join("/xl", targets[ids[sheet]])).lstrip("/")
