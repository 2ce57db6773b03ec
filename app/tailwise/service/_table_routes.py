"""The routes that take a table or a loss."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Header, Request, Response

from tailwise import usecases
from tailwise.base_models import damaged
from tailwise.contract import options, replies
from tailwise.contract.errors import TailwiseError, UnavailableError
from tailwise.contract.levels import ReturnLevels
from tailwise.contract.outputs import Prediction
from tailwise.contract.replies import AnyEvaluation
from tailwise.contract.table_options import Options
from tailwise.system.waiting import card_of, next_pause
from tailwise.usecases import Submission

from ._answers import json_answer, parse_fit, parse_loss_ratio, parse_prediction, respond_made
from ._body import query_options
from ._lanes import is_small, while_connected
from ._media import MEDIA_TYPES
from ._openapi import gives, spec
from ._state import State, state_of

ROUTERS = models, diagnostics = APIRouter(tags=["models"]), APIRouter(tags=["diagnostics"])

_EXAMPLE = {
    "columns": ["amount", "days"],
    "rows": [[120, 3], [80, 9], [9400, 2], [310, 30], [45, 1], [27000, 4], [150, 75], [5200, 1]],
}
_LABELLED = _EXAMPLE | {"labels": [0, 0, 1, 0, 0, 1, 0, 1]}
_PEAKS = 310, 455, 280, 395, 910, 340, 520, 365, 610, 430, 325, 480
_MAXIMA = {"columns": ["year", "flow"], "rows": [*map(list, enumerate(_PEAKS, 2010))]}
_OUTAGE_WAIT_SECONDS = 1


@models.post(
    "/fit",
    status_code=201,
    responses={202: {"model": replies.Job}},
    **spec(replies.Card, options.FitOptions, "table", _LABELLED),
)
async def fit(
    request: Request,
    idempotency_key: Annotated[str, Header(max_length=200, pattern=r"^[ -~]*$")] = "",
) -> Response:
    """Fit a new version. A repeated `Idempotency-Key` gives the first fit, not a second."""
    state = state_of(request)
    with state.body_of(request) as body:
        sent = await body.read(options.FitOptions, "max_fit_bytes")
        spool, stated = body.new_file(), sent.given
        if sent.is_json():
            stated = await state.lanes.run(partial(parse_fit, spool), sent, None)
        plan, merged, base = await asyncio.to_thread(usecases.plan_fit, state.store, sent, stated)
        usecases.check_learners(merged, state.settings)
        if sent.base_model is not None:
            await _check_base_model(sent.base_model, merged.task, state)
        submit = partial(state.store.jobs.submit, sent.body, spool, plan._asdict())
        job = await asyncio.to_thread(submit, idempotency_key or None, base)
    state.runner.wake()
    if not merged.wait:
        return respond_made(request, await asyncio.to_thread(state.job, job), 202, f"/jobs/{job}")
    card = await while_connected(request.receive, _await_card(job, state))
    return respond_made(request, card, 201, f"/models/{card['model']}/versions/{card['version']}")


@models.post(
    "/predict",
    responses=gives(MEDIA_TYPES["csv"], MEDIA_TYPES["arrow"]),
    **spec(Prediction, options.PredictOptions, "table", _EXAMPLE),
)
async def predict(request: Request) -> Response:
    """Predict each row, and say whether it is extreme."""
    accept = request.scope["state"]["headers"].get(b"accept", b"")
    parse = partial(parse_prediction, accept)
    return await state_of(request).predict(request, options.PredictOptions, parse)


@models.post(
    "/evaluate",
    **spec(AnyEvaluation, options.EvaluateOptions, "table", _LABELLED),
)
async def evaluate(request: Request) -> Response:
    """Say whether a model is any good on labelled rows, and whether another is better."""
    return await _examine(request, usecases.evaluate, options.EvaluateOptions)


@diagnostics.post("/inspect", **spec(replies.Inspection, options.InspectOptions, "table", _EXAMPLE))
async def inspect(request: Request) -> Response:
    """Give each column's type, and how a fit would use it."""
    return await _examine(request, usecases.inspect, options.InspectOptions)


@diagnostics.post(
    "/margin-path", **spec(replies.MarginPath, options.MarginPathOptions, "table", _LABELLED)
)
async def margin_path(request: Request) -> Response:
    """Follow a loss's solution as λ falls, beside the max-margin hyperplane."""
    return await _examine(request, usecases.margin_path, options.MarginPathOptions)


@diagnostics.post(
    "/return-levels", **spec(ReturnLevels, options.ReturnLevelOptions, "table", _MAXIMA)
)
async def return_levels(request: Request) -> Response:
    """Give the level that a column passes once in so many years, and the period of a level."""
    return await _examine(request, usecases.return_levels, options.ReturnLevelOptions)


@diagnostics.get(
    "/loss-ratio", **spec(replies.LossRatio, options.LossRatioOptions, example={"loss": "cauchy"})
)
async def loss_ratio(request: Request) -> Response:
    """Trace ℓ(at)/ℓ(t) for a named loss, or for a stored model's."""
    state, given = state_of(request), query_options(request.scope, options.LossRatioOptions)
    with state.body_of(request) as body:
        body.count_as_pending()
        return (await state.lanes.run(parse_loss_ratio, Submission(b"", given), None)).response()


@diagnostics.post(
    "/loss-ratio", **spec(replies.LossRatio, options.LossRatioOptions, "json", {"loss": "cauchy"})
)
async def own_loss_ratio(request: Request) -> Response:
    """Trace ℓ(at)/ℓ(t) for a named loss, a stored model's, or your own as `values` at `t`."""
    state = state_of(request)
    with state.body_of(request) as body:
        sent = await body.read(options.LossRatioOptions, "max_predict_bytes")
        return (await state.lanes.run(parse_loss_ratio, sent, request.receive)).response()


async def _examine(request: Request, use_case: Callable[..., Any], kind: type[Options]) -> Response:
    state = state_of(request)
    with state.body_of(request) as body:
        sent = await body.read(kind, "max_fit_bytes")
        work = partial(json_answer, use_case, sent)
        return (await state.lanes.run_apart(work, is_small(sent), request.receive)).response()


async def _check_base_model(file: bytes | Path, task: str, state: State) -> None:
    """Read a base model in another process, since Treelite's native parser trusts its input."""
    try:
        await state.lanes.run_apart(partial(usecases.check_base_model, file, task), is_small=False)
    except UnavailableError as error:
        raise damaged("it crashed the process that read it") from error


async def _await_card(job: str, state: State) -> dict[str, Any]:
    """Wait for a job, which any worker or replica may be running."""
    started = time.monotonic()
    while True:
        try:
            found = await asyncio.to_thread(state.job, job)
        except UnavailableError as error:
            raise _still_queued(job, error) from error
        if not (pause := next_pause(found, waited := time.monotonic() - started)):
            return card_of(found)
        if waited > _OUTAGE_WAIT_SECONDS and (outage := state.runner.outage):
            raise _still_queued(job, outage)
        await asyncio.sleep(pause)


def _still_queued(job: str, outage: TailwiseError) -> UnavailableError:
    return UnavailableError(f"{outage} This fit stays in the queue as job {job}.", outage.code)
