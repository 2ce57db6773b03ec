"""uvicorn's HTTP/1.1, made to close stalled connections, and to decline other protocols.

uvicorn times only the silence after a reply, and one byte stops that timer for good. So this module
times a connection whenever it has no request in hand. ``_stream`` times the body of one in hand.

Java's ``HttpClient`` and ``curl --http2`` send ``Upgrade: h2c``. httptools then stops at the end of
the headers, so the request is parsed again without the ``Upgrade`` header. See Kludex/uvicorn#2722.

This module uses uvicorn's internal hooks, so run test_http.py and test_callers.py in tests/service
after an upgrade.
"""

import asyncio
import socket
import sys

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tailwise.system.settings import MIB

from ._stream import SLOWEST_BYTES_PER_SECOND

_MOST_HEADER_BYTES = MIB


class Protocol(HttpToolsProtocol):
    """Also sets ``has_arrived`` in a request's state once its body is whole."""

    _end_of_offer: int | None = None
    _stall_timer: asyncio.TimerHandle | None = None
    _stall_deadline = 0.0
    _header_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._stall_seconds = self.app_state["tailwise"].settings.max_stall_seconds
        if sys.platform == "linux":  # the kernel drops a caller that stops taking its reply
            option = socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT
            milliseconds = int(min(1000 * self._stall_seconds, 2**31 - 1))
            transport.get_extra_info("socket").setsockopt(*option, milliseconds)
        self._await_request(0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_stall_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        size = len(data)
        super().data_received(data)
        while self._end_of_offer is not None:
            data, self._end_of_offer = self._head() + data[self._end_of_offer :], None
            self.parser = httptools.HttpRequestParser(self)
            self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does
            super().data_received(data)
        if self.cycle is None or self.cycle.response_complete:
            self._await_request(size)
        else:
            self._stop_stall_timer()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete and "has_arrived" not in self.scope["state"]:
            self._await_request(0)

    def on_message_complete(self) -> None:
        self.scope["state"]["has_arrived"] = True
        super().on_message_complete()

    def _await_request(self, n_bytes: int) -> None:
        """Count bytes that start no request: unfinished headers, or a body that was refused.

        Headers get the stall limit in all. A body may go on while it keeps coming, since most
        clients read no reply until they have sent it.
        """
        latest = self.loop.time() + self._stall_seconds
        if self._stall_timer is None:
            self._stall_deadline, self._header_bytes = latest, 0
            self._close_if_stalled()
        if self.cycle and "has_arrived" not in self.cycle.scope["state"]:
            earned = n_bytes / SLOWEST_BYTES_PER_SECOND
            self._stall_deadline = min(self._stall_deadline + earned, latest)
        else:
            self._header_bytes += n_bytes
            if self._header_bytes > _MOST_HEADER_BYTES:
                self.transport.close()

    def _close_if_stalled(self) -> None:
        if (left := self._stall_deadline - self.loop.time()) > 0:
            self._stall_timer = self.loop.call_later(left, self._close_if_stalled)
        else:
            self.transport.close()

    def _stop_stall_timer(self) -> None:
        if self._stall_timer is not None:
            self._stall_timer.cancel()
            self._stall_timer = None

    def _should_upgrade(self) -> bool:
        """If this is true, uvicorn starts no task, and calls ``handle_websocket_upgrade``."""
        return any(name == b"upgrade" for name, _ in self.headers)

    def handle_websocket_upgrade(self) -> None:
        offer = sys.exception()
        assert isinstance(offer, httptools.HttpParserUpgrade)
        self._end_of_offer = offer.args[0]

    def _head(self) -> bytes:
        method, version = self.scope["method"].encode(), self.scope["http_version"].encode()
        lines = [b"%s: %s\r\n" % header for header in self.headers if header[0] != b"upgrade"]
        return b"%s %s HTTP/%s\r\n%s\r\n" % (method, self.url, version, b"".join(lines))
