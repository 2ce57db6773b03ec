"""A numeric target through every route, format and command."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from tailwise import InvalidInputError, evaluate, load
from tailwise.client import RegressionEvaluation
from tests.commands import run
from tests.regression.tables import frame
from tests.shared_data import DATA, needs_data

TABLE, NEW = frame(700), frame(400, seed=1)
ASKED = {"model": "flow", "quantiles": [0.5, 0.99], "levels": [300, 1e4]}
HEADER = ["prediction", "region", "radius", "quantile_0.5", "quantile_0.99"]
HEADER += ["exceedance_300", "exceedance_10000"]


@pytest.fixture(scope="module")
def card(server):
    return server.api.fit(TABLE, target="flow", task="regression", model="flow")


@pytest.fixture(scope="module")
def answer(server, card):
    return server.api.predict(NEW, **ASKED)


def test_the_card_describes_a_number(card):
    assert (card.task, card.columns) == ("regression", ["a", "b", "c", "bank"])
    assert (card.classes, card.positive, card.cutoff) == (None, None, None)
    assert "cutoff" not in card.options
    assert card.evidence["overall"]["has_skill"]
    assert set(card.evidence["importance"]["bulk"]["columns"][:2]) == {"a", "bank"}


def test_the_default_reply(server, card):
    rows = [{"a": 2, "b": 1, "c": None, "bank": bank} for bank in ("left", "right")]
    reply = server.predict("flow", rows)
    assert reply.keys() - {"model", "version", "warnings", "notices", "region", "radius"} == {
        *("prediction", "quantiles", "quantile_values")
    }
    assert reply["quantiles"] == [0.5, 0.9, 0.99]
    assert reply["prediction"] == [values[0] for values in reply["quantile_values"]]
    assert_allclose(reply["prediction"], [400, 200], rtol=0.2)


@pytest.mark.parametrize("form", ["csv", "arrow"])
def test_each_format_has_the_same_columns(server, answer, form):
    response = server.http.post("/predict", params=ASKED | {"format": form}, content=NEW.to_csv())
    if form == "csv":
        found = pd.read_csv(io.BytesIO(response.content))
    else:
        found = pa.ipc.open_stream(response.content).read_pandas()
    assert list(found) == HEADER
    pd.testing.assert_frame_equal(found, answer.to_frame(), check_dtype=False)


def test_the_downloaded_file_answers_alike_and_can_be_uploaded(server, answer, name, tmp_path):
    server.api.models.download("flow", 1, tmp_path / "model")
    model = load(tmp_path / "model")
    assert_allclose(model.predict_exceedance(NEW, ASKED["levels"]), answer.exceedance)
    assert server.api.models.upload(name, tmp_path / "model").task == "regression"
    assert server.api.predict(NEW, model=name).prediction == answer.prediction
    served = server.api.evaluate(NEW, model="flow")
    assert isinstance(served, RegressionEvaluation)
    assert served.model_extra == {}
    assert served.overall.to_dict() == evaluate(model, NEW, NEW["flow"])["overall"]


@pytest.mark.parametrize("levels", [[300, 1e4], "[300, 1e4]"])
def test_the_inference_protocol(server, card, levels):
    row = [2.0, 1.0, 1.0, "left"]
    tensor = {"name": "rows", "shape": [1, 4], "datatype": "BYTES", "data": list(map(str, row))}
    body = {"inputs": [tensor], "parameters": {"quantiles": 0.99, "levels": levels}}
    outputs = server.http.post("/v2/models/flow/infer", json=body).json()["outputs"]
    found, expected = {o["name"]: o for o in outputs}, server.predict(rows=[row], **ASKED)
    assert found["exceedance"]["data"] == expected["exceedance"][0]
    assert found["quantile_values"]["data"] == expected["quantile_values"][0][1:]
    described = server.http.get("/v2/models/flow").json()["outputs"]
    assert {"name": "prediction", "datatype": "FP64", "shape": [-1]} in described


def test_quantiles_may_be_listed_with_commas(server, card):
    response = server.http.post("/predict?model=flow&quantiles=0.5,0.99", content=NEW.to_csv())
    assert response.json()["quantiles"] == [0.5, 0.99]


def test_reasons_add_up_to_the_median(server, answer):
    found = server.api.predict(NEW[:9], model="flow", reasons=True)
    assert_allclose(np.sum(found.contributions, axis=1) + found.reference, answer.prediction[:9])


def test_a_very_rare_quantile_gets_an_answer_and_a_warning(server, card):
    rows = NEW[1:2]
    assert server.api.predict(rows, model="flow", quantiles=0.999).warnings == []
    found = server.api.predict(rows, model="flow", quantiles=np.array([0.999, 0.999999]))
    assert found.quantile_values[0][0] < found.quantile_values[0][1]
    assert "far rarer than 1 in the 700 training rows: 0.999999" in found.warnings[0]


def test_like_keeps_the_task_and_drops_what_another_task_cannot_take(server, name):
    api, small = server.api, TABLE[:150].assign(high=TABLE["flow"] > 200)
    options = {"model": name, "features": ["a", "b"], "monotone": {"a": 1}}
    api.fit(small, target="high", positive=True, miss_cost=3, **options)
    second = api.fit(small, model=name, like=1, task="regression", target="flow")
    third = api.fit(small[20:], model=name, like="live")
    assert (third.task, third.options) == ("regression", second.options)
    assert third.options["monotone"] == {"a": 1}
    assert api.evaluate(NEW, model=name, against=2).against.paired["all"].n == len(NEW)
    with pytest.raises(InvalidInputError, match="predicts a number, but version 1 tells"):
        api.evaluate(NEW, model=name, against=1)


def test_a_target_as_people_write_it(server, name):
    plain = TABLE[:120].assign(flow=(10 * TABLE["flow"]).round(2).mask(TABLE.index % 30 == 3))
    written = plain.assign(flow=[f"${v:,.2f}" if v == v else "NA" for v in plain["flow"]])
    files = plain.to_csv(index=False), written.to_csv(index=False)
    files += (plain.to_csv(index=False, sep=";", decimal=","),)
    options = {"target": "flow", "task": "regression", "model": name}
    cards = [server.api.fit(file.encode(), **options) for file in files]
    assert {(card.fingerprint, card.n_unlabelled) for card in cards} == {(cards[0].fingerprint, 4)}


def test_an_inspection_warns_of_a_code_for_missing_in_the_target(server):
    table = TABLE.assign(flow=TABLE["flow"].mask(TABLE.index % 20 == 0, -200))
    warnings = server.api.inspect(table, target="flow", task="regression").warnings
    assert any('na={"flow": [-200]}' in warning for warning in warnings)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "bank"}, "column 'bank', '(left|right)' is not a number.*task=\"binary\""),
        ({"labels": [7] * 700}, "constant: it is 7"),
        ({"labels": [None] * 700}, "No row has a target"),
        ({"target": "flow", "task": "binary"}, 'set task="regression"'),
        ({"target": "flow", "cutoff": 0.5}, '`cutoff` is an option of task="binary"'),
        ({"target": "flow", "positive": 1}, "`positive` is an option"),
        ({"target": "flow", "miss_cost": 2}, "`miss_cost` is an option"),
        ({"target": "flow", "bulk": "knn"}, "choose one of forest, boosting"),
    ],
)
def test_a_bad_fit_names_its_cause(server, name, options, words):
    with pytest.raises(InvalidInputError, match=words):
        server.api.fit(TABLE, **{"model": name, "task": "regression"} | options)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("model=flow&quantiles=99", "strictly between 0 and 1"),
        ("model=flow&quantiles=0", "strictly between 0 and 1"),
        ("model=flow&levels=9,000", "repeat the option"),
        ("model=flow&levels=inf", "finite"),
        ("model=flow&cutoff=0.5", '`cutoff` is an option of task="binary"'),
        ("model=sample&levels=3", '`levels` is an option of task="regression"'),
    ],
)
def test_a_bad_question_names_its_cause(server, card, query, words):
    response = server.http.post(f"/predict?{query}", content=NEW[:3].to_csv())
    assert (response.status_code, words in response.json()["error"]) == (422, True)


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("train.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    shown = run("fit", "train.csv", "--target", "flow", "--task", "regression")
    assert all(words in shown for words in ("The model has skill", "target's tail", "exceeded"))
    run("fit", "train.csv", "--like", "1", "--ignore", "a")
    assert "Version 1 is better than version 2" in run("evaluate", "new.csv", "--against", "1")
    flags = ["--quantiles", "0.5", "--quantiles", "0.99", "--levels", "[300, 1e4]", "--keep", "id"]
    assert json.loads(run("score", "new.csv", "out.parquet", *flags, "--json"))["n_rows"] == 400
    assert list(pd.read_parquet("out.parquet")) == ["id", *HEADER]


@needs_data
def test_a_flood_above_the_record(server, name):
    table = pd.read_csv(DATA / "numeric" / "danube_flow.csv.gz")
    server.api.fit(table[:3000], target="target", task="regression", ordered=True, model=name)
    later = table[3000:].drop(columns="target")
    days = later.loc[[later.sum(axis=1).idxmax(), later.sum(axis=1).idxmin()]]
    found = server.api.predict(days, model=name, levels=9000)
    assert found.quantile_values[0][2] > table["target"][:3000].max()
    assert 0 <= found.exceedance[1][0] < 1e-4 < found.exceedance[0][0] < 1
