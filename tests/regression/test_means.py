"""Means, layers and shortfalls: against closed forms, against each other, and in total."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

from tailwise import InvalidInputError, NoticeWarning, TailRegressor, evaluate, load
from tailwise.core.laws import HUGE
from tailwise.core.quantiles import PROBABILITIES
from tailwise.fitting import Sample
from tailwise.tasks.regression._balance import _balance
from tailwise.tasks.regression._distributions import Distributions
from tailwise.tasks.regression._scale import Scale
from tests.regression.tables import claims, columns, draw
from tests.shared_data import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("ignore::tailwise.NoticeWarning")

STORED = Path(__file__).parents[1] / "fixtures" / "format-1" / "regression"
AT_ZERO = {"unit": 0.3, "lowest": 0, "point_mass": 0}
KINDS = {
    "amounts": (Scale(unit=0.3, lowest=0.1), stats.pareto(2.5)),
    "capped": (Scale(unit=0.3, lowest=0.1, highest=6), stats.pareto(1.5)),
    "signed": (Scale(unit=0.3), stats.t(4, 0.5)),
    "zeros": (Scale(**AT_ZERO), stats.lognorm(1, -2)),
    "counts": (Scale(**AT_ZERO, whole=True), stats.expon(-1.5)),
    "large counts": (Scale(unit=9, lowest=1, whole=True), stats.pareto(3, 0, 90)),
    "signed counts": (Scale(unit=0.3, whole=True), stats.t(4, 1, 2)),
}


def of_law(scale, law, *further):
    return Distributions.of(
        scale, np.append(scale.transform(law.ppf(PROBABILITIES)), further)[None]
    )


@pytest.mark.parametrize("index", [1.1, 1.5, 3])
def test_a_pareto_law_has_its_closed_forms(index):
    rows, mean = of_law(Scale(unit=0.25, lowest=0.1), stats.pareto(index)), index / (index - 1)
    assert_allclose(rows.mean(), mean, rtol=2e-3)
    assert_allclose(
        rows.layers([(3, 7)]), (3 ** (1 - index) - 10 ** (1 - index)) / (index - 1), 2e-3
    )
    assert_allclose(rows.shortfalls([0.99]), mean * 100 ** (1 / index), rtol=2e-3)


def test_a_normal_law_has_its_shortfall_on_each_side():
    beyond = stats.norm.pdf(stats.norm.ppf(0.975)) / 0.025
    found = of_law(Scale(unit=2), stats.norm(1, 2)).shortfalls([0.025, 0.975])
    assert_allclose(found, [[1 - 2 * beyond, 1 + 2 * beyond]], rtol=0.01)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from(list(KINDS)),
    st.sampled_from([None, 0.0, 0.02, 0.5, 1.0, 1.8]),
    st.sampled_from([HUGE, 4.0, 150.0]),
    st.floats(-5, 200),
    st.floats(0.1, 300),
)
def test_every_answer_is_an_integral_of_the_quantiles(kind, multiple, limit, low, width):
    rows = of_law(*KINDS[kind], *([] if multiple is None else [limit, 0, multiple, HUGE]))
    p = special.expit(np.linspace(-25, 25, 100_001))
    values, shares = rows.quantiles(p)[0], p * (1 - p) * 5e-4
    close = {"rtol": 2e-3, "atol": 2e-4}
    assert_allclose(rows.mean(), values @ shares, **close)
    assert_allclose(rows.layers([(low, width)]), (values - low).clip(0, width) @ shares, **close)
    assert_allclose(rows.exceedance([low]), (values > low) @ shares, **close)
    beyond = [np.average(values, weights=shares * side) for side in (p < 0.1, p > 0.95)]
    assert_allclose(rows.shortfalls([0.1, 0.95])[0], beyond, **close)
    if multiple is not None and limit == HUGE:
        assert_allclose(rows.mean(), multiple * of_law(*KINDS[kind]).mean(), rtol=1e-7)


@pytest.mark.parametrize("target", ["amounts", "claims", "counts"])
def test_layers_add_up_on_stored_versions(target):
    model = load(STORED / f"{target}.tailwise")
    X = columns(50, d=len(model.card["columns"]))
    first, second, both, rest = model.predict_layers(
        X, [(0, 1.5), (1.5, 40), (0, 41.5), (41.5, 1e300)]
    ).T
    assert_allclose(first + second, both, rtol=1e-12)
    below = 1e5 - model.predict_layers(X, [(-1e5, 1e5)])[:, 0]  # the amounts can be negative
    assert_allclose(both + rest - below, model.predict_mean(X), rtol=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_tail_with_no_mean_gives_nan_but_its_layers_answer(sign):
    X, strata = columns(2000), (np.random.default_rng(0).permutation(2000) + 0.5) / 2000
    model = TailRegressor().fit(X, sign * X[:, 0] * stats.pareto(0.75).ppf(strata))
    with pytest.warns(NoticeWarning, match="has no mean"):
        assert np.isnan(model.predict_mean(X)).all()
    far, near = model.predict_shortfall(X, [0.01, 0.99][::-sign]).T
    assert np.isnan(far).all()
    assert np.isfinite(near).all()
    row = np.full((1, 3), 1.3)
    cost = model.predict_layers(row, [(10, 90) if sign > 0 else (-100, 90)])
    truth = 1.3**0.75 * (100**0.25 - 10**0.25) / 0.25
    assert_allclose(cost if sign > 0 else 90 - cost, truth, rtol=0.35)
    assert model.evidence_["balance"] is None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("law", [stats.lognorm(2), stats.pareto(1.4), stats.nbinom(0.2, 0.1)])
def test_the_means_add_up_to_the_training_total(law, seed):
    X = columns(1500, seed)
    y = (1 + (X[:, 0] > 1.3)) * law.rvs(1500, random_state=seed)
    assert TailRegressor().fit(X, y).predict_mean(X).sum() == pytest.approx(y.sum(), rel=0.05)


@needs_data
@pytest.mark.parametrize("exposure", [None, "exposure"])
def test_a_real_portfolio_whose_claims_look_very_heavy_balances(exposure):
    X = pd.read_csv(DATA / "claims" / "belgian_motor.csv.gz", nrows=20_000).drop(columns="claims")
    y = X.pop("cost")
    found = TailRegressor(exposure=exposure).fit(X, y).predict_mean(X)
    assert found.sum() == pytest.approx(y.sum(), rel=0.05)


def test_a_mistyped_target_does_not_move_the_means():
    X, y = draw(1500)
    clean = TailRegressor().fit(X, y).predict_mean(X).sum()
    y[7] *= 1e6
    assert TailRegressor().fit(X, y).predict_mean(X).sum() == pytest.approx(clean, rel=0.03)


def test_shortfalls_are_near_the_truth(full_size):
    (X, y), rows = draw(4000), columns(300, seed=1)
    unit = [stats.lognorm(0.5).expect(lb=np.exp(0.5 * z), conditional=True) for z in (1.96, 2.326)]
    found = TailRegressor().fit(X, y).predict_shortfall(rows, [0.975, 0.99])
    assert np.median(abs(found / np.outer(rows[:, 0], unit) - 1)) < 0.06


def test_the_tails_shape_follows_a_segment_and_nothing_else():
    X, random = columns(20_000), np.random.default_rng(0)
    X[:, 1] = random.random(len(X)) < 0.4
    laws = stats.genpareto(np.where(X[:, 1], 0.6, 0.15))
    model = TailRegressor().fit(X, laws.rvs(random_state=random))
    ratios = model.predict_quantiles(X, 0.999)[:, 0] / laws.ppf(0.999)
    assert_allclose([np.median(ratios[X[:, 1] == each]) for each in (0, 1)], 1, atol=0.3)
    assert np.flatnonzero(model._model.predictor.adjustment.upper.shape.coef).tolist() == [1]


def test_the_evidence_has_the_totals_that_pandas_gives():
    (X, y, _), (rows, truth, _) = claims(3000), claims(4000, seed=1)
    model = TailRegressor(layers=[(200, 800)]).fit(X, y)
    assert [each["layer"] for each in model.evidence_["layer_balances"]] == [[200, 800]]
    assert model.evidence_["balance"]["actual"] == pytest.approx(y.sum())
    found = evaluate(model, rows, truth, layers=[(200, 800)])
    costs = (truth - 200).clip(0, 800), model.predict_layers(rows, [(200, 800)])[:, 0]
    pairs = (
        (found["balance"], (truth, model.predict_mean(rows))),
        (found["layer_balances"][0], costs),
    )
    for balance, (actual, expected) in pairs:
        frame = pd.DataFrame({"actual": actual, "expected": expected})
        tenths = frame.groupby(pd.qcut(expected, 10)).sum()
        assert_allclose(pd.DataFrame(balance["tenths"])[[*frame]], tenths)
        assert balance["ratio"] == pytest.approx(actual.sum() / expected.sum())
        assert (
            0.5
            < balance["ratio_interval"][0]
            < balance["ratio"]
            < balance["ratio_interval"][1]
            < 1.5
        )
    inflated = evaluate(model, rows, 2 * truth)["findings"]
    assert {each["topic"]: each["outcome"] for each in inflated}["balance"] == "fails"


def test_the_interval_of_a_heavy_total_covers():
    random, sample, expected = np.random.default_rng(0), Sample.of(1000), np.full(1000, 0.1 * 2)
    draws = (random.random((200, 1000)) < 0.1) * (1 + random.pareto(2, (200, 1000)))
    low, high = np.transpose([_balance(y, expected, sample, None)["ratio_interval"] for y in draws])
    assert 0.92 < np.mean((low < 1) & (high > 1)) < 1


@pytest.mark.parametrize(
    ("layers", "cause"), [([(5, 0)], "width"), ([(5, np.nan)], "finite"), ([1, 2, 3], "attachment")]
)
def test_a_bad_layer_is_refused(layers, cause):
    model = load(STORED / "amounts.tailwise")
    with warnings.catch_warnings(action="ignore"), pytest.raises(InvalidInputError, match=cause):
        model.predict_layers(columns(1, d=len(model.card["columns"])), layers)


@pytest.mark.parametrize("xi", [0.8, 1.5])
def test_a_heavy_segment_leaves_a_light_one_alone(xi):
    random, light = np.random.default_rng(2), np.arange(4000) % 5 > 0
    X = np.column_stack([light, random.normal(size=4000)])
    y = np.where(light, random.gamma(2, 5000, 4000), 2e4 * (random.random(4000) ** -xi - 1))
    model = TailRegressor().fit(X, y)
    means = model.predict_mean(X)
    assert means[light].mean() == pytest.approx(10_000, rel=0.08)
    assert_allclose(
        (y[:, None] > model.predict_quantiles(X, [0.5, 0.9]))[light].mean(0), [0.5, 0.1], 0.15
    )
    assert np.isnan(means[~light]).mean() == (xi > 1)
