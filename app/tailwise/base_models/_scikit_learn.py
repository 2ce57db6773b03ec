"""A fitted scikit-learn classifier, which makes its own predictions until the model is saved."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import counted
from tailwise.core.arrays import Floats, Integers
from tailwise.fitting import is_fitted
from tailwise.inputs.base_model import FORMATS, own_positive, unwrapped
from tailwise.runtime import ExactTrees, Feature, Nodes, Split, Tree, trees_of

from ._pretrained import CODE, UNSUPPORTED, Pretrained, unsupported
from ._thresholds import last_rounding_to


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """``inputs`` are the columns of the view that the classifier takes, in its own order.

    In an estimator that release 0.1.0 pickled, ``dtypes`` are their types in the fit's data frame.
    """

    classifier: Any
    inputs: Integers
    dtypes: Sequence[Any] = ()
    is_reversed: bool = False

    def __call__(self, view: Floats) -> Floats:
        if not len(view):
            return np.empty((0, 1))
        X: Any = view[:, self.inputs]
        if hasattr(self.classifier, "feature_names_in_"):
            import pandas

            X = pandas.DataFrame(X, columns=self.classifier.feature_names_in_)
            for name, dtype in zip(X.columns, self.dtypes, strict=False):
                X[name] = restored(X[name], dtype)
        return probability(self.classifier, X, self.is_reversed)

    def as_arrays(self) -> ExactTrees:
        """The classifier as a model file stores it. Raises ValueError if it has no such form."""
        if not (found := trees_of(self.classifier)):
            raise ValueError(
                f"its base model, a {type(self.classifier).__name__}, has no form as arrays. Of "
                "scikit-learn's, those that have are random forests, extra trees, decision trees "
                "and histogram boosting without categories"
            )
        trees, baseline = found
        nodes = [_nodes(tree, rounds=baseline is None) for tree in trees]
        packed = ExactTrees.pack(nodes, len(self.inputs), baseline)
        return replace(packed, inputs=self.inputs, is_reversed=self.is_reversed)


def read_classifier(model: Any) -> Pretrained:
    """A base model with a copy of the classifier, which the user's later fits cannot change."""
    model = unwrapped(model)
    kind = type(model).__name__
    if not hasattr(model, "predict_proba"):
        raise _without_probabilities(model)
    if not is_fitted(model):
        raise InvalidInputError(
            f"The base model, a {kind}, is not a fitted scikit-learn classifier; fit it first, or "
            "pass it as bulk for tailwise to fit.",
            CODE,
        )
    if len(model.classes_) != 2:
        raise unsupported(f"has {counted(len(model.classes_), 'label')}", "fit it on two")
    names = names_of(model)
    width = len(names) or getattr(model, "n_features_in_", 0)
    is_numbered = names == [*map(str, range(width))] and not hasattr(model, "feature_names_in_")
    return Pretrained(
        kind,
        FittedClassifier(deepcopy(model), np.arange(width)),
        names if names and not is_numbered else None,
        categorical=getattr(model, "get_cat_feature_indices", tuple)(),  # which is CatBoost's
        positive=own_positive(model),
        takes_frame=trees_of(model) is None,  # trees must answer as they will once saved
    )


def _without_probabilities(model: Any) -> InvalidInputError:
    """The refusal of an object that gave no file of its library's, and has no ``predict_proba``."""
    kind = type(model).__name__
    if hasattr(type(model), "booster_") or hasattr(type(model), "get_booster"):
        return InvalidInputError(f"The base model, a {kind}, is not fitted; fit it first.", CODE)
    # CatBoost's regressor has an empty ``classes_``.
    if hasattr(type(model), "predict") and np.size(getattr(model, "classes_", ())) < 2:
        return InvalidInputError(
            f"base_model is a {kind}, which tailwise cannot keep; give a regressor of LightGBM's "
            "or XGBoost's itself, with squared, Poisson, gamma or Tweedie loss, or a classifier "
            "that has predict_proba.",
            UNSUPPORTED,
        )
    return InvalidInputError(
        f"base_model is a {kind}, which has no predict_proba; give a fitted classifier that has, a "
        f"fitted regressor of LightGBM's or XGBoost's, or the path of {FORMATS}.",
        CODE,
    )


def names_of(model: Any) -> list[str]:
    """The columns that a model was fitted on, if it or the first model inside it names them.

    CatBoost has its own attribute for them, which scikit-learn's wrappers do not pass on.
    """
    for attribute in ("feature_names_in_", "feature_names_"):
        if (names := getattr(model, attribute, None)) is not None:
            return [*map(str, names)]
    held = getattr(model, "__dict__", {})
    inner = [
        *(step for _, step in held.get("steps", ())),
        *(each.estimator for each in held.get("calibrated_classifiers_", ())),
        *held.get("estimators_", ()),
        held.get("estimator_"),
    ][0]
    names = [] if inner is None else names_of(inner)
    return names if len(names) == (getattr(model, "n_features_in_", 0) or len(names)) else []


def probability(classifier: Any, X: Any, is_reversed: bool) -> Floats:
    """The probability [n, 1] of the classifier's later label, or else of its earlier one."""
    try:
        found = np.asarray(classifier.predict_proba(X), np.float64)
    except Exception as error:  # each library has its own
        raise InvalidInputError(f"The base model refuses these rows: {error}", CODE) from error
    if found.shape != (len(X), 2):
        raise InvalidInputError(
            f"The base model gives an array of shape {found.shape} for {counted(len(X), 'row')}; "
            "give one that takes a table, and has two probabilities for each row.",
            CODE,
        )
    return found[:, [0 if is_reversed else 1]]


def restored(column: Any, dtype: Any) -> Any:
    """A column in the type that it had, as far as that changes no value."""
    if str(dtype) == "category":
        values = restored(column, dtype.categories.dtype)
        return values.astype(dtype if values.dropna().isin(dtype.categories).all() else "category")
    with suppress(ValueError, TypeError), np.errstate(all="ignore"):
        if (cast := column.astype(dtype)).astype(column.dtype).equals(column):
            return cast
    return column


def _nodes(tree: Tree, rounds: bool) -> Nodes:
    """A tree's nodes. A forest ``rounds`` values to float32 to compare them; boosting does not."""
    cuts = last_rounding_to(tree.threshold) if rounds else tree.threshold
    parts = tree.is_leaf, tree.value, tree.feature, cuts, tree.missing_left, tree.left, tree.right
    return [
        value if is_leaf else Split(Feature(column), [cut], *rest)
        for is_leaf, value, column, cut, *rest in zip(*(p.tolist() for p in parts), strict=True)
    ]
