"""Options that arrive as text: in a query string, a form or on the command line."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import jiter

from .errors import InvalidInputError
from .table_options import Options


@cache
def json_types(kind: type[Options]) -> dict[str, frozenset[str]]:
    """The JSON types that each option accepts, null aside."""

    def types(schema: dict[str, Any]) -> set[str]:
        members = schema.get("anyOf") or schema.get("oneOf")
        return set().union(*map(types, members)) if members else {schema.get("type", "object")}

    properties = kind.model_json_schema()["properties"]
    return {name: frozenset(types(schema) - {"null"}) for name, schema in properties.items()}


def from_text(kind: type[Options], pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Gather ``name=text`` pairs: a list repeats its name or is JSON, and an object is JSON.

    Plain values stay text, which validation converts.
    """
    grouped: dict[str, list[str]] = {}
    for name, text in pairs:
        grouped.setdefault(name, []).append(text)
    types = json_types(kind)
    return {
        name: _value(name, texts, types[name]) if name in types else texts
        for name, texts in grouped.items()
    }


def _value(name: str, texts: list[str], types: frozenset[str]) -> Any:
    first = texts[0]
    if len(texts) == 1 and "object" in types and first.startswith("{"):
        try:
            return _parsed(first)
        except ValueError as error:
            raise InvalidInputError(
                f"{name}={first!r:.80} is not valid JSON: {error}.", "invalid_option"
            ) from None
    if len(texts) == 1 and "array" in types and first.startswith("["):
        with suppress(ValueError):  # a column may be called "[kg] mass"
            return _parsed(first)
    if "array" in types and (len(texts) > 1 or "string" not in types):
        return texts
    if len(texts) > 1:
        raise InvalidInputError(
            f"The option {name!r} was given {len(texts)} times; give it once.", "invalid_option"
        )
    return first


def _parsed(text: str) -> Any:
    return jiter.from_json(text.encode(), catch_duplicate_keys=True)
