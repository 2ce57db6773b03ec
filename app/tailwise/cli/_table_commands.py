"""The commands that take a table or a loss."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import click

from tailwise import monitoring, usecases
from tailwise.contract import options
from tailwise.inputs.base_model import FORMATS
from tailwise.system.progress import progress_bar

from . import _show
from ._backends import Local, context_for, open_backend
from ._flags import FILE, option_flags, stated


@click.command()
@click.argument("file", type=FILE)
@click.option("--scheduler", metavar="ADDRESS", help="A Dask cluster to cross-validate on.")
@click.option(
    "--base-model", type=FILE, help=f"Your own model, to keep for the bulk rows: {FORMATS}."
)
@option_flags(options.FitOptions)
def fit(file: Path, base_model: Path | None, scheduler: str | None, **flags: Any) -> None:
    """Fit a new version of a model on FILE."""
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # idle threads would spin on busy cores
    backend, given = open_backend(), stated(options.FitOptions, flags)
    if scheduler:
        if not (isinstance(backend, Local) and given.get("wait", True)):
            raise click.UsageError("--scheduler is for a fit run here, not by --url or --no-wait.")
        given["scheduler"] = scheduler
    with progress_bar() as report:
        result = backend.fit(file, base_model=base_model, progress=report, **given)
    _show.show(result, _show.card if given.get("wait", True) else _show.job)


@click.command()
@click.argument("input", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
@click.option("--scheduler", metavar="ADDRESS", help="A Dask cluster to score a folder on.")
@option_flags(options.PredictOptions, without=("format",))
def score(input: Path, output: Path, scheduler: str | None, **flags: Any) -> None:
    """Score INPUT, a file or a folder of any size, into OUTPUT.

    For a file, OUTPUT ends in .csv, .csv.gz, .tsv, .parquet or .arrow. For a folder, it is a new
    folder with one Parquet file for each file. It is written whole or not at all.
    The totals of any --mean, --layers and --shortfalls are printed.
    With --url the model is downloaded, and the server scores no rows.
    With --id the predictions are recorded in the local store, for later outcomes.
    """
    if scheduler and not input.is_dir():
        raise click.UsageError("--scheduler shares out the files of a folder; give one as INPUT.")
    given = stated(options.PredictOptions, flags)
    backend, record = open_backend(), None
    if "id" in given:
        if scheduler or not isinstance(backend, Local):
            raise click.UsageError(
                "--id records in the local store, so it takes no --url, TAILWISE_URL or "
                "--scheduler; to record on a server, send the rows to /predict."
            )
        record = partial(monitoring.record_now, backend.store.settings)
    with progress_bar() as report:
        context = context_for(backend, report)._replace(record=record)
        if input.is_dir():
            summary = usecases.score_folder(input, output, given, context, scheduler)
        else:
            summary = usecases.score_file(input, output, given, context)
    _show.show(summary, _show.scored)


@click.command()
@click.argument("file", type=FILE)
@option_flags(options.EvaluateOptions)
def evaluate(file: Path, **flags: Any) -> None:
    """Say whether a model is any good on labelled FILE."""
    result = open_backend().evaluate(file, **stated(options.EvaluateOptions, flags))
    _show.show(result, _show.evaluation)


@click.command()
@click.argument("file", type=FILE)
@option_flags(options.InspectOptions)
def inspect(file: Path, **flags: Any) -> None:
    """Show how a fit would use each column of FILE."""
    _show.show(
        open_backend().inspect(file, **stated(options.InspectOptions, flags)), _show.inspection
    )


@click.command()
@click.argument("name", metavar="[LOSS]", required=False)
@option_flags(options.LossRatioOptions)
def loss_ratio(name: str | None, **flags: Any) -> None:
    """Say whether a loss assumes thin tails."""
    flags["loss"] += (name,) if name else ()
    result = open_backend().loss_ratio(**stated(options.LossRatioOptions, flags))
    _show.show(result, _show.loss_ratio)


@click.command()
@click.argument("file", type=FILE)
@option_flags(options.MarginPathOptions)
def margin_path(file: Path, **flags: Any) -> None:
    """Compare a loss's solutions with the widest margin."""
    result = open_backend().margin_path(file, **stated(options.MarginPathOptions, flags))
    _show.show(result, _show.margin_path)


@click.command()
@click.argument("file", type=FILE)
@option_flags(options.ReturnLevelOptions)
def return_levels(file: Path, **flags: Any) -> None:
    """Give the 100-year level of a column of FILE, and others."""
    result = open_backend().return_levels(file, **stated(options.ReturnLevelOptions, flags))
    _show.show(result, _show.return_levels)


COMMANDS = (fit, score, evaluate, inspect, return_levels, loss_ratio, margin_path)
