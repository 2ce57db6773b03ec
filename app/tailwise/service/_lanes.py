"""Where a request's work runs, so that a large one never holds up the small ones.

| lane           | for                              | costs              |
| the event loop | a few JSON rows, a loaded model  | nothing            |
| a thread       | predictions up to 1 MiB          | some of the GIL    |
| a process      | everything else that has a table | a trip over a pipe |
"""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from queue import LifoQueue
from typing import TypeVar

from tailwise._errors import TooLargeError, UnavailableError
from tailwise._settings import MIB, Settings
from tailwise.usecases import Catalog, Context, Model, Submission, Task, Worker, limits_of

T = TypeVar("T")

_INLINE_BYTES = 4096
_THREAD_UNPACKED_BYTES = 4 * MIB
# However small, a workbook, Parquet or gzip file can be slow to open, or can crash its reader.
_PACKED_FORMATS = (b"PK", b"PAR1", b"\x1f\x8b")
_PROCESSES = 2


class _NotAtHandError(Exception):
    """The model would have to be loaded, or is too slow for the event loop."""


class Lanes:
    """Runs tasks for one server process."""

    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        limits = limits_of(settings)
        unpacked = min(_THREAD_UNPACKED_BYTES, settings.max_unpacked_bytes)
        self._catalog = catalog
        self._inline = Context(self._at_hand, limits, 1)
        self._threaded = Context(catalog.find, replace(limits, max_unpacked_bytes=unpacked), 1)
        self._threads = ThreadPoolExecutor(max(2, settings.threads), "predict")
        self._workers = [Worker(settings, "max_request_seconds") for _ in range(_PROCESSES)]
        self._attendants = ThreadPoolExecutor(_PROCESSES, "attend")
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._room = settings.max_pending_requests

    @contextmanager
    def place(self) -> Iterator[None]:
        """One of the limited places for requests that are in hand or waiting."""
        if not self._room:
            raise UnavailableError(
                "The server has all the requests that it can hold; try again shortly.", "overloaded"
            )
        self._room -= 1
        try:
            yield
        finally:
            self._room += 1

    async def run(self, task: Task[T], submission: Submission) -> T:
        """Run a task whose work is in proportion to its table, in the cheapest safe lane."""
        body = submission.body
        if isinstance(body, bytes) and not body.startswith(_PACKED_FORMATS):
            if len(body) <= _INLINE_BYTES and submission.is_json():
                try:
                    return task(self._inline)
                except _NotAtHandError:
                    pass
            with suppress(TooLargeError):  # it may only have unpacked past this lane's limit
                return await self.run_in_thread(task)
        return await self.run_apart(task)

    async def run_in_thread(self, task: Task[T]) -> T:
        """Run a brief task in this process."""
        return await asyncio.wrap_future(self._threads.submit(task, self._threaded))

    async def run_apart(self, task: Task[T]) -> T:
        """Run a task in a worker process."""
        return await asyncio.wrap_future(self._attendants.submit(self._attend, task))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        for pool in (self._threads, self._attendants):
            pool.shutdown(cancel_futures=True)

    def _attend(self, task: Task[T]) -> T:
        worker = self._idle.get()
        try:
            return worker.run(task, self._catalog.find)
        finally:
            self._idle.put(worker)

    def _at_hand(self, name: str, version: int | None) -> Model:
        if model := self._catalog.peek(name, version):
            return model
        raise _NotAtHandError
