"""The predictive distribution, against the laws that the data came from."""

import json

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from tailwise import TailRegressor
from tailwise.core.quantiles import PROBABILITIES
from tailwise.tasks.regression._residuals import residual_quantiles
from tailwise.tasks.regression._scale import Scale
from tests.regression.tables import LAWS, claims, columns, draw

GRID = np.r_[1e-3, np.linspace(0.01, 0.99, 50), 0.999, 0.9999]
WILD = np.array([[1e300, 1, 1], [-1e300, 1e300, 0], [0, 0, 0], [np.nan] * 3, [1e300] * 3])


@pytest.fixture(scope="module")
def model():
    return TailRegressor().fit(*draw(3000))


@pytest.mark.parametrize("law", LAWS)
def test_each_quantile_is_exceeded_as_often_as_it_should_be(law):
    model, X = TailRegressor().fit(*draw(4000, law=law)), columns(2000, seed=1)
    wanted = np.array([0.1, 0.5, 0.9, 0.99, 0.999])
    values = model.predict_quantiles(X, wanted)
    exceeded = np.array([LAWS[law](X).sf(column).mean() for column in values.T])
    assert (abs(np.log(exceeded / (1 - wanted))) < [0.03, 0.06, 0.15, 0.45, 1.0]).all()
    assert np.corrcoef(values[:, 1], LAWS[law](X).median())[0, 1] > 0.9


def test_it_carries_a_trend_to_rows_a_hundred_times_larger(model):
    X = 100 * columns(500, seed=1)
    truth = np.column_stack([LAWS["proportional"](X).ppf(q) for q in (0.5, 0.9, 0.99)])
    assert_allclose(np.median(model.predict_quantiles(X) / truth, axis=0), 1, atol=0.3)


def test_a_probability_rarer_than_any_row_follows_the_tail():
    X, y = draw(3000, law="heavy")
    with pytest.warns(UserWarning, match="far rarer than 1 in the 3,000 training rows: 0.99999"):
        found = TailRegressor().fit(X, y).predict_quantiles(X[:200], [0.99, 0.99999])
    assert 1 / 3 < np.median(found[:, 1] / LAWS["heavy"](X[:200]).ppf(0.99999)) < 3


@pytest.mark.parametrize("xi", [-0.3, 0.0, 0.4])
def test_the_tail_of_the_residuals_is_generalised_pareto(xi):
    law = stats.genpareto(xi)
    values = law.ppf((np.arange(20_000) + 0.5) / 20_000)
    found, rare = residual_quantiles(values, np.ones(20_000), 1.0), PROBABILITIES > 0.5
    rare &= PROBABILITIES < 1 - 1e-7
    assert_allclose(found[rare], law.ppf(PROBABILITIES[rare]), rtol=0.08)


@pytest.mark.filterwarnings("ignore:Some quantiles")
@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(0.5, 1e4), min_size=3, max_size=3),
    st.lists(st.floats(0.05, 1 - 1e-12), min_size=1, max_size=8).map(sorted),
)
def test_quantiles_never_cross_and_exceedance_is_their_inverse(model, row, wanted):
    [values] = model.predict_quantiles([row], wanted)
    assert (np.diff(values) >= 0).all()
    assert_allclose(model.predict_exceedance([row], values)[0], 1 - np.array(wanted), rtol=1e-6)


def test_the_prediction_is_the_median_whatever_else_is_asked(model):
    X = columns(50, seed=1)
    assert_array_equal(model.predict(X), model.predict_quantiles(X, [0.99, 0.5])[:, 1])
    assert_array_equal(model.predict(X)[7], model.predict(X[7:8])[0])


def test_a_target_that_is_mostly_zero():
    X, y, _ = claims(5000)
    model, (rows, _, chance) = TailRegressor().fit(X, y), claims(2000, seed=1)
    values = model.predict_quantiles(rows, GRID)
    assert values.min() == 0
    assert (model.predict(rows)[chance < 0.3] == 0).all()
    below, above, large = model.predict_exceedance(rows, [-1, 0, 1000]).T
    assert (below == 1).all()
    assert abs(above - chance).mean() < 0.025
    truth = chance * stats.lognorm(1, 0, np.exp(5) * rows[:, 1]).sf(1000)
    assert large.mean() == pytest.approx(truth.mean(), rel=0.25)


@pytest.mark.parametrize("rate", [0.5, 6])
def test_counts_get_whole_quantiles_and_true_probabilities(rate):
    X, rows = columns(4000), columns(1000, seed=1)
    model = TailRegressor().fit(X, stats.poisson(rate * X[:, 0]).rvs(random_state=0))
    law, levels = stats.poisson(rate * rows[:, :1]), np.ceil(rate * np.array([0, 1.1, 3]))
    values = model.predict_quantiles(rows)
    assert_array_equal(values, values.round())
    assert abs(values - law.ppf([0.5, 0.9, 0.99])).mean() < 0.6
    assert abs(model.predict_exceedance(rows, levels) - law.sf(levels)).mean() < 0.025
    assert_array_equal(*model.predict_exceedance(rows, [2, 2.9]).T)


