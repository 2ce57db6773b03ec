"""What is known of how a file writes its numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ._arrays import Cells, is_text

SAMPLE_ROWS = 200

# A cell in which the mark cannot separate thousands.
_PROOF = {
    mark: re.compile(
        rf"\n *-?(\d[\d{other}]*[{mark}](\d\d?|\d{{4,}})|(0|\d{{4,}})[{mark}]\d{{3}}) *\n"
    )
    for mark, other in (".,", ",.")
}


@dataclass
class Notation:
    """A file's decimal mark, and what reading each column has shown, by the column's position.

    All the parts of a streamed file share one notation, so that they are read alike.
    """

    stated: str | None
    usual: str | None
    by_column: dict[int, str] = field(default_factory=dict)
    units: dict[int, str] = field(default_factory=dict)
    thousands: dict[int, str] = field(default_factory=dict)  # a cell that only its column settled

    @property
    def expected(self) -> str | None:
        return self.stated or self.usual


def usual_mark(cells: Iterable[str], default: str | None) -> str | None:
    """The one mark that these cells prove; if they prove neither or both, the default."""
    text = "\n".join(["", *cells, ""])
    if default == "." and "," not in text:
        return default
    marks = [mark for mark, proof in _PROOF.items() if mark in text and proof.search(text)]
    return marks[0] if len(marks) == 1 else default


def notation_of(columns: list[Cells], stated: str | None, default: str | None = ".") -> Notation:
    """The notation that the first rows of text show."""
    sample = (cells.slice(0, SAMPLE_ROWS).to_pylist() for cells in columns if is_text(cells))
    return Notation(stated, usual_mark((x for cells in sample for x in cells if x), default))
