"""A model file of an anomaly detector, in Python."""

from typing import Any

from .._loaded import LoadedModel
from ._methods import AnomalyMethods


class LoadedDetector(LoadedModel, AnomalyMethods):
    """A model file, with the predicting methods of ``TailDetector``.

    It takes rows as ``LoadedClassifier`` does.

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

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.false_alarm_rate = self.card["false_alarm_rate"]
        self._calibration = model.task.calibration
