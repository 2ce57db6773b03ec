"""Expected costs and layers: of a row, of a file, and beside the actual ones."""

import numpy as np
import pytest

from tests.page import steps
from tests.page.steps import cells, facts, figures_in, panel, plotted, press, shown_as, type_in

LAYERS = [[1000, 4000], [5000, 20_000]]
NAMES = ["4,000 xs 1,000", "20,000 xs 5,000"]


def claims(seed):
    rows = steps.frame(600, seed).drop(columns="flood")
    return rows.assign(cost=np.random.default_rng(seed).lognormal(7, 1, 600) * rows.a**0.3)


def test_costs_from_a_fit_to_a_portfolio(page, server, name):
    typed = f"1,000 to 5,000\n{NAMES[1]}"
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(claims(0)))
    page.get_by_label("Task").select_option("regression")
    steps.set_options(page, "More options", Layers=typed)
    steps.fit(page, name, method=None)
    evidence = server.api.models.get(name).evidence
    balance = panel(page, "Do the expected costs add up?")
    totals = cells(balance, "Totals")
    assert [*totals] == ["The whole outcome", *NAMES]
    for row, found in zip(
        totals.values(), [evidence["balance"], *evidence["layer_balances"]], strict=True
    ):
        assert figures_in(" ".join(row[:2])) == shown_as([found["actual"], found["expected"]])
        assert row[2].startswith(f"{found['ratio']:.2f}")
    assert plotted(balance)[0] == [tenth["ratio"] for tenth in evidence["balance"]["tenths"]]

    page.get_by_role("link", name="Try this model").click()
    type_in(page, Layers=typed, Shortfalls="99%", a="5", b="2", c="3")
    press(page, "Predict")
    asked = {"model": name, "mean": True, "layers": LAYERS, "shortfalls": [0.99]}
    found = server.api.predict([[5, 2, 3]], **asked)
    shown = facts(panel(page, "Result"))
    titles = ["Expected value", *(f"Cost of {each}" for each in NAMES), "0.99 shortfall"]
    expected = [*found.mean, *found.layer_costs[0], *found.shortfall_values[0]]
    assert [figures_in(shown[title])[0] for title in titles] == shown_as(expected)

    steps.choose_file(page, steps.as_csv(new := claims(1)))
    found = server.api.predict(new, **asked)
    cells(panel(page, "Result"), "Scores")
    shown = facts(panel(page, "Result"))
    titles = ["Expected total", *(f"Total of {each}" for each in NAMES)]
    expected = [sum(found.mean), *np.sum(found.layer_costs, axis=0)]
    assert [figures_in(shown[title])[0] for title in titles] == shown_as(expected)
    assert steps.fits_a_phone(page)
    header, *rows = steps.download_scores(page)
    assert [float(row[header.index("mean")]) for row in rows] == pytest.approx(found.mean)
