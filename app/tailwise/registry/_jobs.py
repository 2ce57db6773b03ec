"""The queue of fits.

A runner claims a job and keeps its heartbeat fresh. When the heartbeat goes stale, another runner
claims the job under a higher attempt number. Only the latest attempt may finish, so a job yields at
most one version, whatever the runners' clocks say.
"""

import time
import uuid
from typing import Any, BinaryIO, NamedTuple

import sqlalchemy as sa

from tailwise.contract.errors import ConflictError, NotFoundError, TailwiseError, UnavailableError

from ._database import Database, timestamp
from ._failures import UnreadableError
from ._files import Files
from ._ledger import Ledger
from ._tables import jobs

OPEN_STATUSES = ("queued", "running")

_MAX_INTERRUPTIONS = 3
_KEPT_SECONDS = 7 * 24 * 3600
_OPEN = jobs.c.status.in_(OPEN_STATUSES)
_SHOWN = [column for column in jobs.c if column.name != "options"]


class Claim(NamedTuple):
    """The right to run a job, until a later attempt takes it over."""

    id: str
    attempt: int
    options: dict[str, Any]


class JobQueue:
    """Jobs are rows; the table that each will fit waits in the store."""

    def __init__(self, database: Database, files: Files) -> None:
        self._database = database
        self._files = files
        self._ledger = Ledger(database, files)

    def submit(
        self,
        table: BinaryIO,
        options: dict[str, Any],
        *,
        key: str | None,
        fingerprint: str,
        max_open: int,
    ) -> str:
        """Queue a fit and return its id, or the id of the job that already has this ``key``."""
        with self._database.connect() as connection:
            if earlier := _admit(connection, key, fingerprint, max_open):
                return earlier
        job, now = uuid.uuid4().hex, time.time()
        with self._ledger.adding(table_key(job), table) as connection:
            # Check again, now that no other writer can come between the check and the insert.
            if earlier := _admit(connection, key, fingerprint, max_open):
                self._ledger.mark_unreferenced(connection, table_key(job))
            else:
                expired = ~_OPEN & (jobs.c.heartbeat < now - _KEPT_SECONDS)
                connection.execute(jobs.delete().where(expired))
                connection.execute(
                    jobs.insert().values(
                        id=job,
                        model=options["model"],
                        created_at=now,
                        idempotency_key=key,
                        fingerprint=fingerprint,
                        options=options,
                        attempt=0,
                        interruptions=0,
                        **_state("queued"),
                    )
                )
        if earlier:
            self._ledger.discard(table_key(job))
        return earlier or job

    def get(self, job: str) -> dict[str, Any]:
        with self._database.connect() as connection:
            # PostgreSQL refuses to compare with text that holds a NUL.
            query = sa.select(*_SHOWN).where(jobs.c.id == (job if job.isalnum() else ""))
            row = connection.execute(query).first()
        if row is None:
            raise NotFoundError(
                f"There is no job {job!r:.80}; finished jobs are kept for a week.", "unknown_job"
            )
        return _describe(row)

    def latest(self, count: int = 100) -> list[dict[str, Any]]:
        query = sa.select(*_SHOWN).order_by(jobs.c.created_at.desc()).limit(count)
        with self._database.connect() as connection:
            return [_describe(row) for row in connection.execute(query)]

    def cancel(self, job: str) -> None:
        self.get(job)
        self._end_without_version(job, (jobs.c.id == job) & _OPEN, "cancelled")
        if (status := self.get(job)["status"]) != "cancelled":
            raise ConflictError(
                f"The job {job} is already {status}, so it cannot be cancelled.", "job_finished"
            )

    def claim(self, lease: float) -> Claim | None:
        """Take the oldest job that is queued, or whose runner has been silent for ``lease``."""
        stale = (jobs.c.status == "running") & (jobs.c.heartbeat < time.time() - lease)
        free = (jobs.c.status == "queued") | stale
        with self._database.connect() as connection:
            query = sa.select(jobs).where(free).order_by(jobs.c.created_at).limit(1)
            row = connection.execute(query).first()
        if row is None:
            return None
        unchanged = free & (jobs.c.id == row.id) & (jobs.c.attempt == row.attempt)
        interruptions = row.interruptions + (row.status == "running")
        if interruptions >= _MAX_INTERRUPTIONS:
            message = f"The server died {interruptions} times during this fit; send it again."
            self._end_without_version(
                row.id, unchanged, "failed", TailwiseError(message, "interrupted")
            )
        elif self._update(
            unchanged, attempt=row.attempt + 1, interruptions=interruptions, **_state("running")
        ):
            return Claim(row.id, row.attempt + 1, row.options)
        return self.claim(lease)

    def read_table(self, claim: Claim, destination: BinaryIO) -> None:
        """Write the job's table over whatever ``destination`` holds."""
        destination.seek(0)
        destination.truncate()
        try:
            self._files.get(table_key(claim.id), destination)
        except UnreadableError as error:
            raise ConflictError(
                f"The job's table cannot be read from this server's store ({error}); give every "
                "replica the same TAILWISE_STORE, and send the fit again.",
                "missing_table",
            ) from None

    def beat(self, claim: Claim, progress: float, stage: str) -> bool:
        """Record progress. False means that the job was cancelled or taken over."""
        return self._update(
            _is_claimed_by(claim), heartbeat=time.time(), progress=progress, stage=stage
        )

    def release(self, claim: Claim) -> None:
        """Put a job back in the queue, for the next runner."""
        self._update(_is_claimed_by(claim), **_state("queued"))

    def fail(self, claim: Claim, error: TailwiseError) -> None:
        self._end_without_version(claim.id, _is_claimed_by(claim), "failed", error)

    def finish(self, claim: Claim, connection: sa.Connection, version: int) -> None:
        """Mark a job done, inside the transaction that adds its version."""
        done = _state("done") | {"progress": 1.0, "version": version, "options": {}}
        if not connection.execute(jobs.update().where(_is_claimed_by(claim)).values(done)).rowcount:
            raise ConflictError("The job was cancelled or taken over.", "job_lost")
        self._ledger.mark_unreferenced(connection, table_key(claim.id))

    def tidy(self, claim: Claim) -> None:
        """Delete the table of a job that is done."""
        self._ledger.discard(table_key(claim.id))

    def _end_without_version(
        self, job: str, where: Any, status: str, error: TailwiseError | None = None
    ) -> None:
        ended = _ended_state(status, error)
        with self._database.connect() as connection:
            if connection.execute(jobs.update().where(where).values(ended)).rowcount:
                self._ledger.mark_unreferenced(connection, table_key(job))
        self._ledger.discard(table_key(job))

    def _update(self, where: Any, **values: Any) -> bool:
        with self._database.connect() as connection:
            return connection.execute(jobs.update().where(where).values(values)).rowcount > 0


