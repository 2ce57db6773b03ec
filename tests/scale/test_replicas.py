"""Two servers on PostgreSQL and S3, through outages and a kill."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import httpx
import pytest

from tests.engines import PASSWORD, environment, postgres, s3  # noqa: F401
from tests.serving import Server, eventually, fit_body, sample

LEASE = 2
# Sized for the event loop, a thread and a worker process.
TABLES = [sample(n, seed=1)[0].tolist() for n in (2, 500, 60_000)]


@pytest.fixture(scope="module")
def engines(postgres, s3):  # noqa: F811
    return {"database": postgres, "store": s3}


@pytest.fixture(scope="module")
def replicas(engines, tmp_path_factory):
    settings = {"store": engines["store"].new_store(), "job_lease_seconds": LEASE, "threads": 2}
    settings["database_url"] = engines["database"].new_database()
    with environment(engines["store"].environment):
        a, b = (Server(tmp_path_factory.mktemp("replica"), **settings) for _ in range(2))
    try:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(Server.start, (a, b)))
        engines["store"].await_writes()
        a.fit("m")
        yield a, b
    finally:
        a.__exit__()
        b.__exit__()
    assert PASSWORD not in a.log() + b.log()


def test_a_model_fitted_through_one_is_served_by_both(replicas):
    a, b = replicas
    assert b.predict("m", TABLES[1]) == a.predict("m", TABLES[1])


@pytest.mark.parametrize("how", ["refusing", "hanging"])
@pytest.mark.parametrize("part", ["database", "store"])
def test_an_outage_stops_only_writes(replicas, engines, part, how):
    server = replicas[1]
    before = [server.predict("m", rows) for rows in TABLES]
    file = server.api.models.download("m", 1)
    unloaded = {"model": "m", "rows": TABLES[0], "version": 99}
    if part == "store":
        unloaded["version"] = server.api.models.upload("m", file, promote=False).version

    def upload():
        return server.http.post("/models/m/versions?promote=false", content=file)

    with getattr(engines[part], how)(), ThreadPoolExecutor(8) as pool:
        first = pool.submit(server.http.post, "/fit", json=fit_body("m"))
        assert [server.predict("m", rows) for rows in TABLES] == before
        refused = [first.result(), upload(), server.http.post("/models/m/promote?version=99")]
        refused = refused[: 3 if part == "database" else 2]
        refused += pool.map(lambda _: server.http.post("/predict", json=unloaded), range(8))
        answers = {(reply.status_code, reply.json().get("code")) for reply in refused}
        assert answers == {(503, f"{part}_unavailable")}
        assert not any(PASSWORD in reply.text for reply in refused)
        assert [server.predict("m", rows) for rows in TABLES] == before
        assert all(server.http.get(probe).is_success for probe in ("/health", "/ready", "/metrics"))

    eventually(lambda: upload().status_code == 201)
    eventually(lambda: server.http.get("/ready").json()["registry"] == "ok")


@contextmanager
def suspended(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@contextmanager
def held_job(replicas, model):
    """A job that the first replica has claimed, and cannot finish yet."""
    a, b = replicas
    with ExitStack() as stack:
        with suspended(b.process):
            stack.enter_context(a.fits_paused())
            job = a.fit(model, wait=False)["job"]
            eventually(lambda: a.api.jobs.get(job).stage == "starting")  # its first heartbeat
        yield job


def test_a_fit_in_hand_outlasts_an_outage(replicas, engines):
    server = replicas[0]
    with held_job(replicas, "patient") as job, engines["database"].refusing():
        time.sleep(1.25 * LEASE)  # any longer would do as well
    eventually(lambda: server.http.get(f"/jobs/{job}").json().get("status") == "done")
    assert len(server.api.models.get("patient").versions) == 1
    assert not any("fit stopped" in replica.log() for replica in replicas)


def test_the_job_of_a_killed_replica_gives_one_version(replicas):
    a, b = replicas
    with held_job(replicas, "taken") as job:
        a.process.kill()
    assert b.api.jobs.wait(job, timeout=60).card.version == 1
    assert len(b.api.models.get("taken").versions) == 1


def test_promotion_and_rollback_reach_every_worker(engines, tmp_path):
    settings = {"store": engines["store"].new_store(), "threads": 1}
    settings["database_url"] = engines["database"].new_database()
    with environment(engines["store"].environment):
        server = Server(tmp_path, "--workers", "2", **settings)
    engines["store"].await_writes()
    with server, ExitStack() as stack:
        expected = {}
        for draw in range(2):
            version = server.fit("m", draw=draw, promote=not draw)["version"]
            expected[version] = server.predict("m", TABLES[1], version=version)
        assert expected[1]["probability"] != expected[2]["probability"]

        # A connection stays with the worker that accepts it, which is the one not suspended.
        workers = [p for p in server.process.children() if "spawn_main" in str(p.cmdline())]
        limits = httpx.Limits(keepalive_expiry=None)
        client = partial(httpx.Client, base_url=server.url, limits=limits, timeout=120)
        first, second = callers = [stack.enter_context(client()) for _ in workers]
        for caller, other in zip(callers, reversed(workers), strict=True):
            with suspended(other):
                caller.get("/ready")

        def serves(caller, version):
            reply = caller.post("/predict", json={"model": "m", "rows": TABLES[1]}).json()
            assert reply == expected[reply["version"]]
            return reply["version"] == version

        for here, there, version in [(first, second, 2), (second, first, 1)] * 2:
            here.post("/models/m/promote", json={"version": version}).raise_for_status()
            assert serves(here, version)
            eventually(partial(serves, there, version))
        first.delete("/models/m?force=true").raise_for_status()
        eventually(lambda: second.get("/v2/models/m/ready").status_code == 404)
