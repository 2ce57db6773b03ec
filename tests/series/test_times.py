"""Steps, calendars, zones and the ways in which people write times."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tailwise import InvalidInputError
from tests.series.tables import autoregressive, card, case, dated, fit, forecasts, sites, times

VALUES = autoregressive(400, 0.8)
HOURS = dated(VALUES, "h", "2023-10-20", "Europe/Berlin")  # the clocks go back on the 29th


@pytest.mark.parametrize(
    ("freq", "step"),
    [
        ("D", "1 day"),
        ("B", "1 day"),
        ("W", "1 week"),
        ("4W", "4 weeks"),
        ("MS", "1 month"),
        ("ME", "1 month"),
        ("QE", "3 months"),
        ("YS", "12 months"),
        ("h", "1 hour"),
        ("bh", "1 hour"),
        ("5min", "5 minutes"),
        ("250ms", "0.25 seconds"),
    ],
)
def test_the_forecast_time_is_that_of_the_row_at_the_horizon(freq, step):
    table = dated(VALUES[:250], freq, "1960-01-01")
    model = fit(table, horizon=3)
    assert (card(model)["step"], card(model)["n_rows"]) == (step, 247)
    assert [*map(pd.Timestamp, times(model, table)[:-3])] == [*table.time[3:]]


def test_a_holiday_is_no_gap_in_trading_days():
    table = dated(VALUES, "B").drop(range(20, 400, 30))
    model = fit(table, horizon=10, aggregate="sum")
    assert card(model)["n_rows"] == len(table) - 10
    friday = table[table.time == "2001-01-05"]
    assert times(model, friday) == ["2001-01-19"]


@pytest.mark.parametrize("first", [1500, 1_700_000_000, 0.5])
def test_times_may_be_numbers(first):
    table = pd.DataFrame({"t": first + 2 * np.arange(100), "y": VALUES[:100]})
    assert times(fit(table, time="t"), table) == [*(table.t + 2)]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y%m%d", "%d %b %Y"])
def test_dates_are_read_as_in_the_fit_even_where_a_few_are_ambiguous(form):
    clean = dated(VALUES)
    table = clean.assign(time=clean.time.dt.strftime(form))
    model = fit(table)
    assert_array_equal(forecasts(model, table), forecasts(fit(clean), clean))
    assert times(model, table[32:34]) == times(model, clean[32:34]) == ["2001-02-03", "2001-02-04"]


def test_months_with_the_day_first_are_told_by_their_regularity():
    clean = dated(VALUES[:100], "MS")
    table = clean.assign(time=clean.time.dt.strftime("%d/%m/%Y"))
    assert times(fit(table), table[:2]) == ["2001-02-01", "2001-03-01"]


def test_dates_that_the_fit_did_not_settle_are_refused():
    model, table = case("amount")
    with pytest.raises(InvalidInputError, match="day or the month first"):
        model.predict(table[:1].assign(time="03/04/2001"))


def test_one_instant_gives_one_forecast_in_any_zone():
    table = HOURS.assign(y=VALUES + 3 * np.sin(2 * np.pi * np.arange(400) / 24))
    model = fit(table)
    assert (card(model)["n_rows"], card(model)["cycles"]) == (399 - 24, ["day"])
    for zone in ("UTC", "Asia/Kolkata", "America/New_York"):
        moved = table.assign(time=table.time.dt.tz_convert(zone).map(pd.Timestamp.isoformat))
        assert_array_equal(forecasts(model, moved), forecasts(model, table))
        assert [*map(pd.Timestamp, times(model, moved)[:-1])] == [*table.time[1:]]


@pytest.mark.parametrize("freq", ["h", "15min"])
@pytest.mark.parametrize("direction", [1, -1])
def test_the_hour_that_local_clocks_repeat_is_two_hours(freq, direction):
    zoned = dated(VALUES, freq, "2023-10-27", "Europe/Berlin")
    local = zoned.assign(time=zoned.time.dt.tz_localize(None))[::direction]
    assert local.time.duplicated().any()
    model = fit(local)
    assert card(model)["n_rows"] == 399
    assert_array_equal(forecasts(model, local)[::direction], forecasts(model, zoned))


def test_local_midnights_are_a_day_apart_across_a_change_of_the_clock():
    table = dated(VALUES, "D", "2023-01-01", "Europe/London")
    model = fit(table)
    assert (card(model)["step"], card(model)["n_rows"]) == ("1 day", 399)
    assert [time[:10] for time in times(model, table)[:-1]] == [*table.time[1:].dt.strftime("%F")]


def test_times_that_are_stamped_a_little_late_keep_their_step():
    table = dated(VALUES, "5min")
    table["time"] += pd.to_timedelta(np.random.default_rng(0).integers(0, 9, 400), "s")
    assert (card(model := fit(table))["step"], card(model)["n_rows"]) == ("5 minutes", 399)


def test_two_rows_at_one_time_are_an_error_that_suggests_series():
    with pytest.raises(InvalidInputError, match=r"row 1 and row 501.*`series`") as caught:
        fit(sites())
    assert caught.value.code == "repeated_time"
    model, table = case("amount")
    with pytest.raises(InvalidInputError, match="row 4 and row 6"):
        model.predict(table.iloc[[0, 1, 2, 3, 4, 3]])


@pytest.mark.parametrize(("freq", "apart"), [("h", "1 hour"), ("W", "1 week")])
def test_rows_at_another_step_are_refused(freq, apart):
    with pytest.raises(
        InvalidInputError, match=f"{apart} apart at row 1, and the model's step is 1 day"
    ):
        case("signed")[0].predict(dated(VALUES, freq))


def test_times_that_make_no_series_are_refused():
    table = dated(VALUES)
    waits = pd.to_timedelta(np.random.default_rng(0).exponential(1, 400).cumsum(), "D")
    for changed, words in [
        (table.assign(time=table.time[0] + waits), "no regular step"),
        (table.assign(time=table.time.mask(table.index == 7)), "row 8.*needs its time"),
        (table.assign(paid=table.time + pd.Timedelta(days=3)), "dates in 'time', 'paid'"),
        (table.assign(time=range(400)), "Name a column of numbers in `time`"),
    ]:
        with pytest.raises(InvalidInputError, match=words):
            fit(changed)


def test_a_stretch_or_a_series_at_a_finer_step_is_refused_but_one_extra_reading_is_not():
    hours, quarters = dated(VALUES, "h"), dated(VALUES[:40], "15min", "2001-03-01")
    with pytest.raises(InvalidInputError, match="15 minutes apart at row 401"):
        fit(pd.concat([hours, quarters]))
    model, table = case("sites")
    with pytest.raises(InvalidInputError, match="1 hour apart"):
        model.predict(pd.concat([table, hours[:9].assign(site="s9", rain=0)]))
    extra = dated([0.0], start="2001-01-02 10:20")
    assert card(fit(pd.concat([hours, extra])))["step"] == "1 hour"


def test_an_outage_in_working_hours_is_a_gap_and_a_holiday_is_not():
    table = dated(VALUES, "bh")
    holiday, outage = (
        table.time.dt.date.astype(str) == "2001-01-15",
        table.index.isin(range(162, 191)),
    )
    assert card(fit(table[~holiday]))["n_rows"] == 400 - 8 - 1
    assert card(fit(table[~outage]))["n_rows"] == 400 - 29 - 2
