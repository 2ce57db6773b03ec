"""The public methods that predict a number, for estimators and loaded models alike."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError, refusing
from tailwise.contract.options import QUANTILES, PredictOptions, parse
from tailwise.core.arrays import Floats

from ._methods import LoadedModel, ModelMethods


class RegressionMethods(ModelMethods):
    """The task turns the outputs into quantiles, probabilities and means."""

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
        wanted = _probabilities("quantiles", quantiles)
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

    def predict_mean(self, X: Any) -> Floats:
        """Predict each row's expected value. Unlike medians, these add up to an expected total.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
            NaN, with a warning, where the fitted tail is too heavy to have a mean.
        """
        return self._answer(X, quantiles=(), mean=True)["mean"]

    def predict_layers(self, X: Any, layers: ArrayLike) -> Floats:
        """Give each row's expected cost in each layer: min(max(y − attachment, 0), width).

        Parameters
        ----------
        X : array-like of shape (n, d)
        layers : array-like of shape (l, 2)
            Pairs of attachment and width, in the target's units. A width is finite, and above 0.

        Returns
        -------
        ndarray of shape (n, l)
        """
        with refusing("invalid_option"):
            pairs = np.asarray(layers, np.float64).tolist()
        wanted = parse(PredictOptions, {"layers": pairs}).layers
        return self._answer(X, quantiles=(), layers=wanted)["layer_costs"]

    def predict_shortfall(self, X: Any, shortfalls: ArrayLike) -> Floats:
        """Give each row's expected shortfall, which is its mean beyond a quantile.

        Parameters
        ----------
        X : array-like of shape (n, d)
        shortfalls : array-like of shape (s,)
            The quantiles' probabilities. From 0.5 up the mean is that above, and else that below.

        Returns
        -------
        ndarray of shape (n, s)
            NaN, with a warning, where the fitted tail is too heavy to have a mean.
        """
        wanted = _probabilities("shortfalls", shortfalls)
        return self._answer(X, quantiles=(), shortfalls=wanted)["shortfall_values"]


def _probabilities(option: str, given: ArrayLike) -> list[float]:
    wanted = _numbers(option, given)
    if outside := [q for q in wanted if not 0 < q < 1]:
        raise InvalidInputError(
            f"{option} holds {outside[0]:g}; a quantile is a probability strictly between 0 "
            "and 1, such as 0.99.",
            "invalid_option",
        )
    return wanted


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
