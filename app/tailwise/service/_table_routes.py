"""The routes that take a table or a loss."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Header, Request, Response
from starlette.types import Receive, Scope

from tailwise import _options as options
from tailwise import _replies as replies
from tailwise import usecases
from tailwise._errors import UnavailableError
from tailwise._table_options import Options
from tailwise._waiting import card_of, next_pause

from ._answers import Answer, json_answer, prediction_answer
from ._body import query_options
from ._openapi import documented
from ._responses import respond, respond_json
from ._state import State, state_of

router = APIRouter()

_EXAMPLE = {
    "columns": ["amount", "days"],
    "rows": [[120, 3], [80, 9], [9400, 2], [310, 30], [45, 1], [27000, 4], [150, 75], [5200, 1]],
}
_LABELLED = _EXAMPLE | {"labels": [0, 0, 1, 0, 0, 1, 0, 1]}
_PATIENCE_SECONDS = 1


@router.post("/fit", tags=["models"])
@documented({201: replies.Card, 202: replies.Job}, options.FitOptions, "table", _LABELLED)
async def fit(
    request: Request,
    idempotency_key: Annotated[str, Header(max_length=200, pattern=r"^[ -~]*$")] = "",
) -> Response:
    """Fit a new version. A repeated `Idempotency-Key` gives the first fit, not a second."""
    state = state_of(request)
    async with state.reading(request.scope, request.receive, options.FitOptions) as submission:
        task = partial(usecases.stated_options, submission)
        if submission.is_json():
            stated = await state.lanes.run(task, submission)
        else:
            stated = options.parse(options.FitOptions, submission.given)
        usecases.check_learners(stated, state.settings)
        plan = await asyncio.to_thread(state.store.plan_fit, submission, stated)
        key = idempotency_key or None
        job = await asyncio.to_thread(state.store.jobs.submit, submission.body, plan, key)
    state.runner.wake()
    if not stated.wait:
        return respond_json(await asyncio.to_thread(state.job, job), 202, f"/jobs/{job}")
    card = await _await_card(job, state)
    return respond_json(card, 201, f"/models/{card['model']}/versions/{card['version']}")


@router.post("/predict", tags=["models"])
@documented({200: replies.Prediction}, options.PredictOptions, "table", _EXAMPLE)
async def predict(request: Request) -> Response:
    """Predict each row, and say whether it is extreme."""
    return respond(await answer_prediction(request.scope, request.receive))


async def answer_prediction(scope: Scope, receive: Receive) -> Answer:
    """The work of ``POST /predict``, for the gate to call with no routing."""
    work = partial(prediction_answer, scope["state"]["headers"].get(b"accept", b""))
    return await scope["state"]["tailwise"].predict(work, scope, receive)


@router.post("/evaluate", tags=["models"])
@documented({200: replies.Evaluation}, options.EvaluateOptions, "table", _LABELLED)
async def evaluate(request: Request) -> Response:
    """Score a model on labelled rows, beside its plain model or another version."""
    return await _examine(request, usecases.evaluate, options.EvaluateOptions)


@router.post("/inspect", tags=["diagnostics"])
@documented({200: replies.Inspection}, options.InspectOptions, "table", _EXAMPLE)
async def inspect(request: Request) -> Response:
    """Give each column's type, and how a fit would use it."""
    return await _examine(request, usecases.inspect, options.InspectOptions)


@router.post("/margin-path", tags=["diagnostics"])
@documented({200: replies.MarginPath}, options.MarginPathOptions, "table", _LABELLED)
async def margin_path(request: Request) -> Response:
    """Follow a loss's solution as λ falls, beside the max-margin hyperplane."""
    return await _examine(request, usecases.margin_path, options.MarginPathOptions)


@router.get("/loss-ratio", tags=["diagnostics"])
@documented({200: replies.LossRatio}, options.LossRatioOptions, example={"loss": "cauchy"})
async def loss_ratio(request: Request) -> Response:
    """Trace ℓ(at)/ℓ(t) for a named loss, or for a stored model's."""
    return await _trace(state_of(request), query_options(request.scope, options.LossRatioOptions))


@router.post("/loss-ratio", tags=["diagnostics"])
@documented({200: replies.LossRatio}, options.LossRatioOptions, "json", {"loss": "cauchy"})
async def own_loss_ratio(request: Request) -> Response:
    """The same, with room for your own loss as `values` at `t`."""
    state = state_of(request)
    return await _trace(state, await state.read_options(request, options.LossRatioOptions))


async def _examine(request: Request, use_case: Callable[..., Any], kind: type[Options]) -> Response:
    state = state_of(request)
    async with state.reading(request.scope, request.receive, kind) as submission:
        return respond(await state.lanes.run_apart(partial(json_answer, use_case, submission)))


async def _trace(state: State, stated: dict[str, Any]) -> Response:
    with state.lanes.place():
        task = partial(json_answer, usecases.loss_ratio, stated)
        return respond(await state.lanes.run_in_thread(task))


async def _await_card(job: str, state: State) -> dict[str, Any]:
    """Wait for a job, which any worker or replica may be running."""
    started = time.monotonic()
    while True:
        try:
            found = await asyncio.to_thread(state.job, job)
        except UnavailableError as error:
            raise _left_waiting(job, error) from error
        if not (pause := next_pause(found, waited := time.monotonic() - started)):
            return card_of(found)
        if waited > _PATIENCE_SECONDS and (outage := state.runner.outage):
            raise _left_waiting(job, outage)
        await asyncio.sleep(pause)


def _left_waiting(job: str, outage: UnavailableError) -> UnavailableError:
    return UnavailableError(f"{outage} This fit stays in the queue as job {job}.", outage.code)
