"""Scoring recorded requests again with a model's shadow version, in a process of its own."""

import logging
import threading
import time
from collections import deque
from functools import partial
from typing import NamedTuple

from tailwise.contract.errors import NotFoundError, TailwiseError, UnavailableError
from tailwise.contract.options import PredictOptions
from tailwise.system.settings import MIB, Settings
from tailwise.usecases import Catalog, Context, Submission, Worker, fault_fields, read_rows

from ._recorder import FLUSH_SECONDS, Recorder
from ._records import Records, Served, records_of

_TURN_BYTES = 4 * MIB
_CATCH_UP_SECONDS = 10
_REQUEST_BYTES = 1024  # beside its body

_log = logging.getLogger("tailwise")


class _Request(NamedTuple):
    which: tuple[str, int]
    time: float
    n_rows: int
    sent: Submission  # whose body is in memory
    nbytes: int


class Shadow:
    """A bounded queue of requests, and the thread that hands them to a child process."""

    def __init__(self, settings: Settings, catalog: Catalog, recorder: Recorder) -> None:
        self._settings, self._catalog, self._recorder = settings, catalog, recorder
        self._worker = Worker(settings, "max_request_seconds")
        self._queue: deque[_Request] = deque()
        self._n_added = self._n_taken = 0  # bytes, each counted by one thread
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._work, name="shadow", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def add(self, served: Served, version: int, sent: Submission, body: bytes) -> None:
        """Queue a request that has been answered, unless the queue is full."""
        n_rows, nbytes = sum([len(each.ids) for each in served.records]), len(body) + _REQUEST_BYTES
        if self._n_added - self._n_taken >= self._settings.record_buffer_bytes:
            return self._recorder.count_dropped("shadow_behind", n_rows)
        self._n_added += nbytes
        which, sent = (served.model, version), sent._replace(body=body)
        return self._queue.append(_Request(which, served.time, n_rows, sent, nbytes))

    def catch_up(self) -> None:
        """Wait briefly for the requests that are queued now."""
        n_added, deadline = self._n_added, time.monotonic() + _CATCH_UP_SECONDS
        while self._n_taken < n_added and time.monotonic() < deadline:
            time.sleep(0.02)

    def stop(self) -> None:
        """Score what is queued, for as long as a server waits for its open requests."""
        self._stop.set()
        self._thread.join(self._settings.drain_seconds)
        self._worker.close()

    def _work(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._stop.wait(FLUSH_SECONDS / 2)
            turns: dict[tuple[str, int], list[_Request]] = {}
            for request in [self._queue.popleft() for _ in range(len(self._queue))]:
                turns.setdefault(request.which, []).append(request)
            for requests in turns.values():
                self._score_all(deque(requests))

    def _score_all(self, requests: deque[_Request]) -> None:
        while requests:
            turn, nbytes = [], 0
            while requests and nbytes < _TURN_BYTES:
                turn.append(requests.popleft())
                nbytes += turn[-1].nbytes
            (model, version), failure = turn[0].which, None
            try:
                self._await_version(model, version)
                records, failure = self._worker.run(partial(_score, turn), self._catalog.find)
            except NotFoundError:  # the version has been deleted
                records = []
            except Exception as error:
                records, failure = [], _about(error)
            self._recorder.hold(model, version, records)
            if failure:
                n_rows = sum(each.n_rows for each in turn) - sum(len(r.ids) for r in records)
                self._recorder.count_dropped("shadow_failed", max(n_rows, 0))
                fields = {"model": model, "version": version, "rows": n_rows}
                _log.warning("shadow failed", extra={"fields": fields | failure})
            self._n_taken += nbytes

    def _await_version(self, model: str, version: int) -> None:
        """Load the version, waiting out any outage while the queue holds its requests."""
        while not self._stop.is_set():
            try:
                self._catalog.find(model, version)
            except UnavailableError:
                time.sleep(FLUSH_SECONDS)
            else:
                return


def _score(
    requests: list[_Request], context: Context
) -> tuple[list[Records], dict[str, object] | None]:
    """The records of one version's requests, and why any of them failed."""
    model = context.find(*requests[0].which)
    context, records, failure = context.holding(model), [], None
    for request in requests:
        try:
            encoded, _, ids = read_rows(*request.sent.read(PredictOptions), context)
            scores = model.score(encoded.X, encoded.series, plain=True)
            records += records_of(ids, encoded, scores, request.time)
        except TailwiseError as error:
            failure = _about(error)
    return records, failure


def _about(error: Exception) -> dict[str, object]:
    """An error for the log, without its message, which may quote a cell."""
    return {"code": error.code} if isinstance(error, TailwiseError) else fault_fields(error)
