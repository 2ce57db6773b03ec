"""The command that moves an embedded store to a shared one."""

from pathlib import Path

import click

from tailwise import usecases
from tailwise.contract.progress import progress_bar

from . import _show
from ._flags import backend_flags


@click.command()
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@backend_flags
@click.pass_context
def copy_store(ctx: click.Context, source: Path) -> None:
    """Copy the embedded store in the folder SOURCE, whole.

    The target is the empty store that TAILWISE_DATABASE_URL and TAILWISE_STORE (or --store) name.
    Stop the server that uses SOURCE first. A copy that was interrupted can be run again.
    """
    from tailwise.contract.settings import load_settings

    if ctx.meta.get("url"):
        raise click.UsageError("The target is a store, not a server; leave --url out.")
    with progress_bar() as report:
        copied = usecases.copy_store(source, load_settings(store=ctx.meta.get("store")), report)
    text = "Copied to {store}. Models: {n_models:,}; versions: {n_versions:,}; jobs: {n_jobs:,}."
    _show.show(copied, text.format_map(copied))
