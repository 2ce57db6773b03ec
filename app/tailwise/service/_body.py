"""Reading a request: its body within a limit, and its options from the query or a form."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import IO, Any
from urllib.parse import parse_qsl

from starlette.datastructures import Headers as FormHeaders, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.types import Receive, Scope

from tailwise.contract.errors import InvalidInputError, TooLargeError, UnavailableError
from tailwise.contract.option_text import from_text
from tailwise.contract.settings import MIB, Settings
from tailwise.contract.table_options import Options
from tailwise.usecases import Submission, merged

from ._access import Headers

_SPOOL_BYTES = MIB
_STALL_SECONDS = 60


class Body(ExitStack):
    """A context in which the request can be read. A large body waits on disk until it ends."""

    def __init__(self, scope: Scope, receive: Receive, settings: Settings, limit: str) -> None:
        super().__init__()
        self._scope = scope
        self._headers: Headers = scope["state"]["headers"]
        self._receive = receive
        self._limit_name = limit
        self._limit: int = getattr(settings, limit)

    async def read(self, kind: type[Options]) -> Submission:
        """The body, with those options of ``kind`` that came beside it."""
        length = self._headers.get(b"content-length")
        if length and int(length) > self._limit:
            raise self._too_large()
        given = query_options(self._scope, kind)
        content_type = self._headers.get(b"content-type", b"").lower()
        try:
            if content_type.startswith(b"multipart/form-data"):
                return await self._read_form(kind, given)
            body = await self._gather(self._chunks())
        except OSError as error:
            raise UnavailableError(
                f"The server could not hold the body ({error.strerror}); try again later.",
                "store_unavailable",
            ) from error
        return Submission(
            body, given, content_type.partition(b";")[0].strip() == b"application/json"
        )

    async def _chunks(self) -> AsyncIterator[bytes]:
        size, more = 0, True
        while more:
            message = await (self._receive_more() if size else self._receive())
            if message["type"] == "http.disconnect":
                raise InvalidInputError("The body was cut short.", "incomplete_body", 400)
            size, more = size + len(message["body"]), message.get("more_body", False)
            if size > self._limit:
                raise self._too_large()
            yield message["body"]

    async def _receive_more(self) -> Any:
        try:
            return await asyncio.wait_for(self._receive(), _STALL_SECONDS)
        except TimeoutError:
            raise InvalidInputError(
                f"Nothing more of the body came for {_STALL_SECONDS} seconds; send it again.",
                "incomplete_body",
                408,
            ) from None

    async def _gather(self, chunks: AsyncIterator[bytes]) -> bytes | Path:
        held, spool = b"", None
        async for chunk in chunks:
            held += chunk
            if len(held) > _SPOOL_BYTES:
                spool = spool or self._new_spool()
                await asyncio.to_thread(_write, spool, held)
                held = b""
        if spool is None:
            return held
        _write(spool, held)
        return Path(spool.name)

    def _new_spool(self) -> IO[bytes]:
        return self.enter_context(tempfile.NamedTemporaryFile(prefix="tailwise-"))

    async def _read_form(self, kind: type[Options], given: dict[str, Any]) -> Submission:
        headers = FormHeaders(scope=self._scope)
        parser = MultiPartParser(headers, self._chunks(), max_files=1, max_part_size=self._limit)  # type: ignore[arg-type]
        try:
            form = await parser.parse()
        except (MultiPartException, ValueError, LookupError) as error:
            if isinstance(error, InvalidInputError):
                raise
            raise InvalidInputError(
                f"The form is not valid: {str(error).rstrip('.')}.", "invalid_form"
            ) from None
        files = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
        if not files:
            raise InvalidInputError(
                "The form holds no file; attach one, as with `curl -F file=@table.csv`.",
                "invalid_form",
            )
        self.callback(files[0].file.close)
        fields = [(name, text) for name, text in form.multi_items() if isinstance(text, str)]
        stated = from_text(kind, [field for field in fields if field[0] != "options"])
        for name, text in fields:
            if name == "options":
                stated = Submission(text.encode(), stated).options(kind)
        return Submission(await self._gather(_pieces(files[0])), merged(kind, stated, given))

    def _too_large(self) -> TooLargeError:
        return TooLargeError(
            f"The body is above the limit of {self._limit:,} bytes; send less at a time, or "
            f"raise TAILWISE_{self._limit_name.upper()}.",
            "body_too_large",
        )


def query_options(scope: Scope, kind: type[Options]) -> dict[str, Any]:
    """The options in the query string."""
    if not (query := scope["query_string"]):
        return {}
    return from_text(kind, _pairs(query))


@lru_cache(maxsize=64)
def _pairs(query: bytes) -> tuple[tuple[str, str], ...]:
    return tuple(parse_qsl(query.decode(errors="replace"), keep_blank_values=True))


async def _pieces(upload: UploadFile) -> AsyncIterator[bytes]:
    while piece := await upload.read(_SPOOL_BYTES):
        yield piece


def _write(file: IO[bytes], content: bytes) -> None:
    file.write(content)
    file.flush()
