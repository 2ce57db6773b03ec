"""Model files in Python: ``save`` an estimator, and ``load`` a file to predict with it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tailwise._errors import InvalidInputError
from tailwise._options import MethodOptions
from tailwise._payload import as_payload, as_plain
from tailwise._table_options import Label, ReadOptions
from tailwise.runtime import Scores
from tailwise.tables import Limits, Schema

from ._card import to_model
from ._model import Model
from ._submission import as_table

if TYPE_CHECKING:
    from tailwise.extremes import TailClassifier


def save(model: TailClassifier | LoadedModel, path: str | os.PathLike[str]) -> None:
    """Write a fitted ``TailClassifier`` as a model file, which the service can take.

    A learner that cannot be written as plain arrays is named in an ``InvalidInputError``.
    """
    content = (model._model if isinstance(model, LoadedModel) else _exported(model)).to_bytes()
    Path(path).write_bytes(content)


def load(path: str | os.PathLike[str]) -> LoadedModel:
    """Open a model file that ``save`` wrote or a server gave. It runs no code from the file."""
    return LoadedModel(Model.from_bytes(Path(path).read_bytes()))


class LoadedModel:
    """A model file, with the predicting methods of ``TailClassifier``.

    Each method takes rows as an array or a list, a data frame, or the path of a file. Named
    columns are matched by name.

    Attributes
    ----------
    card : dict
    classes_, positive_, threshold_, cutoff : as for ``TailClassifier``
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self.card = model.card
        mixed = len({type(label) for label in model.labels}) > 1
        self.classes_ = np.array(model.schema.classes, object if mixed else None)
        self.positive_ = model.schema.positive
        self.threshold_ = model.predictor.threshold
        self.cutoff = model.card["cutoff"]
        self._positive_index = list(model.schema.classes).index(self.positive_)

    def predict(self, X: Any) -> NDArray[Any]:
        """The positive class where its probability is strictly above the cutoff, else the other."""
        is_positive = self._score(X).probability > self.cutoff
        return self.classes_[np.where(is_positive, self._positive_index, 1 - self._positive_index)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each class [n, 2], in the order of ``classes_``."""
        return self._by_class(self._score(X).probability)

    def predict_plain_proba(self, X: Any) -> NDArray[np.float64]:
        """As ``predict_proba``, but from the bulk model on every row."""
        return self._by_class(self._score(X, plain=True).plain_probability)

    def radius(self, X: Any) -> NDArray[np.float64]:
        """The norm of each row's ranks, [n]."""
        return self._score(X).radius

    def region(self, X: Any) -> NDArray[np.str_]:
        """For each row, "extreme" or "bulk"."""
        return np.where(self._score(X).extreme, "extreme", "bulk")

    def _score(self, X: Any, plain: bool = False) -> Scores:
        table = as_table(as_payload(X), options := ReadOptions(), Limits())
        matrix, _ = self._model.schema.encode(table, options)
        return self._model.predictor.score(matrix, plain=plain)

    def _by_class(self, probability: Any) -> NDArray[np.float64]:
        columns = [1 - probability, probability]
        return np.column_stack(columns if self._positive_index else columns[::-1])


def _exported(estimator: TailClassifier) -> Model:
    from tailwise.extremes import TailClassifier
    from tailwise.extremes._inputs import column_names, side_names

    if not isinstance(estimator, TailClassifier) or not estimator.__sklearn_is_fitted__():
        raise InvalidInputError(
            f"save takes a fitted TailClassifier, which this {type(estimator).__name__} is not.",
            "not_exportable",
        )
    names = as_plain(getattr(estimator, "feature_names_in_", None))
    classes, positive = as_plain(estimator.classes_), as_plain(estimator.positive_)
    if not all(isinstance(label, Label) for label in classes):
        raise InvalidInputError(
            f"A model file's labels are text, numbers or booleans, and these are {classes!r:.80}; "
            "convert them before the fit.",
            "not_exportable",
        )
    tails: list[Any] = side_names(estimator.tails, column_names(estimator, None))
    schema = Schema.numeric(names, estimator.n_features_in_, classes, positive, tails)
    options = {name: getattr(estimator, name) for name in MethodOptions.model_fields}
    options |= {
        "extreme": _described(estimator.extreme),
        "bulk": _described(estimator.bulk),
        "positive": positive,
        "tails": dict(zip(schema.feature_names, schema.feature_tails, strict=True)),
    }
    stated = {name: as_plain(value) for name, value in options.items() if value is not None}
    return to_model(estimator, schema, stated)


def _described(learner: Any) -> Any:
    if isinstance(learner, Mapping):
        return {name: as_plain(value) for name, value in learner.items()}
    return learner if learner is None or isinstance(learner, str) else type(learner).__name__
