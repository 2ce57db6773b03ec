"""Models and their versions. A version never changes, and its number is never used again."""

import hashlib
import io
import time
import uuid
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from tailwise.contract.errors import ConflictError
from tailwise.contract.messages import with_stored_texts

from ._database import Database, timestamp
from ._failures import UnreadableError
from ._files import Files
from ._index import (
    Entry,
    Index,
    entries_of,
    find,
    find_row,
    live_version,
    of_model,
    read_index,
    unknown_model,
)
from ._jobs import cancel_fits, deleted_meanwhile
from ._ledger import Ledger
from ._tables import models, versions


class Versions:
    """Each version is a row and a file."""

    def __init__(self, database: Database, files: Files) -> None:
        self._database = database
        self._files = files
        self._ledger = Ledger(database, files)

    def index(self, known: Index) -> Index:
        """The index of every version. Models that have not changed are taken from ``known``."""
        with self._database.connect() as connection:
            return read_index(connection, known)

    def find(self, model: str, version: int | None) -> Entry:
        """A version, by default the live one."""
        with self._database.connect() as connection:
            return find(connection, model, version)

    def has(self, model: str) -> bool:
        """Whether there is such a model."""
        with self._database.connect() as connection:
            return _exists(connection, model)

    def add(
        self,
        model: str,
        content: bytes,
        card: dict[str, Any],
        *,
        promote: bool,
        must_exist: bool = False,
        also: Callable[[sa.Connection, int], None] | None = None,
    ) -> int:
        """Store a model file as the next version.

        ``also`` runs in the same transaction, and may roll the transaction back by raising.
        """
        file = f"versions/{model}-{uuid.uuid4().hex}.tailwise"
        summary = {name: card[name] for name in ("task", "positive", "method", "n_rows", "k")}
        for name, kind in {"target": str, "horizon": int, "aggregate": str}.items():
            value = card["options"].get(name)  # an uploaded card's options are not checked
            summary[name] = value if type(value) is kind else None
        summary["verdict"] = str(card["evidence"].get("verdict", ""))
        summary["findings"] = card["evidence"].get("findings")
        row = {"file": file, "sha256": hashlib.sha256(content).hexdigest(), "summary": summary}
        with self._ledger.adding(file, io.BytesIO(content)) as connection:
            if must_exist and not _exists(connection, model):
                raise deleted_meanwhile(model)
            version = _next_version(connection, model)
            connection.execute(
                versions.insert().values(
                    model=model, version=version, created_at=time.time(), card=card, **row
                )
            )
            if promote:
                _set_live(connection, model, version)
            if also:
                also(connection, version)
        return version

    def read(self, entry: Entry) -> bytes:
        """A version's file, exactly as it was stored."""
        buffer, reason = io.BytesIO(), "its checksum differs"
        try:
            self._files.get(entry.file, buffer)
        except UnreadableError as error:
            reason = str(error)
        else:
            if hashlib.sha256(content := buffer.getvalue()).hexdigest() == entry.sha256:
                return content
        self.find(entry.model, entry.version)  # raises if the version has just been deleted
        raise ConflictError(
            f"The file of {entry.model!r} version {entry.version} is damaged or missing, or may "
            f"not be read ({reason}); restore {entry.file}, or promote another version.",
            "damaged_model",
        )

    def card(self, model: str, version: int | None) -> dict[str, Any]:
        query = sa.select(versions.c.version, versions.c.created_at, versions.c.card)
        with self._database.connect() as connection:
            row = find_row(connection, query, model, version)
        identity = {"model": model, "version": row.version, "created_at": timestamp(row.created_at)}
        return identity | with_stored_texts(row.card)

    def summaries(self) -> list[dict[str, Any]]:
        """Every model's live version and its versions in brief, in order of name."""
        with self._database.connect() as connection:
            return _summaries(connection, sa.true())

    def summary(self, model: str) -> dict[str, Any]:
        """One model's live version, and its versions in brief."""
        with self._database.connect() as connection:
            if found := _summaries(connection, of_model(model)):
                return found[0]
            raise unknown_model(connection, model)

    def promote(self, model: str, version: int) -> None:
        with self._database.write() as connection:
            find(connection, model, version)
            _set_live(connection, model, version)

    def set_shadow(self, model: str, version: int | None) -> None:
        """Choose the version that scores the live one's recorded requests, or choose none."""
        with self._database.write() as connection:
            if version is not None:
                find(connection, model, version)
                if version == connection.scalar(live_version(model)):
                    raise ConflictError(
                        f"Version {version} of {model!r} is live; name another as its shadow.",
                        "live_version",
                    )
            elif not _exists(connection, model):
                raise unknown_model(connection, model)
            _update(connection, model, shadow=version)

    def delete_version(self, model: str, version: int) -> None:
        with self._database.write() as connection:
            entry = find(connection, model, version)
            if version == connection.scalar(live_version(model)):
                raise ConflictError(
                    f"Version {version} of {model!r} is live; promote another before deleting it.",
                    "live_version",
                )
            connection.execute(
                versions.delete().where(of_model(model), versions.c.version == version)
            )
            _update(connection, model, shadow=sa.func.nullif(models.c.shadow, version))
            self._ledger.mark_unreferenced(connection, entry.file)
        self._ledger.discard(entry.file)

    def delete_model(self, model: str, *, force: bool) -> None:
        """Delete every version, and cancel the fits that would bring the model back."""
        with self._database.write() as connection:
            if not (files := [entry.file for entry in entries_of(connection, model)]):
                raise unknown_model(connection, model)
            if (live := connection.scalar(live_version(model))) and not force:
                raise ConflictError(
                    f"Version {live} of {model!r} is live; "
                    "set `force` to delete the model with all its versions.",
                    "live_version",
                )
            connection.execute(versions.delete().where(of_model(model)))
            _update(connection, model, live=None, shadow=None, deleted_at=time.time())
            files += cancel_fits(connection, model)
            for file in files:
                self._ledger.mark_unreferenced(connection, file)
        for file in files:
            self._ledger.discard(file)


def _summaries(connection: sa.Connection, where: Any) -> list[dict[str, Any]]:
    columns = (versions.c[name] for name in ("model", "version", "created_at", "summary"))
    query = sa.select(*columns, models.c.live, models.c.shadow)
    query = query.join_from(versions, models).where(where)
    found: dict[str, dict[str, Any]] = {}
    for row in connection.execute(query.order_by(versions.c.model, versions.c.version)):
        empty = {"name": row.model, "live": row.live, "shadow": row.shadow, "versions": []}
        model = found.setdefault(row.model, empty)
        model["versions"].append(
            {"version": row.version, "created_at": timestamp(row.created_at)}
            | with_stored_texts(row.summary)
        )
    return [found[name] for name in sorted(found)]  # whatever the database's collation


def _exists(connection: sa.Connection, model: str) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(of_model(model)))))


def _next_version(connection: sa.Connection, model: str) -> int:
    """Take the model's next version number. Writers take turns, so no two get the same number."""
    last = connection.scalar(sa.select(models.c.last_version).where(models.c.name == model))
    if last is None:
        connection.execute(models.insert().values(name=model, last_version=1))
        return 1
    _update(connection, model, last_version=last + 1)
    return last + 1


def _set_live(connection: sa.Connection, model: str, version: int) -> None:
    """A shadow that goes live is a shadow no more."""
    _update(connection, model, live=version, shadow=sa.func.nullif(models.c.shadow, version))


def _update(connection: sa.Connection, model: str, **values: Any) -> None:
    connection.execute(models.update().where(models.c.name == model).values(values))
