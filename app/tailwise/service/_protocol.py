"""uvicorn's HTTP/1.1, made to decline an offer of another protocol without dropping the body.

Java's ``HttpClient`` and ``curl --http2`` send ``Upgrade: h2c``. httptools then stops at the end of
the headers, so the request is parsed again without the ``Upgrade`` header. See Kludex/uvicorn#2722.

This module uses two of uvicorn's internal hooks, so run tests/service/test_http.py after an
upgrade.
"""

import sys

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class Protocol(HttpToolsProtocol):
    """Declines upgrades, and sets ``has_arrived`` in a request's state once its body is whole."""

    _end_of_offer: int | None = None

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        while self._end_of_offer is not None:
            data, self._end_of_offer = self._head() + data[self._end_of_offer :], None
            self.parser = httptools.HttpRequestParser(self)
            self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does
            super().data_received(data)

    def on_message_complete(self) -> None:
        self.scope["state"]["has_arrived"] = True
        super().on_message_complete()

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
