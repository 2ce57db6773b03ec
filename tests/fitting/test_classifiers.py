import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from tailwise import (
    AngularClassifier,
    InvalidInputError,
    TailClassifier,
    simulate_logistic,
    tail_risk,
)

X, y = simulate_logistic(900)
NEW, _ = simulate_logistic(1500, seed=1)
FOREST = {"name": "forest", "n_estimators": 10}
LEARNERS = [FOREST, "knn", {"name": "boosting", "max_iter": 10}, "margin"]


def routed(learner="knn", **options):
    return TailClassifier("angular", **{"extreme": learner, "bulk": learner, **options})


def warns(model, words):
    return any(words in warning for warning in model.warnings_)


@pytest.mark.parametrize(("norm", "order"), [("l1", 1), ("l2", 2), ("max", np.inf)])
def test_algorithm_1_written_out(norm, order):
    n, k = len(X), 30
    train = (n + 1) / (n + 1 - rankdata(X, axis=0))
    new = (n + 1) / (n + 1 - (NEW[:, None] >= X).sum(axis=1))
    train_radius, radius = (np.linalg.norm(V, order, axis=1) for V in (train, new))
    top = np.argsort(-train_radius, kind="stable")[:k]
    forest = RandomForestClassifier(10, random_state=0)
    angular = forest.fit((train / train_radius[:, None])[top], y[top]).predict_proba(
        new / radius[:, None]
    )
    plain = forest.fit(X, y).predict_proba(NEW)
    far = radius > train_radius[top[-1]]

    model = routed(FOREST, norm=norm).fit(X, y)
    assert (model.k_, model.threshold_) == (k, pytest.approx(train_radius[top[-1]]))
    assert_allclose(model.radius(NEW), radius)
    assert_array_equal(model.region(NEW) == "extreme", far)
    assert_allclose(model.predict_proba(NEW), np.where(far[:, None], angular, plain), atol=1e-12)
    assert_allclose(model.predict_plain_proba(NEW), plain, atol=1e-12)
    alone = AngularClassifier(FOREST, norm=norm).fit(X, y)
    assert_allclose(alone.predict_proba(NEW), angular, atol=1e-12)


def test_the_row_at_the_threshold_is_bulk():
    model = routed(k=40).fit(X, y)
    assert np.sum(model.region(X) == "extreme") == 39 == round(model.extreme_share_ * len(X))


@pytest.mark.parametrize("learner", [{"name": "forest", "n_estimators": 30}, "knn", "margin"])
def test_the_angle_beats_a_plain_forest_far_out(learner):
    model = routed(FOREST, extreme=learner, k=100).fit(*simulate_logistic(5000))
    risk = tail_risk(model, *simulate_logistic(20_000, seed=1))
    assert risk.error[0] < 0.7 * risk.plain_error[0]


@pytest.mark.parametrize(
    ("k", "count"), [(None, 30), (7, 7), (0.07, 63), (1e-9, 1), (1, 1), (1.0, 900)]
)
def test_k_as_a_count_or_a_share(k, count):
    assert routed(k=k).fit(X, y).k_ == count


@pytest.mark.parametrize("ordered", [False, True])
def test_cross_validation_takes_the_best_k(ordered):
    model = routed(k="cv", ordered=ordered).fit(X, y, groups=np.arange(len(y)) // 3)
    curve = json.loads(json.dumps(model.evidence_))["k_curve"]
    assert curve["k"] == [15, 30, 60, 120, 240]
    assert model.k_ == curve["k"][np.argmin(curve["brier"])]


def test_groups_keep_copies_of_a_row_out_of_its_own_fold():
    noise = np.random.default_rng(0).integers(2, size=len(y))
    copies = np.repeat(np.arange(len(y)), 4)
    model = routed({"name": "knn", "n_neighbors": 1}, k="cv", ordered=False)
    leaky = model.fit(X[copies], noise[copies], groups="").evidence_["k_curve"]["brier"]
    honest = model.fit(X[copies], noise[copies], groups=copies).evidence_["k_curve"]["brier"]
    assert min(leaky) < 0.1 < min(honest)
    assert model.fit(X[copies], noise[copies]).evidence_["k_curve"]["brier"] == honest


@pytest.mark.parametrize("learner", LEARNERS)
def test_huge_and_missing_values_fit_and_predict(learner):
    wild = np.c_[X, np.full(len(X), np.nan), np.ones(len(X))]
    wild[:4, 0] = 1e39, 1e300, -1e300, np.nan
    model = routed(learner).fit(wild, y)
    rows = np.array([1e39, 1e300, -1e300, np.finfo(float).max, np.nan])[:, None] * np.ones(6)
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
    assert model.region(rows).tolist() == ["extreme", "extreme", "bulk", "extreme", "bulk"]
    assert model.tail_columns_.tolist() == [0, 1, 2, 3]
    assert warns(model, "miss a value")


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_tail_of_one_class_fits_with_a_warning(learner):
    model = routed(learner).fit(X, X.max(axis=1) > 3)
    assert warns(model, "only one class")
    assert model.predict_proba([[1e4, 1, 1, 1]]).tolist() == [[0, 1]]


def test_sides_decide_what_is_extreme():
    model = routed(tails=["upper", "lower", "both", "none"]).fit(X, y)
    high, low = (np.where(np.eye(4), far, np.median(X)) for far in (1e9, -1e9))
    assert (model.region(high) == "extreme").tolist() == [True, False, True, False]
    assert (model.region(low) == "extreme").tolist() == [False, True, True, False]


def test_with_no_column_in_the_radius_every_row_is_bulk():
    model = routed(FOREST).fit(X > 1, y)
    assert warns(model, "extreme region is empty")
    assert_array_equal(model.predict_proba(NEW), model.predict_plain_proba(NEW))


def test_regions_that_are_hard_to_reach_are_reported():
    assert warns(routed(k=1).fit(X, y), "extreme region is empty")
    wide = np.random.default_rng(0).random((100, 80))
    assert warns(routed().fit(wide, y[:100]), "no single column")
    assert not routed().fit(X, y).warnings_


@pytest.mark.parametrize("learner", LEARNERS)
def test_weights_pull_both_regions_towards_the_heavier_class(learner):
    even, tilted = (routed(learner, k=200).fit(X, y, weights) for weights in (None, 1 + 20 * y))
    shift = (tilted.predict_proba(NEW) - even.predict_proba(NEW))[:, 1]
    assert tilted.threshold_ == even.threshold_
    assert all(shift[even.region(NEW) == region].mean() > 0 for region in ("extreme", "bulk"))


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**900])
def test_only_the_ratios_of_weights_matter(scale):
    plain, scaled = (routed(LEARNERS[2]).fit(X, y, (1 + y) * s) for s in (1, scale))
    assert_allclose(scaled.predict_proba(NEW), plain.predict_proba(NEW))


