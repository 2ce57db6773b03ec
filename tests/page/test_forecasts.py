"""From a raw series to its backtest and its forecasts."""

import pytest
from playwright.sync_api import expect

from tests.page import steps
from tests.page.steps import cells, facts, figures_in, panel, plotted, press, shown_as, type_in
from tests.series.tables import river, sites

BACKTEST = "How did its forecasts fare?"


def test_a_series_is_fitted_backtested_and_forecast(page, server, name):
    past, later = river(600)[:400], river(600)[400:]
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(past))
    page.get_by_label("Task").select_option("regression")
    type_in(page, Forecast_horizon="2")
    page.keyboard.press("Tab")
    page.get_by_label("Value to forecast").select_option("max")
    expect(page.get_by_label("Limit of the outcome")).to_have_count(0)
    expect(steps.chosen(page, "Time column")).to_have_text("Automatic: time")
    steps.fit(page, name, method=None)
    expect(page.locator(".lead")).to_contain_text("the largest “y” over the next 2 steps of 1 day")
    assert facts(panel(page, "How it was fitted"))["Order of the rows"] == "In time order"

    steps.choose_file(page, steps.as_csv(later))
    for region, found in (
        (panel(page, BACKTEST).first, server.api.models.get(name).evidence["backtest"]),
        (
            panel(panel(page, "Check it on new rows"), BACKTEST),
            server.api.evaluate(later, model=name).backtest.to_dict(),
        ),
    ):
        skill = [found["skill_over_last_value"], *found["skill_over_last_value_interval"]]
        assert figures_in(facts(region)["Skill over the last value"]) == shown_as(skill)
        observed = [int(row[0]) for row in cells(region, "Exceptions").values()]
        assert observed == [each["observed"] for each in found["exceptions"]]
        *quantiles, outcomes = plotted(region)
        assert [*map(list, zip(*quantiles, strict=True))] == found["recent"]["quantile_values"]
        assert outcomes == found["recent"]["outcome"]
    assert steps.fits_a_phone(page)

    page.get_by_role("link", name="Try this model").click()
    type_in(page, Levels="40")
    steps.choose_file(page, steps.as_csv(later.sample(frac=1, random_state=0)))
    found = server.api.predict(later, model=name, levels=[40])
    latest = facts(panel(page, "Latest forecast"))
    assert latest["Forecast for"] == found.forecast_time[-1]
    assert figures_in(latest["Median"]) == shown_as([found.prediction[-1]])
    assert figures_in(latest["Probability above 40"])[0] == shown_as(found.exceedance[-1][0])
    assert plotted(panel(page, "Latest forecast"))[0] == pytest.approx(found.prediction[-100:])
    header, *scores = steps.download_scores(page)
    assert sorted(row[header.index("forecast_time")] for row in scores) == found.forecast_time


def test_each_of_several_series_gets_its_latest_forecast(page, server, name):
    rows = sites((1, 1), n=200)
    rows = rows.assign(high=rows.pop("y") > 30)[:-5]
    page.goto(server.url)
    steps.choose_file(page, steps.as_csv(rows))
    type_in(page, Forecast_horizon="1")
    page.keyboard.press("Tab")
    press(page, "Set “Column of series”")
    page.locator(":focus").select_option("site")
    steps.fit(page, name)
    recent = server.api.models.get(name).evidence["backtest"]["recent"]
    assert plotted(panel(page, BACKTEST)) == [recent["probability"], recent["outcome"]]

    page.get_by_role("link", name="Try this model").click()
    expect(panel(page, "Forecast from a file")).to_be_visible()
    steps.choose_file(page, steps.as_csv(rows))
    found = server.api.predict(rows, model=name, keep=["site"]).to_frame().groupby("site").last()
    shown = cells(panel(page, "Result"), "Latest forecasts")
    assert {site: row[0] for site, row in shown.items()} == found.forecast_time.to_dict()
    assert [figures_in(row[2])[0] for row in shown.values()] == shown_as([*found.probability])
