"""Where a request's work runs, so that a large one never holds up the small ones.

| lane           | for                                           | costs              |
| the event loop | a few JSON rows, a loaded model               | nothing            |
| a thread       | up to 1 MiB, known to unpack to at most 4 MiB | some of the GIL    |
| a process      | everything else that has a table              | a trip over a pipe |

Large work may take all the processes but one. Work in a process stops if its caller leaves.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from queue import LifoQueue
from typing import Generic, TypeVar

from starlette.types import Receive

from tailwise.contract.errors import UnavailableError
from tailwise.core.shapley import count_coalitions
from tailwise.system.settings import MIB, Settings
from tailwise.tables import Source, unpacked_size
from tailwise.usecases import Catalog, Context, Submission, Worker, limits_of

from ._caller import abandoned, while_connected

T = TypeVar("T")

_INLINE_BYTES = 4096
_SMALL_BYTES = 2**16
_THREAD_UNPACKED_BYTES = 4 * MIB
_THREAD_SECONDS = 1
_PROCESSES = 3
# Stopping work costs a new process. Were that done at once, an impatient caller would never
# find one ready.
_GRACE_SECONDS = 3


@dataclass(slots=True)
class Parsed(Generic[T]):
    """A request's work, the table that it reads, and any model's name and version."""

    work: Callable[[Context], T]
    data: Source
    model: tuple[str, int | None] | None = None
    has_reasons: bool = False  # for which each row is scored many times
    n_numbers: int = 0  # the quantiles and levels asked of each row


class Lanes:
    """Runs the work of one server process."""

    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self._catalog = catalog
        self._context = Context(catalog.find, limits_of(settings), 1)
        self._threads = ThreadPoolExecutor(max(2, settings.threads), "predict")
        self._workers = [Worker(settings, "max_request_seconds") for _ in range(_PROCESSES)]
        self._small = ThreadPoolExecutor(_PROCESSES, "supervise-small")
        self._large = ThreadPoolExecutor(_PROCESSES - 1, "supervise-large")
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

    async def run(
        self, parse: Callable[[Submission], Parsed[T]], sent: Submission, caller: Receive | None
    ) -> T:
        """Parse a request once, and do its work once, in the cheapest lane that its size allows.

        With no ``caller``, the work is finished whether or not anyone waits for it.
        """
        if not isinstance(sent.body, bytes):
            return await self.run_apart(partial(_parse_and_run, parse, sent), False, caller)
        parsed = None
        if len(sent.body) <= _INLINE_BYTES and sent.is_json():
            parsed = parse(sent)
            if (
                parsed.model
                and not parsed.has_reasons
                and (model := self._catalog.peek(*parsed.model))
            ):
                return parsed.work(self._context.holding(model))
        attempt = self._threads.submit(lambda: self._run_if_brief(parsed or parse(sent)))
        done = await asyncio.wrap_future(attempt)
        return await self.run_apart(done.work, True, caller) if isinstance(done, Parsed) else done

    async def run_apart(
        self, work: Callable[[Context], T], is_small: bool, caller: Receive | None = None
    ) -> T:
        """Do work in a worker process."""
        if caller:
            return await while_connected(caller, self.run_apart(work, is_small))
        pool, is_over = self._small if is_small else self._large, threading.Event()
        future = pool.submit(self._supervise, work, is_over)
        outcome = asyncio.wrap_future(future)
        try:
            await asyncio.wait([outcome])
        except asyncio.CancelledError:
            is_over.set()
            future.cancel()
            # Until the work has stopped, it needs its body on disk, and keeps its place.
            await asyncio.gather(outcome, return_exceptions=True)
            raise
        return outcome.result()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        for pool in (self._threads, self._small, self._large):
            pool.shutdown(cancel_futures=True)

    def _run_if_brief(self, parsed: Parsed[T]) -> T | Parsed[T]:
        held = self._catalog.hold(*parsed.model) if parsed.model else None
        width, row_seconds = (held.model.predictor.n_features, held.row_seconds) if held else (1, 0)
        if held and parsed.has_reasons:
            row_seconds *= count_coalitions(len(held.model.schema.columns))
        size = unpacked_size(parsed.data, width := width + parsed.n_numbers)
        most_rows = size / (8 * width)
        if size > _THREAD_UNPACKED_BYTES or most_rows * row_seconds > _THREAD_SECONDS:
            return parsed
        return parsed.work(self._context)

    def _supervise(self, work: Callable[[Context], T], is_over: threading.Event) -> T:
        worker = self._idle.get()
        protected_until = time.monotonic() + _GRACE_SECONDS

        def watch() -> None:
            if is_over.is_set() and time.monotonic() > protected_until:
                raise abandoned()

        try:
            if is_over.is_set():
                raise abandoned()
            return worker.run(work, self._catalog.find, watch=watch)
        finally:
            self._idle.put(worker)


def is_small(sent: Submission) -> bool:
    """Whether work that costs more than a prediction may still take the process kept free."""
    return isinstance(sent.body, bytes) and len(sent.body) <= _SMALL_BYTES


def _parse_and_run(
    parse: Callable[[Submission], Parsed[T]], sent: Submission, context: Context
) -> T:
    return parse(sent).work(context)
