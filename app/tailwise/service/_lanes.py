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
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from queue import LifoQueue
from typing import Any, Generic, TypeVar

from starlette.types import Receive

from tailwise.contract.errors import TailwiseError, UnavailableError
from tailwise.contract.options import PredictOptions
from tailwise.core.shapley import count_coalitions
from tailwise.system.settings import MIB, Settings
from tailwise.tables import Source, unpacked_size
from tailwise.usecases import Catalog, Context, Submission, Worker, integration_seconds, limits_of

from ._batcher import Batcher

T = TypeVar("T")

_INLINE_BYTES, _INLINE_NUMBERS = 4096, 32
_SMALL_BYTES = 2**16
_THREAD_UNPACKED_BYTES = 4 * MIB
_THREAD_SECONDS = 1
_PROCESSES = 3
# Stopping work means starting a new process. If work were stopped as soon as its caller left, a
# caller with a short timeout would never find a process ready.
_GRACE_SECONDS = 3


@dataclass(slots=True)
class Parsed(Generic[T]):
    """A request's work, the table that it reads, and any model's name and version.

    ``batched`` does the same work on the event loop, with its rows scored by a ``Batcher``.
    """

    work: Callable[[Context], T]
    data: Source | int  # or only its number of rows
    model: tuple[str, int | None] | None = None
    asked: PredictOptions = field(default_factory=PredictOptions)  # which decide a row's cost
    batched: Callable[[Context, Batcher], Awaitable[T]] | None = None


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
        self._n_free_slots = settings.max_pending_requests
        self._batcher = Batcher(self.count_pending)

    def admit(self) -> None:
        """Count a request toward ``max_pending_requests`` until it is done, or refuse it."""
        if self._n_free_slots <= 0:
            raise UnavailableError(
                "The server has all the requests that it can hold; try again shortly.", "overloaded"
            )
        self.count_pending(1)

    def count_pending(self, change: int) -> None:
        self._n_free_slots -= change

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
                and not parsed.asked.reasons
                and parsed.asked.count_numbers() <= _INLINE_NUMBERS
                and (model := self._catalog.peek(*parsed.model))
            ):
                context = self._context.holding(model)
                if parsed.batched and not model.series:
                    return await parsed.batched(context, self._batcher)
                return parsed.work(context)
        attempt = self._threads.submit(lambda: self._run_if_brief(parsed or parse(sent)))
        done = await asyncio.wrap_future(attempt)
        return await self.run_apart(done.work, True, caller) if isinstance(done, Parsed) else done

    async def run_apart(
        self, work: Callable[[Context], T], is_small: bool, caller: Receive | None = None
    ) -> T:
        """Do work in a worker process."""
        if caller:
            return await while_connected(caller, self.run_apart(work, is_small))
        pool, is_cancelled = self._small if is_small else self._large, threading.Event()
        future = pool.submit(self._supervise, work, is_cancelled)
        outcome = asyncio.wrap_future(future)
        try:
            await asyncio.wait([outcome])
        except asyncio.CancelledError:
            is_cancelled.set()
            future.cancel()
            # Until the work has stopped, its body must stay on disk and count as pending.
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
        if held and parsed.asked.reasons:  # each row is then scored many times
            row_seconds *= count_coalitions(len(held.model.schema.columns))
        row_seconds += integration_seconds(parsed.asked)
        data, width = parsed.data, width + parsed.asked.count_numbers()
        size = 8 * width * data if isinstance(data, int) else unpacked_size(data, width)
        most_rows = size / (8 * width)
        if size > _THREAD_UNPACKED_BYTES or most_rows * row_seconds > _THREAD_SECONDS:
            return parsed
        return parsed.work(self._context)

    def _supervise(self, work: Callable[[Context], T], is_cancelled: threading.Event) -> T:
        worker = self._idle.get()
        protected_until = time.monotonic() + _GRACE_SECONDS

        def watch() -> None:
            if is_cancelled.is_set() and time.monotonic() > protected_until:
                raise _caller_left()

        try:
            if is_cancelled.is_set():
                raise _caller_left()
            return worker.run(work, self._catalog.find, watch=watch)
        finally:
            self._idle.put(worker)


async def while_connected(caller: Receive, work: Coroutine[Any, Any, T]) -> T:
    """Await work, or cancel it if the connection closes first. The body must have been read."""
    working, leaving = asyncio.create_task(work), asyncio.create_task(_wait_for_disconnect(caller))
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            return working.result()
        working.cancel()
        await asyncio.wait([working])
        raise _caller_left()
    finally:
        working.cancel()
        leaving.cancel()


def is_small(sent: Submission) -> bool:
    """Whether a body is small enough for the process that large work may not use."""
    return isinstance(sent.body, bytes) and len(sent.body) <= _SMALL_BYTES


def _parse_and_run(
    parse: Callable[[Submission], Parsed[T]], sent: Submission, context: Context
) -> T:
    return parse(sent).work(context)


def _caller_left() -> TailwiseError:
    """The error for a caller that has left. Only the log and the metrics see its status.

    The status is 499, as in nginx.
    """
    return TailwiseError("The caller left before the answer was ready.", "abandoned", 499)


async def _wait_for_disconnect(caller: Receive) -> None:
    while (await caller())["type"] != "http.disconnect":
        pass
