"""Learning from a table with no target, and answering with how strange each row is."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
)
from tailwise.contract.table_options import ColumnOptions
from tailwise.core.arrays import Floats
from tailwise.system.progress import Progress
from tailwise.tables import NO_NUMBER, Target, TargetColumn

from .._task import Answers, Fit, Judgement, LabelledRows, Task
from ._calibration import Calibration
from ._labels import anomalous_keys

if TYPE_CHECKING:
    from tailwise.fitting import Method, TrainingRows


class Anomaly(Task):
    """A fit needs no target. The labels of an evaluation say which rows are anomalies."""

    name: ClassVar = "anomaly"
    n_outputs: ClassVar = 1
    main_field: ClassVar = "score"
    decision_option: ClassVar = "false_alarm_rate"
    default_side: ClassVar = "both"
    needs_target: ClassVar = False
    digest_bytes: ClassVar = 2**14  # it keeps few rows of a long table, so the others score fairly

    calibration: Calibration

    @classmethod
    def learn(cls, column: TargetColumn, options: ColumnOptions) -> tuple[Self, Target]:
        is_anomaly = np.zeros(column.table.n_rows, np.bool_)
        return cls.unfitted(), Target(is_anomaly, ~is_anomaly, [])

    def fit(self, rows: TrainingRows, y: Any, method: Method, progress: Progress) -> Fit:
        from ._fit import fit_detector

        return fit_detector(self, rows, method, progress)

    def read(self, column: TargetColumn, options: dict[str, Any]) -> Target:
        levels = column.levels()
        spellings = zip(levels.keys, levels.spellings, strict=True)
        if not (labels := {key: text for key, text in spellings if key not in NO_NUMBER}):
            raise InvalidInputError("No row has a label; label some.", "missing_labels")
        chosen, notices = anomalous_keys(labels, options["positive"])
        return Target(levels.among(chosen), levels.among(labels), notices)

    def predict(
        self, outputs: Floats, options: dict[str, Any]
    ) -> tuple[dict[str, Any], list[Notice]]:
        scores, rate = outputs[:, 0].copy(), options["false_alarm_rate"]
        return {
            "prediction": scores > self.calibration.threshold(rate),
            "false_alarm_rate": rate,
            "score": scores,
            "p_value": self.calibration.p_value(scores),
        }, self.calibration.about_rate(rate)

    def explained(self, outputs: Floats) -> Floats:
        return outputs[..., 0]

    def evaluate(self, rows: LabelledRows, ours: Answers, other: Answers | None) -> Judgement:
        from ._evaluation import judge_detector

        return judge_detector(rows.y, rows.sample, ours, other)

    def summary(self) -> str:
        return "finds anomalies"
