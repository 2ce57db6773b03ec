"""From a fitted estimator to plain arrays."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from tailwise._errors import InvalidInputError
from tailwise.extremes import TailClassifier
from tailwise.extremes._candidates import ScaledLogistic
from tailwise.extremes._learners import Fitted
from tailwise.losses import Link, MarginClassifier

from ._linear import Linear
from ._predictor import Predictor
from ._trees import Tree, Trees, constant, pack


def export(estimator: TailClassifier) -> Predictor:
    """The fitted model as plain arrays, whose probabilities agree with its own to 1e-6."""
    if not isinstance(estimator, TailClassifier) or not estimator.__sklearn_is_fitted__():
        raise InvalidInputError(
            f"Only a fitted TailClassifier can be exported, and this {type(estimator).__name__} "
            "is not one; fit a TailClassifier, with your learners as extreme and bulk.",
            "not_exportable",
        )
    regions = {"extreme": estimator.extreme_, "bulk": estimator.bulk_}
    losses = {region: (m.loss, m.df_) for region, m in estimator._margin_learners().items()}
    try:
        # A scorer that serves both regions is stored once.
        scorers = dict.fromkeys(member.scorer for blend in regions.values() for member in blend)
        arrays = {s: _arrays(s.estimator) if isinstance(s, Fitted) else s for s in scorers}
        extreme, bulk = (
            tuple(member._replace(scorer=arrays[member.scorer]) for member in blend)
            for blend in regions.values()
        )
        geometry, threshold = estimator.geometry_, estimator.threshold_
        share, ramps = estimator.extreme_share_, estimator._ramps
        return Predictor(geometry, threshold, extreme, bulk, share, losses, ramps)
    except ValueError as error:
        raise InvalidInputError(
            f"The model cannot be exported: {error}. Choose another learner or a smaller one, "
            "or keep this model in Python with joblib.",
            "not_exportable",
        ) from error


def _arrays(learner: BaseEstimator) -> Trees | Linear:
    # Exact types only: a subclass may predict in a way of its own.
    kind = type(learner)
    if kind in (RandomForestClassifier, ExtraTreesClassifier, DecisionTreeClassifier):
        trees = getattr(learner, "estimators_", [learner])
        return pack([_forest_tree(tree.tree_) for tree in trees], learner.n_features_in_)
    if kind is HistGradientBoostingClassifier and learner.is_categorical_ is None:
        # scikit-learn has no public view of these trees.
        trees = [_boosted_tree(tree.nodes) for (tree,) in learner._predictors]
        return pack(trees, learner.n_features_in_, learner._baseline_prediction.item())
    if kind in (MarginClassifier, LogisticRegression, ScaledLogistic):
        link = getattr(learner, "link_", Link("logistic"))
        return Linear(np.array(learner.coef_[0], np.float64), float(learner.intercept_[0]), link)
    if kind is DummyClassifier and learner.strategy == "prior":
        return constant(learner.class_prior_ @ learner.classes_)
    raise ValueError(
        f"its learner {learner!r} has no form as arrays. Those that have are random forests, "
        "extra trees, decision trees, histogram boosting without categories, nearest neighbours "
        "under the L1 or L2 distance, MarginClassifier and LogisticRegression"
    )


def _forest_tree(tree: Any) -> Tree:
    return Tree(
        is_leaf=tree.children_left < 0,
        left=tree.children_left,
        right=tree.children_right,
        feature=tree.feature,
        threshold=tree.threshold,
        missing_left=tree.missing_go_to_left,
        value=tree.value[:, 0, 1],
        n_rows=tree.n_node_samples,
    )


def _boosted_tree(nodes: Any) -> Tree:
    return Tree(
        is_leaf=nodes["is_leaf"] == 1,
        left=nodes["left"],
        right=nodes["right"],
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"],
        value=nodes["value"],
        n_rows=nodes["count"],
    )
