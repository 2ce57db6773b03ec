"""A base model over HTTP, by the SDK and on the command line."""

import json
import signal

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from tailwise import ConflictError, InvalidInputError, TooLargeError
from tailwise.cli import main
from tests.base_models.models import (
    NAMES,
    draw,
    extreme,
    file_of,
    frame,
    frame_with_categories,
    light,
)
from tests.serving import Server, eventually

OLD, (X, Y), (ROWS, _) = frame(2000), frame(400, seed=1), frame(400, seed=2)
BASE = light(*OLD)
EXPECTED = BASE.predict_proba(ROWS)[:, 1]
TABLE = X.assign(label=Y)


def csv(table):
    return table.to_csv(index=False).encode()


def post(server, name, base, table=TABLE, **fields):
    files = {"base_model": ("model", base), "file": ("table.csv", csv(table))}
    return server.http.post("/fit", files=files, data={"model": name, "target": "label"} | fields)


def assert_keeps(server, name, rows=ROWS, expected=EXPECTED):
    found = server.api.predict(rows, model=name)
    bulk = np.array(found.region) == "bulk"
    assert 0.5 < bulk.mean() < 1
    assert_allclose(np.array(found.probability)[bulk], expected[bulk], rtol=0, atol=1e-6)


def test_a_form_gives_a_served_version_and_the_verdict(server, name):
    response = post(server, name, file_of(BASE), TABLE[["label", *NAMES[::-1]]])
    assert response.status_code == 201, response.text
    card = response.json()
    assert "Your model scores" in card["evidence"]["verdict"]
    assert (card["options"]["base_model"], card["options"]["base_positive"]) == ("LightGBM", 1)
    assert_keeps(server, name, csv(ROWS))
    assert "Your model scores" in server.api.evaluate(*frame(500, seed=3), model=name).verdict
    found = server.api.predict(ROWS[:20], model=name, reasons=True)
    assert_allclose(found.reference + np.sum(found.contributions, 1), found.probability, atol=1e-9)


@pytest.mark.parametrize("library", ["LightGBM", "XGBoost"])
def test_categories_by_name_and_through_like(server, name, library):
    regions = ["west", "NA", "east", "north"]
    old, new, (rows, _) = (frame_with_categories(n, n, regions) for n in (3000, 400, 600))
    base = light(*old) if library == "LightGBM" else extreme(*old, enable_categorical=True)
    expected, table = base.predict_proba(rows)[:, 1], new[0].assign(label=new[1])
    content = file_of(base, "ubj")
    assert post(server, name, content, table[table["region"] != "east"]).status_code == 201
    records = json.loads(rows.to_json(orient="records", double_precision=15))
    for sent in (rows, csv(rows), records):
        assert_keeps(server, name, sent, expected)

    card = server.api.fit(table[table.columns[::-1]], model=name, like="live")
    assert (card.version, card.options["base_model"]) == (2, library)
    assert_keeps(server, name, rows, expected)


def test_a_category_that_the_base_model_does_not_know(server, name):
    old, (table, y) = frame_with_categories(2000), frame_with_categories(400, seed=1)
    base, table["region"] = light(*old), table["region"].cat.rename_categories({"east": "centre"})
    card = server.api.fit(table, y, model=name, base_model=base)
    assert any("takes them as missing: 'centre'" in text for text in card.warnings)
    assert_keeps(server, name, table, base.predict_proba(table)[:, 1])

    table["region"] = table["region"].cat.codes
    with pytest.raises(InvalidInputError, match="which column has the categories 'west', 'NA'"):
        server.api.fit(table, y, model=name, base_model=base)


@pytest.mark.parametrize("regions", [["east", "East", "west"], ["east", "N/A", "west"]])
def test_categories_that_a_table_cannot_tell_apart(server, name, regions):
    table, y = frame_with_categories(300, regions=regions)
    with pytest.raises(InvalidInputError, match=f"reads as one, or as missing: .*{regions[1]}"):
        server.api.fit(table, y, model=name, base_model=light(table, y))


