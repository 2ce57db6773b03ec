"""Holds what a server process has served, and writes it to the registry off the requests' path."""

import logging
import math
import threading
import time
import uuid
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from tailwise.contract.errors import TailwiseError
from tailwise.core.arrays import Integers
from tailwise.registry import DAY_SECONDS, PAGE_ROWS, Batch
from tailwise.usecases import Store, fault_fields

from ._records import Records, Served, pack, pack_counts, unpack

FLUSH_SECONDS = 1.0
DROP_REASONS = ("buffer_full", "shadow_behind", "shadow_failed")

# Unpacking and sweeping take at most this long after each flush, and less as the records in that
# flush near a burst. They leave the processor to requests, and catch up later.
_UPKEEP_SECONDS, _BURST_ROWS, _ROUND_BATCHES = 0.6, 30_000, 100
_SWEEP_SECONDS = 600
_LAST_TRY_SECONDS = 3
_MOST_FORECASTS = 50_000

_log = logging.getLogger("tailwise")


@dataclass
class _Tally:
    """This process's counts for a version and a day."""

    counts: Integers
    writer: str = field(default_factory=lambda: uuid.uuid4().hex)
    n_written: int = 0  # rows


class Recorder:
    """``count_dropped`` hears the reason and the number of any records that are not kept."""

    def __init__(self, store: Store, count_dropped: Callable[[str, int], None]) -> None:
        self.count_dropped = count_dropped
        self._traffic, self._settings = store.traffic, store.settings
        self._tallies: dict[tuple[str, int, int], _Tally] = {}
        self._records: dict[tuple[str, int], list[Records]] = defaultdict(list)
        self._batches: deque[tuple[Batch, int, int]] = deque()  # with their rows and their bytes
        self._forecasts: OrderedDict[tuple[str, int, int], None] = OrderedDict()
        self._nbytes, self._swept_at = 0, -math.inf
        self._lock, self._flushing = threading.Lock(), threading.Lock()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._work, name="records", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def add(self, served: Served) -> None:
        """Count a reply's rows, and hold its records. This never waits for the registry."""
        if served.binned is not None and not self._is_repeat(served):
            key = served.model, served.version, int(served.time // DAY_SECONDS)
            with self._lock:
                # A store that was restored from a backup can give a number to another version.
                if (tally := self._tallies.get(key)) and len(tally.counts) == len(served.binned):
                    tally.counts += served.binned
                else:
                    self._tallies[key] = _Tally(served.binned)
        if served.records:
            self.hold(served.model, served.version, served.records)

    def hold(self, model: str, version: int, records: Sequence[Records]) -> None:
        """Keep records until they are written, unless the buffer is full."""
        nbytes = sum([each.nbytes for each in records])
        with self._lock:
            if has_room := self._nbytes < self._settings.record_buffer_bytes:
                self._nbytes += nbytes
                self._records[model, version] += records
        if not has_room:
            self.count_dropped("buffer_full", sum(len(each.ids) for each in records))

    def flush(self) -> int:
        """Write all that is held, and count its records. What fails is held for the next try."""
        with self._flushing:
            self._pack()
            n_rows = self._n_packed
            while self._batches:
                batch, _, nbytes = self._batches[0]
                self._traffic.add(batch)
                self._batches.popleft()
                with self._lock:
                    self._nbytes -= nbytes
            self._write_counts()
        return n_rows

    def stop(self) -> None:
        """Write what is held, waiting briefly for a registry that is down."""
        self._stop.set()
        self._thread.join()
        deadline = time.monotonic() + _LAST_TRY_SECONDS
        while True:
            with suppress(TailwiseError):
                self.flush()
                return
            if not self._batches or time.monotonic() > deadline:
                _log.error("records not written", extra={"fields": {"rows": self._n_packed}})
                return
            time.sleep(0.1)

    @property
    def _n_packed(self) -> int:
        return sum(n_rows for _, n_rows, _ in self._batches)

    def _is_repeat(self, served: Served) -> bool:
        """Whether a forecast was asked for before, as a dashboard asks until a new row comes."""
        if served.latest is None:
            return False
        is_known = (key := (served.model, served.version, served.latest)) in self._forecasts
        self._forecasts[key] = None
        if len(self._forecasts) > _MOST_FORECASTS:
            self._forecasts.popitem(last=False)
        return is_known

    def _work(self) -> None:
        upkeep: Iterator[None] = iter(())
        started = time.monotonic()
        while not self._stop.wait(started + FLUSH_SECONDS - time.monotonic()):
            started = time.monotonic()
            try:
                upkeep = self._keep_up(upkeep, _UPKEEP_SECONDS * (1 - self.flush() / _BURST_ROWS))
            except TailwiseError:  # the catalog logs an outage
                pass
            except Exception as error:
                _log.error("recording failed", extra={"fields": fault_fields(error)})

    def _keep_up(self, steps: Iterator[None], seconds: float) -> Iterator[None]:
        """Take at least one step of the upkeep, and give those to take next."""
        deadline = time.monotonic() + seconds
        for _ in steps:
            if time.monotonic() > deadline:
                return steps
        steps, now = islice(self._traffic.unpacking(unpack), _ROUND_BATCHES), time.monotonic()
        if now - self._swept_at < min(_SWEEP_SECONDS, self._settings.record_days * DAY_SECONDS):
            return steps
        self._swept_at = now
        return chain(steps, self._traffic.sweeping())

    def _pack(self) -> None:
        with self._lock:
            held, self._records = self._records, defaultdict(list)
        for (model, version), records in held.items():
            for page in _pages(records):
                n_rows, nbytes = sum(len(r.ids) for r in page), sum(r.nbytes for r in page)
                self._batches.append((pack(model, version, page), n_rows, nbytes))

    def _write_counts(self) -> None:
        now = time.time()
        for key, tally in [*self._tallies.items()]:
            with self._lock:
                if tally.counts[-1].sum() == tally.n_written:
                    if key[2] < now // DAY_SECONDS:
                        del self._tallies[key]
                    continue
                counts = pack_counts(key, tally.writer, tally.counts)
            self._traffic.add(counts)
            tally.n_written = counts.n_rows


def _pages(records: list[Records]) -> Iterator[list[Records]]:
    """Runs of records that have at most a page of rows, each of which is taken out of the list."""
    records.reverse()
    while records:
        page, n_rows = [], 0
        while records and (n_rows := n_rows + len(records[-1].ids)) <= PAGE_ROWS:
            page.append(records.pop())
        yield page
