"""Drift over HTTP, in the metrics and on the command line."""

import io
import json
import zipfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from tailwise import InvalidInputError, NotFoundError, TailClassifier, save
from tailwise.model import Model
from tests.monitoring.traffic import INPUTS, TARGETS, fit, loans, outcomes_of
from tests.serving import QUICK, eventually, metric, sample, samples


def drifted(report):
    return {column.name: column.where for column in report.columns if column.drifted}


@pytest.mark.parametrize("task", TARGETS)
def test_healthy_rows_are_stable_and_a_broken_feed_is_named(server, name, task):
    fit(server, name, task)
    assert outcomes_of(server.api.models.drift(name).findings) == [("drift", "too_few")]
    server.api.predict(loans(1000, 1), model=name)
    report = server.api.models.drift(name)
    assert (report.n_rows, report.drifted) == (1000, False)
    assert outcomes_of(report.findings) == [("drift", "stable")]

    server.api.predict(loans(9000, 2).assign(amount=105.0, income=400.0), model=name)
    report = server.api.models.drift(name)
    assert (set(drifted(report)), report.n_rows) == ({"amount", "income"}, 10_000)
    assert report.drifted
    assert report.output.drifted
    assert "2 columns drifted in 10,000 rows" in report.verdict


def test_rows_can_be_kept_out_of_the_counts_and_still_recorded(server, name):
    fit(server, name)
    rows = loans(50, 1).assign(key=range(50))
    counted = server.api.predict(rows, model=name)
    assert server.api.predict(rows, model=name, drift=False, id="key") == counted
    server.api.predict(rows[:1], model=name, drift=False)
    assert server.api.models.drift(name).n_rows == 50
    assert server.api.models.outcomes(name, rows, id="key").n_matched == 50


def test_each_kind_of_change_is_told_apart(server, name):
    fit(server, name, n=4000)
    rows = loans(2000, 1)
    start = rows.amount.quantile(0.9)
    rows["amount"] = rows.amount.where(rows.amount < start, rows.amount**2 / start)
    rows.loc[::3, "income"] = np.nan
    rows.loc[::10, "branch"] = "west"
    rows["days"] += 2
    server.api.predict(rows, model=name)
    report = server.api.models.drift(name)
    wanted = {"amount": ["tail"], "income": ["missing"], "branch": ["unseen"]}
    assert drifted(report) == wanted | {"days": ["bulk", "tail"]}
    assert "'branch' has an unseen category in 10% of rows, against 0% in" in report.verdict
    assert "'amount' moved in the upper tail" in report.verdict


def test_shares_are_those_of_the_rows_in_every_lane_and_format(server, name):
    fit(server, name)
    rows = loans(40_000, 1)[INPUTS]
    rows.loc[:99, "branch"], rows.loc[100:149, "branch"] = None, "west"
    records = json.loads(rows.to_json(orient="records"))
    replies = [
        server.predict(name, part) for part in (records[:1], records[1:200], records[200:300])
    ]
    replies.append(server.api.predict(rows[300:].to_csv(index=False).encode(), model=name))
    report = server.api.models.drift(name)
    amount, income, _, branch = report.columns
    for found, values, training in (
        (amount, rows.amount, loans(1500).amount),
        (report.output, np.concatenate([reply["probability"] for reply in replies]), None),
    ):
        edges = [-np.inf, *found.edges, np.inf]
        shares = pd.Series(pd.cut(values, edges)).value_counts(normalize=True, sort=False)
        assert found.shares.bins == pytest.approx(shares.tolist())
        if training is not None:
            assert found.training_shares.bins == pytest.approx(
                np.histogram(training, edges)[0] / 1500
            )
    assert income.shares.missing == pytest.approx(rows.income.isna().mean())
    assert (branch.shares.missing, branch.shares.unseen) == (100 / 40_000, 50 / 40_000)
    assert branch.shares.bins == [np.mean(rows.branch == each) for each in branch.categories]
    regions = np.concatenate([reply["region"] for reply in replies])
    assert report.extreme.shares.bins[1] == np.mean(regions == "extreme")


