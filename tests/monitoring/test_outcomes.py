"""Recorded predictions, late labels and a shadow, against what /evaluate says of the same rows."""

import asyncio
import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tailwise import AsyncClient, ConflictError, InvalidInputError, NotFoundError
from tailwise.cli import main
from tests.monitoring.traffic import INPUTS, TARGETS, dropped, fit, loans, outcomes_of
from tests.series.tables import river, sites
from tests.serving import QUICK, eventually

ROW = {"amount": 150, "income": 90, "days": 2, "branch": "north"}


def assert_close(found, wanted):
    if isinstance(wanted, dict):
        for key in wanted:
            assert_close(found[key], wanted[key])
    elif isinstance(wanted, list):
        assert len(found) == len(wanted)
        for pair in zip(found, wanted, strict=True):
            assert_close(*pair)
    else:
        assert found == (pytest.approx(wanted) if isinstance(wanted, float) else wanted)


def assert_same_figures(performance, evaluation):
    texts = {"verdict", "findings", "warnings", "notices", "without_outliers"}
    assert_close(
        performance.to_dict(), {k: v for k, v in evaluation.to_dict().items() if k not in texts}
    )
    assert performance.findings[0] == evaluation.findings[0]


@pytest.fixture(scope="module")
def model(server):
    """A binary model for tests that each use ids of their own."""
    return fit(server, "late-labels").model


@pytest.mark.parametrize("task", TARGETS)
def test_performance_is_an_evaluation_of_the_joined_rows(server, name, task):
    api, target, rows = server.api, TARGETS[task], loans(900, 1)
    card = fit(server, name, task)
    fit(server, name, task, n=300, seed=5, promote=False)
    assert outcomes_of(api.models.performance(name).findings) == [("outcomes", "too_few")]
    assert api.models.shadow(name, 2).shadow == 2
    inputs = rows[["loan", *INPUTS]]
    assert api.predict(inputs[:800], model=name, id="loan") == api.predict(inputs[:800], model=name)
    for row in json.loads(inputs[800:820].to_json(orient="records")):
        server.predict(name, [row], id="loan")

    labels = rows[["loan", target]][100:].sample(frac=1, random_state=0)
    for _ in range(2):
        sent = api.models.outcomes(name, labels, id="loan", target=target)
        assert (sent.n_rows, sent.n_matched, sent.n_unknown) == (800, 720, 80)
    joined, asked = rows[100:820], {"model": name, "target": target}
    alone = api.models.performance(name, against="none")
    assert_same_figures(alone, api.evaluate(joined, **asked))
    assert_same_figures(api.models.performance(name), api.evaluate(joined, against=2, **asked))
    of_shadow = api.evaluate(joined, version=2, against=1, **asked)
    assert_same_figures(api.models.performance(name, 2), of_shadow)
    assert alone.held_out == card.evidence.get("overall")
    assert [(m.n_rows, m.overall) for m in alone.months] == [(720, alone.to_dict()["overall"])]
    assert "1-00100" not in server.log()


def test_a_model_gone_wrong_falls_below_its_card(server, name):
    fit(server, name)
    for seed, frozen, outcome in ((1, {}, "no_gain"), (2, {"amount": 150, "income": 150}, "loss")):
        rows = loans(1500, seed)
        server.api.predict(rows.assign(**frozen), model=name, id="loan")
        server.api.models.outcomes(name, rows, id="loan")
        assert outcomes_of(server.api.models.performance(name).findings)[-1] == ("card", outcome)


def test_options_reach_the_figures(server, name):
    fit(server, name, "regression", n=400)
    server.api.predict(rows := loans(200, 1), model=name, id="loan")
    server.api.models.outcomes(name, rows, id="loan")
    asked = {"quantiles": [0.25, 0.75], "layers": [(1, 2)]}
    found = server.api.models.performance(name, **asked)
    assert_same_figures(found, server.api.evaluate(rows, model=name, **asked))
    assert server.api.models.performance(name, since="2999-01-01").n_rows == 0
    with pytest.raises(InvalidInputError, match="cutoff"):
        server.api.models.performance(name, cutoff=0.2)


