import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from threadpoolctl import ThreadpoolController

from tailwise import TailClassifier, simulate_logistic
from tailwise.fitting import _threads

X, y = simulate_logistic(200)
seen = []


def openmp():
    return ThreadpoolController().select(user_api="openmp")


class Spy(DummyClassifier):
    def fit(self, X, y):
        seen.append(max(pool["num_threads"] for pool in openmp().info()))
        return super().fit(X, y)

    def predict_proba(self, X):
        seen.append(max(pool["num_threads"] for pool in openmp().info()))
        return super().predict_proba(X)


@pytest.fixture(autouse=True)
def eight_threads():
    with openmp().limit(limits=8):
        yield
        assert {pool["num_threads"] for pool in openmp().info()} == {8}


def test_a_small_prediction_stays_on_one_thread():
    model = TailClassifier("angular", extreme="knn", bulk=Spy()).fit(X, y)
    for rows, threads in ((X[:1], 1), (np.tile(X, (20, 1)), 8)):
        model.predict_plain_proba(rows)
        assert seen[-1] == threads


@pytest.mark.parametrize(
    ("is_large", "n_jobs", "threads"),
    [(False, None, 1), (True, None, 8), (True, 1, 1), (True, 4, 2)],
)
def test_a_fit_keeps_within_its_workers(is_large, n_jobs, threads, monkeypatch):
    if is_large:
        monkeypatch.setattr(_threads, "_SMALL_FIT", 0)
    seen.clear()
    TailClassifier("angular", extreme="knn", bulk=Spy(), n_jobs=n_jobs).fit(X, y)
    assert seen[0] == max(seen) == threads
