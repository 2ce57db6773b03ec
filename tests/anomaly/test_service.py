"""Anomalies through every route, format and command."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from tailwise import InvalidInputError, evaluate, load, plots
from tailwise.client import AnomalyEvaluation
from tests.anomaly.tables import HUGE, NEGATIVE, PAIRED, UNPAIRED, frame
from tests.commands import run

TABLE, NEW = frame(1000), frame(600, seed=1, n_anomalies=60)
HEADER = ["prediction", "score", "p_value", "region", "radius"]


@pytest.fixture(scope="module")
def card(server):
    return server.api.fit(TABLE, task="anomaly", model="traffic")


@pytest.fixture(scope="module")
def answer(server, card):
    return server.api.predict(NEW, model="traffic", false_alarm_rate=0.05)


def test_the_card(card):
    assert (card.task, card.false_alarm_rate, card.classes, card.cutoff) == (
        "anomaly",
        0.01,
        None,
        None,
    )
    assert card.n_rows == card.evidence["n_kept"] == 1000
    assert {tail["side"] for tail in card.evidence["tails"]} == {"upper", "lower"}
    assert {("a", "b"), ("c", "d")} <= {tuple(g["columns"]) for g in card.evidence["column_groups"]}
    assert "What moves the answer" in [ax.get_title() for ax in plots.overview(card).axes]


def test_the_reply(server, answer):
    rows = [[*row, "tcp"] for row in (PAIRED, UNPAIRED, HUGE, NEGATIVE)] + [[*PAIRED, "icmp"]]
    reply = server.predict("traffic", rows, reasons=True)
    assert (reply["false_alarm_rate"], reply["prediction"]) == (0.01, [False] + 4 * [True])
    assert_allclose(np.sum(reply["contributions"], axis=1) + reply["reference"], reply["score"])
    assert reply["contribution_columns"][np.argmax(reply["contributions"][-1])] == "protocol"
    assert answer.prediction == [p <= 0.05 for p in answer.p_value]
    assert (
        "is extrapolated"
        in server.predict("traffic", rows[:1], false_alarm_rate=1e-4)["warnings"][0]
    )


@pytest.mark.parametrize("form", ["csv", "arrow"])
def test_each_format_has_the_same_columns(server, answer, form):
    asked = {"model": "traffic", "false_alarm_rate": 0.05, "format": form}
    response = server.http.post("/predict", params=asked, content=NEW.to_csv())
    if form == "csv":
        found = pd.read_csv(io.BytesIO(response.content))
    else:
        found = pa.ipc.open_stream(response.content).read_pandas()
    assert list(found) == HEADER
    pd.testing.assert_frame_equal(found, answer.to_frame(), check_dtype=False)


def test_the_inference_protocol(server, answer):
    cells = [*map(str, NEW.drop(columns="label").to_numpy().ravel())]
    tensor = {"name": "rows", "shape": [len(NEW), 5], "datatype": "BYTES", "data": cells}
    body = {"inputs": [tensor], "parameters": {"false_alarm_rate": 0.05}}
    outputs = server.http.post("/v2/models/traffic/infer", json=body).json()["outputs"]
    assert [output["data"] for output in outputs[:3]] == [answer[name] for name in HEADER[:3]]
    described = server.http.get("/v2/models/traffic").json()["outputs"]
    assert {"name": "prediction", "datatype": "BOOL", "shape": [-1]} in described


def test_the_downloaded_file_answers_alike_and_can_be_uploaded(server, answer, name, tmp_path):
    server.api.models.download("traffic", 1, tmp_path / "model")
    assert_allclose((model := load(tmp_path / "model")).p_value(NEW), answer.p_value)
    assert server.api.models.upload(name, tmp_path / "model").false_alarm_rate == 0.01
    served = server.api.evaluate(NEW, model=name, target="label")
    assert isinstance(served, AnomalyEvaluation)
    assert served.model_extra == served.overall.model_extra == {}
    assert served.overall.to_dict() == evaluate(model, NEW, NEW["label"])["overall"]
    assert served.overall.recall > 0.9


@pytest.mark.parametrize(
    ("normal", "kinds", "positive"),
    [
        (False, [True], None),
        ("No", ["Yes"], None),
        ("normal", ["dos", "probe"], None),
        ("ok", ["dos", "probe"], ["dos", "probe"]),
        (1, [-1], -1),
    ],
)
def test_labels_as_people_write_them(server, answer, normal, kinds, positive):
    labels = [kinds[i % len(kinds)] if is_odd else normal for i, is_odd in enumerate(NEW["label"])]
    options = {"model": "traffic", "positive": positive, "false_alarm_rate": 0.05}
    found = server.api.evaluate(NEW, [*labels[:-1], None], **options).overall
    assert (found.n, found.n_positive) == (599, 60)
    assert found.false_alarms == sum(answer.prediction[60:-1])


def test_labels_that_were_an_input_are_named(server, name):
    server.api.fit(NEW, task="anomaly", model=name)
    found = server.api.evaluate(frame(200, seed=3, n_anomalies=20), model=name, target="label")
    assert "The target 'label' is an input of version 1" in found.warnings[0]


def test_a_missing_category_is_as_strange_as_it_was_in_training(server, card, name):
    server.api.fit(TABLE.replace("udp", None), task="anomaly", model=name)
    usual, strange = (server.predict(model, [[*PAIRED, None]]) for model in (name, "traffic"))
    assert (usual["prediction"], strange["prediction"]) == ([False], [True])
    assert "'protocol (other or missing)' (1 row)" in strange["warnings"][0]


@pytest.mark.parametrize("plot", [plots.risk, plots.k_curve, plots.calibration, plots.cutoffs])
def test_a_plot_that_needs_labels_says_so(card, plot):
    with pytest.raises(InvalidInputError, match="a detector has no"):
        plot(card)


def test_normal_rows_alone_show_too_many_false_alarms(server, card):
    drifted = TABLE.assign(a=3 * TABLE["a"])
    found = server.api.evaluate(drifted, [0] * len(drifted), model="traffic")
    assert (found.overall.recall, found.overall.roc_auc) == (None, None)
    assert "too many false alarms" in found.verdict


def test_new_values_of_a_category_are_usual_where_they_were_in_training(server, name):
    def with_users(table, seed):
        users = np.random.default_rng(seed).zipf(1.5, len(table))
        return table.assign(user=[f"u{user}" for user in users])

    server.api.fit(with_users(frame(4000), 0), task="anomaly", false_alarm_rate=0.05, model=name)
    found = server.api.predict(with_users(frame(4000, seed=2), 1), model=name)
    assert np.mean(found.prediction) == pytest.approx(0.05, abs=0.02)


def test_empty_lines_are_no_rows(server, card, name):
    text = TABLE.to_csv(index=False).replace("\n", "\n,,,,\n", 3)
    assert server.api.fit(text.encode(), task="anomaly", model=name).fingerprint == card.fingerprint


def test_like_leaves_the_labels_out_and_keeps_the_rate(server, name):
    api = server.api
    api.fit(NEW, target="label", bulk="knn", extreme="knn", model=name)
    second = api.fit(NEW[60:], like=1, task="anomaly", false_alarm_rate=0.1, model=name)
    third = api.fit(NEW[99:], like="live", model=name)
    assert (third.columns, third.false_alarm_rate) == ([*TABLE], 0.1)
    assert third.options == second.options
    with pytest.raises(InvalidInputError, match="finds anomalies, but version 1 tells"):
        api.evaluate(NEW, target="label", model=name, against=1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"task": None}, 'There are no labels.*set task="anomaly"'),
        ({"target": "a"}, '`target` is an option of task="binary".*`ignore`'),
        ({"labels": [0, 1] * 500}, "`labels` is an option"),
        ({"cutoff": 0.5}, "`cutoff` is an option"),
        ({"bulk": "forest"}, "`bulk` is an option"),
        ({"monotone": {"a": 1}}, "`monotone` is an option"),
        ({"method": "angular"}, "learns from labels"),
    ],
)
def test_a_bad_fit_names_its_cause(server, name, options, words):
    with pytest.raises(InvalidInputError, match=words):
        server.api.fit(TABLE, **{"model": name, "task": "anomaly"} | options)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("predict?model=traffic&cutoff=0.5", '`cutoff` is an option of task="binary"'),
        ("predict?model=traffic&false_alarm_rate=5", "less than 1"),
        ("predict?model=sample&false_alarm_rate=0.1", "takes that in /fit alone"),
        ("evaluate?model=sample&target=label&positive=1", "takes that in /fit alone"),
        ("evaluate?model=traffic", "set `target` to one of"),
        ("evaluate?model=traffic&target=protocol", "set `positive`"),
        ("evaluate?model=traffic&target=protocol&positive=icmp", "is not among the labels"),
    ],
)
def test_a_bad_question_names_its_cause(server, card, path, words):
    response = server.http.post(f"/{path}", content=NEW[:9].to_csv())
    assert (response.status_code, words in response.json()["error"]) == (422, True)


@pytest.mark.parametrize("option", [{"target": "a"}, {"positive": 1}, {"monotone": {"a": 1}}])
def test_an_inspection_foresees_an_option_of_another_task(server, option):
    report = server.api.inspect(TABLE, task="anomaly", **option)
    assert report.warnings[0].startswith(f"`{next(iter(option))}` is an option of")


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("train.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    assert "radius" in run("inspect", "train.csv", "--task", "anomaly")
    shown = run("fit", "train.csv", "--task", "anomaly")
    assert all(words in shown for words in ("false alarm rate 0.01", "a, b", "c (low), d (low)"))
    run("fit", "train.csv", "--like", "1", "--features", "b")
    shown = run("evaluate", "new.csv", "--target", "label", "--against", "1")
    assert "Version 1 is better than version 2" in shown
    run("score", "new.csv", "out.csv", "--version", "1", "--false-alarm-rate", "0.5")
    assert pd.read_csv("out.csv")["prediction"].mean() == pytest.approx(0.55, abs=0.08)
