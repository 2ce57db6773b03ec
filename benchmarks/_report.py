"""Results as Markdown tables, ready for the docs."""

import argparse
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


Section = Callable[..., None]


def run(sections: list[Section], need_data: list[Section]) -> None:
    """Run the sections that the command line names, or else all, and then print their targets.

    Each takes the targets. Those that ``need_data`` also take the folder of the design tables.
    """
    by_name, targets = {section.__name__: section for section in sections}, Targets()
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(by_name)}; all by default")
    parser.add_argument("--data", type=Path, help="the design tables; see docs/benchmarks.md")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(by_name):
        parser.error(f"there is no section {unknown.pop()!r}; choose from {', '.join(by_name)}")
    if given.data and not given.data.is_dir():
        parser.error(f"there is no folder {given.data}")
    for name in given.sections or by_name:
        if by_name[name] not in need_data:
            by_name[name](targets)
        elif given.data:
            by_name[name](targets, given.data)
        else:
            print(f"The section {name} is left out, since it needs --data FOLDER.\n")
    targets.show()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return str(value)
