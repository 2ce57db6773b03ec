"""The thread that takes fits from the queue and runs them in a worker process."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from tailwise.contract.errors import ConflictError, TailwiseError, UnavailableError
from tailwise.registry import Claim, OutageError
from tailwise.system.scratch import scratch, sweep_scratch

from .._catalog import Catalog
from .._fit import fit_job
from .._plan import FitPlan
from .._store import Store
from ._worker import T, Worker, fault_fields

_IDLE_SECONDS = 0.5
_BEAT_SECONDS = 0.25
_SWEEP_SECONDS = 3600
# How long a job in hand waits for the database or the store to come back.
_OUTAGE_SECONDS = 60

_log = logging.getLogger("tailwise")


class Runner:
    """Each server process has a runner. Any runner on the same registry may take any job.

    ``outage`` is what keeps it from working just now, such as a database that is down or full.
    """

    def __init__(self, store: Store, catalog: Catalog) -> None:
        self.outage: TailwiseError | None = None
        self._store = store
        self._catalog = catalog
        self._worker = Worker(store.settings, "max_fit_seconds")
        self._wake = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._work, name="fits", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        """Look at the queue now."""
        self._wake.set()

    def stop(self) -> None:
        """End the fit in hand, and put its job back in the queue."""
        self._stopping = True
        self._wake.set()
        self._worker.close()
        self._thread.join(timeout=5)

    def _work(self) -> None:
        lease = self._store.settings.job_lease_seconds
        failed_at = swept_at = -math.inf
        while not self._stopping:
            try:
                if time.monotonic() - swept_at > _SWEEP_SECONDS:
                    sweep_scratch()
                    self._store.ledger.sweep()
                    swept_at = time.monotonic()
                # An outage silences every runner, so after one they all get time to be heard.
                is_settled = time.monotonic() - failed_at > lease
                claim = self._store.queue.claim(lease if is_settled else math.inf)
                self.outage = None
                if claim:
                    self._run(claim)
                    continue
            except TailwiseError as error:
                self.outage = error  # a job that could not be marked is claimed again later
                failed_at = time.monotonic()
            self._wake.wait(_IDLE_SECONDS)
            self._wake.clear()

    def _run(self, claim: Claim) -> None:
        queue, fields = self._store.queue, {"job": claim.id, "model": claim.options["model"]}
        try:
            with _Heartbeat(self._store, claim) as heartbeat:
                version = self._fit(claim, heartbeat)
        except TailwiseError as error:
            _log.info("fit stopped", extra={"fields": fields | {"code": error.code}})
            if self._stopping or error.code == "database_unavailable":
                queue.release(claim)
                raise UnavailableError(error.message, error.code) from error
            queue.fail(claim, error)
        except Exception as error:
            _log.error("fit failed", extra={"fields": fields | fault_fields(error)})
            reason = error.strerror if isinstance(error, OSError) else type(error).__name__
            queue.fail(claim, TailwiseError(f"The fit failed ({reason}); see the server's log."))
        else:
            _log.info("fit done", extra={"fields": fields | {"version": version}})
            queue.tidy(claim)
            self._catalog.refresh()

    def _fit(self, claim: Claim, heartbeat: "_Heartbeat") -> int:
        plan = FitPlan(**claim.options)
        with scratch() as table:
            with table.open("wb") as file:
                self._outlast(partial(self._store.queue.read_table, claim, file))
            work, find = partial(fit_job, plan, table), self._catalog.find
            content, card = self._worker.run(work, find, heartbeat.report, heartbeat.check)
        finish = partial(self._store.queue.finish, claim)
        add = partial(self._store.versions.add, promote=plan.promote, also=finish)
        return self._outlast(partial(add, plan.model, content, card))

    def _outlast(self, step: Callable[[], T]) -> T:
        """Take a step, again and again through a short outage, so that no fit is wasted."""
        deadline = time.monotonic() + _OUTAGE_SECONDS
        while not self._stopping and time.monotonic() < deadline:
            with suppress(OutageError):
                return step()
            time.sleep(_IDLE_SECONDS)
        return step()


class _Heartbeat:
    """Keeps a claim alive and its progress current, and learns when the job is cancelled."""

    def __init__(self, store: Store, claim: Claim) -> None:
        self._beat = partial(store.queue.beat, claim)
        self._longest_silence = store.settings.job_lease_seconds / 5
        self._progress = (0.0, "starting")
        self._held = True
        self._done = threading.Event()

    def __enter__(self) -> "_Heartbeat":
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def report(self, share: float, stage: str) -> None:
        self._progress = (round(share, 3), stage)

    def check(self) -> None:
        if not self._held:
            raise ConflictError("The job was cancelled or taken over.", "job_lost")

    def _keep_beating(self) -> None:
        sent, sent_at = None, 0.0
        while self._held and not self._done.wait(_BEAT_SECONDS):
            if sent != self._progress or time.monotonic() - sent_at > self._longest_silence:
                progress = self._progress
                with suppress(TailwiseError):
                    self._held = self._beat(*progress)
                    sent, sent_at = progress, time.monotonic()
