"""The server's messages are shown word for word, and lead to the page's controls."""

import re
from pathlib import Path

from playwright.sync_api import expect

import tailwise
from tailwise.contract import options
from tests.page import steps
from tests.page.steps import panel, press

SOURCE = Path(tailwise.__file__).parent
TRICKY = "In a trial, `target` or k=3 <b>won</b>. Set miss_cost; name it in `features`."


def finding(topic, text):
    return {"topic": topic, "outcome": "gain", "text": text}


def part(*findings):
    return {"verdict": " ".join(each["text"] for each in findings), "findings": [*findings]}


def test_every_cure_is_for_a_real_code_and_names_real_options():
    script = (SOURCE / "service" / "static" / "common" / "messages.js").read_text("utf-8")
    cures = re.findall(r'^  \["(\w+)", \[(.*)\]\],$', script, re.MULTILINE)
    python = "".join(path.read_text("utf-8") for path in SOURCE.rglob("*.py"))
    assert len(cures) > 10
    assert [code for code, _ in cures if f'"{code}"' not in python] == []
    named = {name for _, names in cures for name in re.findall(r"\w+", names)}
    assert named <= {
        *options.FitOptions.model_fields,
        *options.ReturnLevelOptions.model_fields,
        "base_model",
    }


def test_each_finding_is_shown_once_and_unchanged(page, server):
    card = server.http.get("/models/sample").json()
    trial, monotone = finding("extrapolation", "The trial."), finding("monotone", "Constraints.")
    parts = {"extrapolation": part(trial), "monotone": part(monotone)}
    old_parts = {name: part(finding("stored", f"Old {name}.")) for name in parts}
    page.route("**/models/sample", lambda route: route.fulfill(json=card))
    for evidence, expected in (
        (part(finding("skill", TRICKY), trial) | parts, [TRICKY, "The trial.", "Constraints."]),
        (part(finding("skill", "Skill.")) | parts, ["Skill.", "The trial.", "Constraints."]),
        (
            part(finding("stored", TRICKY)) | old_parts,
            [TRICKY, "Old extrapolation.", "Old monotone."],
        ),
        ({}, ["This model comes with no evidence."]),
        ({"findings": 5}, ["This model comes with no evidence."]),
    ):
        card["evidence"] = evidence
        page.goto("about:blank")
        page.goto(f"{server.url}/#/models/sample")
        expect(panel(page, "Verdict").locator("h2, p")).to_have_text(expected)
        expect(panel(page, "Verdict").locator("h2")).to_have_text(expected[0])


def test_a_notice_leads_to_its_options_whatever_its_text_says(page, server):
    def with_notice(route):
        notice = {"code": "new", "text": TRICKY, "columns": [], "options": ["sheet", "lambdas"]}
        route.fulfill(json=report | {"warnings": [TRICKY], "notices": [notice]})

    report = server.http.post("/inspect", files={"file": steps.table()}).json()
    page.route("**/inspect", with_notice)
    page.goto(server.url)
    steps.choose_file(page, steps.table())
    expect(page.get_by_label("Warnings")).to_have_text(f"{TRICKY}Set “Sheet”")
    assert steps.highlighted(page) == ["sheet"]
    press(page, "Set “Sheet”")
    expect(page.get_by_label("Sheet")).to_be_focused()


def test_a_file_with_no_header_leads_to_the_names_of_its_columns(page, server):
    page.goto(server.url)
    steps.choose_file(page, steps.table(labels=(0, 1)).split(b"\n", 1)[1])
    press(page, "Set “Column names”")
    page.locator(":focus").fill("a\nb\nc\nflood")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Read 300 rows and 4 columns.")).to_be_visible()
    assert steps.highlighted(page) == []
