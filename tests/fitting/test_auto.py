import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

from tailwise import TailClassifier, simulate_logistic
from tailwise.fitting import ScaledLogistic, _auto
from tailwise.tasks.classification._objective import BinaryObjective

X, y = simulate_logistic(600)
NEW, _ = simulate_logistic(500, seed=1)
rng = np.random.default_rng(0)
pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.usefixtures("full_size"),
]


def candidates(model, key):
    return {candidate["name"]: candidate[key] for candidate in model.evidence_["candidates"]}


def test_it_stays_accurate_far_past_the_training_range():
    model = TailClassifier().fit(*simulate_logistic(3000))
    rows, labels = simulate_logistic(30_000, seed=1)
    far = np.argsort(-rows.sum(axis=1))[:600]
    for factor in (1, 100, 1e30):
        assert model.score(factor * rows[far], labels[far]) > 0.92  # the best possible is 0.958
    assert np.mean(model.predict_plain_proba(100 * rows[far]).argmax(axis=1) == labels[far]) < 0.8
    assert model.evidence_["outcome"] == "gain"
    assert sum(w for name, w in candidates(model, "weight").items() if "plain" in name) < 0.25


def test_it_keeps_the_plain_model_where_the_angle_is_no_help(few_trees):
    """The label lies in a flag, which the angle cannot see."""
    flag = rng.random(600) < 0.5
    model = TailClassifier().fit(np.c_[X, flag], flag)
    assert model.score(np.c_[100 * NEW, flag[:500]], flag[:500]) > 0.98
    assert candidates(model, "weight")["angular linear"] == 0


@pytest.mark.parametrize("norm", ["l1", "l2", "max"])
def test_a_value_far_past_one_column_is_extreme_however_wide_the_table(norm, few_trees):
    wide = np.random.default_rng(0).pareto(0.5, (40, 300))
    model = TailClassifier(k=3, norm=norm, bulk="knn").fit(wide, y[:40])
    rows = np.tile(np.median(wide, axis=0), (301, 1))
    rows[np.arange(300), np.arange(300)] = 10 * wide.max(axis=0)
    assert model.region(rows).tolist() == ["extreme"] * 300 + ["bulk"]
    assert_array_equal(model.angle(rows[:300]).argmax(axis=1), np.arange(300))
    assert model.extreme_share_ == np.mean(model.region(wide) == "extreme")


def test_a_given_k_and_given_learners_take_the_place_of_the_defaults(few_trees):
    model = TailClassifier(k=40, extreme="margin", bulk="knn").fit(X, y)
    assert np.sum(model.region(X) == "extreme") == 39
    assert model.evidence_["k_curve"]["k"] == [40]
    names = ["plain knn", "angular margin", "radial trees"]
    assert list(candidates(model, "weight")) == names
    angular = TailClassifier("angular", extreme="knn", bulk="knn").fit(X, y)
    assert_array_equal(model.predict_plain_proba(NEW), angular.predict_plain_proba(NEW))


def test_the_region_narrows_where_the_tail_model_would_do_harm():
    """The extreme model is right on the 50 largest rows, and overconfident on the next 50."""
    labels = np.arange(100) % 2 == 0
    plain = np.where(np.arange(100) < 50, 0.5, labels)
    tail = np.where(np.arange(100) < 50, labels, 0.5)
    everyone, regions = np.ones(100, bool), np.arange(100) < np.c_[[100, 50, 25]]
    rows = labels, np.ones(100), everyone, everyone
    stack = _auto.Stack(
        BinaryObjective(),
        np.c_[plain, tail][:, None],
        1,
        np.ones(2),
        np.ones(2, bool),
        *rows,
        regions,
        np.zeros(100),
    )
    assert stack.choose(everyone).region == 1


def test_the_weights_solve_their_penalised_problem():
    chance = rng.random(400)
    labels, weights = rng.random(400) < chance, rng.exponential(size=400)
    answers = np.c_[chance**2, chance**0.5, np.full(400, 0.5), 1 - chance]
    prior = np.array([0.4, 0.3, 0.2, 0.1])

    def brier(w):
        return np.average((answers @ w - labels) ** 2, weights=weights)

    pull = 100 * min(map(brier, np.eye(4))) * (weights @ weights) / weights.sum() ** 2
    best = minimize(
        lambda w: brier(w) + pull * np.sum((w - prior) ** 2),
        prior,
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )
    assert_allclose(
        BinaryObjective().blend_weights(answers[:, None], labels, weights, prior), best.x, atol=1e-4
    )


