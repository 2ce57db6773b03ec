"""The running parts of one server process."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from typing import Any

import pyarrow
from starlette.requests import Request
from starlette.responses import Response

from tailwise.contract.table_options import Options
from tailwise.monitoring import LiveDrift, Recorder, Served, Shadow
from tailwise.runtime import warm_up
from tailwise.system.settings import Settings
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
        self.recorder = Recorder(self.store, metrics.count_dropped)
        self.shadow = Shadow(settings, self.catalog, self.recorder)
        self.drift = LiveDrift(self.store.traffic, self.catalog)
        self._stop = threading.Event()

    def start(self) -> None:
        pyarrow.set_cpu_count(min(pyarrow.cpu_count(), self.settings.threads))
        warm_up()
        self.catalog.refresh()
        threading.Thread(target=self.catalog.follow, args=[self._stop], daemon=True).start()
        for part in (self.runner, self.recorder, self.shadow):
            part.start()
        threading.Thread(target=_stop_with_supervisor, daemon=True).start()

    def stop(self) -> None:
        self._stop.set()
        self.runner.stop()
        self.lanes.close()
        self.shadow.stop()
        self.recorder.stop()
        self.store.close()

    def body_of(self, request: Request) -> Body:
        """The context in which to read a request, and to use what was read."""
        return Body(request, self.settings, self.lanes)

    def job(self, job: str) -> dict[str, Any]:
        """A job. If it is done, the catalog is refreshed, so that its version predicts at once."""
        found = self.store.jobs.get(job)
        if found["status"] == "done":
            self.catalog.refresh()
        return found

    async def predict(
        self, request: Request, kind: type[Options], parse: Callable[[Submission], Parsed[Answer]]
    ) -> Response:
        """Read rows, score them in the cheapest lane, and count them."""
        with self.body_of(request) as body:
            sent = await body.read(kind, "max_predict_bytes")
            answer = await self.lanes.run(parse, sent, request.receive)
            if (served := answer.served) and served.records:
                await self._pass_to_shadow(served, sent)
        if served:
            model, version, counts = served.model, served.version, served.counts
            self.metrics.count_rows(model, version, counts)
            self.recorder.add(served)
            request.scope["state"]["log"].update(model=model, version=version, rows=counts.rows)
        request.scope["state"]["log"].update(answer.logged or ())
        return answer.response()

    async def _pass_to_shadow(self, served: Served, sent: Submission) -> None:
        if version := self.catalog.shadow_of(served.model, served.version):
            body = sent.body
            body = body if isinstance(body, bytes) else await asyncio.to_thread(sent.content)
            self.shadow.add(served, version, sent, body)


def _stop_with_supervisor() -> None:
    """Stop this worker when its parent process dies, or else the worker would keep the port."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os.kill(os.getpid(), signal.SIGTERM)


def state_of(request: Request) -> State:
    """The state that the application's lifespan left on the request."""
    return request.scope["state"]["tailwise"]
