"""Connections, transactions and migrations, the same on SQLite and PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from tailwise._errors import ConflictError, InvalidInputError, UnavailableError
from tailwise.registry._tables import REVISION, changes

_MIGRATION_LOCK = int.from_bytes(b"tailwise")


class Database:
    """The registry's database, migrated to this release's tables when opened."""

    def __init__(self, url: str | sa.URL) -> None:
        self._engine = _create_engine(url)
        self._migrate()

    @classmethod
    def embedded(cls, folder: Path) -> "Database":
        """The SQLite registry inside a store's folder."""
        return cls(sa.URL.create("sqlite", database=str(folder / "registry.db")))

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """A transaction for reads, or for a write that is one statement."""
        try:
            with self._engine.begin() as connection:
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            reason = str(getattr(error, "orig", error)).splitlines()[0]
            raise UnavailableError(
                f"The registry's database failed ({reason}); try again once it is back.",
                "database_unavailable",
            ) from error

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
        self._engine.dispose()

    def _migrate(self) -> None:
        with self.connect() as connection:
            if _revision(connection) == REVISION:
                return  # the usual start: it writes nothing, and does not import Alembic

        from alembic import command, config, util

        with self.connect() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            alembic = config.Config(attributes={"connection": connection})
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


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version"))


def _create_engine(address: str | sa.URL) -> sa.Engine:
    try:
        url = sa.make_url(address)
        if url.get_backend_name() == "sqlite":
            engine = sa.create_engine(url, connect_args={"timeout": 20})
            # EXTRA also syncs the folder, so a commit outlives a power cut.
            sa.event.listen(engine, "connect", lambda c, _: c.execute("PRAGMA synchronous=EXTRA"))
            return engine
        if url.get_backend_name() in ("postgres", "postgresql"):
            return sa.create_engine(
                url.set(drivername="postgresql+psycopg"),
                pool_pre_ping=True,
                pool_timeout=5,
                connect_args={"connect_timeout": 5, "tcp_user_timeout": 10_000},
            )
        problem = "must start with postgresql:// or sqlite://"
    except (sa.exc.ArgumentError, ValueError):
        problem = "is not a URL such as postgresql://user:password@host/database"
    except ImportError:
        problem = "names PostgreSQL, which needs tailwise's `postgres` extra"
    raise InvalidInputError(f"TAILWISE_DATABASE_URL {problem}.", "invalid_setting")