def test_the_linear_members_ignore_the_units_of_a_column():
    columns, moved = np.log(X), np.log(X) * [1, 10, 1e3, 0.1] + 5
    first, second = (ScaledLogistic().fit(c, y).predict_proba(c) for c in (columns, moved))
    assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize("option", ["groups", "ordered", "neither"])
def test_dependent_rows_do_not_leak_into_their_own_score(option, few_trees):
    """Each row comes six times with its coin flip, so only a leak can beat 0.25."""
    rows, flips = np.repeat(X[:150], 6, axis=0), np.repeat(rng.random(150) < 0.5, 6)
    groups = np.arange(900) // 6 if option == "groups" else None
    honest = TailClassifier(ordered=option == "ordered").fit(rows, flips, groups=groups)
    leaky = TailClassifier(ordered=False).fit(rows, flips, groups="")
    scores = [model.evidence_["risk"]["regions"]["bulk"]["brier"] for model in (honest, leaky)]
    assert scores[0] > 0.22 > 0.1 > scores[1]


def test_ordered_rows_are_scored_without_their_future(few_trees):
    """The label flips for good after the first quarter, which only the future could tell."""
    model = TailClassifier(ordered=True, bulk="knn").fit(X, np.arange(600) >= 150)
    bulk = model.evidence_["risk"]["regions"]["bulk"]
    assert bulk["n"] + model.evidence_["k_curve"]["n"] == 450
    assert bulk["plain_misses"] > 150


def test_weights_pull_both_regions_towards_the_heavier_class(few_trees):
    flips = rng.random(600) < 0.5
    model = TailClassifier().fit(X, flips, sample_weight=np.where(flips, 9, 1))
    for region in ("extreme", "bulk"):
        assert model.predict_proba(NEW)[model.region(NEW) == region, 1].mean() > 0.75


@pytest.mark.parametrize(("ordered", "n_scored"), [(False, 200), (True, 150)])
def test_a_long_table_is_scored_on_one_fold(ordered, n_scored, few_trees, monkeypatch):
    monkeypatch.setattr(_auto, "ONE_FOLD_ABOVE", 500)
    regions = TailClassifier(ordered=ordered).fit(X, y).evidence_["risk"]["regions"]
    assert regions["extreme"]["n"] + regions["bulk"]["n"] == n_scored


def test_the_seed_alone_decides_the_model(few_trees):
    one, again, threaded, other = (
        TailClassifier(seed=seed, n_jobs=n_jobs).fit(X, y)
        for seed, n_jobs in ((1, None), (1, None), (1, 2), (2, None))
    )
    assert one.evidence_ == again.evidence_ == threaded.evidence_ != other.evidence_
    assert_array_equal(one.predict_proba(NEW), threaded.predict_proba(NEW))


def test_the_folds_survive_a_backend_that_pickles_them(few_trees):
    class Pickling(joblib.parallel.ThreadingBackend):
        def submit(self, func, callback=None):
            sent.append(pickle.dumps(func.items))
            func.items = pickle.loads(sent[-1])
            return super().submit(lambda: pickle.loads(pickle.dumps(func())), callback)

    sent = []
    with joblib.parallel_config(backend=Pickling(), n_jobs=2):
        remote = TailClassifier().fit(X, y)
    assert len(sent) > 7
    assert remote.evidence_ == TailClassifier().fit(X, y).evidence_


def test_progress_names_each_candidate_as_it_rises(few_trees):
    reports = []
    model = TailClassifier().fit(X, y, progress=lambda *report: reports.append(report))
    shares, steps = zip(*reports, strict=True)
    assert (shares[0], shares[-1]) == (0, 1)
    assert 0 < np.diff(shares[1:]).min() < np.diff(shares).max() < 0.25
    assert all(f"fitting the {name} model" in steps for name in candidates(model, "weight"))
