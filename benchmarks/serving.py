"""tailwise beside MLServer and plain FastAPI, over HTTP: python -m benchmarks.serving

The section named has rows as applications send them, and needs the design tables, as --data FOLDER.
It needs wrk. The first run installs the peers under benchmarks/.peers/. Every server has one
worker and listens on loopback. In the section unnamed, each must give the same answers.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import sklearn
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from benchmarks import _motor
from benchmarks._peers import peer_bin
from benchmarks._plain_model import RoutedForests
from benchmarks._release import fit_release
from benchmarks._report import Targets, run, table
from benchmarks._wrk import Load, wrk
from tailwise import TailClassifier, save, simulate_logistic
from tailwise.inputs.payload import as_payload
from tests.serving import Server, eventually, free_port

ROOT = Path(__file__).parents[1]
SECONDS = 5
ROUNDS = 3
ARROW = "application/vnd.apache.arrow.stream"
SAME_LIBRARIES = (f"scikit-learn=={sklearn.__version__}", f"numpy=={np.__version__}")

TRAIN = simulate_logistic(10_000, d=10)
NEW = simulate_logistic(20_000, d=10, seed=1)[0]
SINGLES, THOUSANDS = np.split(NEW[:2000], 2000), np.split(NEW, 20)


def as_rows(X: np.ndarray) -> bytes:
    return json.dumps({"rows": X.tolist()}).encode()


def as_tensor(X: np.ndarray) -> bytes:
    tensor = {"name": "rows", "shape": X.shape, "datatype": "FP64", "data": X.ravel().tolist()}
    return json.dumps({"inputs": [tensor]}).encode()


def as_arrow(X: np.ndarray) -> Any:
    return as_payload({f"x{j}": column for j, column in enumerate(X.T)})


def probabilities(response: httpx.Response) -> Any:
    if response.headers["content-type"] == ARROW:
        return pa.ipc.open_stream(response.content).read_all()["probability"]
    reply = response.json()
    return reply["outputs"][0]["data"] if "outputs" in reply else reply["probability"]


@contextmanager
def running(command: list[Any], folder: Path, ready: str) -> Iterator[None]:
    """A peer's server, from when it is ready."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with (folder / "peers.log").open("a") as log, httpx.Client() as http:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)

        def is_ready() -> bool:
            assert process.poll() is None, (folder / "peers.log").read_text()
            with suppress(httpx.TransportError):
                return http.get(ready).is_success
            return False

        try:
            eventually(is_ready, 180)
            yield
        finally:
            process.terminate()
            process.wait(60)


@contextmanager
def plain_fastapi(folder: Path, name: str = "fastapi", *others: str) -> Iterator[str]:
    uvicorn = peer_bin(name, "fastapi", "uvicorn[standard]", *SAME_LIBRARIES, *others) / "uvicorn"
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [uvicorn, "benchmarks._plain_server:app", f"--port={port}", "--no-access-log"]
    with running(command, folder, f"{url}/ready"):
        yield url


@contextmanager
def mlserver(folder: Path) -> Iterator[str]:
    packages = ("mlserver==1.7.1", "mlserver-sklearn==1.7.1", "uvloop==0.21.0", *SAME_LIBRARIES)
    ports = {f"{kind}_port": free_port() for kind in ("http", "grpc", "metrics")}
    model = {
        "name": "angular",
        "implementation": "mlserver_sklearn.SKLearnModel",
        "parameters": {"uri": "model.joblib"},
        "max_batch_size": 16,
        "max_batch_time": 0.005,
    }
    (folder / "settings.json").write_text(json.dumps({"host": "127.0.0.1", "debug": False} | ports))
    (folder / "model-settings.json").write_text(json.dumps(model))
    url = f"http://127.0.0.1:{ports['http_port']}/v2/models/angular"
    with running(
        [peer_bin("mlserver", *packages) / "mlserver", "start", "."], folder, f"{url}/ready"
    ):
        yield f"{url}/infer"


def checked(url: str, encode: Callable[..., bytes], model: TailClassifier, kind: str) -> None:
    for X in (SINGLES[0], THOUSANDS[1]):
        response = httpx.post(url, content=encode(X), headers={"content-type": kind})
        expected = model.predict_proba(X)[:, 1]
        assert_allclose(probabilities(response.raise_for_status()), expected, rtol=0, atol=1e-6)


