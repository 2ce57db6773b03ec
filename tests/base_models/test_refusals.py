"""What cannot be reproduced is refused by name, and a damaged file is never half read."""

import json
import pickle
import re
import sys

import lightgbm
import numpy as np
import pytest
import ubjson
import xgboost
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from tailwise import InvalidInputError
from tailwise.base_models import open_base_model
from tests.base_models.models import draw, extreme, file_of, light

X, Y = draw(600)
LIGHTGBM = file_of(light(X, Y, {"categorical_feature": [3]}, n_estimators=3, min_data_per_group=5))
XGBOOST = extreme(X, Y, n_estimators=3, feature_types=[*"qqqc"], enable_categorical=True)
UNSIZED = re.sub(rb"tree_sizes=.*\n", b"", LIGHTGBM)  # which LightGBM reads too
FILES = {"text": LIGHTGBM, "json": file_of(XGBOOST), "ubj": file_of(XGBOOST, "ubj")}


def refusal(model):
    with pytest.raises(InvalidInputError) as caught:
        open_base_model(model)
    return caught.value


def squared_error(y, score):
    return score - y, np.ones(len(y))


def with_names(entry):
    """The XGBoost model, with the names of its categories in the form of one release or another."""
    document = json.loads(FILES["json"])
    forest = document["learner"]["gradient_booster"]["model"]
    forest["cats"]["enc"] = [{"offsets": [], "values": []}] * 3 + [entry]
    return json.dumps(document).encode()


def test_the_names_of_categories_as_xgboost_3_5_stores_them():
    base = open_base_model(with_names({"offsets": [0, 4, 5], "utf8_bytes": [*"Îlex".encode()]}))
    assert [(own.names, [*own.inputs]) for own in base.categories] == [(["Île", "x"], [3])]


UNSUPPORTED = {
    "'multiclass'": lambda: light(X, np.arange(600) % 3, n_estimators=2),
    "'cross_entropy_lambda'": lambda: light(X, Y, objective="cross_entropy_lambda"),
    "'custom'": lambda: light(X, Y, objective=squared_error),
    "linear leaves": lambda: light(X, Y, linear_tree=True),
    "'binary:logitraw'": lambda: extreme(X, Y, objective="binary:logitraw"),
    "'binary:hinge'": lambda: extreme(X, Y, objective="binary:hinge"),
    "'multi:softprob'": lambda: extreme(X, np.arange(600) % 3, n_estimators=2),
    "'gblinear'": lambda: extreme(X, Y, booster="gblinear", max_depth=None),
    "several targets": lambda: extreme(X, np.column_stack([Y, 1 - Y]), n_estimators=2),
    "outside ASCII": lambda: with_names({"offsets": [0, 1, 2], "values": [-61, -87]}),
    "pred_early_stop": lambda: light(X, Y, pred_early_stop=True),
    "3 labels": lambda: LogisticRegression().fit(X[:, :1], np.arange(600) % 3),
}


@pytest.mark.parametrize("cause", UNSUPPORTED)
def test_what_cannot_be_reproduced(cause):
    error = refusal(UNSUPPORTED[cause]())
    assert error.code == "unsupported_base_model"
    assert cause in error.message


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (b"", "this file is empty"),
        (b'{"tree_info": []}', "not dump_model"),
        (lightgbm.CVBooster(), "something else"),
        (lightgbm.LGBMClassifier, "not a fitted"),
        (b"a,b\n1,2\n", "must be a LightGBM text model"),
        (pickle.dumps(XGBOOST), "a pickle"),
        ("no/such/model.txt", "No such file"),
        (lightgbm.LGBMClassifier(), "not a fitted"),
        (xgboost.XGBClassifier(), "not a fitted"),
        (LogisticRegression(), "not a fitted"),
        (lightgbm.LGBMRegressor(), "not fitted"),
        (xgboost.XGBRegressor(), "not fitted"),
        (3, "no predict_proba"),
        (RidgeClassifier().fit(X[:, :1], Y), "no predict_proba"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_what_is_no_base_model(model, cause):
    assert cause in refusal(model).message


@pytest.mark.parametrize("form", FILES)
def test_a_file_cut_short_anywhere(form):
    content = FILES[form].partition(b"\n\npandas_categorical")[0]  # which a sound file may lack
    for end in range(5, len(content), len(content) // 150):
        assert refusal(content[:end]).code == "invalid_base_model"


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("left_child", "0"),  # a loop
        ("left_child", "99999999"),
        ("right_child", "-99999999"),
        ("split_feature", "4"),
        ("split_feature", "-1"),
        ("threshold", "nan"),
        ("leaf_value", "inf"),
        ("leaf_value", ""),
        ("num_leaves", "2000000000"),
        ("num_leaves", "0"),
        ("num_cat", "2000000000"),
        ("cat_boundaries", "99999999"),
        ("max_feature_idx", "2000000000"),
        ("num_tree_per_iteration", "2"),
        ("leaf_count", "1 1"),
        ("split_gain", ""),
        ("Tree", "1"),
    ],
)
def test_a_damaged_field_of_lightgbm(field, text):
    content = re.sub(rf"(?m)^({field}=)\S+", rf"\g<1>{text}", UNSIZED.decode()).encode()
    assert refusal(content).code == "invalid_base_model"


