"""Missing values under method="auto"."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import HistGradientBoostingClassifier

from tailwise import TailClassifier
from tailwise.extremes import _imputer
from tailwise.extremes._imputer import Imputer
from tests.extremes.rivers import rivers

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NONE = np.empty(0, np.int64)


def without(X, gauge, rows=slice(None)):
    X = X.copy()
    X[rows, gauge] = np.nan
    return X


@pytest.mark.parametrize("block", [128, 4])
@pytest.mark.parametrize("seed", range(3))
def test_an_estimate_is_the_gaussian_conditional_mean(seed, block, monkeypatch):
    monkeypatch.setattr(_imputer, "MOST_PREDICTORS", block)
    rng = np.random.default_rng(seed)
    logs = rng.normal(size=(500, 7)) @ rng.normal(size=(7, 7)) + 3
    mean, covariance = logs.mean(axis=0), np.cov(logs.T)
    shrinkage, blocks = min(block, 7) / (500 + min(block, 7)), np.arange(7) // block
    covariance *= np.where(np.eye(7), 1, 1 - shrinkage) * (blocks == blocks[:, None])

    missing = rng.random((50, 7)) < np.linspace(0, 1, 50)[:, None]
    found = Imputer.fit(logs, NONE).complete(np.where(missing, np.nan, logs[:50]))
    for row, gap, completed in zip(logs, missing, found, strict=False):
        known = np.linalg.solve(covariance[~gap][:, ~gap], (row - mean)[~gap])
        assert_allclose(completed[gap], mean[gap] + covariance[gap][:, ~gap] @ known)
        assert_allclose(completed[~gap], row[~gap])


def test_gaps_in_training_do_not_weaken_the_estimates():
    logs = np.random.default_rng(0).normal(size=(4000, 1)) * [1, 2]
    imputer = Imputer.fit(without(logs, 1, slice(None, None, 2)), NONE)
    assert imputer.complete(np.array([[3, np.nan]]))[0, 1] == pytest.approx(6, rel=0.05)


@pytest.mark.parametrize("dead_in_training", [0, 60, 400])
def test_a_dead_gauge_hides_few_floods(dead_in_training):
    X, y, _ = rivers(1500, 0)
    rows, labels, _ = rivers(10_000, 1)
    model = TailClassifier().fit(without(X, 3, slice(dead_in_training)), y)
    refit = TailClassifier().fit(np.delete(X, 3, axis=1), y)
    floods = rows[labels]
    caught = model.predict(without(floods, 3)).mean()
    assert caught > 0.9 * refit.predict(np.delete(floods, 3, axis=1)).mean() > 0.3
    assert np.median(model.radius(without(floods, 3)) / model.radius(floods)) > 0.9


@pytest.mark.parametrize("share", [0.04, 0.3])
@pytest.mark.parametrize("bulk", [None, "forest"])
def test_a_gap_that_carries_meaning_keeps_it(share, bulk):
    X, _, _ = rivers(550, 0)
    withheld = np.random.default_rng(0).random(550) < share
    model = TailClassifier(bulk=bulk).fit(without(X, 0, withheld), withheld)
    rows = rivers(300, 1)[0]
    assert model.predict(without(rows, 0)).mean() > 0.95
    assert model.predict(rows).mean() < 0.02


def test_a_given_learner_sees_only_the_tables_columns(few_trees):
    X, y, _ = rivers(300, 0)
    rising = HistGradientBoostingClassifier(max_iter=5, monotonic_cst=[1] * 5)
    model = TailClassifier(bulk=rising).fit(without(X, 0, slice(100)), y)
    assert model.bulk_[0].scorer.estimator.n_features_in_ == 5


def test_an_estimate_stays_in_range_and_leaves_the_input_alone(few_trees):
    X, y, _ = rivers(300, 0)
    rows = np.array([[np.nan, *[1e300] * 4], [np.nan, *[-1e300] * 4], [np.nan] * 5])
    before, model = rows.copy(), TailClassifier().fit(X, y)
    placed = model.geometry_.place(rows)
    assert placed.X[:2, 0].tolist() == [X[:, 0].max(), X[:, 0].min()]
    assert_allclose(placed.X[2], np.exp(np.log(X).mean(axis=0)), rtol=0.02)
    assert placed.n_missing.tolist() == [1, 1, 5]
    assert_array_equal(rows, before)


def test_the_card_says_what_becomes_of_a_missing_value(few_trees):
    X, y, _ = rivers(300, 0)
    for method, effect in (("auto", "is estimated"), ("angular", "adds the least")):
        model = TailClassifier(method, extreme="knn", bulk="knn").fit(without(X, 0, slice(7)), y)
        assert any("7 of 300" in text and effect in text for text in model.warnings_)
