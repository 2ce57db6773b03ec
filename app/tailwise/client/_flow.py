"""Calls written once, for the blocking client and the async one.

A flow is a generator that does no I/O of its own. It yields a ``Call`` and is sent the response, or
yields a number of seconds to wait. ``blocking`` or ``awaited`` turns a flow into a method.
"""

import asyncio
import inspect
import random
import time
from collections.abc import Callable, Coroutine, Generator
from contextlib import closing, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, get_args

import httpx

from tailwise.contract.errors import TailwiseError, UnavailableError, error_for

from ._docstrings import docstring

P = ParamSpec("P")
T = TypeVar("T")

_LONGEST_PAUSE_SECONDS = 60


class Call(NamedTuple):
    """A request. One that is not ``repeatable`` is retried only if it surely had no effect."""

    method: str
    path: str
    arguments: dict[str, Any]
    repeatable: bool = True


Flow = Generator[Call | float, Any, T]


class Resource:
    """The base of every class whose methods are flows."""

    def __init__(self, http: Any, retries: int) -> None:
        self._http = http
        self._retries = retries


def blocking(flow: Callable[P, Flow[T]]) -> Callable[Concatenate[Any, P], T]:
    """A flow as a method of a ``Resource`` on an ``httpx.Client``."""

    def method(self: Resource, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        with closing(_retrying(flow(*arguments, **keywords), self)) as steps:
            outcome: Any = None
            while True:
                try:
                    if isinstance(step := steps.send(outcome), Call):
                        outcome = self._http.request(step.method, step.path, **step.arguments)
                    else:
                        time.sleep(step)
                except httpx.RequestError as error:
                    outcome = error
                except StopIteration as end:
                    return end.value

    return _named_after(flow, method)


def awaited(flow: Callable[P, Flow[T]]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    """A flow as a method of a ``Resource`` on an ``httpx.AsyncClient``."""

    async def method(self: Resource, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        with closing(_retrying(flow(*arguments, **keywords), self)) as steps:
            outcome: Any = None
            while True:
                try:
                    if isinstance(step := steps.send(outcome), Call):
                        outcome = await self._http.request(step.method, step.path, **step.arguments)
                    else:
                        await asyncio.sleep(step)
                except httpx.RequestError as error:
                    outcome = error
                except StopIteration as end:
                    return end.value

    return _named_after(flow, method)


def _named_after(flow: Callable[..., Any], method: Any) -> Any:
    """Let ``help`` show the flow's arguments, and what it returns in the end."""
    own = inspect.signature(flow)
    own = own.replace(return_annotation=get_args(own.return_annotation)[2])
    owner = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__signature__ = own.replace(parameters=[owner, *own.parameters.values()])
    method.__name__ = method.__qualname__ = flow.__name__
    method.__doc__ = docstring(flow, own)
    return method


def _retrying(flow: Flow[T], owner: Resource) -> Flow[T]:
    """The same flow, with each call retried, and raised as an error unless it succeeds."""
    with closing(flow):
        response = None
        while True:
            try:
                step = flow.send(response)
            except StopIteration as end:
                return end.value
            if isinstance(step, Call):
                response = yield from _attempts(step, owner._retries, owner._http.base_url)
            else:
                yield step


def _attempts(call: Call, retries: int, url: httpx.URL) -> Flow[httpx.Response]:
    attempt = 0
    while True:
        outcome = yield call
        if isinstance(outcome, httpx.Response) and outcome.is_success:
            return outcome
        pause = _pause(call, outcome, attempt)
        if attempt >= retries or pause is None or pause > _LONGEST_PAUSE_SECONDS:
            raise _error(outcome, url)
        attempt += 1
        yield pause


def _pause(call: Call, outcome: httpx.Response | Exception, attempt: int) -> float | None:
    """How long to wait before another try, or None if there should be none."""
    backoff = 0.2 * 2**attempt * random.uniform(1, 1.5)
    if isinstance(outcome, httpx.ConnectError | httpx.ConnectTimeout):
        return backoff
    if isinstance(outcome, Exception):
        dropped = isinstance(outcome, httpx.NetworkError | httpx.RemoteProtocolError)
        return backoff if dropped and call.repeatable else None
    if outcome.status_code == 429 or (call.repeatable and outcome.status_code in (502, 503, 504)):
        return max(backoff, _asked_pause(outcome.headers))
    return None


def _asked_pause(headers: httpx.Headers) -> float:
    """``Retry-After``, in seconds. A date is measured from the reply's ``Date``, if any."""
    asked = headers.get("retry-after", "")
    if asked.isdecimal():
        return float(asked)
    return (_time_in(asked) or 0) - (_time_in(headers.get("date", "")) or time.time())


def _time_in(date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(date):
            return mktime_tz(parts)
    return None


def _error(outcome: httpx.Response | Exception, url: httpx.URL) -> TailwiseError:
    address = f"{url.scheme}://{url.netloc.decode()}"  # without any password
    if isinstance(outcome, httpx.DecodingError):
        message = f"The reply from {address} cannot be decoded ({outcome}); check any proxy."
        return TailwiseError(message, "invalid_reply")
    if isinstance(outcome, Exception):
        error = UnavailableError(
            f"No answer came from {address} ({type(outcome).__name__}: {outcome}); "
            "check that the server is running, and TAILWISE_URL.",
            "timeout" if isinstance(outcome, httpx.TimeoutException) else "connection_failed",
        )
        error.__cause__ = outcome
        return error
    try:
        problem = outcome.json()
        return error_for(outcome.status_code, problem["error"], problem["code"])
    except (ValueError, LookupError, TypeError):
        message = f"{address} answered {outcome.status_code} {outcome.reason_phrase}."
        return error_for(outcome.status_code, message, "http_error")
