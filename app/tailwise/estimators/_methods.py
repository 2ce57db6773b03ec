"""The public methods that place and explain rows, for estimators and loaded models alike."""

import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tailwise.contract.errors import InvalidInputError, NoticeWarning
from tailwise.contract.messages import Notice
from tailwise.contract.table_options import ReadOptions
from tailwise.core.arrays import Floats
from tailwise.core.geometry import Rows
from tailwise.core.shapley import Reasons
from tailwise.inputs.payload import as_plain
from tailwise.model import Encoded, Model, RowCounts
from tailwise.tables import Coded, Table, read_object

from ._released import upgraded_loaded


class ModelMethods:
    """All that was fitted is in ``_model``, so a new cutoff or false alarm rate goes there too."""

    _model: Model
    _block_scale: ClassVar[int] = 1
    _has_bulk: ClassVar[bool] = True  # or else its answers are meant for extreme rows alone

    def __setattr__(self, name: str, value: Any) -> None:
        if "_model" in vars(self) and name == self._model.task.decision_option:
            self._model = self._model.with_decision(as_plain(value))
        super().__setattr__(name, value)

    @property
    def threshold_(self) -> float:
        """The radius above which a row is extreme."""
        return self._model.predictor.threshold

    @property
    def n_rows_(self) -> int:
        """The count of training rows."""
        return self._model.card["n_rows"]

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
        return self._place(self._encoded(X)).radius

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
        return self._place(self._encoded(X)).angle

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
        return np.where(self._place(self._encoded(X)).radius > self.threshold_, "extreme", "bulk")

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
        encoded = self._to_score(X)
        raise_warnings(encoded.notices, depth=3)
        with self._threads(encoded.X):
            return encoded.model.explainer().reasons(
                encoded.model.explainable(encoded.inputs, encoded.series)
            )

    def forecast_time(self, X: Any) -> NDArray[Any]:
        """Give the time that each row's forecast is for, if the model has a ``horizon``.

        Parameters
        ----------
        X : data frame
            The rows of one or more series.

        Returns
        -------
        ndarray of shape (n,)
            Dates as ISO 8601 text, or numbers.
        """
        model, _, _, _, rows, _ = self._to_score(X)
        if not (rows and model.series and model.series.clock.column):
            raise InvalidInputError(
                "This model forecasts no times; fit one with a horizon and a column of times.",
                "invalid_option",
            )
        times = model.series.clock.after(rows.time, rows.offset, rows.horizon)
        return np.array(times.to_pylist()) if isinstance(times, Coded) else times

    def _encoded(self, X: Any) -> Floats:
        rows, notices = self._read(X)
        raise_warnings(notices)
        return rows

    def _place(self, rows: Floats) -> Rows:
        return self._model.predictor.geometry.place(rows)

    def _answer(self, X: Any, plain: bool = False, **asked: Any) -> dict[str, Any]:
        """The task's fields of the reply of ``/predict``, and its ``outputs``."""
        model, rows, notices, _, series, _ = encoded = self._to_score(X)
        with self._threads(rows):
            scores = model.score(encoded.inputs, series, plain=plain, block_scale=self._block_scale)
        outputs = scores.outputs if scores.plain_outputs is None else scores.plain_outputs
        fields, about_options = model.task.predict(outputs, model.card | asked)
        if self._takes_as_array(X):  # as in scikit-learn, which may predict for every fold
            raise_warnings(each for each in about_options if each not in model.card["notices"])
        else:
            about_rows = RowCounts.of(model, rows, scores, series).notices(model)
            raise_warnings([*notices, *about_options, *about_rows])
        return fields | {"outputs": outputs}

    def _to_score(self, X: Any, table: Table | None = None) -> Encoded:
        """X as numbers, and the model to score them, whose base model may hold X itself."""
        if "_model" in vars(self) and self._model.series:
            return self._model.encode(table or read_object(X, ReadOptions()), ReadOptions())
        if not (reader := "_model" in vars(self) and self._model.predictor.frame_reader):
            rows, notices = self._read(X, table)
            return Encoded(self._model, rows, notices)
        model, table = self._model, table or read_object(X, ReadOptions())
        rows, notices = self._read(X, table)
        predictor = model.predictor.with_scorers(
            {reader: reader.reading(X, table, model.schema, rows)}
        )
        given = reader.with_positions(rows, np.arange(len(rows)))
        return Encoded(replace(model, predictor=predictor), rows, notices, given)

    def _read(self, X: Any, table: Table | None = None) -> tuple[Floats, list[Notice]]:
        """X as numbers. The caller may have read it as a ``table`` already."""
        options = ReadOptions()
        return self._model.encode(table or read_object(X, options), options)[1:3]

    def _takes_as_array(self, X: Any) -> bool:
        """Whether X is taken as plain numbers, and not as a table with typed columns."""
        return False

    def _threads(self, X: Floats) -> AbstractContextManager[None]:
        return nullcontext()


class LoadedModel(ModelMethods):
    """A model file in Python. A subclass adds the methods of its task."""

    def __init__(self, model: Model) -> None:
        if option := model.task.decision_option:
            setattr(self, option, model.card[option])
        self._model = model

    @property
    def card(self) -> dict[str, Any]:
        """What the model file says of its model."""
        return self._model.card

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgraded_loaded(state))


def has_bulk_model(holder: Any) -> bool:
    """Whether the object is an estimator or a loaded model that is meant for every row."""
    return isinstance(holder, ModelMethods) and holder._has_bulk


def require_no_horizon(holder: Any, function: str) -> None:
    """Refuse to set a row's forecast against that same row's target."""
    if hasattr(holder, "_model") and holder._model.series:
        raise InvalidInputError(
            f"{function} would compare each forecast with its own row's target; use "
            "tailwise.evaluate, which takes the outcomes from the later rows.",
            "invalid_option",
        )


def raise_warnings(notices: Iterable[Notice], depth: int = 4) -> None:
    """Warn at the line that called the public method. By default, a helper lies between the two."""
    for each in notices:
        warnings.warn(NoticeWarning(each), stacklevel=depth)
