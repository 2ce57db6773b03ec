"""Models and their versions. A version never changes, and its number is never used again."""

import hashlib
import io
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import sqlalchemy as sa

from tailwise.contract.errors import ConflictError, NotFoundError

from ._database import Database, timestamp
from ._files import Files
from ._ledger import Ledger
from ._tables import models, versions


class Entry(NamedTuple):
    """Where a version's file is."""

    model: str
    version: int
    file: str
    sha256: str


# Every version by (model, version), and each live one by (model, None) as well.
Index = Mapping[tuple[str, int | None], Entry]


def find(index: Index, model: str, version: int | None) -> Entry:
    """Look a version up, or say which ones exist."""
    if entry := index.get((model, version)):
        return entry
    numbers = ", ".join(str(v) for name, v in index if name == model and v is not None)
    if not numbers:
        raise _unknown_model(index, model)
    if version is None:
        raise NotFoundError(
            f"The model {model!r} has no live version; promote or name one of {numbers}.",
            "no_live_version",
        )
    raise NotFoundError(
        f"The model {model!r} has no version {version}; it has {numbers}.", "unknown_version"
    )


class Versions:
    """Each version is a row and a file."""

    def __init__(self, database: Database, files: Files) -> None:
        self._database = database
        self._files = files
        self._ledger = Ledger(database, files)

    def index(self) -> Index:
        with self._database.connect() as connection:
            return _index(connection)

    def add(
        self,
        model: str,
        content: bytes,
        card: dict[str, Any],
        *,
        promote: bool,
        also: Callable[[sa.Connection, int], None] | None = None,
    ) -> int:
        """Store a model file as the next version.

        ``also`` runs in the same transaction, and may call it off by raising.
        """
        file = f"versions/{model}-{uuid.uuid4().hex}.tailwise"
        summary = {name: card[name] for name in ("method", "n_rows", "k")}
        summary["verdict"] = str(card["evidence"].get("verdict", ""))
        row = {"file": file, "sha256": hashlib.sha256(content).hexdigest(), "summary": summary}
        with self._ledger.adding(file, io.BytesIO(content)) as connection:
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
        buffer = io.BytesIO()
        with suppress(FileNotFoundError):
            self._files.get(entry.file, buffer)
        content = buffer.getvalue()
        if hashlib.sha256(content).hexdigest() != entry.sha256:
            find(self.index(), entry.model, entry.version)  # it may just have been deleted
            raise ConflictError(
                f"The file of {entry.model!r} version {entry.version} is damaged or missing; "
                f"restore {entry.file} from a backup, or promote another version.",
                "damaged_model",
            )
        return content

    def card(self, model: str, version: int | None) -> dict[str, Any]:
        with self._database.connect() as connection:
            query = sa.select(versions.c.version, versions.c.created_at, versions.c.card).where(
                versions.c.model == model,
                versions.c.version == find(_index(connection), model, version).version,
            )
            row = connection.execute(query).first()
        if row is None:  # deleted between the two reads
            return self.card(model, version)
        identity = {"model": model, "version": row.version, "created_at": timestamp(row.created_at)}
        return identity | row.card

    def summaries(self) -> dict[str, dict[str, Any]]:
        """Every model's live version and its versions in brief, by name."""
        found: dict[str, dict[str, Any]] = {}
        with self._database.connect() as connection:
            for row in connection.execute(_listing(versions.c.created_at, versions.c.summary)):
                model = found.setdefault(
                    row.model, {"name": row.model, "live": row.live, "versions": []}
                )
                model["versions"].append(
                    {"version": row.version, "created_at": timestamp(row.created_at)} | row.summary
                )
        return dict(sorted(found.items()))  # whatever the database's collation

    def promote(self, model: str, version: int) -> None:
        with self._database.write() as connection:
            find(_index(connection), model, version)
            _set_live(connection, model, version)

    def delete_version(self, model: str, version: int) -> None:
        with self._database.write() as connection:
            index = _index(connection)
            entry = find(index, model, version)
            if entry == index.get((model, None)):
                raise ConflictError(
                    f"Version {version} of {model!r} is live; promote another before deleting it.",
                    "live_version",
                )
            connection.execute(versions.delete().where(versions.c.file == entry.file))
            self._ledger.mark_unreferenced(connection, entry.file)
        self._ledger.discard(entry.file)

    def delete_model(self, model: str, *, force: bool) -> None:
        with self._database.write() as connection:
            index = _index(connection)
            files = [entry.file for entry in set(index.values()) if entry.model == model]
            if not files:
                raise _unknown_model(index, model)
            if (live := index.get((model, None))) and not force:
                raise ConflictError(
                    f"Version {live.version} of {model!r} is live; "
                    "set `force` to delete the model with all its versions.",
                    "live_version",
                )
            connection.execute(versions.delete().where(versions.c.model == model))
            _set_live(connection, model, None)
            for file in files:
                self._ledger.mark_unreferenced(connection, file)
        for file in files:
            self._ledger.discard(file)


def _listing(*columns: sa.Column[Any]) -> Any:
    return (
        sa.select(versions.c.model, versions.c.version, models.c.live, *columns)
        .join_from(versions, models)
        .order_by(versions.c.model, versions.c.version)
    )


def _index(connection: sa.Connection) -> Index:
    index: dict[tuple[str, int | None], Entry] = {}
    rows = connection.execute(_listing(versions.c.file, versions.c.sha256))
    for model, version, live, file, sha256 in rows:
        index[model, version] = Entry(model, version, file, sha256)
        if version == live:
            index[model, None] = index[model, version]
    return index


def _next_version(connection: sa.Connection, model: str) -> int:
    version = connection.scalar(
        models.update()
        .where(models.c.name == model)
        .values(last_version=models.c.last_version + 1)
        .returning(models.c.last_version)
    )
    if version is None:
        connection.execute(models.insert().values(name=model, last_version=1))
    return version or 1


def _set_live(connection: sa.Connection, model: str, version: int | None) -> None:
    connection.execute(models.update().where(models.c.name == model).values(live=version))


def _unknown_model(index: Index, model: str) -> NotFoundError:
    names = ", ".join(sorted({name for name, _ in index}))
    known = f"the models are {names}" if names else "fit one first"
    return NotFoundError(f"There is no model {model!r:.80}; {known}.", "unknown_model")
