"""Workers, restarts and signals."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.serving import SLOW, Server, eventually, fit_body, is_alive, metric, post_head, sample

ROWS = sample(20, seed=1)[0].tolist()


def status(server, job):
    return server.http.get(f"/jobs/{job}").json()["status"]


def test_two_workers_serve_every_promotion_and_count_together(tmp_path):
    with Server(tmp_path, "--workers", "2") as server:
        card = server.fit("m")
        stop, replies = threading.Event(), []

        def predict_until_stopped():
            # A new connection each time, so that both workers are reached.
            with httpx.Client(base_url=server.url, headers={"connection": "close"}) as http:
                while not stop.is_set():
                    replies.append(http.post("/predict", json={"model": "m", "rows": ROWS}))
                    assert http.post("/predict?model=m", content=b"[[1, 2").status_code == 422

        def all_serve(version):
            return [reply.json().get("version") for reply in replies[-40:]] == [version] * 40

        with ThreadPoolExecutor(2) as pool:
            loads = [pool.submit(predict_until_stopped) for _ in range(2)]
            try:
                server.fit("m", seed=1)
                for version in (1, 2, 1):
                    server.api.models.promote("m", version)
                    eventually(lambda version=version: all_serve(version))
            finally:
                stop.set()
        assert [load.result() for load in loads] == [None, None]
        assert {reply.status_code for reply in replies} == {200}
        by_version = {v: server.predict("m", ROWS, version=v) for v in (1, 2)}
        bodies = [*by_version.values(), *(reply.json() for reply in replies)]
        assert all(body == by_version[body["version"]] for body in bodies)

        extreme = sum(body["region"].count("extreme") for body in bodies)
        rows = len(ROWS) * len(bodies)
        assert metric(server, "tailwise_rows_total", model="m") == rows
        assert metric(server, "tailwise_extreme_share") == pytest.approx(extreme / rows)
        expected = metric(server, "tailwise_expected_extreme_share")
        assert expected == pytest.approx(card["expected_extreme_share"])
        answered = {"route": "/predict", "status": "200"}
        eventually(lambda: metric(server, "tailwise_requests_total", **answered) == len(bodies))
        assert server.stop() == []


def test_versions_and_accepted_jobs_survive_a_kill_and_a_restart(tmp_path):
    with Server(tmp_path, "--demo", job_lease_seconds=1) as server:
        before = server.predict("demo", [[1, 2, 3, 4], [900, 2, 3, 4]])
        assert before["region"] == ["bulk", "extreme"]
        with server.fits_paused():
            job = server.fit("m", wait=False)["job"]
            eventually(lambda: status(server, job) == "running")
            server.process.kill()
        server.process.wait()

        server.start()
        assert server.predict("demo", [[1, 2, 3, 4], [900, 2, 3, 4]]) == before
        assert server.api.jobs.wait(job, timeout=60).card.version == 1
        assert [len(model.versions) for model in server.api.models.list()] == [1, 1]

        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(server.http.post, "/fit", json=fit_body("m", n=20_000))
            eventually(lambda: len(server.api.jobs.list()) == 3)
            slow = server.fit("m", n=40_000, wait=False, **SLOW)["job"]
            assert server.stop() == []
        assert (waiting.result().status_code, server.process.returncode) == (201, 0)
        server.start()
        assert status(server, slow) in ("queued", "running")


@pytest.mark.parametrize(
    ("limit", "code"),
    [({"max_fit_seconds": 0.3}, "time_limit"), ({"max_memory_bytes": 60 * 2**20}, "memory_limit")],
)
def test_a_fit_is_stopped_at_its_limit(tmp_path, limit, code):
    with Server(tmp_path, **limit) as server:
        response = server.http.post("/fit", json=fit_body("m", n=40_000, **SLOW))
        assert (response.is_client_error, response.json()["code"]) == (True, code)
        assert server.process.children() == []
        assert server.http.get("/models").json() == {"models": []}


def test_the_next_start_removes_the_files_that_a_kill_left(tmp_path):
    def scratch_folders():
        return set(tmp_path.glob(".tailwise-*"))

    with Server(tmp_path, "--workers", "2") as server:
        with server.send(post_head("/inspect", 2**22) + bytes(2**21)):
            eventually(lambda: len(scratch_folders()) == 2)  # the metrics, and that body
            family = [server.process, *server.process.children()]
            for process in family:  # so that none tidies up after another
                process.suspend()
            for process in family:
                process.kill()
        eventually(lambda: not any(map(is_alive, family)))
        left = scratch_folders()
        assert len(left) == 2
        server.start()
        eventually(lambda: not left & scratch_folders())
        assert len(scratch_folders()) == 1
    assert not scratch_folders()


def test_workers_end_with_a_killed_supervisor(tmp_path):
    with Server(tmp_path, "--workers", "2") as server:
        workers = server.process.children()
        assert len(workers) >= 2
        server.process.kill()
        eventually(lambda: not any(map(is_alive, workers)))
