"""Multipart forms: a table, any base model, and options in the other fields."""

from collections.abc import AsyncIterator
from contextlib import ExitStack
from typing import Any, NamedTuple

from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.types import Scope

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.option_text import from_text
from tailwise.contract.options import parse
from tailwise.contract.table_options import Options
from tailwise.usecases import Context, Submission, merged

Fields = list[tuple[str, str]]


class Form(NamedTuple):
    """A form's table, any base model, and the form's other fields."""

    file: UploadFile
    base_model: UploadFile | None
    fields: Fields


async def read_form(
    scope: Scope, chunks: AsyncIterator[bytes], max_bytes: int, takes_base: bool, stack: ExitStack
) -> Form:
    """Parse a multipart body. The form's files stay open until ``stack`` closes."""
    limits: Any = {"max_files": 1 + takes_base, "max_part_size": max_bytes}
    parser = MultiPartParser(Headers(scope=scope), chunks, **limits)  # type: ignore[arg-type]
    try:
        parts = (await parser.parse()).multi_items()
    except InvalidInputError:
        raise
    except (MultiPartException, ValueError, LookupError) as error:
        raise InvalidInputError(
            f"The form is not valid: {str(error).rstrip('.')}.", "invalid_form"
        ) from None
    tables, bases = list[UploadFile](), list[UploadFile]()
    for name, part in parts:
        if isinstance(part, UploadFile):
            stack.callback(part.file.close)
            (bases if takes_base and name == "base_model" else tables).append(part)
    if not tables:
        raise InvalidInputError(
            f"The form holds no {'table' if bases else 'file'}; attach one, as with "
            "`curl -F file=@table.csv`.",
            "invalid_form",
        )
    if len(tables) > 1:
        raise InvalidInputError(
            "The form holds two files; attach one table, and name a model's field `base_model`.",
            "invalid_form",
        )
    fields = [(name, text) for name, text in parts if isinstance(text, str)]
    return Form(tables[0], next(iter(bases), None), fields)


def form_options(kind: type[Options], fields: Fields, given: dict[str, Any]) -> dict[str, Any]:
    """The options in a form's fields, with those ``given`` in the query string."""
    stated = from_text(kind, [field for field in fields if field[0] != "options"])
    for name, text in fields:
        if name == "options":
            stated = Submission(text.encode(), stated).options(kind)
    return merged(kind, stated, given)


def checked_form_options(
    kind: type[Options], fields: Fields, given: dict[str, Any], context: Context
) -> dict[str, Any]:
    """``form_options`` for a worker process.

    The options are checked there, so that no oversized value is sent back to the server.
    """
    parse(kind, stated := form_options(kind, fields, given))
    return stated
