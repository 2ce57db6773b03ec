"""What the Fit view says that a fit will infer is what its card then records."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.page import steps
from tests.page.steps import chosen, panel, press

CODES = "-999 in b"


def claims():
    rows = steps.frame().drop(columns="flood")
    rows.loc[::20, "b"] = -999
    cover = np.tile([3.0, 5.0, 50.0], 100)
    days = pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d")
    paid = np.minimum(rows.pop("c"), cover)
    return rows.assign(day=days, cover=cover, paid=paid)


def start(page, server):
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(claims()))
    page.get_by_label("Task").select_option("regression")
    expect(chosen(page, "Limit of the outcome")).to_have_text("Automatic: cover")


def test_what_is_shown_before_a_fit_is_what_the_fit_infers(page, server, name):
    start(page, server)
    expect(chosen(page, "Time column")).to_have_text("Automatic: day")
    expect(chosen(page, "Groups of rows")).to_have_text("Automatic: none")
    expect(chosen(page, "Order of the rows")).to_have_text("Automatic: in time order")
    expect(page.get_by_role("checkbox", name=CODES)).to_be_checked()
    assert steps.fits_a_phone(page)
    steps.fit(page, name, method=None)
    inferred = server.api.models.get(name).inferred
    assert (inferred["time"], inferred["limit"], inferred["na"]) == ("day", "cover", {"b": [-999]})
    assert inferred == server.api.inspect(claims(), target="paid", task="regression").inferred


def test_each_inferred_choice_can_be_changed(page, server, name):
    start(page, server)
    page.get_by_label("Limit of the outcome").select_option(label="None")
    page.get_by_role("checkbox", name=CODES).uncheck()
    page.get_by_label("Order of the rows").select_option("false")
    expect(chosen(page, "Time column")).to_have_text("Automatic: none")
    expect(page.get_by_role("checkbox", name=CODES)).not_to_be_checked()
    assert steps.cells(panel(page, "2. What to predict"))["b"][4] == "0"
    steps.fit(page, name, method=None)
    card = server.api.models.get(name)
    assert card.options.items() >= {"limit": "", "ordered": False, "na": {"b": []}}.items()
    assert not card.inferred.keys() & {"time", "limit", "na"}


def test_a_code_that_is_called_real_leaves_the_others_missing(page, server):
    rows = steps.frame()
    rows.loc[:9, ["a", "b"]], rows.loc[10:12, ["a", "b"]] = -999, 7
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(rows))
    steps.set_options(page, "How the file is read", Also_means_missing="7")
    steps.settled(page)
    page.get_by_role("checkbox", name=CODES).uncheck()
    steps.settled(page)
    columns = steps.cells(panel(page, "2. What to predict"))
    assert (columns["a"][4], columns["b"][4]) == ("13", "3")
    expect(page.get_by_role("checkbox", name="-999 in a")).to_be_checked()


def test_a_limit_goes_with_its_task(page, server):
    start(page, server)
    page.get_by_label("Limit of the outcome").select_option(label="cover")
    page.get_by_label("Task").select_option("anomaly")
    expect(chosen(page, "Use of cover")).to_have_text("Automatic")


@pytest.mark.parametrize(("picked", "fitted"), [("0", 0), ("unsure", 1)])
def test_the_class_that_is_shown_is_fitted_after_its_column_changes_type(
    page, server, name, picked, fitted
):
    rows = steps.frame().assign(flood=["0", "1", "0", "unsure"] * 75)
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(rows))
    page.get_by_label("Column of outcomes").select_option(label="flood")
    page.get_by_label("Class of interest").select_option(label=picked)
    steps.set_options(page, "How the file is read", Also_means_missing="unsure")
    expect(page.get_by_label("Class of interest").locator("option")).to_have_count(2)
    expect(chosen(page, "Class of interest")).to_have_text(str(fitted))
    steps.fit(page, name)
    assert server.api.models.get(name).positive == fitted


def test_a_notice_about_a_column_leads_to_its_row(page, server):
    rows = steps.frame()
    rows.insert(0, "payout", np.where(rows.flood == "yes", rows.a, 0))
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(rows))
    press(page, "Set “Use of payout”")
    page.locator(":focus").select_option("ignore")
    expect(page.get_by_label("Warnings")).to_have_count(0)
