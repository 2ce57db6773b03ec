"""What fitting, predicting and evaluating ask of a task."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, cast

import numpy as np

from tailwise.contract.messages import Finding, Notice
from tailwise.contract.table_options import FORECAST, ColumnOptions, Label, Side
from tailwise.core.arrays import Flags, Floats
from tailwise.core.forecasts import SeriesRows
from tailwise.core.outliers import Outliers
from tailwise.core.stored import Stored
from tailwise.runtime import Adjustment, Predictor
from tailwise.system.progress import Progress
from tailwise.tables import Target, TargetColumn, key_of

if TYPE_CHECKING:
    from tailwise.fitting import Method, Regions, Sample, TrainingRows


class Fit(NamedTuple):
    """A task with all that it learnt, the models that it fitted to ``rows``, and what they showed.

    ``decision`` is the value of its ``decision_option``, and ``options`` any that the fit settled.
    ``held_out`` has the outputs for rows that were held out, if the ``regions`` have none.
    """

    task: Task
    rows: TrainingRows
    regions: Regions
    evidence: dict[str, Any]
    notices: Sequence[Notice]
    decision: float | None = None
    options: Mapping[str, Any] = MappingProxyType({})
    adjustment: Adjustment | None = None
    held_out: Floats | None = None


def predictor_of(rows: TrainingRows, regions: Regions) -> Predictor:
    """The model that these regions make, with no digest or adjustment."""
    k, extreme, ramps, bulk, *_ = regions
    geometry, threshold, share = rows.final_geometry(k), rows.threshold(k), rows.extreme_share(k)
    return Predictor(geometry, threshold, extreme, bulk or extreme, share, {}, ramps)


class LabelledRows(NamedTuple):
    """Rows to evaluate on, as the first model encodes them. y is as ``Task.read`` gives it."""

    X: Floats
    y: Any
    sample: Sample
    outliers: Outliers


class Answers(NamedTuple):
    """A version's outputs [n, m] for labelled rows, and those of its bulk model.

    ``options`` are those that a request states, over the card's fields.
    """

    version: int
    task: Any
    outputs: Floats
    plain_outputs: Floats
    radius: Floats
    extreme: Flags
    options: dict[str, Any]
    series: SeriesRows | None = None


class Backtested(NamedTuple):
    """Each forecast's loss, and that of one from the last value; and the task's own figures."""

    losses: Floats
    last_value_losses: Floats
    exceptions: Sequence[dict[str, Any]] = ()
    findings: Sequence[Finding] = ()


class Judgement(NamedTuple):
    """A task's part of the reply to ``/evaluate``."""

    figures: dict[str, Any]
    findings: Sequence[Finding]
    notices: Sequence[Notice]


class Task(Stored):
    """What a model's target means. The fields are stored beside those of its ``Schema``.

    ``options`` are those that a request states, over the card's fields.
    """

    name: ClassVar[str]
    n_outputs: ClassVar[int]  # of its predictor, for each row
    main_field: ClassVar[str] = "prediction"  # of ``Prediction``: the one that is watched for drift
    decision_option: ClassVar[str | None] = None  # the card's field that makes an output a yes
    default_side: ClassVar[Side | None] = None  # or else that of each column's tail
    needs_target: ClassVar[bool] = True  # or else ``learn`` may be given a column with no values
    is_numeric: ClassVar[bool] = False  # or else y holds the codes of classes
    digest_bytes: ClassVar[int] = 2**20  # the most that the digest of its training rows may take

    def takes(self, n_outputs: int, is_forecast: bool) -> bool:
        """Whether a predictor may give this many outputs for each row, of a series or a table."""
        return n_outputs == self.n_outputs and (not is_forecast or self.name in FORECAST.names)

    @classmethod
    def unfitted(cls, **known: Any) -> Self:
        """A task with only the fields that are ``known`` before its fit.

        They are not checked, since the labels of an array may be of a type that no file can hold.
        """
        return cast(Self, cls.model_construct(**known))

    @classmethod
    @abstractmethod
    def learn(cls, column: TargetColumn, options: ColumnOptions) -> tuple[Self, Target]:
        """Read the target of a training table."""

    @abstractmethod
    def fit(self, rows: TrainingRows, y: Any, method: Method, progress: Progress) -> Fit:
        """Fit to rows whose targets are as ``learn`` encodes them."""

    def card_fields(self) -> dict[str, Any]:
        """What the card says of the target. Versions that agree in it can be compared."""
        return {"classes": None, "positive": None, "cutoff": None}

    def knows(self, value: float) -> bool:
        """Whether the training target had this number as a real value, or could have had."""
        return key_of(value) in map(key_of, self.card_fields()["classes"] or [])

    @abstractmethod
    def read(self, column: TargetColumn, options: dict[str, Any]) -> Target:
        """Read the target of rows to evaluate on."""

    @abstractmethod
    def predict(
        self, outputs: Floats, options: dict[str, Any]
    ) -> tuple[dict[str, Any], list[Notice]]:
        """From a predictor's outputs [n, m] to the task's fields of ``Prediction``."""

    @property
    def main_classes(self) -> Sequence[Label]:
        """The values of the ``main_field``, unless it is a number."""
        return ()

    def main_output(self, outputs: Floats) -> Floats:
        """The ``main_field`` as numbers [n], in which a class is its position."""
        return self.explained(outputs[:, None])[:, 0]

    @abstractmethod
    def explained(self, outputs: Floats) -> Floats:
        """The number [n, c] that reasons add up to, from c variants of each row, the true last."""

    def ranked(self, outputs: Floats) -> Floats:
        """As ``explained``, for the card's ranking of the columns. It is NaN where undefined."""
        return self.explained(outputs)

    @abstractmethod
    def evaluate(self, rows: LabelledRows, ours: Answers, other: Answers | None) -> Judgement:
        """Judge our version, alone or beside another."""

    def surprises(self, outputs: Floats, rows: SeriesRows) -> Floats:
        """For forecasts that are recalibrated, each row's surprise, as in ``core/forecasts.py``."""
        return np.full(len(outputs), np.nan)

    def placed(self, outputs: Floats, rows: SeriesRows) -> Floats:
        """From a predictor's outputs for rows of a series to those that the other methods take."""
        return outputs

    def backtest(self, rows: SeriesRows, outputs: Floats, options: dict[str, Any]) -> Backtested:
        """Judge forecasts by their outcomes, if this task takes a `horizon`."""
        raise NotImplementedError

    @abstractmethod
    def summary(self) -> str:
        """What the model does, to follow the words "version 2" in a message."""
