"""Keys, limits and the log, on one server with keys and small limits."""

import gzip
import subprocess
import sys

import pytest

from tailwise import TailClassifier, save
from tests.serving import (
    COLUMNS,
    QUICK,
    Server,
    clean_environment,
    eventually,
    fit_body,
    post_head,
    sample,
)

FULL, READ = ({"authorization": f"Bearer {key}"} for key in ("second-full-key", "a-read-key"))
ROW = {"model": "sample", "rows": [[123.456789, 2, 3]]}


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("strict"),
        api_keys="first-full-key, second-full-key",
        read_keys="a-read-key",
        auto_promote=False,
        max_predict_bytes=10_000,
        max_unpacked_bytes=3_000_000,
        max_columns=10,
        max_trees=20,
        max_pending_requests=2,
        max_queued_jobs=2,
        cache_bytes=1,
    ) as running:
        running.http.headers.update(FULL)
        running.fit("sample", promote=True)
        yield running


@pytest.mark.parametrize(
    ("method", "path", "key", "status"),
    [
        ("GET", "/health", "", 200),
        ("GET", "/v2/health/ready", "", 200),
        ("GET", "/openapi.json", "", 200),
        ("GET", "/metrics", "", 401),
        ("GET", "/models", "Bearer wrong", 401),
        ("GET", "/models", "Bearer", 401),
        ("POST", "/predict", "a-read-key", 401),
        ("POST", "/predict", "bearer a-read-key", 200),
        ("GET", "/models/sample/versions/1/file", "Bearer a-read-key", 403),
        ("GET", "/models/sample/versions/1/file/", "Bearer a-read-key", 403),
        ("GET", "/models/sample/versions/1/%66ile", "Bearer a-read-key", 403),
        ("GET", "/models/sample/versions/1/columns", "Bearer a-read-key", 200),
        ("GET", "/models/sample/versions/1/file", "Bearer first-full-key", 200),
        ("POST", "/fit", "Bearer a-read-key", 403),
        ("POST", "/models/predict/promote", "Bearer a-read-key", 403),
        ("POST", "/models/sample/versions", "Bearer a-read-key", 403),
        ("DELETE", "/models/sample", "Bearer a-read-key", 403),
        ("DELETE", "/jobs/any", "Bearer a-read-key", 403),
        ("DELETE", "/jobs/any", "Bearer first-full-key", 404),
    ],
)
def test_who_may_call_what(strict, method, path, key, status):
    response = strict.http.request(method, path, json=ROW, headers={"authorization": key})
    assert response.status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://elsewhere.example"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://localhost:1"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"host": "rebound.example", "origin": "http://rebound.example"}, 403),
        ({"host": "localhost:80", "origin": "http://localhost:80"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "tailwise:8000"}, 200),
        ({"origin": "http://localhost:1", "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "http://tools.internal", "x-forwarded-host": "tools.internal, inner"}, 200),
        ({"origin": "http://other.internal", "x-forwarded-host": "tools.internal"}, 403),
        ({"origin": "http://rebound.example", "sec-fetch-site": "same-origin"}, 403),
        ({"origin": "http://rebound.example", "x-forwarded-host": "rebound.example"}, 403),
    ],
)
def test_another_site_cannot_use_a_keyless_server(server, headers, status):
    assert server.http.post("/predict", json=ROW, headers=headers).status_code == status


def test_it_refuses_to_listen_widely_with_no_keys(tmp_path):
    command = [sys.executable, "-m", "tailwise", "serve", "--host", "0.0.0.0", "--port", "0"]
    environment = clean_environment(store=tmp_path)
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert "--no-auth" in ended.stderr


def test_auto_promote_is_the_default_of_promote(strict):
    assert strict.fit("sample", seed=1)["version"] == 2
    assert strict.predict(**ROW)["version"] == 1


