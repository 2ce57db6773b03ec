"""From a fitted estimator to a model with its card, and model files in Python."""

from __future__ import annotations

import os
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from tailwise import runtime
from tailwise.contract.replies import Inferred, StoredCard
from tailwise.tables import Schema

from ._loaded import LoadedModel
from ._model import Model
from ._task import Task, task_named

if TYPE_CHECKING:
    from ._classifier import TailClassifier
    from .anomaly._detector import TailDetector
    from .anomaly._loaded import LoadedDetector
    from .classes._loaded import LoadedClassifier
    from .regression._loaded import LoadedRegressor
    from .regression._regressor import TailRegressor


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
    content = (model._model if isinstance(model, LoadedModel) else _exported(model)).to_bytes()
    Path(path).write_bytes(content)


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
    return model.task.loaded(model)


def to_model(
    estimator: Any,
    predictor: runtime.Predictor,
    schema: Schema,
    task: Task,
    options: dict[str, Any],
) -> Model:
    """An estimator's export, with a card that says nothing yet of the table's file."""
    card = {
        "task": estimator._task,
        "columns": list(schema.columns),
        **task.card_fields(),
        "n_rows": int(estimator.n_rows_),
        "n_unlabelled": 0,
        "skipped_lines": [],
        "method": options["method"],
        "k": int(estimator.k_),
        "threshold": predictor.threshold,
        "cutoff": None,
        "false_alarm_rate": None,
        **task.card_defaults(estimator),
        "expected_extreme_share": predictor.expected_share,
        "options": options,
        "inferred": TypeAdapter(Inferred | None).validate_python(estimator.inferred_),
        "warnings": list(estimator.warnings_),
        "evidence": estimator.evidence_,
        "fingerprint": None,
        "libraries": {name: version(name) for name in ("tailwise", "scikit-learn", "numpy")},
    }
    return Model(predictor, schema, task, {field: card[field] for field in StoredCard.model_fields})


def _exported(estimator: Any) -> Model:
    predictor = runtime.export(estimator)
    task, own = task_named(estimator._task).of_estimator(estimator)
    options = {k: v for k, v in (estimator.options_ | own).items() if v is not None}
    named = hasattr(estimator, "feature_names_in_") or estimator.columns_ is not None
    codes = {str(label): names for label, names in getattr(estimator, "_codes", {}).items()}
    schema = Schema.numeric(options["tails"], named, codes)
    return to_model(estimator, predictor, schema, task, options)
