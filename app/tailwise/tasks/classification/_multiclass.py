"""Reading several classes from a table, and answering with the probability of each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
    listed,
)
from tailwise.contract.options import MAX_CLASSES
from tailwise.contract.table_options import ColumnOptions, Label
from tailwise.core.arrays import Floats
from tailwise.system.progress import Progress
from tailwise.tables import NO_NUMBER, Coded, Target, TargetColumn, key_of

from .._task import Answers, Fit, Judgement, LabelledRows, Task
from ._brier import probability_of
from ._labels import (
    about_rare_classes,
    in_order,
    read_classes,
    require_distinct_keys,
    require_few_classes,
)

if TYPE_CHECKING:
    from tailwise.fitting import Method, TrainingRows


class Multiclass(Task):
    """``base_rates`` are each class's share of training rows. y is a position in ``classes``."""

    name: ClassVar = "multiclass"

    classes: list[Label] = Field(min_length=2, max_length=MAX_CLASSES)
    base_rates: list[Annotated[float, Field(ge=0, le=1)]]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not len(self.classes) == len(set(self.classes)) == len(self.base_rates):
            raise ValueError("the classes must differ, and each have a base rate")
        return self

    @property
    def n_outputs(self) -> int:  # type: ignore[override]
        return len(self.classes)

    @classmethod
    def learn(cls, column: TargetColumn, options: ColumnOptions) -> tuple[Self, Target]:
        found, levels, notices = read_classes(column, [])
        require_few_classes(len(found))
        classes = in_order(found.values())
        keys = {label: key for key, label in found.items()}
        y = np.column_stack([levels.among({keys[label]}) for label in classes])
        about_rare, means = about_rare_classes(y, classes), y.astype(np.float64)
        target = Target(y.argmax(axis=1), levels.among(found), notices, about_rare, means)
        return cls.unfitted(classes=classes), target

    def fit(self, rows: TrainingRows, y: Any, method: Method, progress: Progress) -> Fit:
        from ._fit import fit_multiclass

        return fit_multiclass(self, rows, y, method, progress)

    def card_fields(self) -> dict[str, Any]:
        return {"classes": list(self.classes), "positive": None, "cutoff": None}

    def read(self, column: TargetColumn, options: dict[str, Any]) -> Target:
        require_distinct_keys(self.classes)
        levels, keys = column.levels(), [*map(key_of, self.classes)]
        if unseen := set(levels.keys) - {*keys, *NO_NUMBER}:
            problem = (
                f"is not one of the model's classes, {listed(self.classes)}; mend it, or list it "
                "in `na` to leave its rows out"
            )
            row = int(levels.among(unseen).argmax())
            raise column.table.fault(row, column.j, problem, "unknown_label")
        y = np.column_stack([levels.among({key}) for key in keys])
        if not y.any():
            raise InvalidInputError("No row has a label; label some.", "missing_labels")
        return Target(y.argmax(axis=1), levels.among(keys), [])

    def predict(
        self, outputs: Floats, options: dict[str, Any]
    ) -> tuple[dict[str, Any], list[Notice]]:
        return {
            "prediction": Coded(self.classes, outputs.argmax(axis=1)),
            "classes": self.classes,
            "probabilities": self.by_class(outputs),
        }, []

    def by_class(self, outputs: Floats) -> Floats:
        """The probabilities [n, classes]. Rounding may take a blend's mean past one."""
        return np.minimum(outputs, 1.0)

    @property
    def main_classes(self) -> list[Label]:
        return self.classes

    def main_output(self, outputs: Floats) -> Floats:
        return outputs.argmax(axis=1).astype(np.float64)

    def explained(self, outputs: Floats) -> Floats:
        """The probability of the class that is predicted for the true row."""
        predicted = outputs[:, -1:].argmax(axis=2, keepdims=True)
        return probability_of(np.take_along_axis(outputs, predicted, 2))

    def evaluate(self, rows: LabelledRows, ours: Answers, other: Answers | None) -> Judgement:
        from ._evaluation import judge_multiclass

        y = rows.y[:, None] == np.arange(self.n_outputs)
        return judge_multiclass(y, rows.sample, ours, other)

    def summary(self) -> str:
        return f"tells apart {listed(self.classes)}"
