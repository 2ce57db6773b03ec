"""The Losses view, on its sample and on a user's table."""

import math

import pytest
from playwright.sync_api import expect

from tests.page import steps
from tests.page.steps import fits_a_phone, panel, plotted


def test_the_sample(page, server):
    page.goto(f"{server.url}/#/losses")
    page.get_by_label("Factor a").fill("0.25")
    page.get_by_label("Degrees of freedom").fill("3")
    page.get_by_role("checkbox", name="Probit").uncheck()
    expect(page.get_by_role("rowheader")).to_have_text(["Logistic", "Cauchy", "Student-t, ν = 3"])
    _, cauchy, student = plotted(panel(page, "The loss ratio"))
    assert [cauchy[-1], student[-1]] == pytest.approx([math.log10(4), math.log10(4**3)], rel=1e-3)

    path = panel(page, "The margin path")
    expect(path.locator("li")).to_have_text(["Logistic", "Cauchy", "Student-t, ν = 3"])
    logistic, cauchy, student = (angles[-1] for angles in plotted(path))
    assert logistic < 0.5 < student < cauchy
    boundaries = panel(page, "The boundaries on sample data")
    before = plotted(boundaries)
    boundaries.get_by_role("slider").press("Home")
    assert plotted(boundaries)[1] != before[1]
    assert fits_a_phone(page)


@pytest.mark.parametrize(("label", "typed"), [("Factor a", "1"), ("Degrees of freedom", "0.001")])
def test_a_number_past_its_bounds_is_refused(page, server, label, typed):
    page.goto(f"{server.url}/#/losses")
    page.get_by_label(label).fill(typed)
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("It is from")


def test_the_margin_path_of_a_users_table(page, server):
    rows = steps.frame(60)
    rows.insert(0, "id", [f"row-{i}" for i in range(60)])
    page.goto(f"{server.url}/#/losses")
    steps.choose_file(page, steps.as_csv(rows))
    verdict = panel(page, "The path’s verdict")
    expect(verdict).to_contain_text("No hyperplane separates the two classes")
    expect(panel(page, "The margin path")).to_have_count(0)

    rows["flood"] = rows.a > 2 * rows.b
    steps.choose_file(page, steps.as_csv(rows))
    page.get_by_role("checkbox", name="c", exact=True).uncheck()
    found = server.api.margin_path(rows, target="flood", features=["a", "b"], loss="cauchy")
    expect(verdict).to_contain_text(found.verdict)
    assert plotted(panel(page, "The margin path"))[2] == [point.angle for point in found.path]
    weights = steps.cells(panel(page, "The boundaries on your table"))
    assert weights["Weight of b"][0] == f"{found.max_margin.direction[1]:.4f}"
    assert fits_a_phone(page)
