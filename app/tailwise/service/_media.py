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


@lru_cache(maxsize=64)
def media_type_of(content_type: bytes) -> tuple[str, str | None]:
    """The type that a ``Content-Type`` names, and any known charset that UTF-8 does not cover."""
    kind, parameters = parse_options_header(content_type.lower())
    codec = text_codec(parameters.get(b"charset", b"").decode("latin-1"))
    return kind.decode("latin-1"), None if codec in ("utf-8", "ascii") else codec


@lru_cache(maxsize=64)
def accepted_format(accept: bytes) -> Format:
    """The format of most weight; among equals, one that is named, and then the first. Else JSON."""
    ranges = [_weighed(part) for part in accept.lower().split(b",")]

    def rank(format: Format) -> tuple[float, int, int]:
        closeness, place, weight = max(
            (_closeness(format, kind), -n, weight) for n, (kind, weight) in enumerate(ranges)
        )
        return (weight, closeness, place) if closeness and weight > 0 else (0, 0, 0)

    return max(MEDIA_TYPES, key=rank)


def _weighed(media_range: bytes) -> tuple[str, float]:
    kind, parameters = parse_options_header(media_range)
    weight = 1.0
    with suppress(KeyError, ValueError):
        weight = float(parameters[b"q"])
    return kind.decode("latin-1"), weight


def _closeness(format: Format, kind: str) -> int:
    """How specifically a media range covers a format: 0 if not at all. Other spellings count."""
    family = MEDIA_TYPES[format].partition("/")[0]
    closeness = {"*/*": 1, f"{family}/*": 2, MEDIA_TYPES[format]: 4}
    return closeness.get(kind, 3 if format in kind else 0)
