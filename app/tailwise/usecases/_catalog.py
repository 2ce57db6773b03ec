"""The models that one server process holds in memory."""

import logging
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tailwise.contract.errors import NotFoundError, TailwiseError
from tailwise.model import Model
from tailwise.registry import Entry, Index

from ._store import Store
from .workers._worker import fault_fields

_POLL_SECONDS = 0.2
_QUICK_SECONDS = 0.0005

_log = logging.getLogger("tailwise")


class CachedModel(NamedTuple):
    """A loaded model, with its size and the processor time that it takes for a row."""

    model: Model
    nbytes: int
    row_seconds: float


class Catalog:
    """A copy of the registry's index, and a cache that drops the least recently used model.

    A loaded model is found with no I/O, so it keeps predicting while the registry is down.
    """

    def __init__(self, store: Store) -> None:
        self.reachable = True
        self._store = store
        self._index = Index()
        self._changes: int | None = None
        self._held: OrderedDict[Entry, CachedModel] = OrderedDict()
        self._refreshing = threading.Lock()
        self._loading = threading.RLock()

    def peek(self, name: str, version: int | None) -> Model | None:
        """The model, if it is loaded and scores a row in microseconds. This call never blocks."""
        entry = self._index.entry(name, version)
        held = entry and self._cached(entry)
        return held.model if held and held.row_seconds < _QUICK_SECONDS else None

    def find(self, name: str, version: int | None) -> Model:
        """A model, loaded if need be."""
        return self.hold(name, version).model

    def hold(self, name: str, version: int | None) -> CachedModel:
        """A model, loaded if need be, with its size and its time for a row."""
        if entry := self._index.entry(name, version):
            with suppress(NotFoundError):  # the version was deleted since the last refresh
                return self._cached(entry) or self._load(entry)
        entry = self._store.versions.find(name, version)
        self.refresh()
        return self._load(entry)

    def versions_of(self, name: str) -> list[int]:
        return self._index.numbers(name)

    def live_versions(self) -> list[Entry]:
        """Each model's live version."""
        index = self._index
        return [entry for name in index if (entry := index.entry(name, None))]

    def shadow_of(self, name: str, version: int) -> int | None:
        """The model's shadow version, if this version is its live one."""
        listing = self._index.get(name)
        return listing.shadow if listing and listing.live == version else None

    def refresh(self) -> None:
        """Catch up with the registry, or else carry on with what is loaded."""
        with self._refreshing:
            try:
                self._catch_up()
                self._store.files.check()
            except TailwiseError as error:
                if self.reachable:
                    _log.warning("registry unreachable", extra={"fields": {"code": error.code}})
                self.reachable = False
            else:
                self.reachable = True

    def follow(self, stop: threading.Event) -> None:
        """Keep refreshing until told to stop."""
        while not stop.wait(_POLL_SECONDS):
            self.refresh()

    def _catch_up(self) -> None:
        # After a failure the whole index is read again, since the store may have been restored from
        # a backup in the meantime.
        seen, self._changes = self._changes, None
        changes = self._store.database.change_count()
        if changes != seen:
            has_advanced = seen is not None and seen < changes
            self._switch_index(self._store.versions.index(self._index if has_advanced else Index()))
        self._changes = changes

    def _switch_index(self, index: Index) -> None:
        """Load the newly live versions, and then switch to the index, even if some did not load."""
        for name in index:
            live, before = index.entry(name, None), self._index.entry(name, None)
            if live and live != before and (before in self._held or self._has_room()):
                with suppress(Exception):  # the failure is logged, and a request will report it
                    self._load(live)
        self._index = index
        with self._loading:
            for entry in list(self._held):
                if entry != index.entry(entry.model, entry.version):
                    del self._held[entry]

    def _cached(self, entry: Entry) -> CachedModel | None:
        try:
            self._held.move_to_end(entry)
            return self._held[entry]
        except KeyError:
            return None

    def _load(self, entry: Entry) -> CachedModel:
        with self._loading:
            if held := self._cached(entry):
                return held
            try:
                model = self._store.models.load(entry)
                held = CachedModel(model, model.predictor.nbytes, _row_seconds(model))
            except Exception as error:
                _log_failure(entry, error)
                raise
            while self._held and not self._has_room(held.nbytes):
                self._held.popitem(last=False)
            self._held[entry] = held
            return held

    def _has_room(self, nbytes: int = 1) -> bool:
        used = sum(held.nbytes for held in list(self._held.values()))
        return used + nbytes <= self._store.settings.cache_bytes


def _log_failure(entry: Entry, error: Exception) -> None:
    """Log why a model did not load. These errors quote no row, so their messages may be logged."""
    fields = {"model": entry.model, "version": entry.version, "file": entry.file}
    if not isinstance(error, TailwiseError):
        _log.error("model not loaded", extra={"fields": fields | fault_fields(error)})
    elif not isinstance(error, NotFoundError):
        why = {"code": error.code, "reason": error.message}
        _log.error("model not loaded", extra={"fields": fields | why})


def _row_seconds(model: Model) -> float:
    """Processor time to score a middling row and a huge one, the best of three tries."""
    rows = np.repeat([[np.nan], [1e30]], model.predictor.n_features, axis=1)
    times = []
    for _ in range(3):
        start = time.thread_time()
        model.predictor.score(rows)
        times.append(time.thread_time() - start)
    return min(times) / len(rows)