@pytest.mark.parametrize("listed", ["auto", ["level"]])
@pytest.mark.parametrize("ordered", [False, True])
def test_categories_of_numbers_go_to_their_own_column(server, name, ordered, listed):
    def table(n):
        rng, (found, y) = np.random.default_rng(n), frame(n, seed=n)
        grade = pd.Categorical(1 + (rng.integers(0, 3, n) + y), ordered=ordered)
        others = {"flag": rng.integers(0, 2, n), "level": rng.integers(1, 4, n), "one": 1}
        empty = pd.Categorical([None] * n)
        return found.assign(grade=grade, empty=empty, **others), y

    base, (rows, y) = light(*table(2000), {"categorical_feature": listed}), table(400)
    for sent in (rows, csv(rows)):
        card = server.api.fit(sent, y, model=name, base_model=base, method="angular", extreme="knn")
        assert not any("look like codes" in text for text in card.warnings)
        assert_keeps(server, name, sent, base.predict_proba(rows)[:, 1])


def test_an_xgboost_file_that_does_not_name_its_categories(server, name):
    rows = X.assign(code=pd.Categorical(X["code"].astype(int) + 1))
    base = extreme(rows, Y, enable_categorical=True)
    document = json.loads(file_of(base))
    del document["learner"]["gradient_booster"]["model"]["cats"]  # as before XGBoost 3.1
    options = {"model": name, "base_model": json.dumps(document).encode()}
    for sent in (rows, csv(rows)):
        with pytest.raises(InvalidInputError, match="does not name the categories of 'code'"):
            server.api.fit(sent, Y, **options)
    codes = rows.assign(code=rows["code"].cat.codes)
    assert any("taken as codes" in text for text in server.api.fit(codes, Y, **options).warnings)
    assert_keeps(server, name, codes, base.predict_proba(rows)[:, 1])


def test_its_columns_are_numbers_whatever_they_look_like(server, name):
    names = {"code": "zip code", "count": "policy_id"}
    old, table, rows = (each.rename(columns=names) for each in (OLD[0], TABLE, ROWS))
    base = light(old, OLD[1], {"categorical_feature": [3]})
    card = post(server, name, file_of(base), table).json()
    assert [tail["column"] for tail in card["evidence"]["tails"]].count("zip code") == 0
    assert_keeps(server, name, rows, base.predict_proba(rows)[:, 1])


def test_rows_as_lists_and_a_model_with_no_names(server, name, tmp_path):
    (base := extreme(*draw(1000))).save_model(tmp_path / "model.ubj")
    rows, y = draw(400, seed=1)
    server.api.fit(rows, y, model=name, base_model=tmp_path / "model.ubj")
    assert_keeps(server, name, rows, base.predict_proba(rows)[:, 1])

    table = TABLE.assign(id=[f"r{n}" for n in range(400)])
    card = post(server, name, file_of(base), table).json()
    assert any("by position: 'claim size', 'balance'" in text for text in card["warnings"])
    server.api.fit(table[table.columns[::-1]], model=name, like="live")
    assert_keeps(server, name, expected=base.predict_proba(ROWS.to_numpy())[:, 1])
    assert "offers 5" in post(server, name, file_of(base), TABLE.assign(more=ROWS["balance"])).text


def test_labels_of_text_and_what_like_carries(server, name):
    base = light(OLD[0], np.where(OLD[1], "fraud", "ok"))
    table, expected = X.assign(label=np.where(Y, "fraud", "ok")), base.predict_proba(ROWS)
    card = server.api.fit(table, model=name, target="label", positive="fraud", base_model=base)
    assert card.options["base_positive"] == "ok"
    assert not any("base_positive" in text for text in card.warnings)
    assert_keeps(server, name, expected=expected[:, 0])

    server.api.fit(table, model=name, like=1, positive="ok")
    assert_keeps(server, name, expected=expected[:, 1])
    assert (
        server.api.fit(table, model=name, like=1, base_model=BASE).options["base_positive"]
        == "fraud"
    )
    assert_keeps(server, name)
    assert "base_model" not in server.api.fit(table, model=name, like=1, bulk="margin").options
    assert "bulk" not in server.api.fit(table, model=name, like="live", base_model=BASE).options


