"""Missing values under method="auto"."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import HistGradientBoostingClassifier

from tailwise import TailClassifier
from tailwise.core import imputer as _imputer
from tailwise.core.imputer import Imputer
from tailwise.fitting._training_rows import _informative_gaps
from tests.fitting.rivers import rivers

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NONE = np.empty(0, np.int64)


def without(X, gauge, rows=slice(None)):
    X = X.copy()
    X[rows, gauge] = np.nan
    return X


@pytest.mark.parametrize("block", [128, 4])
@pytest.mark.parametrize("seed", range(3))
def test_an_estimate_is_the_conditional_median_of_lognormal_columns(seed, block, monkeypatch):
    monkeypatch.setattr(_imputer, "MOST_PREDICTORS", block)
    rng = np.random.default_rng(seed)
    loadings, blocks = rng.normal(size=(12, 7)) / np.sqrt(12), np.arange(7) // block
    logs = rng.normal(size=(19_000, 12)) @ loadings
    covariance = np.cov(logs.T) * (blocks == blocks[:, None])

    missing = rng.random((50, 7)) < np.linspace(0, 1, 50)[:, None]
    found = Imputer.fit(np.exp(logs), NONE).complete(np.where(missing, np.nan, np.exp(logs[:50])))
    for row, gap, completed in zip(logs, missing, found, strict=False):
        expected = covariance[gap][:, ~gap] @ np.linalg.solve(covariance[~gap][:, ~gap], row[~gap])
        assert_allclose(np.log(completed[gap]), expected, atol=0.1)
        assert_array_equal(completed[~gap], np.exp(row)[~gap])


def test_gaps_in_training_do_not_weaken_the_estimates():
    X = np.random.default_rng(0).normal(size=(4000, 1)) * [1, 2]
    imputer = Imputer.fit(without(X, 1, slice(None, None, 2)), NONE)
    assert imputer.complete(np.array([[2, np.nan]]))[0, 1] == pytest.approx(4, rel=0.05)


def test_a_column_that_is_mostly_zero_is_estimated_as_zero_and_a_flag_as_a_flag():
    rng = np.random.default_rng(0)
    size, claim = rng.lognormal(size=2000), rng.lognormal(0, 2, 2000) * (rng.random(2000) < 0.05)
    imputer = Imputer.fit(np.c_[size, claim, size > 1], NONE)
    found = imputer.complete(np.array([[0.2, np.nan, np.nan], [5, np.nan, np.nan]]))
    assert found.tolist() == [[0.2, 0, 0], [5, 0, 1]]


@pytest.mark.parametrize(
    ("groups", "ordered", "found"),
    [(None, False, [0, 1]), (None, True, [1]), (np.arange(1000) // 50, False, [1])],
)
def test_one_outage_in_a_quiet_spell_is_no_evidence(groups, ordered, found):
    """Column 0 was dead for 300 dry days, 1 fails in every flood, and 2 now and then."""
    days = np.arange(1000)
    floods = (days % 5 == 0) & (days >= 300)
    X = np.where(np.c_[days < 300, floods, days % 31 == 0], np.nan, 1.0)
    assert _informative_gaps(X, floods, groups, ordered).tolist() == found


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
    assert any("columns: x0. The model may take a gap" in text for text in model.warnings_)


def test_a_given_learner_sees_only_the_tables_columns(few_trees):
    X, y, _ = rivers(300, 0)
    rising = HistGradientBoostingClassifier(max_iter=5, monotonic_cst=[1] * 5)
    model = TailClassifier(bulk=rising).fit(without(X, 0, slice(100)), y)
    assert model._model.predictor.bulk[0].scorer.estimator.n_features_in_ == 5


def test_an_estimate_stays_in_range_and_leaves_the_input_alone(few_trees):
    X, y, _ = rivers(300, 0)
    rows = np.array([[np.nan, *[1e300] * 4], [np.nan, *[-1e300] * 4], [np.nan] * 5])
    before, model = rows.copy(), TailClassifier().fit(X, y)
    placed = model._model.predictor.geometry.place(rows)
    assert X[:, 0].min() <= placed.X[1, 0] < np.quantile(X[:, 0], 0.05)
    assert X[:, 0].max() >= placed.X[0, 0] > np.quantile(X[:, 0], 0.95)
    assert_allclose(placed.X[2], np.median(X, axis=0), rtol=0.02)
    assert placed.n_missing.tolist() == [1, 1, 5]
    assert_array_equal(rows, before)


def test_the_card_says_what_becomes_of_a_missing_value(few_trees):
    X, y, _ = rivers(300, 0)
    for method, effect in (("auto", "is estimated"), ("angular", "adds the least")):
        model = TailClassifier(method, extreme="knn", bulk="knn").fit(without(X, 0, slice(7)), y)
        assert any("7 of 300" in text and effect in text for text in model.warnings_)
