"""A real server on loopback, for tests and benchmarks."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tailwise import Client

QUICK = {
    "method": "angular",
    "extreme": {"name": "forest", "n_estimators": 10},
    "bulk": {"name": "forest", "n_estimators": 10},
}
# A fit that takes more time and memory than a small limit allows.
SLOW = QUICK | {"bulk": {"name": "forest", "n_estimators": 2000}}
COLUMNS = ["a", "b", "c"]


def sample(n=400, seed=0):
    """Heavy-tailed rows, labelled by which of the first two columns is larger."""
    rng = np.random.default_rng(seed)
    X = (1 + rng.pareto(1.5, (n, 3))).round(4)
    return X, (X[:, 0] * rng.lognormal(0, 0.5, n) > X[:, 1]).astype(int)


def fit_body(model, n=400, draw=0, **options):
    X, y = sample(n, draw)
    table = {"columns": COLUMNS, "rows": X.tolist(), "labels": y.tolist()}
    return table | QUICK | {"model": model} | options


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def clean_environment(**settings):
    """This process's environment, with only the given TAILWISE_* settings."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("TAILWISE_")}
    return inherited | {f"TAILWISE_{name.upper()}": str(value) for name, value in settings.items()}


def unprivileged():
    """A command prefix under which files' modes bind, as they do for any user but root."""
    if os.geteuid() != 0:
        return []
    if not shutil.which("setpriv"):
        pytest.skip("root can read any file, unless it is run under setpriv")
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]


def post_head(path, length, *headers):
    """The start of a POST, up to its body."""
    lines = [f"POST {path} HTTP/1.1", "host: localhost", *headers]
    lines += [] if length is None else [f"content-length: {length}"]
    return "\r\n".join([*lines, "", ""]).encode()


def samples(server, name, **labels):
    """The samples of a metric that have these labels."""
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    found = (each for family in families for each in family.samples)
    return [s for s in found if s.name == name and labels.items() <= s.labels.items()]


def metric(server, name, **labels):
    return sum(each.value for each in samples(server, name, **labels))


def eventually(condition, seconds=60):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.02)
    return value


class Server:
    """``tailwise serve`` with its store and log in ``folder``. Keywords are its settings.

    ``wrapper`` is a command to run it under.
    """

    fork = None  # a quicker way to start one that has no flags or wrapper, which the tests set

    def __init__(self, folder, *flags, wrapper=(), **settings):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True, parents=True)
        self.store = settings.setdefault("store", self.folder / "store")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120)
        self.api = Client(self.url)
        self._python = [*wrapper, sys.executable, "-m", "tailwise"]
        self._arguments = ["serve", *flags, "--port", str(self.port)]
        self._fork = None if flags or wrapper else self.fork
        self._environment = clean_environment(**settings) | {"TMPDIR": str(self.folder)}

    def start(self):
        (path := self.folder / "server.log").touch()
        if self._fork:
            self.process = self._fork(self._arguments, self._environment, path)
        else:
            command = [*self._python, *self._arguments]
            with path.open("a") as log:
                self.process = psutil.Popen(
                    command, env=self._environment, stdout=log, stderr=subprocess.STDOUT
                )
        eventually(self._is_ready, 180)
        return self

    def stop(self, how=signal.SIGTERM):
        """Signal the server, and return those of its children that outlive it."""
        if self.process.poll() is not None:
            return []
        children = self.process.children(recursive=True)
        self.process.send_signal(how)
        self.process.wait(60)
        deadline = time.monotonic() + 5
        while (left := list(filter(is_alive, children))) and time.monotonic() < deadline:
            time.sleep(0.02)
        for child in left:
            child.kill()
        return left

    @contextmanager
    def fits_paused(self):
        """Suspend the process that fits, so that a job which starts stays running until the end."""
        self.fit("warm-up")  # so that there is one
        self.http.delete("/models/warm-up?force=true").raise_for_status()
        children = self.process.children()
        for child in children:
            child.suspend()
        try:
            yield
        finally:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.resume()

    def send(self, request):
        """A new connection, on which these bytes have been sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        connection.sendall(request)
        return connection

    def log(self):
        return (self.folder / "server.log").read_text()

    def records(self):
        return [json.loads(line) for line in self.log().splitlines()]

    def fit(self, model, **options):
        response = self.http.post("/fit", json=fit_body(model, **options))
        assert response.is_success, response.text
        return response.json()

    def predict(self, model, rows, **options):
        response = self.http.post("/predict", json={"model": model, "rows": rows} | options)
        assert response.is_success, response.text
        return response.json()

    def _is_ready(self):
        assert self.process.poll() is None, self.log()
        with suppress(httpx.TransportError):
            return self.http.get("/ready").is_success

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.http.close()
        self.api.close()
        self.stop()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
