from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from tailwise import TailClassifier, load, save
from tests.serving import COLUMNS, QUICK, sample

ROWS = sample(50, seed=1)[0].tolist()


def test_a_monthly_refit(server, name):
    first = server.fit(name, k=33, norm="l2", extreme="knn", tails={"c": "none"}, cutoff=0.4)
    X, y = sample(seed=5)
    table = {"columns": COLUMNS, "rows": X.tolist(), "labels": y.tolist()}
    refit = table | {"model": name, "like": "live", "promote": False, "k": 40}
    second = server.http.post("/fit", json=refit).json()

    assert second["options"] == first["options"] | {"k": 40}
    assert second["fingerprint"] != first["fingerprint"]
    for version in (1, 2, 1):
        if version != server.predict(name, ROWS)["version"]:
            server.http.post(f"/models/{name}/promote", json={"version": version})
        assert server.predict(name, ROWS) == server.predict(name, ROWS, version=version)
        assert server.http.get(f"/models/{name}").json()["live"] == version


def test_the_live_version_is_never_deleted_by_accident(server, name):
    server.fit(name)
    server.fit(name)
    for path in (f"/models/{name}", f"/models/{name}/versions/2"):
        assert server.http.delete(path).json()["code"] == "live_version"
    assert server.http.delete(f"/models/{name}/versions/1").status_code == 204
    assert server.http.get(f"/models/{name}/versions/1").status_code == 404
    assert server.http.delete(f"/models/{name}?force=true").status_code == 204
    assert server.http.post("/predict", json={"model": name, "rows": ROWS}).status_code == 404
    assert server.fit(name)["version"] == 3


def test_a_model_with_no_live_version_says_so(server, name):
    server.fit(name, promote=False)
    response = server.http.post("/predict", json={"model": name, "rows": ROWS})
    assert response.json()["code"] == "no_live_version"
    assert server.http.get(f"/models/{name}").json()["live"] is None


def test_concurrent_fits_get_distinct_versions(server, name):
    with ThreadPoolExecutor(5) as pool:
        cards = list(pool.map(lambda seed: server.fit(name, seed=seed), range(5)))
    assert sorted(card["version"] for card in cards) == [1, 2, 3, 4, 5]


def test_a_download_uploads_and_loads_unchanged(server, name, tmp_path):
    content = server.http.get("/models/sample/versions/1/file").content
    assert server.http.post(f"/models/{name}/versions", content=content).status_code == 201
    assert server.http.get(f"/models/{name}/versions/1/file").content == content
    (tmp_path / "model").write_bytes(content)

    expected = server.predict("sample", ROWS)["probability"]
    assert server.predict(name, ROWS)["probability"] == expected
    assert load(tmp_path / "model").predict_proba(ROWS)[:, 1].tolist() == expected


def test_a_model_fitted_in_python_is_served(server, name, tmp_path):
    X, y = sample()
    frame, labels = pd.DataFrame(X, columns=COLUMNS), np.where(y, "flood", "calm")
    estimator = TailClassifier(**QUICK, positive="calm", tails={"b": "both"}).fit(frame, labels)
    save(estimator, tmp_path / "model")
    card = server.http.post(f"/models/{name}/versions", content=(tmp_path / "model").read_bytes())

    reply = server.predict(name, frame[["c", "b", "a"]].to_dict("records"))
    assert (card.json()["columns"], reply["positive"]) == (COLUMNS, "calm")
    assert reply["prediction"] == estimator.predict(frame).tolist()
    np.testing.assert_allclose(
        reply["probability"], estimator.predict_proba(frame)[:, 0], atol=1e-6
    )
    assert server.fit(name, like=1, labels=labels.tolist())["threshold"] == estimator.threshold_


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-200], lambda b: b"a,b\n1,2\n"])
def test_a_damaged_upload_is_refused(server, name, damage):
    content = damage(server.http.get("/models/sample/versions/1/file").content)
    response = server.http.post(f"/models/{name}/versions", content=content)
    assert (response.status_code, response.json()["code"]) == (422, "invalid_model_file")
    assert server.http.get(f"/models/{name}").status_code == 404


@pytest.mark.parametrize("bad", ["%2e%2e", "..%5Cx", ".hidden", "a%00b", "a%0A", "x" * 65])
def test_a_name_cannot_reach_outside_the_store(server, bad):
    content = server.http.get("/models/sample/versions/1/file").content
    before = sorted(server.folder.rglob("*.tailwise"))
    assert server.http.post(f"/models/{bad}/versions", content=content).status_code in (404, 422)
    assert sorted(server.folder.rglob("*.tailwise")) == before


def test_a_version_damaged_in_the_store_harms_no_other(server, name):
    server.fit(name)
    before = set(server.store.rglob("*.tailwise"))
    server.fit(name, promote=False)
    (file,) = set(server.store.rglob("*.tailwise")) - before
    file.write_bytes(file.read_bytes()[::-1])

    predicted = server.http.post("/predict", json={"model": name, "version": 2, "rows": ROWS})
    promoted = server.http.post(f"/models/{name}/promote", json={"version": 2})
    assert predicted.json()["code"] == promoted.json()["code"] == "damaged_model"
    assert server.predict(name, ROWS)["version"] == 1
