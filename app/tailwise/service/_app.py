"""The application: its routes, its probes and its life."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

import tailwise
from tailwise.contract.errors import InvalidInputError, TailwiseError
from tailwise.system.settings import load_settings

from . import _monitoring_routes, _page, _store_routes, _table_routes
from ._answers import error_response, respond_json
from ._inference_routes import router as inference_router
from ._metrics import Metrics
from ._middleware import Middleware
from ._openapi import ERRORS, describe, gives
from ._state import State, state_of

_DESCRIPTION = """Classification and regression that stay accurate on the largest inputs.

A table is JSON, or a CSV, Parquet, Arrow or xlsx file sent as the body or in a form. With a file,
options go in the query string. Try `/fit` first: the other examples use the model that it makes.
"""

_probes = APIRouter(tags=["operations"])


def create_app() -> Middleware:
    """The service, set up from the environment."""
    settings, metrics = load_settings(), Metrics()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Any]]:
        state = State(settings, metrics)
        state.start()
        gc.freeze()  # no later collection pauses a request to scan what the imports made
        gc.enable()
        try:
            yield {"tailwise": state}
        finally:
            await asyncio.to_thread(state.stop)

    app = FastAPI(
        title="tailwise",
        version=tailwise.__version__,
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        separate_input_output_schemas=False,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            HTTPException: _no_route,
            RequestValidationError: _bad_parameter,
            Exception: _leave_to_middleware,
        },
    )
    routers = *_table_routes.ROUTERS, *_store_routes.ROUTERS, _monitoring_routes.router
    for routes in (*routers, _probes, inference_router):
        app.include_router(routes, responses=ERRORS)
    app.include_router(_page.router)
    app.openapi = cache(partial(describe, app))  # type: ignore[method-assign]
    return Middleware(app, settings, metrics)


@_probes.get("/health")
async def health() -> Response:
    """Say that the process answers."""
    return respond_json({"status": "ok"})


@_probes.get("/ready")
async def ready(request: Request) -> Response:
    """Say that the server can predict, which it can even while its store is unreachable."""
    registry = "ok" if state_of(request).catalog.reachable else "unreachable"
    return respond_json({"status": "ready", "registry": registry})


@_probes.get("/metrics", response_class=Response, responses=gives("text/plain"))
def metrics(request: Request) -> Response:
    """Give the metrics of every worker, for Prometheus."""
    state = state_of(request)
    return Response(state.metrics.render(state.drift.scores()), media_type=CONTENT_TYPE_LATEST)


async def _no_route(request: Request, error: Any) -> Response:
    code = "method_not_allowed" if error.status_code == 405 else "unknown_route"
    message = f"There is no route {request.method} {request.scope['path']!r:.80}; /docs lists them."
    response = error_response(TailwiseError(message, code, error.status_code))
    response.headers.update(error.headers or {})
    return response


async def _bad_parameter(request: Request, error: Any) -> Response:
    problem = error.errors()[0]
    raise InvalidInputError(
        f"The {problem['loc'][-1]} is not valid: {problem['msg']}.", "invalid_option"
    )


async def _leave_to_middleware(request: Request, error: Exception) -> Response:
    raise error
