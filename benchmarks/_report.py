"""Results as Markdown tables, ready for the docs."""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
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


Section = Callable[[Targets], None]


def run(sections: list[Section], names: list[str], need_data: list[Section], data: Path) -> None:
    """Run the named sections, or else all, and then print their targets."""
    by_name, targets = {section.__name__: section for section in sections}, Targets()
    if unknown := set(names) - set(by_name):
        sys.exit(f"There is no section {unknown.pop()!r}; choose from {', '.join(by_name)}.")
    for name in names or by_name:
        if by_name[name] in need_data and not data.is_dir():
            print(f"The section {name} is left out, since there is no {data}.\n")
        else:
            by_name[name](targets)
    targets.show()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return str(value)
