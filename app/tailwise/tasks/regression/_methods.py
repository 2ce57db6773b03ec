"""The public methods that predict a number, for estimators and loaded models alike."""

import warnings
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError, refusing
from tailwise.contract.messages import listed
from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Floats
from tailwise.core.methods import RadialMethods

from ._scale import Scale

# A quantile is far beyond the data if fewer training rows than this are expected past it.
_FEWEST_BEYOND = 0.1


def about_rare_quantiles(quantiles: Sequence[float], n_rows: int) -> list[str]:
    """A warning, if any is far rarer than the training rows can show."""
    if not (rare := [q for q in quantiles if min(q, 1 - q) * n_rows < _FEWEST_BEYOND]):
        return []
    return [
        f"Some quantiles are far rarer than 1 in the {n_rows:,} training rows: {listed(rare)}. "
        "They rest on the fitted tail alone, and may be wrong by a large factor."
    ]


def about_rare_levels(scale: Scale, levels: Any, exceedance: Floats, n_rows: int) -> list[str]:
    """The same, if a level that can be exceeded has such a probability in any row."""
    is_rare = exceedance.min(axis=0, initial=1) * n_rows < _FEWEST_BEYOND
    if not (rare := [float(x) for x in compress(levels, is_rare) if x < scale.highest]):
        return []
    return [
        f"For some rows, exceeding {listed(rare, show='{:.10g}'.format)} is far rarer than 1 in "
        f"the {n_rows:,} training rows. Such probabilities rest on the fitted tail alone, and may "
        "be wrong by a large factor."
    ]


class RegressionMethods(RadialMethods):
    """``_unconditional`` holds the training target's quantiles, as one row of outputs."""

    n_rows_: int
    _scale: Scale
    _unconditional: Floats

    def predict(self, X: Any) -> Floats:
        """Predict each row's median.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._explained(self._outputs(X))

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
        wanted = _numbers("quantiles", quantiles).tolist()
        if outside := [q for q in wanted if not 0 < q < 1]:
            raise InvalidInputError(
                f"quantiles holds {outside[0]:g}; a quantile is a probability strictly between 0 "
                "and 1, such as 0.99.",
                "invalid_option",
            )
        outputs = self._outputs(X)
        for note in about_rare_quantiles(wanted, self.n_rows_):
            warnings.warn(note, stacklevel=2)
        return self._scale.quantiles(outputs, wanted)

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
        outputs, wanted = self._outputs(X), _numbers("levels", levels)
        found = self._scale.exceedance(outputs, wanted)
        for note in about_rare_levels(self._scale, wanted, found, self.n_rows_):
            warnings.warn(note, stacklevel=2)
        return found

    def _explained(self, outputs: Floats) -> Floats:
        return self._scale.median(outputs)


def _numbers(option: str, given: ArrayLike) -> Floats:
    with refusing("invalid_option"):
        numbers = np.atleast_1d(np.asarray(given, np.float64))
    if numbers.ndim != 1 or not len(numbers) or not np.isfinite(numbers).all():
        raise InvalidInputError(
            f"{option} must be one finite number, or a flat list of them.", "invalid_option"
        )
    return numbers
