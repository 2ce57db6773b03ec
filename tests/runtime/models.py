"""Small models and awkward rows for the runtime's tests."""

import io
from unittest.mock import patch

import numpy as np

from tailwise import TailClassifier, TailRegressor, simulate_logistic
from tailwise.runtime import write_model
from tailwise.tasks.classification import _candidates
from tailwise.tasks.regression import _location_scale

FOREST = {"name": "forest", "n_estimators": 8}
BOOSTING = {"name": "boosting", "max_iter": 15}


def fit(extreme, bulk, n=600, *, method="angular", missing=False, classes=2, **options):
    X, y = simulate_logistic(n, dependence=(0.3, 0.6, 0.9)[:classes])
    X[:, 3] = X[:, 3].round()
    X[0, 1] = 1e300
    if missing:
        X[(y == 1) & (np.arange(n) % 3 == 0), 0] = np.nan
    options = {"extreme": extreme, "bulk": bulk, "k": 0.2, **options}
    with patch.object(_candidates, "TREES", 6):
        return TailClassifier(method, **options).fit(X, y)


def fit_regressor():
    """Its target has a floor, and something for every line and forest to learn."""
    X, _ = simulate_logistic(300, dependence=(0.3, 0.6))
    noise = np.random.default_rng(0).lognormal(0, 0.1 + (X[:, 2] > 2))
    y = (abs(np.log(X[:, 1])) < 1.5) * (1 + 9 * (X[:, 0] > 2)) * noise
    X[::4, 3] = np.nan
    with patch.object(_location_scale, "TREES", 4):
        return TailRegressor().fit(X, y)


def fit_costs():
    """With a limit, an exposure, and a base model."""
    from lightgbm import LGBMRegressor

    X, random = simulate_logistic(2000)[0], np.random.default_rng(0)
    X[:, 2], X[:, 3] = random.choice([30, 300], 2000), random.uniform(0.5, 1, 2000)
    y = np.minimum(X[:, 3] * random.pareto(np.where(X[:, 0] > 1.5, 1.3, 30)), X[:, 2])
    base = LGBMRegressor(objective="tweedie", n_estimators=2, num_leaves=3, verbose=-1)
    base.fit(X[:, :2], y, feature_name=["x0", "x1"])
    with patch.object(_location_scale, "TREES", 2):
        model = TailRegressor("angular", limit="x2", exposure="x3", base_model=base)
        return model.set_params(extreme={"name": "forest", "n_estimators": 2}).fit(
            X, y, columns=["x0", "x1", "x2", "x3"]
        )


def awkward_rows(n):
    """Ordinary rows, then rows strewn with missing, huge and tiny values."""
    X, _ = simulate_logistic(n, seed=1)
    rng = np.random.default_rng(0)
    strewn = (rng.random(X.shape) < 0.2) & (np.arange(n) > n / 2)[:, None]
    X[strewn] = rng.choice([np.nan, np.nan, 1e39, 1e300, -1e300, 0, 1e-320, 2], strewn.sum())
    return X


def exported(estimator):
    return estimator._model.exported().predictor


def to_bytes(predictor, metadata=None):
    file = io.BytesIO()
    write_model(file, predictor, metadata or {})
    return file.getvalue()
