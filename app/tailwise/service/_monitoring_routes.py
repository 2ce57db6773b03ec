"""The routes that watch a live model."""

import asyncio
from functools import partial

from fastapi import APIRouter, Request, Response

from tailwise import monitoring
from tailwise.contract import options
from tailwise.contract.monitoring import AnyPerformance, Drift, Outcomes
from tailwise.contract.replies import ModelDetail

from ._answers import json_answer, respond_json
from ._body import query_options
from ._lanes import is_small
from ._openapi import spec
from ._state import state_of
from ._store_routes import Name, named_version

router = APIRouter(tags=["monitoring"])

_OUTCOMES = {"columns": ["claim"], "rows": [["A-1"], ["A-2"]], "labels": [0, 1], "id": "claim"}


@router.get("/models/{name}/drift", **spec(Drift, options.DriftOptions))
def drift(request: Request, name: Name) -> Response:
    """Say which columns of the rows being scored have moved from those of training."""
    state, kind = state_of(request), options.DriftOptions
    asked = options.parse(kind, query_options(request.scope, kind))
    model = state.catalog.find(name, asked.version)
    state.recorder.flush()
    return respond_json(monitoring.drift(state.store.traffic, model, asked.since))


@router.post(
    "/models/{name}/outcomes", **spec(Outcomes, options.OutcomeOptions, "table", _OUTCOMES)
)
async def outcomes(request: Request, name: Name) -> Response:
    """Store labels by id. A label that is sent again replaces the earlier one."""
    state = state_of(request)
    with state.body_of(request) as body:
        sent = await body.read(options.OutcomeOptions, "max_fit_bytes")
        await asyncio.to_thread(state.recorder.flush)
        work = partial(json_answer, partial(monitoring.add_outcomes, state.settings, name), sent)
        return (await state.lanes.run_apart(work, is_small(sent))).response()


@router.get("/models/{name}/performance", **spec(AnyPerformance, options.PerformanceOptions))
async def performance(request: Request, name: Name) -> Response:
    """Evaluate the recorded predictions that have outcomes, beside any shadow's."""
    state, kind = state_of(request), options.PerformanceOptions
    asked = options.parse(kind, query_options(request.scope, kind))
    with state.body_of(request) as body:
        body.count_as_pending()
        shadow = (await asyncio.to_thread(state.store.versions.summary, name))["shadow"]
        await asyncio.to_thread(state.shadow.catch_up)
        await asyncio.to_thread(state.recorder.flush)
        judge = partial(monitoring.performance, state.settings, name, shadow)
        work = partial(json_answer, judge, asked)
        return (await state.lanes.run_apart(work, False, request.receive)).response()


@router.put(
    "/models/{name}/shadow", **spec(ModelDetail, options.ShadowOptions, "json", {"version": 2})
)
async def set_shadow(request: Request, name: Name) -> Response:
    """Have a version score the live one's recorded requests too, without answering any."""
    version = await named_version(request, options.ShadowOptions)
    return await asyncio.to_thread(_with_shadow, request, name, version)


@router.delete("/models/{name}/shadow", response_model=ModelDetail)
def end_shadow(request: Request, name: Name) -> Response:
    """Stop scoring with a shadow. The predictions that it has recorded are kept."""
    return _with_shadow(request, name, None)


def _with_shadow(request: Request, name: str, version: int | None) -> Response:
    state = state_of(request)
    detail = state.store.models.shadow(name, version)
    state.catalog.refresh()
    return respond_json(detail)
