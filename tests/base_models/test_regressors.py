"""A regressor's arrays give what its library's own ``predict`` gives, or it is refused by name."""

import json
import pickle
from dataclasses import replace
from types import SimpleNamespace

import lightgbm
import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tailwise import InvalidInputError, TailClassifier
from tailwise.base_models import of_stored, open_base_model, settle_missing
from tailwise.core.geometry import CLIP
from tailwise.runtime import ExactTrees, Feature, Split
from tests.base_models.models import (
    draw,
    extreme,
    extreme_regressor,
    file_of,
    hard_rows,
    light,
    light_regressor,
    thresholds_of,
)

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


def costs(n, seed=0):
    """Amounts so large that one rounding of their logarithm in float32 is a millionth of them."""
    X, label = draw(n, seed)
    return X, np.exp(9 + 2 * label + np.random.default_rng(seed).normal(size=n))


(X, Y), HELD = costs(1500), costs(300, seed=1)
LABELS = (np.median(Y) < Y).astype(int)

LIGHTGBM = {
    "defaults": {},
    "no start at the mean": {"boost_from_average": False, "n_estimators": 5},
    "zero as missing": {"zero_as_missing": True},
    "dart": {"boosting_type": "dart", "drop_rate": 0.3},
    "random forest": {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1},
    "categories": {"fit": {"categorical_feature": [3]}, "min_data_per_group": 10},
    "early stopping": {
        "n_estimators": 300,
        "early_stopping_round": 5,
        "fit": {"eval_X": HELD[0], "eval_y": HELD[1] / Y.mean()},
    },
    "no split": {"min_child_samples": 5000},
}
STOPPING = {
    "n_estimators": 300,
    "early_stopping_rounds": 5,
    "fit": {"eval_set": [HELD], "verbose": 0},
}
XGBOOST = {
    "defaults": {},
    "a base score": {"base_score": 7000.1},
    "exact": {"tree_method": "exact"},
    "dart": {"booster": "dart", "rate_drop": 0.3},
    "random forest": {"n_estimators": 1, "num_parallel_tree": 20, "subsample": 0.6},
    "early stopping": STOPPING,
    "early stopping of dart": STOPPING | {"booster": "dart", "rate_drop": 0.05},
    "categories": {"feature_types": [*"qqqc"], "enable_categorical": True},
    "no split": {"min_child_weight": 1e30},
    "many trees": {"n_estimators": 500, "max_depth": 2, "max_bin": 16},
}
XGBOOST_OBJECTIVES = ["reg:squarederror", "count:poisson", "reg:gamma", "reg:tweedie"]


def assert_agrees(model, *forms):
    rows = hard_rows(thresholds_of(model))
    expected = model.predict(rows)[:, None]
    for given in forms:
        base = open_base_model(given)
        base.require_task("regression")
        assert_allclose(base.scorer(rows), expected, rtol=1e-6, atol=0)


def refusal(call, *arguments):
    with pytest.raises(InvalidInputError) as caught:
        call(*arguments)
    assert caught.value.code == "unsupported_base_model"
    return caught.value.message


@pytest.mark.parametrize("objective", ["regression", "poisson", "gamma", "tweedie"])
@pytest.mark.parametrize("case", LIGHTGBM)
def test_lightgbm(case, objective):
    y = Y / Y.mean()  # Poisson loss diverges on large amounts, unless it starts at their mean
    model = light_regressor(X, y, objective=objective, **LIGHTGBM[case])
    assert_agrees(model, model, model.booster_, file_of(model))


@pytest.mark.parametrize("objective", XGBOOST_OBJECTIVES)
@pytest.mark.parametrize("case", XGBOOST)
def test_xgboost(case, objective):
    model = extreme_regressor(X, Y, objective=objective, **XGBOOST[case])
    assert_agrees(model, model, model.get_booster(), file_of(model, "ubj"))


@pytest.mark.parametrize("case", ["defaults", "dart"])
def test_means_about_zero_where_the_leaves_cancel(case):
    model = extreme_regressor(X, Y - Y.mean(), **XGBOOST[case])
    assert model.predict(X).min() < 0
    assert_agrees(model, model)


