"""How the page reads typed numbers, and how it shows probabilities."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.page import steps
from tests.page.steps import facts, figures_in, numbers, panel, plotted, press, shown_as, type_in
from tests.shared_data import DATA, needs_data

ROW = {"b": "2", "c": "3", "flood": "yes"}


@pytest.fixture(scope="module")
def amounts(server):
    """The name of a model of amounts near 100,000."""
    rows = steps.frame().assign(a=lambda rows: 50_000 * rows.a)
    return server.api.fit(rows, target="a", task="regression", model="page-amounts").model


def call(page, server, module, function, arguments):
    page.goto(f"{server.url}/#/levels")
    return page.evaluate(
        """async ([path, name, calls]) => {
            const module = await import(path);
            return calls.map((given) => module[name](...given));
        }""",
        [f"./static/common/{module}.js", function, arguments],
    )


def test_a_number_is_read_as_it_was_written_under_either_mark(page, server):
    random = np.random.default_rng(0)
    values = (random.choice([-1, 1], 200) * 10 ** random.uniform(-3, 9, 200)).round(3).tolist()
    texts = [f"{value:{form}}" for form in (",.3f", ".3f", ".12e") for value in values]
    swapped = [text.translate(str.maketrans(".,", ",.")) for text in texts]
    for mark, written in ((".", texts), (",", swapped)):
        calls = [[text, mark] for text in written]
        assert call(page, server, "typed-numbers", "numberIn", calls) == 3 * values


def test_a_number_that_the_page_wrote_is_not_misread_under_the_other_mark(page, server):
    values = [31.569, -1.234, 0.125, 1234.567, 250.5, 7]
    texts = call(page, server, "typed-numbers", "typedText", [[value, "."] for value in values])
    assert [*map(float, texts)] == values
    misread = call(page, server, "typed-numbers", "numberIn", [[text, ","] for text in texts])
    assert misread == [None] * 5 + [7]


def test_only_a_whole_number_is_read(page, server):
    read = {"5,000": 5000, "−.5": -0.5, "7 %": 0.07, "1'000": 1000}
    read |= dict.fromkeys(["0,05", "0,500", "1,5", "1,0000", "100 200", "1.2.3", "", ".", "1e999"])
    calls = [[text, "."] for text in read]
    assert call(page, server, "typed-numbers", "numberIn", calls) == [*read.values()]


def test_a_rare_probability_has_two_digits_and_its_odds(page, server):
    shown = {
        0.00145: "0.14% (1 in 690)",
        0.00051: "0.051% (1 in 2,000)",
        0.001: "0.10% (1 in 1,000)",
        0.0099999: "1.0% (1 in 100)",
        5.6e-6: "0.00056% (1 in 180,000)",
        0.327: "32.7%",
        0.9986: "99.86%",
        1 - 1e-9: ">99.999%",
        0: "0.0%",
    }
    assert call(page, server, "format", "chance", [[p] for p in shown]) == [*shown.values()]


@pytest.mark.parametrize(
    ("mark", "level", "quantile"), [(".", "250,000", "0.975"), (",", "250.000", "0,975")]
)
def test_levels_and_quantiles_follow_the_decimal_mark(page, server, amounts, mark, level, quantile):
    page.goto(f"{server.url}/#/try/{amounts}")
    page.get_by_label("Decimal mark").first.select_option(mark)
    type_in(page, Levels=level, Quantiles=quantile, **ROW)
    press(page, "Predict")
    found = server.predict(amounts, [[2, 3, "yes"]], levels=[250_000], quantiles=[0.975])
    shown = facts(panel(page, "Result"))
    assert figures_in(shown["Probability above 250,000"])[0] == shown_as(found["exceedance"][0][0])
    assert figures_in(shown["0.975 quantile"]) == shown_as(found["quantile_values"][0])


def test_a_cutoff_follows_the_decimal_mark(page, server):
    page.goto(f"{server.url}/#/try/sample")
    type_in(page, Cutoff="0,25", a="2")
    press(page, "Predict")
    expect(page.get_by_role("alert")).to_contain_text("“0,25” is not a number")
    press(page, "Set “Decimal mark”")
    page.locator(":focus").select_option(",")
    assert facts(panel(page, "Result"))["Cutoff"] == "25.0%"


def test_a_level_that_the_files_mark_would_read_otherwise_is_refused(page, server, amounts):
    page.goto(f"{server.url}/#/try/{amounts}")
    steps.choose_file(page, steps.frame(20).to_csv(sep=";", decimal=",", index=False).encode())
    page.get_by_text("How the file is read").click()
    panel(page, "Or score a file").get_by_label("Decimal mark").select_option(",")
    type_in(page, Levels="250.000")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("choose one mark for both")
    page.get_by_label("Decimal mark").first.select_option(",")
    expect(page.get_by_role("columnheader", name="Probability above 250,000")).to_be_visible()


def counts():
    rows = steps.frame(1000).drop(columns="flood")
    return rows.assign(target=np.random.default_rng(0).poisson(0.4 * np.sqrt(rows.a)))


def rain():
    return pd.read_csv(DATA / "numeric" / "innsbruck_rain.csv.gz")[:1000]


@pytest.mark.parametrize("make", [counts, pytest.param(rain, marks=needs_data)])
def test_the_exceedance_curve_is_true_with_ties_and_reaches_the_level(page, server, name, make):
    server.api.fit(rows := make(), target="target", task="regression", model=name)
    row = rows.drop(columns="target").quantile(0.05).round(2)
    level = 2 * float(rows.target.max())
    page.goto(f"{server.url}/#/try/{name}")
    type_in(page, Levels=str(level), **row.astype(str))
    press(page, "Predict")
    curve = numbers(panel(page, "Result"))
    assert panel(page, "Result").locator("figure tbody tr").count() == len(curve)
    values = [figures_in(value)[0] for value in curve]
    assert (values[0], values[-1]) == (0, level)

    (expected,) = np.array(server.predict(name, [row.tolist()], levels=values)["exceedance"])
    assert expected[0] < 0.7  # so several quantiles are 0
    listed = [figures_in(text)[0] for (text,) in curve.values()]
    is_plain = expected > 1e-7  # a smaller one is written with a power of ten
    assert np.array(listed)[is_plain] == pytest.approx(expected[is_plain], rel=0.05)
    drawn = 10 ** np.array(plotted(panel(page, "Result"))[0])
    assert drawn == pytest.approx(expected[expected > 0])
