"""The drift of every live version, for the metrics, which must not wait long for a registry."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple

from tailwise.contract.errors import TailwiseError
from tailwise.core.drift import FEW_ROWS
from tailwise.model import Bins
from tailwise.registry import Entry, Traffic
from tailwise.usecases import Catalog

from ._drift import Counted

_SCRAPE_SECONDS = 2


class LiveScores(NamedTuple):
    """The recent drift of a live version's columns by name, of its output, and of its region."""

    model: str
    version: int
    columns: dict[str, float]
    output: float
    extreme: float


class LiveDrift:
    """Holds each live version's bins, so that a scrape does not load every model into the cache."""

    def __init__(self, traffic: Traffic, catalog: Catalog) -> None:
        self._traffic, self._catalog = traffic, catalog
        self._thread = ThreadPoolExecutor(1, "drift")
        self._reading: Future[None] | None = None
        self._bins: dict[Entry, tuple[list[str], Bins | None]] = {}
        self._scores: dict[Entry, LiveScores | None] = {}

    def scores(self) -> list[LiveScores]:
        """As they are now, or else as they last were."""
        if self._reading is None or self._reading.done():
            self._reading = self._thread.submit(self._read)
        wait([self._reading], _SCRAPE_SECONDS)
        return [*filter(None, self._scores.values())]

    def _read(self) -> None:
        found = {entry: self._scores.get(entry) for entry in self._catalog.live_versions()}
        self._bins = {entry: held for entry, held in self._bins.items() if entry in found}
        for entry in found:
            with suppress(TailwiseError):
                found[entry] = self._scores_of(entry)
        self._scores = found

    def _scores_of(self, entry: Entry) -> LiveScores | None:
        name, version = entry.model, entry.version
        if entry not in self._bins and self._traffic.rows_by_day(name, version):
            model = self._catalog.find(name, version)
            self._bins[entry] = model.schema.columns, model.bins
        names, bins = self._bins.get(entry, ([], None))
        if bins is None:
            return None
        _, counts, scores = Counted.read(self._traffic, name, version, bins, None)
        if counts[-1].sum() < FEW_ROWS:
            return None
        *columns, output, extreme = scores.max(axis=1).tolist()
        return LiveScores(name, version, dict(zip(names, columns, strict=True)), output, extreme)
