"""A table and its options, as they arrived."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import OptionsT, parse
from tailwise.contract.table_options import Options
from tailwise.tables import Source, as_unicode, is_json_document, parse_json, rows_and_options

_HEAD_BYTES = 2**18


class Submission(NamedTuple):
    """A request's body, and the options that were ``given`` beside it. A JSON body may hold more.

    ``charset`` is what the sender declared, for a JSON document. A file has the option `encoding`.
    """

    body: bytes | Path
    given: dict[str, Any]
    declared_json: bool = False
    charset: str | None = None
    base_model: bytes | Path | None = None

    def head(self) -> bytes:
        """The first bytes of the body."""
        if isinstance(self.body, bytes):
            return self.body[:_HEAD_BYTES]
        with self.body.open("rb") as file:
            return file.read(_HEAD_BYTES)

    def content(self) -> bytes:
        """The whole body."""
        return self.body if isinstance(self.body, bytes) else self.body.read_bytes()

    def is_json(self) -> bool:
        """Whether the body is one JSON document. JSON Lines and gzipped JSON are files."""
        return is_json_document(self.head(), self.declared_json)

    def split(self, kind: type[Options]) -> tuple[Source, dict[str, Any]]:
        """The table, not yet read, and every option stated, not yet checked."""
        if not self.is_json():
            return self.body, self.given
        content = as_unicode(self.content(), self.charset)
        rows, stated = rows_and_options(content, is_file=not self.declared_json)
        return rows, merged(kind, stated, self.given)

    def read(self, kind: type[OptionsT]) -> tuple[Source, OptionsT]:
        """The table, not yet read, and the options, checked."""
        data, stated = self.split(kind)
        return data, parse(kind, stated)

    def options(self, kind: type[Options]) -> dict[str, Any]:
        """Every option stated, for a request that has no table."""
        stated = parse_json(self.content()) if self.head().strip() else {}
        if not isinstance(stated, dict):
            raise InvalidInputError("The body must be a JSON object of options.", "invalid_json")
        return merged(kind, stated, self.given)


def merged(kind: type[Options], stated: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Add the options given beside a body to those stated in it, unless the two disagree."""
    for name, value in given.items():
        if value in (stated.setdefault(name, value), json.dumps(stated[name])):
            continue
        first, second = (parse(kind, {name: v}).model_dump_json() for v in (stated[name], value))
        if first != second:
            raise InvalidInputError(
                f"The option {name!r:.80} was given twice, with different values; give it once.",
                "invalid_option",
            )
    return stated
