"""The bytes of a request's body, as they come: within a size, within a time, and decoded."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Callable

from starlette.types import Message, Receive, Scope

from tailwise.contract.errors import InvalidInputError, TooLargeError
from tailwise.system.settings import MIB, Settings
from tailwise.tables import text_codec

SLOWEST_BYTES_PER_SECOND = 1024
_SMALL_BODY_BYTES = 2**16
_UNCOMPRESSED = b"", b"identity", b"none", b"binary"
_WINDOW_BITS = {b"gzip": 31, b"x-gzip": 31, b"deflate": 15}  # zlib's way to name a container


async def received(
    scope: Scope,
    receive: Receive,
    settings: Settings,
    limit: str,
    count_as_pending: Callable[[], object],
) -> AsyncIterator[bytes]:
    """The body as it was sent, within the named limit.

    ``count_as_pending`` is called once the whole body has arrived, or as soon as the body may be
    large. Until then a request costs no more than its connection does, so callers that stall cannot
    use up ``max_pending_requests``.
    """
    state, most = scope["state"], getattr(settings, limit)
    if int(state["headers"].get(b"content-length", 0)) > most:
        raise _too_large("The body", settings, limit)
    small = 0 if b"content-encoding" in state["headers"] else _SMALL_BODY_BYTES
    started, size, more = time.monotonic(), 0, True
    while more:
        if state.get("has_arrived"):  # so most predictions need no timer
            message = await receive()
        else:
            behind = time.monotonic() - started - size / SLOWEST_BYTES_PER_SECOND
            message = await _receive_within(settings.max_stall_seconds - max(behind, 0), receive)
        if message["type"] == "http.disconnect":
            raise InvalidInputError("The body was cut short.", "incomplete_body", 400)
        chunk, more = message["body"], message.get("more_body", False)
        if size <= small and (size + len(chunk) > small or not more):
            count_as_pending()
        if (size := size + len(chunk)) > most:
            raise _too_large("The body", settings, limit)
        yield chunk


def decoded(
    chunks: AsyncIterator[bytes], content_encoding: bytes, settings: Settings, limit: str
) -> AsyncIterator[bytes]:
    """Undo a ``Content-Encoding``, up to the size of the named limit."""
    named = (coding.strip() for coding in content_encoding.lower().split(b","))
    # Some clients put a charset in this header, which says nothing of compression.
    match [c for c in named if not (c in _UNCOMPRESSED or text_codec(c.decode("latin-1")))]:
        case []:
            return chunks
        case [coding] if coding in _WINDOW_BITS:
            return _inflated(chunks, coding, settings, limit)
    raise InvalidInputError(
        f"The Content-Encoding {content_encoding.decode('latin-1')!r:.80} is not supported; "
        "compress the body once, with gzip or deflate, or not at all.",
        "unsupported_encoding",
        415,
    )


async def _inflated(
    chunks: AsyncIterator[bytes], coding: bytes, settings: Settings, limit: str
) -> AsyncIterator[bytes]:
    stream, size = None, 0
    async for pending in chunks:
        piece = b""
        while pending or len(piece) == MIB:  # more output may follow a full piece
            if stream and stream.eof and not (pending := pending.lstrip(b"\0")):
                break
            if stream is None or stream.eof:  # gzip may have several members, and padding
                stream = zlib.decompressobj(_WINDOW_BITS[coding])
            try:
                piece = stream.decompress(pending, MIB)
            except zlib.error:
                raise _not_encoded(coding) from None
            pending = stream.unused_data if stream.eof else stream.unconsumed_tail
            if (size := size + len(piece)) > getattr(settings, limit):
                raise _too_large("Decoded, the body", settings, limit)
            if piece:
                yield piece
            await asyncio.sleep(0)  # let other requests run, since a few bytes can inflate to many
    if stream and not stream.eof:
        raise _not_encoded(coding)


async def _receive_within(seconds: float, receive: Receive) -> Message:
    try:
        async with asyncio.timeout(seconds):
            return await receive()
    except TimeoutError:
        raise InvalidInputError(
            "The body stopped coming, or came too slowly; send it again, or raise "
            "TAILWISE_MAX_STALL_SECONDS.",
            "incomplete_body",
            408,
        ) from None


def _too_large(what: str, settings: Settings, limit: str) -> TooLargeError:
    return TooLargeError(
        f"{what} is above the limit of {getattr(settings, limit):,} bytes; send less at a time, "
        f"or raise TAILWISE_{limit.upper()}.",
        "body_too_large",
    )


def _not_encoded(coding: bytes) -> InvalidInputError:
    return InvalidInputError(
        f"The body is not whole {coding.decode()} data, as its Content-Encoding says it is.",
        "damaged_file",
    )
