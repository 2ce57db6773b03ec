"""Copying one registry, with its files, into an empty one."""

import hashlib
import tempfile
from typing import Any, BinaryIO, cast

import sqlalchemy as sa

from tailwise.contract.errors import ConflictError, UnavailableError
from tailwise.system.progress import Progress

from ._bulk import page_rows, pages, upsert
from ._database import Database
from ._failures import UnreadableError
from ._files import Files
from ._jobs import OPEN_STATUSES, table_key
from ._tables import TRAFFIC, jobs, models, versions

Rows = dict[sa.Table, list[dict[str, Any]]]


def copy_registry(
    source: tuple[Database, Files],
    target: tuple[Database, Files],
    report: Progress,
) -> dict[str, int]:
    """Copy the files and the traffic, then every other row in one transaction. Returns the counts.

    An interrupted copy therefore leaves the target with no models, and the next attempt keeps the
    files that have already arrived.
    """
    (old, old_files), (new, new_files) = source, target
    with old.connect() as connection:
        rows, traffic = _read(connection), _traffic_sizes(connection)
    with new.connect() as connection:
        _is_copied(connection, rows)

    wanted = {row["file"]: row["sha256"] for row in rows[versions]}
    wanted |= {table_key(row["id"]): None for row in rows[jobs] if row["status"] in OPEN_STATUSES}
    sent = 0
    for done, (key, sha256) in enumerate(wanted.items()):
        report(done / len(wanted), f"copying {key}")
        sent += _copy_file(key, sha256, old_files, new_files)
    for table in TRAFFIC:
        report(1.0, f"copying {table.name}")
        for page in pages(old, table.select(), [*table.primary_key], page_rows(table)):
            with new.connect() as connection:
                upsert(connection, table, page)

    with old.connect() as connection:
        if (_read(connection), _traffic_sizes(connection)) != (rows, traffic):
            raise ConflictError(
                "The source changed during the copy; stop its server, and copy again.",
                "source_changed",
            )
    with new.write() as connection:
        if not _is_copied(connection, rows):
            for table in filter(rows.get, rows):
                connection.execute(table.insert(), rows[table])
    return {
        "n_models": len({row["model"] for row in rows[versions]}),
        "n_versions": len(rows[versions]),
        "n_jobs": len(rows[jobs]),
        "n_files_sent": sent,
    }


def _read(connection: sa.Connection) -> Rows:
    """Every row, parents first, in an order that does not depend on the database's collation."""
    return {
        table: sorted(
            map(dict, connection.execute(table.select()).mappings()),
            key=lambda row: [row[column.name] for column in table.primary_key],
        )
        for table in (models, versions, jobs)
    }


def _traffic_sizes(connection: sa.Connection) -> list[Any]:
    """Each long table's count of rows and latest time, one of which any write would change."""
    queries = (sa.select(sa.func.count(), sa.func.max(table.c.time)) for table in TRAFFIC)
    return [connection.execute(query).one() for query in queries]


def _is_copied(connection: sa.Connection, rows: Rows) -> bool:
    """True if the target has these very rows, and False if it has none."""
    present = _read(connection)
    if present != rows and any(present.values()):
        raise ConflictError(
            "The target already has models or jobs of its own; copy into an empty registry.",
            "target_not_empty",
        )
    return present == rows


def _copy_file(key: str, sha256: str | None, source: Files, target: Files) -> bool:
    """See that the target has this file, and say whether it had to be sent."""
    with tempfile.TemporaryFile(prefix="tailwise-") as content:
        found = _fetch(source, key, content)
        if found is None or sha256 not in (None, found):
            raise ConflictError(
                f"The source's file {key} is damaged or missing; restore it from a backup, or "
                "delete its version or cancel its job, and copy again.",
                "damaged_model",
            )
        if _checksum(target, key) == found:
            return False
        content.seek(0)
        target.put(key, content)
    if _checksum(target, key) != found:
        raise UnavailableError(
            f"The file {key} changed on its way to the target; copy again.", "store_unavailable"
        )
    return True


def _checksum(files: Files, key: str) -> str | None:
    with tempfile.TemporaryFile(prefix="tailwise-") as copy:
        return _fetch(files, key, copy)


def _fetch(files: Files, key: str, into: BinaryIO) -> str | None:
    """Read a file, and give its checksum, or None if it cannot be read."""
    try:
        files.get(key, into)
    except UnreadableError:
        return None
    into.seek(0)
    return hashlib.file_digest(cast(Any, into), "sha256").hexdigest()
