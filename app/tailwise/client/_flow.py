"""Calls written once, for the blocking client and the async one.

A flow is a generator that does no I/O of its own. It yields a ``Call`` and is sent the response,
or yields a number of seconds to wait. A ``Driver`` or an ``AsyncDriver`` does the rest.
"""

import asyncio
import functools
import random
import time
from collections.abc import Callable, Coroutine, Generator
from contextlib import closing
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

import httpx

from tailwise._errors import TailwiseError, UnavailableError, error_for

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


class Driver:
    """Runs flows on a blocking connection."""

    def __init__(self, http: httpx.Client, retries: int) -> None:
        self.http = http
        self._retries = retries

    def run(self, flow: Flow[T]) -> T:
        with closing(_retrying(flow, self._retries, self.http.base_url)) as steps:
            outcome: Any = None
            while True:
                try:
                    step = steps.send(outcome)
                except StopIteration as end:
                    return end.value
                try:
                    if isinstance(step, Call):
                        outcome = self.http.request(step.method, step.path, **step.arguments)
                    else:
                        time.sleep(step)
                except httpx.TransportError as error:
                    outcome = error


class AsyncDriver:
    """Runs flows on an async connection."""

    def __init__(self, http: httpx.AsyncClient, retries: int) -> None:
        self.http = http
        self._retries = retries

    async def run(self, flow: Flow[T]) -> T:
        with closing(_retrying(flow, self._retries, self.http.base_url)) as steps:
            outcome: Any = None
            while True:
                try:
                    step = steps.send(outcome)
                except StopIteration as end:
                    return end.value
                try:
                    if isinstance(step, Call):
                        outcome = await self.http.request(step.method, step.path, **step.arguments)
                    else:
                        await asyncio.sleep(step)
                except httpx.TransportError as error:
                    outcome = error


class _Method(Generic[P, T]):
    def __init__(self, flow: Callable[P, Flow[T]]) -> None:
        self._flow = flow


class Blocking(_Method[P, T]):
    """A flow as a method of an object that has a ``Driver``."""

    def __get__(self, owner: Any, _: Any = None) -> Callable[P, T]:
        @functools.wraps(self._flow)
        def method(*arguments: P.args, **keywords: P.kwargs) -> T:
            return owner._driver.run(self._flow(*arguments, **keywords))

        return method


class Awaited(_Method[P, T]):
    """A flow as a coroutine method of an object that has an ``AsyncDriver``."""

    def __get__(self, owner: Any, _: Any = None) -> Callable[P, Coroutine[Any, Any, T]]:
        @functools.wraps(self._flow)
        async def method(*arguments: P.args, **keywords: P.kwargs) -> T:
            return await owner._driver.run(self._flow(*arguments, **keywords))

        return method


def _retrying(flow: Flow[T], retries: int, url: httpx.URL) -> Flow[T]:
    """The same flow, with each call retried, and raised as an error unless it succeeds."""
    with closing(flow):
        response = None
        while True:
            try:
                step = flow.send(response)
            except StopIteration as end:
                return end.value
            if isinstance(step, Call):
                response = yield from _attempts(step, retries, url)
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
        asked = outcome.headers.get("retry-after", "")
        return max(backoff, int(asked)) if asked.isdecimal() else backoff
    return None


def _error(outcome: httpx.Response | Exception, url: httpx.URL) -> TailwiseError:
    address = f"{url.scheme}://{url.netloc.decode()}"  # without any password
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
