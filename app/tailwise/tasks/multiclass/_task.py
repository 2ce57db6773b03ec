"""Reading several classes from a table, and answering with the probability of each."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import listed
from tailwise.contract.options import MAX_CLASSES
from tailwise.contract.table_options import ColumnOptions, Label
from tailwise.core.arrays import Floats
from tailwise.inputs.payload import as_plain
from tailwise.tables import NO_NUMBER, Coded, Target, TargetColumn, key_of

from .._task import Answers, Task
from ..classes._methods import of_predicted_class
from ..classes._stored_labels import in_order, read_classes, require_distinct_keys, to_store
from ._class_sizes import about_rare_classes, require_few_classes


class Multiclass(Task):
    """``base_rates`` are each class's share of training rows. y is a position in ``classes``."""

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
        found, levels, warnings = read_classes(column, [])
        require_few_classes(len(found), 'set task="regression"')
        classes = in_order(found.values())
        keys = {label: key for key, label in found.items()}
        y = np.column_stack([levels.among({keys[label]}) for label in classes])
        labelled, doubts = levels.among(found), about_rare_classes(y, classes)
        task = cls(classes=classes, base_rates=[0.0] * len(classes))  # until it is ``fitted``
        return task, Target(y.argmax(axis=1), labelled, warnings, doubts, y.astype(np.float64))

    def estimator(self, **options: Any) -> Any:
        from .._classifier import TailClassifier

        estimator = TailClassifier(**options)
        estimator._table_classes = self.classes
        return estimator

    @classmethod
    def of_estimator(cls, estimator: Any) -> tuple[Self, dict[str, Any]]:
        return cls(classes=to_store(estimator.classes_), base_rates=estimator._base_rates), {}

    @classmethod
    def to_evaluate(
        cls, model: Any, y: Any, n: int, stated: dict[str, Any]
    ) -> tuple[Self, Any, dict[str, Any]]:
        from ..classes._labels import indicators

        classes = [*map(as_plain, model.classes_)]
        task: Any = cls.model_construct(classes=classes, base_rates=model._base_rates)
        return task, indicators(model, y, n).argmax(axis=1), {}

    def fitted(self, estimator: Any) -> Self:
        """A class whose rows all have weight zero is no class of the estimator's."""
        classes = [self.classes[code] for code in estimator.classes_]
        return type(self)(classes=classes, base_rates=estimator._base_rates)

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

    def predict(self, outputs: Floats, options: dict[str, Any]) -> dict[str, Any]:
        return {
            "prediction": Coded(self.classes, outputs.argmax(axis=1)),
            "classes": self.classes,
            "probabilities": np.minimum(outputs, 1.0),
        }

    def explained(self, outputs: Floats) -> Floats:
        return of_predicted_class(outputs)

    def evaluate(self, y: Any, sample: Any, ours: Answers, other: Answers | None) -> dict[str, Any]:
        from ._evaluation import evaluation

        return evaluation(y[:, None] == np.arange(self.n_outputs), sample, ours, other)

    def summary(self) -> str:
        return f"tells apart {listed(self.classes)}"

    def loaded(self, model: Any) -> Any:
        from ..classes._loaded import LoadedClassifier

        return LoadedClassifier(model)
