"""Model files in Python."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from tailwise.contract.errors import InvalidInputError
from tailwise.model import Model

from ._anomaly_methods import LoadedDetector
from ._class_methods import LoadedClassifier
from ._methods import LoadedModel, has_bulk_model
from ._regression_methods import LoadedRegressor

if TYPE_CHECKING:
    from ._classifier import TailClassifier
    from ._detector import TailDetector
    from ._regressor import TailRegressor

_LOADED: dict[str, type[LoadedClassifier | LoadedRegressor | LoadedDetector]] = {
    "binary": LoadedClassifier,
    "multiclass": LoadedClassifier,
    "regression": LoadedRegressor,
    "anomaly": LoadedDetector,
}


def save(
    model: TailClassifier | TailRegressor | TailDetector | LoadedModel, path: str | os.PathLike[str]
) -> None:
    """Write a model file, which the service can take.

    Parameters
    ----------
    model : TailClassifier, TailRegressor, TailDetector, or a result of ``load``
        It is saved with its present cutoff or false alarm rate, and the other options of its fit.
    path : path-like

    Raises
    ------
    InvalidInputError
        If a learner cannot be written as plain arrays. The message names it.
    """
    if not (has_bulk_model(model) and hasattr(model, "_model")):
        raise InvalidInputError(
            "Only a fitted TailClassifier, TailRegressor or TailDetector can be saved, and "
            f"this {type(model).__name__} is not one; fit one, with any learners of yours as "
            "extreme and bulk.",
            "not_exportable",
        )
    Path(path).write_bytes(model._model.exported().to_bytes())


def load(path: str | os.PathLike[str]) -> LoadedClassifier | LoadedRegressor | LoadedDetector:
    """Open a model file that ``save`` wrote or a server gave. It runs no code from the file.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    LoadedClassifier, LoadedRegressor or LoadedDetector
        With a ``card``, and the predicting methods of its estimator.
    """
    model = Model.from_bytes(Path(path).read_bytes())
    return _LOADED[model.task.name](model)