@pytest.mark.parametrize("form", ["csv", "semicolons", "jsonl", "parquet", "xlsx"])
def test_outcomes_in_any_format_keep_their_ids_as_text(server, model, form):
    ids = [f"00{len(form)}{ord(form[0])}", f"=1+{form}", f"é'; --{form}", f"{ord(form[0])}.10"]
    server.predict(model, [ROW | {"loan": id} for id in ids], id="loan")
    table, file = loans(4)[["loan", "bad"]].assign(loan=ids), io.BytesIO()
    if form == "xlsx":
        table = table.drop(index=1)  # which the workbook would hold as a formula
    {
        "csv": lambda: table.to_csv(file, index=False),
        "semicolons": lambda: table.to_csv(file, index=False, sep=";", encoding="utf-8-sig"),
        "jsonl": lambda: table.to_json(file, orient="records", lines=True),
        "parquet": lambda: table.to_parquet(file),
        "xlsx": lambda: table.to_excel(file, index=False),
    }[form]()
    sent = server.api.models.outcomes(model, file.getvalue(), id="loan")
    assert (sent.n_matched, sent.n_unknown) == (len(table), 0)


def test_a_number_is_its_digits_and_a_word_for_missing_is_an_id(server, model):
    ids = [7, 8.0, 2**63 + 1, 10**30, "NA", " padded "]
    server.predict(model, [ROW | {"loan": id} for id in ids], id="loan")
    server.predict(model, [[*ROW.values(), 9]], columns=[*ROW, "loan"], id="loan")
    known = ["7", "8", "9", str(2**63 + 1), str(10**30), "NA", "padded"]
    text = "loan,bad\n" + "".join(f"{id},no\n" for id in known)
    text += f"later,\n,\n007,no\n{2**63},no\n"
    sent = server.api.models.outcomes(model, text.encode(), id="loan")
    assert (sent.n_matched, sent.n_unknown, sent.n_unlabelled) == (7, 2, 2)
    assert "'007'" in sent.warnings[-1]


@pytest.mark.parametrize("id", [None, "", "x" * 201, "a\0b", 2.0**60, [1]])
def test_a_bad_id_is_refused_by_its_row(server, model, id):
    rows = [ROW | {"loan": "sound"}, ROW | {"loan": id}]
    with pytest.raises(InvalidInputError, match="'loan'"):
        server.api.predict(rows, model=model, id="loan")
    with pytest.raises(InvalidInputError, match="'loan'"):
        server.api.models.outcomes(model, rows, ["no", "no"], id="loan")


def test_a_refused_table_stores_nothing_and_the_latest_of_each_id_counts(server, name):
    fit(server, name)
    api = server.api.models
    assert api.outcomes(name, [{"k": "early", "bad": "yes"}], id="k").n_unknown == 1
    rows = [ROW | {"k": "early"}, ROW | {"k": "a", "amount": 9000}, ROW | {"k": "a"}]
    reply = server.predict(name, rows, id="k")
    assert reply["notices"][0]["code"] == "repeated_ids"
    for labels, options, code in (
        (["no", "maybe"], {}, "unknown_label"),
        (["no", "yes"], {}, "conflicting_outcomes"),
        (["no", "no"], {"id": "other"}, "missing_column"),
    ):
        with pytest.raises(InvalidInputError) as refused:
            api.outcomes(name, [{"k": "a"}] * 2, labels, **{"id": "k"} | options)
        assert refused.value.code == code
    assert api.performance(name).n_rows == 1
    for label, n_positive in (("YES", 2), ("no", 1)):
        api.outcomes(name, [{"k": "a", "bad": label}], id="k")
        overall = api.performance(name).overall
        assert (overall.n, overall.n_positive) == (2, n_positive)
    assert overall.mean_probability == pytest.approx(reply["probability"][2])


