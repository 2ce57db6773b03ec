import gzip
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tailwise import TailClassifier
from tests.serving import COLUMNS, QUICK, fit_body, sample
from tests.shared_data import DATA, needs_data

NEW = pd.DataFrame(sample(300, seed=1)[0], columns=COLUMNS)
QUERY = {name: json.dumps(v) if isinstance(v, dict) else v for name, v in QUICK.items()}


def saved(frame, method, **keywords):
    buffer = io.BytesIO()
    getattr(frame, method)(buffer, **keywords)
    return buffer.getvalue()


FILES = {
    "csv": saved(NEW, "to_csv", index=False),
    "csv in another order": saved(NEW[["c", "a", "b"]].assign(note="x"), "to_csv", index=False),
    "european csv": saved(NEW, "to_csv", index=False, sep=";", decimal=",", encoding="utf-8-sig"),
    "gzipped tsv": gzip.compress(saved(NEW, "to_csv", index=False, sep="\t")),
    "parquet": saved(NEW, "to_parquet"),
    "arrow": saved(NEW, "to_feather"),
    "xlsx": saved(NEW, "to_excel", index=False),
    "json objects": json.dumps(NEW.to_dict("records")).encode(),
    "json in utf-16": json.dumps({"rows": NEW.to_numpy().tolist()}).encode("utf-16"),
}


@pytest.mark.parametrize(
    "options",
    [
        {"extreme": "knn", "bulk": {"name": "boosting", "max_iter": 20}},
        {"extreme": {"name": "margin", "loss": "student_t", "df": 2}, "bulk": "margin", "k": 0.2},
        {"norm": "max", "k": "cv", "seed": 3, "cutoff": 0.3},
        {"method": "auto", "extreme": None, "bulk": None},
    ],
)
def test_the_service_predicts_as_the_estimator_does(server, name, options):
    card = server.fit(name, **options)
    estimator = TailClassifier(**QUICK | options).fit(*sample())
    reply = server.predict(name, NEW.to_numpy().tolist())

    assert (card["version"], card["columns"], card["classes"]) == (1, COLUMNS, [0, 1])
    assert (card["k"], card["threshold"]) == (estimator.k_, estimator.threshold_)
    X = NEW.to_numpy()
    np.testing.assert_allclose(reply["probability"], estimator.predict_proba(X)[:, 1], atol=1e-6)
    assert reply["prediction"] == estimator.predict(X).tolist()
    assert reply["region"] == estimator.region(X).tolist()
    assert set(reply["region"]) == {"extreme", "bulk"}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_numbers(server, kind):
    expected = server.predict("sample", NEW.to_numpy().tolist())
    as_body = server.http.post("/predict?model=sample", content=FILES[kind])
    as_form = server.http.post("/predict", files={"file": FILES[kind]}, data={"model": "sample"})
    assert as_body.json()["probability"] == as_form.json()["probability"] == expected["probability"]
    assert as_body.json()["radius"] == expected["radius"]


def test_a_row_scores_the_same_alone_and_in_a_table_too_large_for_memory_lanes(server):
    rows = np.tile(NEW.to_numpy(), (200, 1)).tolist()
    assert len(json.dumps(rows)) > 2**20
    large = server.predict("sample", rows)["probability"]
    assert large == server.predict("sample", rows[:300])["probability"] * 200
    assert large[7] == server.predict("sample", [rows[7]])["probability"][0]


def test_a_small_file_that_unpacks_large_is_scored(server):
    packed = gzip.compress(b"a,b,c\n" + b"1.5000000,2.5000000,3.5000000\n" * 200_000)
    reply = server.http.post("/predict?model=sample", content=packed).json()
    assert (
        reply["probability"] == server.predict("sample", [[1.5, 2.5, 3.5]])["probability"] * 200_000
    )


