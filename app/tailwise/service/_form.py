"""Multipart forms: one file, and options in the other fields."""

from collections.abc import AsyncIterator
from typing import Any

from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.types import Scope

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.option_text import from_text
from tailwise.contract.options import parse
from tailwise.contract.table_options import Options
from tailwise.usecases import Context, Submission, merged

Fields = list[tuple[str, str]]


async def read_form(
    scope: Scope, chunks: AsyncIterator[bytes], max_bytes: int
) -> tuple[UploadFile, Fields]:
    """The file, which the caller must close, and the other fields."""
    parser = MultiPartParser(Headers(scope=scope), chunks, max_files=1, max_part_size=max_bytes)  # type: ignore[arg-type]
    try:
        parts = (await parser.parse()).multi_items()
    except InvalidInputError:
        raise
    except (MultiPartException, ValueError, LookupError) as error:
        raise InvalidInputError(
            f"The form is not valid: {str(error).rstrip('.')}.", "invalid_form"
        ) from None
    files = [part for _, part in parts if isinstance(part, UploadFile)]
    if not files:
        raise InvalidInputError(
            "The form holds no file; attach one, as with `curl -F file=@table.csv`.", "invalid_form"
        )
    return files[0], [(name, text) for name, text in parts if isinstance(text, str)]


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
    """The same in a worker process, from which nothing past an option's bounds comes back."""
    parse(kind, stated := form_options(kind, fields, given))
    return stated
