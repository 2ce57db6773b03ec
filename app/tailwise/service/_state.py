"""The running parts of one server process."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from tailwise.contract.options import PredictOptions
from tailwise.contract.settings import Settings
from tailwise.contract.table_options import Options
from tailwise.runtime import warm_up
from tailwise.usecases import Catalog, Runner, Store, Submission

from ._answers import Answer
from ._body import Body
from ._lanes import Lanes, Parsed
from ._metrics import Metrics


class State:
    """Built and started before the first request, and stopped after the last."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.settings = settings
        self.metrics = metrics
        self.store = Store(settings)
        self.catalog = Catalog(self.store)
        self.lanes = Lanes(settings, self.catalog)
        self.runner = Runner(self.store, self.catalog)
        self._stop = threading.Event()

    def start(self) -> None:
        warm_up()
        self.catalog.try_refresh()
        threading.Thread(target=self.catalog.follow, args=[self._stop], daemon=True).start()
        self.runner.start()

    def stop(self) -> None:
        self._stop.set()
        self.runner.stop()
        self.lanes.close()
        self.store.close()

    @asynccontextmanager
    async def reading(
        self, request: Request, kind: type[Options], limit: str = "max_fit_bytes"
    ) -> AsyncIterator[Submission]:
        """Take a place among the pending requests, and read the body within the named limit."""
        with self.lanes.place(), Body(request.scope, request.receive, self.settings, limit) as body:
            yield await body.read(kind)

    async def read_options(self, request: Request, kind: type[Options]) -> dict[str, Any]:
        """The options of a request that has no table, from its JSON body and its query."""
        async with self.reading(request, kind, "max_predict_bytes") as sent:
            return await asyncio.to_thread(sent.options, kind)

    def job(self, job: str) -> dict[str, Any]:
        """A job. Whoever hears that it is done can at once predict with its version here."""
        found = self.store.jobs.get(job)
        if found["status"] == "done":
            self.catalog.try_refresh()
        return found

    async def predict(
        self, request: Request, parse: Callable[[Submission], Parsed[Answer]]
    ) -> Response:
        """Read rows, score them in the cheapest lane, and count them."""
        async with self.reading(request, PredictOptions, "max_predict_bytes") as sent:
            answer = await self.lanes.run(parse, sent)
        if answer.scored:
            model, counts = answer.scored
            self.metrics.count_rows(model, counts)
            request.scope["state"]["log"].update(model=model, rows=counts.rows)
        return answer.response()


def state_of(request: Request) -> State:
    """The state that the application's lifespan left on the request."""
    return request.scope["state"]["tailwise"]
