"""Whatever was acknowledged stays. KILLS=100 makes the first test a long run, and SEED another."""

import itertools
import os
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tailwise import load
from tests.serving import Server, eventually, fit_body, sample

ROWS = sample(30, seed=1)[0].tolist()


class Ledger:
    """What a caller may rely on, given the replies that it got."""

    def __init__(self, server):
        self.server = server
        self.answers = {}  # by version, for those acknowledged and not since asked to go
        self.deleted = set()
        self.jobs = []
        self.possibly_live = set()
        self.draws = itertools.count(1)

    def fit(self, rng):
        body = fit_body("m", draw=next(self.draws), promote=False, wait=False)
        self.jobs.append(job := self.server.http.post("/fit", json=body).json()["job"])
        while (found := self.server.http.get(f"/jobs/{job}").json())["status"] != "done":
            assert found["status"] in ("queued", "running"), found
            time.sleep(0.02)
        self.remember(found["version"])

    def manage(self, rng):
        http, version = self.server.http, rng.choice(list(self.answers))
        if len(self.answers) < 4:
            content = http.get(f"/models/m/versions/{version}/file").content
            card = http.post("/models/m/versions?promote=false", content=content).json()
            self.answers[card["version"]] = self.answers[version]
        elif version in self.possibly_live or rng.random() < 0.5:
            self.possibly_live.add(version)
            http.post("/models/m/promote", json={"version": version}).raise_for_status()
            self.possibly_live = {version}
        else:
            del self.answers[version]
            http.delete(f"/models/m/versions/{version}").raise_for_status()
            self.deleted.add(version)

    def remember(self, version):
        self.answers[version] = self.server.predict("m", ROWS, version=version)["probability"]

    def check(self):
        model = self.server.api.models.get("m")
        assert model.live in self.possibly_live
        listed = {summary.version for summary in model.versions}
        assert self.answers.keys() <= listed
        assert not self.deleted & listed
        for version in listed:  # those never acknowledged must be whole too
            found = self.server.predict("m", ROWS, version=version)["probability"]
            assert self.answers.setdefault(version, found) == found


def until_cut_off(action, rng):
    with suppress(httpx.TransportError):
        while True:
            action(rng)


def test_kills_at_random_points_of_fit_promote_and_delete(tmp_path):
    rng = random.Random(int(os.environ.get("SEED", "0")))
    with Server(tmp_path, job_lease_seconds=1) as server, ThreadPoolExecutor(2) as pool:
        ledger = Ledger(server)
        ledger.remember(server.fit("m")["version"])
        ledger.possibly_live = {1}
        for _ in range(int(os.environ.get("KILLS", "2"))):
            ledger.fit(rng)  # so that the kill does not always find the fitting process starting
            actions = (ledger.fit, ledger.manage)
            callers = [pool.submit(until_cut_off, a, random.Random(rng.random())) for a in actions]
            time.sleep(rng.uniform(0.05, 0.6))
            assert server.stop(signal.SIGKILL) == []
            assert [caller.result() for caller in callers] == [None, None]
            server.start()
            ledger.check()

        def ended():
            jobs = [server.http.get(f"/jobs/{job}").json() for job in ledger.jobs]
            return all(job["status"] == "done" for job in jobs) and jobs

        assert len({job["version"] for job in eventually(ended)}) == len(ledger.jobs)
        eventually(lambda: not list(tmp_path.glob(".tailwise-*")))


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_refuses_writes_and_loses_nothing(tmp_path, small_disk):
    with Server(tmp_path, store=small_disk, job_lease_seconds=1) as server:
        server.fit("m")
        before = server.predict("m", ROWS)
        content = server.api.models.download("m", path=tmp_path / "file")
        filler, refusals = small_disk / "filler", []
        # With each amount of room, a write fails at a different step.
        for room in range(0, 160_000, 16_384):
            filler.write_bytes(b"")
            filler.write_bytes(bytes(max(0, shutil.disk_usage(small_disk).free - room)))
            for response in (
                server.http.post("/fit", json=fit_body("m")),
                server.http.post("/models/m/versions", content=content),
                server.http.post("/models/m/promote", json={"version": 1}),
            ):
                assert response.status_code in (200, 201, 503), response.text
                refusals += [response.text] * response.is_server_error
            assert server.predict("m", ROWS)["probability"] == before["probability"]
        assert refusals
        assert all("space" in text or "full" in text for text in refusals), refusals

        filler.unlink()
        server.stop()
        server.start()
        latest = server.fit("m")["version"]
        expected = load(tmp_path / "file").predict_proba(ROWS)[:, 1].tolist()
        for summary in server.api.models.get("m").versions:
            assert server.predict("m", ROWS, version=summary.version)["probability"] == expected
        assert latest > 1
