"""The networks on top of the linear models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from tailwise import TailClassifier, TailRegressor
from tailwise.runtime import ClassNetworks, Networks
from tailwise.tasks.classification._networks import NetworkLearner, fit_networks

pytestmark = pytest.mark.usefixtures("full_size")


def view(n, seed=0):
    return np.random.default_rng(seed).normal(size=(n, 4)).astype(np.float32)


def fitted(X, y, weights=None, **settings):
    return fit_networks(NetworkLearner(random_state=0, **settings), X, y, weights)


@pytest.mark.parametrize("m", [1, 3])
def test_the_kernels_agree_with_products_of_matrices(m):
    random, X = np.random.default_rng(0), view(50)
    shapes = (5, m), (5, 2 * 6), (2 * 6, 3), (2 * 3, m)
    linear, first, second, third = (random.normal(size=shape) for shape in shapes)
    model = ClassNetworks(linear, Networks(np.full((2, 4), [[-1.0], [2.0]]), first, second, third))
    model.check(4)
    expected = []
    for A, B, C in zip(np.hsplit(first, 2), np.vsplit(second, 2), np.vsplit(third, 2), strict=True):
        added = ((X.clip(-1, 2) @ A[:-1] + A[-1]).clip(0) @ B).clip(0) @ C
        odds = X @ linear[:-1] + linear[-1] + added
        expected.append(expit(odds) if m == 1 else softmax(odds, axis=1))
    assert_allclose(model(X), np.mean(expected, axis=0), rtol=1e-12)


def test_a_file_may_not_hold_networks_by_the_million():
    with pytest.raises(ValueError, match="over 8 networks"):
        Networks(*map(np.zeros, [(2, 3), (4, 0), (0, 1), (10**6, 1)])).check(3, 1)


def test_they_learn_an_interaction_and_carry_it_past_the_training_rows():
    X, far = view(3000), 5 * view(1000, seed=1)
    model = fitted(X, X[:, :1] * X[:, 1:2] > 0)
    assert np.mean((model(far) > 0.5) == (far[:, :1] * far[:, 1:2] > 0)) > 0.95


def test_they_add_little_where_the_linear_model_is_right():
    X, rows = view(3000), view(1000, seed=1)
    y = np.random.default_rng(2).random(3000) < expit(X[:, 0] - X[:, 1])
    linear = LogisticRegression().fit(X, y).predict_proba(rows)[:, 1:]
    assert np.mean((fitted(X, y[:, None])(rows) - linear) ** 2) < 0.005


def test_a_class_with_no_rows_gets_no_chance():
    X = view(600)
    codes = np.where(X[:, 0] * X[:, 1] > 0, 0, np.where(X[:, 2] > 0, 1, 3))
    for labels in (codes, 3 * (codes > 0)):
        found = fitted(X, labels[:, None] == np.arange(4))(X)
        assert_array_equal(found.any(axis=0), np.isin(range(4), labels))
        assert np.mean(found.argmax(axis=1) == labels) > 0.9


def test_rows_count_by_their_weights():
    X = view(1000)
    y = X[:, :1] * X[:, 1:2] > 0
    model = fitted(np.vstack([X, X]), np.vstack([y, ~y]), np.repeat([1.6, 0.4], 1000))
    assert model(X)[y].mean() == pytest.approx(0.8, abs=0.08)


def test_a_monotone_column_reaches_only_the_linear_model():
    X = view(1000)
    y = X[:, :1] * X[:, 1:2] + X[:, :1] > 0
    model = fitted(X, y, monotonic_cst=np.array([1, 0, 0, 0]))
    assert (model(X + np.float32([0.5, 0, 0, 0])) >= model(X)).all()


def test_record_rows_whose_class_follows_an_interaction_beat_a_forest():
    random = np.random.default_rng(0)
    X = np.exp(logs := random.normal(size=(8000, 4)))
    y = random.random(8000) < expit(3 * (logs[:, 0] - logs[:, 1]) * logs[:, 2])
    is_record = logs.max(axis=1) > 1.8
    briers = [
        np.mean(
            (
                model.fit(X[~is_record], y[~is_record]).predict_proba(X[is_record])[:, 1]
                - y[is_record]
            )
            ** 2
        )
        for model in (TailClassifier(), RandomForestClassifier(random_state=0))
    ]
    assert briers[0] < 0.9 * briers[1]


def test_a_regression_learns_a_smooth_interaction_closely():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 4))
    truth = 10 + X[:, 0] * X[:, 1] + X[:, 2] * X[:, 3]
    model = TailRegressor().fit(X[:3000], truth[:3000] + random.normal(0, 0.3, 3000))
    assert np.median(abs(model.predict(X[3000:]) - truth[3000:])) < 0.15