def test_a_cache_with_no_room_still_serves_each_model(strict):
    strict.fit("other", promote=True, draw=2)
    rounds = [[strict.predict(m, ROW["rows"]) for m in ("sample", "other")] for _ in range(2)]
    assert rounds[0] == rounds[1]
    assert rounds[0][0]["radius"] != rounds[0][1]["radius"]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("/predict?model=sample", b"a,b,c\n" + b"1,2,3\n" * 2000),
        ("/predict?model=sample", iter([b"a,b,c\n", b"1,2,3\n" * 2000])),
        ("/predict?model=sample", gzip.compress(b"a,b,c\n" + b"1,2,3\n" * 600_000)),
        ("/inspect", b"a,b,c,d,e,f,g,h,i,j,k\n" + b"1,2,3,4,5,6,7,8,9,10,11\n"),
    ],
    ids=["declared", "chunked", "unpacked", "columns"],
)
def test_past_a_limit_comes_413(strict, path, content):
    assert strict.http.post(path, content=content).status_code == 413


@pytest.mark.parametrize(
    ("path", "content_type", "size", "limit"),
    [
        ("/predict", "application/json", 20_000, "MAX_PREDICT_BYTES"),
        ("/predict", "text/csv", 4_000_000, "MAX_UNPACKED_BYTES"),
        ("/loss-ratio", "text/plain", 20_000, "MAX_PREDICT_BYTES"),
        ("/v2/models/sample/infer", "text/plain", 20_000, "MAX_PREDICT_BYTES"),
    ],
)
def test_a_decoded_body_has_its_limit(strict, path, content_type, size, limit):
    headers = {"content-encoding": "gzip", "content-type": content_type}
    response = strict.http.post(path, content=gzip.compress(b" " * size), headers=headers)
    assert (response.status_code, limit in response.text) == (413, True)


def test_like_brings_no_learner_past_a_limit(strict, tmp_path):
    large = TailClassifier(**QUICK | {"bulk": {"name": "forest", "n_estimators": 21}})
    save(large.fit(*sample(), columns=COLUMNS), tmp_path / "model")
    strict.http.post(
        "/models/large/versions?promote=true", content=(tmp_path / "model").read_bytes()
    )
    body = {name: value for name, value in fit_body("large", like="live").items() if name != "bulk"}
    assert strict.http.post("/fit", json=body).json()["code"] == "learner_too_large"
    assert strict.http.post("/fit", json=body | {"bulk": "knn"}).status_code == 201


def test_a_full_queue_asks_for_patience(strict):
    with strict.fits_paused():
        jobs = [strict.fit("held", wait=False)["job"] for _ in range(2)]
        response = strict.http.post("/fit", json=fit_body("held"))
        for job in reversed(jobs):
            strict.http.delete(f"/jobs/{job}")
    assert (response.status_code, response.json()["code"]) == (429, "queue_full")
    assert response.headers["retry-after"].isdecimal()


def test_overload_is_503_and_passes(strict):
    head = post_head("/inspect", 2**22, "authorization: Bearer a-read-key")
    stalled = [strict.send(head + bytes(2**21)) for _ in range(2)]
    # Once on disk, each has its place, which no probe can now take.
    eventually(lambda: len(list(strict.folder.glob(".tailwise-*"))) == 2)
    eventually(lambda: strict.http.post("/predict", json=ROW).status_code == 503)
    assert "retry-after" in strict.http.post("/predict", json=ROW).headers
    assert strict.http.get("/health").is_success
    for connection in stalled:
        connection.close()
    eventually(lambda: strict.http.post("/predict", json=ROW).is_success)


def test_the_log_has_request_ids_but_no_rows_or_keys(strict):
    strict.http.post("/predict", json=ROW, headers=READ | {"x-request-id": "mine-1"})
    bad = strict.http.post("/predict?model=sample", json={"rows": [["confidential", 2, 3]]})
    theirs = bad.headers["x-request-id"]
    eventually(lambda: theirs in strict.log())

    by_id = {record.get("request_id"): record for record in strict.records()}
    assert (by_id["mine-1"]["route"], by_id["mine-1"]["status"]) == ("/predict", 200)
    assert by_id[theirs]["code"] == bad.json()["code"]
    assert "confidential" in bad.text
    for secret in ("confidential", "123.456789", "read-key", "full-key"):
        assert secret not in strict.log()
