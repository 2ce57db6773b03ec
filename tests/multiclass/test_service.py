"""Several classes through every route, format and command."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import brier_score_loss

from tailwise import InvalidInputError, TailClassifier, evaluate, load, plots, simulate_logistic
from tailwise.client import MulticlassEvaluation
from tests.commands import run
from tests.shared_data import DATA, needs_data

CLASSES = ["=scan", "flood", "normal"]
HEADER = ["prediction", "region", "radius", *(f"probability_{name}" for name in CLASSES)]
QUICK = {"method": "angular", "extreme": "knn", "bulk": {"name": "forest", "n_estimators": 20}}


def frame(n, seed=0):
    X, codes = simulate_logistic(n, 3, dependence=(0.1, 0.4, 0.9), seed=seed)
    return pd.DataFrame(X, columns=[*"abc"]).assign(kind=np.array(CLASSES)[codes])


TABLE, NEW = frame(600), frame(450, seed=1)


@pytest.fixture(scope="module")
def card(server):
    return server.api.fit(TABLE, target="kind", task="multiclass", model="kinds")


@pytest.fixture(scope="module")
def answer(server, card):
    return server.api.predict(NEW, model="kinds", reasons=True)


def test_the_card(card):
    assert (card.task, card.classes, card.positive, card.cutoff) == (
        "multiclass",
        CLASSES,
        None,
        None,
    )
    assert card.evidence["overall"]["classes"] == CLASSES
    assert card.evidence["overall"]["has_skill"]
    assert not {"cutoff", "monotone"} & card.options.keys()
    titles = [ax.get_title() for ax in plots.overview(card).axes]
    assert {"Loss on the largest rows", "Directions of the extreme rows"} <= set(titles)


def test_the_reply(answer):
    assert (answer.classes, answer.probability) == (CLASSES, None)
    assert answer.prediction == [CLASSES[j] for j in np.argmax(answer.probabilities, axis=1)]
    total = np.sum(answer.contributions, axis=1) + answer.reference
    assert_allclose(total, np.max(answer.probabilities, axis=1))


@pytest.mark.parametrize("form", ["csv", "arrow"])
def test_each_format_has_the_same_columns(server, answer, form):
    response = server.http.post(f"/predict?model=kinds&format={form}", content=NEW.to_csv())
    expected = answer.to_frame()[HEADER]
    if form == "csv":  # a spreadsheet must not run a label
        found = pd.read_csv(io.BytesIO(response.content))
        expected = expected.replace("=scan", "'=scan")
    else:
        found = pa.ipc.open_stream(response.content).read_pandas()
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_the_inference_protocol(server, answer):
    rows = NEW[[*"abc"]][:2].to_numpy().ravel().tolist()
    body = {"inputs": [{"name": "rows", "shape": [2, 3], "datatype": "FP64", "data": rows}]}
    outputs = server.http.post("/v2/models/kinds/infer", json=body).json()["outputs"]
    found = {output["name"]: output for output in outputs}
    assert found["prediction"]["data"] == answer.prediction[:2]
    assert found["probabilities"]["data"] == [*answer.probabilities[0], *answer.probabilities[1]]
    described = server.http.get("/v2/models/kinds").json()["outputs"]
    assert {"name": "probabilities", "datatype": "FP64", "shape": [-1, 3]} in described


def test_the_downloaded_file_answers_alike_and_can_be_uploaded(server, answer, name, tmp_path):
    server.api.models.download("kinds", 1, tmp_path / "model")
    assert_allclose((model := load(tmp_path / "model")).predict_proba(NEW), answer.probabilities)
    assert server.api.models.upload(name, tmp_path / "model").classes == CLASSES
    served, local = server.api.evaluate(NEW, model=name), evaluate(model, NEW, NEW["kind"])
    assert isinstance(served, MulticlassEvaluation)
    assert served.model_extra == served.overall.model_extra == {}
    assert [served.to_dict()[k] for k in ("overall", "regions")] == [
        local["overall"],
        local["regions"],
    ]


def test_two_classes_and_a_class_with_no_weight(server, name):
    table = TABLE[:150].assign(kind=TABLE["kind"].map(CLASSES.index) + 0.5)
    options = {"target": "kind", "task": "multiclass", "model": name, **QUICK}
    card = server.api.fit(table, weights=1.0 * (table["kind"] != 0.5), **options)
    assert card.classes == card.evidence["overall"]["classes"] == [1.5, 2.5]
    found = server.api.predict(NEW[:3], model=name).to_frame()
    assert_allclose(found["probability_1.5"] + found["probability_2.5"], 1)


def test_a_category_of_many_values_tells_classes_apart(server, name):
    sites = np.random.default_rng(0).integers(100, size=2000)
    kinds = np.array(CLASSES)[np.where(sites % 2, 1, 2 * (np.arange(2000) % 2))]
    table = frame(2000).assign(site=[f"s{site}" for site in sites], kind=kinds)
    card = server.api.fit(table, target="kind", task="multiclass", model=name, k=5, **QUICK)
    assert card.evidence["overall"]["recall"][1] > 0.95


def test_labels_that_differ_by_a_trailing_zero_are_named(server):
    text = "a,code\n" + "".join(f"{i},{code}\n" for i, code in enumerate(9 * ["1.1", "1.10", "2"]))
    report = server.api.inspect(text.encode(), target="code", task="multiclass")
    assert "'1.10' regardless of letter case and trailing zeros" in " ".join(report.warnings)


def test_a_column_that_gives_away_the_class_is_named(server):
    table = TABLE.assign(code=TABLE["kind"].str[-1])
    report = server.api.inspect(table, target="kind", task="multiclass")
    assert [
        warning for warning in report.warnings if "gives away" in warning and "'code'" in warning
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"task": None}, 'The labels have 3 classes.*set task="multiclass"'),
        ({"target": "a"}, 'takes up to 32.*set task="regression"'),
        ({"target": None, "labels": ["x"] * 600}, 'only one class.*task="anomaly"'),
        ({"positive": "flood"}, '`positive` is an option of task="binary"'),
        ({"cutoff": 0.5}, '`cutoff` is an option of task="binary"'),
        ({"false_alarm_rate": 0.1}, "`false_alarm_rate` is an option"),
        ({"monotone": {"a": 1}}, "`monotone` is an option"),
    ],
)
def test_a_bad_fit_names_its_cause(server, name, options, words):
    with pytest.raises(InvalidInputError, match=words):
        server.api.fit(TABLE, **{"model": name, "task": "multiclass", "target": "kind"} | options)


def test_a_bad_question_names_its_cause(server, card):
    with pytest.raises(InvalidInputError, match='`cutoff` is an option of task="binary"'):
        server.api.predict(NEW, model="kinds", cutoff=0.5)
    table = NEW.assign(kind=NEW["kind"].mask(NEW.index == 4, "worm"))
    with pytest.raises(InvalidInputError, match=r"row 5.*'worm' is not one of.*`na`"):
        server.api.evaluate(table, model="kinds")
    assert server.api.evaluate(table, model="kinds", na={"kind": ["worm"]}).n_rows == len(NEW) - 1


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("train.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    shown = run("fit", "train.csv", "--target", "kind", "--task", "multiclass")
    assert all(
        words in shown for words in ("3 classes", "The model has skill", "recall (held out)")
    )
    run("fit", "train.csv", "--like", "1", "--features", "a")
    shown = run("evaluate", "new.csv", "--against", "1")
    assert all(words in shown for words in ("Version 1 is better than version 2", "bulk: true"))
    run("score", "new.csv", "out.parquet")
    assert list(pd.read_parquet("out.parquet")) == HEADER


@needs_data
def test_ecoli_is_no_worse_than_a_forest():
    table = pd.read_csv(DATA / "awkward" / "ecoli.csv")
    X, y, scores = table.select_dtypes("number"), table["site"], []
    for model in (TailClassifier(), RandomForestClassifier(200, random_state=0)):
        model.fit(X[::2], y[::2])
        scores.append(
            brier_score_loss(y[1::2], model.predict_proba(X[1::2]), labels=model.classes_)
        )
    assert scores[0] < scores[1]
