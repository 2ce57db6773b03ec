"""The running parts of one server process."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.types import Receive, Scope

from tailwise._options import PredictOptions
from tailwise._settings import Settings
from tailwise._table_options import Options
from tailwise.runtime import warm_up
from tailwise.usecases import Catalog, Context, Runner, Store, Submission

from ._answers import Answer
from ._body import Body
from ._lanes import Lanes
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
        self, scope: Scope, receive: Receive, kind: type[Options], limit: str = "max_fit_bytes"
    ) -> AsyncIterator[Submission]:
        """Take a place among the pending requests, and read the body within the named limit."""
        with self.lanes.place(), Body(scope, receive, self.settings, limit) as body:
            yield await body.read(kind)

    async def read_options(self, request: Request, kind: type[Options]) -> dict[str, Any]:
        """The options of a request that has no table, from its JSON body and its query."""
        async with self.reading(request.scope, request.receive, kind, "max_predict_bytes") as sent:
            return await asyncio.to_thread(sent.options)

    def job(self, job: str) -> dict[str, Any]:
        """A job. Whoever hears that it is done can at once predict with its version here."""
        found = self.store.jobs.get(job)
        if found["status"] == "done":
            self.catalog.try_refresh()
        return found

    async def predict(
        self, work: Callable[[Submission, Context], Answer], scope: Scope, receive: Receive
    ) -> Answer:
        """Read rows, score them in the cheapest lane, and count them."""
        async with self.reading(scope, receive, PredictOptions, "max_predict_bytes") as submission:
            answer = await self.lanes.run(partial(work, submission), submission)
        if answer.scored:
            self.metrics.count_rows(*answer.scored)
        return answer


def state_of(request: Request) -> State:
    """The state that the application's lifespan left on the request."""
    return request.state.tailwise
