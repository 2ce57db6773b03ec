"""The public methods that place rows, for estimators and loaded models alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats
from .geometry import Rows


class RadialMethods:
    """A subclass places rows, and gives its outputs [n, m] for them."""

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

    def _place(self, X: Any) -> Rows:
        raise NotImplementedError

    def _outputs(self, X: Any, plain: bool = False) -> Floats:
        raise NotImplementedError
