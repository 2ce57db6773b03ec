"""The models that the regression benchmark compares.

Each is fitted to (X, y) for some probabilities, and returns a function from rows to their
quantiles [n, q].
"""

import numpy as np
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from MLExtreme import xcovPredictor
from quantile_forest import RandomForestQuantileRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import QuantileRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def quantile_forest(X, y, probabilities, seed):
    forest = RandomForestQuantileRegressor(
        100, min_samples_leaf=10, max_features=0.5, max_samples_leaf=None, random_state=seed
    ).fit(X, y)
    return lambda rows: forest.predict(rows, list(probabilities)).reshape(len(rows), -1)


def lightgbm(X, y, probabilities, seed):
    options = {"objective": "quantile", "random_state": seed, "n_jobs": 1, "verbose": -1}
    return _one_each([LGBMRegressor(alpha=p, **options).fit(X, y) for p in probabilities])


def catboost(X, y, probabilities, seed):
    loss = f"MultiQuantile:alpha={','.join(map(str, probabilities))}"
    options = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return CatBoostRegressor(loss_function=loss, random_seed=seed, **options).fit(X, y).predict


def linear(X, y, probabilities, seed):
    lines = (QuantileRegressor(quantile=p, alpha=0, solver="highs-ipm") for p in probabilities)
    return _one_each([make_pipeline(StandardScaler(), line).fit(X, y) for line in lines])


PEERS = {
    "quantile forest": quantile_forest,
    "LightGBM": lightgbm,
    "CatBoost": catboost,
    "linear": linear,
}


def mlextreme(X, y, seed):
    """The median alone. As its authors propose, a row's angle predicts y over the row's norm."""
    spread = np.maximum(abs(X).mean(axis=0), 1e-300)

    def norm(rows):
        return np.maximum(np.linalg.norm(rows, axis=1), 1e-300)

    forest = RandomForestRegressor(
        criterion="absolute_error", min_samples_leaf=5, random_state=seed
    )
    predictor = xcovPredictor("regression", forest, norm)
    predictor.fit(X / spread, y / norm(X / spread), k=len(X) // 10)
    return lambda rows: predictor.predict(rows / spread, 0)[0] * norm(rows / spread)


def _one_each(models):
    return lambda rows: np.column_stack([model.predict(rows) for model in models])
