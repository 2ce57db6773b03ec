"""Replies, encoded where their work runs, so that a large one costs the event loop nothing."""

import json
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import orjson
import pyarrow as pa
from starlette.responses import Response

from tailwise import usecases
from tailwise.contract.errors import TailwiseError
from tailwise.contract.options import FitOptions, Format, PredictOptions
from tailwise.contract.outputs import flat_columns
from tailwise.tables import Source, encode_table
from tailwise.usecases import Context, RowCounts, Submission

from ._lanes import Parsed

JSON = "application/json"
MEDIA_TYPES = {"json": JSON, "csv": "text/csv", "arrow": "application/vnd.apache.arrow.stream"}

_LONGEST_HEADER = 4000
_RETRY_SECONDS = "1"


class Answer(NamedTuple):
    """A whole reply. ``scored`` is the model that gave it, and the count of its rows."""

    body: bytes
    media_type: str = JSON
    headers: Sequence[tuple[str, str]] = ()
    scored: tuple[str, RowCounts] | None = None

    def response(self) -> Response:
        return _Encoded(self)


class _Encoded(Response):
    """Starlette's own constructor would add a twentieth to the time of a small prediction."""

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


def respond_json(content: Any, status: int = 200, location: str | None = None) -> Response:
    """A JSON response."""
    return Response(to_json(content), status, {"location": location} if location else None, JSON)


def error_response(error: TailwiseError) -> Response:
    """The one shape of every error."""
    headers = {}
    if error.status in (429, 503):
        headers["retry-after"] = _RETRY_SECONDS
    if error.status == 401:
        headers["www-authenticate"] = "Bearer"
    message = error.message.encode(errors="replace").decode()
    return Response(to_json({"error": message, "code": error.code}), error.status, headers, JSON)


def json_answer(use_case: Callable[[Any, Context], Any], given: Any, context: Context) -> Answer:
    """Run a use case that returns plain values."""
    return Answer(to_json(use_case(given, context)))


@lru_cache(maxsize=64)
def _accepted_format(accept: bytes) -> Format:
    """The first format that an ``Accept`` header names, or else JSON."""
    named = re.search(rb"json|csv|arrow", accept.lower())
    return cast(Format, named[0].decode()) if named else "json"


def parse_fit(spool: Path, sent: Submission) -> Parsed[dict[str, Any]]:
    """A JSON request to ``/fit``, whose rows are to wait in the spool."""
    rows, stated = sent.split(FitOptions)
    return Parsed(partial(usecases.spool, spool, rows, stated), rows)


def parse_prediction(accept: bytes, sent: Submission) -> Parsed[Answer]:
    """A request to ``/predict``, for the format that it states or else that ``Accept`` names."""
    data, options = sent.read(PredictOptions)
    work = partial(_prediction, options.format or _accepted_format(accept), data, options)
    return Parsed(work, data, (options.model, options.version))


def _prediction(kind: Format, data: Source, options: PredictOptions, context: Context) -> Answer:
    reply, counts, _ = usecases.predict(data, options, context)
    scored = reply["model"], counts
    if kind == "json":
        return Answer(to_json(reply), scored=scored)
    headers = [
        ("tailwise-model", reply["model"]),
        ("tailwise-version", str(reply["version"])),
        ("tailwise-warnings", _warnings_header(reply["warnings"])),
    ]
    if "positive" in reply:
        headers.append(("tailwise-positive", _header([reply["positive"]])[1:-1]))
    media_type = MEDIA_TYPES[kind] + ("; charset=utf-8" if kind == "csv" else "")
    return Answer(encode_table(flat_columns(reply), kind), media_type, headers, scored)


def _plain(value: Any) -> Any:
    """A coded or kept column as a list, with dates and times as text and decimals as written."""
    if isinstance(value, Decimal):
        return orjson.Fragment(str(value))
    if isinstance(value, pa.Array) and pa.types.is_temporal(value.type):
        value = value.cast(pa.string())  # Python's own dates end sooner than Arrow's
    return value.to_pylist()


def _warnings_header(warnings: list[str]) -> str:
    """If some warnings do not fit, the first says so."""
    if len(text := json.dumps(warnings)) <= _LONGEST_HEADER:
        return text
    notice = "The warnings are too long for this header; a JSON reply has them all."
    return _header([notice, *warnings])


def _header(values: list[Any]) -> str:
    """As many of the values as fit in a header, as JSON in ASCII."""
    text = json.dumps(values)
    return text if len(text) <= _LONGEST_HEADER else _header(values[:-1])
