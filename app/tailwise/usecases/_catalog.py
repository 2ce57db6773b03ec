"""The models that one server process holds in memory."""

import logging
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tailwise.contract.errors import ConflictError, NotFoundError, TailwiseError
from tailwise.registry import Entry, Index, find
from tailwise.tasks import Model

from ._store import Store

_POLL_SECONDS = 0.2
_QUICK_SECONDS = 0.0005

_log = logging.getLogger("tailwise")


class _Held(NamedTuple):
    model: Model
    nbytes: int
    is_quick: bool


class Catalog:
    """A copy of the registry's index, and a cache that drops the least recently used model.

    A loaded model is found with no I/O, so it keeps predicting while the registry is down.
    """

    def __init__(self, store: Store) -> None:
        self.reachable = True
        self._store = store
        self._index: Index = {}
        self._changes = -1
        self._held: OrderedDict[Entry, _Held] = OrderedDict()
        self._refreshing = threading.Lock()
        self._loading = threading.RLock()

    def peek(self, name: str, version: int | None) -> Model | None:
        """A model that is loaded and scores a row in microseconds. It never blocks."""
        entry = self._index.get((name, version))
        held = entry and self._touch(entry)
        return held.model if held and held.is_quick else None

    def find(self, name: str, version: int | None) -> Model:
        """A model, loaded if need be."""
        if (name, version) not in self._index:
            self.refresh()
        entry = find(self._index, name, version)
        try:
            return (self._touch(entry) or self._load(entry)).model
        except NotFoundError:  # it was replaced and deleted since the last refresh
            self.refresh()
            return self._load(find(self._index, name, version)).model

    def versions_of(self, name: str) -> list[int]:
        return [version for model, version in self._index if model == name and version]

    def refresh(self) -> None:
        """Catch up with the registry. A version goes live here only once it is loaded."""
        with self._refreshing:
            changes = self._store.database.change_count()
            if changes == self._changes:
                return
            index = self._store.versions.index()
            for (name, version), entry in index.items():
                before = self._index.get((name, None))
                if version is None and entry != before and (before in self._held or self._room()):
                    with suppress(ConflictError, NotFoundError):  # whoever asks for it is told
                        self._load(entry)
            self._index, self._changes = index, changes
            with self._loading:
                for entry in set(self._held) - set(index.values()):
                    del self._held[entry]

    def try_refresh(self) -> None:
        """Refresh, or carry on with what is loaded."""
        try:
            self.refresh()
        except TailwiseError as error:
            if self.reachable:
                _log.warning("registry unreachable", extra={"fields": {"code": error.code}})
            self.reachable = False
        else:
            self.reachable = True

    def follow(self, stop: threading.Event) -> None:
        """Keep refreshing until told to stop."""
        while not stop.wait(_POLL_SECONDS):
            self.try_refresh()

    def _touch(self, entry: Entry) -> _Held | None:
        try:
            self._held.move_to_end(entry)
            return self._held[entry]
        except KeyError:
            return None

    def _load(self, entry: Entry) -> _Held:
        with self._loading:
            if held := self._touch(entry):
                return held
            model = self._store.models.load(entry)
            held = _Held(model, model.predictor.nbytes, _row_seconds(model) < _QUICK_SECONDS)
            while self._held and not self._room(held.nbytes):
                self._held.popitem(last=False)
            self._held[entry] = held
            return held

    def _room(self, nbytes: int = 1) -> bool:
        used = sum(held.nbytes for held in list(self._held.values()))
        return used + nbytes <= self._store.settings.cache_bytes


def _row_seconds(model: Model) -> float:
    """Processor time to score a middling row and a huge one, the best of three tries."""
    rows = np.repeat([[np.nan], [1e30]], model.predictor.n_features, axis=1)
    times = []
    for _ in range(3):
        start = time.thread_time()
        model.predictor.score(rows)
        times.append(time.thread_time() - start)
    return min(times) / len(rows)
