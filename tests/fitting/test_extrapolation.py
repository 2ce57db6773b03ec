"""Rows larger than any in training, and the hand-over between the regions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from tailwise import TailClassifier, simulate_logistic
from tests.fitting.rivers import rivers

pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.usefixtures("full_size"),
]


@pytest.fixture(scope="module", params=[0, 1])
def floods(request):
    X, y, _ = rivers(2000, request.param)
    return TailClassifier().fit(X, y), X.max(axis=0)


def test_a_record_at_one_gauge_cancels_no_warning(floods):
    model, records = floods
    rows = rivers(10_000, 9)[0]
    confident = rows[model.predict_proba(rows)[:, 1] > 0.9]
    assert len(confident) > 50
    for gauge, record in enumerate(records):
        for factor in (2, 1000, 1e100):
            assert model.predict(np.where(np.arange(5) == gauge, factor * record, confident)).all()


def test_a_record_at_every_gauge_is_a_flood(floods):
    model, records = floods
    assert model.predict_proba(np.c_[[1.1, 2, 100, 1e200]] * records)[:, 1].min() > 0.9


@pytest.mark.parametrize("floods_are", [True, False], ids=["rising", "falling"])
def test_a_trend_carries_on_past_the_training_range(floods_are):
    """No training row has a chance above a half, and every scored one has a chance above 0.9."""
    X, y, chance = rivers(6000, 0, level=10)
    X, y = X[chance < 0.5][:3000], y[chance < 0.5][:3000] == floods_are
    rows, _, chance = rivers(30_000, 1, level=10)
    rows, column = rows[chance > 0.9], int(floods_are)
    ours = TailClassifier().fit(X, y).predict_proba(rows)[:, column]
    forest = RandomForestClassifier(50, random_state=0).fit(X, y).predict_proba(rows)[:, column]
    assert ours.mean() > 0.7 > 0.55 > forest.mean()


def test_no_trend_is_made_up_where_the_label_is_a_coin_flip():
    X, _, _ = rivers(2000, 0)
    model = TailClassifier().fit(X, np.random.default_rng(0).random(2000) < 0.2)
    assert model.predict_proba(2 * X[np.argsort(X[:, 0])[-50:]])[:, 1].mean() < 0.35


@pytest.mark.parametrize("options", [{}, {"k": 3}, {"k": 1.0}, {"bulk": "margin"}], ids=str)
def test_the_probability_does_not_jump_at_the_threshold(options, few_trees):
    X, y = simulate_logistic(500)
    model = TailClassifier(**options).fit(X, y)
    rays = simulate_logistic(40, seed=1)[0]
    below, above = np.full((40, 1), 1e-9), np.full((40, 1), 1e9)
    for _ in range(60):
        middle = np.sqrt(below * above)
        is_extreme = model.region(middle * rays)[:, None] == "extreme"
        below, above = np.where(is_extreme, below, middle), np.where(is_extreme, middle, above)
    assert set(model.region(below * rays)) == {"bulk"}
    assert set(model.region(above * rays)) == {"extreme"}

    # Empirical ranks move in steps, so the radius itself passes the threshold by one of those.
    overshoot = np.log2(model.radius(above * rays) / model.threshold_)
    routed, plain = model.predict_proba(above * rays), model.predict_plain_proba(above * rays)
    assert np.all(abs(routed - plain)[:, 1] <= overshoot + 1e-9)
    assert np.median(overshoot) < 0.02
    assert_allclose(model.predict_proba(below * rays), model.predict_plain_proba(below * rays))
    assert abs(model.predict_proba(1e4 * rays) - model.predict_plain_proba(1e4 * rays)).max() > 0.1


def test_boosting_has_no_weight_far_out(floods):
    weights = {c["name"]: c["outer_weight"] for c in floods[0].evidence_["candidates"]}
    assert weights["plain boosting"] == 0
    assert sum(weights.values()) == pytest.approx(1)


def test_the_trial_is_what_a_user_would_find_by_hand():
    X, y, _ = rivers(800, 0, level=8)
    forest = {"name": "forest", "n_estimators": 5}
    model = TailClassifier("angular", k=0.1, extreme=forest, bulk=forest).fit(X, y)
    radius, trial = model.radius(X), model.evidence_["extrapolation"]
    smaller, largest = radius < np.quantile(radius, 0.9), radius > np.quantile(radius, 0.95)
    assert (trial["n_train"], trial["n"]) == (720, 40)
    for key, learner in (
        ("brier", model),
        ("forest_brier", RandomForestClassifier(random_state=0)),
    ):
        probability = learner.fit(X[smaller], y[smaller]).predict_proba(X[largest])[:, 1]
        assert trial[key] == pytest.approx(brier_score_loss(y[largest], probability))
        assert f"{trial[key]:#.3g}" in trial["verdict"]
    assert trial["gain"] == pytest.approx(trial["forest_brier"] - trial["brier"])


def test_the_trial_learns_nothing_from_the_labels_that_it_scores():
    """The label flips among the largest rows, so an honest trial gets them wrong."""
    X, _, _ = rivers(800, 0)
    radius = TailClassifier(bulk="knn").fit(X, np.arange(800) % 2).radius(X)
    y = (radius > np.quantile(radius, 0.5)) & (radius < np.quantile(radius, 0.9))
    model = TailClassifier().fit(X, y)
    assert model.evidence_["extrapolation"]["brier"] > 0.8
    assert model.score(X, y) > 0.95


def test_the_trial_finds_the_gain_from_direction():
    trial = TailClassifier().fit(*simulate_logistic(1500)).evidence_["extrapolation"]
    assert trial["outcome"] == "gain"
    assert trial["brier"] < 0.15 < trial["forest_brier"]
    assert "beats an ordinary forest" in trial["verdict"]


def test_the_trial_keeps_the_names_labels_and_weights_of_its_fit(few_trees):
    X, y, _ = rivers(700, 0, level=8)
    weights, groups = np.where(y, 3.0, 1.0), np.arange(700) // 7
    numbered = TailClassifier(tails={1: "none"}).fit(X, y, weights, groups)
    named = TailClassifier(tails={"b": "none"}, positive="flood")
    named.fit(X, np.where(y, "flood", "no"), weights, groups, columns=list("abcde"))
    unweighted = TailClassifier(tails={1: "none"}).fit(X, y, groups=groups)
    first, same, other = (m.evidence_["extrapolation"] for m in (numbered, named, unweighted))
    assert first == same != other


def test_a_learner_that_cannot_manage_the_trial_still_fits():
    X, y = simulate_logistic(700)
    folds = PredefinedSplit(np.arange(700) % 2)  # of the whole table, and no other
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=folds)
    trial = (
        TailClassifier("angular", extreme="knn", bulk=search).fit(X, y).evidence_["extrapolation"]
    )
    assert trial["outcome"] == "untested"
    assert "the fit to 630 smaller rows failed (GridSearchCV could not" in trial["verdict"]


@pytest.mark.parametrize("fault", [MemoryError, RuntimeError])
def test_any_other_fault_in_the_trial_ends_the_fit(fault):
    class FailsOnFewerRows(LogisticRegression):
        def fit(self, X, y):
            if len(X) == 630:
                raise fault
            return super().fit(X, y)

    with pytest.raises(fault):
        TailClassifier("angular", extreme="knn", bulk=FailsOnFewerRows()).fit(
            *simulate_logistic(700)
        )


@pytest.mark.parametrize(
    ("case", "reason"),
    [("short", "it takes 30"), ("one class", "rarer class has 0"), ("one group", "one group")],
)
def test_the_trial_says_when_there_are_too_few_rows(case, reason, few_trees):
    X, y, _ = rivers(200 if case == "short" else 700, 0, level=8)
    radius = TailClassifier(bulk="knn").fit(X, y).radius(X)
    large = radius > np.quantile(radius, 0.92)
    labels, groups = large if case == "one class" else y, large if case == "one group" else None
    trial = TailClassifier().fit(X, labels, groups=groups).evidence_["extrapolation"]
    assert (trial["outcome"], trial["brier"]) == ("too_few", None)
    assert reason in trial["verdict"]