def test_a_csv_fit_equals_the_json_fit_and_keeps_its_labels(server, name):
    X, y = sample()
    table = pd.DataFrame(X, columns=COLUMNS).assign(outcome=np.where(y, "yes", "no"))
    query = QUERY | {"model": name, "target": "outcome"}
    response = server.http.post("/fit", params=query, content=saved(table, "to_csv", index=False))

    assert response.status_code == 201
    assert server.http.get(response.headers["location"]).json()["positive"] == "yes"
    ours, theirs = (server.predict(model, X.tolist()) for model in (name, "sample"))
    assert ours["probability"] == theirs["probability"]
    assert ours["prediction"] == [["no", "yes"][label] for label in theirs["prediction"]]


def test_positive_turns_the_probability_around(server, name):
    server.fit(name, extreme="knn", bulk="knn")
    server.fit(name, extreme="knn", bulk="knn", positive=0)
    first, second = (server.predict(name, NEW.to_numpy().tolist(), version=v) for v in (1, 2))
    assert (first["positive"], second["positive"]) == (1, 0)
    np.testing.assert_allclose(second["probability"], 1 - np.array(first["probability"]), atol=1e-9)


def test_a_request_can_override_the_stored_cutoff(server, name):
    server.fit(name, cutoff=0.85)
    for given, cutoff in (({}, 0.85), ({"cutoff": 0.15}, 0.15)):
        reply = server.predict(name, NEW.to_numpy().tolist(), **given)
        assert reply["prediction"] == [int(p > cutoff) for p in reply["probability"]]


def test_explain_names_the_driver_and_what_is_missing(server):
    reply = server.predict(
        "sample", [[1, 1e300, 1], [1e39, None, 1], [1.2, 1.2, 1.2]], explain=True
    )
    assert reply["driver"][:2] == ["b", "a"]
    assert reply["region"] == ["extreme", "extreme", "bulk"]
    assert reply["beyond_training"] == [True, True, False]
    assert reply["n_missing"] == [0, 1, 0]
    np.testing.assert_allclose(np.sum(reply["angle"], axis=1), 1)
    assert "1 of 3 rows" in reply["warnings"][0]


def test_replies_in_csv_and_arrow_carry_kept_columns(server):
    table = b"id,a,b,c\n007,1,2,3\n=1+1,900,2,3\n"
    url = "/predict?model=sample&keep=id"
    as_json = server.http.post(url, content=table).json()
    as_csv = server.http.post(url, content=table, headers={"accept": "text/csv"})
    as_arrow = pa.ipc.open_stream(server.http.post(f"{url}&format=arrow", content=table).content)

    assert as_json["keep"] == {"id": ["007", "=1+1"]}
    scores = {key: as_json[key] for key in ("prediction", "probability", "region", "radius")}
    assert as_arrow.read_all().to_pydict() == as_json["keep"] | scores
    read = pd.read_csv(io.BytesIO(as_csv.content), dtype={"id": str})
    assert read["probability"].tolist() == pytest.approx(as_json["probability"], rel=1e-15)
    assert read["id"].tolist() == ["007", "'=1+1"]
    assert (as_csv.headers["tailwise-model"], as_csv.headers["tailwise-version"]) == ("sample", "1")


