import joblib
import numpy as np
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from tailwise import (
    AngularClassifier,
    RankTransformer,
    TailClassifier,
    TailDetector,
    simulate_logistic,
)

FOREST = {"name": "forest", "n_estimators": 5}


def expected_failures(estimator):
    if not isinstance(estimator, TailClassifier | TailDetector):
        return {}
    return {
        "check_sample_weight_equivalence_on_dense_data": (
            "Weights are for the learners. Repeating a row also moves the ranks and k."
        )
    }


@parametrize_with_checks(
    [
        RankTransformer(),
        RankTransformer("pareto"),
        TailClassifier(),
        TailDetector(),
        AngularClassifier(FOREST),
        TailClassifier("angular", extreme="knn", bulk=FOREST),
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check, few_trees):
    check(estimator)


def test_grid_search_over_a_pipeline_survives_pickling(tmp_path):
    X, y = simulate_logistic(600)
    model = TailClassifier("angular", extreme="knn", bulk=FOREST)
    grid = {"tailclassifier__k": [20, 0.2], "tailclassifier__extreme": ["knn", "margin"]}
    pipeline = make_pipeline(FunctionTransformer(np.log), model)
    search = GridSearchCV(pipeline, grid, cv=2, scoring="roc_auc", error_score="raise").fit(X, y)
    assert search.best_score_ > 0.8

    joblib.dump(search, tmp_path / "search.joblib")
    for mmap_mode in (None, "r"):
        loaded = joblib.load(tmp_path / "search.joblib", mmap_mode)
        assert_array_equal(loaded.predict_proba(X), search.predict_proba(X))
