"""What the commands show: lines, tables and failures, with control characters escaped."""

import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from tailwise.system.terminal import printable

Result = dict[str, Any]


def say(text: str) -> None:
    click.echo(printable(text))


def warn(text: object, *_: object) -> None:
    click.echo(printable(f"Warning: {text}"), err=True)


@contextmanager
def escaping_failures() -> Iterator[None]:
    """Escape what click and Python print themselves: errors, libraries' warnings and tracebacks."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = warn  # type: ignore[assignment]
            yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.ClickException as error:
        error.message = printable(error.message)  # type: ignore[misc]
        raise
    except Exception:
        sys.excepthook = _show_traceback
        raise


def _show_traceback(_: object, error: BaseException, __: object) -> None:
    for line in "".join(traceback.format_exception(error)).removesuffix("\n").split("\n"):
        click.echo(printable(line), err=True)


def titles(fields: Iterable[str]) -> list[str]:
    """The names of a reply's fields, as words."""
    return [field.replace("_", " ") for field in fields]


def records_table(records: list[Result], names: list[str]) -> None:
    if records:
        table(titles(names), ([record.get(name) for name in names] for record in records))
    else:
        say("There are none.")


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*map(cell, header), box=box.SIMPLE_HEAD)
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
