"""How many bytes an Arrow file or stream unpacks to, read from its metadata.

pyarrow decompresses a batch as it reads it, and offers no way to ask first. The field numbers
are those of Message.fbs and File.fbs in the Arrow format.
"""

from collections.abc import Iterator
from struct import iter_unpack, unpack_from
from typing import Any

import pyarrow as pa


def unpacked_size(source: Any, is_file: bool) -> int:
    """The total size of every batch and dictionary."""
    source.seek(0)
    messages = _file_messages(source) if is_file else pa.ipc.MessageReader.open_stream(source)
    return sum(map(_message_size, messages))


def _file_messages(source: Any) -> Iterator[Any]:
    (length,) = unpack_from("<I", source.read_at(4, source.size() - 10))
    footer = source.read_at(length, source.size() - 10 - length)
    for field in (2, 3):  # dictionaries, recordBatches
        for offset, _, _ in _structs(footer, _child(footer, _follow(footer, 0), field), "<qqq"):
            source.seek(offset)
            yield pa.ipc.read_message(source)


def _message_size(message: Any) -> int:
    if message.type not in ("record batch", "dictionary") or message.body is None:
        return 0
    metadata, body = message.metadata.to_pybytes(), message.body
    batch = _child(metadata, _follow(metadata, 0), 2)  # header
    if message.type == "dictionary":
        batch = _child(metadata, batch, 1)  # data
    buffers = _structs(metadata, _child(metadata, batch, 2), "<qq")
    is_old = message.metadata_version < pa.MetadataVersion.V5 and b"compression" in metadata
    if not (_child(metadata, batch, 3) or is_old):  # compression
        return sum(max(length, 0) for _, length in buffers)
    return sum(max(unpack_from("<q", body, at)[0], length) for at, length in buffers if length > 0)


def _follow(data: bytes, at: int) -> int:
    return at + unpack_from("<I", data, at)[0]


def _child(data: bytes, table: int, field: int) -> int:
    """Where a FlatBuffers table's field points; 0 if it is absent."""
    vtable = table - unpack_from("<i", data, table)[0]
    slot = 4 + 2 * field
    if slot >= unpack_from("<H", data, vtable)[0]:
        return 0
    (offset,) = unpack_from("<H", data, vtable + slot)
    return _follow(data, table + offset) if offset else 0


def _structs(data: bytes, vector: int, layout: str) -> Iterator[tuple[int, ...]]:
    size = 8 * layout.count("q") * unpack_from("<I", data, vector)[0] if vector else 0
    return iter_unpack(layout, data[vector + 4 : vector + 4 + size])
