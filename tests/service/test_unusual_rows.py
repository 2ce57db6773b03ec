"""What a reply says, and predicts, for rows unlike those of the training table."""

import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tailwise import TailClassifier, save
from tailwise.cli import main
from tests.shared_data import DATA, needs_data

RELEASED = Path(__file__).parents[1] / "fixtures/format-1"
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "flow": 20 * (1 + rng.pareto(2, 200)),
        "rain": np.maximum(rng.normal(0, 5, 200), 0),
        "pressure": rng.normal(1000, 10, 200),
        "change": rng.standard_t(3, 200),
        "age": rng.uniform(18, 90, 200),
        "label": np.arange(200) % 2,
    }
)
TAILS = {"pressure": "lower", "change": "both", "age": "none"}
USUAL = {"flow": 30, "rain": 0, "pressure": 1000, "change": 0, "age": 40}


@pytest.fixture(scope="module", params=["auto", "angular"])
def model(request, server):
    options = {"method": request.param, "extreme": "knn", "bulk": "knn", "tails": TAILS}
    return server.api.fit(TABLE, target="label", model=f"usual-{request.param}", **options).model


def warnings(server, model, *changes):
    return server.predict(model, [USUAL | change for change in changes])["warnings"]


def test_the_training_rows_bring_no_warning(server, model):
    rows = TABLE.drop(columns="label")
    for table in (rows, rows.astype(np.float32)):
        assert server.api.predict(table, model=model).warnings == []


def test_a_new_least_value_is_no_surprise(server, model):
    assert warnings(server, model, {"flow": 19, "pressure": 1040}) == []


def test_values_past_the_range_are_counted_by_column(server, model):
    changes = {"flow": 1e6}, {"flow": 1e300, "pressure": 900}, {"change": -99}, {"change": 99}, {}
    [text] = warnings(server, model, *changes)
    assert (
        "past the training range in 'flow' (2 rows), 'change' (2 rows), 'pressure' (1 row)" in text
    )
    assert "refit" not in text


@pytest.mark.parametrize(
    ("column", "value"),
    [("flow", 0), ("flow", -999), ("rain", -1), ("pressure", 9999)],
)
def test_a_value_far_out_on_the_other_side_is_named(server, model, column, value):
    [text] = warnings(server, model, {column: value}, {})
    assert f"far outside the training range in '{column}' (1 row)" in text


def test_a_column_outside_the_radius_is_watched_on_both_sides(server, model):
    [text] = warnings(server, model, {"age": 95}, {"age": -1}, {})
    assert "past the training range in 'age' (2 rows)" in text


def test_the_advice_on_a_code_for_missing_works(server, model):
    [text] = server.predict(model, [USUAL | {"flow": -999}], na=[-999])["warnings"]
    assert ("is estimated" if model.endswith("auto") else "least extreme") in text


def test_an_evaluation_warns_too(server, model):
    found = server.api.evaluate(TABLE.assign(flow=1e6), model=model).warnings
    assert any("'flow' (200 rows)" in text for text in found)


def test_a_batch_counts_over_all_its_files(server, model, tmp_path):
    (tmp_path / "in").mkdir()
    for n in (2, 3):
        pd.DataFrame([USUAL | {"flow": 1e6}] * n).to_csv(tmp_path / f"in/{n}.csv", index=False)
    command = ["score", str(tmp_path / "in"), str(tmp_path / "out"), "--model", model]
    result = CliRunner().invoke(main, [*command, "--url", server.url, "--json"])
    [text] = json.loads(result.stdout)["warnings"]
    assert "'flow' (5 rows)" in text


def test_a_wide_table_gets_one_short_warning(server, name):
    server.api.fit(rng.random((40, 30)), np.arange(40) % 2, model=name, bulk="knn")
    [text] = server.predict(name, [[2] * 30])["warnings"]
    assert "'x7' (1 row) and 22 more columns." in text


def test_a_header_that_cannot_hold_the_warnings_says_so(server, name):
    table = pd.DataFrame(rng.random((40, 16)), columns=[f"{j}{'水' * 50}" for j in range(16)])
    server.api.fit(table, np.arange(40) % 2, model=name, bulk="knn")
    body = {"model": name, "rows": [[2, -999] * 8], "format": "csv"}
    header = server.http.post("/predict", json=body).headers["tailwise-warnings"]
    notice, past = json.loads(header)
    assert ("a JSON reply has them all" in notice, "past the training" in past) == (True, True)


def test_a_stored_model_that_pulls_rows_back_advises_a_refit(server, name, tmp_path):
    for method, estimator in joblib.load(RELEASED / "estimators.joblib").items():
        if isinstance(estimator, TailClassifier):
            save(estimator, tmp_path / "model")
            server.api.models.upload(name, tmp_path / "model")
            past, far = server.predict(name, [[1e9, 2, -999]])["warnings"]
            assert ("'x0' (1 row)" in past, "'x2' (1 row)" in far) == (True, True)
            assert ("a refit is safer" in past) == (method == "auto")


@needs_data
def test_the_danubes_record_floods_are_warned_of(server, name):
    days = pd.read_csv(DATA / "danube_flood.csv.gz")
    card = server.api.fit(days[22000:31000], target="label", model=name, ordered=True)
    result = server.api.predict(days.loc[[35996, 38281]], model=name)
    assert min(result.probability) > 0.9
    assert "past the training range" in result.warnings[0]
    assert card.evidence["extrapolation"]["n"] == 450
