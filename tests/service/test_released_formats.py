"""What a release stored still opens. The fixtures hold simulated data, and are never remade."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from tailwise import TailClassifier, evaluate, load, save
from tests.serving import Server

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").iterdir())


@pytest.fixture(params=FIXTURES, ids=lambda folder: folder.name)
def release(request):
    return request.param, json.loads((request.param / "expected.json").read_text("utf-8"))


def test_a_model_file(release):
    folder, expected = release
    found = load(folder / "model.tailwise").predict_proba(expected["model_file"]["rows"])
    np.testing.assert_allclose(found[:, 1], expected["model_file"]["probability"], atol=1e-6)


def test_stored_models_give_reasons_and_can_be_evaluated(release):
    folder, expected = release
    pickled = json.loads((folder / "estimators.json").read_text("utf-8"))["rows"]
    for model, rows in (
        (load(folder / "model.tailwise"), expected["model_file"]["rows"]),
        (joblib.load(folder / "estimators.joblib")["auto"], np.array(pickled, float)),
    ):
        found, column = model.reasons(rows), model.classes_.tolist().index(model.positive_)
        total = found.reference + found.contributions.sum(axis=1)
        np.testing.assert_allclose(total, model.predict_proba(rows)[:, column], atol=1e-9)
        overall = evaluate(model, rows, model.predict(rows))["overall"]
        assert (overall["misses"], overall["training_base_rate"]) == (0, None)


def test_pickled_estimators(release, tmp_path):
    folder, _ = release
    expected = json.loads((folder / "estimators.json").read_text("utf-8"))
    rows, models = np.array(expected["rows"], float), joblib.load(folder / "estimators.joblib")
    for name, probability in expected["probability"].items():
        np.testing.assert_allclose(models[name].predict_proba(rows)[:, 1], probability, atol=1e-9)
    save(models["auto"], tmp_path / "saved")
    found = load(tmp_path / "saved").predict_proba(rows)[:, 1]
    np.testing.assert_allclose(found, expected["probability"]["auto"], atol=1e-6)


def test_other_pickles(release, tmp_path):
    folder, _ = release
    expected = json.loads((folder / "others.json").read_text("utf-8"))
    rows, found = np.array(expected["rows"]), joblib.load(folder / "others.joblib")
    for name, probability in expected["probability"].items():
        np.testing.assert_allclose(found[name].predict_proba(rows), probability, atol=1e-9)
    np.testing.assert_allclose(found["ranks"].transform(rows), expected["ranks"])
    assert found["risk"].to_dict() == expected["risk"] | {"notices": ANY}
    assert clone(found["unfitted"]).get_params() == TailClassifier(k=7, ordered=False).get_params()
    for name in ("routed", "loaded"):
        save(pickle.loads(pickle.dumps(found[name])), tmp_path / name)
    assert load(tmp_path / "routed").card["options"] == load(tmp_path / "loaded").card["options"]


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_model_with_a_base_model(release, library):
    folder = release[0] / "base-model"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    rows = pd.DataFrame(expected["rows"])
    for model in (load(folder / f"{library}.tailwise"), joblib.load(folder / f"{library}.joblib")):
        np.testing.assert_allclose(model.predict_proba(rows)[:, 1], expected[library], atol=1e-6)


@pytest.mark.parametrize("target", ["amounts", "claims", "counts"])
def test_a_regressor(release, target):
    folder = release[0] / "regression"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    rows, answers = np.array(expected["rows"], float), expected[target]
    for model in (load(folder / f"{target}.tailwise"), joblib.load(folder / f"{target}.joblib")):
        quantiles = model.predict_quantiles(rows, expected["quantiles"])
        np.testing.assert_allclose(quantiles, answers["quantile_values"], rtol=1e-6)
        exceedance = model.predict_exceedance(rows, expected["levels"])
        np.testing.assert_allclose(exceedance, answers["exceedance"], atol=1e-6)


@pytest.mark.parametrize("name", ["auto", "trees", "margin"])
def test_a_model_of_three_classes(release, name):
    folder = release[0] / "multiclass"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    rows = np.array(expected["rows"], float)
    for model in (load(folder / f"{name}.tailwise"), joblib.load(folder / f"{name}.joblib")):
        assert model.classes_.tolist() == expected["classes"]
        np.testing.assert_allclose(model.predict_proba(rows), expected[name], atol=1e-6)


@pytest.mark.filterwarnings("ignore:Column .protocol. has categories that were unseen")
def test_a_detector(release):
    folder = release[0] / "anomaly"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    table = pd.DataFrame(expected["rows"])
    for name, read, rows in (
        ("table.tailwise", load, table),
        ("numbers.joblib", joblib.load, table.drop(columns="protocol")),
    ):
        model = read(folder / name)
        for method, answers in expected[name].items():
            np.testing.assert_allclose(getattr(model, method)(rows), answers, rtol=1e-4)


def test_pickles_keep_the_cutoff_or_the_rate_that_they_had(release, tmp_path):
    folder = release[0] / "python"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    rows, models = np.array(expected["rows"]), joblib.load(folder / "models.joblib")
    for name, predictions in expected["predictions"].items():
        np.testing.assert_allclose(models[name].predict(rows), predictions, rtol=1e-6)
        if name != "angular":  # which no file can hold
            save(models[name], tmp_path / "saved")
            again = load(tmp_path / "saved")
            np.testing.assert_allclose(again.predict(rows), predictions, rtol=1e-6)
            assert [each["topic"] for each in again.card["evidence"]["findings"]] == ["stored"]


def test_a_stored_model_of_dummies_takes_its_own_frame(release):
    folder = release[0] / "python"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    found = load(folder / "dummies.tailwise").predict_proba(pd.DataFrame(expected["dummies"]))
    np.testing.assert_allclose(found[:, 1], expected["probability"], atol=1e-6)


def test_a_pickle_opens_in_a_process_that_has_not_imported_tailwise(release):
    script = f"import joblib; joblib.load({str(release[0] / 'estimators.joblib')!r})"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_store_with_its_versions_and_a_waiting_job(release, tmp_path):
    folder, expected = release
    shutil.copytree(folder / "store", tmp_path / "store")
    with Server(tmp_path) as server:
        for version, reply in expected["replies"].items():
            found = server.predict("claims", expected["rows"], version=int(version), explain=True)
            for name in ("probability", "radius", "angle"):
                np.testing.assert_allclose(found[name], reply[name], rtol=1e-9, atol=1e-6)
            for name in ("prediction", "region", "driver", "beyond_training", "n_missing"):
                assert found[name] == reply[name]
            why = server.predict("claims", expected["rows"], version=int(version), reasons=True)
            total = np.sum(why["contributions"], axis=1) + why["reference"]
            np.testing.assert_allclose(total, reply["probability"], atol=1e-6)
            card = server.api.models.get("claims", int(version))
            assert (card.live, card.evidence["verdict"]) == (2, expected["verdicts"][version])

        listed = server.api.models.get("claims").versions
        assert {(v.task, v.target, v.positive) for v in listed} == {("binary", "outcome", "yes")}

        refit = server.api.jobs.wait(expected["queued_job"], timeout=60).card
        assert refit.version == 5  # version 4 was deleted
        assert refit.options == server.api.models.get("claims", 1).options | {"positive": "yes"}
