"""From a version's counts to the columns that have moved."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, Self

import numpy as np

from tailwise.contract.errors import TailwiseError
from tailwise.contract.messages import verdict_fields
from tailwise.core.arrays import Floats, Integers
from tailwise.core.drift import FIRST_BIN, MISSING, PLACES, UNSEEN
from tailwise.core.histograms import WIDTH, Histogram
from tailwise.model import Bins, Model
from tailwise.registry import DAY_SECONDS, Traffic
from tailwise.usecases import Catalog

from . import _verdict

# By default the latest days count, until they hold this many rows or reach back this far.
_ENOUGH_ROWS, _MOST_DAYS = 2000, 30
_SCRAPE_SECONDS = 2


class _Counted(NamedTuple):
    """A version's counts [d + 2, WIDTH] from a first day on, and their scores [d + 2, 9]."""

    day: int
    counts: Integers
    scores: Floats

    @classmethod
    def read(cls, traffic: Traffic, model: str, version: int, bins: Bins, day: int | None) -> Self:
        if day is None:
            day = _recent_day(traffic.rows_by_day(model, version))
        counts = np.zeros((len(bins.histograms), WIDTH), np.int64)
        for part in traffic.counts(model, version, day):
            counts += np.frombuffer(part, "<i8").reshape(counts.shape)
        return cls(day, counts, bins.drift(counts))


def drift(traffic: Traffic, model: Model, since: datetime | None) -> dict[str, Any]:
    """The fields of ``Drift``."""
    about: dict[str, Any] = {"model": model.name, "version": model.version}
    if not model.bins:
        about |= {"n_rows": 0, "drifted": False, "columns": []} | verdict_fields(_verdict.NO_BINS)
        return about | dict.fromkeys(["since", "output", "extreme"])
    first = int(since.timestamp() // DAY_SECONDS) if since else None
    day, counts, scores = _Counted.read(traffic, model.name, model.version, model.bins, first)
    names = [*model.schema.columns, model.task.main_field, "region"]
    levels = [
        *(c.levels for c in model.schema.inputs),
        model.task.main_classes,
        ["bulk", "extreme"],
    ]
    parts = [*zip(names, levels, model.bins.histograms, counts, scores, strict=True)]
    *columns, output, extreme = variables = [_variable(*each) for each in parts]
    n_rows, start = int(counts[-1].sum()), str(np.datetime64(day, "D"))
    places = [PLACES[k] for k in scores.argmax(axis=1)]
    return (
        about
        | {"since": start, "n_rows": n_rows, "drifted": any(each["drifted"] for each in variables)}
        | verdict_fields(*_verdict.findings(variables, places, n_rows, start))
        | {"columns": columns, "output": output, "extreme": extreme}
    )


def _recent_day(rows_by_day: dict[int, int]) -> int:
    first = today = int(time.time() // DAY_SECONDS)
    n_rows = 0
    for day, count in rows_by_day.items():
        if n_rows < _ENOUGH_ROWS and day > today - _MOST_DAYS:
            first, n_rows = day, n_rows + count
    return first


def _variable(
    name: str, levels: Any, histogram: Histogram, counts: Integers, scores: Floats
) -> dict[str, Any]:
    n_bins = len(histogram.edges) + 1
    categories = [*levels] if len(levels) == n_bins else [*levels[: n_bins - 1], None]
    places = (PLACES[k].rpartition("_")[2] for k in np.flatnonzero(scores > 1))
    return {
        "name": name,
        "drifted": bool(scores.max() > 1),
        "drift": float(scores.max()),
        "where": [*dict.fromkeys(places)],
        "edges": None if levels else histogram.edges,
        "categories": categories if levels else None,
        "training_shares": _shares(np.array(histogram.counts)),
        "shares": _shares(counts[: FIRST_BIN + n_bins]),
    }


def _shares(counts: Integers) -> dict[str, Any] | None:
    if not counts.any():
        return None
    shares = (counts / counts.sum()).tolist()
    return {"missing": shares[MISSING], "unseen": shares[UNSEEN], "bins": shares[FIRST_BIN:]}


class LiveScores(NamedTuple):
    """The recent drift of a live version's columns by name, of its output, and of its region."""

    model: str
    version: int
    columns: dict[str, float]
    output: float
    extreme: float


class LiveDrift:
    """The drift of every live version, for the metrics, which must not wait long for a registry."""

    def __init__(self, traffic: Traffic, catalog: Catalog) -> None:
        self._traffic, self._catalog = traffic, catalog
        self._thread = ThreadPoolExecutor(1, "drift")
        self._reading: Future[None] | None = None
        self._bins: dict[tuple[str, int], tuple[list[str], Bins | None]] = {}
        self._scores: list[LiveScores] = []

    def scores(self) -> list[LiveScores]:
        """As they are now, or else as they last were."""
        if self._reading is None or self._reading.done():
            self._reading = self._thread.submit(self._read)
        wait([self._reading], _SCRAPE_SECONDS)
        return self._scores

    def _read(self) -> None:
        live, found = self._catalog.live_versions(), []
        self._bins = {which: self._bins[which] for which in live if which in self._bins}
        last = {each[:2]: each for each in self._scores}
        for which in live:
            with suppress(TailwiseError):
                last[which] = self._scores_of(which)
            found += [last[which]] if last.get(which) else []
        self._scores = found

    def _scores_of(self, which: tuple[str, int]) -> Any:
        if not (by_day := self._traffic.rows_by_day(*which)):
            return None
        if which not in self._bins:  # so that a scrape does not keep every model in the cache
            model = self._catalog.find(*which)
            self._bins[which] = model.schema.columns, model.bins
        names, bins = self._bins[which]
        assert bins
        scores = _Counted.read(self._traffic, *which, bins, _recent_day(by_day)).scores
        *columns, output, extreme = scores.max(axis=1).tolist()
        return LiveScores(*which, dict(zip(names, columns, strict=True)), output, extreme)
