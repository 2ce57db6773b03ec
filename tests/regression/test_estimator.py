"""TailRegressor's options, its errors, and its file."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import ensemble
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from tailwise import InvalidInputError, TailClassifier, TailRegressor, load, save
from tailwise.runtime import Trees, read_model
from tests.regression.tables import claims, columns, draw
from tests.runtime.models import to_bytes

FOREST = {"name": "forest", "n_estimators": 5}
BOOSTING = {"name": "boosting", "max_iter": 10}
ROWS = np.vstack([columns(100, seed=1), 1e4 * columns(20), [[np.nan, 2, 1e300], [-5, 0, 1]]])


def expected_failures(estimator):
    return {
        "check_sample_weight_equivalence_on_dense_data": (
            "Weights are for the learners. Repeating a row also moves the ranks and k."
        )
    }


def _as_binary(card, schema):
    del schema["scale"], schema["unconditional"], schema["baselines"]
    schema |= {"classes": [0, 1], "positive": 1}
    card |= {"task": "binary", "classes": [0, 1], "positive": 1, "cutoff": 0.5}


@parametrize_with_checks([TailRegressor()], expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bulk": BOOSTING, "extreme": FOREST, "monotone": {0: 1}},
        {"method": "angular", "bulk": FOREST, "extreme": BOOSTING, "k": "cv"},
    ],
    ids=["auto", "given", "angular"],
)
def test_a_file_and_a_pickle_answer_as_the_estimator_does(options, tmp_path):
    X, y, _ = claims(600)
    model = TailRegressor(**options).fit(X, y)
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.card["task"], loaded.card["evidence"]) == ("regression", model.evidence_)
    for other in (loaded, pickle.loads(pickle.dumps(model)), pickle.loads(pickle.dumps(loaded))):
        assert_array_equal(other.predict_quantiles(ROWS), model.predict_quantiles(ROWS))
        assert_array_equal(other.predict_exceedance(ROWS, 90), model.predict_exceedance(ROWS, 90))


@pytest.mark.parametrize(
    "learner",
    [ensemble.ExtraTreesRegressor(5), ensemble.HistGradientBoostingRegressor(max_iter=20)],
    ids=["forest", "boosting"],
)
def test_stored_trees_agree_with_scikit_learn(learner):
    X, y = draw(400, law="signed")
    view = X.astype(np.float32)
    found = Trees.of_regressor(learner.fit(view, y))(view)
    assert_allclose(found[:, 0], learner.predict(view), atol=1e-5)


@pytest.mark.parametrize(
    "learner", [Ridge(), ensemble.HistGradientBoostingRegressor("poisson", max_iter=20)], ids=repr
)
def test_any_regressor_can_give_the_location_but_not_be_saved(learner, tmp_path):
    X, y = draw(500)
    model = TailRegressor(bulk=learner).fit(X, y)
    assert model.evidence_["overall"]["has_skill"]
    with pytest.raises(InvalidInputError, match=type(learner).__name__):
        save(model, tmp_path / "model")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda card, schema: card.update(cutoff=0.5), "card does not describe"),
        (lambda card, schema: schema["scale"].update(unit=0), "scale.unit"),
        (lambda card, schema: schema["scale"].update(highest=-1), "lowest value is above"),
        (lambda card, schema: schema["unconditional"].pop(), "unconditional"),
        (_as_binary, "task does not match its arrays"),
    ],
)
def test_a_file_whose_parts_do_not_agree_is_refused(change, words, tmp_path):
    save(TailRegressor().fit(*draw(40)), path := tmp_path / "model")
    predictor, metadata = read_model(path.read_bytes())
    change(metadata["card"], metadata["schema"])
    path.write_bytes(to_bytes(predictor, metadata))
    with pytest.raises(InvalidInputError, match=words):
        load(path)


def test_threads_do_not_change_the_model():
    X, y = draw(400)
    one, two = (TailRegressor(n_jobs=n).fit(X, y).predict_quantiles(ROWS) for n in (1, 2))
    assert_array_equal(one, two)


@pytest.mark.parametrize("bulk", [None, BOOSTING], ids=["auto", "boosting"])
def test_every_quantile_is_monotone_even_against_the_data(bulk):
    X, y, _ = claims(1200)
    model = TailRegressor(monotone={0: 1, 1: -1}, bulk=bulk).fit(X, y)
    steps = np.r_[-1e9, np.geomspace(0.01, 1e9, 80)]
    for column, sign in ((0, 1), (1, -1)):
        rows = np.repeat(ROWS[::6], len(steps), axis=0)
        rows[:, column] = np.tile(steps, len(ROWS[::6]))
        values = model.predict_quantiles(rows, [0.1, 0.5, 0.9, 0.999]).reshape(-1, len(steps), 4)
        assert (sign * np.diff(values, axis=1) >= -1e-9 * values[:, 1:]).all()
    assert "pinball loss" in model.evidence_["monotone"]["verdict"]


def test_a_monotone_column_may_widen_the_spread_above():
    X = columns(2000)
    y = X[:, 0] * stats.norm(0.2).rvs(2000, random_state=0)
    rows = columns(300, seed=1) * [3, 1, 1]
    values = TailRegressor(monotone={0: 1}).fit(X, y).predict_quantiles(rows, 0.9)[:, 0]
    assert stats.norm(0.2).sf(values / rows[:, 0]).mean() < 0.2


def test_reasons_add_up_to_the_median():
    model = TailRegressor().fit(*draw(800))
    found = model.reasons(ROWS[:110])
    assert_allclose(found.reference + found.contributions.sum(axis=1), model.predict(ROWS[:110]))
    assert abs(found.contributions).mean(axis=0).argmax() == 0
    assert model.evidence_["importance"]["bulk"]["columns"][0] == "x0"


def test_weights_choose_between_two_populations():
    X, y = draw(1200)
    is_doubled = np.arange(1200) % 2 == 0
    for weight, factor in ((100, 4), (0.01, 1)):
        model = TailRegressor().fit(X, y * (1 + 3 * is_doubled), np.where(is_doubled, weight, 1))
        assert np.median(model.predict(X) / X[:, 0]) == pytest.approx(factor, rel=0.12)


@pytest.mark.parametrize("how", ["groups", "ordered"])
def test_quantiles_hold_for_new_groups_of_rows_that_are_alike(how):
    """Trees can learn each group by heart, which says nothing of the next one."""
    random, groups = np.random.default_rng(0), np.repeat(np.arange(150), 20)
    X = columns(150)[groups] + 1e-3 * random.random((3000, 3))
    y = random.normal(10, 1, 150)[groups] + 0.1 * random.normal(size=3000)
    model = TailRegressor(ordered=how == "ordered")
    model.fit(X, y, groups=groups if how == "groups" else None)
    exceeded = stats.norm(10).sf(model.predict_quantiles(columns(500, seed=1), 0.9)).mean()
    assert exceeded == pytest.approx(0.1, abs=0.05)
    assert model.evidence_["overall"]["has_skill"] is False


def test_a_missing_value_is_estimated_from_a_like_column():
    X, y = draw(1500)
    X[:, 1] = X[:, 0] * np.random.default_rng(0).lognormal(0, 0.05, 1500)
    model = TailRegressor().fit(X, y)
    assert model.predict([[np.nan, 5, 1]])[0] == pytest.approx(5, rel=0.25)


def test_a_lower_tail_makes_a_row_extreme():
    X, y = draw(600)
    model = TailRegressor(tails={"drop": "lower"}).fit(pd.DataFrame({"drop": -X[:, 0]}), y)
    rows = pd.DataFrame({"drop": [-100.0, -1.0]})
    assert model.region(rows).tolist() == ["extreme", "bulk"]
    assert model.predict(rows)[0] > y.max()


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        (["low", "high"] * 20, {}, "not numeric.*'low'.*TailClassifier"),
        (np.arange(40).astype("m8[h]"), {}, "dates or durations"),
        ([3.5] * 40, {}, "constant: it is 3.5"),
        ([np.nan, *range(39)], {}, "NaN"),
        ([None, *range(39)], {}, "NaN|finite"),
        (range(40), {"bulk": "margin"}, "choose one of forest, boosting"),
        (range(40), {"bulk": TailClassifier()}, "scikit-learn regressor"),
    ],
)
def test_a_bad_fit_names_its_cause(target, options, words):
    with pytest.raises(InvalidInputError, match=words):
        TailRegressor(**options).fit(columns(40), list(target))


def test_a_bad_question_names_its_cause():
    model = TailRegressor().fit(*draw(60))
    for quantiles in (0, 1, [0.5, 99], -0.1):
        with pytest.raises(InvalidInputError, match="strictly between 0 and 1"):
            model.predict_quantiles(ROWS, quantiles)
    for levels in ([], [np.nan], [[1, 2]], None):
        with pytest.raises(InvalidInputError, match="levels must be"):
            model.predict_exceedance(ROWS, levels)
