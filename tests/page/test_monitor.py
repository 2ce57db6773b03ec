"""The list of models, and a live model's drift, outcomes and shadow."""

from playwright.sync_api import expect

from tests.monitoring.traffic import fit, loans
from tests.page import steps
from tests.page.steps import cells, facts, figures_in, panel, press, shown_as

PERFORMANCE = "How good have its answers been?"


def test_the_list_has_each_models_task_target_verdict_and_drift(page, server, name):
    cards = [fit(server, f"{name}-{i}", n=500) for i in range(3)]
    fit(server, f"{name}-0", "anomaly", n=500, promote=False)
    server.api.predict(loans(300, 1), model=f"{name}-0")
    server.api.predict(loans(300, 1).assign(amount=900.0), model=f"{name}-1")
    drifted = [server.api.models.drift(card.model).drifted for card in cards]
    assert drifted == [False, True, False]

    page.goto(f"{server.url}/#/models")
    expect(page.get_by_role("row", name=f"{name}-1")).to_contain_text("drifted")
    listed = cells(page, "Models")
    assert [*listed] == [model.name for model in server.api.models.list()]
    for card, drift in zip(cards, ["stable", "drifted", "not judged"], strict=True):
        verdict = card.evidence["findings"][0]["text"]
        assert listed[card.model] == ["One of two classes", "bad", "1", drift, verdict]
    assert steps.fits_a_phone(page)
    page.get_by_role("row", name=f"{name}-1").get_by_role("link", name="drifted").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Monitor {name}-1")


def test_from_a_shadow_to_drift_and_outcomes(page, server, name):
    fit(server, name, n=500)
    fit(server, name, n=500, seed=2, promote=False)
    page.goto(f"{server.url}/#/monitor/{name}")
    steps.expect_findings(panel(page, PERFORMANCE), server.api.models.performance(name).findings)
    press(page, "Make version 2 the shadow")
    expect(page.get_by_role("button", name="Stop it")).to_be_visible()

    page.get_by_role("link", name="Try this model").click()
    press(page, "A large row")
    expect(panel(page, "Result")).to_be_visible()
    new = loans(400, 1).assign(branch="west")
    steps.choose_file(page, steps.as_csv(new.drop(columns="bad")))
    cells(panel(page, "Result"), "Scores")
    page.get_by_label("Record under the ids in").select_option("loan")
    steps.settled(page)
    steps.type_in(page, Cutoff="0")  # which is only tried, and not recorded
    steps.download_scores(page)
    steps.settled(page)

    page.get_by_role("link", name="Monitor it").click()
    drift, moved = server.api.models.drift(name), panel(page, "Have its inputs moved?")
    assert drift.n_rows == 400  # a typed row does not count, and a file counts once
    steps.expect_findings(moved, drift.findings)
    scores = cells(moved, "Drift")
    assert next(iter(scores)) == "branch"
    for column in drift.columns:
        state, score = scores[column.name]
        assert (state.startswith("drifted"), score) == (column.drifted, f"{column.drift:.2f}")
    assert cells(moved, "Shares")["Unseen in training"] == ["0.0%", "100.0%"]
    press(moved, "days")
    days = next(column for column in drift.columns if column.name == "days")
    shares = [figures_in(now)[0] for _, now in cells(moved, "Shares").values()]
    assert [*filter(None, shares)] == shown_as([*filter(None, days.shares.bins)])

    steps.choose_file(page, steps.as_csv(loans(410, 1)[["loan"]].assign(bad=new.bad)))
    press(page, "Send the outcomes")
    press(page, "Set “Column of ids”")
    page.locator(":focus").select_option("loan")
    press(page, "Send the outcomes")
    sent = facts(panel(page, "Send outcomes"))
    assert (sent["With a prediction"], sent["Left out, unlabelled"]) == ("400", "10")
    found, judged = server.api.models.performance(name), panel(page, PERFORMANCE)
    steps.expect_findings(judged, found.findings)
    assert found.overall.false_alarm_rate < 0.5
    pair = found.against.paired["all"]
    row = cells(judged, "Both versions on the same rows")["All rows"]
    assert row[:3] == ["400", f"{pair.brier:.4f}", f"{pair.other_brier:.4f}"]
    assert [row[0] for row in cells(judged, "Months").values()] == [
        str(month.n_rows) for month in found.months
    ]
    assert steps.fits_a_phone(page)

    press(page, "Stop it")
    expect(judged.get_by_role("columnheader", name="On the card")).to_be_visible()
    assert server.api.models.get(name).shadow is None
    brier = cells(judged, "Figures on all rows")["Brier score"]
    expected = [found.overall.brier, found.held_out["brier"]]
    assert [figures_in(text)[0] for text in brier[:2]] == shown_as(expected)
    server.api.models.outcomes(name, new.assign(bad=new.bad[::-1].to_numpy()), id="loan")
    steps.look_again(page)
    steps.expect_findings(judged, server.api.models.performance(name).findings)
    moved.get_by_label("Since").fill("2999-01-01")
    steps.expect_findings(moved, server.api.models.drift(name, since="2999-01-01").findings)
