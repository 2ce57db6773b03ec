"""Replies, encoded where their task runs, so that a large one costs the event loop nothing."""

import json
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, cast

import orjson
import pyarrow as pa

from tailwise._errors import TailwiseError
from tailwise._options import Format
from tailwise._score_columns import score_columns
from tailwise.tables import encode_table
from tailwise.usecases import Context, Submission, Tally, predict

JSON = "application/json"
MEDIA_TYPES = {"json": JSON, "csv": "text/csv", "arrow": "application/vnd.apache.arrow.stream"}

_LONGEST_HEADER = 4000
_RETRY_SECONDS = "1"


class Answer(NamedTuple):
    """A whole reply. ``scored`` is the model that gave it, and the count of its rows."""

    body: bytes
    status: int = 200
    media_type: str = JSON
    headers: Sequence[tuple[str, str]] = ()
    scored: tuple[str, Tally] | None = None


def to_json(content: Any) -> bytes:
    """JSON, in which what is not finite becomes null."""
    return orjson.dumps(content, _plain, orjson.OPT_SERIALIZE_NUMPY)


def error_answer(error: TailwiseError) -> Answer:
    """The one shape of every error."""
    headers = []
    if error.status in (429, 503):
        headers.append(("retry-after", _RETRY_SECONDS))
    if error.status == 401:
        headers.append(("www-authenticate", "Bearer"))
    message = error.message.encode(errors="replace").decode()
    return Answer(to_json({"error": message, "code": error.code}), error.status, JSON, headers)


def json_answer(use_case: Callable[[Any, Context], Any], given: Any, context: Context) -> Answer:
    """Run a use case that returns plain values."""
    return Answer(to_json(use_case(given, context)))


@lru_cache(maxsize=64)
def _accepted_format(accept: bytes) -> Format:
    """The first format that an ``Accept`` header names, or else JSON."""
    named = re.search(rb"json|csv|arrow", accept.lower())
    return cast(Format, named[0].decode()) if named else "json"


def prediction_answer(accept: bytes, submission: Submission, context: Context) -> Answer:
    """Predict, in the format that the options state, or else the one that ``Accept`` names."""
    reply, tally, _, stated = predict(submission, context)
    kind, scored = stated or _accepted_format(accept), (reply["model"], tally)
    if kind == "json":
        return Answer(to_json(reply), scored=scored)
    headers = [
        ("tailwise-model", reply["model"]),
        ("tailwise-version", str(reply["version"])),
        ("tailwise-positive", _header([reply["positive"]])[1:-1]),
        ("tailwise-warnings", _warnings_header(reply["warnings"])),
    ]
    media_type = MEDIA_TYPES[kind] + ("; charset=utf-8" if kind == "csv" else "")
    return Answer(encode_table(score_columns(reply), kind), 200, media_type, headers, scored)


def _plain(value: Any) -> Any:
    """A coded or kept column as a list, with dates and times as text."""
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
