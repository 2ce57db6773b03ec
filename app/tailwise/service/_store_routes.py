"""The routes for versions and jobs."""

import asyncio
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response

from tailwise import usecases
from tailwise.contract import options, replies

from ._answers import parse_version, respond_json, respond_made
from ._body import query_options
from ._lanes import is_small
from ._openapi import gives, spec
from ._state import state_of

ROUTERS = versions, jobs = APIRouter(tags=["versions"]), APIRouter(tags=["jobs"])

Name = Annotated[str, Path(examples=["default"])]
Version = Annotated[int, Path(examples=[1])]

_FILE = "application/octet-stream"


@versions.get("/models", response_model=replies.ModelList)
def list_models(request: Request) -> Response:
    """List the models, each with its versions and the live one."""
    return respond_json({"models": state_of(request).store.models.list()})


@versions.get("/models/{name}", response_model=replies.ModelDetail)
def get_model(request: Request, name: Name) -> Response:
    """Give a model's versions, with the card of the live one, or else of the latest."""
    return respond_json(_for_its_key(request, state_of(request).store.models.get(name)))


@versions.get("/models/{name}/versions/{version}", response_model=replies.ModelDetail)
def get_version(request: Request, name: Name, version: Version) -> Response:
    """Give a version's card."""
    return respond_json(_for_its_key(request, state_of(request).store.models.get(name, version)))


@versions.get("/models/{name}/versions/{version}/columns", response_model=replies.ModelColumns)
def get_columns(request: Request, name: Name, version: Version) -> Response:
    """Give each column that a version takes, with its categories and its typical value."""
    return respond_json(state_of(request).catalog.find(name, version).describe_columns())


@versions.get(
    "/models/{name}/versions/{version}/file", response_class=Response, responses=gives(_FILE)
)
def download_version(request: Request, name: Name, version: Version) -> Response:
    """Download a version's model file. It holds training values, so it needs a full key."""
    content = state_of(request).store.models.download(name, version)
    disposition = f'attachment; filename="{name}-{version}.tailwise"'
    return Response(content, headers={"content-disposition": disposition}, media_type=_FILE)


@versions.post(
    "/models/{name}/versions", status_code=201, **spec(replies.Card, options.UploadOptions, "file")
)
async def upload_version(request: Request, name: Name) -> Response:
    """Store a model file as the next version."""
    state = state_of(request)
    with state.body_of(request) as body:
        sent = await body.read(options.UploadOptions, "max_fit_bytes")
        promote = options.parse(options.UploadOptions, sent.given).promote
        checked = await state.lanes.run_apart(partial(usecases.card_in, sent), is_small(sent))
        content = await asyncio.to_thread(sent.content)
    card = await asyncio.to_thread(state.store.models.add, name, content, checked, promote)
    await asyncio.to_thread(state.catalog.refresh)
    return respond_made(request, card, 201, f"/models/{name}/versions/{card['version']}")


@versions.post(
    "/models/{name}/promote",
    **spec(replies.ModelDetail, options.PromoteOptions, "json", {"version": 1}),
)
async def promote(request: Request, name: Name) -> Response:
    """Make a version live, which is also how to roll back."""
    state = state_of(request)
    version = await named_version(request, options.PromoteOptions)
    detail = await asyncio.to_thread(state.store.models.promote, name, version)
    await asyncio.to_thread(state.catalog.refresh)
    return respond_json(detail)


async def named_version(
    request: Request, kind: type[options.PromoteOptions | options.ShadowOptions]
) -> int:
    """The version in a request's body or its query."""
    state = state_of(request)
    with state.body_of(request) as body:
        sent = await body.read(kind, "max_predict_bytes")
        return await state.lanes.run(partial(parse_version, kind), sent, None)


@versions.delete("/models/{name}/versions/{version}", status_code=204)
def delete_version(request: Request, name: Name, version: Version) -> Response:
    """Delete a version that is not live. Its number is never used again."""
    state = state_of(request)
    state.store.models.delete(name, version)
    state.catalog.refresh()
    return Response(status_code=204)


@versions.delete("/models/{name}", status_code=204, **spec(None, options.DeleteOptions))
def delete_model(request: Request, name: Name) -> Response:
    """Delete a model with all its versions. One with a live version needs `force`."""
    state = state_of(request)
    stated = query_options(request.scope, options.DeleteOptions)
    state.store.models.delete(name, force=options.parse(options.DeleteOptions, stated).force)
    state.catalog.refresh()
    return Response(status_code=204)


@jobs.get("/jobs", response_model=replies.JobList)
def list_jobs(request: Request) -> Response:
    """List the latest 100 jobs."""
    return respond_json({"jobs": state_of(request).store.jobs.list()})


@jobs.get("/jobs/{job}", response_model=replies.Job)
def get_job(request: Request, job: str) -> Response:
    """Give a job's progress, and in the end its card or its error."""
    found = state_of(request).job(job)
    return respond_json(found | {"card": found["card"] and _for_its_key(request, found["card"])})


@jobs.delete("/jobs/{job}", response_model=replies.Job)
def cancel_job(request: Request, job: str) -> Response:
    """Cancel a job that is queued or running."""
    return respond_json(state_of(request).store.jobs.cancel(job))


def _for_its_key(request: Request, card: dict[str, Any]) -> dict[str, Any]:
    """A read key gets no training rows, which the dated outcomes of a card's backtest are."""
    backtest = card["evidence"].get("backtest")
    if isinstance(backtest, dict) and request.scope["state"]["has_read_key"]:
        return card | {"evidence": card["evidence"] | {"backtest": backtest | {"recent": None}}}
    return card
