"""The two clients. They differ only in how they wait."""

import os
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import httpx

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.replies import Card, Job

from . import _calls, _job_calls, _model_calls
from ._flow import Resource, awaited, blocking

_DEFAULT_URL = "http://127.0.0.1:8000"


class Client(Resource):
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

    Attributes
    ----------
    models, jobs
        The calls on stored versions and their traffic, and on fits.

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
        super().__init__(http, retries)
        self.models, self.jobs = Models(http, retries), Jobs(http, retries)

    if TYPE_CHECKING:

        @overload
        def fit(self, table: Any, labels: Any = ..., *, wait: Literal[False], **_: Any) -> Job: ...
        @overload
        def fit(self, table: Any, labels: Any = ..., **options: Any) -> Card: ...
        def fit(self, table: Any, labels: Any = None, **options: Any) -> Card | Job: ...
    else:
        fit = blocking(_calls.fit)

    predict = blocking(_calls.predict)
    evaluate = blocking(_calls.evaluate)
    inspect = blocking(_calls.inspect)
    loss_ratio = blocking(_calls.loss_ratio)
    margin_path = blocking(_calls.margin_path)
    return_levels = blocking(_calls.return_levels)

    def close(self) -> None:
        """Close the connection."""
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Resource):
    """``Client`` for asyncio: the same methods, awaited.

    Parameters
    ----------
    url, api_key, timeout, retries, transport
        As for ``Client``.
    """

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
        super().__init__(http, retries)
        self.models, self.jobs = AsyncModels(http, retries), AsyncJobs(http, retries)

    if TYPE_CHECKING:

        @overload
        async def fit(
            self, table: Any, labels: Any = ..., *, wait: Literal[False], **_: Any
        ) -> Job: ...
        @overload
        async def fit(self, table: Any, labels: Any = ..., **options: Any) -> Card: ...
        async def fit(self, table: Any, labels: Any = None, **options: Any) -> Card | Job: ...
    else:
        fit = awaited(_calls.fit)

    predict = awaited(_calls.predict)
    evaluate = awaited(_calls.evaluate)
    inspect = awaited(_calls.inspect)
    loss_ratio = awaited(_calls.loss_ratio)
    margin_path = awaited(_calls.margin_path)
    return_levels = awaited(_calls.return_levels)

    async def aclose(self) -> None:
        """Close the connection."""
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class Models(Resource):
    """``Client.models``."""

    list = blocking(_model_calls.list_models)
    get = blocking(_model_calls.get)
    columns = blocking(_model_calls.columns)
    promote = blocking(_model_calls.promote)
    upload = blocking(_model_calls.upload)
    download = blocking(_model_calls.download)
    delete = blocking(_model_calls.delete)
    drift = blocking(_model_calls.drift)
    outcomes = blocking(_model_calls.outcomes)
    performance = blocking(_model_calls.performance)
    shadow = blocking(_model_calls.shadow)


class AsyncModels(Resource):
    """``AsyncClient.models``."""

    list = awaited(_model_calls.list_models)
    get = awaited(_model_calls.get)
    columns = awaited(_model_calls.columns)
    promote = awaited(_model_calls.promote)
    upload = awaited(_model_calls.upload)
    download = awaited(_model_calls.download)
    delete = awaited(_model_calls.delete)
    drift = awaited(_model_calls.drift)
    outcomes = awaited(_model_calls.outcomes)
    performance = awaited(_model_calls.performance)
    shadow = awaited(_model_calls.shadow)


class Jobs(Resource):
    """``Client.jobs``."""

    list = blocking(_job_calls.list_jobs)
    get = blocking(_job_calls.get)
    wait = blocking(_job_calls.wait)
    cancel = blocking(_job_calls.cancel)


class AsyncJobs(Resource):
    """``AsyncClient.jobs``."""

    list = awaited(_job_calls.list_jobs)
    get = awaited(_job_calls.get)
    wait = awaited(_job_calls.wait)
    cancel = awaited(_job_calls.cancel)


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
