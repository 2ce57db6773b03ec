"""Reading two classes from a table, and answering with one of them."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
    listed,
    notice,
    shown,
)
from tailwise.contract.options import MAX_CLASSES
from tailwise.contract.table_options import ColumnOptions, Label, Positive
from tailwise.core.arrays import Floats
from tailwise.core.forecasts import SeriesRows
from tailwise.system.progress import Progress
from tailwise.tables import NO_NUMBER, Coded, Target, TargetColumn, key_of

from .._task import Answers, Backtested, Fit, Judgement, LabelledRows, Task
from ._brier import probability_of
from ._labels import (
    FOR_A_NUMBER,
    about_rare_class,
    in_order,
    read_classes,
    require_distinct_keys,
)
from ._positive import next_positive

if TYPE_CHECKING:
    from tailwise.fitting import Method, TrainingRows

_BLANK = ""  # the key of an empty label, where that is the negative class
_FOR_MORE_CLASSES = (
    ' Give two classes, set `positive` to fit one against the rest, or set task="multiclass" to '
    f"tell up to {MAX_CLASSES} apart."
)


class Binary(Task):
    """``chosen`` and ``rest`` hold the keys of a class's labels, if they are several or blank."""

    name: ClassVar = "binary"
    n_outputs: ClassVar = 1
    main_field: ClassVar = "probability"
    decision_option: ClassVar = "cutoff"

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
        classes, levels, notices = read_classes(column, wanted, may_be_blank=True)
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
            wanted, notices = [positive], notices + notes
        chosen = {*map(key_of, wanted)}
        y, labelled = levels.among(chosen), levels.among(classes)
        if len(classes) == 1:
            classes, labelled = (
                classes | {_BLANK: f"not {classes[key_of(wanted[0])]}"},
                labelled | column.blanks(),
            )
        if len(chosen) == len(classes):
            raise InvalidInputError(
                f"`positive` lists every class, {found}; leave some to be negative.", "one_class"
            )
        return cls._of(classes, chosen), Target(y, labelled, notices, about_rare_class(y[labelled]))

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
            rest=rest if len(rest) > 1 or rest == [_BLANK] else [],
        )

    def fit(self, rows: TrainingRows, y: Any, method: Method, progress: Progress) -> Fit:
        from ._fit import fit_binary

        return fit_binary(self, rows, y, method, progress)

    def card_fields(self) -> dict[str, Any]:
        return {"classes": list(self.classes), "positive": self.positive}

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
        if _BLANK in self.rest:
            labelled |= column.blanks()
        if not labelled.any():
            raise InvalidInputError("No row has a label; label some.", "missing_labels")
        new = f"Labels not seen in training count as {self.negative}: {listed([*unseen.values()])}."
        return Target(
            levels.among(positives),
            labelled,
            [notice("unseen_labels", new, [column.name])] if unseen else [],
        )

    def predict(
        self, outputs: Floats, options: dict[str, Any]
    ) -> tuple[dict[str, Any], list[Notice]]:
        probability = probability_of(outputs)
        prediction = Coded((self.negative, self.positive), probability > options["cutoff"])
        return {"positive": self.positive, "prediction": prediction, "probability": probability}, []

    def by_class(self, outputs: Floats) -> Floats:
        """The probabilities [n, 2], in the order of ``classes``."""
        columns = [1 - (probability := probability_of(outputs)), probability]
        return np.column_stack(columns if self.classes[1] == self.positive else columns[::-1])

    def explained(self, outputs: Floats) -> Floats:
        return probability_of(outputs)

    def evaluate(self, rows: LabelledRows, ours: Answers, other: Answers | None) -> Judgement:
        from ._evaluation import judge_binary

        return judge_binary(rows.y, rows.sample, ours, other)

    def backtest(self, rows: SeriesRows, outputs: Floats, options: dict[str, Any]) -> Backtested:
        """The last value forecasts the rate that follows it, in these same rows."""
        states = np.nan_to_num(rows.last, nan=2).astype(np.int64)
        rates = np.bincount(states, rows.outcome) / np.maximum(np.bincount(states), 1)
        errors = probability_of(outputs) - rows.outcome, rates[states] - rows.outcome
        return Backtested(errors[0] ** 2, errors[1] ** 2)

    def summary(self) -> str:
        return f"tells {self.positive!r} from {self.negative!r}"


def _as_list(positive: Positive | None, column: TargetColumn) -> list[Label]:
    """In a query or a flag, a label such as "[0,10]" cannot be told from a list."""
    if not isinstance(positive, list):
        return [] if positive is None else [positive]
    written = json.dumps(positive).replace(" ", "")
    return [key for key in column.levels().keys if key.replace(" ", "") == written] or positive
