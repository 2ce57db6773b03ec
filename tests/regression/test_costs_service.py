"""Means, layers and shortfalls through every route, format and command."""

import asyncio
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from tailwise import AsyncClient, InvalidInputError, load
from tailwise.cli import main
from tests.commands import run
from tests.regression.tables import columns

STORED = Path(__file__).parents[1] / "fixtures" / "format-1" / "regression" / "amounts.tailwise"
LAYERS, SHORTFALLS = [[2, 3], [-1, 2.5]], [0.9, 0.1]
ASKED = {"mean": True, "layers": LAYERS, "shortfalls": SHORTFALLS}
AS_TEXT = {"mean": "true", "layers": ["2,3", "-1,2.5"], "shortfalls": "0.9,0.1"}
FLAGS = ["--mean", "--layers", "2,3", "--layers", "-1,2.5", "--shortfalls", "0.9,0.1"]
NAMES = ["mean", "layer_3_xs_2", "layer_2.5_xs_-1", "shortfall_0.9", "shortfall_0.1"]


def table(n, seed=0, index=4.0):
    rows = pd.DataFrame(columns(n, seed).round(3), columns=[*"abc"])
    return rows.assign(cost=rows["a"] * (1 + np.random.default_rng(seed).pareto(index, n)))


NEW = table(300, seed=1)
ROWS = NEW[[*"abc"]][:40]


@pytest.fixture(scope="module", params=["light", "heavy"])
def model(request, server, tmp_path_factory):
    """A served model's name, its file, and the estimator's answers. `heavy` has no mean."""
    name, path = request.param, tmp_path_factory.mktemp("costs") / "model"
    rows = table(1000, index=4 if name == "light" else 0.6)
    server.api.fit(rows, target="cost", task="regression", model=name)
    server.api.models.download(name, path=path)
    loaded = load(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)
        parts = [loaded.predict_mean(ROWS), loaded.predict_layers(ROWS, LAYERS)]
        parts.append(loaded.predict_shortfall(ROWS, SHORTFALLS))
    expected = pd.DataFrame(np.column_stack(parts), columns=NAMES)
    assert expected["mean"].isna().any() == (name == "heavy")
    assert expected[[*NAMES[1:3], "shortfall_0.1"]].notna().all(axis=None)
    return name, path, expected


@pytest.fixture
def folder(model, tmp_path, monkeypatch):
    """A working folder whose store holds the model."""
    monkeypatch.chdir(tmp_path)
    run("models", "upload", "default", str(model[1]))


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found[NAMES], expected, rtol=1e-9)


def stacked(reply):
    parts = [np.array(reply[key], float) for key in ("mean", "layer_costs", "shortfall_values")]
    return pd.DataFrame(np.column_stack(parts), columns=NAMES)


def test_options_in_a_body_a_query_and_a_form(server, model):
    name, _, expected = model
    file, post = ROWS.to_csv(index=False).encode(), server.http.post
    as_json = {option: json.dumps(value) for option, value in ASKED.items()}
    for response in (
        post("/predict", json={"model": name, "rows": ROWS.to_numpy().tolist()} | ASKED),
        post("/predict", params={"model": name} | AS_TEXT, content=file),
        post("/predict", params={"model": name} | as_json, content=file),
        post("/predict", data={"model": name} | AS_TEXT, files={"file": file}),
    ):
        reply = response.json()
        assert (reply["layers"], reply["shortfalls"]) == (LAYERS, SHORTFALLS)
        assert_same(stacked(reply), expected)
        codes = [notice["code"] for notice in reply["notices"]]
        assert (None in reply["mean"]) == ("no_mean" in codes) == (name == "heavy")


def test_csv_and_arrow_have_real_nulls(server, model):
    name, _, expected = model
    body = {"model": name, "rows": ROWS.to_numpy().tolist()} | ASKED
    text, stream = (server.http.post(f"/predict?format={f}", json=body) for f in ("csv", "arrow"))
    assert "nan" not in text.text.lower()
    assert_same(pd.read_csv(io.BytesIO(text.content)), expected)
    found = pa.ipc.open_stream(stream.content).read_all()
    assert [found[column].null_count for column in NAMES] == expected.isna().sum().tolist()
    assert_same(found.to_pandas(), expected)