def table_key(job: str) -> str:
    """Where a job's table waits."""
    return f"jobs/{job}"


def cancel_fits(connection: sa.Connection, model: str) -> list[str]:
    """Cancel the open jobs of a model that is being deleted. Gives the keys of their tables."""
    keys = []
    ended = _ended_state("cancelled", deleted_meanwhile(model))
    for job in connection.scalars(sa.select(jobs.c.id).where(_OPEN, jobs.c.model == model)).all():
        if connection.execute(jobs.update().where(_OPEN, jobs.c.id == job).values(ended)).rowcount:
            keys.append(table_key(job))
    return keys


def deleted_meanwhile(model: str) -> ConflictError:
    return ConflictError(
        f"The model {model!r} was deleted before this fit ended, so the fit was cancelled.",
        "cancelled",
    )


def _ended_state(status: str, error: TailwiseError | None) -> dict[str, Any]:
    problem = error and {"error": error.message, "code": error.code, "status": error.status}
    # The job made no version, so its idempotency key is free for another try.
    return _state(status) | {"error": problem, "idempotency_key": None, "options": {}}


def _state(status: str) -> dict[str, Any]:
    return {"status": status, "stage": status, "progress": 0.0, "heartbeat": time.time()}


def _is_claimed_by(claim: Claim) -> Any:
    return (
        (jobs.c.id == claim.id) & (jobs.c.attempt == claim.attempt) & (jobs.c.status == "running")
    )


def _admit(
    connection: sa.Connection, key: str | None, fingerprint: str, max_open: int
) -> str | None:
    """The id of an earlier job with this key, or None if there is room for a new one."""
    query = sa.select(jobs.c.id, jobs.c.fingerprint).where(jobs.c.idempotency_key == key)
    if key is not None and (earlier := connection.execute(query).first()):
        if earlier.fingerprint != fingerprint:
            raise ConflictError(
                "This idempotency key was used for a different table or options; use a new key.",
                "idempotency_key_reused",
            )
        return earlier.id
    if connection.execute(sa.select(sa.func.count()).where(_OPEN)).scalar_one() >= max_open:
        raise UnavailableError(
            f"{max_open} fits are already waiting or running; try again later.", "queue_full", 429
        )
    return None


def _describe(row: Any) -> dict[str, Any]:
    problem = row.error or {}
    return {
        "job": row.id,
        "model": row.model,
        "status": row.status,
        "progress": row.progress,
        "stage": row.stage,
        "created_at": timestamp(row.created_at),
        "version": row.version,
        "error": problem.get("error"),
        "code": problem.get("code"),
        "error_status": problem.get("status"),
    }
