"""Reading a request: its body, and the options that came beside it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl

from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.types import Scope

from tailwise.contract.errors import TooLargeError
from tailwise.contract.option_text import from_text
from tailwise.contract.options import FitOptions
from tailwise.contract.table_options import Options, ReadOptions
from tailwise.system.scratch import holding_on_disk, scratch
from tailwise.system.settings import MIB, Settings
from tailwise.usecases import Submission

from ._form import Fields, checked_form_options, form_options, read_form
from ._lanes import Lanes
from ._media import JSON, media_type_of
from ._stream import decoded, received

_SPOOL_BYTES = MIB
_INLINE_FIELDS_LENGTH = 2**18
_FORM = "multipart/form-data"


class Body:
    """A context in which the request can be read. A large body waits on disk until it ends.

    Until the context ends, the request also counts toward ``max_pending_requests``.
    """

    def __init__(self, request: Request, settings: Settings, lanes: Lanes) -> None:
        self._request = request
        self._settings = settings
        self._lanes = lanes
        self._is_pending = False
        self._files: ExitStack | None = None  # which most predictions never need

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_pending:
            self._lanes.count_pending(-1)
        if self._files:
            self._files.close()

    async def read(self, kind: type[Options], limit: str) -> Submission:
        """The body, within the named limit, with those options of ``kind`` that came beside it."""
        scope, settings = self._request.scope, self._settings
        headers, given = scope["state"]["headers"], query_options(scope, kind)
        media_type, charset = media_type_of(headers.get(b"content-type", b""))
        chunks = received(scope, self._request.receive, settings, limit, self.count_as_pending)
        if coding := headers.get(b"content-encoding"):
            if issubclass(kind, ReadOptions) and media_type not in (JSON, _FORM):
                limit = "max_unpacked_bytes"  # a table's file may unpack as far as a gzipped one
            chunks = decoded(chunks, coding, settings, limit)
        base = None
        if media_type == _FORM:
            with holding_on_disk():
                most, takes_base = getattr(settings, limit), kind is FitOptions
                form = await read_form(scope, chunks, most, takes_base, self._stack())
                given, chunks = await self._options(form.fields, kind, given), _pieces(form.file)
                _, charset = media_type_of((form.file.content_type or "").encode())
                base = await self._base_model(form.base_model) if form.base_model else None
        sent = Submission(await self._gather(chunks), given, media_type == JSON, charset, base)
        if charset and issubclass(kind, ReadOptions) and not sent.is_json():
            return sent._replace(given={"encoding": charset} | given)
        return sent

    def new_file(self) -> Path:
        """A path for a file that lasts as long as the body."""
        with holding_on_disk():
            return self._stack().enter_context(scratch())

    def count_as_pending(self) -> None:
        """Count the request until the context ends. Reading its body does this too."""
        self._lanes.admit()
        self._is_pending = True

    def _stack(self) -> ExitStack:
        self._files = self._files or ExitStack()
        return self._files

    async def _options(
        self, fields: Fields, kind: type[Options], given: dict[str, Any]
    ) -> dict[str, Any]:
        if sum(len(text) for _, text in fields) <= _INLINE_FIELDS_LENGTH:
            return form_options(kind, fields, given)
        work = partial(checked_form_options, kind, fields, given)
        return await self._lanes.run_apart(work, is_small=False)

    async def _base_model(self, file: UploadFile) -> bytes | Path:
        if (size := file.size or 0) > (limit := self._settings.max_base_model_bytes):
            raise TooLargeError(
                f"The base model has {size:,} bytes and the limit is {limit:,}; send a smaller "
                "one, or raise TAILWISE_MAX_BASE_MODEL_BYTES."
            )
        return await self._gather(_pieces(file))

    async def _gather(self, chunks: AsyncIterator[bytes]) -> bytes | Path:
        held, spool = b"", None
        async for chunk in chunks:
            held += chunk
            if len(held) > _SPOOL_BYTES:
                spool = spool or self.new_file()
                await asyncio.to_thread(_append, spool, held)
                held = b""
        if spool is None:
            return held
        _append(spool, held)
        return spool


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


def _append(path: Path, content: bytes) -> None:
    with holding_on_disk(), path.open("ab") as file:
        file.write(content)