@pytest.mark.parametrize(
    "layers", [np.array(LAYERS), ((2, 3), (-1, 2.5)), [*map(np.array, LAYERS)]]
)
def test_the_sdk(server, model, layers):
    name, _, expected = model
    asked = ASKED | {"model": name, "layers": layers}

    async def ask():
        async with AsyncClient(server.url) as api:
            return await api.predict(ROWS.to_numpy(), **asked)

    assert_same(server.api.predict(ROWS, **asked).to_frame(), expected)
    assert_same(asyncio.run(ask()).to_frame(), expected)


@pytest.mark.parametrize("layer", [(2, 3), np.array([2, 3]), "2,3", ["2, 3"]])
def test_one_layer_needs_no_list(server, model, layer):
    assert server.api.predict(ROWS, model=model[0], layers=layer).layers == [[2, 3]]


def test_what_is_asked_twice_has_two_columns(server, model):
    name, _, expected = model
    asked = {"layers": [LAYERS[0], *LAYERS], "shortfalls": [0.9, *SHORTFALLS]}
    found = server.api.predict(ROWS, model=name, **asked).to_frame().iloc[:, -6:]
    assert list(found)[:3] == ["layer_3_xs_2", "layer_3_xs_2_2", "layer_2.5_xs_-1"]
    assert_allclose(found, expected.iloc[:, [1, 1, 2, 3, 3, 4]])


@pytest.mark.parametrize("is_binary", [False, True])
def test_the_inference_protocol(server, model, is_binary):
    name, _, expected = model
    rows = {"name": "rows", "shape": ROWS.shape, "datatype": "FP64", "data": ROWS.values.tolist()}
    asked = {"layers": json.dumps(LAYERS), "shortfalls": "0.9,0.1", "binary_data_output": is_binary}
    outputs = [{"name": output} for output in ("mean", "layer_costs", "shortfall_values")]
    body = {"inputs": [rows], "parameters": asked, "outputs": outputs}
    response = server.http.post(f"/v2/models/{name}/infer", json=body)
    split = int(response.headers.get("inference-header-content-length", len(response.content)))
    head, blobs, found = response.content[:split], io.BytesIO(response.content[split:]), {}
    assert b"NaN" not in head
    for each in json.loads(head)["outputs"]:
        data = each.get("data") or np.frombuffer(blobs.read(each["parameters"]["binary_data_size"]))
        found[each["name"]] = np.reshape(data, each["shape"])
    assert_same(stacked(found), expected)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("layers=1,000,000", "no thousands separators"),
        ("layers=500,000", "no thousands separators"),
        ("layers=2,050", "no thousands separators"),
        ("layers=1,2,3,4", "two numbers, attachment and width"),
        ("layers=[1,2,3,4]", "a JSON list of pairs"),
        ("layers=1&layers=2", "two numbers, attachment and width"),
        ("layers=1m,2m", "two numbers, attachment and width"),
        ("layers=", "two numbers, attachment and width"),
        ("layers=[]", "at least 1"),
        ("layers=5,0", "width, which must be above 0"),
        ("layers=[[1,2],[5,-1]]", "width, which must be above 0"),
        ("layers=5,inf", "must be finite; for one with no top"),
        ("layers=nan,1", "must be finite"),
        ("layers=1e308,1e308", "must be finite"),
        ("shortfalls=99", "strictly between 0 and 1"),
        ("layers=1,2", '`layers` is an option of task="regression"'),
        ("mean=true", '`mean` is an option of task="regression"'),
        ("shortfalls=0.9", '`shortfalls` is an option of task="regression"'),
    ],
)
def test_a_bad_question_names_its_cause(server, query, words):
    response = server.http.post(f"/predict?model=sample&{query}", json={"rows": [[1, 2, 3]]})
    assert (response.status_code, words in response.json()["error"]) == (422, True), response.text


