"""A fault in one file or in the store's folder harms nothing else, and passes when it is mended."""

import os
import shutil

import pytest

from tests.serving import Server, eventually, fit_body, unprivileged

ROW = [[1, 2, 3]]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("faults"), wrapper=unprivileged()) as running:
        running.fit("sample")
        yield running


@pytest.fixture
def model(server, name):
    """The name of a model with two versions, of which the second is live."""
    file = server.api.models.download("sample")
    for _ in range(2):
        server.api.models.upload(name, file)
    return name


def answer(server, model):
    reply = server.http.post("/predict", json={"model": model, "rows": ROW}).json()
    return reply.get("version") or reply["code"]


def registry(server):
    return server.http.get("/ready").json()["registry"]


def test_a_file_that_cannot_be_read_touches_its_version_alone(server, model):
    file, kept = server.api.models.download("sample"), {}
    damages = {
        "forbidden": lambda path: path.chmod(0),
        "folder": lambda path: path.unlink() or path.mkdir(),
        "pipe": lambda path: path.unlink() or os.mkfifo(path),
        "loop": lambda path: path.unlink() or path.symlink_to(path.name),
    }
    for name, damage in damages.items():
        server.api.models.upload(name, file)
        [kept[name]] = server.store.glob(f"versions/{name}-*")
        damage(kept[name])
    server.stop()
    server.start()

    assert {answer(server, name) for name in damages} == {"damaged_model"}
    logged = {(r["model"], r["version"], r["file"]) for r in server.records() if "file" in r}
    assert logged == {(name, 1, f"versions/{path.name}") for name, path in kept.items()}
    assert server.http.get("/v2/models/forbidden/ready").status_code == 409
    assert (answer(server, model), registry(server)) == (2, "ok")
    server.api.models.promote(model, 1)
    assert answer(server, model) == 1
    server.api.models.delete(model, force=True)
    assert answer(server, model) == "unknown_model"
    kept["forbidden"].chmod(0o600)
    assert answer(server, "forbidden") == 1


@pytest.mark.parametrize("left", ["nothing", "an empty folder"])
def test_a_store_that_goes_is_reported_and_works_once_restored(server, model, tmp_path, left):
    shutil.copytree(
        server.store, tmp_path / "backup", ignore=shutil.ignore_patterns("pipe-*", "loop-*")
    )
    server.api.models.promote(model, 1)
    shutil.rmtree(server.store)
    if left == "an empty folder":
        server.store.mkdir()
    eventually(lambda: registry(server) == "unreachable")
    assert answer(server, model) == 1
    assert server.http.post("/fit", json=fit_body(model)).status_code == 503
    assert not list(server.store.glob("*"))

    shutil.copytree(tmp_path / "backup", restored := server.folder / "restored")
    restored.replace(server.store)
    eventually(lambda: registry(server) == "ok")
    assert answer(server, model) == 2
    assert server.fit(model)["version"] == answer(server, model) == 3


def test_a_deleted_model_does_not_come_back_from_its_fits(server, model):
    with server.fits_paused():
        jobs = [server.fit(name, wait=False)["job"] for name in (model, model, "bystander")]
        eventually(lambda: server.api.jobs.get(jobs[0]).status == "running")
        server.api.models.delete(model, force=True)
    assert server.api.jobs.wait(jobs[2], timeout=60).status == "done"
    for job in map(server.api.jobs.get, jobs[:2]):
        assert (job.status, "was deleted" in job.error) == ("cancelled", True)
    assert answer(server, model) == "unknown_model"
    assert not list(server.store.glob("jobs/*"))
    assert server.fit(model)["version"] == 3
