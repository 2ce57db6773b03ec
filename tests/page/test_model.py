"""A model's view: what it says is what the card and the rows say."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tailwise import TailClassifier, save
from tests.page import steps
from tests.page.steps import cells, facts, numbers, panel, plotted
from tests.serving import QUICK, sample
from tests.shared_data import DATA, needs_data

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1"
DIRECTIONS = "Directions of the extreme rows"


def show(page, server, name, rows, **options):
    card = server.api.fit(rows, model=name, **{"target": "flood"} | QUICK | options)
    page.goto(f"{server.url}/#/models/{name}/{card.version}")
    steps.unfold_diagnostics(page)
    return card


def print_report(page):
    page.evaluate("print = () => dispatchEvent(new Event('beforeprint'))")
    steps.press(page, "Print the report")
    page.emulate_media(media="print")


def wide_rows():
    X = np.random.default_rng(0).pareto(1, (400, 30))
    return pd.DataFrame(X).add_prefix("x").assign(flood=(X[:, 0] > 1).astype(int))


def polish_rows():
    return pd.read_csv(DATA / "polish_bankruptcy.csv.gz")[::2].rename(columns={"label": "flood"})


@pytest.mark.parametrize("make", [wide_rows, pytest.param(polish_rows, marks=needs_data)])
def test_a_rows_leading_column_is_one_column(page, server, name, make):
    show(page, server, name, rows := make(), k=0.1)
    scores = server.api.predict(rows, model=name, explain=True)
    extreme = np.array(scores.region) == "extreme"
    leads, y = np.max(scores.angle, axis=1)[extreme], rows.flood.to_numpy()[extreme]
    shown = numbers(panel(page, DIRECTIONS))["A row’s leading column"]
    expected = [100 * leads[y == label].mean() for label in (0, 1)]
    assert [float(text.rstrip("%")) for text in shown] == pytest.approx(expected, abs=0.06)
    across = np.concatenate(plotted(panel(page, DIRECTIONS), "x"))
    assert sorted(across) == pytest.approx(sorted(leads), abs=1e-4)


def test_a_card_that_records_no_leading_column_claims_none(page, server, name):
    def as_released(route):
        card = route.fetch().json()
        for field in ("leading_column", "leading_share"):
            del card["evidence"]["directions"][field]
        route.fulfill(json=card)

    page.route(f"**/models/{name}/versions/1", as_released)
    show(page, server, name, wide_rows())
    expect(panel(page, DIRECTIONS)).to_contain_text("one of the 22 that have no corner")
    assert list(numbers(panel(page, DIRECTIONS)))[8:] == ["The other 22 together"]


def test_long_names_stay_distinct_in_directions(page, server, name):
    names = {c: f"discharge_at_the_gauge_{c}_in_cubic_metres_a_second" for c in "abc"}
    show(page, server, name, steps.frame().rename(columns=names))
    expect(panel(page, DIRECTIONS).locator("ol li")).to_have_text(list(names.values()))
    corners = panel(page, DIRECTIONS).locator("tail-chart").evaluate("node => node.spec.captions")
    assert [corner["text"][:2] for corner in corners] == ["1.", "2.", "3."]


def test_the_captions_are_true_of_the_model(page, server, name):
    card = show(page, server, name, steps.frame(), k="cv")
    share = f"{card.expected_extreme_share:.1%}"
    expect(page.get_by_text("is not a return period")).to_contain_text(f"{share} of the training")
    by_k = panel(page, "How many rows count as extreme?")
    expect(by_k).to_contain_text("learns from the top k")
    assert list(numbers(by_k)) == [str(k) for k in card.evidence["k_curve"]["k"]]
    expect(by_k).not_to_contain_text(re.compile("bulk model", re.IGNORECASE))


@pytest.mark.parametrize("values", [range(2014, 2024), np.arange(48100, 48110) / 1000])
def test_a_tails_numbers_tell_its_values_apart(page, server, name, values):
    show(page, server, name, steps.frame().assign(a=[*values] * 30), tails={"a": "upper"})
    shown = [float(text.replace(",", "")) for text in numbers(panel(page, "Each column’s tail"))]
    assert shown == pytest.approx(values[-len(shown) :], abs=1e-6)
    assert len(shown) > 3


def test_the_choices_of_the_fit_are_shown(page, server, name):
    rows = steps.frame().assign(
        size=np.tile([1.0, 2.5], 150),
        site=np.arange(300) // 10,
        note=[f"the note of row {i}" for i in range(300)],
        kind=[*"uuv"] * 100,
    )
    options = {"weights": "size", "groups": "site", "ordered": True, "cutoff": 0.05}
    show(page, server, name, rows, ignore=["c"], tails={"b": "lower"}, **options)
    assert facts(panel(page, "How it was fitted")).items() >= {
        ("Column of outcomes", "flood"),
        ("Class of interest", "yes"),
        ("Order of the rows", "In time order"),
        ("Row weights", "size"),
        ("Row groups", "site"),
        ("Cutoff", "0.05"),
    }
    expect(panel(page, "Where to cut?")).to_contain_text("allow for the rows’ weights")
    uses = {name: row[:2] for name, row in cells(panel(page, "How each column is used")).items()}
    assert uses == {
        "a": ["Tail column", "High"],
        "b": ["Tail column", "Low"],
        "kind": ["Other input", "Neither"],
        "c": ["Ignored", ""],
        "note": ["Left out", ""],
    }


def test_a_model_saved_from_python_claims_only_what_it_records(page, server, name, tmp_path):
    model = TailClassifier(**QUICK).fit(*sample()).set_params(cutoff=0.123)
    save(model, tmp_path / "model")
    server.api.models.upload(name, tmp_path / "model")
    page.goto(f"{server.url}/#/models/{name}")
    assert facts(panel(page, "How it was fitted"))["Row weights"] == "Not recorded"
    expect(panel(page, "How good is it on all rows?")).to_contain_text("this version uses 0.123")
    expect(page.get_by_text("allow for the rows’ weights")).to_have_count(0)


def test_the_whole_model_comes_first_and_the_slider_counts_mistakes(page, server, name):
    overall = show(page, server, name, steps.frame()).evidence["overall"]
    figures = cells(panel(page, "How good is it on all rows?"))
    assert panel(page, "Versions").bounding_box()["y"] < 1000
    expect(page.get_by_role("region").nth(2)).to_have_accessible_name("How good is it on all rows?")
    for figure in ("precision", "recall"):
        assert figures[figure.title()][0].startswith(f"{overall[figure]:.1%}")
    calibration = plotted(panel(page, "Do the probabilities come true?"))[0]
    assert calibration == overall["calibration"]["rate"]

    steps.choose_file(page, steps.as_csv(new := steps.frame(seed=1)))
    cutoffs = panel(panel(page, "Check it on new rows"), "Where to cut?")
    for _ in range(25):
        cutoffs.get_by_role("slider").press("ArrowLeft")
    alarm = np.array(server.api.predict(new, model=name, cutoff=0.25).prediction) == "yes"
    flood = new.flood == "yes"
    assert facts(cutoffs).items() >= {
        ("Cutoff", "0.25"),
        ("Misses", str(sum(flood & ~alarm))),
        ("False alarms", str(sum(~flood & alarm))),
    }


@pytest.mark.parametrize("task", ["binary", "regression", "multiclass", "anomaly"])
def test_two_versions_are_compared_on_the_same_rows(page, server, name, task):
    target = "a" if task == "regression" else "flood"
    options = {"ignore": [target]} if task == "anomaly" else {"target": target} | QUICK
    for k in (20, 150):
        server.api.fit(steps.frame(), model=name, task=task, k=k, **options)
    page.goto(f"{server.url}/#/models/{name}/1")
    page.get_by_label("Column of outcomes").fill(target)
    page.get_by_label("Compare with").select_option(label="Version 2")
    steps.choose_file(page, new := steps.as_csv(steps.frame(n=1000, seed=1)))

    found = server.api.evaluate(new, model=name, version=1, against=2, target=target)
    conclusion = panel(page, "Check it on new rows").locator(".checked ~ [role=status]")
    expect(conclusion).to_contain_text("Conclusion")
    steps.expect_findings(conclusion, found.findings)
    steps.press(page, "Roll back to version 1")
    expect(page.get_by_role("row", name="Version 1 live")).to_be_visible()
    expect(conclusion).to_be_visible()
    if task != "anomaly":
        paired = cells(panel(page, "Check it on new rows"), "Both versions on the same rows")
        assert paired["Extreme to either version"][0] == str(found.against.paired["extreme"].n)


def test_the_live_badge_and_the_versions_to_compare_follow_the_server(page, server, name):
    server.fit(name)
    page.goto(f"{server.url}/#/models/{name}/1")
    badge = page.locator("h1 ~ * .badge")
    expect(badge).to_have_text("live")
    server.fit(name)
    server.fit(name, positive=0, promote=False)
    steps.look_again(page)
    expect(badge).to_have_text("not live")
    expect(page.get_by_role("row", name="Version 2 live")).to_be_visible()
    rivals = page.get_by_label("Compare with").locator("option")
    expect(rivals).to_have_text(["No other version", "Version 2"])


def test_a_model_prints_as_a_report(page, server, name):
    page.emulate_media(color_scheme="dark")
    show(page, server, name, wide_rows())
    steps.unfold_diagnostics(page)  # which folds them again
    expect(panel(page, "Each column’s tail")).to_be_hidden()
    print_report(page)
    expect(page.locator("h1, .lead")).to_have_text(
        [name, "This version predicts whether “flood” is “1”."]
    )
    expect(panel(page, "Each column’s tail")).to_be_visible()
    for instruction in ("The cutoff below", "Try another", "Show the numbers", "Drop a table"):
        expect(page.get_by_text(instruction).locator("visible=true")).to_have_count(0)
    expect(page.get_by_text("A model report from tailwise")).to_be_visible()
    expect(page.locator("button, select, input, a").locator("visible=true")).to_have_count(0)
    expect(panel(page, "How it was fitted")).to_be_visible()
    listing = panel(page, "How each column is used").get_by_role("group")
    assert listing.evaluate("node => node.scrollHeight <= node.clientHeight")
    chart = "canvas => [Chart.getChart(canvas).options.color, canvas.clientWidth]"
    ink, width = panel(page, "Where to cut?").locator("canvas").evaluate(chart)
    assert ink == "#566173"  # that of the light scheme
    assert 250 < width < 340  # half of 180 mm


def test_a_printed_confusion_table_has_every_column(page, server, name):
    rows = steps.frame(700).assign(flood=[f"a long name of class {i % 14}" for i in range(700)])
    overall = show(page, server, name, rows, task="multiclass").evidence["overall"]
    print_report(page)
    parts = page.get_by_role("group", name="Confusion").all()
    assert all(part.evaluate("node => node.scrollWidth <= node.clientWidth") for part in parts)
    printed = np.hstack([np.array([*cells(part).values()], int) for part in parts])
    assert printed.tolist() == overall["confusion"]


def test_the_quantiles_that_fail_are_marked(page, server, name):
    server.api.fit(rows := steps.frame(), target="a", task="regression", model=name)
    page.goto(f"{server.url}/#/models/{name}")
    steps.choose_file(page, new := steps.as_csv(steps.frame(1000, 1).assign(a=rows.a.median() * 2)))
    found = server.api.evaluate(new, model=name).overall.coverage
    shown = cells(panel(page, "Check it on new rows"), "Coverage")
    assert [not row[1].endswith("fails") for row in shown.values()] == found.holds
    assert len(set(found.holds)) == 2
    assert [steps.figures_in(row[1])[0] for row in shown.values()] == steps.shown_as(found.exceeded)


@pytest.mark.parametrize(("task", "target"), [("binary", "flood"), ("regression", "a")])
def test_only_the_rows_above_the_threshold_are_called_extreme(page, server, name, task, target):
    card = server.api.fit(steps.frame(1000), target=target, task=task, model=name).to_dict()
    evidence = card["evidence"]
    n_judged = (evidence.get("risk") or evidence)["regions"]["extreme"]["n"]
    card["k"] = n_judged // 4  # as when a fit chooses a narrower region than it judges

    def with_that_k(route):
        route.fulfill(json=route.fetch().json() | {"k": card["k"]})

    page.route(f"**/models/{name}", with_that_k)
    page.goto(f"{server.url}/#/models/{name}")
    steps.unfold_diagnostics(page)
    assert facts(panel(page, "How it was fitted"))["Extreme rows"].startswith(f"{card['k']} (")
    judged = panel(
        page, "Loss on the largest rows" if task == "binary" else "Do the quantiles hold?"
    )
    expect(judged).to_contain_text(f"{n_judged} largest")
    expect(judged).not_to_contain_text(re.compile("extreme rows", re.IGNORECASE))


def test_a_notice_with_no_control_here_leads_to_the_fit(page, server, name):
    show(page, server, name, steps.frame().assign(policy_id=range(300)))
    panel(page, "Verdict").get_by_role("link", name="Change this in a new fit").click()
    expect(panel(page, "1. Your table")).to_be_visible()


@pytest.mark.parametrize("file", sorted(RELEASED.rglob("*.tailwise")), ids=lambda f: f.name[:12])
def test_a_released_model_is_shown_in_its_own_words_and_tried(page, server, name, file):
    card = server.api.models.upload(name, file)
    page.goto(f"{server.url}/#/models/{name}")
    assert list(cells(panel(page, "How each column is used")))[: len(card.columns)] == card.columns
    parts = (card.evidence, card.evidence.get("extrapolation"), card.evidence.get("monotone"))
    verdicts = [part["verdict"] for part in parts if part]
    assert panel(page, "Verdict").locator("h2, p").all_text_contents() == verdicts
    expect(page.locator("main")).not_to_contain_text(re.compile(r"undefined|NaN|\[object"))
    page.get_by_role("link", name="Try this model").click()
    steps.press(page, "A typical row")
    assert facts(panel(page, "Result"))["Region"] == "bulk"
