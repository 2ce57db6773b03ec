"""A task with two outputs and an unbounded loss gets the shared fitting with no change to it."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

from tailwise import simulate_logistic
from tailwise.fitting import Candidate, Objective, RoutedEstimator, least_squares_weights


def moments(y):
    return np.c_[y, y**2]


@dataclass(eq=False)
class Regression:
    estimator: object

    def __call__(self, view):
        return np.ascontiguousarray(self.estimator.predict(view), float)


class TwoMoments(Objective):
    loss_name, estimator_type = "squared error", "regressor"
    learners: ClassVar = {
        "forest": partial(RandomForestRegressor, n_estimators=50, min_samples_leaf=5)
    }

    def loss(self, outputs, y):
        return ((outputs - moments(y)) ** 2).sum(axis=-1)

    def blend_weights(self, outputs, y, weights, prior):
        return least_squares_weights(outputs - moments(y)[..., None], weights, prior)

    def plain_candidates(self, n_rows, seed):
        return [Candidate("linear", "columns", "asinh", Ridge())]

    def tail_candidates(self, n_rows, width, seed):
        return [Candidate("forest", "angle", "angle", self.make_learner("forest", seed, None))]

    def fit(self, learner, view, y, weights, clusters):
        return Regression(learner.fit(view, moments(y), weights))


@dataclass(eq=False, repr=False)
class MomentEstimator(RoutedEstimator):
    method: str = "auto"
    k: object = "cv"
    norm: str = "l1"
    extreme: object = None
    bulk: object = None
    seed: int = 0
    tails: object = None
    ordered: bool = False
    n_jobs: object = None

    _objective = TwoMoments

    def _encode_target(self, y, rows):
        return TwoMoments(), y

    def fit(self, X, y):
        _, self.held_out_, self.trial_ = self._fit_routed(X, y, None, None, None, None)
        return self


def draw(n, seed):
    """The target is 10 where the first column leads by far, and 0 where it does not."""
    X, _ = simulate_logistic(n, 2, dependence=(0.7, 0.7), seed=seed)
    return X, 10.0 * (X[:, 0] > 3 * X[:, 1])


@pytest.mark.parametrize("method", ["auto", "angular"])
def test_another_loss_and_two_outputs(method):
    model = MomentEstimator(method).fit(*draw(1500, 0))
    X, y = draw(3000, 1)
    far = model.region(X) == "extreme"
    outputs = model._outputs(X)
    assert outputs.shape == (3000, 2)
    constant = TwoMoments().loss(moments(y[far]).mean(axis=0), y[far]).mean()
    assert TwoMoments().loss(outputs[far], y[far]).mean() < 0.3 * constant

    for mean, (low, high) in [*model.held_out_.k_curve.losses, model.trial_.loss]:
        assert low <= mean <= high
        assert high > 1
    assert "squared error" in model.trial_.verdict
    if method == "auto":
        assert [weight > 0.5 for _, _, weight, _ in model.held_out_.candidates] == [False, True]
