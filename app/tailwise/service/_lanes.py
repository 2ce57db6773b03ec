"""Where a request's work runs, so that a large one never holds up the small ones.

| lane           | for                                           | costs              |
| the event loop | a few JSON rows, a loaded model               | nothing            |
| a thread       | up to 1 MiB, known to unpack to at most 4 MiB | some of the GIL    |
| a process      | everything else that has a table              | a trip over a pipe |
"""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from queue import LifoQueue
from typing import Generic, TypeVar

from tailwise.contract.errors import UnavailableError
from tailwise.contract.settings import MIB, Settings
from tailwise.tables import Source, unpacked_size
from tailwise.usecases import Catalog, Context, Submission, Worker, limits_of

T = TypeVar("T")

_INLINE_BYTES = 4096
_THREAD_UNPACKED_BYTES = 4 * MIB
_PROCESSES = 2


@dataclass(slots=True)
class Parsed(Generic[T]):
    """A request's work, the table that it reads, and any model's name and version."""

    work: Callable[[Context], T]
    data: Source
    model: tuple[str, int | None] | None = None


class Lanes:
    """Runs the work of one server process."""

    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self._catalog = catalog
        self._context = Context(catalog.find, limits_of(settings), 1)
        self._threads = ThreadPoolExecutor(max(2, settings.threads), "predict")
        self._workers = [Worker(settings, "max_request_seconds") for _ in range(_PROCESSES)]
        self._supervisors = ThreadPoolExecutor(_PROCESSES, "supervise")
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

    async def run(self, parse: Callable[[Submission], Parsed[T]], sent: Submission) -> T:
        """Parse a request once, and do its work once, in the cheapest lane that its size allows."""
        if not isinstance(sent.body, bytes):
            return await self.run_apart(partial(_parse_and_run, parse, sent))
        parsed = None
        if len(sent.body) <= _INLINE_BYTES and sent.is_json():
            parsed = parse(sent)
            if parsed.model and (model := self._catalog.peek(*parsed.model)):
                return parsed.work(self._context.holding(model))
        done = await self.run_in_thread(lambda _: self._run_if_small(parsed or parse(sent)))
        return await self.run_apart(done.work) if isinstance(done, Parsed) else done

    async def run_in_thread(self, work: Callable[[Context], T]) -> T:
        """Do brief work in this process."""
        return await asyncio.wrap_future(self._threads.submit(work, self._context))

    async def run_apart(self, work: Callable[[Context], T]) -> T:
        """Do work in a worker process."""
        return await asyncio.wrap_future(self._supervisors.submit(self._supervise, work))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        for pool in (self._threads, self._supervisors):
            pool.shutdown(cancel_futures=True)

    def _run_if_small(self, parsed: Parsed[T]) -> T | Parsed[T]:
        width = self._catalog.find(*parsed.model).predictor.n_features if parsed.model else 1
        is_small = unpacked_size(parsed.data, width) <= _THREAD_UNPACKED_BYTES
        return parsed.work(self._context) if is_small else parsed

    def _supervise(self, work: Callable[[Context], T]) -> T:
        worker = self._idle.get()
        try:
            return worker.run(work, self._catalog.find)
        finally:
            self._idle.put(worker)


def _parse_and_run(
    parse: Callable[[Submission], Parsed[T]], sent: Submission, context: Context
) -> T:
    return parse(sent).work(context)
