"""Means that are proportional to an exposure, and means that a base model gives."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from xgboost import XGBRegressor

from tailwise import InvalidInputError, TailRegressor, load, save
from tests.regression.tables import columns

pytestmark = pytest.mark.filterwarnings("ignore::tailwise.NoticeWarning")

YEARS = np.array([1 / 365, 0.1, 1, 3])


def portfolio(n=5000, seed=0, rate=0.3):
    """Rows, their Poisson counts and costs, and their rates. Fleets have longer exposures."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"power": 1 + random.pareto(4, n), "fleet": random.random(n) < 0.3})
    X["years"] = random.uniform(0.01, 1, n) + X["fleet"]
    rates = rate * X["power"].to_numpy()
    counts = random.poisson(rates * X["years"])
    return X, {"counts": counts, "cost": random.gamma(2 * counts, 500)}, rates


@pytest.mark.parametrize(("target", "size"), [("counts", 1), ("cost", 1000)])
@pytest.mark.parametrize("rate", [0.3, 30])
def test_the_mean_is_the_rate_times_the_exposure(target, size, rate):
    X, targets, rates = portfolio(rate=rate)
    model = TailRegressor(exposure="years").fit(X, targets[target])
    means = model.predict_mean(X)
    assert means.sum() == pytest.approx(targets[target].sum(), rel=0.005)
    assert np.median(abs(means / (size * rates * X["years"]) - 1)) < 0.08
    for power in (1.3, np.nan):
        rows = pd.DataFrame({"power": power, "fleet": False, "years": [0, *YEARS]})
        found = model.predict_mean(rows)
        assert_allclose(found, rows["years"] * found[3], rtol=1e-7)
    if rate < 1:
        rows = rows.assign(power=1.3)
        chances = -np.expm1(-1.3 * rate * rows["years"])
        assert_allclose(model.predict_exceedance(rows, 0)[:, 0], chances, rtol=0.3)
    if target == "counts" and rate < 1:
        assert not (model.predict_quantiles(X) % 1).any()


def test_exposure_and_limit_together_balance():
    X, targets, _ = portfolio()
    X["cover"] = np.random.default_rng(0).choice([1500, 4000], len(X))
    y = np.minimum(targets["cost"], X["cover"])
    model = TailRegressor(exposure="years").fit(X, y)
    assert model.predict_mean(X).sum() == pytest.approx(y.sum(), rel=0.01)
    uncut = model.predict_mean(X.assign(cover=np.nan)).sum()
    assert uncut == pytest.approx(targets["cost"].sum(), rel=0.08)


def test_each_of_many_categories_gets_its_own_rate():
    random = np.random.default_rng(0)
    area, (size, rate) = (
        random.integers(0, 200, 6000),
        random.lognormal(0, [[1.5], [0.6]], (2, 200)),
    )
    X = pd.DataFrame(
        {"area": [f"a{i}" for i in area], "years": size[area] * random.uniform(0.5, 1.5, 6000)}
    )
    y = random.poisson(rate[area] * X["years"])
    actual, expected = (
        np.bincount(area, v) for v in (y, TailRegressor(exposure="years").fit(X, y).predict_mean(X))
    )
    assert_allclose(expected[actual > 200], actual[actual > 200], rtol=0.25)


def test_a_claim_with_no_exposure_gets_a_notice():
    X, targets, _ = portfolio(600)
    X.loc[row := targets["counts"].argmax(), "years"] = 0
    [found] = [
        n
        for n in TailRegressor(exposure="years").fit(X, targets["cost"]).notices_
        if n["code"] == "no_exposure"
    ]
    assert "in 1 row" in found["text"]
    assert str(row) in found["text"] or str(row + 1) in found["text"]


