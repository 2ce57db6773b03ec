"""What every request passes through: an id, the access check, one error shape, metrics, the log.

The middleware calls the handler of ``POST /predict`` directly, since routing would cost more than
the model.
"""

import asyncio
import logging
import random
import re
import time
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tailwise.contract.errors import TailwiseError, UnavailableError
from tailwise.system.settings import PATH_PREFIX, Settings

from ._access import Access
from ._answers import error_response
from ._logs import log_request
from ._metrics import Metrics
from ._table_routes import predict

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_SOUND_ID = re.compile(rb"[\w.:-]{1,128}")
_SOUND_PREFIX = re.compile(PATH_PREFIX)
# Probes and scrapes come every few seconds for ever.
_QUIET_ROUTES = frozenset({"/health", "/ready", "/metrics", "/v2/health/live", "/v2/health/ready"})

_log = logging.getLogger("tailwise")


class Middleware:
    """The ASGI application, in front of FastAPI's."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app = app
        self._access = Access(settings)
        self._metrics = metrics
        self._prefix = settings.path_prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        method, path = scope["method"], scope["path"]
        headers = scope["state"]["headers"] = dict(scope["headers"])
        if (forwarded := headers.get(b"x-forwarded-prefix", b"")) or self._prefix:
            path = _route_path(scope, self._prefix, forwarded)
        if method == "HEAD":  # uvicorn's own scope still says HEAD, so uvicorn sends no body
            scope = {**scope, "method": "GET"}
        request_id = headers.get(b"x-request-id", b"")
        if not _SOUND_ID.fullmatch(request_id):
            request_id = b"%016x" % random.getrandbits(64)
        fields: dict[str, Any] = {
            "request_id": request_id.decode(),
            "method": method,
            "route": "other",
            "status": 0,
        }
        scope["state"]["log"] = fields

        async def reply(message: Message) -> None:
            if message["type"] == "http.response.start":
                fields["status"] = message["status"]
                ours = (b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message["headers"], *ours]
            await send(message)

        try:
            scope["state"]["has_read_key"] = self._access.check(method, path or "/", headers)
            if path == "/predict" and method == "POST":
                fields["route"] = path
                response = await predict(Request(scope, receive))
                await response(scope, receive, reply)
            elif path:
                await self._app(scope, receive, reply)
            else:  # the prefix with no final slash, which would break the page's relative links
                await RedirectResponse(f"{scope['root_path']}/", 308)(scope, receive, reply)
        except (Exception, asyncio.CancelledError) as error:
            problem = _as_problem(error, request_id.decode())
            fields["code"] = problem.code
            if not fields["status"]:
                await error_response(problem)(scope, receive, reply)

        seconds = time.perf_counter() - started
        route = fields["route"] = getattr(scope.get("route"), "path", fields["route"])
        verb = method if method in _METHODS else "other"
        self._metrics.count_request(verb, route, fields["status"], seconds)
        fields["ms"] = round(1000 * seconds, 2)
        log_request(fields, "debug" if route in _QUIET_ROUTES else "info")


def _route_path(scope: Scope, configured: str, forwarded: bytes) -> str:
    """The path without any prefix, such as ``/tailwise``, which becomes the scope's ``root_path``.

    A proxy may leave the ``configured`` prefix on the path. A proxy that sends a ``forwarded``
    prefix has already removed that prefix.
    """
    path: str = scope["path"]
    if prefix := configured.rstrip("/"):
        if f"{path}/".startswith(f"{prefix}/"):
            path = path.removeprefix(prefix)
    elif _SOUND_PREFIX.fullmatch(text := forwarded.decode("latin-1")):
        prefix = text.rstrip("/")
    scope["root_path"], scope["path"] = prefix, prefix + path
    return path


def _as_problem(error: BaseException, request_id: str) -> TailwiseError:
    if isinstance(error, TailwiseError):
        return error
    if isinstance(error, asyncio.CancelledError):
        return UnavailableError(
            "The server stopped before it could answer. A fit that it accepted stays in /jobs.",
            "shutting_down",
        )
    _log.error("request failed", exc_info=error, extra={"fields": {"request_id": request_id}})
    return TailwiseError(f"The server failed; its log has the details under {request_id}.")