@pytest.mark.parametrize(
    ("base", "table", "fields", "cause"),
    [
        (b"", TABLE, {}, "this file is empty"),
        (file_of(BASE)[:5000], TABLE, {"wait": "false"}, "cut short"),
        (file_of(BASE), TABLE.drop(columns="count"), {}, "no column 'count'"),
        (file_of(BASE), TABLE, {"ignore": "count"}, "needs the column 'count'"),
        (file_of(BASE), TABLE.assign(count=[*"ab"] * 200), {}, "'count' as numbers"),
        (file_of(BASE), TABLE, {"task": "multiclass"}, "`base_model` is an option of"),
        (file_of(BASE), TABLE, {"task": "regression", "wait": "false"}, "is a classifier"),
        (file_of(BASE), TABLE, {"bulk": "forest"}, "give only one"),
    ],
    ids=range(8),
)
def test_refusals(server, name, base, table, fields, cause):
    response = post(server, name, base, table, **fields)
    assert response.status_code == 422
    assert cause in response.json()["error"]


def test_a_damaged_file_leaves_only_json_in_the_log(server, name):
    document = json.loads(file_of(extreme(X, Y, n_estimators=2)))
    document["learner"]["gradient_booster"]["model"]["trees"][0]["parents"].pop()
    response = post(server, name, json.dumps(document).encode())
    assert "parents has an incorrect dimension" in response.json()["error"]
    assert all(line.startswith("{") for line in server.log().splitlines())


def test_it_is_only_ever_a_file_in_a_form_to_fit(server, name):
    options = {"model": name, "target": "label", "base_model": "model.txt"}
    assert (
        "is a file in a form" in server.http.post("/fit", params=options, content=csv(TABLE)).text
    )
    two = {"file": ("table", csv(TABLE)), "model": ("model", file_of(BASE))}
    assert "name a model's field `base_model`" in server.http.post("/fit", files=two).text
    assert "no table" in server.http.post("/fit", files={"base_model": two["model"]}).text
    with pytest.raises(InvalidInputError, match="LogisticRegression is neither"):
        server.api.fit(X, Y, base_model=LogisticRegression().fit(X[["count"]], Y))


def test_an_idempotency_key_covers_the_base_model(server, name):
    options = {"model": name, "idempotency_key": name, "wait": False}
    first = server.api.fit(X, Y, base_model=BASE, **options)
    assert server.api.fit(X, Y, base_model=BASE, **options).job == first.job
    with pytest.raises(ConflictError, match="used for a different table"):
        server.api.fit(X, Y, base_model=light(*OLD, n_estimators=3), **options)


def test_the_size_limit_and_jobs_that_wait_for_a_server(tmp_path):
    limits = {"max_base_model_bytes": len(file_of(BASE)), "job_lease_seconds": 1}
    with Server(tmp_path, **limits) as server:
        with pytest.raises(TooLargeError, match="TAILWISE_MAX_BASE_MODEL_BYTES"):
            server.api.fit(X, Y, base_model=file_of(BASE) + b"\n")
        server.api.fit(TABLE, model="old", target="label", base_model=BASE)
        server.stop(signal.SIGKILL)

        TABLE.to_csv(tmp_path / "table.csv", index=False)
        BASE.booster_.save_model(tmp_path / "model.txt")
        fit = ["fit", str(tmp_path / "table.csv"), "--store", str(server.store), "--json"]
        new = ["--model", "new", "--target", "label", "--base-model", str(tmp_path / "model.txt")]
        jobs = [
            json.loads(CliRunner().invoke(main, [*fit, "--no-wait", *flags]).stdout)["job"]
            for flags in (new, ["--model", "old", "--like", "1"])
        ]
        (tmp_path / "model.txt").unlink()
        server.start()
        eventually(lambda: all(server.api.jobs.get(job).status == "done" for job in jobs))
        for name in ("new", "old"):
            assert_keeps(server, name)
        assert not list((server.store / "jobs").iterdir())


@pytest.mark.parametrize("door", ["store", "url"])
def test_one_command(server, name, door, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("new.csv", index=False)
    ROWS.to_csv("rows.csv", index=False)
    BASE.booster_.save_model("model.txt")
    flags = ["--model", name, f"--{door}", server.url if door == "url" else "models"]
    fit = ["fit", "new.csv", "--target", "label", "--base-model", "model.txt"]
    assert "Your model scores" in CliRunner().invoke(main, [*fit, *flags]).stdout
    CliRunner().invoke(main, ["score", "rows.csv", "out.csv", *flags])
    found = pd.read_csv("out.csv").query("region == 'bulk'")
    assert_allclose(found["probability"], EXPECTED[found.index], atol=1e-6)
