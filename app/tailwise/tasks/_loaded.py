"""A model file in Python. A task adds the methods of its estimator."""

import warnings
from typing import Any

from tailwise.contract.table_options import ReadOptions
from tailwise.core.arrays import Floats
from tailwise.core.geometry import Geometry
from tailwise.core.methods import RadialMethods
from tailwise.core.overlap import Digest
from tailwise.core.shapley import Baseline
from tailwise.inputs.payload import as_payload
from tailwise.tables import Limits, read_table

from ._model import Model


class LoadedModel(RadialMethods):
    """It takes any table, and raises the reader's warnings as Python's."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.card = model.card
        self.threshold_ = model.predictor.threshold

    @property
    def _task(self) -> str:
        return self._model.card["task"]

    @property
    def _geometry(self) -> Geometry:
        return self._model.predictor.geometry

    @property
    def _digest(self) -> Digest | None:
        return self._model.predictor.digest

    @property
    def _baseline(self) -> Baseline:
        return self._model.baseline

    def _score(self, X: Floats, plain: bool = False) -> Floats:
        scores = self._model.predictor.score(X, plain=plain)
        return scores.outputs if scores.plain_outputs is None else scores.plain_outputs

    def _read(self, X: Any) -> Floats:
        table = read_table(as_payload(X), options := ReadOptions(), Limits())
        matrix, notes = self._model.schema.encode(table, options)
        for note in notes:
            warnings.warn(note, stacklevel=4)
        return matrix
