"""Reading two classes from a table, and answering with one of them."""

import json
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import listed, shown
from tailwise.contract.options import CUTOFF_OPTIONS, MAX_CLASSES
from tailwise.contract.table_options import ColumnOptions, Label, Positive
from tailwise.core.arrays import Floats
from tailwise.inputs.payload import as_plain
from tailwise.tables import NO_NUMBER, Coded, Target, TargetColumn, key_of

from .._task import Answers, Task
from ..classes._methods import probability_of
from ..classes._stored_labels import (
    FOR_A_NUMBER,
    in_order,
    read_classes,
    require_distinct_keys,
    to_store,
)
from ._positive import next_positive
from ._rare_class import about_rare_class

_FOR_MORE_CLASSES = (
    ' Give two classes, set `positive` to fit one against the rest, or set task="multiclass" to '
    f"tell up to {MAX_CLASSES} apart."
)


class Binary(Task):
    """``chosen`` and ``rest`` hold the keys of each class's labels, if it has several."""

    n_outputs: ClassVar = 1
    card_requires: ClassVar = ("cutoff",)

    classes: list[Label] = Field(min_length=2, max_length=2)
    positive: Label
    chosen: list[str] = Field(default=[])
    rest: list[str] = Field(default=[])

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.classes[0] == self.classes[1] or self.positive not in self.classes:
            raise ValueError("there must be two classes, of which one is positive")
        return self

    @property
    def negative(self) -> Label:
        return self.classes[self.classes[0] == self.positive]

    @classmethod
    def learn(cls, column: TargetColumn, options: ColumnOptions) -> tuple[Self, Target]:
        wanted = _as_list(options.positive, column)
        classes, levels, warnings = read_classes(column, wanted)
        found = listed(list(classes.values()))
        if unknown := [label for label in wanted if key_of(label) not in classes]:
            raise InvalidInputError(
                f"positive={shown(unknown[0])} is not among the labels, which are {found}.",
                "unknown_label",
            )
        if not wanted and len(classes) > 2:
            rarest = list(classes)[-1]
            row = int(np.argmax(levels.among({rarest})))
            place, advice = column.table.place(row), column.table.header_advice(row, column.j)
            raise InvalidInputError(
                f"The labels have {len(classes):,} classes: {found}; the rarest, "
                f"{shown(classes[rarest])}, is in {place}."
                + (advice or _FOR_MORE_CLASSES)
                + ("" if isinstance(classes[rarest], str) else FOR_A_NUMBER),
                "too_many_classes",
            )
        if not wanted:
            counts = dict(zip(levels.keys, levels.counts, strict=True))
            by_label = {label: counts[key] for key, label in classes.items()}
            positive, notes = next_positive(by_label, column.earlier, options)
            wanted, warnings = [positive], warnings + notes
        chosen = {*map(key_of, wanted)}
        if len(chosen) == len(classes):
            raise InvalidInputError(
                f"`positive` lists every class, {found}; leave some to be negative.", "one_class"
            )
        y, labelled = levels.among(chosen), levels.among(classes)
        return cls._of(classes, chosen), Target(
            y, labelled, warnings, about_rare_class(y[labelled])
        )

    @classmethod
    def _of(cls, classes: dict[str, Any], chosen: set[str]) -> Self:
        """Several labels make a class such as "dos or probe", and the others its opposite."""
        labels = sorted(classes[key] for key in chosen)
        positive = labels[0] if len(labels) == 1 else " or ".join(map(str, labels))
        rest = [key for key in classes if key not in chosen]
        negative = classes[rest[0]]
        if len(rest) > 1:
            negative = f"not {positive}" if len(labels) == 1 else f"not ({positive})"
        return cls(
            classes=in_order([positive, negative]),
            positive=positive,
            chosen=sorted(chosen) if len(chosen) > 1 else [],
            rest=rest if len(rest) > 1 else [],
        )

    def estimator(self, **options: Any) -> Any:
        from .._classifier import TailClassifier

        estimator = TailClassifier(**options)
        estimator._table_labels = self.negative, self.positive
        return estimator

    @classmethod
    def of_estimator(cls, estimator: Any) -> tuple[Self, dict[str, Any]]:
        classes, positive = to_store(estimator.classes_), as_plain(estimator.positive_)
        options = {"positive": positive}
        if estimator.cutoff_ != estimator._chosen_cutoff:
            options |= dict.fromkeys(CUTOFF_OPTIONS) | {"cutoff": estimator.cutoff_}
        return cls(classes=classes, positive=positive), options

    @classmethod
    def to_evaluate(
        cls, model: Any, y: Any, n: int, stated: dict[str, Any]
    ) -> tuple[Self, Any, dict[str, Any]]:
        from ..classes._labels import indicators

        task: Any = cls.model_construct(classes=model.classes_.tolist(), positive=model.positive_)
        card = getattr(model, "card", None)
        card = card or {"evidence": model.evidence_, "options": model.options_}
        return task, indicators(model, y, n), card | {"cutoff": model.cutoff_}

    def card_fields(self) -> dict[str, Any]:
        return {"classes": list(self.classes), "positive": self.positive}

    def card_defaults(self, estimator: Any) -> dict[str, Any]:
        return {"cutoff": estimator.cutoff_}

    def read(self, column: TargetColumn, options: dict[str, Any]) -> Target:
        levels, positive = column.levels(), key_of(self.positive)
        require_distinct_keys(self.classes)
        positives = {positive, *self.chosen}
        known = {*positives, key_of(self.negative), *self.rest}
        spellings = zip(levels.keys, levels.spellings, strict=True)
        unseen = {key: text for key, text in spellings if key not in known and key not in NO_NUMBER}
        if unseen and (not self.rest or known.isdisjoint(levels.keys)):
            problem = f"is not one of the model's classes, {listed(self.classes)}"
            row = int(levels.among(unseen).argmax())
            raise column.table.fault(row, column.j, problem, "unknown_label")
        labelled = levels.among(known | unseen.keys())
        if not labelled.any():
            raise InvalidInputError("No row has a label; label some.", "missing_labels")
        new = f"Labels not seen in training count as {self.negative}: {listed([*unseen.values()])}."
        return Target(levels.among(positives), labelled, [new] if unseen else [])

    def predict(self, outputs: Floats, options: dict[str, Any]) -> dict[str, Any]:
        probability = probability_of(outputs)
        prediction = Coded((self.negative, self.positive), probability > options["cutoff"])
        return {"positive": self.positive, "prediction": prediction, "probability": probability}

    def explained(self, outputs: Floats) -> Floats:
        return probability_of(outputs)

    def evaluate(self, y: Any, sample: Any, ours: Answers, other: Answers | None) -> dict[str, Any]:
        from ._evaluation import evaluation

        return evaluation(y, sample, ours, other)

    def summary(self) -> str:
        return f"tells {self.positive!r} from {self.negative!r}"

    def loaded(self, model: Any) -> Any:
        from ..classes._loaded import LoadedClassifier

        return LoadedClassifier(model)


def _as_list(positive: Positive | None, column: TargetColumn) -> list[Label]:
    """In a query or a flag, a label such as "[0,10]" cannot be told from a list."""
    if not isinstance(positive, list):
        return [] if positive is None else [positive]
    written = json.dumps(positive).replace(" ", "")
    return [key for key in column.levels().keys if key.replace(" ", "") == written] or positive
