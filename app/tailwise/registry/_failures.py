"""The failures that the registry tells apart, and the circuit breaker for an outage."""

import threading
from collections.abc import Callable
from contextlib import suppress

from tailwise.contract.errors import UnavailableError

_PROBE_SECONDS = 0.2


class OutageError(UnavailableError):
    """The database or the object store has failed in a way that may soon pass."""


class UnreadableError(Exception):
    """One file is absent or cannot be read, though its store is in order."""


class Breaker:
    """Makes requests fail at once while a database or a store is down.

    Waiting out a timeout for each request would use up the threads that predictions need. So after
    a failure only the breaker's own thread tries again, until ``probe`` raises nothing.
    """

    def __init__(self, probe: Callable[[], object], code: str) -> None:
        self._probe = probe
        self._code = code
        self._outage: str | None = None
        self._tripping = threading.Lock()
        self._closed = threading.Event()

    def check(self) -> None:
        """Raise the error of an outage that is not over."""
        if outage := self._outage:
            raise OutageError(outage, self._code)

    def trip(self, message: str) -> OutageError:
        """Begin an outage, and give the error to raise."""
        with self._tripping:
            if self._outage is None:
                self._outage = message
                threading.Thread(target=self._watch, name="breaker", daemon=True).start()
        return OutageError(message, self._code)

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(_PROBE_SECONDS):
            with suppress(Exception):
                self._probe()
                self._outage = None
                return
