"""A column of JSON or of a sheet, carried through as it was sent."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ._arrays import Cells, from_strings, is_text, spelled


class Verbatim(NamedTuple):
    """``values`` may mix types, and a Decimal has a number's own digits. ``cells`` has one type."""

    values: Sequence[Any]
    cells: Cells

    def to_pylist(self) -> list[Any]:
        """The values, for JSON."""
        return list(map(_plain, self.values))

    def to_arrow(self, as_text: bool) -> Cells:
        """The column in its one type, or as text that has each value's digits."""
        if not (as_text or is_text(self.cells)):
            return self.cells
        return from_strings([spelled(value) for value in self.to_pylist()])


def _plain(value: Any) -> Any:
    if isinstance(value, float | Decimal):
        return value if math.isfinite(value) else None
    if isinstance(value, int):
        return value if value.bit_length() < 64 else Decimal(value)
    return value if value is None else str(value)
