"""A text file's bytes, gzipped or not, as text and as blocks of whole lines."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO

import webencodings

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import shown

from .._limits import Limits

BLOCK_BYTES = 2**20
MAX_LINE_LENGTH = 2**24
GZIP = b"\x1f\x8b"

_OTHER_FORMATS = {
    "ARFF, which is not supported": rb"(?i)(\s*+%[^\r\n]*+)*+\s*@relation\s",
    "HTML or XML": rb"(?i)\s*<(\?xml|!doctype|html|table)",
    "a PDF": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff",
    "an old or password-protected Office file": rb"\xd0\xcf\x11\xe0",
    "compressed, but not once with gzip": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc|\x1f\x8b",
    "gzip around a format that is not text": rb"PAR1\x15|ARROW1|\xff{4}|PK\x03\x04",
    "a NumPy, pickle or SQLite file": rb"\x93NUMPY|\x80[\x02-\x05]|SQLite format",
}


def wrong_format(what: str) -> InvalidInputError:
    return InvalidInputError(
        f"The file is {what}; send CSV, TSV or JSON (gzipped or not), Parquet, Arrow or xlsx.",
        "unsupported_format",
    )


def damaged(kind: str, error: object) -> InvalidInputError:
    return InvalidInputError(
        f"The {kind} file is damaged or cut short ({str(error).strip():.200}); send it again.",
        "damaged_file",
    )


def read_text(file: BinaryIO, encoding: str | None, limits: Limits) -> Iterator[str]:
    """The text from its start, in pieces of any length."""
    for text in decoded(_unpacked(file, limits), encoding or "utf-8"):
        if "\0" in text:
            raise InvalidInputError(
                "The file holds NUL characters, so it is not a text table or is in another "
                "encoding; for UTF-16 with no byte-order mark, set `encoding` to utf-16-le.",
                "invalid_encoding",
            )
        yield text


def whole_lines(texts: Iterable[str]) -> Iterator[str]:
    """Blocks of whole lines. Their ends stay as written, since a cell may hold one."""
    newlines = io.IncrementalNewlineDecoder(None, translate=False)  # never splits a CRLF
    rest = ""
    for text in texts:
        text = rest + newlines.decode(text)
        end = max(text.rfind("\n"), text.rfind("\r")) + 1
        rest = text[end:]
        if len(rest) > MAX_LINE_LENGTH:
            raise wrong_format(f"text with a line of over {MAX_LINE_LENGTH:,} characters")
        if end:
            yield text[:end]
    if rest := rest + newlines.decode("", final=True):
        yield rest + "\n"


def lines_of(text: str) -> Iterator[str]:
    """Each line, with its end: LF, CRLF or CR."""
    return io.StringIO(text, newline="")


def count_lines(text: str) -> int:
    """How many line ends there are."""
    n_feeds = text.count("\n")
    return n_feeds + text.count("\r") - text.count("\r\n") if "\r" in text else n_feeds


def _unpacked(file: BinaryIO, limits: Limits) -> Iterator[bytes]:
    file.seek(0)
    is_gzip = file.read(2) == GZIP
    file.seek(0)
    stream = gzip.GzipFile(fileobj=file, mode="rb") if is_gzip else file
    size = 0
    try:
        while block := stream.read(BLOCK_BYTES):
            if not size:
                _refuse_other_formats(block.removeprefix(codecs.BOM_UTF8))
            size += len(block)
            limits.check_bytes(size)
            yield block
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged("gzip", error) from None


def _refuse_other_formats(start: bytes) -> None:
    for what, pattern in _OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise wrong_format(what)


def text_codec(label: str) -> str | None:
    """Python's name for a charset, if it knows one."""
    with suppress(LookupError, ValueError):
        "".encode(label)  # refuses codecs that are not for text, such as zlib
        return codecs.lookup(label).name
    return None


def decoded(blocks: Iterator[bytes], encoding: str) -> Iterator[str]:
    """Text, in the given encoding unless it starts with a byte-order mark."""
    if text_codec(encoding) in (None, "idna", "punycode"):  # for host names, and slow on a file
        raise InvalidInputError(
            f"encoding={shown(encoding)} is not known; try utf-8, cp1252 or utf-16.",
            "invalid_option",
        )
    codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
    try:
        yield from webencodings.iter_decode(blocks, codec, errors="strict")[0]
    except UnicodeError:
        raise InvalidInputError(
            f"The file is not {encoding} text; set `encoding` to the one it was saved in "
            "(cp1252 for Excel on Western Windows), or save it as UTF-8.",
            "invalid_encoding",
        ) from None
