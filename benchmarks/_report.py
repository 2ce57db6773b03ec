"""Results as Markdown tables, ready for the docs."""

from collections.abc import Iterable, Sequence
from typing import Any


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. Floats show three significant digits, or all of their whole part."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(_cell, row)), "|")
    print(flush=True)


def show(title: str, frame: Any) -> None:
    """Print a data frame of losses, to three decimals."""
    rows = ([name, *(f"{value:.3f}" for value in row)] for name, row in frame.iterrows())
    table([title, *frame.columns], rows)


class Targets:
    """Measured figures beside their bounds."""

    def __init__(self) -> None:
        self._rows: list[tuple[str, float, str, str]] = []

    def at_least(self, name: str, measured: float, bound: float) -> None:
        self._rows.append(
            (name, measured, f"≥ {bound:g}", "met" if measured >= bound else "missed")
        )

    def at_most(self, name: str, measured: float, bound: float) -> None:
        self._rows.append(
            (name, measured, f"≤ {bound:g}", "met" if measured <= bound else "missed")
        )

    def show(self) -> None:
        table(["", "measured", "target", ""], self._rows)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return str(value)
