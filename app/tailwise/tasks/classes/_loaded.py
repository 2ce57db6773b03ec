"""A model file of a classifier, in Python."""

from typing import Any

import numpy as np

from .._loaded import LoadedModel
from ._methods import RoutedClassMethods


class LoadedClassifier(LoadedModel, RoutedClassMethods):
    """A model file, with the predicting methods of ``TailClassifier``.

    Each takes rows as an array or a list, a data frame, or the path of a file. Named columns are
    matched by name. Whatever the reader had to repair or assume raises a ``UserWarning``.

    Parameters
    ----------
    model
        What ``load`` opened.

    Attributes
    ----------
    card : dict
    classes_, positive_, threshold_, cutoff
        As for ``TailClassifier``.
    """

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        classes, self.positive_ = model.task.classes, self.card["positive"]
        self.cutoff = self.card["cutoff"]
        self.classes_ = np.array(classes, object if len(set(map(type, classes))) > 1 else None)
        self._positive_index = None if self.positive_ is None else classes.index(self.positive_)

    @property
    def _base_rates(self) -> list[float]:
        task: Any = self._model.task
        return task.base_rates
