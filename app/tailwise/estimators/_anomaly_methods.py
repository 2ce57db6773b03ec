"""The public methods that find anomalies, for estimators and loaded models alike."""

from typing import Any

import numpy as np

from tailwise.core.arrays import Floats, Integers

from ._methods import LoadedModel, ModelMethods


class AnomalyMethods(ModelMethods):
    """The methods follow scikit-learn's signs, by which a lower score is stranger."""

    @property
    def offset_(self) -> float:
        """The ``score_samples`` below which a row is an anomaly, at ``false_alarm_rate``."""
        task: Any = self._model.task
        return -task.calibration.threshold(self._model.card["false_alarm_rate"])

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
        return np.where(self._answer(X)["prediction"], -1, 1)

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
        return -self._answer(X)["score"] - self.offset_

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
        return -self._answer(X)["score"]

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
        return self._answer(X)["p_value"]


class LoadedDetector(LoadedModel, AnomalyMethods):
    """A model file, with the predicting methods of ``TailDetector``.

    The methods take rows as those of ``LoadedClassifier`` do.

    Parameters
    ----------
    model
        What ``load`` opened.

    Attributes
    ----------
    card : dict
    false_alarm_rate, offset_, threshold_
        As for ``TailDetector``.
    """
