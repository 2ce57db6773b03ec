"""Starting the server."""

import gc
import ipaddress
import logging
import logging.config
import os
import signal
import sys
from contextlib import ExitStack, closing

import uvicorn

from tailwise import usecases
from tailwise.contract.errors import InvalidInputError
from tailwise.system.scratch import scratch
from tailwise.system.settings import load_settings

from ._logs import log_config

# Longer than the idle time after which proxies drop a connection, so that the proxy closes first.
_KEEP_ALIVE_SECONDS = 75


def serve(
    *, host: str, port: int, workers: int, store: str | None, demo: bool, no_auth: bool
) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in hand."""
    if sys.platform == "win32":
        raise InvalidInputError(
            "The server needs Linux or macOS; on Windows, run it in WSL or with `docker compose "
            "up`. The SDK and the estimators work here.",
            "unsupported_platform",
        )
    gc.disable()  # until the server has started: importing makes many objects and no garbage
    # uvicorn drains and then raises the signal again, which should be a clean exit.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    if store is not None:
        os.environ["TAILWISE_STORE"] = store  # each worker reads its settings afresh
    settings = load_settings()
    if not (settings.api_keys or settings.read_keys or no_auth or _is_loopback(host)):
        raise InvalidInputError(
            f"Anyone who can reach {host} could change the models; "
            "set TAILWISE_API_KEYS, or pass --no-auth.",
            "auth_required",
        )
    logging.config.dictConfig(logs := log_config(settings.log_level))
    # The store is opened here first, so that a faulty store gives one error, not one per worker.
    with closing(usecases.Store(settings)) as opened:
        if demo:
            usecases.ensure_demo(opened)

    with ExitStack() as stack:
        if workers > 1:
            gc.enable()
            (folder := stack.enter_context(scratch())).mkdir()
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
        uvicorn.run(
            "tailwise.service._app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            http="tailwise.service._protocol:Protocol",
            ws="none",
            lifespan="on",
            log_config=logs,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=settings.drain_seconds,
            timeout_worker_healthcheck=120,  # the first start compiles the kernels
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
