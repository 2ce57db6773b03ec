"""TailClassifier on three classes or more."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from tailwise import (
    AngularClassifier,
    InvalidInputError,
    TailClassifier,
    evaluate,
    load,
    save,
    simulate_logistic,
    tail_risk,
)
from tests.runtime.models import BOOSTING, FOREST, awkward_rows

NAMES = np.array(["together", "loose", "apart"])


def draw(n, seed=0):
    X, codes = simulate_logistic(n, dependence=(0.1, 0.4, 0.9), seed=seed)
    return X, NAMES[codes]


(X, y), (NEW, LABELS) = draw(2400), draw(6000, seed=1)


@pytest.fixture(scope="module")
def model():
    return TailClassifier().fit(X, y)


def test_probabilities_sum_to_one_and_the_likeliest_is_predicted(model):
    rows = awkward_rows(400)
    assert model.classes_.tolist() == sorted(NAMES)
    assert (model.positive_, model.cutoff_) == (None, None)
    for found in (model.predict_plain_proba(rows), model.predict_proba(rows)):
        assert found.min() >= 0
        assert_allclose(found.sum(axis=1), 1, rtol=1e-12)
    assert_array_equal(model.predict(rows), model.classes_[found.argmax(axis=1)])


def test_it_holds_on_rows_far_larger_than_any_in_training(model):
    far, forest = model.region(NEW) == "extreme", RandomForestClassifier(30, random_state=0)
    assert model.score(100 * NEW[far], LABELS[far]) > 0.8
    assert forest.fit(X, y).score(100 * NEW[far], LABELS[far]) < 0.6
    assert model.evidence_["extrapolation"]["outcome"] == "gain"


def test_angular_is_algorithm_1():
    model = TailClassifier("angular", k=150, extreme="knn", bulk=FOREST).fit(X, y)
    top, rows = np.argsort(-model.radius(X))[:150], NEW[model.region(NEW) == "extreme"]
    expected = KNeighborsClassifier().fit(model.angle(X[top]), y[top])
    found = model.predict_proba(rows)
    # Rows past the training range tie in their ranks, and the two share out ties differently.
    is_same = np.isclose(found, expected.predict_proba(model.angle(rows))).all(axis=1)
    assert is_same.mean() > 0.98


def test_the_figures_agree_with_scikit_learn(model):
    weights = np.random.default_rng(0).random(len(NEW))
    found, predicted = evaluate(model, NEW, LABELS, sample_weight=weights), model.predict(NEW)
    brier = metrics.brier_score_loss(LABELS, model.predict_proba(NEW), sample_weight=weights)
    assert found["overall"]["brier"] == pytest.approx(brier)
    assert found["overall"]["skill"] == pytest.approx(1 - brier / (2 / 3))
    parts = {name: model.region(NEW) == name for name in ("extreme", "bulk")}
    for figures, rows in [(found["overall"], slice(None))] + [
        (found["regions"][name], rows) for name, rows in parts.items()
    ]:
        pair, options = (LABELS[rows], predicted[rows]), {"sample_weight": weights[rows]}
        precision, recall, *_ = metrics.precision_recall_fscore_support(*pair, **options)
        assert_allclose([figures["precision"], figures["recall"]], [precision, recall])
        assert figures["error"] == pytest.approx(1 - metrics.accuracy_score(*pair, **options))
        assert figures["confusion"] == metrics.confusion_matrix(*pair).tolist()


def test_the_evidence_foretells_new_rows(model):
    evidence = json.loads(json.dumps(model.evidence_, allow_nan=False))
    assert evidence["overall"]["classes"] == sorted(NAMES)
    found, risk = evaluate(model, NEW, LABELS)["overall"], tail_risk(model, NEW, LABELS)
    low, high = evidence["overall"]["brier_interval"]
    assert low < found["brier"] < high
    assert_allclose(evidence["overall"]["recall"], found["recall"], atol=0.06)
    assert risk.brier[0] == pytest.approx(evidence["risk"]["brier"][0], abs=0.08)
    counts = sum(np.array(part["confusion"]) for part in evidence["regions"].values())
    assert counts.sum(axis=1).tolist() == [800] * 3


def test_noise_has_no_skill():
    labels = np.random.default_rng(0).integers(4, size=600)
    evidence = TailClassifier().fit(X[:600], labels).evidence_
    assert evidence["overall"]["has_skill"] is False
    assert "not to be relied on" in evidence["verdict"]


def test_reasons_add_up_to_the_predicted_class(model):
    found, probabilities = model.reasons(NEW[:30]), model.predict_proba(NEW[:30])
    assert_allclose(found.contributions.sum(axis=1) + found.reference, probabilities.max(axis=1))
    typical = model.predict_proba([[*found.reference_row.values()]])[0]
    assert_allclose(found.reference, typical[probabilities.argmax(axis=1)])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ordered": True},
        {"method": "angular", "extreme": FOREST, "bulk": BOOSTING},
        {"method": "angular", "extreme": "margin", "bulk": "knn"},
        {"method": "angular", "extreme": LogisticRegression(), "bulk": FOREST, "k": 2},
    ],
)
def test_a_class_of_two_rows_fits_and_the_file_agrees(options, tmp_path):
    rows, labels = X[:300].copy(), y[:300].astype(object)
    labels[np.argsort(rows.sum(axis=1))[:2]], rows[::7, 1] = "rare", np.nan
    model = TailClassifier(**options).fit(rows, labels)
    assert "'rare' (2 rows)" in model.warnings_[0]
    assert model.evidence_["overall"]["has_skill"] is not None
    save(model, tmp_path / "model")
    loaded, rows = load(tmp_path / "model"), awkward_rows(200)
    assert loaded.classes_.tolist() == model.classes_.tolist()
    assert_allclose(loaded.predict_proba(rows), model.predict_proba(rows), atol=1e-6)
    assert_allclose(loaded.predict_proba(rows).sum(axis=1), 1, rtol=1e-12)


@pytest.mark.parametrize(
    "learner", [GaussianNB(), LinearSVC(), FrozenEstimator(GaussianNB().fit(X[:, :1] > 9, y))]
)
def test_any_classifier_can_be_the_bulk_learner_but_not_be_saved(learner, tmp_path):
    sizes = np.repeat([[1.0], [-5.0], [9.0]], 50, axis=0) + X[:150, :1] / X[:150].sum()
    model = TailClassifier("angular", extreme=FOREST, bulk=learner).fit(sizes, NAMES.repeat(50))
    if isinstance(learner, FrozenEstimator):
        assert_allclose(model.predict_plain_proba(sizes), learner.predict_proba(sizes), atol=1e-6)
    else:
        assert model.predict([[-5.0], [9.0]]).tolist() == ["loose", "apart"]
    with pytest.raises(InvalidInputError, match="has no form as arrays"):
        save(model, tmp_path / "model")


def test_a_gap_that_goes_with_a_middle_class_is_evidence():
    rows = X[:900].copy()
    rows[np.flatnonzero(y[:900] == "loose")[:60], 0] = np.nan
    model = TailClassifier().fit(rows, y[:900])
    assert model.predict([[np.nan, 2, 2, 2], [2, 2, 2, 2]]).tolist() == ["loose", "together"]


def test_there_may_be_32_classes_and_no_more(tmp_path):
    sizes, model = np.arange(330.0)[:, None], TailClassifier("angular", extreme="knn", bulk=FOREST)
    save(model.fit(sizes[:320], np.arange(320) // 10), tmp_path / "model")
    assert load(tmp_path / "model").predict([[5], [155]]).tolist() == [0, 15]
    with pytest.raises(InvalidInputError, match="33 classes, and a model takes up to 32"):
        model.fit(sizes, np.arange(330) // 10)


def test_one_estimator_can_be_refitted_on_two_classes_and_on_three():
    model = TailClassifier("angular", extreme=FOREST, bulk=FOREST)
    for labels, positive in ((y, None), (y == "loose", True), (y, None)):
        assert model.fit(X[:200], labels[:200]).positive_ == positive
        assert set(model.predict(NEW)) == set(labels)


@pytest.mark.parametrize(
    "option",
    [
        {"positive": "loose"},
        {"cutoff": 0.3},
        {"miss_cost": 2},
        {"false_alarm_rate": 0.1},
        {"monotone": {0: 1}},
        {"base_model": GaussianNB().fit(X, y == "loose")},
    ],
    ids=lambda option: next(iter(option)),
)
def test_an_option_for_two_classes_is_refused(option):
    with pytest.raises(InvalidInputError, match=f"{next(iter(option))} is an option for two"):
        TailClassifier(**option).fit(X[:99], y[:99])


def test_the_default_cutoff_may_be_stated():
    assert len(TailClassifier("angular", cutoff=np.float64(0.5)).fit(X[:99], y[:99]).classes_) == 3


def test_other_refusals_name_the_estimator_to_use(model):
    with pytest.raises(InvalidInputError, match="use TailClassifier"):
        AngularClassifier().fit(X, y)
    with pytest.raises(InvalidInputError, match="use TailRegressor"):
        TailClassifier().fit(X, X[:, 0])
    with pytest.raises(InvalidInputError, match="'other' is not one of the model's classes"):
        evaluate(model, NEW[:2], ["loose", "other"])
