"""The commands for versions, jobs and whole stores."""

import time
from pathlib import Path
from typing import Any

import click

from tailwise import usecases
from tailwise.contract import options
from tailwise.system.progress import progress_bar
from tailwise.system.waiting import WAIT_SECONDS, next_pause

from . import _show
from ._backends import open_backend
from ._flags import FILE, backend_flags, option_flags, stated

_VERSION = click.IntRange(1)


@click.group(invoke_without_command=True)
@backend_flags
@click.pass_context
def models(ctx: click.Context) -> None:
    """List, promote, watch, move and delete versions."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_models)


@models.command("list")
@backend_flags
def list_models() -> None:
    """List the models and their versions."""
    _show.show({"models": open_backend().models.list()}, _show.models)


@models.command("get")
@click.argument("name")
@click.argument("version", type=_VERSION, required=False)
@backend_flags
def get_model(name: str, version: int | None) -> None:
    """Show a version's card; the live one's by default."""
    _show.show(open_backend().models.get(name, version), _show.card)


@models.command()
@click.argument("name")
@click.argument("version", type=_VERSION)
@backend_flags
def promote(name: str, version: int) -> None:
    """Make a version live, or roll back to it."""
    _show.show(open_backend().models.promote(name, version), f"{name} version {version} is live.")


@models.command()
@click.argument("name")
@click.argument("file", type=FILE)
@click.option("--promote/--no-promote", default=None, help="Make the new version live.")
@backend_flags
def upload(name: str, file: Path, promote: bool | None) -> None:
    """Store a model FILE as the next version."""
    _show.show(open_backend().models.upload(name, file.read_bytes(), promote=promote), _show.card)


@models.command()
@click.argument("name")
@click.argument("version", type=_VERSION, required=False)
@click.option("-o", "--output", type=Path, help="NAME-VERSION.tailwise by default.")
@backend_flags
def download(name: str, version: int | None, output: Path | None) -> None:
    """Write a version's model file; the live one's by default."""
    backend = open_backend()
    version = backend.models.get(name, version)["version"]
    output = output or Path(f"{name}-{version}.tailwise")
    output.write_bytes(backend.models.download(name, version))
    _show.show({"model": name, "version": version, "output": str(output)}, f"Wrote {output}.")


@models.command()
@click.argument("name")
@click.argument("version", type=_VERSION, required=False)
@click.option("--force", is_flag=True, help="Delete the whole model even if a version is live.")
@backend_flags
def delete(name: str, version: int | None, force: bool) -> None:
    """Delete a version that is not live, or a whole model."""
    open_backend().models.delete(name, version, force=force)
    what = name if version is None else f"{name} version {version}"
    _show.show({"model": name, "version": version, "deleted": True}, f"Deleted {what}.")


@models.command()
@click.argument("name")
@option_flags(options.DriftOptions)
def drift(name: str, **flags: Any) -> None:
    """Say which columns of the rows being scored have moved."""
    _show.show(
        open_backend().models.drift(name, **stated(options.DriftOptions, flags)), _show.drift
    )


@models.command()
@click.argument("name")
@click.argument("file", type=FILE)
@option_flags(options.OutcomeOptions)
def outcomes(name: str, file: Path, **flags: Any) -> None:
    """Store the labels in FILE by their --id."""
    if "id" not in (given := stated(options.OutcomeOptions, flags)):
        raise click.UsageError("Name the column of ids with --id.")
    _show.show(open_backend().models.outcomes(name, file, **given), _show.outcomes)


@models.command()
@click.argument("name")
@option_flags(options.PerformanceOptions)
def performance(name: str, **flags: Any) -> None:
    """Evaluate the recorded predictions that have outcomes."""
    given = stated(options.PerformanceOptions, flags)
    _show.show(open_backend().models.performance(name, **given), _show.performance)


@models.command()
@click.argument("name")
@click.argument("version", type=_VERSION, required=False)
@click.option("--off", is_flag=True, help="Stop scoring with a shadow.")
@backend_flags
def shadow(name: str, version: int | None, off: bool) -> None:
    """Have a version score the live one's recorded requests too."""
    if off == bool(version):
        raise click.UsageError("Give a VERSION or --off.")
    text = f"{name} has no shadow." if off else f"{name} version {version} is the shadow."
    _show.show(open_backend().models.shadow(name, version), text)


@click.group(invoke_without_command=True)
@backend_flags
@click.pass_context
def jobs(ctx: click.Context) -> None:
    """List, follow and cancel fits."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_jobs)


@jobs.command("list")
@backend_flags
def list_jobs() -> None:
    """List the latest 100 jobs."""
    _show.show({"jobs": open_backend().jobs.list()}, _show.jobs)


@jobs.command("get")
@click.argument("job")
@backend_flags
def get_job(job: str) -> None:
    """Show a job as it stands."""
    _show.show(open_backend().jobs.get(job), _show.job)


@jobs.command()
@click.argument("job")
@click.option("--timeout", default=WAIT_SECONDS, show_default=True, help="Seconds to wait.")
@backend_flags
def wait(job: str, timeout: float) -> None:
    """Follow a job to its end."""
    backend, started = open_backend(), time.monotonic()
    with progress_bar() as report:
        while pause := next_pause(
            found := backend.jobs.get(job), time.monotonic() - started, timeout
        ):
            report(found["progress"], found["stage"])
            time.sleep(pause)
    _show.show(found, _show.job)


@jobs.command()
@click.argument("job")
@backend_flags
def cancel(job: str) -> None:
    """Cancel a job that is queued or running."""
    _show.show(open_backend().jobs.cancel(job), _show.job)


@click.command()
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@backend_flags
@click.pass_context
def copy_store(ctx: click.Context, source: Path) -> None:
    """Copy the embedded store in the folder SOURCE, whole.

    The target is the empty store that TAILWISE_DATABASE_URL and TAILWISE_STORE (or --store) name.
    Stop the server that uses SOURCE first. A copy that was interrupted can be run again.
    """
    from tailwise.system.settings import load_settings

    if ctx.meta.get("url"):
        raise click.UsageError("The target is a store, not a server; leave --url out.")
    with progress_bar() as report:
        copied = usecases.copy_store(source, load_settings(store=ctx.meta.get("store")), report)
    text = "Copied to {store}. Models: {n_models:,}; versions: {n_versions:,}; jobs: {n_jobs:,}."
    _show.show(copied, text.format_map(copied))


COMMANDS = (models, jobs, copy_store)
