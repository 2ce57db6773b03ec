"""JSON documents and JSON Lines as rows."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import Any, Literal

import jiter

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import listed
from tailwise.contract.options import parse
from tailwise.contract.table_options import ReadOptions

from .._limits import Limits
from .._table import Table
from ._rows import JsonRows, table_from_rows
from ._text import GZIP, decoded, whole_lines

FloatMode = Literal["float", "decimal"]

_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*([\[\]{"]|-?[\d.]+\s*,))')
_NEXT_RECORD = re.compile(r"\s*[\[{]")
_PEEK_BYTES = 256


def opens_json(start: str) -> bool:
    """Whether text starts as a JSON document or JSON Lines does."""
    return bool(_OPENING.match(start))


def is_json_document(start: bytes, is_declared: bool) -> bool:
    """Whether a body is one uncompressed JSON value, which may hold options beside its rows."""
    if start.startswith(GZIP):
        return False
    if is_declared and b"\n" not in start:  # true of most predictions, and needs no decoding
        return True
    encoding = json.detect_encoding(start)
    first = start[:_PEEK_BYTES].decode(encoding, "ignore").lstrip()[:1]
    if not is_declared and first not in ("", "[", "{"):  # binary formats are slow to decode
        return False
    text = start.decode(encoding, "ignore")
    return (is_declared or opens_json(text)) and not _has_lines(text)


def as_unicode(content: bytes, encoding: str | None) -> bytes:
    """JSON in a stated encoding, as ``parse_json`` takes it. UTF-16 and UTF-32 are detected."""
    if not encoding or json.detect_encoding(content) != "utf-8":
        return content
    return "".join(decoded(iter([content]), encoding)).encode(errors="replace")


def parse_json(content: bytes, floats: FloatMode = "float", what: str = "The JSON") -> Any:
    """Parse JSON. NaN and Infinity are allowed, for the table reader to accept or to refuse."""
    try:
        if (encoding := json.detect_encoding(content)) != "utf-8":
            content = content.decode(encoding).encode()
        return jiter.from_json(content, catch_duplicate_keys=True, float_mode=floats)
    except ValueError as error:
        raise InvalidInputError(f"{what} is not valid: {error!s:.200}.", "invalid_json") from None


def rows_and_options(content: bytes, is_file: bool = True) -> tuple[JsonRows, dict[str, Any]]:
    """The rows of a document, and whatever else it states. A file may be one line of JSON Lines."""
    rows, stated = _split(parse_json(content), is_file)
    return JsonRows(rows, partial(_document_with_digits, content)), stated


def read_json(texts: Iterator[str], options: ReadOptions, limits: Limits) -> Table:
    """A whole file, which is one JSON document or JSON Lines."""
    text = "".join(texts)
    if _has_lines(text):
        return table_from_rows(_records(text, 1), options, limits)
    rows, stated = rows_and_options(text.encode(errors="replace"))
    if others := stated.keys() - {"columns"}:
        raise InvalidInputError(
            f"This JSON file is read for its rows alone, but it also holds {listed(sorted(others))}"
            "; give options beside the file.",
            "invalid_option",
        )
    if stated and not options.columns:
        options = options.model_copy(update={"columns": parse(ReadOptions, stated).columns})
    return table_from_rows(rows, options, limits)


def json_parts(
    texts: Iterator[str], reopen: Callable[[], Iterator[str]], options: ReadOptions, limits: Limits
) -> Iterator[Table]:
    """A table for each block of JSON Lines; a document comes whole.

    The file is read twice, since a key that one block lacks is still a column.
    """
    first = next(texts)
    texts = chain([first], texts)
    if not _has_lines(first):
        yield read_json(texts, options, limits)
        return
    records = chain.from_iterable(_blocks(texts))
    keys = list(dict.fromkeys(key for row in records if type(row) is dict for key in row))
    notation, n_rows = None, 0
    for rows in filter(None, _blocks(reopen())):
        table = table_from_rows(rows, options, limits, keys, n_rows)
        table.notation = notation = notation or table.notation
        n_rows += len(rows)
        yield table


def _has_lines(start: str) -> bool:
    """Whether one value closes on the first line and another opens on the next."""
    end = start.find("\n", len(start) - len(start.lstrip()))
    return end > 0 and start[:end].rstrip()[-1] in "]}" and bool(_NEXT_RECORD.match(start, end))


def _split(document: Any, is_file: bool) -> tuple[list[Any], dict[str, Any]]:
    stated = document if isinstance(document, dict) else {"rows": document}
    if isinstance(stated.get("rows"), list):
        return stated.pop("rows"), stated
    has_number = any(type(value) in (int, float, Decimal) for value in stated.values())
    holds_rows = any(type(v) is list and v and type(v[0]) in (list, dict) for v in stated.values())
    if is_file and has_number and not holds_rows:
        return [stated], {}
    raise InvalidInputError(
        'A JSON table is a list under "rows", such as {"rows": [[1.5, 20], [0.3, 7]]}.',
        "missing_rows",
    )


def _document_with_digits(content: bytes) -> list[Any]:
    return _split(parse_json(content, "decimal"), is_file=True)[0]


def _blocks(texts: Iterable[str]) -> Iterator[JsonRows]:
    line = 1
    for block in whole_lines(texts):
        yield _records(block, line)
        line += block.count("\n")


def _records(text: str, first_line: int) -> JsonRows:
    def parse_lines(floats: FloatMode) -> list[Any]:
        return [
            parse_json(line.encode(errors="replace"), floats, f"Line {number}, as JSON by itself,")
            for number, line in enumerate(text.split("\n"), first_line)
            if line.strip()
        ]

    return JsonRows(parse_lines("float"), partial(parse_lines, "decimal"))