def test_versions_are_counted_apart_and_named_in_the_log_and_the_metrics(server, name):
    fit(server, name)
    fit(server, name)
    server.api.predict(loans(40, 1), model=name, version=1)
    server.api.predict(loans(500, 2).assign(days=50), model=name)
    assert [server.api.models.drift(name, v).n_rows for v in (1, 2, None)] == [40, 500, 500]
    lines = [each for each in server.records() if each.get("model") == name and "rows" in each]
    assert [(each["version"], each["rows"]) for each in lines] == [(1, 40), (2, 500)]
    assert metric(server, "tailwise_rows_total", model=name, version="1") == 40
    gauges = samples(server, "tailwise_column_drift", model=name)
    assert {s.labels["version"] for s in gauges} == {"2"}
    by_name = {column.name: column.drift for column in server.api.models.drift(name).columns}
    assert {s.labels["column"]: s.value for s in gauges} == by_name


def test_a_wide_model_has_few_series_and_its_names_stay_text(server, name):
    names = ['a"b\\c\n{d}', *(f"c{j}" for j in range(79))]
    X = np.random.default_rng(0).pareto(2, (300, 80))
    server.api.fit(X.tolist(), X[:, 1] > 0.5, columns=names, model=name, **QUICK)
    X[:, 0] = 0.4
    server.api.predict(X.tolist(), model=name)
    gauges = eventually(lambda: samples(server, "tailwise_column_drift", model=name))
    assert len(gauges) == 50
    first = server.api.models.get(name).columns[0]
    assert [s.labels["column"] for s in gauges if s.value > 1] == [first]


def test_since_is_a_day(server, name):
    fit(server, name)
    server.api.predict(loans(50, 1), model=name)
    today = datetime.now(UTC).date()
    for days, n_rows in ((-3, 50), (2, 0)):
        report = server.api.models.drift(name, since=(day := today + timedelta(days)))
        assert (report.since, report.n_rows) == (str(day), n_rows)
    for since in ("7", "last week", "2027-13-01"):
        with pytest.raises(InvalidInputError, match="a day or a time"):
            server.api.models.drift(name, since=since)
    with pytest.raises(NotFoundError):
        server.api.models.drift(name, 9)


def test_later_dates_are_no_drift(server, name):
    rows = loans(1000).assign(opened=pd.date_range("2020-01-01", periods=1000).astype(str))
    server.api.fit(rows[:700], target="bad", features=["amount", "opened"], model=name, **QUICK)
    server.api.predict(rows[700:], model=name)
    assert [column.drifted for column in server.api.models.drift(name).columns] == [False] * 2


def test_a_saved_estimator_has_bins_and_a_version_without_asks_for_a_refit(server, name, tmp_path):
    X, y = sample()
    save(TailClassifier().fit(X, y), tmp_path / "file")
    model = Model.from_bytes((tmp_path / "file").read_bytes())
    for content, outcome in (
        (model.to_bytes(), "stable"),
        (replace(model, bins=None).to_bytes(), "no_bins"),
    ):
        server.api.models.upload(name, content)
        server.api.predict(sample(seed=1)[0], model=name)
        assert outcomes_of((report := server.api.models.drift(name)).findings)[0][1] == outcome
    assert "a refit adds them" in report.verdict


@pytest.mark.parametrize(
    "damage",
    [
        lambda bins: bins["columns"].pop(),
        lambda bins: bins["columns"][0]["edges"].reverse(),
        lambda bins: bins["columns"][0].update(kind="category"),
        lambda bins: bins["region"].update(edges=[], counts=[0, 0, 1]),
        lambda bins: bins["output"].update(edges=[*range(40)], counts=[1] * 43),
    ],
)
def test_damaged_bins_are_refused(server, damage):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(server.api.models.download("sample"))) as old:
        manifest = json.loads(old.read("manifest.json"))
        damage(manifest["metadata"]["bins"])
        with zipfile.ZipFile(file, "w") as new:
            for part in old.namelist():
                new.writestr(part, json.dumps(manifest) if "." in part else old.read(part))
    with pytest.raises(InvalidInputError, match="damaged"):
        Model.from_bytes(file.getvalue())
