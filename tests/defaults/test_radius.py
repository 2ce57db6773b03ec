"""The radius measures sizes, each on the side where it has a tail."""

import numpy as np
import pandas as pd
import pytest

from tailwise import TailClassifier, TailDetector
from tailwise.core.sides import choose_side
from tests.serving import QUICK
from tests.tables.helpers import fit_column

N = 1000
COLUMNS = {
    "amount": (lambda r: r.pareto(1.5, N), "upper"),
    "whole_amount": (lambda r: (1e6 * r.pareto(1.5, N)).round(), "upper"),
    "mostly_zero": (lambda r: r.pareto(2, N) * (r.random(N) < 0.1), "upper"),
    "age": (lambda r: r.normal(45, 10, N).round(), "upper"),
    "claims": (lambda r: r.poisson(0.4, N), "upper"),
    "weeks": (lambda r: r.geometric(0.2, N), "upper"),
    "standardised": (lambda r: r.lognormal(0, 1, N) - 1.6, "upper"),
    "with_code": (lambda r: np.where(r.random(N) < 0.1, -999, r.lognormal(size=N)), "upper"),
    "minutes": (lambda r: r.normal(95, 18, N) * r.choice([0.1, 1], N, p=[0.15, 0.85]), "upper"),
    "return": (lambda r: r.standard_t(3, N) / 100, "both"),
    "ratio": (lambda r: 1 + r.standard_t(2, N) / 100, "both"),
    "debit": (lambda r: -r.pareto(2, N), "lower"),
    "uptime": (lambda r: 100 - r.pareto(3, N), "lower"),
    "month": (lambda r: r.integers(4, 12, N), "none"),
    "sale_month": (lambda r: np.append(r.integers(1, 13, N), 99), "none"),
    "year": (lambda r: np.append(r.integers(1880, 2020, N), 0), "none"),
    "period": (lambda r: 100 * r.integers(2015, 2024, N) + r.integers(1, 13, N), "none"),
    "calls_per_day": (lambda r: r.poisson(100, N), "upper"),
    "total_day_calls": (lambda r: r.poisson(100, N), "upper"),
    "m": (lambda r: r.integers(1, 13, N), "none"),
    "h": (lambda r: r.integers(0, 24, N), "none"),
    "day_of_year": (lambda r: r.integers(90, 300, N), "none"),
    "built": (lambda r: r.integers(1950, 2020, N), "none"),
    "region": (lambda r: r.integers(1, 23, N), "none"),
    "grade": (lambda r: r.choice([10, 20, 30], N, p=[0.7, 0.2, 0.1]), "none"),
    "pol": (lambda r: r.choice(10**7, N, replace=False), "none"),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_columns_values_give_its_side(name):
    draw, side = COLUMNS[name]
    found = [choose_side(name, 1.0 * draw(np.random.default_rng(seed))) for seed in range(20)]
    assert found == [side] * 20


def serials(seed=0):
    return np.sort(np.random.default_rng(seed).choice(10**6, 300, replace=False))


@pytest.mark.parametrize("name", ["IDpol", "CASENUM", "PolicyNr", "custid", "claim_ref", "pol"])
def test_ids_are_left_out(name):
    for values in serials(), serials()[::-1]:
        assert fit_column(values, name).schema.columns == ["z"]


@pytest.mark.parametrize("name", ["paid", "humid", "num", "casino", "account"])
def test_amounts_stay_whatever_their_name(name):
    random = np.random.default_rng(0)
    for values in (1e7 * random.pareto(2, 300)).round(), random.poisson(30, 300):
        for order in values, np.sort(values):
            assert fit_column(order, name).schema.feature_tails[0] == "upper"


@pytest.mark.parametrize("name", ["price_index", "humid", "pct_latino", "ideology", "grid"])
def test_measurements_that_are_spread_flat_stay_too(name):
    values = np.random.default_rng(0).integers(90, 200, 1000)
    for order in values, np.sort(values):
        assert fit_column(order, name).schema.columns == [name, "z"]


def market(n=600):
    random = np.random.default_rng(0)
    change = (random.standard_t(4, n) / 100).clip(-0.08, 0.08)
    table = {"change": change, "month": random.integers(1, 13, n), "volume": random.pareto(2, n)}
    return pd.DataFrame(table).assign(y=abs(change) * random.lognormal(0, 0.5, n) > 0.015)


ROWS = pd.DataFrame({"change": [-0.2, 0.2, 0, 0], "month": [6, 6, 12, 1], "volume": 0.4})
SIDES = {"change": "both", "month": "none", "volume": "upper"}


def test_a_crash_is_extreme_and_december_is_not(server, name, few_trees):
    card = server.api.fit(market(), target="y", model=name)
    found = server.api.predict(ROWS, model=name)
    assert card.options["tails"] == card.inferred["tails"] == SIDES
    assert found.region == ["extreme", "extreme", "bulk", "bulk"]
    assert found.radius[2] == found.radius[3]
    model = TailClassifier().fit(market().drop(columns="y"), market().y)
    assert model.inferred_["tails"] == SIDES
    np.testing.assert_allclose(model.radius(ROWS), found.radius)
    assert TailDetector().fit(market()[[*SIDES]]).inferred_["tails"] == SIDES | {"volume": "both"}


def test_like_keeps_the_sides_and_options_override_them(server, name):
    def sides(table, **options):
        version = server.api.fit(table, model=name, **options).version
        return {c.name: c.tail for c in server.api.models.columns(name, version).columns}

    table, upper = market(200), dict.fromkeys(SIDES, "upper")
    assert sides(table, target="y", tails={"volume": "both"}) == SIDES | {"volume": "both"}
    assert sides(table.abs(), like=1) == SIDES | {"volume": "both"}
    assert sides(table, like=1, tails={"month": "upper"}) == SIDES | {"month": "upper"}
    assert sides(table, like=1, tails="upper") == upper
    fewer = sides(table.drop(columns="change"), like=1, categorical=["month"])
    assert fewer == {"month": "none", "volume": "both"}
    assert sides(table, like=1, **QUICK) == upper | {"volume": "both"}  # the paper's algorithm
    assert len(TailClassifier(**QUICK).fit(table[[*SIDES]], table.y).tail_columns_) == 3
