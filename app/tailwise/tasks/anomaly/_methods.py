"""The public methods that find anomalies, for estimators and loaded models alike."""

from typing import Any

import numpy as np

from tailwise.core.arrays import Floats, Integers
from tailwise.core.methods import RadialMethods

from ._calibration import Calibration, check_rate


class AnomalyMethods(RadialMethods):
    """They follow scikit-learn's signs, by which a lower score is stranger."""

    false_alarm_rate: float
    _calibration: Calibration

    @property
    def offset_(self) -> float:
        """The ``score_samples`` below which a row is an anomaly, at ``false_alarm_rate``."""
        return -self._calibration.threshold(check_rate(self.false_alarm_rate))

    def predict(self, X: Any) -> Integers:
        """Say which rows are anomalies.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
            -1 where ``p_value`` is at most ``false_alarm_rate``, and else 1.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def decision_function(self, X: Any) -> Floats:
        """Give ``score_samples`` less ``offset_``.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
            Negative for an anomaly.
        """
        return self.score_samples(X) - self.offset_

    def score_samples(self, X: Any) -> Floats:
        """Say how usual each row is.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
            Lower is stranger. It is minus the ``score`` that ``/predict`` gives and that
            ``reasons`` add up to.
        """
        return -self._outputs(X)[:, 0]

    def p_value(self, X: Any) -> Floats:
        """Give the share of normal rows that are at least as strange as each row.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
            From held-out training rows. Below one over their number, it is extrapolated.
        """
        scores = self._outputs(X)[:, 0]
        return self._calibration.p_value(scores)

    def _explained(self, outputs: Floats) -> Floats:
        return outputs[..., 0]
