"""Connections, transactions and migrations, the same on SQLite and PostgreSQL."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from tailwise.contract.errors import (
    ConflictError,
    InvalidInputError,
    TailwiseError,
    UnavailableError,
)

from ._failures import Breaker
from ._tables import REVISION, changes, jobs, models, versions

EMBEDDED_NAME = "registry.db"

_SQLITE_LOCK_SECONDS = 20
_MIGRATION_LOCK = int.from_bytes(b"tailwise")
_REFUSALS = (
    sa.exc.DataError,
    sa.exc.IntegrityError,
    sa.exc.NotSupportedError,
    sa.exc.ProgrammingError,
)


class Database:
    """The registry's database, migrated to this release's tables when opened."""

    def __init__(self, url: str | sa.URL, *, may_create: bool = True) -> None:
        self._engine = _create_engine(url, may_create=may_create)
        self.is_postgres = self._engine.name == "postgresql"
        self._breaker = Breaker(self._probe, "database_unavailable")
        try:
            with self.connect() as connection:
                revision = _revision(connection)
            if revision != REVISION:  # the usual start writes nothing, and does not import Alembic
                self._migrate(url)
        except BaseException:
            self.close()
            raise

    @classmethod
    def embedded(cls, folder: Path, *, may_create: bool = True) -> "Database":
        """The SQLite registry inside a store's folder."""
        url = sa.URL.create("sqlite", database=str(folder / EMBEDDED_NAME))
        return cls(url, may_create=may_create)

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """A transaction for reads, or for a write that is one statement."""
        with self._reporting(), self._engine.begin() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction that no other writer overlaps, in any process."""
        with self.connect() as connection:
            connection.execute(changes.update().values(count=changes.c.count + 1))
            yield connection

    def change_count(self) -> int:
        """A number that grows with every ``write``."""
        with self.connect() as connection:
            return connection.execute(sa.select(changes.c.count)).scalar_one()

    def close(self) -> None:
        self._breaker.close()
        self._engine.dispose()

    def _probe(self) -> None:
        with self._engine.connect() as connection:
            connection.execute(sa.select(1))

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        self._breaker.check()
        try:
            yield
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, TimeoutError) as error:
            reason = str(getattr(error, "orig", error)).partition("\n")[0]
            if _is_refusal(error):
                message = f"The registry's database refused a statement ({reason})."
                raise TailwiseError(message, "database_error") from error
            message = f"The registry's database failed ({reason}); try again once it is back."
            if not self.is_postgres:
                raise UnavailableError(message, "database_unavailable") from error
            raise self._breaker.trip(message) from error

    def _migrate(self, url: str | sa.URL) -> None:
        from alembic import command, config, util

        engine = _create_engine(url, for_migration=True)
        with self._reporting(), engine.begin() as connection:
            connection.detach()  # so that the connection closes, and is not kept in a pool
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            alembic = config.Config(
                attributes={"connection": connection, "version_table": _version_table(connection)}
            )
            alembic.set_main_option("script_location", "tailwise.registry:migrations")
            try:
                command.upgrade(alembic, REVISION)
            except util.CommandError as error:
                raise ConflictError(
                    f"The registry has format {_revision(connection)}, which this release does "
                    "not know; upgrade tailwise.",
                    "newer_registry",
                ) from error


def timestamp(seconds: float) -> str:
    """A stored time, as replies give it."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _is_refusal(error: Exception) -> bool:
    """Whether the fault lies with the statement, so that trying again cannot help."""
    cause = getattr(error, "orig", None)
    return (
        isinstance(error, _REFUSALS)
        or getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
        or str(getattr(cause, "sqlstate", "")).startswith("54")  # past a limit of PostgreSQL's
    )


def _strict_json(value: Any) -> str:
    """JSON with null for NaN and infinity, as in a reply, since PostgreSQL refuses those."""
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None))


def _version_table(connection: sa.Connection) -> str:
    """The name of the table that holds the registry's revision.

    A table with Alembic's default name may be another application's, so new registries use their
    own. Some stored registries have the default name, and must keep opening.
    """
    own, has = "tailwise_version", sa.inspect(connection).has_table
    if not has(own) and all(has(table.name) for table in (changes, models, versions, jobs)):
        return "alembic_version"
    return own


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(table := _version_table(connection)):
        return None
    return connection.scalar(sa.text(f"SELECT version_num FROM {table}"))


def _create_engine(
    address: str | sa.URL, *, for_migration: bool = False, may_create: bool = True
) -> sa.Engine:
    """An engine for the address. No error quotes the address, which may hold a password."""
    try:
        url = sa.make_url(address)
        if url.get_backend_name() == "sqlite":
            return _sqlite_engine(url, may_create, json_serializer=_strict_json)
        if url.get_backend_name() not in ("postgres", "postgresql"):
            problem = "must start with postgresql:// or sqlite://"
        elif str(address).count("@") > 1:  # part of the password would be taken for the host
            problem = "has more than one @; write those in the user or the password as %40"
        else:
            from ._postgres import postgres_engine

            return postgres_engine(url, for_migration=for_migration, json_serializer=_strict_json)
    except (sa.exc.ArgumentError, ValueError):
        problem = "is not a URL such as postgresql://user:password@host/database"
    except ImportError:
        problem = "names PostgreSQL, which needs tailwise's `postgres` extra"
    raise InvalidInputError(f"TAILWISE_DATABASE_URL {problem}.", "invalid_setting")


def _sqlite_engine(url: sa.URL, may_create: bool, **options: Any) -> sa.Engine:
    """An engine for SQLite. Only its first connection may create the file.

    The engine has no pool, since a kept connection would go on reading a file that has been removed
    or restored from a backup.
    """
    address, mode = Path(url.database or "").resolve().as_uri(), "rwc" if may_create else "rw"

    def connect() -> sqlite3.Connection:
        nonlocal mode
        connection = sqlite3.connect(f"{address}?mode={mode}", _SQLITE_LOCK_SECONDS, uri=True)
        mode = "rw"
        # EXTRA also syncs the folder, so a commit outlives a power cut.
        connection.execute("PRAGMA synchronous=EXTRA")
        # A write that outgrew the cache would lock readers out from then until its commit.
        connection.execute("PRAGMA cache_size=-65536")
        return connection

    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool, **options)
