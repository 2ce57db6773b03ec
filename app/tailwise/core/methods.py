"""The public methods that place and explain rows, for estimators and loaded models alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats
from .geometry import Geometry, Rows
from .shapley import Baseline, Explainer, Reasons


class RadialMethods:
    """A subclass reads rows as numbers, and gives its outputs [n, m] for those."""

    threshold_: float

    def radius(self, X: Any) -> Floats:
        """Measure how large each row is.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
            The norm of each row's ranks.
        """
        return self._place(X).radius

    def angle(self, X: Any) -> Floats:
        """Give each row's direction.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, t)
            The ranks of the t columns in the radius, over that radius.
        """
        return self._place(X).angle

    def region(self, X: Any) -> NDArray[np.str_]:
        """Say which model answers for each row.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
            "extreme" where the radius is strictly above ``threshold_``, else "bulk".
        """
        return np.where(self.radius(X) > self.threshold_, "extreme", "bulk")

    def reasons(self, X: Any) -> Reasons:
        """Share out each row's answer among its columns, by their Shapley values.

        They are exact for up to 10 columns, and otherwise sampled in a fixed way.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        Reasons
            Its ``contributions`` [n, columns] and ``reference`` [n] add up to the probability of
            the positive class (of the predicted one, among several), the median, or the score.
        """
        X = self._read(X)
        return self._explainer().reasons(X)

    def _explainer(self) -> Explainer:
        return Explainer(self._baseline, self._score, self._explained)

    def _place(self, X: Any) -> Rows:
        X = self._read(X)
        return self._geometry.place(X)

    def _outputs(self, X: Any, plain: bool = False) -> Floats:
        return self._score(self._read(X), plain)

    @property
    def _geometry(self) -> Geometry:
        raise NotImplementedError

    @property
    def _baseline(self) -> Baseline:
        raise NotImplementedError

    def _read(self, X: Any) -> Floats:
        raise NotImplementedError

    def _score(self, X: Floats, plain: bool = False) -> Floats:
        raise NotImplementedError

    def _explained(self, outputs: Floats) -> Floats:
        raise NotImplementedError
