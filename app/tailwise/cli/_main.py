"""The top command, ``serve``, and the one way that errors are shown."""

import atexit
import gc
import json
from typing import Any

import click

import tailwise
from tailwise import service
from tailwise.contract.errors import InvalidInputError, TailwiseError

from . import _store_commands, _table_commands
from ._text import escaping_failures


class _Main(click.Group):
    @escaping_failures()
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args)

    @escaping_failures()
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            problem: TailwiseError = InvalidInputError(f"{where}{error.strerror}.", "file_error")
        except TailwiseError as error:
            problem = error
        if ctx.meta.get("json"):
            click.echo(json.dumps({"error": problem.message, "code": problem.code}))
        raise click.ClickException(problem.message)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(tailwise.__version__, prog_name="tailwise")
def main() -> None:
    """Classification and regression that stay accurate on the largest inputs.

    Commands work on the local store, or on a server with --url.
    """
    atexit.register(gc.freeze)  # or else Python spends up to a second collecting what was imported


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="8000 by default.")
@click.option("--workers", type=click.IntRange(1), default=1, help="Server processes.")
@click.option("--store", help="The store; TAILWISE_STORE or ./models by default.")
@click.option("--demo", is_flag=True, help="Fit a model named demo, unless there is one.")
@click.option("--no-auth", is_flag=True, help="Listen beyond loopback even with no keys.")
def serve(**arguments: Any) -> None:
    """Serve the API and the web page."""
    service.serve(**arguments)


for _command in (*_table_commands.COMMANDS, *_store_commands.COMMANDS):
    main.add_command(_command)