@pytest.mark.parametrize("bad", [-0.5, None])
def test_a_negative_or_missing_exposure_is_refused_everywhere(server, name, bad):
    X, targets, _ = portfolio(300)
    table, options = X.assign(cost=targets["cost"]), {"target": "cost", "task": "regression"}
    server.api.fit(table, model=name, exposure="years", features=["power"], **options)
    with pytest.raises(InvalidInputError, match=r"'years'.* not an exposure"):
        server.api.predict([{"power": 1, "years": 1}, {"power": 1, "years": bad}], model=name)
    table.loc[5, "years"] = bad
    with pytest.raises(InvalidInputError, match="not an exposure"):
        server.api.fit(table, model=name, like=1)
    with pytest.raises(InvalidInputError, match="not an exposure"):
        server.api.evaluate(table, model=name)


def test_refusals():
    X, targets, _ = portfolio(200)
    y = targets["cost"]
    quantile = LGBMRegressor(objective="quantile", n_estimators=2, verbose=-1).fit(X, y)
    for options, target, cause in (
        ({"exposure": "days"}, y, "'days'"),
        ({"exposure": "years"}, y - y.mean(), "not mostly positive"),
        ({"exposure": "years", "monotone": {"power": 1}}, y, "only one of the two"),
        (
            {
                "exposure": "years",
                "base_model": clone(quantile).set_params(objective="l2").fit(X, y),
            },
            y,
            "as an input",
        ),
        ({"base_model": quantile}, y, "'quantile'"),
        ({"base_model": LinearRegression().fit(X, y)}, y, "LinearRegression"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            TailRegressor(**options).fit(X, target)


BASES = [
    *(LGBMRegressor(objective=each, verbose=-1) for each in ("l2", "poisson", "gamma", "tweedie")),
    *(XGBRegressor(objective=each, max_depth=3) for each in ("reg:squarederror", "reg:tweedie")),
]


@pytest.mark.parametrize("base", BASES, ids=lambda base: base.objective)
def test_bulk_rows_have_the_base_models_mean_and_quantiles_that_hold(base, tmp_path):
    X = columns(9000)
    y = np.random.default_rng(0).gamma(2, X[:, 0] * X[:, 1])
    base = clone(base).set_params(n_estimators=30, n_jobs=1).fit(X[:4000], y[:4000])
    model = clone(TailRegressor(base_model=base)).fit(X[4000:6000], y[4000:6000])
    rows, truth = X[6000:], y[6000:]
    bulk, means = model.region(rows) == "bulk", model.predict_mean(rows)
    assert_allclose(means[bulk], base.predict(rows[bulk]), rtol=1e-6)
    exceeded = (truth[:, None] > model.predict_quantiles(rows)).mean(axis=0)
    assert_allclose(exceeded, [0.5, 0.1, 0.01], rtol=0.2, atol=0.006)
    record = np.array([[300, 1.3, 1.3]])
    assert model.predict_mean(record) > 1.5 * base.predict(record)
    save(model, tmp_path / "model")
    assert_allclose(load(tmp_path / "model").predict_mean(rows), means, rtol=1e-6)


def test_a_base_model_of_claim_rates_over_http_with_like(server, name):
    (X, targets, _), (rows, later, _) = portfolio(), portfolio(1500, seed=1)
    base = LGBMRegressor(objective="poisson", n_estimators=20, n_jobs=1, verbose=-1)
    base.fit(X[["power"]], targets["counts"] / X["years"], sample_weight=X["years"])
    table, options = rows.assign(claims=later["counts"]), {"task": "regression", "model": name}
    card = server.api.fit(table, target="claims", exposure="years", base_model=base, **options)
    assert card.options["base_model"] == "LightGBM"
    server.api.fit(table[:900], like=1, model=name)
    found = server.api.predict(X[:300], model=name, version=2, mean=True).to_frame()
    bulk = X[:300][found["region"] == "bulk"]
    assert_allclose(found["mean"][bulk.index], base.predict(bulk[["power"]]) * bulk["years"], 1e-6)
