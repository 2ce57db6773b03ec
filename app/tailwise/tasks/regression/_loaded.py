"""A model file of a numeric target, in Python."""

from typing import Any

import numpy as np

from .._loaded import LoadedModel
from ._methods import RegressionMethods


class LoadedRegressor(LoadedModel, RegressionMethods):
    """A model file, with the predicting methods of ``TailRegressor``.

    It takes rows as ``LoadedClassifier`` does.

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

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.n_rows_ = self.card["n_rows"]
        self._scale, self._unconditional = model.task.scale, np.array(model.task.unconditional)
