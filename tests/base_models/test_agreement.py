"""The arrays give what the libraries' own ``predict_proba`` gives."""

import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose
from sklearn import ensemble, tree

from tailwise.base_models import open_base_model
from tailwise.runtime import ExactTrees, Feature, Split, trees_of
from tests.base_models.models import draw, extreme, file_of, hard_rows, light, thresholds_of

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

X, Y = draw(3000)
HELD = [draw(300, seed=1)]
CODES = {"feature_types": ["q", "q", "q", "c"], "enable_categorical": True}

LIGHTGBM = {
    "defaults": {},
    "zero as missing": {"zero_as_missing": True},
    "no missing values": {"use_missing": False},
    "another sigmoid": {"sigmoid": 0.7},
    "cross entropy": {"objective": "cross_entropy"},
    "dart": {"boosting_type": "dart", "drop_rate": 0.3},
    "random forest": {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1},
    "categories": {"fit": {"categorical_feature": [3]}, "min_data_per_group": 10},
    "one against the rest": {"fit": {"categorical_feature": [3]}, "max_cat_to_onehot": 64},
    "categories, zero as missing": {"fit": {"categorical_feature": [3]}, "zero_as_missing": True},
    "early stopping": {
        "n_estimators": 300,
        "learning_rate": 0.4,
        "early_stopping_round": 5,
        "fit": {"eval_X": HELD[0][0], "eval_y": HELD[0][1]},
    },
    "no split": {"min_child_samples": 5000},
    "large leaves": {"learning_rate": 3.0, "num_leaves": 100, "min_child_samples": 2},
}
STOPPING = {
    "n_estimators": 300,
    "early_stopping_rounds": 5,
    "fit": {"eval_set": HELD, "verbose": 0},
}
XGBOOST = {
    "defaults": {},
    "a base score": {"base_score": 0.07},
    "exact, pruned": {"tree_method": "exact", "gamma": 3},
    "reg:logistic": {"objective": "reg:logistic"},
    "dart": {"booster": "dart", "rate_drop": 0.3},
    "early stopping": STOPPING,
    "early stopping of forests": STOPPING | {"num_parallel_tree": 3, "subsample": 0.7},
    "early stopping of dart": STOPPING | {"booster": "dart", "rate_drop": 0.05},
    "categories": CODES,
    "one against the rest": CODES | {"max_cat_to_onehot": 64},
    "no split": {"min_child_weight": 1e6},
    "many trees": {"n_estimators": 1500, "max_depth": 2, "max_bin": 16},
}


def assert_agrees(given, model, rows):
    found = open_base_model(given).scorer(rows)[:, 0]
    assert_allclose(found, model.predict_proba(rows)[:, 1], rtol=0, atol=1e-6)


@pytest.mark.parametrize("case", LIGHTGBM)
def test_lightgbm(case, tmp_path):
    model = light(X, Y, **LIGHTGBM[case])
    model.booster_.save_model(tmp_path / "model.txt")
    for given in (model, model.booster_, tmp_path / "model.txt"):
        assert_agrees(given, model, hard_rows(thresholds_of(model)))


@pytest.mark.parametrize("case", XGBOOST)
def test_xgboost(case):
    model = extreme(X, Y, **XGBOOST[case])
    for given in (model, file_of(model, "json"), file_of(model, "ubj")):
        assert_agrees(given, model, hard_rows(thresholds_of(model)))


def test_trees_past_the_best_iteration_are_left_out_and_that_is_said():
    model = extreme(X, Y, **STOPPING)
    base, n = open_base_model(file_of(model)), model.best_iteration + 1
    assert len(base.scorer.trees.starts) - 1 == n == model.get_booster().num_boosted_rounds() - 5
    assert f"first {n} trees of {n + 5}" in base.notices[0]["text"]


@pytest.mark.parametrize("marker", [0, -999, 2.5])
def test_the_missing_value_of_an_xgboost_estimator(marker):
    model = extreme(np.nan_to_num(X, nan=marker), Y, missing=marker)
    assert_agrees(model, model, hard_rows({(1, marker), *thresholds_of(model)}))


def test_training_that_went_on_with_another_meaning_of_zero():
    first = light(X, Y, zero_as_missing=True, n_estimators=10)
    model = light(X, Y, fit={"init_model": first})
    assert_agrees(model, model, hard_rows(thresholds_of(model)))


def test_models_of_the_native_interfaces():
    rows = draw(500, seed=2)[0]
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(X, Y), 10)
    assert_allclose(open_base_model(booster).scorer(rows)[:, 0], booster.predict(rows), atol=1e-6)
    booster = xgboost.train({"objective": "binary:logistic"}, xgboost.DMatrix(X, Y), 10)
    found = open_base_model(booster).scorer(rows)[:, 0]
    assert_allclose(found, booster.inplace_predict(rows), atol=1e-6)


@pytest.mark.parametrize(
    "learner",
    [
        ensemble.RandomForestClassifier(5, min_samples_leaf=20, random_state=0),
        ensemble.ExtraTreesClassifier(5, min_samples_leaf=20, random_state=0),
        ensemble.HistGradientBoostingClassifier(max_iter=20),
        tree.DecisionTreeClassifier(random_state=0),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_scikit_learn(learner):
    learner.fit(X, Y)
    splits = [(t.feature[~t.is_leaf], t.threshold[~t.is_leaf]) for t in trees_of(learner)[0]]
    rows = hard_rows({pair for split in splits for pair in zip(*split, strict=True)})
    found = open_base_model(learner).scorer.as_arrays()(rows)[:, 0]
    assert_allclose(found, learner.predict_proba(rows)[:, 1], rtol=0, atol=1e-12)


@pytest.mark.parametrize("n_cuts", range(12))
def test_a_split_sends_a_value_left_after_an_even_number_of_cuts(n_cuts):
    cuts = np.sort(np.random.default_rng(n_cuts).normal(size=n_cuts))
    trees = ExactTrees.pack([[Split(Feature(0), cuts.tolist(), False, 1, 2), 0.0, 1.0]], 1, None)
    values = np.concatenate([cuts, np.nextafter(cuts, 9), [-1e300, 1e300]])
    expected = (cuts < values[:, None]).sum(axis=1) % 2
    assert trees(np.append(values, np.nan)[:, None])[:, 0].tolist() == [*expected, 1]