@pytest.mark.parametrize(
    ("content", "lost", "cause"),
    [
        (LIGHTGBM, rb"(?s)Tree=2.*?\n\n\n", "it lists 3 trees and holds 2"),
        (LIGHTGBM, rb"(?<=leaf_value=)-?0\.\d", "bytes of a tree"),
        (UNSIZED, rb"(?s)Tree=1.*?\n\n\n", "a tree is missing"),
        (UNSIZED, rb"Tree=2\n", "a field is repeated"),
    ],
    ids=range(4),
)
def test_lightgbm_with_a_part_lost(content, lost, cause):
    assert (open_base_model(content).scorer(X) == open_base_model(LIGHTGBM).scorer(X)).all()
    assert cause in refusal(re.sub(lost, b"", content, count=1)).message


def cut_off_a_branch(forest):
    tree = forest["trees"][0]
    tree["left_children"][1] = tree["right_children"][1] = -1


DAMAGE = {
    "it lists 3 trees and holds 2": lambda forest: forest["trees"].pop(),
    "it lists 3 trees and holds 4": lambda forest: forest["trees"].append(forest["trees"][0]),
    "4 trees and holds 3": lambda forest: forest["gbtree_model_param"].update(num_trees="4"),
    "2 trees in tree_info": lambda forest: forest["tree_info"].pop(),
    "lacks 'tree_info'": lambda forest: forest.pop("tree_info"),
    "2 trees in iteration_indptr": lambda forest: forest["iteration_indptr"].pop(),
    "a tree is repeated": lambda forest: forest["trees"][1].update(forest["trees"][0]),
    "0 pruned nodes": cut_off_a_branch,
    "splits of categories": lambda forest: [tree.pop("split_type") for tree in forest["trees"]],
    "parents has an incorrect dimension": lambda forest: forest["trees"][0]["parents"].pop(),
    '"more" is not recognized': lambda forest: forest.update(more=1),
}


@pytest.mark.parametrize("write", [lambda document: json.dumps(document).encode(), ubjson.dumpb])
@pytest.mark.parametrize("cause", DAMAGE)
def test_xgboost_whose_parts_disagree_is_refused_and_nothing_is_printed(cause, write, capfd):
    document = json.loads(FILES["json"])
    DAMAGE[cause](document["learner"]["gradient_booster"]["model"])
    assert cause in refusal(write(document)).message
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("left_children", 0),
        ("left_children", 10**8),
        ("right_children", -1),
        ("split_indices", 4),
        ("split_indices", -1),
        ("split_conditions", "text"),
        ("categories_sizes", 10**9),
        ("categories_segments", -5),
    ],
)
def test_a_damaged_field_of_xgboost(field, value):
    document = json.loads(FILES["json"])
    for tree in document["learner"]["gradient_booster"]["model"]["trees"]:
        tree[field][:1] = [value]
    assert refusal(json.dumps(document).encode()).code == "invalid_base_model"


@pytest.mark.parametrize("form", FILES)
def test_a_changed_byte_gives_a_refusal_or_a_sound_model(form):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        content = bytearray(FILES[form])
        content[rng.integers(min(len(content), 4500))] = rng.choice([*b'0199- \n"[\0\xff'])
        try:
            found = open_base_model(content).scorer(X)
        except InvalidInputError:
            refused += 1
        else:
            assert ((found >= 0) & (found <= 1)).all()
    assert refused > 30


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_file_as_windows_saves_it(form):
    clean = FILES[form]
    if form == "json":
        clean = json.dumps(json.loads(clean), indent=1).encode()
    saved = b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n")
    assert (open_base_model(saved).scorer(X) == open_base_model(FILES[form]).scorer(X)).all()


def test_too_many_trees(monkeypatch):
    monkeypatch.setattr("tailwise.base_models._treelite.MAX_WORK", 100)
    assert "too many trees" in refusal(LIGHTGBM).message


def test_without_the_extra(monkeypatch):
    for module in ("_lightgbm", "_xgboost", "_treelite"):
        monkeypatch.delitem(sys.modules, f"tailwise.base_models.{module}", raising=False)
    monkeypatch.setitem(sys.modules, "treelite", None)
    assert "`base-model` extra" in refusal(LIGHTGBM).message
