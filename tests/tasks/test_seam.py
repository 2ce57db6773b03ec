"""A task with two outputs and an unbounded loss gets the shared fitting with no change to it."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

from tailwise import simulate_logistic
from tailwise.contract.options import MethodOptions
from tailwise.core.margins import SIDES
from tailwise.core.origin import Origin
from tailwise.core.outliers import Outliers
from tailwise.fitting import (
    Candidate,
    Method,
    Objective,
    Training,
    fit_routed,
    least_squares_weights,
    routed_scores,
)
from tailwise.system.progress import ignore_progress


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


def fit(method, X, y):
    origin, sides = Origin({}), np.full(2, SIDES["upper"])
    rows = {"X": X, "weights": None, "groups": None, "names": ["a", "b"], "sides": sides}
    options = {"norm": "l1", "is_auto": method == "auto", "ordered": False, "seed": 0}
    outliers = Outliers.of(X, None, False, origin)
    training = Training(**rows, **options, outliers=outliers, objective=TwoMoments(), y=y, n_jobs=1)
    chosen = Method.of(MethodOptions(method=method, k="cv"))
    return training, fit_routed(training, chosen, ignore_progress)


def draw(n, seed):
    """The target is 10 where the first column leads by far, and 0 where it does not."""
    X, _ = simulate_logistic(n, 2, dependence=(0.7, 0.7), seed=seed)
    return X, 10.0 * (X[:, 0] > 3 * X[:, 1])


@pytest.mark.parametrize("method", ["auto", "angular"])
def test_another_loss_and_two_outputs(method):
    training, regions = fit(method, *draw(1500, 0))
    X, y = draw(3000, 1)
    far = training.final_geometry(regions.k).place(X).radius > training.threshold(regions.k)
    outputs = routed_scores(training, regions, X)
    assert outputs.shape == (3000, 2)
    constant = TwoMoments().loss(moments(y[far]).mean(axis=0), y[far]).mean()
    assert TwoMoments().loss(outputs[far], y[far]).mean() < 0.3 * constant

    for mean, (low, high) in [*regions.held_out.k_curve.losses, regions.held_out.trial.loss]:
        assert low <= mean <= high
        assert high > 1
    assert regions.held_out.trial.outcome in ("gain", "no_gain", "loss")
    if method == "auto":
        assert [weight > 0.5 for _, _, weight, _ in regions.held_out.candidates] == [False, True]
