"""Taking late labels by id."""

import time
import zlib
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, listed, notice, notice_fields, shown
from tailwise.contract.options import OutcomeOptions
from tailwise.model import Model, read_targets
from tailwise.system.settings import Settings
from tailwise.tables import (
    Table,
    TargetColumn,
    fold_name,
    key_of,
    read_ids,
    read_table,
    without_totals,
)
from tailwise.usecases import Context, Submission, opened_traffic

from ._recorder import FLUSH_SECONDS
from ._records import unpack_waiting


def add_outcomes(
    settings: Settings, name: str, sent: Submission, context: Context
) -> dict[str, Any]:
    """Check every row of a table, store its labels, and look for their predictions."""
    received, written_by = time.time(), time.monotonic() + 1.5 * FLUSH_SECONDS
    data, options = sent.read(OutcomeOptions)
    model = context.find(name, options.version)
    table = without_totals(read_table(data, options, context.limits), options)
    notices = [*table.notices]
    if options.positive is not None and not model.task.needs_target:
        options = _with_present_anomalies(model, table, options, notices)
    column, y, labelled = read_targets(model, table, options, notices)
    if column.table is table and column.j == table.find(options.id, "id"):
        raise InvalidInputError(
            "`id` and `target` name the same column; name two.", "invalid_option"
        )
    ids, rows = read_ids(table, options.id, labelled), np.flatnonzero(labelled).tolist()
    labels = _by_id(table, ids, _labels(model, column, y), rows)
    with opened_traffic(settings) as traffic:
        traffic.add_outcomes(name, target_key(model), labels, received)
        unpack_waiting(traffic, name)
        if unknown := traffic.unknown(name, [*labels]):  # another process may still hold them
            time.sleep(max(written_by - time.monotonic(), 0))
            unpack_waiting(traffic, name)
            unknown = traffic.unknown(name, unknown)
    if unknown:
        text = (
            f"No prediction is recorded under {counted(len(unknown), 'id')}: {listed(unknown, 5)}. "
            "Ids are compared as text, and only a request that names `id` is recorded."
        )
        notices.append(notice("unknown_ids", text, [options.id], ["id"]))
    return {
        "model": name,
        "n_rows": len(labels),
        "n_matched": len(labels) - len(unknown),
        "n_unknown": len(unknown),
        "n_unlabelled": table.n_rows - len(rows),
    } | notice_fields(notices)


def target_key(model: Model) -> int:
    """A checksum of what a version predicts, or 0 if its target has no name."""
    if series := model.series:
        name = f"{series.target} {series.aggregate} {series.horizon}"
    elif not (name := model.schema.target or ""):
        return 0
    return 1 + zlib.crc32(fold_name(name).encode())


def _with_present_anomalies(
    model: Model, table: Table, options: OutcomeOptions, notices: list[Notice]
) -> OutcomeOptions:
    """A day's outcomes may lack some kinds of anomaly, or be all normal."""
    keys = model.schema.target_in(table, options, options.labels).levels().keys
    wanted: Any = options.positive if isinstance(options.positive, list) else [options.positive]
    present = [label for label in wanted if key_of(label) in keys]
    if absent := [label for label in wanted if label not in present]:
        text = f"No row has the label {listed(absent)}; a label that `positive` omits is normal."
        notices.append(notice("anomaly_labels", text, options=["positive"]))
    return (
        options.model_copy(update={"positive": present}) if present or len(keys) == 1 else options
    )


def _labels(model: Model, column: TargetColumn, y: Any) -> list[bytes]:
    """Each row's label as it is stored. A class stays as written, for any version to read."""
    if model.task.is_numeric or not model.task.needs_target:
        return [b"%r" % value for value in y.astype(np.float64).tolist()]
    levels = column.levels()
    spellings = [*(text.encode() for text in levels.spellings), b""]
    return [spellings[code] for code in levels.codes.tolist()]


def _by_id(table: Table, ids: list[str], labels: list[bytes], rows: list[int]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for i in rows:
        if ids[i] and found.setdefault(ids[i], labels[i]) != labels[i]:
            first = next(k for k in rows if ids[k] == ids[i])
            raise InvalidInputError(
                f"The id {shown(ids[i])} has one label in {table.place(first)} and another in "
                f"{table.place(i)}; give each id one.",
                "conflicting_outcomes",
            )
    return found
