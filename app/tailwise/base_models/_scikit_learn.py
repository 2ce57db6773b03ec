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

from ._pretrained import CODE, Pretrained, unsupported
from ._thresholds import last_rounding_to


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """``inputs`` are the columns of the view that the classifier takes, in its own order.

    ``dtypes`` are the types of those columns in the data frame of the fit, if there was one.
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
                X[name] = _restored(X[name], dtype)
        try:
            found = self.classifier.predict_proba(X)
        except ValueError as error:
            raise InvalidInputError(f"The base model refuses these rows: {error}", CODE) from error
        return np.array(found[:, [0 if self.is_reversed else 1]], np.float64)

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
        raise InvalidInputError(
            f"base_model is a {kind}, which has no predict_proba; give a fitted classifier that "
            f"has, or the path of {FORMATS}.",
            CODE,
        )
    if not is_fitted(model):
        raise InvalidInputError(
            f"The base model, a {kind}, is not a fitted scikit-learn classifier; fit it first, or "
            "pass it as bulk for tailwise to fit.",
            CODE,
        )
    if len(model.classes_) != 2:
        raise unsupported(f"has {counted(len(model.classes_), 'label')}", "fit it on two")
    scorer = FittedClassifier(deepcopy(model), np.arange(model.n_features_in_))
    names = [*map(str, getattr(model, "feature_names_in_", ()))] or None
    return Pretrained(kind, scorer, names, positive=own_positive(model))


def _restored(column: Any, dtype: Any) -> Any:
    """A column of floats in the type that it had, as far as that changes no value."""
    if str(dtype) == "category":
        values = _restored(column, dtype.categories.dtype)
        return values.astype(dtype if values.dropna().isin(dtype.categories).all() else "category")
    with suppress(ValueError, TypeError), np.errstate(all="ignore"):
        if (cast := column.astype(dtype)).astype(np.float64).equals(column):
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
