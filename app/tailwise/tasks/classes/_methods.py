"""The public methods that predict a class, for estimators and loaded models alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tailwise.core.arrays import Floats
from tailwise.core.methods import RadialMethods


def probability_of(outputs: Floats) -> Floats:
    """The probability of the positive class. Rounding may take a blend's mean past one."""
    return np.minimum(outputs[..., 0], 1.0)


def of_predicted_class(outputs: Floats) -> Floats:
    """From c variants of each row [n, c, m], the probability of the last one's likeliest output.

    That is the predicted class, or the positive one if it is the only output.
    """
    predicted = outputs[:, -1:].argmax(axis=2, keepdims=True)
    return probability_of(np.take_along_axis(outputs, predicted, 2))


class ClassMethods(RadialMethods):
    """``_positive_index`` is the place of the positive class in ``classes_``.

    Where it is None there is no such class, and the outputs are the probability of each.
    """

    classes_: NDArray[Any]
    cutoff: float
    _positive_index: int | None

    @property
    def cutoff_(self) -> Any:
        """The cutoff in use: ``cutoff``, or the one that the fit chose. None past two classes."""
        return None if getattr(self, "_positive_index", 1) is None else self._cutoff()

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
        outputs, index = self._outputs(X), self._positive_index
        if index is None:
            return self.classes_[outputs.argmax(axis=1)]
        return self.classes_[np.where(probability_of(outputs) > self.cutoff_, index, 1 - index)]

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
        return self._by_class(self._outputs(X))

    def _cutoff(self) -> float:
        return float(self.cutoff)

    def _explained(self, outputs: Floats) -> Floats:
        return of_predicted_class(outputs)

    def _by_class(self, outputs: Floats) -> Floats:
        if self._positive_index is None:
            return np.minimum(outputs, 1.0)
        columns = [1 - (probability := probability_of(outputs)), probability]
        return np.column_stack(columns if self._positive_index else columns[::-1])


class RoutedClassMethods(ClassMethods):
    """The same, for a model that has a bulk model."""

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
        return self._by_class(self._outputs(X, plain=True))