def medians(cases: dict[Any, Callable[[], Load]]) -> dict[Any, Load]:
    """Run the cases in turn, several times, so that a slow spell of the machine hits them all."""
    rounds = [{name: case() for name, case in cases.items()} for _ in range(ROUNDS)]
    return {name: Load(*np.median([loads[name] for loads in rounds], axis=0)) for name in cases}


def named(targets: Targets, folder: Path) -> None:
    """Default models of motor policies, beside a scikit-learn pipeline that boosts trees."""
    training, _ = _motor.policies(folder)
    encoder = TargetEncoder(), ["coverage", "sex", "fuel", "use", "postcode"]
    pipeline = make_pipeline(
        make_column_transformer(encoder, remainder="passthrough"), HistGradientBoostingClassifier()
    ).fit(training.drop(columns=[*_motor.TARGETS.values()]), training["claimed"])
    with _motor.serving(folder) as (server, rows):
        joblib.dump(pipeline, server.folder / "model.joblib")
        with plain_fastapi(server.folder, "fastapi-pandas", f"pandas=={pd.__version__}") as plain:
            urls = {"empty route": f"{plain}/empty", "FastAPI and scikit-learn": f"{plain}/named"}
            urls |= {task: f"{server.url}/predict?model={task}" for task in _motor.TARGETS}
            cases = {
                (name, size): partial(wrk, url, _motor.bodies(rows, size, n), connections, SECONDS)
                for size, n, connections in ((1, 5000, 16), (1000, 20, 2))
                for name, url in urls.items()
            }
            del cases["empty route", 1000]
            loads = medians(cases)
    show_loads(loads)
    for task, bound in zip(_motor.TARGETS, (0.45, 0.4), strict=True):
        ratio = loads[task, 1].rate / loads["empty route", 1].rate
        targets.at_least(f"one named row, {task}: rate over an empty route's", ratio, bound)


def show_loads(loads: dict[tuple[str, int], Load]) -> None:
    table(
        ["", "1 row, a second", "p99, ms", "1,000 rows, a second", "p99, ms"],
        [
            (name, *loads.get((name, 1), ("", "")), *loads.get((name, 1000), ("", "")))
            for name in dict.fromkeys(name for name, _ in loads)
        ],
    )


def throughput(server: Server, models: dict[str, TailClassifier], targets: Targets) -> None:
    with plain_fastapi(server.folder) as plain, mlserver(server.folder) as peer:
        ours = f"{server.url}/predict?model="
        routes = {
            "FastAPI and scikit-learn": (f"{plain}/predict", as_rows, "angular"),
            "MLServer": (peer, as_tensor, "angular"),
            "angular": (f"{ours}angular", as_rows, "angular"),
            "auto": (f"{ours}auto", as_rows, "auto"),
            "release": (f"{ours}release", as_rows, "release"),
            "angular, Arrow": (f"{ours}angular&format=arrow", as_arrow, "angular"),
        }
        cases = {
            ("empty route", 1): partial(wrk, f"{plain}/empty", [as_rows(NEW[:1])], 16, SECONDS)
        }
        for name, (url, encode, model) in routes.items():
            kind = ARROW if encode is as_arrow else "application/json"
            checked(url, encode, models[model], kind)
            for batches, connections in ((SINGLES, 16), (THOUSANDS, 2))[kind == ARROW :]:
                bodies = list(map(encode, batches))
                cases[name, len(batches[0])] = partial(wrk, url, bodies, connections, SECONDS, kind)
        loads = medians(cases)

    show_loads(loads)
    for name, other, rows, bound in (
        ("angular", "MLServer", 1, 5),
        ("angular", "empty route", 1, 0.4),
        ("angular", "MLServer", 1000, 4),
        ("angular, Arrow", "angular", 1000, 1),
        ("auto", "angular", 1, 0.6),
        ("auto", "angular", 1000, 0.6),
        ("auto", "release", 1, 0.9),
        ("auto", "release", 1000, 0.9),
    ):
        ratio = loads[name, rows].rate / loads[other, rows].rate
        targets.at_least(f"rate of {name} over {other}, batch of {rows:,}", ratio, bound)
    ratio = loads["angular", 1].p99 / loads["MLServer", 1].p99
    targets.at_most("p99 of angular over MLServer, batch of 1", ratio, 0.1)


