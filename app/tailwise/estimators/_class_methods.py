"""The public methods that predict a class, for estimators and loaded models alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tailwise.core.arrays import Floats

from ._methods import LoadedModel, ModelMethods


class ClassMethods(ModelMethods):
    """``_label_type`` is the dtype of an estimator's labels."""

    _label_type: Any = None

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in sort order."""
        classes = self._model.card["classes"]
        is_mixed = len(set(map(type, classes))) > 1
        return np.array(classes, object if is_mixed else self._label_type)

    @property
    def positive_(self) -> Any:
        """The positive class. None past two classes."""
        return self._model.card["positive"]

    @property
    def cutoff_(self) -> float | None:
        """The cutoff in use: ``cutoff``, or the one that the fit chose. None past two classes."""
        return self._model.card["cutoff"]

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each row's class.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
            Of two classes, the positive one where its probability is strictly above ``cutoff_``.
            Of more, the likeliest.
        """
        predicted, classes = self._answer(X)["prediction"], self._model.card["classes"]
        places = np.array([classes.index(label) for label in predicted.levels])
        return self.classes_[places[predicted.codes.astype(np.intp)]]

    def predict_proba(self, X: Any) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, classes)
            In the order of ``classes_``.
        """
        return self._by_class(self._answer(X))

    def predict_plain_proba(self, X: Any) -> Floats:
        """Give the bulk model's probabilities, even for extreme rows.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, classes)
            In the order of ``classes_``.
        """
        return self._by_class(self._answer(X, plain=True))

    def _by_class(self, answer: dict[str, Any]) -> Floats:
        task: Any = self._model.task
        return task.by_class(answer["outputs"])


class LoadedClassifier(LoadedModel, ClassMethods):
    """A model file, with the predicting methods of ``TailClassifier``.

    A method takes an array, a list of rows, a data frame or the path of a file. Named columns are
    matched by name. Each notice that ``/predict`` would give raises a ``NoticeWarning``.

    Parameters
    ----------
    model
        What ``load`` opened.

    Attributes
    ----------
    card : dict
    classes_, positive_, threshold_, cutoff
        As for ``TailClassifier``.
    """
