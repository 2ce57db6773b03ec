"""The Try it view: a typed row, a file, and its download."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.page import steps
from tests.page.steps import cells, facts, panel, press, type_in
from tests.serving import QUICK
from tests.shared_data import DATA, needs_data

IDS = [1234567890123456789 + i for i in range(20)]


def test_one_box_does_not_change_how_another_is_read(page, server):
    page.goto(f"{server.url}/#/try/sample")
    type_in(page, a="250,000", b="1,5", c="2")
    press(page, "Predict")
    expect(page.get_by_role("alert")).to_contain_text("'1,5' is not a number")
    press(page, "Set “Decimal mark”")
    expect(page.get_by_label("Decimal mark").first).to_be_focused()

    for mark, b, row in ((".", "1.5", [250_000, 1.5, 2]), (",", "1,5", [250, 1.5, 2])):
        page.get_by_label("Decimal mark").first.select_option(mark)
        type_in(page, b=b)
        with page.expect_response("**/predict") as reply:
            press(page, "Predict")
        assert reply.value.json()["radius"] == server.predict("sample", [row])["radius"]


def mostly_zeros():
    rows = steps.frame(2000)
    return rows.assign(**{c: rows[c].where(rows[c] > 15, 0) for c in "bc"})


def network_rows():
    return pd.read_csv(DATA / "nsl_kdd.csv.gz").rename(columns={"label": "flood"})


@pytest.mark.parametrize("make", [mostly_zeros, pytest.param(network_rows, marks=needs_data)])
def test_a_typical_row_is_in_the_bulk_and_a_large_one_is_not(page, server, name, make):
    server.api.fit(rows := make(), target="flood", model=name, **QUICK, k=0.1)
    page.goto(f"{server.url}/#/try/{name}")
    press(page, "A typical row")
    assert facts(panel(page, "Result"))["Region"] == "bulk"
    expect(page.get_by_label(rows.columns[-4], exact=True)).not_to_have_value("")
    press(page, "A large row")
    assert facts(panel(page, "Result"))["Region"] == "extreme"


def test_a_result_goes_with_its_inputs_and_the_row_stays(page, server):
    page.goto(f"{server.url}/#/try/sample")
    type_in(page, a="2", b="3")
    press(page, "Predict")
    assert facts(panel(page, "Result"))["Cutoff"] == "50.0%"
    page.get_by_label("Cutoff").fill("0")
    expect(panel(page, "Result")).to_have_count(0)
    page.keyboard.press("Tab")
    assert facts(panel(page, "Result")).items() >= {("Cutoff", "0.0%"), ("Prediction", "1")}
    for text in ("01", "0"):  # an edit that is undone
        page.get_by_label("Cutoff").fill(text)
    page.keyboard.press("Tab")
    expect(panel(page, "Result")).to_be_visible()
    type_in(page, a="20")
    expect(panel(page, "Result")).to_have_count(0)
    expect(page.get_by_text("The same call")).to_have_count(0)

    page.get_by_role("link", name="See the evidence").click()
    expect(panel(page, "Verdict")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("a", exact=True)).to_have_value("20")


def test_a_category_offers_its_values_and_the_reasons_add_up(page, server, name):
    rows = steps.frame().assign(branch=["007", "7", "7"] * 100)
    server.api.fit(rows, target="flood", categorical=["branch"], model=name, **QUICK)
    page.goto(f"{server.url}/#/try/{name}")
    offered = "input => [...input.list.options].map(({value}) => value)"
    assert page.get_by_label("branch").evaluate(offered) == ["007", "7"]
    type_in(page, a="4", b="1.1", c="2", branch="007")
    press(page, "Predict")

    found = server.predict(name, [[4, 1.1, 2, "007"]], reasons=True)
    reasons = cells(panel(page, "Result"), "Reasons")
    shown = sum(float(row[-1].replace("−", "-").rstrip("%")) for row in reasons.values())
    assert shown / 100 == pytest.approx(found["probability"][0] - found["reference"][0], abs=0.003)
    assert reasons["a"][0] == "4"


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_ids_are_carried_through_with_every_digit(page, server, kind):
    rows, file = steps.frame(20).drop(columns="flood").assign(policy=IDS), io.BytesIO()
    getattr(rows, f"to_{kind}")(file, index=False)
    page.goto(f"{server.url}/#/try/sample")
    steps.choose_file(page, file.getvalue(), f"new.{kind}")
    shown = cells(panel(page, "Result"), "Scores")
    assert [shown[str(i + 1)][0] for i in range(20)] == list(map(str, IDS))
    expect(page.get_by_label("Warnings")).to_contain_text('digits of "policy"; import it as text')
    assert [row[0] for row in steps.download_scores(page)] == ["policy", *map(str, IDS)]


def test_carried_columns_outlast_the_file_and_no_click_is_lost(page, server):
    page.goto(f"{server.url}/#/try/sample")
    steps.choose_file(page, steps.table(n=20))
    page.get_by_role("checkbox", name="b", exact=True).check()
    page.get_by_role("checkbox", name="flood").uncheck()
    rows = steps.frame(20, seed=1)
    rows.loc[0, "a"] = -999
    steps.choose_file(page, steps.as_csv(rows), "next.csv")
    page.get_by_label("Reasons for a file’s rows").select_option(label="Add them")
    page.get_by_text("How the file is read").click()
    expect(page.get_by_role("columnheader", name="Main reason")).to_be_visible()
    page.get_by_role("checkbox", name="c", exact=True).check()
    expect(page.get_by_role("columnheader").last).to_have_text("c")
    expect(page.get_by_role("columnheader").nth(2)).to_have_text("Prediction")
    page.get_by_label("Also means missing").fill("-999")

    header, *scores = steps.download_scores(page)
    assert header[:3] == ["b", "c", "prediction"]
    assert "contributions_a" in header
    assert np.flatnonzero([int(row[header.index("n_missing")]) for row in scores]) == [0]


def test_a_box_of_percentages_shows_its_unit(page, server, name):
    rows = steps.frame().assign(rate=[f"{5 + i % 20}%" for i in range(300)])
    server.api.fit(steps.as_csv(rows), target="flood", model=name, **QUICK)
    page.goto(f"{server.url}/#/try/{name}")
    press(page, "A typical row")
    assert 14 <= float(page.get_by_label("rate (%)").input_value()) <= 15
    type_in(page, **{"a": "2", "b": "2", "c": "2", "rate (%)": "22"})
    with page.expect_response("**/predict") as reply:
        press(page, "Predict")
    assert reply.value.json()["radius"] == server.predict(name, [[2, 2, 2, 0.22]])["radius"]