def test_a_shadow_is_compared_on_its_own_rows_and_fails_no_reply(server, name):
    api, rows = server.api.models, loans(600, 1).assign(extra=1.5)
    fit(server, name)
    fit(server, name, features=[*INPUTS, "loss"], promote=False)
    server.api.predict(rows[:100], model=name, id="loan")
    api.shadow(name, 2)
    before = dropped(server, "shadow_failed")
    assert (
        server.api.predict(rows[100:200].drop(columns="loss"), model=name, id="loan").version == 1
    )
    eventually(lambda: dropped(server, "shadow_failed") == before + 100)
    api.outcomes(name, rows, id="loan")
    found = api.performance(name)
    assert (found.n_rows, found.against, found.notices[0]["code"]) == (200, None, "not_compared")

    padded = rows[200:].assign(note="x" * 3000)  # so that the body waits on disk
    server.api.predict(padded, model=name, id="loan")
    found = api.performance(name)
    assert (found.n_rows, found.overall.n, found.against.overall.n) == (400, 400, 400)
    assert (found.n_outcomes, found.months[0].n_rows, found.against.better) == (600, 600, 2)
    assert api.promote(name, 2).shadow is None
    assert api.performance(name, against=1).against.better == 2


def test_a_shadow_does_not_win_on_its_training_rows(server, name):
    api, old, new = server.api.models, loans(600, 1), loans(300, 2)
    fit(server, name)
    fit(server, name, n=600, seed=1, promote=False)
    api.shadow(name, 2)
    for rows, n_rows, code in ((old, 600, "training_rows"), (new, 300, "training_rows_left_out")):
        server.api.predict(rows, model=name, id="loan")
        api.outcomes(name, rows, id="loan")
        found = api.performance(name)
        assert (found.n_rows, found.notices[0]["code"]) == (n_rows, code)
        assert found.against.better != 2
    alone = api.performance(name, 2, against="none")
    assert alone.notices[0]["code"] == "training_rows"
    assert "card" not in dict(outcomes_of(alone.findings))


def test_each_target_keeps_its_own_outcomes(server, name):
    api, rows = server.api.models, loans(200, 1).assign(late="no")
    training = loans(300).assign(late=lambda t: np.where(t.days > 3, "yes", "no"))
    options = {"model": name, "features": INPUTS} | QUICK
    server.api.fit(training, target="bad", **options)
    server.api.fit(training, target="late", **options)
    server.api.fit(training, training.bad, **options)
    for version in (1, 2, 3):
        server.api.predict(rows, model=name, version=version, id="loan")
    for version in (2, 1):
        api.outcomes(name, rows, id="loan", version=version)
    found = [api.performance(name, version).overall for version in (1, 2, 3)]
    n_bad = sum(rows.bad == "yes")
    assert [(each.n, each.n_positive) for each in found] == [(200, n_bad), (200, 0), (200, n_bad)]


def test_a_detectors_outcomes_may_be_all_normal(server, name):
    api, rows = server.api.models, loans(40, 1)[["loan", *INPUTS]]
    fit(server, name, "anomaly", n=200)
    server.api.predict(rows, model=name, id="loan")
    api.outcomes(name, rows[:30], ["ok"] * 30, id="loan", positive="fraud")
    api.outcomes(name, rows[30:], ["ok", "fraud"] * 5, id="loan", positive=["fraud", "theft"])
    with pytest.raises(InvalidInputError, match="not among the labels"):
        api.outcomes(name, rows[30:], ["ok", "fraud"] * 5, id="loan", positive="farud")
    overall = api.performance(name).overall
    assert (overall.n, overall.n_positive) == (40, 5)


def test_a_time_is_the_same_id_in_any_unit(server, model):
    rows = loans(20).assign(at=pd.date_range("2020-01-01", periods=20, freq="500ms"))
    server.api.predict(rows.astype({"at": "datetime64[ns]"}), model=model, id="at")
    sent = server.api.models.outcomes(model, rows.astype({"at": "datetime64[ms]"}), id="at")
    assert sent.n_matched == 20


