"""Files with 128-bit integers, which Polars writes and for which pyarrow refuses the whole file.

A column that the model does not use must never fail a request, and pyarrow cannot skip such a
column. Arrow's schema is a FlatBuffer, in which ``Int {bitWidth: 128}`` and ``FixedSizeBinary
{byteWidth: 16}`` have the same layout, as do their cells. So changing the first type into the
second lets pyarrow read the other columns.
"""

import base64
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import pyarrow as pa

T = TypeVar("T")

_INT, _FIXED_SIZE_BINARY = 2, 15  # members of the union Type
# The slots of the tables Footer, Message, Schema and Field.
_FOOTER_SCHEMA, _MESSAGE_HEADER, _FIELDS, _TYPE_TAG, _TYPE, _CHILDREN = 1, 2, 1, 2, 3, 5
_IN_PARQUET = re.compile(rb"ARROW:schema.{2,6}?(/////[A-Za-z0-9+/]+=*)", re.DOTALL)


def opened(open_file: Callable[[Any], T], source: Any) -> tuple[T, Any]:
    """The open file and its source, which is a patched copy if the file has 128-bit integers."""
    try:
        return open_file(source), source
    except pa.ArrowNotImplementedError as error:
        if "more than 64 bits" not in str(error):
            raise
    content = bytearray(source.read_at(source.size(), 0))
    try:
        _retype_file(content)
    except (struct.error, RecursionError) as error:
        raise ValueError("its schema is not sound") from error
    copy = pa.BufferReader(pa.py_buffer(content))
    return open_file(copy), copy


def _retype_file(content: bytearray) -> None:
    if content.startswith(b"ARROW1"):
        footer = len(content) - 10 - _integer(content, len(content) - 10)
        _retype(content, footer, _FOOTER_SCHEMA)
    elif found := content.startswith(b"PAR1") and _IN_PARQUET.match(
        content, content.rindex(b"ARROW:schema")
    ):
        _retype(message := bytearray(base64.b64decode(found[1])), 8, _MESSAGE_HEADER)
        content[found.start(1) : found.end(1)] = base64.b64encode(message)
    else:
        _retype(content, 8, _MESSAGE_HEADER)


def _retype(buffer: bytearray, root: int, schema_slot: int) -> None:
    schema = _follow(buffer, _slot(buffer, _follow(buffer, root), schema_slot))
    for field in _fields(buffer, _slot(buffer, schema, _FIELDS)):
        tag = _slot(buffer, field, _TYPE_TAG)
        if buffer[tag] == _INT:
            width = _slot(buffer, _follow(buffer, _slot(buffer, field, _TYPE)), 0)
            if _integer(buffer, width) == 128:
                buffer[tag], buffer[width] = _FIXED_SIZE_BINARY, 16


def _fields(buffer: bytearray, offset: int) -> Iterator[int]:
    """The offset of each field in a vector, and of every field nested within those."""
    vector = _follow(buffer, offset)
    for i in range(_integer(buffer, vector)):
        yield (field := _follow(buffer, vector + 4 + 4 * i))
        yield from _fields(buffer, _slot(buffer, field, _CHILDREN))


def _slot(buffer: bytearray, table: int, slot: int) -> int:
    vtable = table - _integer(buffer, table)
    return table + struct.unpack_from("<H", buffer, vtable + 4 + 2 * slot)[0]


def _follow(buffer: bytearray, offset: int) -> int:
    return offset + _integer(buffer, offset)


def _integer(buffer: bytearray, at: int) -> int:
    return struct.unpack_from("<i", buffer, at)[0]
