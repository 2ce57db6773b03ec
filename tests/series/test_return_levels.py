"""The numbers and the verdict of return levels."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from pyextremes import EVA
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.stats import chi2, genextreme, genpareto, norm, poisson

from tailwise import InvalidInputError, return_levels
from tests.shared_data import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("error")

DAYS = pd.date_range("1981-01-01", "2020-12-31")
SEASON = np.sin(2 * np.pi * np.arange(len(DAYS)) / 365.25)


def daily(seed=0, shape=0.2):
    return pd.Series(genpareto.rvs(shape, size=len(DAYS), random_state=seed), DAYS)


def outcomes(found):
    return {each["topic"]: each["outcome"] for each in found.findings}


def codes(found):
    return {each["code"] for each in found.notices}


@needs_data
@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        (
            "return_levels/england_daily_rain.csv.gz",
            {"per_year": 365, "threshold": 30},
            [152, 7.44, 0.184, 106.3, 80.9, 185.0],
        ),
        (
            "series/fort_collins_rain.csv.gz",
            {"threshold": 0.395},
            [1061, 0.322, 0.212, 5.53, 4.42, 7.35],
        ),
    ],
)
def test_the_reference_fits_of_peaks(name, options, expected):
    found = return_levels(DATA / name, **options, separation=0, periods=100)
    fitted = [found.n_events, found.scale, found.shape, *found.return_levels]
    assert fitted + found.return_level_intervals[0] == pytest.approx(expected, rel=0.003)


@needs_data
@pytest.mark.parametrize(
    ("name", "expected", "shape"),
    [
        ("port_pirie_sea_level", [3.875, 0.198, 4.688], -0.050),
        ("potomac_peak_flow", [87_500, 42_500, 400_500], 0.191),
    ],
)
@pytest.mark.parametrize("options", [{}, {"maxima": True}, {"maxima": True, "time": ""}])
def test_the_reference_fits_of_maxima(name, expected, shape, options):
    path = DATA / "return_levels" / f"{name}.csv"
    found = return_levels(path, name.rpartition("_")[2], **options)
    fitted = [found.location, found.scale, found.return_levels[-1]]
    assert fitted == pytest.approx(expected, rel=0.001)
    assert found.shape == pytest.approx(shape, abs=0.001)
    assert found.period_definition == "annual_probability"


@needs_data
@pytest.mark.parametrize("options", [{}, {"threshold": 3000, "separation": 7}])
def test_the_danube_agrees_with_pyextremes(options):
    table = pd.read_csv(DATA / "series" / "danube_flow.csv.gz", index_col=0, parse_dates=True)
    found, peer = return_levels(table, "gauge_1", **options), EVA(table.gauge_1.astype(float))
    peer.get_extremes("POT", threshold=found.threshold, r=f"{found.separation}D")
    peer.fit_model(distribution="genpareto")
    assert found.n_events == len(peer.extremes)
    assert found.return_levels == pytest.approx(peer.get_return_value(found.periods)[0], rel=0.001)
    maxima = table.gauge_1.groupby(table.index.year).max()
    assert found.return_levels[0] == pytest.approx(maxima.quantile(np.exp(-1 / 2)), rel=0.04)


def deviance(negative_likelihood, start, best):
    options = {"xatol": 1e-7, "fatol": 1e-9}
    return 2 * (
        minimize(negative_likelihood, start, method="Nelder-Mead", options=options).fun - best
    )


@pytest.mark.parametrize("shape", [-0.3, 0, 0.5])
def test_peaks_agree_with_a_profile_of_scipys_likelihood(shape):
    values = daily(shape=shape)
    u = values.quantile(0.99)
    found = return_levels(values, threshold=u, separation=0, periods=50)
    excesses, years = values[values > u].to_numpy() - u, found.years

    def cost(xi, scale, rate):
        return genpareto.nnlf((xi, 0, scale), excesses) - poisson.logpmf(
            len(excesses), rate * years
        )

    xi, _, scale = genpareto.fit(excesses, floc=0)
    assert [found.shape, found.scale] == pytest.approx([xi, scale], abs=0.002, rel=0.001)
    best = cost(found.shape, found.scale, rate := len(excesses) / years)
    for end in found.return_level_intervals[0]:

        def at_end(p, end=end):
            return cost(p[0], (end - u) / genpareto.isf(1 / (50 * p[1]), p[0]), p[1])

        assert deviance(at_end, [xi + 0.1, rate], best) == pytest.approx(
            chi2.ppf(0.95, 1), abs=0.05
        )


@pytest.mark.parametrize("shape", [-0.2, 0, 0.3])
def test_maxima_agree_with_a_profile_of_scipys_likelihood(shape):
    maxima = genextreme.rvs(-shape, 10, 2, size=80, random_state=1)
    found = return_levels(maxima, maxima=True, periods=50)
    law = -found.shape, found.location, found.scale
    assert law == pytest.approx(genextreme.fit(maxima, -shape, loc=10, scale=2), abs=0.002)
    assert found.return_levels[0] == pytest.approx(genextreme.isf(1 / 50, *law))
    for end in found.return_level_intervals[0]:

        def at_end(p, end=end):
            return genextreme.nnlf(
                (p[0], end - genextreme.isf(1 / 50, p[0], 0, p[1]), p[1]), maxima
            )

        spent = deviance(at_end, [law[0] - 0.1, 2 * law[2]], genextreme.nnlf(law, maxima))
        assert spent == pytest.approx(chi2.ppf(0.95, 1), abs=0.05)


@pytest.mark.parametrize("options", [{"threshold": 5}, {}, {"maxima": True}])
def test_periods_are_the_inverse_of_levels(options):
    found = return_levels(daily(), periods=30, **options)
    (level,), ((low, high),) = found.return_levels, found.return_level_intervals
    back = return_levels(daily(), levels=[level, low, high], **options)
    _, (_, longest), (shortest, _) = back.return_period_intervals
    assert [back.return_periods[0], longest, shortest] == pytest.approx([30] * 3)


def test_stating_the_choices_gives_the_same_levels_and_a_narrower_interval():
    chosen = return_levels(daily())
    stated = return_levels(daily(), threshold=chosen.threshold, separation=chosen.separation)
    assert stated.return_levels == chosen.return_levels
    assert np.ptp(stated.return_level_intervals[-1]) < np.ptp(chosen.return_level_intervals[-1])
    (row,) = (r for r in chosen.diagnostics.by_threshold if r.threshold == chosen.threshold)
    assert row.return_level_interval == stated.return_level_intervals[-1]


@pytest.mark.parametrize("maxima", [False, True])
@pytest.mark.parametrize("scale", [1e-9, 1e12, -3])
def test_levels_follow_a_change_of_unit_or_side(scale, maxima):
    options = {"maxima": maxima, "levels": 30} | ({} if maxima else {"threshold": 5})
    plain = return_levels(daily(), **options)
    options |= {name: scale * (options[name] + 7) for name in options if name != "maxima"}
    moved = return_levels(scale * (daily() + 7), **options, tails="upper" if scale > 0 else "lower")
    for field in ("return_levels", "return_level_intervals"):
        expected = scale * (np.array(plain[field]) + 7)
        assert np.sort(moved[field]) == pytest.approx(np.sort(expected), rel=1e-4, abs=0)
    assert moved.return_periods == pytest.approx(plain.return_periods, rel=1e-4)


def test_a_flood_of_several_days_counts_once():
    once = daily().to_numpy()[:3650]
    lasting = return_levels(np.outer(once, [0.9, 1, 0.95, 0.9]).ravel(), per_year=365)
    assert lasting.separation > 0
    assert lasting.return_levels[0] == pytest.approx(genpareto.isf(4 / 730, 0.2), rel=0.1)


def test_separation_counts_the_steps_below_the_threshold():
    pattern = np.array([1, 1, 0, 1, 0, 0, 1, 0, 0, 0])
    values = np.tile(pattern, 30) * (1 + daily().to_numpy()[:300])
    counts = [
        return_levels(values, per_year=10, threshold=0.5, separation=k).n_events for k in range(4)
    ]
    assert counts == [120, 90, 60, 30]


def test_a_season_is_not_one_long_event():
    assert return_levels(daily() * (1 + 0.8 * SEASON)).separation <= 1


def test_the_threshold_rises_past_a_bulk_of_another_law():
    rng = np.random.default_rng(0)
    values = np.where(rng.random(len(DAYS)) < 0.02, 10 + daily(), 10 * rng.random(len(DAYS)) ** 4)
    found = return_levels(pd.Series(values, DAYS))
    assert (found.threshold > 9.7, outcomes(found)["fit"]) == (True, "good")


def test_the_threshold_falls_only_if_the_law_holds_far_below_it():
    assert return_levels(daily(), separation=0).n_events == pytest.approx(0.1 * len(DAYS), abs=2)
    normal = return_levels(norm.rvs(size=len(DAYS), random_state=0), per_year=365, separation=0)
    assert normal.n_events <= 0.051 * len(DAYS)


def test_the_interval_covers_the_truth_and_the_verdict_is_quiet():
    truth, covered, quiet = genpareto.isf(1 / 36525, 0.2), 0, 0
    for seed in range(30):
        found = return_levels(daily(seed).round(1))
        low, high = found.return_level_intervals[-1]
        covered += low < truth < high
        quiet += outcomes(found) == {"events": "series", "fit": "good", "trend": "none"}
    assert min(covered, quiet) >= 27


@pytest.mark.parametrize("maxima", [False, True])
def test_the_verdict_finds_a_trend(maxima):
    growth = np.linspace(1, 2.5, len(DAYS))
    river = pd.Series(lfilter([1], [1, -0.7], daily(shape=0.05)), DAYS)
    assert outcomes(return_levels(river * growth, maxima=maxima))["trend"] == "rising"
    assert outcomes(return_levels(river / growth, maxima=maxima))["trend"] == "falling"


def test_the_verdict_finds_a_long_period():
    assert outcomes(return_levels(daily(), periods=1000))["record_length"] == "short"


def test_the_verdict_finds_a_poor_fit():
    values = daily()
    assert outcomes(return_levels(values.clip(0, 12)))["fit"] == "poor"
    assert outcomes(return_levels(values + 8 * (values > 5), threshold=4))["fit"] == "poor"
    values.iloc[99] = 50_000
    found = return_levels(values)
    assert outcomes(found)["fit"] == "poor"
    assert "50000 in column 'value' of row 100" in found.warnings[-1]


def test_what_the_law_cannot_answer_is_null_with_a_reason():
    found = return_levels(daily(shape=-0.3), periods=[0.01, 10], levels=[0.1, 3, 50])
    assert [x is None for x in found.return_levels] == [True, False]
    assert [x is None for x in found.return_periods] == [True, False, True]
    assert {"short_periods", "mild_levels", "levels_out_of_reach"} <= codes(found)


@pytest.mark.parametrize(
    ("values", "options", "code"),
    [
        (daily() * 0 + 3, {}, "constant_target"),
        (daily().clip(0, 2), {"maxima": True}, "constant_target"),
        (daily()[:9], {}, "too_few_events"),
        (daily() * np.nan, {}, "too_few_events"),
        (daily()[:3000], {"maxima": True}, "too_few_events"),
        (daily(), {"threshold": 40}, "too_few_events"),
        (daily(), {"separation": 5000}, "too_few_events"),
        (1.0 * (daily() > 3), {}, "too_few_events"),
        (np.r_[np.zeros(8), daily()[:32]], {"maxima": True}, "no_fit"),
        (daily() * 1e304, {}, "bad_cell"),
        (daily().to_numpy(), {}, "missing_time"),
        (daily(), {"maxima": True, "threshold": 3}, "invalid_option"),
        (daily(), {"periods": 0}, "invalid_option"),
        (daily(), {"tails": "both"}, "invalid_option"),
        (daily().to_frame("a").assign(b=daily(1)), {}, "missing_labels"),
    ],
)
def test_clear_errors(values, options, code):
    with pytest.raises(InvalidInputError) as caught:
        return_levels(values, **options)
    assert caught.value.code == code


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(-1e100, 1e100) | st.integers(0, 9) | st.none(), min_size=12, max_size=80),
    st.sampled_from([{"maxima": True}, {"per_year": 3}, {"per_year": 2, "separation": 0}]),
)
def test_any_column_gets_ordered_levels_or_an_error(values, options):
    try:
        found = return_levels(values, **options, levels=[1, 100])
    except InvalidInputError:
        return
    json.dumps(found.to_dict(), allow_nan=False)
    levels = [level for level in found.return_levels if level is not None]
    assert levels == sorted(levels)


def test_the_route_and_the_sdk_agree_with_the_function(server):
    series = daily().rename("flow")
    expected = return_levels(series, levels=30)
    assert server.api.return_levels(series, levels=30) == expected
    text = series.rename_axis("day").to_csv()
    reply = server.http.post("/return-levels?target=flow&levels=30", content=text).json()
    assert reply["return_periods"] == expected.return_periods
    bare = server.api.return_levels(series.to_numpy(), per_year=365.25)
    assert bare.return_levels == pytest.approx(expected.return_levels, rel=1e-4)
    refused = server.http.post("/return-levels", json={"rows": [{"x": 1}] * 20, "per_year": 1})
    assert (refused.status_code, refused.json()["code"]) == (422, "constant_target")
