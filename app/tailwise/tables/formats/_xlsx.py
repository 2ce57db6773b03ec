"""One sheet of an Excel workbook as a table."""

import zlib
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, BinaryIO
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tailwise.contract.errors import InvalidInputError, TailwiseError
from tailwise.contract.messages import Notice, counted, listed, notice, shown
from tailwise.contract.table_options import ReadOptions

from .._arrays import from_values
from .._limits import Limits
from .._notation import SAMPLE_ROWS, Notation, usual_mark
from .._table import Table, fold, no_rows
from . import _header
from ._notes import Notes
from ._search import Found, find_table, is_header_stated
from ._shape import Line
from ._sheet_scan import failed_cells
from ._text import damaged, wrong_format

Grid = list[list[Any]]
Range = tuple[tuple[int, int], tuple[int, int]]  # the first and last (row, column), from 0

_COVER_ROWS = 100
_DAMAGE = (BadZipFile, CalamineError, ExpatError, zlib.error, EOFError, OSError)
_BAD_CONTENT = (LookupError, ValueError, OverflowError, RuntimeError)


def read_xlsx(file: BinaryIO, options: ReadOptions, limits: Limits) -> Table:
    """The sheet that ``options.sheet`` names, or else the first visible one with a table."""
    try:
        grid, notices = _load(file, options.sheet, limits)
    except TailwiseError:
        raise
    except (*_DAMAGE, *_BAD_CONTENT) as error:
        raise damaged("xlsx", error) from None
    margin = _drop_margin(grid)
    found = find_table(_filled_lines(grid, options.skip_rows or 0), options)
    header, top = _read_header(found, options)
    notes, names = Notes(found, options), header.cells
    rows = notes.rows(enumerate(map(_texts, grid[top:]), top + 1))
    del grid[max((line.number for line, _ in rows if any(line.cells)), default=top) :]
    if top >= len(grid):
        raise no_rows()
    notices += notes.about_top() + header.notices + notes.about_rest(len(grid) - top)
    columns = [[_value(cell) for cell in cells] for cells in zip(*grid[top:], strict=True)]
    if options.columns:
        while len(columns) > len(names) and not any(cell is not None for cell in columns[-1]):
            columns.pop()
        if len(columns) != len(names):
            raise InvalidInputError(
                f"`columns` has {counted(len(names), 'name')}, but the sheet has "
                f"{counted(len(columns), 'column')}; name each one.",
                "invalid_option",
            )
    limits.check_bytes(sum(len(cell) for row in grid for cell in row if type(cell) is str))
    texts = (cell for row in grid[top : top + SAMPLE_ROWS] for cell in row if type(cell) is str)
    return Table(
        _header.column_names(names, margin),
        [from_values(values, options.decimal) for values in columns],
        limits,
        Notation(options.decimal, usual_mark(texts, default=None)),
        lines=np.arange(top + 1, len(grid) + 1),
        header_rows=found.header_rows(header),
        notices=notices,
        values=columns.__getitem__,
    )


def _load(file: BinaryIO, wanted: str | None, limits: Limits) -> tuple[Grid, list[Notice]]:
    archive = ZipFile(file)
    if "xl/workbook.xml" not in archive.namelist():
        raise wrong_format("a zip archive that is not an xlsx workbook")
    limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    if (member := archive.testzip()) is not None:  # also holds each member to its stated size
        raise BadZipFile(f"{member} fails its checksum")
    file.seek(0)
    workbook = CalamineWorkbook.from_filelike(file)
    sheets = _sheet_names(workbook, wanted)
    if not sheets:
        raise no_rows()
    grids = ((sheet, *_cells(archive, workbook, sheet, limits)) for sheet in sheets)
    sheet, grid, ranges = first = next(grids)
    if not _holds_table(grid):  # a cover page
        sheet, grid, ranges = next((found for found in grids if _holds_table(found[1])), first)
    notices = []
    if others := [name for name in sheets if name != sheet]:
        text = f"Read the sheet {shown(sheet)}, not {listed(others)}; `sheet` chooses another."
        notices.append(notice("other_sheets", text, options=["sheet"]))
    if n_merged := _fill_merged(grid, ranges):
        text = f"Gave every cell of {counted(n_merged, 'merged range')} the range's value."
        notices.append(notice("merged_cells", text))
    return grid, notices


