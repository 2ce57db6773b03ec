"""From Python's values to a request, and from a response to a typed result."""

import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import httpx
import pydantic_core
from pydantic import TypeAdapter, ValidationError

from tailwise.contract.errors import InvalidInputError, TailwiseError
from tailwise.contract.options import MODEL_NAME
from tailwise.contract.replies import Reply
from tailwise.inputs.payload import as_options, as_payload, as_plain

from ._flow import Call, Flow

R = TypeVar("R", bound=Reply)


def send_table(
    path: str,
    table: Any,
    options: Mapping[str, Any],
    kind: type[R] | TypeAdapter[R],
    base_model: bytes | None = None,
    **headers: str,
) -> Flow[R]:
    """Post rows as JSON, or else a file as it is, in a form with its options and any base model."""
    payload, stated = as_payload(table), as_options(options)
    with ExitStack() as stack:
        if isinstance(payload, list) and base_model is None:
            arguments = json_body({"rows": payload, **stated})
        else:
            payload = _json({"rows": payload}) if isinstance(payload, list) else payload
            file = stack.enter_context(opened(payload)) if isinstance(payload, Path) else payload
            arguments = {"data": {"options": _json(stated)}, "files": {"file": ("table", file)}}
            if base_model is not None:
                arguments["files"]["base_model"] = "model", base_model
        arguments["headers"] = arguments.get("headers", {}) | headers
        return parsed(kind, (yield Call("POST", path, arguments)))


def json_body(content: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a request with a JSON body."""
    return {"content": _json(content), "headers": {"content-type": "application/json"}}


def segment(value: object) -> str:
    """A name or a number as one segment of a URL's path. Anything else is refused."""
    if not re.fullmatch(MODEL_NAME, str(value)):
        raise InvalidInputError(
            f"{value!r:.80} cannot name a model, a version or a job; a name is up to 64 letters, "
            "digits, '_', '.' or '-', and starts with no sign.",
            "invalid_option",
        )
    return str(value)


def opened(path: str | os.PathLike[str]) -> BinaryIO:
    """A file to send."""
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise InvalidInputError(
            f"The file {str(path)!r:.200} cannot be read: {error.strerror}.", "unreadable_file"
        ) from error


@cache
def adapter(union: Any) -> TypeAdapter[Any]:
    """What parses a reply that has one of several types."""
    return TypeAdapter(union)


def parsed(kind: type[R] | TypeAdapter[R], response: httpx.Response) -> R:
    """A successful response, as its type."""
    validate = kind.validate_json if isinstance(kind, TypeAdapter) else kind.model_validate_json
    try:
        return validate(response.content)
    except ValidationError as error:
        raise foreign_reply(response) from error


def foreign_reply(response: httpx.Response) -> TailwiseError:
    """The error for a success that tailwise did not send, such as a proxy's sign-in page."""
    return TailwiseError(
        f"The reply to {response.request.url.path} is not tailwise's; check TAILWISE_URL, and "
        "any proxy on the way.",
        "invalid_reply",
    )


def _json(content: Any) -> bytes:
    # Infinity is sent unchanged, so that the server names the cell. Null would mean missing.
    try:
        return pydantic_core.to_json(content, inf_nan_mode="constants", fallback=_as_serialisable)
    except pydantic_core.PydanticSerializationError as error:
        raise InvalidInputError(f"The request cannot be sent: {error}", "invalid_table") from error


def _as_serialisable(value: Any) -> Any:
    if type(value).__name__ == "NAType":  # pandas' missing value
        return None
    if (plain := as_plain(value)) is value:
        raise TypeError(f"a {type(value).__name__} has no form in JSON.")
    return plain
