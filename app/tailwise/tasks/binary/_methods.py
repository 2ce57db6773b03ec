"""The public methods that predict a class, for estimators and loaded models alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tailwise.core.arrays import Floats
from tailwise.core.methods import RadialMethods


def probability_of(outputs: Floats) -> Floats:
    """The probability of the positive class. Rounding may take a blend's mean past one."""
    return np.minimum(outputs[..., 0], 1.0)


class BinaryMethods(RadialMethods):
    """``_positive_index`` is the place of the positive class in ``classes_``."""

    classes_: NDArray[Any]
    cutoff: float
    _positive_index: int

    @property
    def cutoff_(self) -> float:
        """The cutoff in use: ``cutoff``, or else the one that the fit chose."""
        return float(self.cutoff)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each row's class.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
            The positive class where its probability is strictly above ``cutoff_``.
        """
        is_positive = probability_of(self._outputs(X)) > self.cutoff_
        return self.classes_[np.where(is_positive, self._positive_index, 1 - self._positive_index)]

    def predict_proba(self, X: Any) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, 2)
            In the order of ``classes_``.
        """
        return self._by_class(self._outputs(X))

    def _explained(self, outputs: Floats) -> Floats:
        return probability_of(outputs)

    def _by_class(self, outputs: Floats) -> Floats:
        columns = [1 - (probability := probability_of(outputs)), probability]
        return np.column_stack(columns if self._positive_index else columns[::-1])


class RoutedBinaryMethods(BinaryMethods):
    """The same, for a model that has a bulk model."""

    def predict_plain_proba(self, X: Any) -> Floats:
        """Give the bulk model's probabilities, even for extreme rows.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, 2)
            In the order of ``classes_``.
        """
        return self._by_class(self._outputs(X, plain=True))