def _cells(
    archive: ZipFile, workbook: CalamineWorkbook, name: str, limits: Limits
) -> tuple[Grid, list[Range]]:
    failed = failed_cells(archive, name, limits)
    sheet = workbook.get_sheet_by_name(name)
    try:
        grid: Grid = sheet.to_python(skip_empty_area=False)
    except BaseException as error:  # a panic in calamine is no Exception, and cannot be imported
        if type(error).__name__ not in ("PanicException", "OverflowError"):
            raise
        raise InvalidInputError(
            f"A cell of the sheet {shown(name)} is formatted as a date or a time, but its number "
            "is far outside the calendar; mend it, or format it as a number.",
            "bad_cell",
        ) from None
    _restore(grid, failed)
    return grid, sheet.merged_cell_ranges or []


def _holds_table(grid: Grid) -> bool:
    start = grid[:_COVER_ROWS]
    is_wide = sum(len(row) - row.count("") > 1 for row in start) > 1
    return is_wide or sum(type(cell) is float for row in start for cell in row) > 1


def _sheet_names(workbook: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if found := [sheet.name for sheet in sheets if fold(sheet.name) == fold(wanted)]:
        return [wanted if wanted in found else found[0]]
    raise InvalidInputError(
        f"The workbook has no sheet {shown(wanted)}; its sheets are "
        f"{listed([sheet.name for sheet in sheets])}.",
        "invalid_option",
    )


def _restore(grid: Grid, failed: dict[tuple[int, int], str]) -> None:
    """Put failed cells back as text, so that they are faults and not missing values."""
    if not failed:
        return
    height = max(len(grid), *(i + 1 for i, _ in failed))
    width = max(*(j + 1 for _, j in failed), *map(len, grid[:1]), 0)
    grid += [[] for _ in range(height - len(grid))]
    for row in grid:
        row += [""] * (width - len(row))
    for (i, j), text in failed.items():
        grid[i][j] = text


def _fill_merged(grid: Grid, ranges: list[Range]) -> int:
    """Copy each merged range's value into its empty cells, and count the ranges that had any.

    Text does not spread along a row that has no number: that is a title, a header or a note. A
    column with no value of its own only widens its neighbour, and stays empty.
    """
    if not (grid and ranges):
        return 0
    is_used = [any(cell != "" for cell in cells) for cells in zip(*grid, strict=True)]
    room, n_filled = len(grid) * len(is_used), 0
    for (top, left), (bottom, right) in ranges:
        rows = grid[top : bottom + 1]
        columns = [j for j in range(left, min(right + 1, len(is_used))) if is_used[j]]
        if len(rows) * len(columns) < 2 or (value := rows[0][left]) == "":
            continue
        if (room := room - len(rows) * len(columns)) < 0:
            raise ValueError("its merged cells overlap")
        if isinstance(value, str) and {int, float}.isdisjoint(map(type, rows[0])):
            columns = [left]
        n_filled += len(rows) * len(columns) > 1
        for row in rows:
            for j in columns:
                row[j] = value if row[j] == "" else row[j]
    return n_filled


def _drop_margin(grid: Grid) -> int:
    """Remove the empty columns on the left of a sheet, and count them."""
    columns = enumerate(zip(*grid, strict=True))
    margin = next((j for j, cells in columns if cells.count("") < len(cells)), 0)
    for row in grid if margin else ():
        del row[:margin]
    return margin


def _filled_lines(grid: Grid, skip: int) -> Iterator[Line]:
    above = skip
    for number, row in enumerate(grid[skip:], skip + 1):
        if _header.filled_width(cells := _texts(row)):
            yield Line(number, cells, number - above - 1)
            above = number


def _texts(row: list[Any]) -> list[str]:
    return [cell if type(cell) is str else str(_value(cell)) for cell in row]


def _read_header(found: Found, options: ReadOptions) -> tuple[_header.Header, int]:
    """The header, and the index of the first row below it."""
    lines = found.lines[found.top :]
    if not is_header_stated(options) and found.has_no_header:
        raise found.no_header()
    header = _header.read_header(found.rows, options)
    return header, lines[: header.height][-1].number if header.height else lines[0].number - 1


def _value(cell: Any) -> Any:
    """A cell as JSON would give it. A sheet has only one type of number."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return None if cell == "" else cell
