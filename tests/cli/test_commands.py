"""Each command, on a local store and on a server."""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tailwise import load
from tailwise.cli import main
from tests.serving import COLUMNS, sample

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1"
X, Y = sample()
FIT = ["--target", "label", "--method", "angular", "--extreme", "knn"]
FIT += ["--bulk", '{"name": "forest", "n_estimators": 10}']


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for setting in ("TAILWISE_URL", "TAILWISE_STORE", "TAILWISE_DATABASE_URL"):
        monkeypatch.delenv(setting, raising=False)
    table = pd.DataFrame(X, columns=COLUMNS).assign(label=Y, id=[f"r{n}" for n in range(400)])
    table.to_csv("train.csv", index=False)
    return tmp_path


def invoke(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def texts(part):
    assert part["findings"]
    return [finding["text"] for finding in part["findings"]]


@pytest.fixture(params=["store", "server"])
def run(request):
    """Run a command that must succeed, and give its output: parsed, if it is JSON."""
    door = ["--url", request.getfixturevalue("server").url] if request.param == "server" else []

    def run(*arguments):
        result = invoke(*arguments, *door)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


def test_fit_score_and_evaluate(run, name):
    card = run("fit", "train.csv", *FIT, "--model", name, "--k", "0.1", "--json")
    assert (card["k"], card["columns"], card["options"]["extreme"]) == (40, COLUMNS, "knn")
    assert "400 rows (39 extreme)" in run("score", "train.csv", "out.csv", "--model", name)
    run("score", "train.csv", "out.parquet", "--model", name, "--keep", "id", "--keep", "label")

    scores = pd.read_parquet("out.parquet")
    assert scores["id"].tolist() == [f"r{n}" for n in range(400)]
    np.testing.assert_allclose(pd.read_csv("out.csv")["probability"], scores["probability"])
    far = (scores["region"] == "extreme").to_numpy()
    error = np.mean(scores["prediction"][far] != Y[far])
    assert run("evaluate", "train.csv", "--model", name, "--json")["error"][0] == error
    assert "v1 brier" in run("evaluate", "train.csv", "--model", name, "--against", "1")


def test_the_verdict_the_cutoff_and_the_reasons(run, name):
    options = "--target", "label", "--false-alarm-rate", "0.1", "--monotone", '{"a": 1}'
    shown = run("fit", "train.csv", "--model", name, *options)
    evidence = run("models", "get", name, "--json")["evidence"]
    assert "\n".join(texts(evidence)) in shown
    assert "\n".join(texts(evidence["monotone"])) in shown
    assert f"{evidence['overall']['misses']} of {Y.sum()} positive rows are missed" in shown
    assert f"{evidence['importance']['extreme']['mean_contribution'][0]:.4g}" in shown

    run("score", "train.csv", "out.csv", "--model", name, "--reasons")
    scores = pd.read_csv("out.csv")
    parts = scores[["reference", *(f"contributions_{column}" for column in COLUMNS)]]
    np.testing.assert_allclose(parts.sum(axis=1), scores["probability"], atol=1e-9)

    run("fit", "train.csv", *FIT, "--model", name)
    comparing = "evaluate", "train.csv", "--model", name, "--against", "1"
    shown, result = run(*comparing), run(*comparing, "--json")
    assert shown.splitlines()[1 : 1 + len(result["findings"])] == texts(result)
    assert "{:.4g}, {:.4g}".format(*result["against"]["gain_interval"][0]) in shown
    assert f"{result['against']['overall']['roc_auc']:.4g}" in shown


@pytest.mark.parametrize(("n", "is_compared"), [(300, False), (1000, True)])
def test_the_trial_is_printed_once(few_trees, n, is_compared):
    rows, labels = sample(n)
    pd.DataFrame(rows, columns=COLUMNS).assign(label=labels).to_csv("rows.csv", index=False)
    lines = invoke("fit", "rows.csv", "--target", "label").stdout.splitlines()
    evidence = json.loads(invoke("models", "get", "default", "--json").stdout)["evidence"]
    (trial,) = texts(evidence["extrapolation"])
    assert (trial in texts(evidence)) == is_compared
    assert [line for line in lines if trial in line] == [trial]


def test_an_old_cards_verdicts_are_printed_unchanged(run, name):
    file = RELEASED / "regression" / "claims.tailwise"
    run("models", "upload", name, str(file))
    lines = run("models", "get", name).splitlines()
    evidence = load(file).card["evidence"]
    for part in (evidence, evidence["extrapolation"], evidence["monotone"]):
        assert lines.count(part["verdict"]) == 1


def test_versions(run, name):
    assert f"{name} version 1" in run("fit", "train.csv", *FIT, "--model", name)
    run("fit", "train.csv", "--model", name, "--like", "live", "--no-promote")
    assert run("models", "get", name, "--json")["live"] == 1
    run("models", "promote", name, "2")
    run("models", "download", name)
    assert run("models", "upload", name, f"{name}-2.tailwise", "--json")["version"] == 3
    run("models", "delete", name, "1")
    listed = {model["name"]: model for model in run("models", "--json")["models"]}[name]
    assert (listed["live"], [v["version"] for v in listed["versions"]]) == (3, [2, 3])
    assert name in run("models", "list")


def test_a_job_is_followed_to_its_card(server, name):
    door = ("--url", server.url)
    queued = invoke("fit", "train.csv", *FIT, "--model", name, "--no-wait", "--json", *door)
    job = json.loads(queued.stdout)["job"]
    assert f"{name} version 1" in invoke("jobs", *door, "wait", job).stdout
    assert job in invoke("jobs", *door).stdout


def test_a_local_job_waits_for_a_server_until_it_is_cancelled():
    job = json.loads(invoke("fit", "train.csv", *FIT, "--no-wait", "--json").stdout)["job"]
    assert "still queued" in invoke("jobs", "wait", job, "--timeout", "0").stderr
    assert "cancelled" in invoke("jobs", "cancel", job).stdout


def test_diagnostics_leave_no_store_behind(run, folder):
    assert run("loss-ratio", "--loss", "student_t", "--df", "2", "--json")["limit"] == 4
    assert "ratio" in run("loss-ratio", "cauchy", "--t", "10", "--t", "100")
    (folder / "line.csv").write_text("x,side\n0.5,l\n1.5,l\n5.5,r\n")
    assert "widest" in run("margin-path", "line.csv", "--target", "side")
    assert "number" in run("inspect", "train.csv")
    asked = ["return-levels", "train.csv", "--target", COLUMNS[0], "--per-year", "10"]
    level = run(*asked, "--json")["return_levels"][-1]
    assert f"{level:.4g}" in run(*asked, "--levels", "0", "--levels", "50")
    assert not (folder / "models").exists()


def test_a_failure_exits_non_zero_with_its_code():
    result = invoke("fit", "train.csv", "--target", "absent", "--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["error"] in result.stderr
    assert "'label'" in result.stderr


def test_a_failed_score_leaves_the_old_output_and_the_input(folder):
    invoke("fit", "train.csv", *FIT)
    (folder / "bad.csv").write_text("a,b,c\n1,2,3\n1,two,3\n")
    (folder / "out.csv").write_text("old")
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    assert "'two'" in invoke("score", "bad.csv", "out.csv").stderr
    assert invoke("score", "train.csv", "train.csv").exit_code == 1
    assert invoke("score", "train.csv", "no/such/folder.csv").exit_code == 1
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == before


def test_users_text_cannot_steer_the_terminal(folder):
    (folder / "odd.csv").write_text("[red]a\x1b[2J,b\n1,2\n3,5\n")
    assert "[red]a\\x1b[2J" in invoke("inspect", "odd.csv").stdout


def test_labels_in_a_header_are_escaped_and_otherwise_kept():
    labels = np.array(["a\x1b]0;title\x07", "b\x9b2J", "c_d"])[X.argmax(axis=1)]
    pd.DataFrame(X, columns=COLUMNS).assign(label=labels).to_csv("odd.csv", index=False)
    shown = invoke("fit", "odd.csv", *FIT, "--task", "multiclass").output
    shown += invoke("evaluate", "odd.csv").output
    assert shown.replace("\n", "").isprintable()
    header = next(line for line in shown.splitlines() if "predicted" in line and "true \\" in line)
    assert header.split()[-3:] == ["a\\x1b]0;title\\x07", "b\\x9b2J", "c_d"]


@pytest.mark.parametrize(
    "arguments", [["--ODD"], ["ODD"], ["inspect", "ODD"], ["inspect", "train.csv", "ODD"]]
)
def test_a_usage_error_is_escaped(arguments):
    shown = invoke(*(each.replace("ODD", "a\x1b]0;\x07") for each in arguments)).stderr
    assert "a\\x1b]0;\\x07" in shown


def test_a_librarys_warning_and_a_traceback_are_escaped(monkeypatch, capsys):
    def fail(*_):
        warnings.simplefilter("always")
        warnings.warn("a\x07", stacklevel=1)
        raise RuntimeError("b\x07")

    monkeypatch.setattr("tailwise.usecases.inspect", fail)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    result = CliRunner().invoke(main, ["inspect", "train.csv"])
    assert result.stderr == "Warning: a\\x07\n"
    sys.excepthook(*result.exc_info)
    assert capsys.readouterr().err.endswith("RuntimeError: b\\x07\n")


def test_a_files_name_is_escaped_in_the_progress_bar(folder, monkeypatch):
    invoke("fit", "train.csv", *FIT)
    (folder / "in").mkdir()
    (folder / "train.csv").rename(folder / "in" / "a\x1b]0;.csv")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    assert "scoring a\\x1b]0;.csv" in invoke("score", "in", "out").stderr
