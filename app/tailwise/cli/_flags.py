"""Flags that several commands share, and flags drawn from the option models."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from tailwise.contract.option_text import from_text
from tailwise.contract.table_options import Options

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def backend_flags(command: F) -> F:
    """--url, --store and --json, which may stand before a verb or after it."""

    def remember(ctx: click.Context, flag: click.Parameter, value: Any) -> None:
        if value:
            ctx.meta[flag.name or ""] = value

    for name, text in (
        ("--json", "Print JSON, for scripts."),
        ("--store", "The local store; TAILWISE_STORE or ./models by default."),
        ("--url", "A server to use instead; TAILWISE_URL by default, with TAILWISE_API_KEY."),
    ):
        is_flag = name == "--json" or None
        flag = click.option(name, help=text, is_flag=is_flag, expose_value=False, callback=remember)
        command = flag(command)
    return command


def option_flags(kind: type[Options], without: tuple[str, ...] = ()) -> Callable[[F], F]:
    """One flag for each option of ``kind``. A list repeats its flag, and an object is JSON."""

    def decorate(command: F) -> F:
        for name, field in reversed(kind.model_fields.items()):
            if name in ("labels", *without):
                continue
            flag, text = name.replace("_", "-"), (field.description or "").replace("`", "")
            if field.annotation in (bool, bool | None):
                option = click.option(f"--{flag}/--no-{flag}", default=None, help=text)
            else:
                default = "" if field.default is None else f" [default: {field.default}]"
                option = click.option(f"--{flag}", multiple=True, help=text + default)
            command = option(command)
        return backend_flags(command)

    return decorate


def stated(kind: type[Options], flags: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed."""
    texts = [(name, v) for name, given in flags.items() if isinstance(given, tuple) for v in given]
    switches = {name: given for name, given in flags.items() if isinstance(given, bool)}
    return from_text(kind, texts) | switches