def test_columns_too_fine_for_the_learners_are_named():
    table = np.c_[X[:, 0], X[:, 1] * 1e-9, X[:, 2] + 1.7e9, X[:, 3] * 1e200, np.full(len(X), 1e9)]
    assert warns(routed().fit(table, y), "some columns: x1, x2, x3.")


def test_rows_of_weight_zero_are_left_out():
    weighted = routed().fit(X, y, np.arange(len(y)) < 500)
    assert_allclose(weighted.predict_proba(NEW), routed().fit(X[:500], y[:500]).predict_proba(NEW))


def test_the_cutoff_applies_strictly_to_the_positive_class():
    model = routed(positive="calm", cutoff=0.2).fit(X, np.where(y, "storm", "calm"))
    calm = model.predict_proba(NEW)[:, 0]
    assert (calm == 0.2).any()
    assert_array_equal(model.predict(NEW), np.where(calm > 0.2, "calm", "storm"))


@pytest.mark.parametrize("options", [{}, {"p": 1}, {"weights": "distance", "n_neighbors": 9}])
def test_neighbours_vote_as_in_scikit_learn(options):
    train, new = (rows.astype(np.float32).astype(float) for rows in (X, NEW))
    expected = KNeighborsClassifier(**options).fit(train, y).predict_proba(new)
    model = routed(KNeighborsClassifier(**options)).fit(train, y)
    assert_allclose(model.predict_plain_proba(new), expected, atol=1e-9)


def test_tied_neighbours_do_not_depend_on_the_order_of_rows():
    forward, backward = (routed().fit(X.round()[::s], y[::s]) for s in (1, -1))
    assert_allclose(forward.predict_plain_proba(NEW), backward.predict_plain_proba(NEW))


def test_a_classifier_without_probabilities_will_do():
    model = routed(bulk=LinearSVC()).fit(np.log(X), X[:, 0] > 2)
    assert model.score(np.log(NEW), NEW[:, 0] > 2) > 0.95


def test_the_seed_decides_the_model():
    first, again, other = (routed(FOREST, seed=s).fit(X, y).predict_proba(NEW) for s in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).any()


def test_a_failed_refit_leaves_no_half_model():
    model = routed(k=100).fit(X, y)
    with pytest.raises(InvalidInputError, match="k=100 exceeds the 50"):
        model.fit(X[:50, :2], y[:50])
    with pytest.raises(NotFittedError):
        model.predict(X[:, :2])


def test_progress_rises_to_one():
    shares = []
    routed().fit(X, y, progress=lambda share, stage: shares.append(share))
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize(
    ("options", "data", "code"),
    [
        *[({"k": k}, {}, "invalid_k") for k in (901, 0, -3, 2.5, True, "sqrt", np.nan)],
        *[({name: "x"}, {}, "invalid_option") for name in ("method", "norm", "cutoff", "seed")],
        ({"extreme": "svm"}, {}, "unknown_learner"),
        ({"bulk": {"name": "forest", "trees": 3}}, {}, "invalid_learner"),
        ({"bulk": {"name": "knn", "n_neighbors": 0}}, {}, "invalid_learner"),
        ({"positive": 2}, {}, "unknown_class"),
        ({}, {"y": 0 * y}, "one_class"),
        ({}, {"y": np.arange(len(y)) % 33}, "too_many_classes"),
        ({}, {"y": y[1:]}, "invalid_table"),
        ({}, {"X": X * np.inf}, "invalid_table"),
        ({}, {"sample_weight": y - 0.5}, "invalid_weights"),
        ({"k": "cv"}, {"groups": 0 * y}, "invalid_groups"),
    ],
)
def test_bad_input_is_refused(options, data, code):
    with pytest.raises(InvalidInputError) as refusal:
        routed().set_params(**options).fit(**{"X": X, "y": y, **data})
    assert refusal.value.code == code