def test_awkward_but_sound_tables_fit(server, name):
    X, _ = sample()
    X[:, 1], X[:, 2] = 7, X[:, 2].round()
    labels = [None if row % 50 == 0 else int(x > 1.6) for row, x in enumerate(X[:, 0])]
    X[0, 0] = X[1, 0] = 1e300
    labels[1] = 1
    card = server.fit(name, rows=X.tolist(), labels=labels, k=3)
    assert (card["n_rows"], card["n_unlabelled"]) == (392, 8)
    assert server.predict(name, [[1e300, 7, 1]])["region"] == ["extreme"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"labels": [1] * 400}, "class"),
        ({"labels": [0, 1, 2, 0] * 100}, "positive"),
        ({"labels": [0, 1]}, "400"),
        ({"labels": None}, "target"),
        ({"rows": [[1, 2, 3], [1, 2]] * 200}, "ow 2"),
        ({"rows": []}, "no rows"),
        ({"rows": None}, "rows"),
        ({"rows": [[1, 2, float("inf")]] * 400}, "inf"),
        ({"k": 401}, "401"),
        ({"k": 0}, "k=0"),
        ({"trees": 5}, "'trees'"),
        ({"bulk": "tree"}, "forest, knn, boosting and margin"),
        ({"bulk": {"name": "forest", "n_estimators": 10**6}}, "TAILWISE_MAX_TREES"),
        ({"model": "../outside"}, "name"),
        ({"like": 9}, "no version 9"),
    ],
)
def test_a_bad_fit_names_its_cause_and_changes_nothing(server, change, cause):
    response = server.http.post("/fit", content=json.dumps(fit_body("sample") | change))
    assert 400 <= response.status_code < 500
    assert set(response.json()) == {"error", "code"}
    assert cause.lower() in response.json()["error"].lower()
    assert len(server.http.get("/models/sample").json()["versions"]) == 1


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ('{"rows": [[1, 2]]}', 422, "wrong_width"),
        ('{"rows": [{"a": 1, "b": 2}]}', 422, "missing_column"),
        ('{"rows": [[1, 2, 3]], "version": 9}', 404, "unknown_version"),
        ('{"rows": [[1, 2, 3]], "model": "other"}', 422, "invalid_option"),
        ('{"rows": [[1, 2, 3]], "cutoff": 2}', 422, "invalid_option"),
        ('{"rows": [[1, 2, 3]], "explian": true}', 422, "unknown_option"),
        ('{"rows": [[1, 2, 3]', 422, "invalid_json"),
        ('{"rows": ' + "[" * 5000 + "]" * 5000 + "}", 422, "invalid_json"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_prediction_has_a_stable_code(server, body, status, code):
    response = server.http.post("/predict?model=sample", content=body)
    assert (response.status_code, response.json()["code"]) == (status, code)


@pytest.mark.parametrize("cell", ["Infinity", "1e999", '"tall"', "[1]"])
def test_a_bad_cell_is_never_scored(server, cell):
    response = server.http.post("/predict?model=sample", content=f'{{"rows": [[1, {cell}, 3]]}}')
    assert response.status_code == 422
    assert "row 1, column 'b'" in response.json()["error"]


def test_unknown_things_are_answered_with_what_exists(server):
    unknown = server.http.post("/predict", json={"model": "absent", "rows": [[1, 2, 3]]})
    assert (unknown.status_code, unknown.json()["code"]) == (404, "unknown_model")
    assert server.api.models.list()[0].name in unknown.json()["error"]
    assert server.http.get("/nowhere").json()["code"] == "unknown_route"
    assert server.http.get("/predict").json()["code"] == "method_not_allowed"
    assert server.http.get("/models/sample/versions/one").json()["code"] == "invalid_option"


@needs_data
def test_the_danube_has_rows_in_both_regions(server, name):
    table = (DATA / "danube_flood.csv.gz").read_bytes()
    card = server.http.post(
        "/fit", params=QUERY | {"model": name, "target": "label"}, content=table
    )
    reply = server.http.post("/predict", params={"model": name}, content=table).json()
    assert card.json()["n_rows"] == len(reply["region"]) == 40_237
    assert reply["region"].count("extreme") == card.json()["k"] - 1


@needs_data
def test_the_bank_file_names_its_short_line_and_then_fits(server, name):
    table = (DATA / "awkward" / "bank-additional.csv").read_bytes()
    query = QUERY | {"model": name, "target": "y"}
    assert "782" in server.http.post("/fit", params=query, content=table).json()["error"]
    card = server.http.post("/fit", params=query | {"bad_rows": "skip"}, content=table).json()
    assert (card["skipped_lines"], card["classes"]) == ([782], ["no", "yes"])
