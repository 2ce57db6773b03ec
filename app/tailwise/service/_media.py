"""Media types: the charset of a body, and the format that a caller accepts."""

from contextlib import suppress
from functools import lru_cache

from python_multipart.multipart import parse_options_header

from tailwise.contract.options import Format
from tailwise.tables import text_codec

JSON = "application/json"
MEDIA_TYPES: dict[Format, str] = {
    "json": JSON,
    "csv": "text/csv",
    "arrow": "application/vnd.apache.arrow.stream",
}
_FORMAT_OF_RANGE: dict[bytes, Format] = {
    **{media_type.encode(): format for format, media_type in MEDIA_TYPES.items()},
    b"*/*": "json",
    b"application/*": "json",
    b"text/*": "csv",
}


@lru_cache(maxsize=64)
def media_type_of(content_type: bytes) -> tuple[str, str | None]:
    """The type that a ``Content-Type`` names, and any known charset that UTF-8 does not cover."""
    kind, parameters = parse_options_header(content_type.lower())
    codec = text_codec(parameters.get(b"charset", b"").decode("latin-1"))
    return kind.decode("latin-1"), None if codec in ("utf-8", "ascii") else codec


@lru_cache(maxsize=64)
def accepted_format(accept: bytes) -> Format:
    """The format to which an ``Accept`` header gives the most weight, or else JSON.

    Among equal weights a full type comes before a wildcard, and then the first listed wins.
    """
    choices: list[tuple[float, bool, Format]] = []
    for kind, parameters in map(parse_options_header, accept.lower().split(b",")):
        with suppress(ValueError):  # an entry whose weight is not a number is ignored
            if kind in _FORMAT_OF_RANGE and (weight := float(parameters.get(b"q", 1))) > 0:
                choices.append((weight, b"*" not in kind, _FORMAT_OF_RANGE[kind]))
    return max(choices, key=lambda choice: choice[:2])[2] if choices else "json"
