"""The candidate that adds small networks to the log odds of a logistic regression."""

import numpy as np
from sklearn.base import BaseEstimator

from tailwise.core.arrays import Flags, Float32s, Floats, Integers
from tailwise.core.geometry import CLIP
from tailwise.fitting import ScaledLogistic
from tailwise.runtime import LARGEST_WEIGHT, ClassNetworks, Softmax

from .._networks import NetworkTrainer

_NETWORKS, _STEPS, _PENALTY = 2, 1_000, 2.0


class NetworkLearner(BaseEstimator):
    """The settings of ``ClassNetworks``. Only its regression sees a monotone column."""

    def __init__(
        self, monotonic_cst: Integers | None = None, random_state: int | None = None
    ) -> None:
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state


def fit_networks(
    learner: NetworkLearner, view: Float32s, y: Flags, weights: Floats | None
) -> ClassNetworks:
    """y [n, m] marks each row's class, or with m = 1 the positive rows. Two classes have rows."""
    (n, width), signs = view.shape, learner.monotonic_cst
    linear = _fit_linear(view.astype(np.float64), y, weights, signs)
    is_free = np.ones(width, np.bool_) if signs is None else signs == 0
    trainer = NetworkTrainer.of(view, is_free, np.random.default_rng(learner.random_state))
    odds, weights = view @ linear[:-1] + linear[-1], np.ones(n) if weights is None else weights
    networks = [trainer.train(odds, y, weights, _PENALTY, _STEPS) for _ in range(_NETWORKS)]
    return ClassNetworks(linear, trainer.stored(networks, np.full((2, width), [[-CLIP], [CLIP]])))


def _fit_linear(X: Floats, y: Flags, weights: Floats | None, signs: Integers | None) -> Floats:
    """The coefficients and then the intercept, [width + 1, m]. An absent class has no chance."""
    labels = y[:, 0] if y.shape[1] == 1 else y.argmax(axis=1)
    found = ScaledLogistic(max_iter=1000, monotonic_cst=signs).fit(X, labels, weights)
    linear = Softmax.of(found, np.flatnonzero(y.any(axis=0)), y.shape[1])
    assert linear
    return np.ascontiguousarray(np.vstack([linear.coef.T, linear.intercept.clip(-LARGEST_WEIGHT)]))
