"""Scoring a folder of files into a folder of Parquet files, here or on a cluster."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tailwise.contract.errors import InvalidInputError, TailwiseError
from tailwise.contract.messages import notice, shown
from tailwise.contract.options import PredictOptions, parse
from tailwise.model import Model
from tailwise.system.progress import Progress, ignore_progress
from tailwise.system.scratch import SCRATCH_PATTERN, scratch, sweep_scratch
from tailwise.tables import Limits, TableWriter

from .._context import Context
from ._file import Totals, write_scores

_TABLE_SUFFIX = re.compile(
    r"(?i)(\.(csv|tsv|txt|json|jsonl|ndjson|parquet|pq|arrow|feather|xlsx))?(\.gz)?$"
)
# What Spark, Hive and Dask leave beside their tables.
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata", "_started_", "_committed_")


class _Part(NamedTuple):
    """A file to score. ``name`` is its path within the input, and ``scores`` within the output."""

    name: Path
    scores: Path
    size: int


class _Batch(NamedTuple):
    """What is needed to score any file of the folder."""

    model: Model
    options: PredictOptions
    limits: Limits
    threads: int
    folder: Path
    draft: Path
    record: Callable[[Any], None] | None


def score_folder(
    folder: Path, output: Path, given: dict[str, Any], context: Context, scheduler: str | None
) -> dict[str, Any]:
    """Write one Parquet file for each file under ``folder``, whole or not at all."""
    options = parse(PredictOptions, given)
    model = context.find(options.model, options.version)
    folder, left_out = folder.resolve(), list[Path]()
    # The largest files start first, so that no worker is left with a long file at the end.
    parts = sorted(_parts(folder, Path(), left_out), key=lambda part: -part.size)
    if model.series and not model.series.key and len(parts) > 1:
        raise _cut_series("The model has no `series` column, so its series", *parts[:2])
    totals, homes = Totals(), dict[str, _Part]()
    texts = (f"Left out {name}, since its name starts with `_`." for name in left_out)
    totals.add(None, (notice("file_left_out", text) for text in texts), {})

    with _drafting(output, folder) as draft:
        for parent in {part.scores.parent for part in parts}:
            (draft / parent).mkdir(parents=True, exist_ok=True)
        threads = 1 if scheduler else context.threads
        batch = _Batch(model, options, context.limits, threads, folder, draft, context.record)
        empty = []
        with _scoring(batch, parts, context.report, scheduler) as outcomes:
            for part in parts:
                found = _next_outcome(outcomes, folder / part.name)
                for key, name in found.series.items():
                    if (home := homes.setdefault(key, part)) is not part:
                        raise _cut_series(f"The series {shown(name)}", home, part)
                named = (n | {"text": f"{part.name}: {n['text']}"} for n in found.notices)
                totals.add(found.counts, named, found.sums)
                empty += [] if found.counts else [part]
        if not totals.counts:
            raise InvalidInputError(f"No file in {folder} has any rows to score.", "no_rows")
        if empty:
            _write_empty(draft, empty, like=next(part for part in parts if part not in empty))
    return totals.summary(model, output) | {"n_files": len(parts)}


def _cut_series(subject: str, first: _Part, second: _Part) -> InvalidInputError:
    return InvalidInputError(
        f"{subject} lies in both {first.name} and {second.name}, and a forecast needs the earlier "
        "rows too; put each series in one file, or score the files one by one.",
        "series_cut",
    )


def _parts(root: Path, within: Path, left_out: list[Path]) -> Iterator[_Part]:
    """The files under a folder.

    If two outputs in one folder would share a name, every file of that folder keeps its suffix.
    """
    entries = [path for path in sorted((root / within).iterdir()) if path.name[0] != "."]
    odd = (path for path in entries if path.name[0] == "_" and not path.name.startswith(_MARKERS))
    left_out += [within / path.name for path in odd]
    names = {
        path: path.name if path.is_dir() else f"{_TABLE_SUFFIX.sub('', path.name)}.parquet"
        for path in entries
        if path.name[0] != "_"
    }
    has_clash = len({name.casefold() for name in names.values()}) < len(names)
    for path, name in names.items():
        if path.is_dir():
            yield from _parts(root, within / path.name, left_out)
        else:
            scores = f"{path.name}.parquet" if has_clash else name
            yield _Part(within / path.name, within / scores, path.stat().st_size)


@contextmanager
def _drafting(output: Path, folder: Path) -> Iterator[Path]:
    """A hidden folder beside the output, which is renamed to the output if all goes well."""
    place = output.resolve()
    if problem := _output_problem(place, folder):
        raise InvalidInputError(f"The output {output} {problem}.", "unwritable_file")
    sweep_scratch(place.parent)
    with scratch(place.parent) as draft:
        draft.mkdir()
        yield draft
        for leftover in list(draft.rglob(SCRATCH_PATTERN)):  # drafts from workers that died
            shutil.rmtree(leftover)
        draft.replace(place)


def _output_problem(output: Path, folder: Path) -> str | None:
    if output.is_relative_to(folder):
        return "lies within the input; name a folder elsewhere"
    if output.suffix.lower() in (".csv", ".tsv", ".gz", ".arrow"):
        return "names a file, but a folder is scored into a folder of Parquet files"
    if not output.parent.is_dir():
        return "is in a folder that does not exist; create that first"
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        return "already exists; remove it, or name a new folder"
    if output.is_mount() or output == Path.cwd():
        return "cannot be replaced in one step; name a new folder inside it"
    return None


@contextmanager
def _scoring(
    batch: _Batch, parts: list[_Part], report: Progress, scheduler: str | None
) -> Iterator[Iterator[Totals | TailwiseError]]:
    """The outcome of each part, in order."""
    whole = sum(part.size for part in parts) or 1

    def reports() -> Iterator[Progress]:
        done = 0
        for part in parts:
            report(done / whole, stage := f"scoring {part.name}")
            yield lambda share, _: report((done + share * part.size) / whole, stage)  # noqa: B023
            done += part.size

    if scheduler:
        from ..workers._cluster import open_cluster

        report(0.0, "waiting for the cluster")
        with open_cluster(scheduler) as cluster, cluster.mapping(_score, batch, parts) as outcomes:
            yield (next(outcomes) for _ in reports())
    else:
        yield (_score(batch, *each) for each in zip(parts, reports(), strict=True))


def _score(
    batch: _Batch, part: _Part, report: Progress = ignore_progress
) -> Totals | TailwiseError:
    """Score one file. An error is returned, since it may quote a row and Dask logs raised ones."""
    if not (batch.folder.is_dir() and batch.draft.is_dir()):
        return InvalidInputError(
            f"A worker cannot see {batch.folder} and {batch.draft.parents[1]}; "
            "mount them at the same paths on every machine.",
            "unshared_folder",
        )
    context = Context(lambda *_: batch.model, batch.limits, batch.threads, report, batch.record)
    source, output = batch.folder / part.name, batch.draft / part.scores
    try:
        return write_scores(source, output, batch.options, context)
    except TailwiseError as error:
        return (
            Totals(notices=[notice("no_rows", "The file has no rows.")])
            if error.code == "no_rows"
            else error
        )
    except OSError as error:
        return InvalidInputError(f"Scoring it failed ({error.strerror or error}).", "file_error")


def _next_outcome(outcomes: Iterator[Totals | TailwiseError], file: Path) -> Totals:
    try:
        if isinstance(outcome := next(outcomes), TailwiseError):
            raise outcome
    except TailwiseError as error:
        if error.code == "cluster_unavailable":
            raise
        raise type(error)(f"{file}: {error}", error.code, error.status) from None
    return outcome


def _write_empty(draft: Path, parts: list[_Part], like: _Part) -> None:
    """Give files with no rows the others' columns, so that the output reads as one table."""
    import pyarrow.parquet as pq

    blank = pq.read_schema(draft / like.scores).empty_table()
    for part in parts:
        with TableWriter(draft / part.scores) as writer:
            writer.write(dict(zip(blank.column_names, blank.columns, strict=True)))
