"""What is kept of a model's traffic: counts by day, recorded predictions, and their outcomes.

Each id is looked up by a subquery of its own. Given a join or a list of ids, PostgreSQL would read
all of a model's rows for each page, if its statistics are older than that model.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from ._bulk import PAGE_ROWS, by_index, marks, page_rows, pages, taking_turns, upsert
from ._database import Database
from ._index import of_model
from ._tables import (
    TRAFFIC,
    drift_counts,
    models,
    outcomes,
    prediction_batches,
    predictions,
    versions,
)

DAY_SECONDS = 86_400
_SETTLED_SECONDS = 900

# From a batch's content to each prediction's id, time, outputs and plain outputs.
Unpack = Callable[[bytes], Iterator[tuple[str, float, bytes, bytes | None]]]


class Counts(NamedTuple):
    """One writer's total for a version and a day, which is counted from 1970 in UTC."""

    model: str
    version: int
    day: int
    writer: str
    time: float
    n_rows: int
    counts: bytes


class Batch(NamedTuple):
    """At most ``PAGE_ROWS`` predictions, the latest of which was made at ``time``."""

    model: str
    key: str
    version: int
    time: float
    content: bytes


class Traffic:
    """Every write may safely be repeated. Rows expire with age, or when their model is deleted."""

    def __init__(self, database: Database, days: float) -> None:
        self._database = database
        self._lifetime = days * DAY_SECONDS

    def add(self, row: Counts | Batch) -> None:
        """Store counts or a batch, unless their version has been deleted."""
        exists = sa.exists().where(of_model(row.model), versions.c.version == row.version)
        with self._database.connect() as connection:
            if connection.scalar(sa.select(exists)):
                table = drift_counts if isinstance(row, Counts) else prediction_batches
                upsert(connection, table, [row])

    def rows_by_day(self, model: str, version: int) -> dict[int, int]:
        """How many rows a version has counted on each day, the latest first."""
        c = drift_counts.c
        query = sa.select(c.day, sa.func.sum(c.n_rows)).where(self._counted(model, version))
        with self._database.connect() as connection:
            rows = connection.execute(query.group_by(c.day).order_by(c.day.desc()))
            return {day: int(n_rows) for day, n_rows in rows}

    def counts(self, model: str, version: int, first_day: int) -> Iterator[bytes]:
        """Each writer's counts for each day from this one on."""
        c = drift_counts.c
        query = sa.select(c.day, c.writer, c.counts).where(self._counted(model, version))
        for page in pages(self._database, query.where(c.day >= first_day), [c.day, c.writer], 100):
            yield from (row.counts for row in page)

    def unpacking(self, unpack: Unpack, model: str | None = None) -> Iterator[None]:
        """Turn the batches that are waiting now into rows, one batch at each step."""
        c = prediction_batches.c
        waiting = sa.select(c.model, c.key).where(c.model == model if model else sa.true())
        with self._database.connect() as connection:
            found = connection.execute(waiting.order_by(c.time)).all()
        for name, key in found:
            this = (c.model == name) & (c.key == key)
            with taking_turns(self._database) as connection:
                if batch := connection.execute(sa.select(c.version, c.content).where(this)).first():
                    version, content = batch
                    rows = {row[0]: (name, row[0], version, *row[1:]) for row in unpack(content)}
                    # All writers lock rows in the order of their ids, so none can deadlock.
                    ordered = [rows[id] for id in sorted(rows)]
                    if connection.execute(prediction_batches.delete().where(this)).rowcount:
                        upsert(connection, predictions, ordered)
            yield

    def add_outcomes(
        self, model: str, target: int, labels: dict[str, bytes], received: float
    ) -> None:
        """Store each id's label, in place of any that was received earlier."""
        for page in _paged(sorted(labels)):
            with taking_turns(self._database) as connection:
                rows = [(model, id, target, received, labels[id]) for id in page]
                upsert(connection, outcomes, rows)

    def unknown(self, model: str, ids: Sequence[str]) -> list[str]:
        """Those of the ids under which no version has recorded a prediction."""
        start, found = self._start(model), list[str]()
        for page in _paged(sorted(ids)):
            with self._database.connect() as connection:
                found += (
                    by_index(connection)
                    .exec_driver_sql(
                        f"WITH wanted (id) AS (VALUES {marks(connection, 1, len(page))}) "
                        "SELECT id FROM wanted WHERE (SELECT 1 FROM predictions "
                        f"WHERE model = {(mark := marks(connection, 1, 1))} AND id = wanted.id "
                        f"AND time + 0 >= {mark} LIMIT 1) IS NULL",
                        (*page, model, start),
                    )
                    .scalars()
                )
        return found

    def joined(
        self, model: str, target: int, numbers: Sequence[int], since: float
    ) -> Iterator[Sequence[Any]]:
        """Pages of outcomes: each is an id, a target, a label, and three columns for each version.

        Those are the time and the two outputs of its prediction, or None if it has made none.
        """
        start, own, other = self._start(model), outcomes.c, outcomes.alias().c

        def suits(c: Any) -> Any:
            return (c.target + 0).in_([target, 0]) if target else sa.true()

        latest = sa.select(sa.func.max(other.time + 0)).where(
            other.model == model, other.id == own.id, suits(other)
        )
        query = sa.select(own.id, own.target, own.label).where(
            own.model == model,
            _since(own, start),
            suits(own),
            own.time + 0 == latest.scalar_subquery(),
        )
        for version in numbers:
            c: Any = (made := predictions.alias()).c
            is_same = (c.model == model) & (c.id == own.id) & (c.version == version)
            is_same &= _since(c, max(start, since))
            if self._database.is_postgres:
                found = made.select().where(is_same).limit(1).correlate(outcomes).lateral()
                query, c = query.outerjoin_from(outcomes, found, sa.true()), found.c
            else:
                query = query.outerjoin_from(outcomes, made, is_same)
            query = query.add_columns(c.time, c.outputs, c.plain_outputs)
        return pages(self._database, query, [own.id, own.target])

    def sweeping(self) -> Iterator[None]:
        """Delete the rows that have expired, a page at each step."""
        query = sa.select(models.c.name, models.c.deleted_at).where(models.c.deleted_at > 0)
        with self._database.connect() as connection:
            deleted = connection.execute(query).all()
        for name, deleted_at in deleted:
            yield from self.forgetting(name)
            if deleted_at < time.time() - _SETTLED_SECONDS:  # so no request can still be writing
                this = (models.c.name == name) & (models.c.deleted_at == deleted_at)
                with self._database.connect() as connection:
                    connection.execute(models.update().where(this).values(deleted_at=None))
        for table in TRAFFIC:
            old = sa.select(*table.primary_key).where(table.c.time < time.time() - self._lifetime)
            page = old.order_by(table.c.time).limit(page_rows(table)).correlate(None)
            while self._delete(table, sa.tuple_(*table.primary_key).in_(page)):
                yield

    def forgetting(self, model: str) -> Iterator[None]:
        """Delete a deleted model's rows a page at each step, but not those of a new namesake."""
        start = self._start(model)
        for table in TRAFFIC:
            (_, *keys), is_own = table.primary_key, table.c.model == model
            for page in pages(
                self._database, sa.select(*keys).where(is_own), keys, page_rows(table)
            ):
                key, first, last = (sa.tuple_(*each) for each in (keys, page[0], page[-1]))
                self._delete(
                    table, is_own & (key >= first) & (key <= last) & ~_since(table.c, start)
                )
                yield

    def _delete(self, table: sa.Table, condition: Any) -> int:
        with taking_turns(self._database) as connection:
            return by_index(connection).execute(table.delete().where(condition)).rowcount

    def _start(self, model: str) -> float:
        """The time before which a model's rows have expired, whether or not they were swept."""
        query = sa.select(models.c.deleted_at).where(models.c.name == model)
        with self._database.connect() as connection:
            return max(connection.scalar(query) or 0, time.time() - self._lifetime)

    def _counted(self, model: str, version: int) -> Any:
        c = drift_counts.c
        return (c.model == model) & (c.version == version) & _since(c, time.time() - self._lifetime)


def _since(columns: Any, start: float) -> Any:
    """A condition on a row's time, written so that the query keeps to the primary key's index."""
    return columns.time + 0 >= start


def _paged(ids: list[str]) -> Iterator[list[str]]:
    return (ids[start : start + PAGE_ROWS] for start in range(0, len(ids), PAGE_ROWS))
