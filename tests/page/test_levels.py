"""The Return levels view."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.page import steps
from tests.page.steps import cells, facts, figures_in, panel, plotted, press, shown_as, type_in


def test_a_record_with_no_dates_gives_its_levels_and_their_plot(page, server):
    rain = pd.DataFrame({"rain": 10 * np.random.default_rng(0).pareto(5, 3650)})
    page.goto(f"{server.url}/#/levels")
    steps.choose_file(page, steps.as_csv(rain))
    press(page, "Set “Rows in a year”")
    page.keyboard.type("365")
    type_in(page, Return_periods="10\n1,000", Levels="40")
    page.keyboard.press("Tab")

    found = server.api.return_levels(rain, per_year=365, periods=[10, 1000], levels=[40])
    result = panel(page, "Return levels")
    (period,) = cells(result, "Return periods")["40"]
    assert figures_in(period) == shown_as(
        [*found.return_periods, *found.return_period_intervals[0]]
    )
    (level,) = cells(result, "Return levels")["1,000"]
    assert figures_in(level) == shown_as([found.return_levels[1], *found.return_level_intervals[1]])
    steps.expect_findings(result, found.findings)
    diagnostics = found.diagnostics
    assert plotted(result) == [diagnostics.curve.levels, diagnostics.observed.levels, [40]]

    expect(panel(page, "The fitted law")).to_be_hidden()
    steps.unfold_diagnostics(page)
    law = panel(page, "The fitted law")
    assert facts(law)["Events"] == str(found.n_events)
    assert plotted(law) == [[each.return_level for each in diagnostics.by_threshold]]
    assert steps.fits_a_phone(page)


def test_yearly_minima_in_one_of_two_columns(page, server):
    lows = 100 - np.random.default_rng(0).gumbel(20, 5, (2, 40))
    record = pd.DataFrame({"year": range(1980, 2020), "north": lows[0], "south": lows[1]})
    page.goto(f"{server.url}/#/levels")
    steps.choose_file(page, steps.as_csv(record))
    press(page, "Set “Column of values”")
    page.locator(":focus").select_option("south")
    page.get_by_label("Extreme side").select_option("lower")
    steps.settled(page)
    found = server.api.return_levels(record, "south", tails="lower")
    shown = cells(panel(page, "Return levels"), "Return levels")
    assert [figures_in(text)[0] for (text,) in shown.values()] == shown_as(found.return_levels)
    steps.unfold_diagnostics(page)
    location = facts(panel(page, "The fitted law"))["Location"]
    assert figures_in(location) == pytest.approx([found.location], rel=0.01)
