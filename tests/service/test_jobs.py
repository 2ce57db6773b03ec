import pytest

from tests.serving import eventually, fit_body


def job_when(server, job, *statuses):
    def look():
        found = server.http.get(f"/jobs/{job}").json()
        return found["status"] in statuses and found

    return eventually(look)


def test_a_job_ends_with_its_card(server, name):
    response = server.http.post("/fit", json=fit_body(name, wait=False))
    assert response.status_code == 202
    job = job_when(server, response.json()["job"], "done")
    assert (job["progress"], job["card"]["version"], job["error"]) == (1, 1, None)
    assert server.predict(name, [[1, 2, 3]])["version"] == 1
    assert job["job"] in [listed["job"] for listed in server.http.get("/jobs").json()["jobs"]]
    assert server.http.delete(response.headers["location"]).json()["code"] == "job_finished"


def test_a_failed_job_keeps_its_reason(server, name):
    job = job_when(server, server.fit(name, wait=False, k=999)["job"], "failed")
    assert "999" in job["error"]
    assert (job["error_status"], job["card"]) == (422, None)


def test_predictions_go_on_during_a_fit_until_it_is_cancelled(server, name):
    with server.fits_paused():
        running, queued = (server.fit(name, wait=False)["job"] for _ in range(2))
        job_when(server, running, "running")
        assert server.predict("sample", [[1, 2, 3]])["version"] == 1
        for job in (queued, running):
            assert server.http.delete(f"/jobs/{job}").json()["status"] == "cancelled"
    assert server.fit(name)["version"] == 1
    assert not list((server.store / "jobs").iterdir())


@pytest.mark.parametrize("wait", [True, False])
def test_a_retried_fit_makes_one_version(server, name, wait):
    headers, body = {"idempotency-key": name}, fit_body(name, wait=wait)
    first, second = (server.http.post("/fit", json=body, headers=headers) for _ in range(2))
    assert first.headers["location"] == second.headers["location"]
    assert server.fit(name)["version"] == 2
    other = server.http.post("/fit", json=body | {"seed": 1}, headers=headers)
    assert (other.status_code, other.json()["code"]) == (409, "idempotency_key_reused")


def test_an_unknown_job(server):
    assert server.http.get("/jobs/nothing").json()["code"] == "unknown_job"
