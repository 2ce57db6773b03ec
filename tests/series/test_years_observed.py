"""What return levels take a table's rows as, and how many years those cover."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from tailwise import InvalidInputError, return_levels

pytestmark = pytest.mark.filterwarnings("error")

DAYS = pd.date_range("1981-01-01", "2020-12-31", name="day")
RNG = np.random.default_rng(0)
RIVER = pd.Series(lfilter([1], [1, -0.7], RNG.lognormal(size=len(DAYS))), DAYS, name="flow").round(
    2
)
CHANCE = RNG.random(len(DAYS))
OUTAGE = (DAYS.year >= 1990) & (DAYS.year < 2000)
CLEAN = return_levels(RIVER)


def at(times):
    return pd.Series(np.random.default_rng(1).lognormal(size=len(times)), times)


def events(n):
    return at(DAYS[np.random.default_rng(2).integers(len(DAYS), size=n)])


def outside_outage(series):
    return series[(series.index.year < 1990) | (series.index.year >= 2000)]


HOURS = pd.date_range("2001-01-01", "2010-12-31 23:00", freq="h")
RECORDS = {
    "an outage": (RIVER[~OUTAGE], "series", 30),
    "a blank outage": (RIVER.mask(OUTAGE), "series", 30),
    "a coded outage": (RIVER.mask(OUTAGE, -999), "series", 30),
    "days left out": (RIVER[CHANCE > 0.3], "series", 28),
    "most days blank": (RIVER.mask(CHANCE < 0.6), "series", 16),
    "weekdays": (RIVER[DAYS.day_of_week < 5], "series", 40),
    "weekdays with an outage": (RIVER[(DAYS.day_of_week < 5) & ~OUTAGE], "series", 30),
    "summers": (RIVER[DAYS.month.isin([5, 6, 7, 8])], "series", 39.5),
    "blank winters": (RIVER.mask(DAYS.month.isin([12, 1, 2])), "series", 40),
    "days in flood": (RIVER[RIVER > 8], "series", 40),
    "days in flood with a year lost": (RIVER[(RIVER > 8) & (DAYS.year % 10 > 0)], "series", 36),
    "every other year of summer floods": (
        (RIVER * (2 - np.cos(DAYS.day_of_year / 58)))[DAYS.year % 2 == 0],
        "series",
        20,
    ),
    "months": (RIVER.resample("MS").max(), "series", 40),
    "office hours": (
        at(HOURS[(HOURS.hour > 8) & (HOURS.hour < 17) & (HOURS.day_of_week < 5)]),
        "series",
        10,
    ),
    "days and then hours": (at(DAYS[DAYS.year < 2001].append(HOURS)), "series", 30),
    "hours in a zone": (at(HOURS.tz_localize("UTC").tz_convert("Europe/Berlin")), "series", 10),
    "rare events": (events(150), "events", 40),
    "frequent events": (events(4000), "events", 40),
    "several events a day": (events(50_000), "events", 40),
    "events with an outage": (outside_outage(events(4000)), "events", 30),
    "events of unknown size": (events(4000).mask(np.arange(4000) % 4 == 0), "events", 30),
    "years": (RIVER.resample("YS").max(), "maxima", 40),
    "peaks of water years": (RIVER[RIVER.resample("YE-SEP").apply(pd.Series.idxmax)], "maxima", 41),
}


@pytest.mark.parametrize("name", RECORDS)
def test_the_years_observed(name):
    series, record, years = RECORDS[name]
    found = return_levels(series)
    assert (found.record, found.years) == (record, pytest.approx(years, rel=0.03))


def test_a_weekend_does_not_end_an_event():
    weekdays = RIVER[DAYS.day_of_week < 5]
    options = {"threshold": 12, "separation": 1}
    by_rows = return_levels(weekdays.to_numpy(), per_year=261, **options)
    assert return_levels(weekdays, **options).n_events == by_rows.n_events


def test_a_gap_ends_an_event_and_blanks_do_not_dilute_the_rate():
    values = np.ravel([RIVER[:400], np.full(400, np.nan)], order="F")
    found = return_levels(values, per_year=100, threshold=0, separation=1)
    assert (found.n_events, found.years) == (400, pytest.approx(4))


TABLE = RIVER.reset_index()
FILES = {
    "plain": TABLE.to_csv(index=False),
    "shuffled": TABLE.sample(frac=1, random_state=0).to_csv(index=False),
    "with row numbers": TABLE.to_csv(),
    "European": TABLE.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "American": TABLE.assign(flag="A").to_csv(index=False, date_format="%m/%d/%Y"),
    "compact": TABLE.to_csv(index=False, date_format="%Y%m%d"),
    "overlapping": pd.concat([TABLE, TABLE[:400]]).to_csv(index=False),
    "with a total": TABLE.to_csv(index=False) + f"Total,{RIVER.sum():.2f}\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_as_people_save_it(name):
    assert return_levels(FILES[name].encode()).return_levels == CLEAN.return_levels


def test_other_ways_to_give_the_time():
    decimal_years = 1981 + np.arange(len(DAYS)) / 365.25
    for table, options in [
        ({"year": decimal_years, "flow": RIVER}, {}),
        ({"t": np.arange(len(DAYS))[::-1], "flow": RIVER[::-1]}, {"time": "t", "per_year": 365.25}),
        ({"year": DAYS.year, "flow": RIVER}, {"per_year": 365.25, "target": "flow"}),
        (RIVER.to_period(), {}),
        (RIVER, {"per_year": 365.25}),
    ]:
        found = return_levels(table, **options)
        assert found.return_levels == pytest.approx(CLEAN.return_levels, rel=0.001)


def test_per_year_overrides_the_dates_and_says_so():
    found = return_levels(RIVER[DAYS.month < 7], per_year=365)
    assert found.years == pytest.approx(19.9, abs=0.1)
    assert "the dates give 39.5" in found.warnings[-1]


def test_losses_by_year_or_by_size():
    losses = events(600)
    by_year = return_levels({"year": losses.index.year, "loss": losses})
    by_size = return_levels(losses.sort_values().to_numpy(), per_year=15)
    assert (by_year.record, by_size.separation) == ("events", 0)
    assert by_year.return_levels == pytest.approx(by_size.return_levels, rel=1e-4)
    assert "trend" not in by_size.verdict


def test_maxima_leave_out_a_year_that_was_partly_observed():
    found = return_levels(RIVER[200:], maxima=True)
    expected = return_levels(RIVER["1982":].resample("YS").max())
    assert (found.n_events, found.return_levels) == (39, expected.return_levels)
    assert return_levels(RECORDS["summers"][0], maxima=True).n_events == 40


@pytest.mark.parametrize(
    "series", [pd.concat([RIVER, RIVER[5000:] * 2]), at(HOURS.floor("D")), at(DAYS[[0] * 50])]
)
def test_several_series_or_times_without_their_hours_are_refused(series):
    with pytest.raises(InvalidInputError, match="several series"):
        return_levels(series)


def test_a_date_in_three_columns():
    parts = {"Year": DAYS.year, "Month": DAYS.month, "Day": DAYS.day, "flow": RIVER}
    table = pd.DataFrame(parts).reset_index(drop=True)[CHANCE > 0.1]
    assert return_levels(table).return_levels == return_levels(RIVER[CHANCE > 0.1]).return_levels
    with pytest.raises(InvalidInputError, match="join"):
        return_levels(table[["Year", "flow"]][:2000])


def test_an_index_of_any_kind_of_time():
    for index in (DAYS.date, DAYS.strftime("%Y-%m-%d").rename(None)):
        assert return_levels(RIVER.set_axis(index)).return_levels == CLEAN.return_levels
    maxima = RIVER.groupby(DAYS.year).max()
    for series in (maxima, maxima.rename_axis(None), RIVER.resample("YS").max().to_period()):
        assert return_levels(series).years == 40


def test_irregular_readings_of_a_gauge_are_a_series():
    jitter = pd.to_timedelta(CHANCE * 22, "h").round("s")
    found = return_levels(RIVER.set_axis(DAYS + jitter)[CHANCE[::-1] > 0.3])
    assert (found.record, found.years) == ("series", pytest.approx(40, abs=0.1))
    assert found.return_levels[0] == pytest.approx(CLEAN.return_levels[0], rel=0.15)
    assert found.separation > 0


def test_growing_losses_are_still_events():
    losses = events(4000).sort_index() * np.geomspace(1, 100, 4000)
    assert return_levels(losses).record == "events"


def test_a_long_lull_does_not_lengthen_the_separation():
    assert return_levels(RIVER.mask(OUTAGE, 0)).separation <= 2 * CLEAN.separation


def test_peaks_with_many_years_missing_are_maxima():
    peaks = RIVER[RIVER.groupby(DAYS.year).idxmax()]
    found = return_levels(peaks[peaks.index.year % 3 > 0])
    assert (found.record, found.years) == ("maxima", 27)


def test_simulated_years_of_losses():
    years = np.random.default_rng(0).integers(1, 10_001, 30_000)
    table = {"year": years, "loss": np.random.default_rng(1).exponential(size=len(years))}
    found = return_levels(table, time="year")
    assert found.years == pytest.approx(10_000, rel=0.001)
    assert found.return_levels[-1] == pytest.approx(np.log(300), rel=0.03)


def stations(*parts):
    return pd.concat([part.to_frame("flow").assign(site="abc"[k]) for k, part in enumerate(parts)])


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (events(30), {"maxima": True}, "have no maximum"),
        (RIVER[CHANCE > 0.5].reindex(DAYS), {"maxima": True}, "has 0 years"),
        (stations(*(s[s.groupby(DAYS.year).idxmax()] for s in (RIVER, at(DAYS)))), {}, "'site'"),
        (stations(RIVER, RIVER.shift(9, "h")), {}, "'site'"),
        ({"year_built": events(99).index.year, "loss": events(99)}, {"target": "loss"}, "no dates"),
    ],
)
def test_what_would_be_misread_is_refused(table, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        return_levels(table, **options)
