"""Connections to PostgreSQL that give up on a silent server, and that it gives up on in turn."""

import time
from typing import Any

import psycopg
import sqlalchemy as sa

_CONNECT_SECONDS = 3
_ANSWER_SECONDS = 5
# So that a replica which freezes in mid-write does not keep the others' writes waiting for ever.
_SERVER_TIMEOUTS = "SET statement_timeout = '4s'; SET idle_in_transaction_session_timeout = '10s'"


class _TimedConnection(psycopg.Connection[Any]):
    """A hung server's kernel still acknowledges packets, so TCP's own timeouts never fire."""

    def wait(self, *args: Any, timeout: float | None = None, **kwargs: Any) -> Any:
        kwargs["timeout"], started = timeout or _ANSWER_SECONDS, time.monotonic()
        try:
            return super().wait(*args, **kwargs)
        except psycopg.OperationalError:
            if time.monotonic() - started < kwargs["timeout"]:
                raise
            self.close()
            raise TimeoutError(f"no answer in {_ANSWER_SECONDS} seconds") from None


def postgres_engine(url: sa.URL, *, patient: bool) -> sa.Engine:
    """An engine. A patient one, for migrations, lets a statement take as long as it needs."""
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, pool_timeout=_ANSWER_SECONDS
    )

    @sa.event.listens_for(engine, "do_connect")
    def connect(dialect: Any, record: Any, args: Any, options: dict[str, Any]) -> Any:
        options = {"connect_timeout": _CONNECT_SECONDS, "application_name": "tailwise", **options}
        if patient:
            return psycopg.connect(*args, **options)
        connection = _TimedConnection.connect(*args, **options)
        connection.execute(_SERVER_TIMEOUTS)
        connection.commit()
        return connection

    return engine
