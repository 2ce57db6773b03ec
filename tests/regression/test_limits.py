"""Targets that were cut off at each row's own limit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from tailwise import InvalidInputError, TailRegressor, load, save
from tailwise.core.limits import find_limit

pytestmark = pytest.mark.filterwarnings("ignore::tailwise.NoticeWarning")

LAYER = [(1e6, 1e6)]


def policies(n=4000, seed=0, family=stats.lognorm, shape=1.6, power=0.0, limits=(2.5e5, 1e6, 5e6)):
    """Rows, their cut claims, and the law of the uncut ones."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"cover": random.choice(limits, n), "size": 1 + random.pareto(3, n)})
    law = family(shape, scale=6e4 * X["size"] * (X["cover"] / 1e6) ** power)
    return X, np.minimum(law.rvs(random_state=random), X["cover"]).round(2), law


def codes(model):
    return {each["code"] for each in model.notices_}


@pytest.fixture(scope="module")
def model():
    return TailRegressor().fit(*policies()[:2])


def test_the_limit_is_inferred_and_no_answer_passes_it(model):
    X, y, _ = policies(seed=1)
    assert model.inferred_["limit"] == "cover"
    assert codes(model) == {"limit_inferred"}
    cover = X["cover"].to_numpy()
    assert_array_equal(model.predict_quantiles(X, 0.99)[cover == 2.5e5], 2.5e5)
    assert not model.predict_layers(X, LAYER)[cover <= 1e6].any()
    assert not model.predict_exceedance(X, 1e6)[cover <= 1e6].any()
    assert (model.predict_shortfall(X, 0.99)[:, 0] <= cover).all()
    assert model.predict_mean(X).sum() == pytest.approx(y.sum(), rel=0.1)


def test_a_higher_limit_adds_the_layer_between(model):
    X = policies(50)[0]
    low, high = (model.predict_mean(X.assign(cover=each)) for each in (1e6, 2e6))
    assert_allclose(high - low, model.predict_layers(X.assign(cover=np.nan), LAYER)[:, 0], 1e-9)


@pytest.mark.parametrize(
    "law", [{}, {"family": stats.lomax, "shape": 1.5}, {"limits": [4e5]}, {"limits": [1e5, 1.5e6]}]
)
def test_the_uncut_law_is_learnt(law):
    X, y, truth = policies(**law)
    found = TailRegressor().fit(X, y).predict_layers(X.assign(cover=1e9), LAYER).mean()
    cost = 1e6 * truth.sf(np.linspace(1.01e6, 1.99e6, 50)[:, None]).mean()
    assert found == pytest.approx(cost, rel=0.25)


def test_a_limit_that_sets_the_size_of_a_loss_stays_an_input():
    X, y, law = policies(power=1)
    model = TailRegressor().fit(X, y)
    assert "limit_is_input" in codes(model)
    assert np.median(abs(np.log(model.predict(X) / law.median()))) < 0.3  # without it, over 1


def test_an_array_and_a_model_file_have_the_limit_too(model, tmp_path):
    X, y, _ = policies()
    of_array = TailRegressor().fit(X.to_numpy(), y)
    assert of_array.inferred_["limit"] == "x0"
    assert (of_array.predict_quantiles(X.to_numpy(), 0.999)[:, 0] <= X["cover"]).all()
    save(model, tmp_path / "model")
    assert_allclose(load(tmp_path / "model").predict_mean(X), model.predict_mean(X), rtol=1e-6)


def test_an_empty_name_turns_the_limit_off():
    X, y, _ = policies(500)
    assert "limit" not in TailRegressor(limit="").fit(X, y).inferred_


def test_columns_that_only_look_like_limits_are_not_taken():
    random = np.random.default_rng(0)
    amounts, counts = random.lognormal(size=5000), random.poisson(0.08, 5000).astype(float)
    zeros = amounts * (random.random(5000) < 0.1)
    for y, column in (
        (counts, np.ones(5000)),
        (counts, random.integers(1, 5, 5000)),
        (random.poisson(2, 5000), random.integers(5, 12, 5000)),
        (amounts, amounts),
        (amounts, zeros),
        (zeros, zeros * 1.2),
        (amounts, np.where(random.random(5000) < 0.2, amounts, amounts[::-1])),
    ):
        assert find_limit({0: column.astype(float)}, y.astype(float)) is None


def test_a_stated_limit_that_targets_pass_gets_a_notice():
    X, y, _ = policies(500)
    model = TailRegressor(limit="cover").fit(X.assign(cover=1e5), y)
    assert "past_limit" in codes(model)
    assert model.predict_quantiles(X.assign(cover=1e5), 0.99).max() == 1e5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"limit": "cap"}, "'cap'"),
        ({"limit": "cover", "exposure": "cover"}, "Both `exposure` and `limit`"),
        ({"limit": "cover", "ignore": ["cover"]}, "Both `limit` and `ignore`"),
        ({"limit": 1e6}, "names a column"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        TailRegressor(**options).fit(*policies(100)[:2])


def test_over_http_with_like(server, name):
    X, y, _ = policies(800)
    table, asked = X.assign(cost=y), {"model": name, "quantiles": [0.999], "mean": True}
    seen = server.api.inspect(table, target="cost", task="regression").notices
    assert "limit_inferred" in [each["code"] for each in seen]
    assert (
        server.api.fit(table, target="cost", task="regression", model=name).inferred["limit"]
        == "cover"
    )
    # Too few of these rows are cut off to show the limit.
    uncut = table[table["cost"] < table["cover"]]
    assert server.api.fit(uncut, like=1, model=name).options["limit"] == "cover"
    rows = [{"cover": 5e4, "size": 2}, {"cover": None, "size": 2}]
    cut, whole = server.api.predict(rows, version=1, **asked).quantile_values
    assert cut == [5e4]
    assert whole[0] > 1e6
    with pytest.raises(InvalidInputError, match="'cover'"):
        server.api.predict([{"size": 2}], **asked)


@pytest.mark.parametrize("flaw", ["zero for none", "costs on top", "cents"])
def test_a_limit_as_policy_files_have_it(flaw):
    X, y, law = policies()
    if flaw == "zero for none":
        X.loc[::3, "cover"], y[::3] = 0, law.rvs(random_state=1)[::3]
    elif flaw == "costs on top":
        y[np.flatnonzero(y == X["cover"])[:30]] *= 3
    else:
        X["cover"], y = X["cover"] + 0.6, y.round()
    model = TailRegressor().fit(X, y)
    assert model.inferred_["limit"] == "cover"
    assert ("past_limit" in codes(model)) == (flaw == "costs on top")
    assert np.median(model.predict(X) / law.median()) == pytest.approx(1, abs=0.1)
    none, negative, zero = model.predict_mean(X.iloc[[0, 0, 0]].assign(cover=[np.nan, -1, 0]))
    assert (negative, zero) == (none, none * (flaw == "zero for none"))
