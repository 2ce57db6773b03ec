"""Forecasts against closed forms, and on series that shift."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.metrics import mean_pinball_loss

from tailwise import evaluate
from tests.series.tables import autoregressive, card, case, dated, fit, forecasts, river, sites
from tests.shared_data import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("ignore")
N = 3000


def loss(y, values, q):
    return mean_pinball_loss(y, values, alpha=q)


@pytest.mark.parametrize(("horizon", "aggregate"), [(1, "last"), (4, "last"), (4, "sum")])
def test_an_autoregression_is_forecast_nearly_as_well_as_by_its_own_law(horizon, aggregate):
    x, powers = autoregressive(2 * N, 0.8), 0.8 ** np.arange(horizon)
    effects = powers.cumsum() if aggregate == "sum" else powers
    table = dated(x + 3)
    y = table.y.rolling(horizon if aggregate == "sum" else 1).sum().shift(-horizon)[N:-horizon]
    mean = 0.8 * effects[-1] * x[N:-horizon] + 3 * (horizon if aggregate == "sum" else 1)
    found = forecasts(fit(table[:N], horizon=horizon, aggregate=aggregate), table, [0.5, 0.95])
    for values, q in zip(found[N:-horizon].T, [0.5, 0.95], strict=True):
        assert loss(y, values, q) < 1.08 * loss(y, norm.ppf(q, mean, np.hypot.reduce(effects)), q)


NOISE = np.random.default_rng(0).normal(size=2 * N)
SERIES = {
    "noise": NOISE,
    "walk": NOISE.cumsum(),
    "amounts": np.exp(0.5 * autoregressive(2 * N, 0.7)),
    "counts": np.random.default_rng(0).poisson(30 * np.exp(0.1 * autoregressive(2 * N, 0.9))) * 1.0,
}


@pytest.mark.parametrize("name", SERIES)
def test_a_series_that_shifts_stays_calibrated(name):
    values = SERIES[name]
    model = fit(dated(values[:N]))
    for factor, shift in [(1, 0), (20, 0), (1, 500) if values.min() < 0 else (3, 0), (0.05, 0)]:
        if name != "counts" or factor >= 1:
            y = np.append(values[:N], values[N:] * factor + shift)
            found = forecasts(model, dated(y), [0.1, 0.9, 0.99])[N + 200 : -1]
            low, high, top = (y[N + 201 :, None] > found).mean(axis=0)
            assert (0.84 < low < 0.94, 0.06 < high < 0.14, 0.003 < top < 0.02) == (True,) * 3


def test_recent_errors_mend_a_spread_that_the_features_miss():
    smooth = np.exp(0.01 * autoregressive(2 * N, 0.95).cumsum() % 1000 / 20)
    y = smooth * np.exp(0.004 * NOISE * (np.arange(2 * N) >= N))
    model, table = fit(dated(y[:N])), dated(y)

    def misses():
        low, high = forecasts(model, table, [0.05, 0.95])[N + 200 : -1].T
        return abs(np.mean((y[N + 201 :] > high) | (y[N + 201 :] < low)) - 0.1)

    calibrated, inner = misses(), model._model
    object.__setattr__(inner, "series", inner.series.model_copy(update={"window": 0}))
    assert calibrated < misses()


@pytest.mark.parametrize(
    ("freq", "pattern", "periods", "cycles"),
    [
        ("D", lambda t: 0 * t, [], []),
        ("D", lambda t: 4.0 * (t % 7 == 5), [7], ["week"]),
        ("D", lambda t: 2 * np.sin(2 * np.pi * t / 365.25), [], ["year"]),
        ("min", lambda t: 9.0 * (t % 17 == 0), [17], []),
        (
            "h",
            lambda t: 6.0 * (t % 24 == 9) + 9.0 * (t % 168 < 30) * (t % 3),
            [168],
            ["day", "week"],
        ),
    ],
)
def test_periods_and_cycles_are_found(freq, pattern, periods, cycles):
    signal = pattern(np.arange(2 * N))
    table = dated(signal + NOISE, freq)
    model = fit(table[:N])
    assert (card(model)["periods"][-1:], card(model)["cycles"]) == (periods, cycles)
    assert np.abs(forecasts(model, table, [0.5])[N:-1, 0] - signal[N + 1 :]).mean() < 0.6


def test_a_burst_that_stops_is_soon_not_forecast():
    t = np.arange(2 * N)
    y = 100 * np.exp(0.05 * NOISE) * np.where((t % 12 == 0) & (t < N), 15, 1)
    found = forecasts(fit(dated(y[:N], "5min")), dated(y, "5min"), [0.5, 0.9])
    assert found[N - 13, 0] > 1000
    assert found[N + 200 :].max() < 150


def test_another_column_is_an_input():
    table = river(2 * N)
    losses = [
        loss(table.y[N + 1 :], forecasts(fit(table[:N], ignore=names), table, [0.9])[N:-1], 0.9)
        for names in (None, ["rain"])
    ]
    assert losses[0] < 0.55 * losses[1]


def test_counts_stay_whole_and_amounts_above_zero():
    model, table = case("counts")
    found = forecasts(model, table, [0.001, 0.5, 0.99])
    assert_array_equal(found, found.round().clip(0))
    chance = model.predict_exceedance(table, [0, 0.5])
    assert_array_equal(chance[:, 0], chance[:, 1])
    assert chance[:, 0].mean() == pytest.approx((table.y.dropna() > 0).mean(), abs=0.04)
    assert forecasts(*case("amount"), [1e-6]).min() >= 0


def test_the_chance_of_a_flood_agrees_between_a_number_and_a_flag():
    table = river(2 * N)
    flags, y = table.assign(level=table.y, y=table.y > 50), table.y[N + 1 :] > 50
    by_number = fit(table[:N]).predict_exceedance(table, [50])[N:-1, 0]
    by_flag = forecasts(fit(flags[:N]), flags)[N:-1, 1]
    persistence = np.mean((flags.y[N:-1].to_numpy() != y).to_numpy())
    for chance in (by_number, by_flag):
        assert np.mean((chance - y) ** 2) < 0.45 * persistence


def test_means_and_shortfalls_are_in_the_targets_unit():
    model, table = case("signed")
    grid = forecasts(model, table, (np.arange(1000) + 0.5) / 1000)
    spread = grid.std(axis=1)
    assert_allclose((model.predict_mean(table) - grid.mean(axis=1)) / spread, 0, atol=0.01)
    shortfall = model.predict_shortfall(table, [0.9])[:, 0]
    assert_allclose((shortfall - grid[:, 900:].mean(axis=1)) / spread, 0, atol=0.03)


def test_each_series_is_judged_on_its_own_scale():
    table, same = sites(n=1500), sites((1, 1, 1), n=1500)
    early = table.time < "2003-06-01"
    model, alike = fit(table[early], series="site"), fit(same[early], series="site")
    shares = pd.Series(model.region(table) == "extreme").groupby(table.site).mean()
    assert shares.min() > shares.max() / 2
    ours, theirs = (evaluate(m, t[~early], t.y[~early]) for m, t in ((model, table), (alike, same)))
    assert ours["overall"]["pinball"] == pytest.approx(theirs["overall"]["pinball"], rel=0.05)
    assert (ours["backtest"]["n_series"], card(model)["inferred"]) == (3, {"time": "time"})

    new = river(1500, seed=9).assign(site="new", y=lambda t: t.y * 1e6)
    assert np.mean(new.y[1:] > forecasts(model, new, [0.9])[:-1, 0]) == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize(("n_series", "n_rows", "is_signed"), [(400, 6, False), (200, 12, True)])
def test_short_series_do_not_give_their_outcomes_away(n_series, n_rows, is_signed):
    random = np.random.default_rng(0)
    draws = random.normal(size=(n_series, n_rows + 3))
    values = (draws if is_signed else np.exp(0.3 * draws)) * random.lognormal(0, 2, (n_series, 1))
    table = pd.concat([dated(y, site=f"s{k}") for k, y in enumerate(values)], ignore_index=True)
    day = table.time.dt.day
    found = forecasts(fit(table[day <= n_rows], series="site"), table, [0.05, 0.95])
    y, (low, high) = table.y[day > n_rows], found[(day >= n_rows) & (day < n_rows + 3)].T
    assert min(np.mean(y < low), np.mean(y > high)) > 0.015
    assert max(np.mean(y < low), np.mean(y > high)) < 0.08


@pytest.mark.parametrize("typo", [1e9, 2000, -300])
@pytest.mark.parametrize("slope", [0, 5])
def test_a_typo_in_training_leaves_later_forecasts_alone(typo, slope):
    clean = dated(20 + autoregressive(1000, 0.8) + slope * np.arange(1000), x=NOISE[:1000])
    table = clean.assign(
        y=clean.y.mask(clean.index == 300, typo), x=clean.x.mask(clean.index == 99, 1e9)
    )
    model = fit(table[:600])
    ours, theirs = (
        forecasts(m, clean[700:], [0.01, 0.5, 0.99])[130:] for m in (model, fit(clean[:600]))
    )
    assert np.abs(ours - theirs).mean(axis=0).max() < 0.7
    assert any("in column 'x' of row 100" in text for text in model.warnings_)


@pytest.mark.parametrize("name", ["falling", "total", "growing"])
def test_a_positive_series_with_a_trend_stays_calibrated(name):
    t, noise = np.arange(1000), NOISE[:1000]
    y = {
        "falling": 1100 - t + noise,
        "total": np.random.default_rng(0).poisson(5, 1000).cumsum(),
        "growing": np.exp(t / 200 + 0.3 * np.sin(2 * np.pi * t / 12) + 0.03 * noise),
    }[name]
    low, high = forecasts(fit(dated(y[:600])), dated(y), [0.1, 0.9])[600:-1].T
    assert np.mean(y[601:] < low) == pytest.approx(0.1, abs=0.07)
    assert np.mean(y[601:] > high) == pytest.approx(0.1, abs=0.07)


@needs_data
@pytest.mark.parametrize("name", ["server_bytes_in", "sp500_loss", "cauquenes_flow"])
def test_real_series_beat_their_last_value_and_keep_their_quantiles(name):
    table = pd.read_csv(DATA / "series" / f"{name}.csv.gz")
    table = table.rename(columns={table.columns[-1]: "y"})
    later = table[len(table) // 2 :]
    found = evaluate(fit(table[: len(table) // 2]), later, later.y)["backtest"]
    assert found["skill_over_last_value"] > 0.25
    assert 0.002 < found["exceptions"][-1]["observed"] / found["n"] < 0.02