def test_which_versions_may_be_a_shadow(server, name):
    api = server.api.models
    fit(server, name, n=200)
    fit(server, name, n=200, promote=False)
    fit(server, name, "anomaly", n=200, promote=False)
    for version, error in ((1, ConflictError), (3, InvalidInputError), (4, NotFoundError)):
        with pytest.raises(error):
            api.shadow(name, version)
    assert [api.shadow(name, version).shadow for version in (2, None, 2)] == [2, None, 2]
    api.promote(name, 3)
    assert api.performance(name).notices[0]["code"] == "not_compared"
    api.delete(name, 2)
    assert api.get(name).shadow is None
    with pytest.raises(NotFoundError):
        api.shadow("no-such-model", None)


@pytest.mark.parametrize("table", [river(), sites()], ids=["one series", "several"])
def test_a_forecast_is_recorded_only_with_its_history(server, name, table):
    target, key = "y", "site" if "site" in table else None
    is_late = table.time > table.time.quantile(0.5)
    options = {"task": "regression", "target": target, "horizon": 1, "series": key}
    card = server.api.fit(table[~is_late], model=name, **options)
    rows = table[is_late].assign(row=lambda t: np.arange(len(t)))
    reply = server.api.predict(rows, model=name, id="row")
    server.api.predict(rows, model=name)
    by_series = rows.groupby(key or np.zeros(len(rows)))
    assert server.api.models.drift(name).n_rows == len(by_series)
    outcomes = rows[["row"]].assign(**{target: by_series[target].shift(-1)})
    judged = ((by_series.cumcount() >= card.history - 1) & outcomes[target].notna()).to_numpy()
    assert server.api.models.outcomes(name, outcomes, id="row").n_matched == judged.sum() > 30
    found = server.api.models.performance(name).overall
    is_above = outcomes[target].to_numpy() > np.array(reply.prediction)
    median = found.coverage.quantiles.index(0.5)
    assert found.coverage.exceeded[median] == pytest.approx(is_above[judged].mean())
    assert found.skill is not None


def test_the_async_client(server, model):
    async def watch():
        async with AsyncClient(server.url) as api:
            await api.predict([ROW | {"k": "async"}], model=model, id="k")
            sent = await api.models.outcomes(model, [{"k": "async"}], ["no"], id="k")
            return sent, await api.models.performance(model), await api.models.drift(model)

    sent, performance, drift = asyncio.run(watch())
    assert sent.n_matched == 1 <= performance.n_rows <= drift.n_rows


def test_the_commands_on_a_server_and_on_its_store(server, name, tmp_path):
    def run(*words, code=0):
        result = CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    fit(server, name)
    fit(server, name, promote=False)
    (folder := tmp_path / "in").mkdir()
    loans(300, 1).to_csv(file := tmp_path / "rows.csv", index=False)
    loans(50, 2).to_csv(folder / "more.csv", index=False)
    server.api.predict(loans(100, 3).assign(days=40), model=name)
    server.api.models.drift(name)  # which has the server write its counts
    remote, local = ("--url", server.url), ("--store", server.store)
    recording = "--model", name, "--id", "loan"
    assert "--url" in run("score", file, tmp_path / "out.csv", *recording, *remote, code=2)
    run("score", file, tmp_path / "out.csv", *recording, *local)
    run("score", folder, tmp_path / "out", *recording, *local)
    assert "50 matched" in run("models", "outcomes", name, folder / "more.csv", "--id=loan", *local)
    for place in (remote, local):
        assert "1 column drifted in 450 rows" in run("models", "drift", name, *place)
        assert "300 matched" in run("models", "outcomes", name, file, "--id", "loan", *place)
        assert "on 350 rows" in run("models", "performance", name, "--cutoff", 0.3, *place)
        run("models", "shadow", name, 2, *place)
        assert server.api.models.get(name).shadow == 2
        assert "no shadow" in run("models", "shadow", name, "--off", *place)