@pytest.mark.parametrize("objective", XGBOOST_OBJECTIVES)
@pytest.mark.parametrize("case", ["defaults", "dart"])
def test_a_base_score_as_xgboost_2_writes_it(case, objective):
    model = extreme_regressor(X, Y, objective=objective, **XGBOOST[case])
    document = json.loads(file_of(model)) | {"version": [2, 1, 4]}
    shape, booster = (document["learner"][k] for k in ("learner_model_param", "gradient_booster"))
    shape["base_score"] = shape["base_score"].strip("[]")
    booster.get("gbtree", booster)["model"].pop("cats", None)
    assert_agrees(model, json.dumps(document).encode())


@pytest.mark.filterwarnings("ignore:.*reg.linear is now deprecated")
def test_aliases_of_squared_loss():
    aliases = ["l2", "regression_l2", "mse", "mean_squared_error", "rmse", "l2_root"]
    models = [light_regressor(X, Y, objective=alias, n_estimators=2) for alias in aliases]
    for model in (*models, extreme_regressor(X, Y, objective="reg:linear", n_estimators=2)):
        assert_agrees(model, model)


def test_the_notice_of_early_stopping_names_the_regressor():
    (found,) = open_base_model(extreme_regressor(X, Y, **STOPPING)).notices
    assert "as by XGBRegressor.predict." in found["text"]


def stumps(leaf):
    tree = [Split(Feature(0), [0.0], False, 1, 2), -leaf, leaf]
    return ExactTrees.pack([tree] * 9, 1, 0.0, is_single=True)


@pytest.mark.parametrize(("link", "least"), [("identity", -CLIP), ("log", 0)])
def test_the_largest_leaves_give_finite_means(link, least):
    trees = replace(stumps(CLIP), link=link)
    trees.check(1)
    assert_allclose(trees(np.array([[-np.inf], [np.inf], [np.nan]]))[:, 0], [least, CLIP, CLIP])
    assert trees(np.empty((0, 1))).shape == (0, 1)


def test_a_regressor_has_a_baseline_and_no_classes():
    with pytest.raises(ValueError, match="no baseline"):
        replace(ExactTrees.pack([[0.5]], 1, None), link="log").check(1)
    with pytest.raises(ValueError, match="no classes"):
        replace(stumps(1.0), link="log", is_reversed=True).check(1)


def test_trees_pickled_without_a_link_give_probabilities():
    old = stumps(0.1)
    del old.__dict__["link"]
    assert_allclose(pickle.loads(pickle.dumps(old))(np.ones((1, 1))), 1 / (1 + np.exp(-0.9)), 1e-6)


@pytest.mark.parametrize("objective", ["quantile", "regression_l1", "huber", "fair", "mape"])
def test_other_objectives_of_lightgbm(objective):
    message = refusal(open_base_model, light_regressor(X, Y, objective=objective, n_estimators=2))
    assert f"the objective '{objective}'" in message
    assert "'regression', 'poisson', 'gamma', 'tweedie'" in message


@pytest.mark.parametrize(
    "parameters",
    [
        {"objective": "reg:quantileerror", "quantile_alpha": 0.9},
        {"objective": "reg:absoluteerror"},
        {"objective": "reg:pseudohubererror"},
        {"objective": "reg:squaredlogerror"},
        {"objective": "survival:cox"},
        {"objective": "rank:pairwise"},
    ],
    ids=lambda parameters: parameters["objective"],
)
def test_other_objectives_of_xgboost(parameters):
    booster = xgboost.train(parameters | {"nthread": 1}, xgboost.DMatrix(X, LABELS + 1), 2)
    message = refusal(open_base_model, booster)
    assert f"the objective '{parameters['objective']}'" in message
    assert str(XGBOOST_OBJECTIVES).strip("[]") in message


def squared_error(y, score):
    return score - y, np.ones(len(y))


class CatBoostRegressor:
    classes_ = np.empty(0)

    def predict(self, X):
        return np.zeros(len(X))


