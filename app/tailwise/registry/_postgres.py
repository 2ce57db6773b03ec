"""Connections to PostgreSQL, with timeouts on both the client's side and the server's."""

import time
from typing import Any

import psycopg
import sqlalchemy as sa

_CONNECT_SECONDS = 3
_ANSWER_SECONDS = 5
# So that a replica which freezes in mid-write does not keep the others' writes waiting for ever.
_SERVER_TIMEOUTS = (
    "SET LOCAL statement_timeout = '4s'; SET LOCAL idle_in_transaction_session_timeout = '10s'"
)


class _TimedConnection(psycopg.Connection[Any]):
    """A connection that waits only so long for an answer.

    A hung server's kernel still acknowledges packets, so TCP's own timeouts never fire.
    """

    def wait(self, *args: Any, timeout: float | None = None, **kwargs: Any) -> Any:
        kwargs["timeout"], started = timeout or _ANSWER_SECONDS, time.monotonic()
        try:
            return super().wait(*args, **kwargs)
        except psycopg.OperationalError:
            if time.monotonic() - started < kwargs["timeout"]:
                raise
            self.close()
            raise TimeoutError(f"no answer in {_ANSWER_SECONDS} seconds") from None


def postgres_engine(url: sa.URL, *, for_migration: bool, **options: Any) -> sa.Engine:
    """An engine. One ``for_migration`` lets a statement take as long as it needs.

    Behind a pooler each transaction may get another session, so no session keeps a setting or a
    prepared statement.
    """
    url = url.set(drivername="postgresql+psycopg")
    engine = sa.create_engine(url, pool_pre_ping=True, pool_timeout=_ANSWER_SECONDS, **options)
    kind = psycopg.Connection if for_migration else _TimedConnection

    @sa.event.listens_for(engine, "do_connect")
    def connect(dialect: Any, record: Any, args: Any, given: dict[str, Any]) -> Any:
        given = {"connect_timeout": _CONNECT_SECONDS, "application_name": "tailwise", **given}
        return kind.connect(*args, prepare_threshold=None, **given)

    if not for_migration:
        sa.event.listen(engine, "begin", lambda c: c.exec_driver_sql(_SERVER_TIMEOUTS))
    return engine
