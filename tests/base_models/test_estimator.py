"""``TailClassifier(base_model=...)``."""

import pickle
import re
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from tailwise import InvalidInputError, TailClassifier, TailRegressor, evaluate, load, save
from tests.base_models.models import (
    NAMES,
    draw,
    extreme,
    file_of,
    frame,
    frame_with_categories,
    light,
)

pytestmark = pytest.mark.usefixtures("few_trees")

OLD, NEW, LATER = frame(2000), frame(600, seed=1), frame(1500, seed=2)
BASE = light(*OLD)
ASCII = ["west", "NA", "east", "north"]


def assert_keeps(model, rows, expected):
    """The base model answers for bulk rows, and is the bulk model on all."""
    bulk, column = model.region(rows) == "bulk", model.classes_.tolist().index(model.positive_)
    assert 0.5 < bulk.mean() < 1
    assert_allclose(model.predict_proba(rows)[bulk, column], expected[bulk], rtol=0, atol=1e-6)
    assert_allclose(model.predict_plain_proba(rows)[:, column], expected, rtol=0, atol=1e-6)


def saved(model, folder):
    save(model, folder / "model.tailwise")
    return load(folder / "model.tailwise")


@pytest.mark.parametrize("method", ["auto", "angular"])
@pytest.mark.parametrize(
    "make", [light, extreme, lambda X, y: RandomForestClassifier(10, max_depth=6).fit(X, y)]
)
def test_it_keeps_the_base_model_and_matches_columns_by_name(make, method, tmp_path):
    base = make(*OLD)
    train, rows = (
        table[NAMES[::-1]].assign(other=table["count"] ** 2) for table, _ in (NEW, LATER)
    )
    model = TailClassifier(method, base_model=base).fit(train, NEW[1])
    for each in (model, pickle.loads(pickle.dumps(model)), saved(model, tmp_path)):
        assert_keeps(each, rows, base.predict_proba(LATER[0])[:, 1])
        assert_allclose(each.predict_proba(rows), model.predict_proba(rows), atol=1e-6)
    assert "Your model scores" in model.evidence_["verdict"]


@pytest.mark.filterwarnings("ignore:Column .* has categories")
@pytest.mark.parametrize("library", ["LightGBM", "XGBoost"])
def test_a_frame_with_categories(library, tmp_path):
    tables = [frame_with_categories(n, seed, ASCII) for seed, n in enumerate((3000, 300, 1000))]
    base = (
        light(*tables[0]) if library == "LightGBM" else extreme(*tables[0], enable_categorical=True)
    )
    (X, y), (rows, _) = tables[1:]
    model = TailClassifier(base_model=base).fit(X.astype({"region": object}), y)
    assert model.tail_columns_.tolist() == [0, 2, 3]  # the next column holds codes
    resorted = rows.assign(plan=rows["plan"].cat.reorder_categories([2, 10, 30]))
    for each in (model, saved(model, tmp_path)):
        assert_keeps(each, resorted, base.predict_proba(rows)[:, 1])
    assert str(rows["region"].dtype) == "category"


def test_columns_with_no_names_match_by_position():
    (X, y), (rows, _) = draw(600, seed=1), draw(500, seed=2)
    base = extreme(*draw(1000))
    model = TailClassifier(base_model=base).fit(X, y)
    assert_keeps(model, rows, base.predict_proba(rows)[:, 1])
    assert not any("position" in text for text in model.warnings_)
    for given, table in ((base, NEW[0]), (BASE, X)):
        assert any(
            "by position" in w for w in TailClassifier(base_model=given).fit(table, y).warnings_
        )
    with pytest.raises(InvalidInputError, match="takes 4 columns, and the table offers 3"):
        TailClassifier(base_model=base).fit(X[:, :3], y)


def test_a_column_that_the_table_lacks():
    with pytest.raises(InvalidInputError, match="no column 'balance', which the base model needs"):
        TailClassifier(base_model=BASE).fit(NEW[0].drop(columns="balance"), NEW[1])


@pytest.mark.parametrize("positive", ["fraud", "ok"])
@pytest.mark.parametrize("trained_on", ["labels", "codes"])
@pytest.mark.parametrize("form", ["object", "file"])
def test_its_class_is_mapped_to_the_labels(positive, trained_on, form, tmp_path):
    old, new = (np.where(y, "fraud", "ok") for _, y in (OLD, NEW))
    base = light(OLD[0], old) if trained_on == "labels" else BASE
    given, gives = file_of(base) if form == "file" else base, "ok" if base is not BASE else "fraud"
    model = TailClassifier(base_model=given, positive=positive).fit(NEW[0], new)
    expected = base.predict_proba(LATER[0])[:, int(positive == gives)]
    for each in (model, saved(model, tmp_path)):
        assert_keeps(each, LATER[0], expected)
    assert model._model.card["options"]["base_positive"] == gives
    is_recorded = (trained_on, form) == ("labels", "object")
    assert any("state base_positive" in text for text in model.warnings_) != is_recorded