@pytest.mark.parametrize("case", ["a refund", "signed", "negative"])
def test_a_mostly_zero_target_with_values_below_zero(case):
    (X, y, _), (rows, _, chance) = claims(4000), claims(1000, seed=1)
    up = {"a refund": 1, "signed": 0.5, "negative": 0}[case]
    y *= np.where(np.random.default_rng(9).random(len(y)) < up, 1, -1)
    y[0] = -0.5
    model = TailRegressor().fit(X, y)
    over, under = model.predict_exceedance(rows, [0, -1e-9]).T
    assert abs(over - up * chance).mean() < 0.04
    assert abs(1 - under - (1 - up) * chance).mean() < 0.04
    assert (model.predict(rows)[chance < 0.3] == 0).all()
    assert abs(model.predict_quantiles(rows, [0.01, 0.99])).max() < 10 * abs(y).max()


@pytest.mark.parametrize("full", [1, 100])
def test_shares_stay_under_the_whole(full):
    X = columns(1500)
    model = TailRegressor().fit(X, full * stats.beta(2 * X[:, 0], 1.5).rvs(random_state=0))
    assert model.predict_quantiles(30 * X, [0.5, 0.999]).max() == full


def test_ratings_stay_on_their_scale():
    X, y = draw(800)
    model = TailRegressor().fit(X, 1 + np.digitize(y, np.quantile(y, [0.1, 0.3, 0.6, 0.9])))
    assert set(model.predict_quantiles(np.vstack([X, 30 * X])).ravel()) <= {1, 2, 3, 4, 5}


def test_a_bound_is_not_seen_where_there_is_none():
    random, bounded = np.random.default_rng(0), 0
    for _ in range(100):
        y = random.lognormal(size=1000)
        targets = np.repeat(y[:200], 20), y / y.max(), random.poisson(0.2, 1000) * 1.0
        targets += (random.normal(68, 9, 1000).clip(0),)
        bounded += sum(Scale.of(target).highest < 1e300 for target in targets)
    assert bounded <= 5


def test_no_quantile_passes_a_cap():
    X, y = draw(1000)
    model = TailRegressor().fit(X, np.minimum(y, 3.3))
    assert model.predict_quantiles(1000 * X, [0.5, 0.999]).max() == 3.3
    assert not model.predict_exceedance(X, [3.3, 9]).any()
    assert any("looks capped" in warning for warning in model.warnings_)


def test_one_mistyped_value_among_columns_that_go_together():
    random = np.random.default_rng(0)
    X = random.uniform(4, 8, (1500, 1)) * random.normal(1, 0.01, (1500, 2))
    y = X[:, 0] ** 10 / X[:, 1] ** 8 * random.lognormal(0, 0.02, 1500)
    # The fitted powers would give 4e11. They hold to about 9, and then the power is at most 1.5.
    assert TailRegressor().fit(X, y).predict([[60, 6]])[0] < 9**10 / 6**8 * (60 / 9) ** 1.5


@pytest.mark.parametrize("factor", [1e-200, 1000, 1e200])
def test_the_targets_unit_does_not_matter(factor):
    X, y = draw(400)
    # A power of two changes no digit, and so no split of a tree.
    factor = 2.0 ** round(np.log2(factor))
    plain, scaled = (TailRegressor().fit(X, f * y).predict_quantiles(X) for f in (1, factor))
    assert_allclose(scaled / factor, plain, rtol=1e-6)


def test_one_huge_target_does_not_move_the_others():
    X, y = draw(1000)
    y[5] = 1e300
    model = TailRegressor().fit(X, y)
    assert_allclose(model.predict(X) / X[:, 0], 1, atol=0.35)
    assert "1e+300 in column 'y' of the row at index 5" in model.warnings_[0]


AWKWARD = {
    "huge": lambda X, y: (X, 1e300 * (y / y.max())),
    "huge and signed": lambda X, y: (X, np.where(y > 1.4, 1.7e308, -1e300) * (y / y.max())),
    "huge columns": lambda X, y: (np.where(X > 3, 1e300, X), y),
    "exact": lambda X, y: (X, 2 * X[:, 0]),
    "one value above zero": lambda X, y: (X, y * (y == y.max())),
    "one value below the rest": lambda X, y: (X, -1.5 * (y == y.max())),
    "two values": lambda X, y: (X, 1.0 * (y > 2)),
    "far from zero": lambda X, y: (X, 1e12 + y),
    "never positive": lambda X, y: (X, -y),
    "two rows": lambda X, y: (X[:2], y[:2]),
    "constant columns": lambda X, y: (0 * X, y),
    "an empty column": lambda X, y: (X * [1, np.nan, 1], y),
}


@pytest.mark.filterwarnings("error", "ignore:.*far rarer than")
@pytest.mark.parametrize("options", [{}, {"ordered": True}], ids=str)
@pytest.mark.parametrize("case", AWKWARD)
def test_everything_stays_finite_and_in_order(case, options):
    X, y = AWKWARD[case](*draw(300))
    model, rows = TailRegressor(**options).fit(X, y), np.vstack([X[:20], WILD])
    values = model.predict_quantiles(rows, GRID)
    chances = model.predict_exceedance(rows, [-1.7e308, -1, 0, 1, 1e300])
    assert np.isfinite(values).all()
    assert (values[:, 1:] >= values[:, :-1]).all()
    assert values.min() >= 0 or y.min() < 0
    assert ((chances >= 0) & (chances <= 1)).all()
    assert (np.diff(chances) <= 0).all()
    json.dumps(model.evidence_, allow_nan=False)
