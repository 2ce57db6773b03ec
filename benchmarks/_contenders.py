"""The models that the accuracy benchmark compares.

Each is fitted to (X, y), and returns a function from rows to the probability of the positive class.
"""

from functools import partial

import numpy as np
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from MLExtreme import rank_transform, rank_transform_test, xcovPredictor
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from benchmarks._release import fit_release
from tailwise import AngularClassifier, TailClassifier


def contenders(k, seed, ordered=False):
    """Every model with its defaults. Only Algorithm 1 and MLExtreme are told k."""
    forest = partial(RandomForestClassifier, 200, random_state=seed)
    return {
        "auto": partial(_estimator, TailClassifier(seed=seed, ordered=ordered)),
        "release": partial(_release, seed=seed, ordered=ordered),
        "Algorithm 1": partial(_estimator, AngularClassifier(k=k, seed=seed)),
        "forest": partial(_estimator, forest()),
        "boosting": partial(_estimator, HistGradientBoostingClassifier(random_state=seed)),
        "LightGBM": partial(_estimator, LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)),
        "CatBoost": partial(_estimator, catboost(random_seed=seed, thread_count=1)),
        "MLExtreme": partial(_mlextreme_on_ranks, forest(), k),
        "MLExtreme, raw": partial(_mlextreme, forest(), k),
    }


def catboost(**options):
    return CatBoostClassifier(verbose=0, allow_writing_files=False, **options)


def _estimator(estimator, X, y):
    return _positive(estimator.fit(X, y))


def _release(X, y, **options):
    return _positive(fit_release(X, y, **options))


def _positive(estimator):
    return lambda rows: estimator.predict_proba(rows)[:, 1]


def _mlextreme(forest, k, X, y):
    """On the columns as they are, which suits columns that already share one scale."""
    predictor = xcovPredictor("classification", forest, _norm)
    predictor.fit(X, y, k=k)
    # Its own predict gives no probabilities, and skips the rows below its threshold.
    model = predictor.model
    return lambda rows: model.predict_proba(rows / _norm(rows)[:, None]) @ model.classes_


def _mlextreme_on_ranks(forest, k, X, y):
    probability = _mlextreme(forest, k, rank_transform(X), y)
    return lambda rows: probability(rank_transform_test(X, rows))


def _norm(rows):
    return np.maximum(np.abs(rows).sum(axis=1), 1e-300)
