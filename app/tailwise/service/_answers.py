"""Replies, encoded where their work runs, so that a large one costs the event loop nothing."""

import json
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import pyarrow as pa
from starlette.requests import Request
from starlette.responses import Response

from tailwise import usecases
from tailwise.contract.errors import TailwiseError
from tailwise.contract.options import (
    FitOptions,
    Format,
    LossRatioOptions,
    PredictOptions,
    PromoteOptions,
    ShadowOptions,
    parse,
)
from tailwise.contract.outputs import flat_columns
from tailwise.monitoring import Served
from tailwise.tables import Source, encode_table
from tailwise.usecases import Context, Scored, Submission

from ._batcher import Batcher
from ._lanes import Parsed
from ._media import JSON, MEDIA_TYPES, accepted_format

_LONGEST_HEADER = 4000
_ERROR_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    408: {"connection": "close"},
    415: {"accept-encoding": "gzip, deflate"},
    429: {"retry-after": "1"},
    503: {"retry-after": "1"},
}


class Answer(NamedTuple):
    """A whole reply. ``served`` is what the server keeps of a prediction.

    A batch's first reply has that for them all, and each has its own fields to be ``logged``.
    """

    body: bytes
    media_type: str = JSON
    headers: Sequence[tuple[str, str]] = ()
    served: Served | None = None
    logged: dict[str, Any] | None = None

    def response(self) -> Response:
        return _Encoded(self)


class _Encoded(Response):
    """A response that skips Starlette's constructor, which would add 5% to a small prediction."""

    def __init__(self, answer: Answer) -> None:
        self.status_code, self.body, self.background = 200, answer.body, None
        self.raw_headers = [
            (b"content-type", answer.media_type.encode()),
            (b"content-length", b"%d" % len(answer.body)),
            *[(name.encode(), value.encode()) for name, value in answer.headers],
        ]


def to_json(content: Any) -> bytes:
    """JSON, in which what is not finite becomes null."""
    return orjson.dumps(content, _plain, orjson.OPT_SERIALIZE_NUMPY)


def respond_json(content: Any) -> Response:
    """A JSON response."""
    return Response(to_json(content), media_type=JSON)


def respond_made(request: Request, content: Any, status: int, path: str) -> Response:
    """A JSON response, with the path of what the request made, as the caller sees it."""
    return Response(to_json(content), status, {"location": request.scope["root_path"] + path}, JSON)


def error_response(error: TailwiseError) -> Response:
    """The one shape of every error."""
    headers = _ERROR_HEADERS.get(error.status)
    message = error.message.encode(errors="replace").decode()
    return Response(to_json({"error": message, "code": error.code}), error.status, headers, JSON)


def json_answer(use_case: Callable[[Any, Context], Any], given: Any, context: Context) -> Answer:
    """Run a use case that returns plain values."""
    return Answer(to_json(use_case(given, context)))


def parse_loss_ratio(sent: Submission) -> Parsed[Answer]:
    """A request to ``/loss-ratio``."""
    return Parsed(partial(json_answer, usecases.loss_ratio, sent.options(LossRatioOptions)), [])


def parse_version(kind: type[PromoteOptions | ShadowOptions], sent: Submission) -> Parsed[int]:
    """A request that names a version, whose work is only to give that."""
    version = parse(kind, sent.options(kind)).version
    return Parsed(lambda _: version, [])


def parse_fit(spool: Path, sent: Submission) -> Parsed[dict[str, Any]]:
    """A JSON request to ``/fit``, whose rows are to wait in the spool."""
    rows, stated = sent.split(FitOptions)
    return Parsed(partial(usecases.spool, spool, rows, stated), rows)


def parse_prediction(accept: bytes, sent: Submission) -> Parsed[Answer]:
    """A request to ``/predict``. The option `format` takes precedence over ``Accept``."""
    data, options = sent.read(PredictOptions)
    given = options.format or accepted_format(accept), data, options
    work, batched = partial(_prediction, *given), partial(_batched_prediction, *given)
    return Parsed(work, data, (options.model, options.version), options, batched)


def _prediction(kind: Format, data: Source, options: PredictOptions, context: Context) -> Answer:
    return _encoded(kind, usecases.predict(data, options, context))


async def _batched_prediction(
    kind: Format, data: Source, options: PredictOptions, context: Context, batcher: Batcher
) -> Answer:
    encoded, kept, ids = usecases.read_rows(data, options, context)
    batch, own = await batcher.join(encoded, kind, options, context)
    model, is_shared = encoded.model, len(batch.parts) > 1
    if is_shared and batch.is_plain:
        logged = {"model": model.name, "version": model.version, "rows": len(encoded.X)}
        return Answer(to_json(batch.reply(own)), served=batch.claim_served(), logged=logged)
    scores = batch.scores(own) if is_shared else None
    return _encoded(kind, usecases.answer(encoded, kept, ids, options, context, scores))


def _encoded(kind: Format, scored: Scored) -> Answer:
    reply, served = scored.reply, Served.of(scored)
    if kind == "json":
        return Answer(to_json(reply), served=served)
    headers = [
        ("tailwise-model", reply["model"]),
        ("tailwise-version", str(reply["version"])),
        ("tailwise-warnings", _warnings_header(reply["warnings"])),
    ]
    if "positive" in reply:
        headers.append(("tailwise-positive", _header([reply["positive"]])[1:-1]))
    media_type = MEDIA_TYPES[kind] + ("; charset=utf-8" if kind == "csv" else "")
    return Answer(encode_table(flat_columns(reply), kind), media_type, headers, served)


def _plain(value: Any) -> Any:
    """A coded or kept column as a list, with dates and times as text and decimals as written."""
    if isinstance(value, Decimal):
        return orjson.Fragment(str(value))
    if isinstance(value, pa.Array) and pa.types.is_temporal(value.type):
        value = value.cast(pa.string())  # Python's own dates end sooner than Arrow's
    return value.to_pylist()


def _warnings_header(warnings: list[str]) -> str:
    """The warnings as JSON. If some do not fit in a header, a first entry says so."""
    if len(text := json.dumps(warnings)) <= _LONGEST_HEADER:
        return text
    notice = "The warnings are too long for this header; a JSON reply has them all."
    return _header([notice, *warnings])


def _header(values: list[Any]) -> str:
    """As many of the values as fit in a header, as JSON in ASCII."""
    text = json.dumps(values)
    return text if len(text) <= _LONGEST_HEADER else _header(values[:-1])
