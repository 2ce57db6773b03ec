"""Lines and tables on a terminal, with any control characters in users' text escaped."""

from collections.abc import Iterable, Sequence
from typing import Any

import click

Result = dict[str, Any]


def printable(text: str) -> str:
    """The text, with the control characters that a terminal would obey escaped."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(text: str) -> None:
    click.echo(printable(text))


def records_table(records: list[Result], names: list[str]) -> None:
    if records:
        table(names, ([record.get(name) for name in names] for record in records))
    else:
        say("There are none.")


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*(name.replace("_", " ") for name in header), box=box.SIMPLE_HEAD)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(cell, row))
    width = None if Console().is_terminal else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return "" if value is None else printable(str(value))
