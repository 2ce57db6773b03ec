"""Reading and writing long tables a page at a time, so that no other writer waits for long."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import sqlalchemy as sa

from ._database import Database
from ._tables import drift_counts, prediction_batches

PAGE_ROWS = 5000  # SQLite takes 32,766 values in a statement

# A newly filled table has no statistics, and PostgreSQL would then read it all for each page.
_PLANS = "seqscan", "bitmapscan", "sort", "hashjoin", "mergejoin"
_BY_INDEX = "SET LOCAL jit = off" + "".join(f"; SET LOCAL enable_{plan} = off" for plan in _PLANS)


def page_rows(table: sa.Table) -> int:
    """How many rows make a page. A row of counts or a batch may take megabytes."""
    return 10 if table in (drift_counts, prediction_batches) else PAGE_ROWS


def by_index(connection: sa.Connection) -> sa.Connection:
    """The connection, whose queries now follow indexes to the end of its transaction."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(_BY_INDEX)
    return connection


@contextmanager
def taking_turns(database: Database) -> Iterator[sa.Connection]:
    """A transaction that writes one page of many. A pause follows, since SQLite has no queue."""
    started = time.monotonic()
    with database.connect() as connection:
        yield connection
    if connection.dialect.name == "sqlite":
        time.sleep(min((time.monotonic() - started) / 5, 0.1))


def marks(connection: sa.Connection, width: int, n_rows: int) -> str:
    """The driver's placeholders for rows of values, as in "(?,?),(?,?)"."""
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    return ",".join([f"({','.join([mark] * width)})"] * n_rows)


def upsert(connection: sa.Connection, table: sa.Table, rows: Sequence[Sequence[Any]]) -> None:
    """Write a page of whole rows with distinct keys. Of two rows with one key, the later is kept.

    The statement is written here, since SQLAlchemy would handle each row in Python.
    """
    if not rows:
        return
    names, keys = table.columns.keys(), table.primary_key.columns.keys()
    values = marks(connection, len(names), len(rows))
    changes = ", ".join(f"{name} = excluded.{name}" for name in names if name not in keys)
    connection.exec_driver_sql(
        f"INSERT INTO {table.name} ({', '.join(names)}) VALUES {values} "
        f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {changes} "
        f"WHERE excluded.time >= {table.name}.time",
        tuple(chain.from_iterable(rows)),
    )


def pages(
    database: Database, query: sa.Select[Any], keys: Sequence[Any], size: int = PAGE_ROWS
) -> Iterator[Sequence[Any]]:
    """A query's rows in the order of its first columns, the ``keys``; a page in a transaction."""
    query = following = query.order_by(*keys).limit(size)
    while True:
        with database.connect() as connection:
            if not (rows := by_index(connection).execute(following).all()):
                return
        yield rows
        following = query.where(sa.tuple_(*keys) > sa.tuple_(*rows[-1][: len(keys)]))
