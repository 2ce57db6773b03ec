"""A request is parsed once and run once, and its options mean the same wherever they stand."""

import asyncio
import gzip
import threading
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from tailwise import TailClassifier, save
from tailwise.contract.options import PredictOptions
from tailwise.contract.outputs import OUTPUTS
from tailwise.service._lanes import Lanes, Parsed
from tailwise.system.settings import Settings
from tailwise.usecases import Submission
from tests.serving import QUICK, fit_body, sample
from tests.tables.helpers import as_arrow

SMALL = pa.table({"a": np.arange(1000.0)})
MODEL = SimpleNamespace(predictor=SimpleNamespace(n_features=10))
BODIES = {
    "one row": (b'{"rows": [[1]]}', [[1]], "loop"),
    "more rows": (b'{"rows": []}'.ljust(5000), [[1]] * 1000, "thread"),
    "sparse objects": (b'{"rows": []}'.ljust(5000), [{str(j): 1} for j in range(1000)], "process"),
    "csv": (b"a\n" + b"1\n" * 1000, None, "thread"),
    "seconds of work": (b"a\n" + b"1\n" * 30_000, None, "process"),
    "short lines": (b"a\n" + b"1\r" * 100_000, None, "process"),
    "gzip": (gzip.compress(b"a\n1\n"), None, "process"),
    "arrow": (as_arrow(SMALL), None, "thread"),
    "zstd": (as_arrow(SMALL, compression="zstd"), None, "process"),
    "lz4": (as_arrow(SMALL, compression="lz4"), None, "process"),
    "nulls": (as_arrow(pa.table({"a": pa.nulls(10**7)})), None, "process"),
    "repeats": (
        as_arrow(pa.table({"a": pa.array(["x" * 9000] * 1000).dictionary_encode()})),
        None,
        "process",
    ),
}


@pytest.mark.parametrize(("body", "rows", "lane"), BODIES.values(), ids=BODIES)
def test_the_lane_is_chosen_before_the_work_starts(body, rows, lane):
    assert steps_of(body, rows) == ["parse", lane]


@pytest.mark.parametrize(
    ("n_rows", "n_layers", "lane"),
    [(1, 5, "loop"), (1, 100, "thread"), (1000, 1000, "process"), (9000, 20, "process")],
)
def test_layers_count_toward_the_lane(n_rows, n_layers, lane):
    body = b'{"rows": [%s]}' % b",".join([b"[1, 2, 3]"] * n_rows)
    assert steps_of(body, n_rows, mean=True, layers=[[0, 1]] * n_layers) == ["parse", lane]


def steps_of(body, rows, **asked):
    held = SimpleNamespace(model=MODEL, row_seconds=1e-4)
    catalog = SimpleNamespace(find=None, hold=lambda *_: held, peek=lambda *_: MODEL)
    lanes = Lanes(Settings(), catalog)
    steps = []

    def work(context):
        is_loop = threading.current_thread() is threading.main_thread()
        steps.append("process" if context is None else "loop" if is_loop else "thread")
        return "done"

    def parse(sent):
        steps.append("parse")
        return Parsed(work, rows or body, ("m", None), PredictOptions(**asked))

    lanes.run_apart = lambda work, *_: asyncio.to_thread(work, None)
    assert asyncio.run(lanes.run(parse, Submission(body, {}), None)) == "done"
    lanes.close()
    return steps


def test_rows_that_make_no_table_make_no_job(server, name):
    body = {"model": name, "rows": [[1, 2], [3]], "labels": [0, 1], "wait": False}
    assert server.http.post("/fit", json=body).json()["code"] == "ragged_rows"
    assert name not in [job.model for job in server.api.jobs.list()]


def test_a_job_holds_its_json_rows_parsed(server, name):
    with server.fits_paused():
        job = server.fit(name, wait=False)["job"]
        table = pa.ipc.open_stream((server.store / "jobs" / job).read_bytes()).read_all()
    assert table["b"].to_pylist() == sample()[0][:, 1].tolist()
    assert server.api.jobs.wait(job).card.n_rows == 400


@pytest.mark.parametrize(
    ("query", "body", "status"),
    [
        ("cutoff=0.50", {"cutoff": 0.5}, 200),
        ("cutoff=.5&version=01&explain=1", {"cutoff": 0.5, "version": 1, "explain": True}, 200),
        ("cutoff=0.51", {"cutoff": 0.5}, 422),
        ("explain=no", {"explain": True}, 422),
    ],
)
def test_an_option_given_twice_is_compared_by_its_value(server, query, body, status):
    response = server.http.post(f"/predict?model=sample&{query}", json={"rows": [[1, 2, 3]]} | body)
    assert response.status_code == status
    assert ("twice" in response.text) == (status == 422)


def test_a_count_and_a_share_are_different_values_of_k(server, name):
    assert "twice" in server.http.post("/fit?k=1", json=fit_body(name, k=1.0)).json()["error"]


def test_every_format_has_the_declared_outputs(server):
    body = {"model": "sample", "rows": [[1, 2, 3]], "explain": True, "reasons": True}
    tensors = server.http.get("/v2/models/sample").json()["outputs"]
    others = ("probabilities", "score", "p_value", "quantile_values", "exceedance")
    others += ("mean", "layer_costs", "shortfall_values", "forecast_time")
    binary = [name for name in OUTPUTS if name not in others]
    assert [tensor["name"] for tensor in tensors] == binary
    assert server.http.post("/predict", json=body).json().keys() >= set(binary)
    header = server.http.post("/predict?format=csv", json=body).text.splitlines()[0].split(",")
    wide = ("angle", "contributions")
    narrow = [name for name in binary if name not in wide]
    assert header == narrow + [f"{name}_{column}" for name in wide for column in "abc"]


@pytest.mark.parametrize(
    ("learner", "reused", "lost"),
    [
        (
            RandomForestClassifier(7, max_depth=3),
            {"name": "forest", "n_estimators": 7, "max_depth": 3},
            None,
        ),
        (
            RandomForestClassifier(7, criterion="entropy", max_features=1),
            {"name": "forest", "n_estimators": 7},
            "criterion=entropy, max_features=1",
        ),
        ({"name": "knn", "weights": "distance"}, "knn", "weights=distance"),
        (ExtraTreesClassifier(5), "forest", "ExtraTreesClassifier"),
        (LogisticRegression(), "margin", "LogisticRegression"),
    ],
    ids=str,
)
def test_like_reuses_a_learner_from_python_or_says_what_it_cannot(
    server, name, tmp_path, learner, reused, lost
):
    X, y = sample()
    save(TailClassifier(**QUICK | {"bulk": learner}).fit(X, y), tmp_path / "model")
    server.api.models.upload(name, tmp_path / "model")
    card = server.api.fit(X, y, model=name, like="live")
    assert card.options["bulk"] == reused
    notes = [text for text in card.warnings if "`like`" in text]
    assert [lost in text for text in notes] == [True] * bool(lost)
