"""The ends of a predicted distribution, and what a verdict says of them."""

import warnings

import numpy as np
import pytest
from scipy import stats

from tailwise import TailRegressor, evaluate, load, save
from tailwise.fitting import describe_target


def draw(n, seed=0):
    random = np.random.default_rng(seed)
    X = np.column_stack([1 + random.pareto(2, n), random.lognormal(0, 0.6, n)])
    return X, (20 + 80 * X[:, 0] * X[:, 1]) * random.lognormal(0, 0.4, n)


@pytest.fixture(scope="module")
def amounts():
    return TailRegressor(monotone=[1, 0]).fit(*draw(800))


@pytest.fixture(scope="module")
def returns():
    random = np.random.default_rng(0)
    return TailRegressor().fit(random.random((3000, 1)), random.normal(size=3000))


def verdict(model, n, n_below=0.01, n_above=0.01):
    """On rows of which exactly these shares lie past the model's 0.01 and 0.99 quantiles."""
    X = np.full((n, 1), 0.5)
    low, high = model.predict_quantiles(X[:1], [0.01, 0.99])[0]
    y = np.clip(stats.norm.ppf((np.arange(n) + 0.5) / n), low + 0.01, high - 0.01)
    y[: round(n * n_below)], y[n - round(n * n_above) :] = low - 0.1, high + 0.1
    return evaluate(model, X, y)["verdict"]


@pytest.mark.filterwarnings("ignore:Some quantiles")
@pytest.mark.parametrize("is_whole", [False, True])
def test_a_positive_target_has_positive_quantiles(is_whole):
    X, y = draw(800)
    model = TailRegressor().fit(X, np.ceil(y / 100) if is_whole else y)
    assert model.predict_quantiles(np.vstack([X, [0, 0]]), [1e-9, 0.001]).min() > 0
    assert model.predict_exceedance(X, [0]).min() == 1


@pytest.mark.filterwarnings("ignore:.*far rarer than")
def test_monotone_holds_for_the_rarest_outcomes(amounts, tmp_path):
    save(amounts, tmp_path / "model")
    rows = np.column_stack([np.geomspace(1, 1e4, 300), np.ones(300)])
    for model in (amounts, load(tmp_path / "model")):
        values = model.predict_quantiles(rows, [1e-300, 1e-12, 1e-7, 1 - 1e-12])
        assert np.diff(values, axis=0).min() >= 0
        assert np.diff(model.predict_exceedance(rows, [10, 1e5, 1e12]), axis=0).min() >= 0


def test_a_tiny_exceedance_is_warned_of_as_its_quantile_is(amounts, server, name, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        usual, rare = amounts.predict_quantiles([[2, 1]], [0.999, 0.99999])[0]
    with warnings.catch_warnings(action="error"):
        amounts.predict_exceedance([[2, 1]], [usual])
    with pytest.warns(UserWarning, match="far rarer than 1 in the 800 training rows") as caught:
        amounts.predict_exceedance([[2, 1]], [usual, rare])
    save(amounts, tmp_path / "model")
    server.api.models.upload(name, tmp_path / "model")
    reply = server.api.predict([[2, 1]], model=name, levels=[usual, rare])
    assert reply.warnings == [str(caught[0].message)]


def test_both_sides_of_a_signed_target_are_checked(returns, amounts):
    assert "The 0.01 quantile holds: the target falls below it in 1%" in verdict(returns, 2500)
    found = verdict(returns, 2500, n_below=0.0268)
    assert "The 0.99 quantile holds" in found
    assert "The 0.01 quantile does not hold: the target falls below it in 2.7% of all rows" in found
    assert "0.01 quantile" in returns.evidence_["verdict"]
    assert "0.01 quantile" not in amounts.evidence_["verdict"]


@pytest.mark.parametrize(("n", "said"), [(330, "is unclear"), (3300, "does not hold")])
def test_twice_too_many_is_never_said_to_hold(returns, n, said):
    assert f"The 0.99 quantile {said}: it is exceeded by 1.8%" in verdict(returns, n, n_above=0.018)


@pytest.mark.parametrize("seed", range(20))
def test_a_short_heavy_tail_is_never_light(seed):
    random, rows = np.random.default_rng(seed), np.arange(20_000)
    tail = describe_target(random.standard_t(3, 150), rows)
    assert tail["shape"] != "light" or tail["tail_index_interval"][0] > 5
    assert describe_target(random.normal(size=len(rows)), rows)["shape"] in ("light", "irregular")
