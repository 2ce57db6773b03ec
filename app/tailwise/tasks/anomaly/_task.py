"""Learning from a table with no target, and answering with how strange each row is."""

from typing import Any, ClassVar, Self

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.table_options import ColumnOptions
from tailwise.core.arrays import Floats
from tailwise.tables import NO_NUMBER, Target, TargetColumn, key_of

from .._task import Answers, Task
from ._calibration import Calibration, check_rate
from ._labels import anomalous_keys

_UNFITTED = Calibration(scores=[0.0], p_values=[1.0], mean_excess=1.0, n=1)


class Anomaly(Task):
    """Its labels, when they arrive, say which rows are anomalies."""

    n_outputs: ClassVar = 1
    card_requires: ClassVar = ("false_alarm_rate",)
    default_side: ClassVar = "both"
    needs_target: ClassVar = False

    calibration: Calibration

    @classmethod
    def learn(cls, column: TargetColumn, options: ColumnOptions) -> tuple[Self, Target]:
        is_anomaly = np.zeros(column.table.n_rows, np.bool_)
        return cls(calibration=_UNFITTED), Target(is_anomaly, ~is_anomaly, [])

    def estimator(self, **options: Any) -> Any:
        from ._detector import TailDetector

        if options.pop("method") != "auto":
            raise InvalidInputError(
                'method="angular" learns from labels, and task="anomaly" has none; leave it out.',
                "invalid_option",
            )
        del options["n_jobs"]
        return TailDetector(**options)

    @classmethod
    def of_estimator(cls, estimator: Any) -> tuple[Self, dict[str, Any]]:
        rate = check_rate(estimator.false_alarm_rate)
        return cls(calibration=estimator._calibration), {"false_alarm_rate": rate}

    @classmethod
    def to_evaluate(
        cls, model: Any, y: Any, n: int, stated: dict[str, Any]
    ) -> tuple[Self, Any, dict[str, Any]]:
        from ..classes._labels import one_label_each

        values = one_label_each(y, n).tolist()
        keys = {value: key_of(value) for value in dict.fromkeys(values)}
        if not NO_NUMBER.isdisjoint(keys.values()):
            raise InvalidInputError("A label is missing; leave its row out.", "invalid_labels")
        chosen, _ = anomalous_keys({key: v for v, key in keys.items()}, stated.get("positive"))
        task, options = cls.of_estimator(model)
        return task, np.array([keys[value] in chosen for value in values]), options

    def fitted(self, estimator: Any) -> Self:
        return self.of_estimator(estimator)[0]

    def card_fields(self) -> dict[str, Any]:
        return {"classes": None, "positive": None, "cutoff": None}

    def card_defaults(self, estimator: Any) -> dict[str, Any]:
        return self.of_estimator(estimator)[1]

    def read(self, column: TargetColumn, options: dict[str, Any]) -> Target:
        levels = column.levels()
        spellings = zip(levels.keys, levels.spellings, strict=True)
        if not (labels := {key: text for key, text in spellings if key not in NO_NUMBER}):
            raise InvalidInputError("No row has a label; label some.", "missing_labels")
        chosen, warnings = anomalous_keys(labels, options["positive"])
        return Target(levels.among(chosen), levels.among(labels), warnings)

    def predict(self, outputs: Floats, options: dict[str, Any]) -> dict[str, Any]:
        scores, rate = outputs[:, 0].copy(), options["false_alarm_rate"]
        return {
            "prediction": scores > self.calibration.threshold(rate),
            "false_alarm_rate": rate,
            "score": scores,
            "p_value": self.calibration.p_value(scores),
            "warnings": self.calibration.about_rate(rate),
        }

    def explained(self, outputs: Floats) -> Floats:
        return outputs[..., 0]

    def evaluate(self, y: Any, sample: Any, ours: Answers, other: Answers | None) -> dict[str, Any]:
        from ._evaluation import evaluation

        return evaluation(y, sample, ours, other)

    def summary(self) -> str:
        return "finds anomalies"

    def loaded(self, model: Any) -> Any:
        from ._loaded import LoadedDetector

        return LoadedDetector(model)
