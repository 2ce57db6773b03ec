"""Where a text file's header is, and what separates its cells."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from tailwise.contract.errors import InvalidInputError, shown
from tailwise.contract.table_options import ReadOptions

from .._table import no_rows
from . import _header

_DELIMITERS = "\t;|,"  # a tie goes to the earlier, since names may hold commas
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_START = 2**20  # the header lies within this many characters


@dataclass(frozen=True)
class Layout:
    """The shape of the lines below the header."""

    names: list[str]
    delimiter: str
    widths: tuple[int, int]  # the cells on the first row and on the header, empty last ones too
    first_line: int
    warnings: list[str]


def read_layout(blocks: Iterator[str], options: ReadOptions) -> tuple[Layout, Iterator[str]]:
    """The layout, and the text below the header."""
    above = options.skip_rows or 0
    text = _skip_lines(blocks, above)
    delimiters = _stated_delimiter(options.delimiter) or _DELIMITERS
    lines = list(islice(io.StringIO(text[:_START]), 2 * _header.MAX_TITLE_LINES))
    at = first = next(i for i, line in enumerate([*lines, "end"]) if line.strip())
    if first == len(lines):
        raise no_rows()
    if options.skip_rows is None and not options.columns:
        candidates = range(first, min(len(lines), _header.MAX_TITLE_LINES))
        headers = (i for i in candidates if not _header.is_title(_split(lines[i:], delimiters)[0]))
        at = next(headers, first)
    cells, delimiter, height = _split(lines[at:], delimiters, len(options.columns or []))
    if options.columns:
        names, width = _header.column_names(options.columns), len(options.columns)
        height *= _header.repeats(cells, names)
    else:
        names, width = _header.column_names(cells[: _header.filled_width(cells) or 1]), len(cells)
        if options.skip_rows is None:
            _require_header(cells, at + 1)
    below = lines[at + height :]
    row = _split([line for line in below if line.strip()], delimiter)[0]
    is_padded = _header.filled_width(row) <= len(names) <= len(row)
    body = text[sum(map(len, lines[: at + height])) :]
    layout = Layout(
        names,
        delimiter,
        widths=(len(row) if is_padded else width, width),
        first_line=above + at + height + 1,
        warnings=[_header.title_warning(at)] if at > first else [],
    )
    return layout, chain([body], blocks)


def _skip_lines(blocks: Iterator[str], left: int) -> str:
    """The start of the text that follows so many lines."""
    text = ""
    for block in blocks:
        if left:
            *skipped, block = block.split("\n", min(left, len(block)))
            left -= len(skipped)
        text += block
        if len(text) >= _START:
            break
    return text


def _stated_delimiter(option: str | None) -> str | None:
    if option is None:
        return None
    delimiter = _DELIMITER_NAMES.get(option, option)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InvalidInputError(
            f"delimiter={shown(option)} is not valid: give one ASCII character, tab or space.",
            "invalid_option",
        )
    return delimiter


def _split(lines: list[str], delimiters: str, width: int = 0) -> tuple[list[str], str, int]:
    """The first row's cells, the delimiter that gives this many or else most, and its height."""
    splits = []
    for delimiter in delimiters:
        source = (line.rstrip(" \n") + "\n" for line in lines)
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
        try:
            splits.append((next(reader, []), delimiter, reader.line_num))
        except csv.Error:  # one enormous cell
            splits.append(([""], delimiter, 1))
    best = max(splits, key=lambda split: (len(split[0]) == width, len(split[0])))
    return best if len(best[0]) > 1 else splits[-1]


def _require_header(cells: list[str], line: int) -> None:
    if _header.is_data(cells):
        raise _header.no_header(cells, line)
    if len(cells) == 1 and len(words := cells[0].split()) > 2 and _header.is_data(words):
        raise _header.no_header(words, line, "; and as spaces separate them, set delimiter=space")
