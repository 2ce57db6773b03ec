"""The public methods that predict a number, for estimators and loaded models alike."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError, refusing
from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Floats

from ._methods import LoadedModel, ModelMethods


class RegressionMethods(ModelMethods):
    """The task turns the outputs into quantiles and probabilities."""

    def predict(self, X: Any) -> Floats:
        """Predict each row's median.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._answer(X, quantiles=())["prediction"]

    def predict_quantiles(self, X: Any, quantiles: ArrayLike = QUANTILES) -> Floats:
        """Give the values that each row's target stays at or below, with these probabilities.

        Parameters
        ----------
        X : array-like of shape (n, d)
        quantiles : array-like of shape (q,)
            Strictly between 0 and 1. One far rarer than the training rows raises a warning.

        Returns
        -------
        ndarray of shape (n, q)
        """
        wanted = _numbers("quantiles", quantiles)
        if outside := [q for q in wanted if not 0 < q < 1]:
            raise InvalidInputError(
                f"quantiles holds {outside[0]:g}; a quantile is a probability strictly between 0 "
                "and 1, such as 0.99.",
                "invalid_option",
            )
        return self._answer(X, quantiles=wanted)["quantile_values"]

    def predict_exceedance(self, X: Any, levels: ArrayLike) -> Floats:
        """Give the probability that each row's target is strictly above each level.

        Parameters
        ----------
        X : array-like of shape (n, d)
        levels : array-like of shape (l,)
            In the target's units. A probability far rarer than the training rows raises a warning.

        Returns
        -------
        ndarray of shape (n, l)
        """
        return self._answer(X, quantiles=(), levels=_numbers("levels", levels))["exceedance"]


def _numbers(option: str, given: ArrayLike) -> list[float]:
    with refusing("invalid_option"):
        numbers = np.atleast_1d(np.asarray(given, np.float64))
    if numbers.ndim != 1 or not len(numbers) or not np.isfinite(numbers).all():
        raise InvalidInputError(
            f"{option} must be one finite number, or a flat list of them.", "invalid_option"
        )
    return numbers.tolist()


class LoadedRegressor(LoadedModel, RegressionMethods):
    """A model file, with the predicting methods of ``TailRegressor``.

    The methods take rows as those of ``LoadedClassifier`` do.

    Parameters
    ----------
    model
        What ``load`` opened.

    Attributes
    ----------
    card : dict
    n_rows_, threshold_
        As for ``TailRegressor``.
    """