UNSUPPORTED = {
    "reg_sqrt": lambda: light_regressor(X, Y, reg_sqrt=True),
    "linear leaves": lambda: light_regressor(X, Y, linear_tree=True),
    "'custom'": lambda: light_regressor(X, Y, objective=squared_error),
    "'lambdarank'": lambda: lightgbm.LGBMRanker(verbose=-1, n_jobs=1).fit(X, LABELS, group=[1500]),
    "custom objective": lambda: extreme_regressor(X, Y, objective=squared_error),
    "'gblinear'": lambda: extreme_regressor(X, Y, booster="gblinear", max_depth=None),
    "several targets": lambda: extreme_regressor(X, np.column_stack([Y, Y])),
    "base_score 0": lambda: extreme_regressor(X, 0 * Y, objective="count:poisson"),
    "a RandomForestRegressor": lambda: RandomForestRegressor(2).fit(X, Y),
    "a Pipeline": lambda: make_pipeline(light_regressor(X, Y)),
    "a CatBoostRegressor": CatBoostRegressor,
}


@pytest.mark.parametrize("cause", UNSUPPORTED)
def test_what_cannot_be_kept(cause):
    assert cause in refusal(open_base_model, UNSUPPORTED[cause]())


MISMATCHES = {
    "'poisson'": (lambda: light_regressor(X, Y, objective="poisson"), "regression", "binary"),
    "'reg:squarederror'": (lambda: extreme_regressor(X, Y), "regression", "binary"),
    "'binary'": (lambda: light(X, LABELS), "binary", "regression"),
    "'binary:logistic'": (lambda: extreme(X, LABELS), "binary", "regression"),
    "LogisticRegression": (
        lambda: LogisticRegression().fit(X[:, :1], LABELS),
        "binary",
        "regression",
    ),
}


@pytest.mark.parametrize("name", MISMATCHES)
def test_a_model_of_the_other_task(name):
    make, own, other = MISMATCHES[name]
    base = open_base_model(make())
    base.require_task(own)
    message = refusal(base.require_task, other)
    assert name in message
    assert f'fit with task="{own}"' in message


def test_a_classifier_refuses_a_regressor():
    model = TailClassifier(base_model=light_regressor(X, LABELS))
    assert "the objective 'regression'" in refusal(model.fit, X, LABELS)


def test_a_stored_regressor_is_found_within_its_distribution():
    trees = open_base_model(light_regressor(X, Y, objective="gamma")).scorer
    predictor = SimpleNamespace(bulk=[SimpleNamespace(scorer=SimpleNamespace(base=trees))])
    columns = [SimpleNamespace(name=n, feature_names=[n], tail="upper", codes=[]) for n in "abcd"]
    base = of_stored(predictor, SimpleNamespace(inputs=columns, named=True), "LightGBM")
    assert_array_equal(base.scorer(X), trees(X))
    assert "(LightGBM) is a regressor" in refusal(base.require_task, "binary")


def with_zeros(n, seed):
    """An amount that is often zero, a count and three indicators, and a heavy-tailed target."""
    rng = np.random.default_rng(seed)
    amount, count = rng.pareto(1.5, n) * (rng.random(n) < 0.7), rng.poisson(1, n)
    X = np.column_stack([amount, count, np.eye(3)[rng.integers(0, 3, n)]])
    return X, 1000 * np.exp(np.log1p(X) @ [0.6, 0.7, 2, 0, -2]) * rng.gamma(2, size=n)


@pytest.mark.parametrize("objective", XGBOOST_OBJECTIVES)
def test_a_model_of_a_sparse_matrix_is_asked_about_and_a_dense_one_is_not(objective):
    (old, target), new = with_zeros(1500, 0), with_zeros(400, 1)
    dense = open_base_model(extreme_regressor(old, target, objective=objective))
    assert settle_missing(dense, None, *new) == (dense, None)

    sparse = extreme_regressor(csr_matrix(old), target, objective=objective)
    with pytest.raises(InvalidInputError, match="seems to take 0 as missing"):
        settle_missing(open_base_model(sparse), None, *new)
    base, _ = settle_missing(open_base_model(sparse), 0, *new)
    assert_allclose(base.scorer(new[0])[:, 0], sparse.predict(csr_matrix(new[0])), rtol=1e-6)


def test_the_missing_value_of_an_xgboost_estimator():
    model = extreme_regressor(rows := np.nan_to_num(X, nan=-999), Y, missing=-999)
    base, value = settle_missing(open_base_model(model), None, rows, Y)
    assert value == -999
    assert_allclose(base.scorer(rows)[:, 0], model.predict(rows), rtol=1e-6)
    with pytest.raises(InvalidInputError, match="set base_missing=-999"):
        settle_missing(open_base_model(file_of(model)), None, rows, Y)
