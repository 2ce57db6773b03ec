"""Two replicas under load, while one is killed and the database crashes and restarts.

Needs PostgreSQL, SeaweedFS and HAProxy, which runs with the compose profile's configuration.
"""

import os
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from benchmarks._report import Targets, table
from tests.engines import S3, Engine, Postgres, environment
from tests.serving import Server, eventually, fit_body, sample

PHASE_SECONDS = 6
ROWS = sample(10)[0].tolist()


class Proxy(Engine):
    def __init__(self, replicas):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        self._places = {f"REPLICA_{n}": f"127.0.0.1:{r.port}" for n, r in enumerate(replicas, 1)}

    def start(self):
        config = Path(__file__).parents[1] / "deploy/haproxy.cfg"
        places = self._places | {"LISTEN": f"127.0.0.1:{self.port}"}
        self.process = self._spawn(["haproxy", "-db", "-f", config], env=os.environ | places)
        self._await(self._answers)

    def _answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/ready").is_success


class Load:
    """Clients that never retry, and note all that was acknowledged."""

    def __init__(self, url, files):
        self.phase, self.counts = "both replicas", Counter()
        self.uploads, self.jobs = [], []
        self.stop = threading.Event()
        self._url, self._files = url, files

    def predict(self):
        self._repeat("predict", 0, lambda n: ("/predict", {"json": {"model": "m", "rows": ROWS}}))

    def upload(self):
        def request(n):
            return "/models/uploaded/versions", {"content": self._files[n % 2]}

        sent = self._repeat("write", 0.1, request)
        self.uploads += [(reply["version"], self._files[n % 2]) for n, reply in sent]

    def fit(self):
        sent = self._repeat("write", 1, lambda n: ("/fit", {"json": fit_body("fit", wait=False)}))
        self.jobs += [reply["job"] for _, reply in sent]

    def _repeat(self, kind, pause, request):
        acknowledged, n = [], 0
        with httpx.Client(base_url=self._url, timeout=60) as http:
            while not self.stop.wait(pause):
                (path, body), phase, n = request(n + 1), self.phase, n + 1
                try:
                    reply = http.post(path, **body)
                except httpx.TransportError:
                    reply = httpx.Response(502)
                self.counts[phase, kind, reply.is_success] += 1
                if reply.is_success and kind == "write":
                    acknowledged.append((n, reply.json()))
        return acknowledged


def disturb(load, victim, database):
    def phase(name):
        load.phase = name
        time.sleep(PHASE_SECONDS)

    phase("both replicas")
    load.phase = "one killed"
    victim.stop(signal.SIGKILL)
    phase("one killed")
    load.phase = "database down"
    with database.refusing():
        phase("database down")
    phase("database back")


def main():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database, store = stack.enter_context(Postgres()), stack.enter_context(S3())
        stack.enter_context(environment(store.environment))
        shared = {"store": store.new_store(), "database_url": database.new_database()}
        victim, survivor = (stack.enter_context(Server(folder / n, **shared)) for n in "ab")
        proxy, api = stack.enter_context(Proxy([victim, survivor])), survivor.api
        store.await_writes()
        files = [api.models.download("m", victim.fit("m", seed=s)["version"]) for s in (1, 2)]

        load = Load(proxy.url, files)
        with ThreadPoolExecutor() as pool:
            clients = [pool.submit(c) for c in (load.predict, load.upload, load.upload, load.fit)]
            try:
                disturb(load, victim, database)
            finally:
                load.stop.set()
        for client in clients:
            client.result()

        eventually(lambda: all(job.status not in ("queued", "running") for job in api.jobs.list()))
        made = {job.job: job.version for job in api.jobs.list() if job.model == "fit"}
        fitted = {version.version for version in api.models.get("fit").versions}
        lost = sum(made.get(job) not in fitted for job in load.jobs)
        for version, content in load.uploads:
            lost += (
                survivor.http.get(f"/models/uploaded/versions/{version}/file").content != content
            )

    phases = dict.fromkeys(phase for phase, _, _ in load.counts)
    cells = [(kind, ok) for kind in ("predict", "write") for ok in (True, False)]
    table(
        ["phase", "predictions", "failed", "writes", "refused or cut off"],
        ([phase, *(load.counts[phase, *cell] for cell in cells)] for phase in phases),
    )
    targets = Targets()
    targets.at_most(f"lost, of {len(load.uploads)} uploads and {len(load.jobs)} fits", lost, 0)
    targets.at_most("versions that are no job's own", len(fitted - set(made.values())), 0)
    targets.show()


if __name__ == "__main__":
    main()
