"""No part of the page needs a reload after an outage or a cancelled key prompt."""

from playwright.sync_api import expect

from tests.page import steps
from tests.page.steps import cells, facts, panel, press


def test_a_part_that_met_an_outage_loads_by_itself(page, server):
    page.route("**/columns", lambda route: route.abort(), times=1)
    page.goto(f"{server.url}/#/try/sample")
    expect(panel(page, "Type a row").get_by_role("alert")).to_contain_text("did not answer")
    steps.look_again(page)
    steps.type_in(page, a="2")

    page.route("**/predict", lambda route: route.fulfill(status=503, json={}), times=1)
    press(page, "Predict")
    press(page, "Try again")
    probability = server.predict("sample", [[2, None, None]])["probability"][0]
    assert facts(panel(page, "Result"))["Probability of 1"] == f"{probability:.1%}"
    steps.look_again(page)
    expect(page.get_by_label("a", exact=True)).to_have_value("2")


def test_a_file_that_met_an_outage_is_read_again(page, server):
    page.goto(server.url)
    page.route("**/inspect", lambda route: route.abort(), times=1)
    steps.choose_file(page, steps.table())
    press(page, "Try again")
    expect(page.get_by_text("Read 300 rows and 4 columns.")).to_be_visible()


def test_every_part_goes_on_once_a_key_is_given(page, server):
    def guard(route):
        if "authorization" in route.request.headers:
            route.continue_()
        else:
            route.fulfill(status=401, json={})

    page.goto(f"{server.url}/#/models/sample")
    cells(panel(page, "How each column is used"))
    page.route("**/models", guard)
    steps.look_again(page)
    expect(page.get_by_role("dialog")).to_be_visible()
    press(page, "Cancel")
    badge = page.locator("h1 ~ * .badge")
    expect(badge).to_have_text("state unknown")
    press(panel(page, "Versions"), "Try again")
    page.get_by_label("API key").fill("secret")
    page.keyboard.press("Enter")
    expect(badge).to_have_text("live")
    expect(page.get_by_role("row", name="Version 1 live")).to_be_visible()