def test_a_class_that_the_rows_cannot_show_must_be_stated():
    constant, labels = light(*OLD, min_child_samples=5000), np.where(NEW[1], "fraud", "ok")
    model = TailClassifier(base_model=constant, positive="fraud")
    with pytest.raises(InvalidInputError, match="set base_positive to 'ok' or 'fraud'"):
        model.fit(NEW[0], labels)
    model.set_params(base_positive="fraud").fit(NEW[0], labels)
    assert_keeps(model, LATER[0], constant.predict_proba(LATER[0])[:, 1])
    with pytest.raises(InvalidInputError, match="probability of 'theft', and the labels are"):
        model.set_params(base_positive="theft").fit(NEW[0], labels)


def test_labels_of_0_and_1_are_never_swapped():
    model = TailClassifier(base_model=BASE).fit(NEW[0], 1 - NEW[1])
    assert_keeps(model, LATER[0], BASE.predict_proba(LATER[0])[:, 1])
    assert any("say so in base_positive" in text for text in model.warnings_)


def test_the_verdict_and_an_evaluation_give_the_scores_of_the_base_model():
    model = TailClassifier(base_model=BASE).fit(X := LATER[0], y := LATER[1])
    pattern = r"Your model scores ([\d.]+) and tailwise ([\d.]+) on the largest ([\d.]+)% of rows"
    theirs, _, share = map(float, re.match(pattern, model.evidence_["verdict"]).groups())
    top = np.argsort(-model.radius(X))[:149]
    assert share == 9.9
    assert theirs == pytest.approx(
        brier_score_loss(y[top], BASE.predict_proba(X)[top, 1]), abs=6e-4
    )

    X, y = frame(3000, seed=3)
    far, found = model.region(X) == "extreme", evaluate(model, X, y)["verdict"]
    scores = [brier_score_loss(y[far], m.predict_proba(X)[far, 1]) for m in (BASE, model)]
    assert_allclose([*map(float, re.search(pattern, found).groups()[:2])], scores, atol=6e-4)


def test_it_follows_a_trend_past_the_range_in_which_the_base_model_levels_off():
    rng = np.random.default_rng(0)

    def table(n, scale=1):
        X = scale * (1 + rng.pareto(2, (n, 2)))
        return X, np.log(X[:, 0] / X[:, 1]) * 3 + rng.logistic(size=n) > 0

    base, (rows, y) = extreme(*table(1000)), table(2000, scale=1000)
    model = TailClassifier(base_model=base).fit(*table(1000))
    ours, theirs = (brier_score_loss(y, m.predict_proba(rows)[:, 1]) for m in (model, base))
    assert ours < 0.85 * theirs


def test_a_base_model_that_is_far_better_keeps_the_largest_rows():
    rng = np.random.default_rng(0)
    X = 1 + rng.pareto(1, (22_000, 2))
    y = np.sin(8 * np.log(X[:, 0])) > 0
    base = light(X[400:20_000], y[400:20_000], n_estimators=100, max_bin=4000, min_child_samples=3)
    model = TailClassifier(base_model=base).fit(X[:400], y[:400])
    top = 20_000 + np.argsort(-model.radius(X[20_000:]))[:50]
    assert abs(model.predict_proba(X[top]) - base.predict_proba(X[top])).max() < 0.15


@pytest.mark.parametrize("options", [{}, {"method": "angular"}, {"ordered": True}])
def test_it_warns_of_rows_that_the_base_model_has_seen(options):
    for table, is_seen in ((OLD, True), (LATER, False)):
        model = TailClassifier(base_model=BASE, **options).fit(*table)
        assert any("too good to be true" in text for text in model.warnings_) == is_seen
        assert ("trained on these rows" in model.evidence_["verdict"]) == is_seen


def test_reasons_add_up(tmp_path):
    model, rows = TailClassifier(base_model=BASE).fit(*NEW), LATER[0][:60]
    for each in (model, saved(model, tmp_path)):
        found = each.reasons(rows)
        total = found.reference + found.contributions.sum(axis=1)
        assert_allclose(total, model.predict_proba(rows)[:, 1], atol=1e-6)