def under_strain(server: Server, targets: Targets) -> None:
    """The latency of single rows while the same server does heavy work."""
    url, bodies = f"{server.url}/predict?model=angular", list(map(as_rows, SINGLES))
    large = as_rows(np.tile(NEW, (10, 1)))
    training = json.dumps({"rows": TRAIN[0].tolist(), "labels": TRAIN[1].tolist()})
    strains = {
        "quiet": partial(time.sleep, 0.1),
        "a fit": lambda: server.http.post("/fit?model=refit", content=training).raise_for_status(),
        "a batch of 200,000": lambda: server.http.post(url, content=large).raise_for_status(),
    }

    def load_during(strain: Callable[[], Any]) -> Load:
        done = threading.Event()

        def repeat() -> None:
            while not done.is_set():
                strain()

        (thread := threading.Thread(target=repeat)).start()
        try:
            load = wrk(url, bodies, 16, SECONDS)
            assert thread.is_alive()
            return load
        finally:
            done.set()
            thread.join()

    loads = medians({name: partial(load_during, strain) for name, strain in strains.items()})
    table(["during", "1 row, a second", "p99, ms"], [(name, *loads[name]) for name in strains])
    for name in list(strains)[1:]:
        targets.at_most(f"p99 during {name} over quiet", loads[name].p99 / loads["quiet"].p99, 5)


def start_up(server: Server, targets: Targets) -> None:
    def until_ready(starting: Any) -> float:
        start = time.perf_counter()
        with starting():
            return time.perf_counter() - start

    def restarted() -> Any:
        return Server(server.folder)

    def first_request() -> float:
        with restarted() as fresh:
            return timed(partial(fresh.predict, "angular", NEW[:1].tolist()))

    def python(*arguments: Any) -> Callable[[], float]:
        command = [sys.executable, *arguments]
        return partial(timed, partial(subprocess.run, command, check=True, capture_output=True))

    cases = {
        "tailwise serve, to ready": partial(until_ready, restarted),
        "FastAPI and scikit-learn, to ready": partial(
            until_ready, partial(plain_fastapi, server.folder)
        ),
        "the first request": first_request,
        "import httpx": python("-c", "import httpx"),
        "from tailwise import Client": python("-c", "from tailwise import Client"),
        "tailwise --help": python("-m", "tailwise", "--help"),
    }
    rounds = [{name: case() for name, case in cases.items()} for _ in range(5)]
    seconds = {name: statistics.median(times[name] for times in rounds) for name in cases}
    table(["", "seconds"], seconds.items())
    ours, theirs, _, httpx_alone, *_ = seconds.values()
    targets.at_most("start to ready over FastAPI and scikit-learn", ours / theirs, 1)
    for name in list(cases)[-2:]:
        targets.at_most(f"`{name}` over `import httpx`", seconds[name] / httpx_alone, 3)


def timed(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def unnamed(targets: Targets) -> None:
    """Ten simulated columns, and one model in every server."""
    models = {method: TailClassifier(method).fit(*TRAIN) for method in ("angular", "auto")}
    models["release"] = fit_release(*TRAIN)
    forests = [
        blend[0].scorer.estimator
        for blend in (
            models["angular"]._model.predictor.extreme,
            models["angular"]._model.predictor.bulk,
        )
    ]
    with tempfile.TemporaryDirectory() as folder:
        plain = RoutedForests(np.sort(TRAIN[0].T), models["angular"].threshold_, *forests)
        joblib.dump(plain, Path(folder, "model.joblib"))
        with Server(folder) as server:
            for name, model in models.items():
                save(model, path := Path(folder, name))
                server.api.models.upload(name, path)
            throughput(server, models, targets)
            under_strain(server, targets)
            for name in ("auto", "release", "refit"):
                server.api.models.delete(name, force=True)
        start_up(server, targets)


if __name__ == "__main__":
    run([named, unnamed], [named])