def test_a_switch_that_is_off_suits_any_task(server):
    assert server.predict("sample", [[1, 2, 3]], mean=False) == server.predict(
        "sample", [[1, 2, 3]]
    )


def assert_totals(summary, expected):
    sums = expected.sum(skipna=False)
    assert summary["totals"] == {k: pytest.approx(v) if v == v else None for k, v in sums.items()}


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "parquet", "arrow"])
def test_a_file_is_scored_in_parts_with_its_totals(model, folder, monkeypatch, suffix):
    monkeypatch.setattr("tailwise.usecases.batch._file._PART_BYTES", 10_000)
    ROWS.to_csv("in.csv", index=False)
    summary = json.loads(run("score", "in.csv", f"out.{suffix}", *FLAGS, "--json"))
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet, "arrow": pd.read_feather}
    assert_same(read.get(suffix, pd.read_table)(f"out.{suffix}"), model[2])
    assert_totals(summary, model[2])


def test_a_folder_has_the_totals_of_all_its_files(model, folder):
    name, _, expected = model
    Path("in").mkdir()
    for stem, part in {"a": ROWS[:25], "b": ROWS[25:], "c": ROWS[:0]}.items():
        part.to_parquet(f"in/{stem}.parquet", index=False)
    assert_totals(json.loads(run("score", "in", "out", *FLAGS, "--json")), expected)
    assert_same(pd.read_parquet("out"), expected)
    lines = [line.split() for line in run("score", "in", "again", *FLAGS).splitlines()]
    assert ["layer_3_xs_2", f"{expected['layer_3_xs_2'].sum():.4g}"] in lines
    assert (["mean", "no", "mean"] in lines) == (name == "heavy")
    assert json.loads(run("score", "in", "plain", "--no-mean", "--json"))["totals"] == {}


def test_an_evaluation_has_each_layers_totals(server, model):
    name, _, expected = model
    rows = NEW[: len(ROWS)]
    found = server.api.evaluate(rows, model=name, layers=np.array(LAYERS))
    assert (found.balance is None) == (name == "heavy")
    for totals, (low, width), column in zip(found.layer_balances, LAYERS, NAMES[1:3], strict=True):
        assert totals.actual == pytest.approx((rows["cost"] - low).clip(0, width).sum())
        assert totals.expected == pytest.approx(expected[column].sum())
    with pytest.raises(InvalidInputError, match="must be finite"):
        server.api.evaluate(rows, model=name, layers=[(1, np.inf)])


def test_the_commands_show_the_balance(model, folder):
    NEW.to_csv("new.csv", index=False)
    card, shown = run("models", "get", "default"), run("evaluate", "new.csv", "--layers", "2,3")
    assert ("rows, by mean" in card) == ("rows, by mean" in shown) == (model[0] == "light")
    lines = [line.split() for line in shown.partition("rows, by cost of 3 xs 2")[2].splitlines()]
    assert lines[2][:3] == ["all", "300", f"{(NEW['cost'] - 2).clip(0, 3).sum():.4g}"]
    assert lines[12][:4] == ["90%", "to", "100%", "30"]


def test_a_fit_on_a_server_is_given_its_limit_and_exposure(server, name, tmp_path):
    table(200).assign(cap=1e6, years=[0.5, 1] * 100).to_csv(tmp_path / "in.csv", index=False)
    fit = ["fit", str(tmp_path / "in.csv"), "--url", server.url, "--model", name]
    fit += ["--task", "regression", "--target", "cost", "--limit", "cap", "--exposure", "years"]
    shown = CliRunner().invoke(main, fit).output
    assert all(words in shown for words in ("at its 'cap'", "to its 'years'", "rows, by mean"))


def test_a_stored_card_has_no_balance_to_show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "rows, by" not in run("models", "upload", "old", str(STORED))