def test_a_pipeline_is_kept_through_a_clone_and_through_its_own_later_fit(tmp_path):
    steps = make_column_transformer((SimpleImputer(), ["balance", "count"])), LogisticRegression()
    base = make_pipeline(*steps).fit(*OLD)
    expected = base.predict_proba(LATER[0])[:, 1]
    model = clone(TailClassifier(base_model=base)).fit(*NEW)
    assert cross_val_score(model, *NEW, cv=2).min() > 0.6
    base.fit(NEW[0], 1 - NEW[1])
    assert_keeps(model, LATER[0], expected)
    with pytest.raises(
        InvalidInputError, match="its base model, a Pipeline, has no form as arrays"
    ):
        save(model, tmp_path / "model")


@pytest.mark.parametrize(
    "make", [extreme, RandomForestClassifier(5, max_depth=4, random_state=0).fit]
)
def test_the_users_model_never_changes(make):
    base = make(*OLD)
    before, model = pickle.dumps(base), TailClassifier("angular", extreme="knn", base_model=base)
    assert clone(model).set_params(base_model__max_depth=1).base_model.max_depth == 1
    clone(model).base_model.set_params(max_depth=1)
    search = GridSearchCV(model, {"base_model__max_depth": [2]}, cv=2).fit(*NEW)
    assert model.set_params(base_model__max_depth=3).get_params()["base_model__max_depth"] == 3
    assert pickle.dumps(base) == before
    assert_keeps(search.best_estimator_, LATER[0], base.predict_proba(LATER[0])[:, 1])


def test_a_scikit_learn_model_sees_the_types_of_the_frame():
    types = {"count": int, "code": pd.CategoricalDtype(range(40))}
    old, new, rows = (table.astype(types) for table, _ in (OLD, NEW, LATER))
    as_text = FunctionTransformer(lambda table: table[["count"]].astype(str))
    for base in (
        make_pipeline(as_text, OneHotEncoder(handle_unknown="ignore"), LogisticRegression()),
        CalibratedClassifierCV(clone(BASE), cv=2),
    ):
        model = TailClassifier(base_model=base.fit(old, OLD[1])).fit(new, NEW[1])
        assert_keeps(model, rows, base.predict_proba(rows)[:, 1])


def test_a_search_gives_its_best_model(tmp_path):
    search = GridSearchCV(clone(BASE), {"num_leaves": [4, 8]}, cv=2).fit(*OLD)
    model = TailClassifier(base_model=FrozenEstimator(search)).fit(*NEW)
    assert_keeps(saved(model, tmp_path), LATER[0], search.predict_proba(LATER[0])[:, 1])


def test_names_that_are_numbers_match_in_any_order():
    old, new, rows = (table.set_axis([2, 0, 3, 1], axis=1) for table, _ in (OLD, NEW, LATER))
    base = light(old, OLD[1])
    model = TailClassifier(base_model=base).fit(new[[0, 1, 2, 3]], NEW[1])
    assert_keeps(model, rows, base.predict_proba(rows)[:, 1])


def test_a_model_file_needs_none_of_the_libraries(tmp_path):
    model = TailClassifier(base_model=BASE).fit(*NEW)
    save(model, tmp_path / "model")
    script = (
        "import sys; sys.modules.update(dict.fromkeys('lightgbm xgboost treelite sklearn'.split()))"
        "\nimport tailwise; print(tailwise.load(sys.argv[1]).predict_proba([[1, 2, 0, 7]])[0, 1])"
    )
    found = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"])
    assert float(found) == pytest.approx(BASE.booster_.predict([[1, 2, 0, 7]])[0], abs=1e-9)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bulk": "forest"}, "give only one"),
        ({"monotone": {"count": 1}}, "monotone cannot be promised"),
        ({"base_model": None, "base_positive": 1}, "there is none"),
    ],
)
def test_options_that_contradict_it(options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        TailClassifier(**{"base_model": BASE} | options).fit(*NEW)


@pytest.mark.parametrize("region", ["bulk", "extreme"])
def test_a_fitted_learner_warns_that_it_is_refitted(region):
    X, y = draw(200)
    forest = RandomForestClassifier(3)
    with warnings.catch_warnings(action="error"):
        TailClassifier(**{region: forest}).fit(X, y)
        TailClassifier(bulk=FrozenEstimator(forest.fit(X, y))).fit(X, y)
    with pytest.warns(UserWarning, match=f"given as {region} .* refitted.*base_model") as caught:
        model = TailClassifier(**{region: forest}).fit(X, y)
    assert [(w.filename, str(w.message) in model.warnings_) for w in caught] == [(__file__, True)]
    with pytest.warns(UserWarning, match=r"refitted on these rows\.$"):
        TailRegressor(**{region: RandomForestRegressor(3).fit(X, y)}).fit(X, X[:, 0])
