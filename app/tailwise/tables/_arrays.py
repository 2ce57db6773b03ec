"""Conversions between Python's values, NumPy and Arrow.

``pa.array``, ``to_numpy`` and a Python scalar given to a compute function all import pandas where
it is installed, which costs each process of a server about 0.2 seconds and 40 MB. So these
functions work on Arrow's buffers instead.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells: TypeAlias = Any  # a pyarrow Array or ChunkedArray
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Verbatim(NamedTuple):
    """A column of JSON or of a sheet, kept as it was sent so that a reply can return it.

    ``values`` may mix types, and a Decimal among them has a number's digits as they were written.
    ``cells`` is the same column in one Arrow type.
    """

    values: Sequence[Any]
    cells: Cells

    @property
    def nbytes(self) -> int:
        return self.cells.nbytes

    def to_pylist(self) -> list[Any]:
        """The values, for JSON."""
        return list(map(_for_json, self.values))

    def to_arrow(self, as_text: bool) -> Cells:
        """The column in its one type, or as text that has each value's digits."""
        if not (as_text or is_text(self.cells)):
            return self.cells
        return from_strings([spelled(value) for value in self.to_pylist()])


def is_text(cells: Cells) -> bool:
    return cells.type in (pa.string(), pa.large_string())


def is_number(cells: Cells) -> bool:
    return pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)


def chunks(cells: Cells) -> list[Any]:
    return cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]


def to_floats(cells: Cells) -> Floats:
    """A fresh array of the numbers or booleans, with NaN for null."""
    if cells.type != pa.float64():
        cells = cells.cast(pa.float64(), safe=False)
    return _joined(pc.coalesce(cells, _NAN) if cells.null_count else cells, np.float64)


def to_mask(flags: Cells) -> Mask:
    """Where the flags are true; a null is false."""
    if flags.null_count:
        flags = pc.and_kleene(flags, flags.is_valid())
    return _joined(flags.cast(pa.uint8()), np.uint8).view(bool)


def _joined(cells: Cells, dtype: Any) -> NDArray[Any]:
    parts = (np.from_dlpack(chunk) for chunk in chunks(cells) if len(chunk))
    return np.concatenate([np.zeros(0, dtype), *parts])


def matches(text: Cells, pattern: str) -> Mask:
    """Which cells match the pattern from end to end."""
    return to_mask(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def without(cells: Cells, unwanted: Mask) -> Cells:
    """The cells, with null in place of those that are unwanted."""
    if not unwanted.any():
        return cells
    return pc.if_else(from_numpy(unwanted), pa.nulls(1, cells.type)[0], cells)


def from_numpy(values: NDArray[Any], missing: Mask | None = None) -> Cells:
    """Numbers or booleans as an Arrow array."""
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if missing is None else _bits(~missing)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def from_strings(texts: Sequence[str]) -> Cells:
    """Text as an Arrow array, in which the empty string is null."""
    joined = "".join(texts)
    encoded = texts if joined.isascii() else [text.encode(errors="replace") for text in texts]
    lengths = np.fromiter(map(len, encoded), np.int32, len(texts))
    offsets = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    data = pa.py_buffer(joined.encode(errors="replace"))
    buffers = [_bits(lengths > 0), pa.py_buffer(offsets), data]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def from_values(values: Sequence[Any], decimal: str | None = None) -> Cells:
    """Python scalars as an array of their one type, or else as text. None and NaN are null."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({float}, {float, int}):
        with suppress(OverflowError):
            numbers = np.array(values, np.float64)
            large = np.flatnonzero(abs(numbers) >= 2**53).tolist() if int in kinds else []
            if all(type(values[i]) is float for i in large):  # or else digits would be lost
                return from_numpy(numbers, np.isnan(numbers))
    if kinds in ({int}, {bool}):
        with suppress(OverflowError):
            whole = np.array([value or 0 for value in values], bool if bool in kinds else np.int64)
            return from_numpy(whole, np.array([value is None for value in values]))
    if kinds == {bool, float} and all(type(v) is not float or v != v for v in values):
        return from_values([value if type(value) is bool else None for value in values])
    return from_strings([v if type(v) is str else _among_text(v, decimal) for v in values])


def spelled(value: Any) -> str:
    """A scalar as text, which is empty for None and NaN."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _among_text(value: Any, decimal: str | None) -> str:
    """A scalar as text, in which a decimal mark cannot be mistaken for a thousands separator."""
    text = spelled(value)
    if not isinstance(value, float):
        return text
    unambiguous = text + "e0" if text[-4:-3] == "." and "e" not in text else text
    return unambiguous.replace(".", decimal or ".")


def _for_json(value: Any) -> Any:
    if isinstance(value, float | Decimal):
        return value if math.isfinite(value) else None
    if isinstance(value, int):
        return value if value.bit_length() < 64 else Decimal(value)
    return value if value is None else str(value)


def _bits(flags: Mask) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


_NAN = from_numpy(np.array([np.nan]))[0]
