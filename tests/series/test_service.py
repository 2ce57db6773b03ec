"""Forecasts through every route, format and command."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from tailwise import Client, InvalidInputError, load
from tailwise.cli import main
from tailwise.series import History
from tailwise.usecases.batch import _file, _series
from tests.series.tables import forecasts, river, sites
from tests.serving import Server


def written(table):
    return table.assign(time=table.time.dt.strftime("%F"))


RIVER, SITES = written(river()), written(sites(n=400))
OPTIONS = {"target": "y", "task": "regression", "horizon": 2}


@pytest.fixture(scope="module")
def api(server):
    server.api.fit(RIVER[:600], **OPTIONS, model="gauge")
    server.api.fit(SITES, **OPTIONS, series="site", aggregate="max", model="gauges")
    return server.api


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    store = tmp_path_factory.mktemp("series")

    def run(*words):
        return CliRunner().invoke(main, [*map(str, words), "--store", str(store / "models")])

    flags = ["--target", "y", "--task", "regression", "--horizon", 2]
    for name, table, more in [("one", RIVER, []), ("many", SITES, ["--series", "site"])]:
        table.to_csv(store / name, index=False)
        text = run("fit", store / name, "--model", name, *flags, *more).output
        assert "It forecasts 2 steps ahead, at a step of 1 day" in text
        assert "Kupiec" in text
    return run


def test_every_form_of_the_rows_gets_the_forecasts_of_the_model_file(api, server, tmp_path):
    api.models.download("gauge", path=tmp_path / "model")
    card, rows = api.models.get("gauge"), RIVER[300:]
    assert (card.columns, card.history, card.inferred) == (
        ["time", "rain", "y"],
        195,
        {"time": "time"},
    )
    expected = forecasts(load(tmp_path / "model"), rows, [0.5, 0.9, 0.99])
    rows.to_csv(tmp_path / "rows.csv", index=False)
    for data in (rows, rows.to_dict("records"), rows.to_numpy().tolist(), tmp_path / "rows.csv"):
        reply = api.predict(data, model="gauge")
        assert_allclose(reply.quantile_values, expected, rtol=1e-12)
        assert reply.forecast_time[:-2] == rows.time[2:].tolist()
    assert reply.to_frame().columns[0] == "forecast_time"
    text = server.http.post("/predict?model=gauge&format=csv", content=rows.to_csv()).text
    assert pd.read_csv(io.StringIO(text)).forecast_time.tolist() == reply.forecast_time


def test_the_inference_protocol_forecasts_too(api, server):
    metadata = server.http.get("/v2/models/gauge").json()
    assert metadata["inputs"] == [{"name": "rows", "datatype": "BYTES", "shape": [-1, 3]}]
    assert metadata["outputs"][0] == {"name": "forecast_time", "datatype": "BYTES", "shape": [-1]}
    rows = RIVER[-200:]
    tensor = {"name": "rows", "datatype": "BYTES", "shape": [200, 3]}
    tensor["data"] = rows.astype(str).to_numpy().ravel().tolist()
    outputs = server.http.post("/v2/models/gauge/infer", json={"inputs": [tensor]}).json()[
        "outputs"
    ]
    reply = api.predict(rows, model="gauge")
    assert [each["data"] for each in outputs[:2]] == [reply.forecast_time, reply.prediction]


def test_the_columns_and_the_reasons_are_the_users(api, server):
    columns = server.http.get("/models/gauges/versions/1/columns").json()["columns"]
    expected = [("time", "date"), ("rain", "number"), ("y", "number"), ("site", "category")]
    assert [(each["name"], each["type"]) for each in columns] == expected
    reply = api.predict(SITES[:30], model="gauges", reasons=True, explain=True, mean=True)
    assert reply.contribution_columns == [name for name, _ in expected]
    assert_allclose(np.sum(reply.contributions, axis=1) + reply.reference, reply.prediction)
    assert reply.angle_columns == ["rain", "y"]


def test_like_refits_the_same_forecast_and_evaluate_compares_them(api, name):
    api.fit(SITES[SITES.time < "2001-07"], **OPTIONS, series="site", aggregate="max", model=name)
    card = api.fit(SITES[SITES.time < "2001-10"].assign(seen="2030-01-01"), model=name, like="live")
    assert (card.options["series"], card.options["aggregate"], card.history) == ("site", "max", 195)
    found = api.evaluate(SITES, model=name, against=1)
    assert found.n_rows == found.backtest.n == len(SITES) - card.n_rows - 3 * 2
    with pytest.raises(InvalidInputError, match="leave out `labels`"):
        api.evaluate(SITES, labels=[1] * len(SITES), model=name)


def test_a_yes_or_no_target_is_forecast_from_its_own_words(api, name):
    table = RIVER.assign(level=RIVER.y, y=np.where(RIVER.y > 45, "flood", "dry"))
    card = api.fit(table, target="y", horizon=3, aggregate="max", model=name)
    assert (card.positive, card.evidence["backtest"]["exceptions"]) == ("flood", [])
    reply = api.predict(table, model=name).to_frame()
    assert (
        reply.probability[table.level > 70].min() > 0.5 > reply.probability[table.level < 20].max()
    )
    for options, words in [
        ({"aggregate": "sum"}, 'set aggregate="max"'),
        ({"task": "multiclass"}, "`horizon` is an option of"),
    ]:
        with pytest.raises(InvalidInputError, match=words):
            api.fit(table, target="y", horizon=3, **options)


def test_a_table_of_dates_and_values_is_told_of_horizon(api):
    with pytest.raises(InvalidInputError, match="set `horizon` to forecast"):
        api.fit(RIVER[["time", "y"]], target="y", task="regression")


def test_a_read_key_gets_no_training_outcomes(tmp_path):
    with Server(tmp_path, api_keys="full", read_keys="read") as server:
        full, read = (Client(server.url, api_key=key) for key in ("full", "read"))
        backtest = full.fit(RIVER[:200], **OPTIONS).evidence["backtest"]
        assert full.models.get("default").evidence["backtest"]["recent"]["outcome"]
        job = read.jobs.get(read.jobs.list()[0].job)
        for card in (read.models.get("default"), read.models.get("default", 1), job.card):
            assert card.evidence["backtest"] == backtest | {"recent": None}
        assert read.evaluate(RIVER[200:400]).backtest.recent.outcome


def test_inspect_foresees_a_forecast(api):
    found = api.inspect(SITES, **OPTIONS, series="site")
    assert [each.use for each in found.columns] == ["time", "radius", "target", "bulk"]
    assert [each["code"] for each in found.notices] == ["inferred_time"]
    assert found.inferred == {"time": "time"}
    assert api.inspect(SITES, **OPTIONS).notices[0]["code"] == "repeated_time"


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored["series"].update(level="other"),
        lambda stored: stored["series"].update(target="other"),
        lambda stored: stored["series"].update(cycles=["day", "week", "year"]),
        lambda stored: stored["series"].update(key="rain"),
        lambda stored: stored["series"]["signals"].pop("rain"),
        lambda stored: stored["series"]["signals"]["y"].update(sizes=[1], centres=[0]),
        lambda stored: stored["series"]["signals"]["y"].update(sizes=[1]),
        lambda stored: stored["series"]["clock"].update(column="site"),
        lambda stored: stored.update(series=None),
        lambda stored: stored.update(series=[]),
        lambda stored: stored.update(baselines=None),
    ],
)
def test_a_file_whose_series_does_not_fit_its_model_is_refused(api, tmp_path, damage):
    source = zipfile.ZipFile(io.BytesIO(api.models.download("gauges")))
    manifest = json.loads(source.read("manifest.json"))
    damage(manifest["metadata"]["schema"])
    with zipfile.ZipFile(tmp_path / "model", "w") as copy:
        for part in source.namelist():
            copy.writestr(
                part, json.dumps(manifest) if part == "manifest.json" else source.read(part)
            )
    with pytest.raises(InvalidInputError, match="model file is damaged"):
        load(tmp_path / "model")


@pytest.mark.parametrize(
    ("suffix", "table", "most_held"),
    [
        ("csv", SITES.sample(frac=1, random_state=0), 1200),
        ("jsonl", SITES[::-1], 1200),
        ("parquet", SITES, 450),
        ("csv", SITES.sort_values("time"), 850),
    ],
)
def test_a_long_file_is_scored_in_parts_in_any_order(
    command, tmp_path, monkeypatch, suffix, table, most_held
):
    path, held = tmp_path / f"rows.{suffix}", []
    if suffix == "jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        getattr(table, f"to_{suffix}")(path, index=False)
    flags = ["--model", "many", "--keep", "site", "--keep", "time"]
    assert command("score", path, tmp_path / "whole.csv", *flags).exit_code == 0
    monkeypatch.setattr(_file, "_PART_BYTES", 100_000)
    monkeypatch.setattr(_series, "_BLOCK_ROWS", 170)
    monkeypatch.setattr(
        _series, "History", lambda *given: held.append(len(given[2].times)) or History(*given)
    )
    text = command("score", path, tmp_path / "parts.csv", *flags).output
    assert ("Scored 1,200 rows" in text, "A forecast rests on" in text) == (True, False)
    assert max(held) <= most_held
    assert (tmp_path / "parts.csv").read_text() == (tmp_path / "whole.csv").read_text()

    command("models", "download", "many", "--output", tmp_path / "model")
    expected = forecasts(load(tmp_path / "model"), table, [0.99])[:, 0]
    assert_allclose(pd.read_csv(tmp_path / "parts.csv")["quantile_0.99"], expected, rtol=1e-12)


def test_one_long_series_is_scored_in_parts(command, tmp_path, monkeypatch):
    RIVER.to_csv(path := tmp_path / "rows.csv", index=False)
    command("score", path, tmp_path / "whole.csv", "--model", "one")
    monkeypatch.setattr(_file, "_PART_BYTES", 30_000)
    command("score", path, tmp_path / "parts.csv", "--model", "one")
    assert (tmp_path / "parts.csv").read_text() == (tmp_path / "whole.csv").read_text()
    pd.concat([RIVER, RIVER[5:6]]).to_csv(path, index=False)
    assert (
        "row 6 and row 901" in command("score", path, tmp_path / "o.csv", "--model", "one").output
    )


def test_a_folder_is_scored_unless_its_files_cut_a_series(command, tmp_path):
    def score(model, parts):
        (folder := tmp_path / f"in{len([*tmp_path.iterdir()])}").mkdir()
        for k, (_, part) in enumerate(parts):
            part.to_csv(folder / f"{k}.csv", index=False)
        return command("score", folder, f"{folder}-out", "--model", model)

    assert "Scored 1,200 rows" in score("many", SITES.groupby("site")).output
    for model, table in (("many", SITES), ("one", RIVER)):
        refused = score(model, table.groupby(table.time.str[:4]))
        assert refused.exit_code
        assert "put each series in one file" in refused.output
    assert len([*tmp_path.glob("*-out")]) == 1
