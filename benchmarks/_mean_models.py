"""The models of the mean that the benchmark of costs compares.

Each is fitted to a frame and its target, and returns a function from a frame to its means. Given a
column "exposure", each learns the target for a unit of it, with the exposure as the weight.
"""

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor, TweedieDistribution
from lightgbm import LGBMRegressor

POWER = 1.5


def _glm(power):
    def fit(X, y, seed):
        """On standardised columns, with a ridge penalty that only steadies rare categories."""
        columns = pd.get_dummies(X.drop(columns="exposure", errors="ignore"), dtype=float)
        mean, spread = columns.mean(), columns.std().replace(0, 1)

        def encoded(rows):
            dummies = pd.get_dummies(rows, dtype=float).reindex(
                columns=columns.columns, fill_value=0
            )
            return ((dummies - mean) / spread).to_numpy()

        family = TweedieDistribution(power)
        model = GeneralizedLinearRegressor(family=family, link="log", alpha=1e-3, l1_ratio=0)
        return _of_rates(model, encoded, X, y)

    return fit


def lightgbm(X, y, seed):
    """Small trees, as claims need."""
    words = {
        name: pd.CategoricalDtype(X[name].unique()) for name in X.select_dtypes(exclude="number")
    }
    model = LGBMRegressor(
        objective="tweedie",
        tweedie_variance_power=POWER,
        n_estimators=200,
        learning_rate=0.03,
        num_leaves=8,
        min_child_samples=max(20, len(y) // 200),
        random_state=seed,
        n_jobs=1,
        verbose=-1,
    )
    return _of_rates(
        model, lambda rows: rows.drop(columns="exposure", errors="ignore").astype(words), X, y
    )


def _of_rates(model, encoded, X, y):
    def exposure(rows):
        return rows["exposure"].to_numpy() if "exposure" in rows else np.ones(len(rows))

    level = y.sum() / exposure(X).sum()
    model.fit(encoded(X), y / exposure(X) / level, sample_weight=exposure(X))
    return lambda rows: level * exposure(rows) * model.predict(encoded(rows))


PEERS = {"Tweedie GLM": _glm(POWER), "Poisson GLM": _glm(1.0), "LightGBM": lightgbm}
