"""The Fit view: choices, names and jobs."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.boosting_libraries import require_boosting_libraries
from tests.page import steps
from tests.page.steps import facts, fit_of, panel, press, set_options
from tests.serving import COLUMNS, QUICK, Server, eventually


def jobs_of(server, name):
    return [job for job in server.http.get("/jobs").json()["jobs"] if job["model"] == name]


def test_options_belong_to_one_file_and_show_while_folded(page, server, name):
    page.goto(server.url)
    steps.choose_file(page, steps.table())
    set_options(page, "More options", Cutoff="0.05", Extreme_rows="50")
    page.get_by_label("Order of the rows").select_option("true")
    summary = page.locator("summary", has_text="More options")
    expect(summary).to_contain_text("Extreme rows: 50 · Cutoff: 0.05")

    steps.choose_file(page, steps.table(seed=1), "other.csv")
    expect(summary).to_have_text("More options")
    steps.fit(page, name)
    card = server.api.models.get(name)
    assert (card.cutoff, card.options["ordered"]) == (0.5, False)


@pytest.mark.parametrize(("cutoff", "shown"), [("30", "cutoff=30"), ("0,05", "Cutoff: “0,05”")])
def test_a_bad_option_in_the_folded_part_is_shown(page, server, name, cutoff, shown):
    page.goto(server.url)
    steps.choose_file(page, steps.table(), f"{name}.csv")
    set_options(page, "More options", Cutoff=cutoff)
    press(page, "Fit the model")
    expect(panel(page, "3. Fit").get_by_role("alert")).to_contain_text(f"{shown} is not")
    expect(page.get_by_label("Cutoff")).to_be_visible()
    assert steps.highlighted(page) == ["cutoff"]
    page.get_by_label("Cutoff").fill("5%")
    expect(panel(page, "3. Fit").get_by_role("alert")).to_have_count(0)
    assert jobs_of(server, name) == []


def test_an_option_of_another_task_is_not_sent(page, server, name):
    page.goto(server.url)
    steps.choose_file(page, steps.table())
    set_options(page, "More options", Cutoff="0.05", Method="angular")
    page.get_by_label("Order of the rows").select_option("true")
    page.get_by_label("Task").select_option("anomaly")
    expect(panel(page, "2. What to predict")).to_contain_text("The fit leaves out flood,")
    steps.fit(page, name, method=None)
    card = server.api.models.get(name)
    assert (card.columns, card.options["ordered"]) == (COLUMNS, True)


def test_a_limit_and_an_exposure_are_sent(page, server):
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(steps.frame().assign(flood=np.arange(300) % 7)))
    page.get_by_label("Task").select_option("regression")
    page.get_by_label("Column of outcomes").select_option("flood")
    page.get_by_label("Use of b").select_option("exposure")
    page.get_by_label("Limit of the outcome").select_option(label="None")
    page.route("**/fit", lambda route: route.fulfill(status=422, json={"error": "Not run."}))
    page.evaluate(
        """() => {
            const send = fetch;
            window.fetch = (url, init) => {
                if (String(url).endsWith("fit")) window.stated = init.body.get("options");
                return send(url, init);
            };
        }"""
    )

    def sent():
        with page.expect_response("**/fit"):
            press(page, "Fit the model")
        steps.settled(page)
        options = page.evaluate("JSON.parse(window.stated)")
        return options["limit"], options["exposure"]

    assert sent() == ("", "b")
    page.get_by_label("Use of c").select_option("limit")
    assert sent() == ("c", "b")


def test_the_name_that_is_offered_is_free(page, server, name):
    server.fit(name)
    page.goto(server.url)
    for file, offered in (
        (f"{name}.2024.csv.gz", f"{name}.2024"),
        (f"{name}.csv", f"{name}-2"),
        ("выплаты.csv", "model"),
    ):
        steps.choose_file(page, steps.table(), file)
        expect(page.get_by_label("Model name")).to_have_value(offered)

    page.get_by_label("Model name").fill(name)
    expect(panel(page, "3. Fit")).to_contain_text("It will replace the live version 1")
    page.get_by_label("Once fitted").select_option(label="Hold it back")
    expect(panel(page, "3. Fit")).to_contain_text("Version 1 stays live")
    steps.fit(page, name)
    assert server.api.models.get(name).live == 1


def test_a_name_that_was_taken_meanwhile_stops_the_fit(page, server, name):
    page.goto(server.url)
    steps.choose_file(page, steps.table(), f"{name}.csv")
    expect(page.get_by_label("Model name")).to_have_value(name)
    server.fit(name)
    press(page, "Fit the model")
    expect(panel(page, "3. Fit").get_by_role("alert")).to_contain_text("now in use")
    expect(panel(page, "3. Fit")).to_contain_text("It will replace the live version 1")
    assert len(jobs_of(server, name)) == 1


def test_a_fit_is_followed_and_cancelled_after_a_reload(page, tmp_path, name):
    with Server(tmp_path) as own, own.fits_paused():
        page.goto(own.url)
        steps.choose_file(page, steps.table(), f"{name}.csv")
        press(page, "Fit the model")
        expect(fit_of(page, name).get_by_role("progressbar")).to_be_visible()
        press(page, "Fit the model")
        steps.settled(page)
        page.reload()
        expect(fit_of(page, name).get_by_role("progressbar")).to_be_visible()
        press(page, "Cancel the fit")
        expect(fit_of(page, name)).to_contain_text("cancelled")
        assert [job["status"] for job in jobs_of(own, name)] == ["cancelled"]


def test_following_a_fit_does_not_list_the_models_each_time(page, tmp_path, name):
    with Server(tmp_path) as own, own.fits_paused():
        own.api.fit(steps.table(), model=name, wait=False)
        eventually(lambda: jobs_of(own, name)[0]["status"] == "running")
        page.goto(own.url)
        expect(fit_of(page, name).get_by_role("progressbar")).to_be_visible()
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        for _ in range(4):
            page.wait_for_event("request", lambda request: request.url.endswith("/jobs"))
        assert set(asked) == {f"{own.url}/jobs"}


def test_a_failure_is_shown_then_and_after_a_reload(page, server, name):
    page.goto(server.url)
    steps.choose_file(page, steps.table(), f"{name}.csv")
    set_options(page, "More options", Extreme_rows="90000")
    press(page, "Fit the model")
    expect(page.get_by_role("alert")).to_contain_text("k=90000 exceeds")
    press(page, "Set “Extreme rows”")
    expect(page.get_by_label("Extreme rows")).to_be_focused()
    steps.choose_file(page, steps.table(), "another.csv")
    expect(fit_of(page, name).get_by_role("button")).to_have_count(0)
    page.reload()
    expect(fit_of(page, name)).to_contain_text("k=90000 exceeds")


def test_recent_fits_follow_the_store(page, server, name):
    server.fit(name)
    page.goto(server.url)
    expect(fit_of(page, name)).to_contain_text("See version 1")
    server.api.models.delete(name, force=True)
    steps.look_again(page)
    expect(fit_of(page, name)).to_contain_text("Version 1 has been deleted.")


@pytest.mark.parametrize(
    ("control", "choice", "purpose"),
    [("Task", "Unusual rows", "a row is unusual"), ("Class of interest", "no", "“flood” is “no”")],
)
def test_a_fit_asks_before_it_replaces_a_live_version_of_another_purpose(
    page, server, name, control, choice, purpose
):
    server.api.fit(steps.frame(), target="flood", model=name, **QUICK)
    page.goto(server.url)
    steps.choose_file(page, steps.table())
    page.get_by_label(control).select_option(label=choice)
    page.get_by_label("Model name").fill(name)
    press(page, "Fit the model")
    expect(page.get_by_role("alertdialog")).to_contain_text(f"this fit predicts whether {purpose}")
    press(page, "Cancel")
    steps.settled(page)
    assert len(jobs_of(server, name)) == 1


def test_a_retry_after_a_lost_reply_fits_once(page, server, name):
    page.goto(server.url)
    page.evaluate(
        """() => {
            const send = fetch;
            let isLost = true;
            fetch = async (path, init) => {
                const response = await send(path, init);
                if (path !== "fit" || !isLost) return response;
                isLost = false;
                throw new TypeError("Failed to fetch");
            };
        }"""
    )
    steps.choose_file(page, steps.table(), f"{name}.csv")
    set_options(page, "More options", Method="angular")
    press(page, "Fit the model")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    eventually(lambda: jobs_of(server, name)[0]["status"] == "done")
    press(page, "Fit the model")
    expect(panel(page, "Verdict")).to_be_visible()
    assert len(jobs_of(server, name)) == 1


def test_a_left_out_column_can_be_made_an_input(page, server, name):
    rows = steps.frame()
    rows.insert(0, "id", range(1, len(rows) + 1))
    rows.insert(1, "note", [f"the note of row {i}" for i in range(len(rows))])
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(rows))
    expect(page.get_by_role("row", name="id left out")).to_be_visible()
    page.get_by_label("Use of id").select_option(label="Input")
    page.get_by_label("Extreme side of id").select_option(label="Neither")
    expect(page.get_by_role("row", name="id other input")).to_be_visible()
    expect(page.get_by_role("row", name="note left out")).to_be_visible()
    steps.fit(page, name)
    assert server.api.models.get(name).columns == ["id", *COLUMNS]


def test_choices_outlast_the_separator_and_keep_the_scroll(page, server, name):
    rows = steps.frame()
    for j in range(30):
        rows.insert(0, f"x{j}", np.random.default_rng(j).pareto(2, len(rows)))
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(rows))
    listing = page.get_by_role("group", name="Columns", exact=True)
    page.get_by_label("Use of c").scroll_into_view_if_needed()
    top = listing.evaluate("node => node.scrollTop")
    page.get_by_label("Use of c").select_option("ignore")
    expect(page.get_by_role("row", name="c ignored")).to_be_visible()
    assert listing.evaluate("node => node.scrollTop") == top > 0

    page.get_by_label("Class of interest").select_option(label="no")
    page.get_by_text("How the file is read").click()
    for separator in ("Semicolon", "Comma"):
        page.get_by_label("Separator").select_option(label=separator)
        steps.settled(page)
    expect(page.get_by_role("row", name="c ignored")).to_be_visible()
    steps.fit(page, name)
    card = server.api.models.get(name)
    assert (card.options["ignore"], card.positive) == (["c"], "no")


@pytest.mark.parametrize(
    ("rare", "common", "event"), [("fraud", "ok", "fraud"), (1, 2, "1"), (0, 1, "1"), (1, 0, "1")]
)
def test_the_class_of_interest_is_yes_or_else_the_rarer(page, server, rare, common, event):
    rows = steps.frame().assign(flood=[common] * 270 + [rare] * 30)
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(rows))
    expect(page.get_by_label("Class of interest").locator("option:checked")).to_have_text(event)


def test_a_new_version_keeps_its_class_and_takes_a_time(page, server, name):
    rows = steps.frame().assign(step=range(300, 0, -1), flood=["dry", "wet", "wet"] * 100)
    server.api.fit(rows, target="flood", positive="wet", model=name, **QUICK)
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(rows[[*COLUMNS, "step", "flood"]]))
    page.get_by_label("Use of step").select_option(label="Time")
    expect(steps.chosen(page, "Class of interest")).to_have_text("dry")
    page.get_by_label("Model name").fill(name)
    expect(steps.chosen(page, "Class of interest")).to_have_text("wet")
    steps.fit(page, name)
    shown = facts(panel(page, "How it was fitted"))
    assert (shown["Class of interest"], shown["Time column"]) == ("wet", "step")
    assert shown["Order of the rows"] == "In time order"


@pytest.mark.parametrize("typed", ["-200", "[-200]", "-1, -200", '{"a": [-200]}'])
def test_a_code_for_missing_is_taken_as_it_is_advised_or_typed(page, server, typed):
    rows = steps.frame()
    rows.loc[:9, "a"] = -200
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(rows))
    expect(page.get_by_label("Warnings")).to_contain_text("list it in `na`")
    press(page, "Set “Also means missing”")
    page.locator(":focus").fill(typed)
    page.keyboard.press("Tab")
    expect(page.get_by_label("Warnings")).to_have_count(0)
    assert steps.cells(panel(page, "2. What to predict"))["a"][4] == "10"


def test_a_fit_can_do_without_the_groups_that_were_found(page, server, name):
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(pd.concat([steps.frame(150)] * 2)))
    expect(page.get_by_label("Warnings")).to_contain_text('set groups=""')
    press(page, "Set “Groups of rows”")
    page.locator(":focus").select_option(label="None")
    steps.fit(page, name)
    card = server.api.models.get(name)
    assert card.options["groups"] == ""
    assert "copied_rows" not in [notice["code"] for notice in card.notices]


def test_dates_that_cannot_be_counted_are_said_to_be_categories(page, server):
    days = pd.date_range("2020-01-01", periods=300).strftime("%d/%m/%Y")
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(steps.frame().assign(day=days)))
    page.get_by_label("Use of day").select_option(label="Input")
    expect(page.get_by_label("Warnings")).to_contain_text("Read the dates in 'day' as categories")


def test_a_base_model_is_added(page, server, name, tmp_path):
    require_boosting_libraries()
    from lightgbm import LGBMClassifier

    earlier = steps.frame(seed=2)
    base = LGBMClassifier(n_estimators=10, verbose=-1).fit(earlier[COLUMNS], earlier.flood == "yes")
    base.booster_.save_model(tmp_path / "mine.txt")
    page.goto(server.url)
    steps.choose_file(page, steps.table())
    page.get_by_label("Class of interest").select_option(label="yes")
    page.get_by_text("Keep your own model").click()
    page.get_by_label("Base model", exact=True).set_input_files(tmp_path / "mine.txt")
    steps.fit(page, name, method=None)
    assert facts(panel(page, "How it was fitted"))["Base model"].lower() == "lightgbm"
    found = server.predict(name, [[1.2, 1.5, 1.1]])
    assert found["probability"] == pytest.approx(base.booster_.predict([[1.2, 1.5, 1.1]]))
