"""The two clients. They differ only in how they wait."""

import os
from typing import Any, Literal, Self, overload

import httpx

from tailwise._errors import InvalidInputError
from tailwise._replies import Card, Job

from . import _calls, _job_calls, _model_calls
from ._flow import AsyncDriver, Awaited, Blocking, Driver

_DEFAULT_URL = "http://127.0.0.1:8000"


class Client:
    """A connection to a tailwise server.

    Parameters
    ----------
    url, api_key
        By default ``TAILWISE_URL`` (or else port 8000 of this machine) and ``TAILWISE_API_KEY``.
    timeout
        Seconds to wait for one reply.
    retries
        Further tries when the server is busy or out of reach, each after its ``Retry-After``.
    transport
        An httpx transport, for a proxy, a certificate or a test.

    Examples
    --------
    >>> with Client() as api:  # doctest: +SKIP
    ...     card = api.fit("claims.csv", target="fraud", model="claims")
    ...     api.predict([{"amount": 9400, "days": 2}], model="claims").region
    ['extreme']
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 330,
        retries: int = 3,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        http = httpx.Client(**_connection(url, api_key, timeout), transport=transport)
        self._driver = Driver(http, retries)
        self.models = Models(self._driver)
        self.jobs = Jobs(self._driver)

    @overload
    def fit(
        self, table: Any, labels: Any = None, *, wait: Literal[False], **options: Any
    ) -> Job: ...
    @overload
    def fit(self, table: Any, labels: Any = None, **options: Any) -> Card: ...
    def fit(self, table: Any, labels: Any = None, **options: Any) -> Card | Job:
        return self._driver.run(_calls.fit(table, labels, **options))

    fit.__doc__ = _calls.fit.__doc__
    predict = Blocking(_calls.predict)
    evaluate = Blocking(_calls.evaluate)
    inspect = Blocking(_calls.inspect)
    loss_ratio = Blocking(_calls.loss_ratio)
    margin_path = Blocking(_calls.margin_path)

    def close(self) -> None:
        """Close the connection."""
        self._driver.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient:
    """``Client`` for asyncio: the same arguments, and the same methods, awaited."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 330,
        retries: int = 3,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        http = httpx.AsyncClient(**_connection(url, api_key, timeout), transport=transport)
        self._driver = AsyncDriver(http, retries)
        self.models = AsyncModels(self._driver)
        self.jobs = AsyncJobs(self._driver)

    @overload
    async def fit(
        self, table: Any, labels: Any = None, *, wait: Literal[False], **options: Any
    ) -> Job: ...
    @overload
    async def fit(self, table: Any, labels: Any = None, **options: Any) -> Card: ...
    async def fit(self, table: Any, labels: Any = None, **options: Any) -> Card | Job:
        return await self._driver.run(_calls.fit(table, labels, **options))

    fit.__doc__ = _calls.fit.__doc__
    predict = Awaited(_calls.predict)
    evaluate = Awaited(_calls.evaluate)
    inspect = Awaited(_calls.inspect)
    loss_ratio = Awaited(_calls.loss_ratio)
    margin_path = Awaited(_calls.margin_path)

    async def aclose(self) -> None:
        """Close the connection."""
        await self._driver.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class _Resource:
    def __init__(self, driver: Driver | AsyncDriver) -> None:
        self._driver = driver


class Models(_Resource):
    """``Client.models``."""

    list = Blocking(_model_calls.list_models)
    get = Blocking(_model_calls.get)
    promote = Blocking(_model_calls.promote)
    upload = Blocking(_model_calls.upload)
    download = Blocking(_model_calls.download)
    delete = Blocking(_model_calls.delete)


class AsyncModels(_Resource):
    """``AsyncClient.models``."""

    list = Awaited(_model_calls.list_models)
    get = Awaited(_model_calls.get)
    promote = Awaited(_model_calls.promote)
    upload = Awaited(_model_calls.upload)
    download = Awaited(_model_calls.download)
    delete = Awaited(_model_calls.delete)


class Jobs(_Resource):
    """``Client.jobs``."""

    list = Blocking(_job_calls.list_jobs)
    get = Blocking(_job_calls.get)
    wait = Blocking(_job_calls.wait)
    cancel = Blocking(_job_calls.cancel)


class AsyncJobs(_Resource):
    """``AsyncClient.jobs``."""

    list = Awaited(_job_calls.list_jobs)
    get = Awaited(_job_calls.get)
    wait = Awaited(_job_calls.wait)
    cancel = Awaited(_job_calls.cancel)


def _connection(url: str | None, api_key: str | None, timeout: float) -> dict[str, Any]:
    url = url or os.environ.get("TAILWISE_URL") or _DEFAULT_URL
    key = (api_key or os.environ.get("TAILWISE_API_KEY", "")).strip()
    if not url.startswith(("http://", "https://")):
        raise InvalidInputError(
            "The server's URL must start with http:// or https://.", "invalid_url"
        )
    if not (key.isascii() and key.isprintable()):
        raise InvalidInputError("The key may hold only printable ASCII.", "invalid_key")
    return {
        "base_url": url,
        "headers": {"authorization": f"Bearer {key}"} if key else {},
        "timeout": httpx.Timeout(timeout, connect=min(timeout, 10)),
    }
