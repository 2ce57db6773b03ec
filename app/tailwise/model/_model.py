"""A fitted model: its predictor, the meaning of its columns and its target, and its card."""

import io
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    with_stored_texts,
)
from tailwise.contract.options import CUTOFF_OPTIONS, MethodOptions, parse, require_own_options
from tailwise.contract.outputs import outputs_in
from tailwise.contract.replies import StoredCard
from tailwise.contract.table_options import Label, Options
from tailwise.core.arrays import Floats
from tailwise.core.shapley import Baseline, Explainer
from tailwise.runtime import Predictor, export, read_model, write_model
from tailwise.tables import Coded, Schema
from tailwise.tasks import Task, task_named

NUMBER_BYTES = 24  # of a long float as text, with its comma


@dataclass(frozen=True, eq=False)
class Model:
    """``name`` and ``version`` are empty until it has a place in a store."""

    predictor: Predictor
    schema: Schema
    task: Task
    card: dict[str, Any]
    name: str = ""
    version: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "schema", self.schema.with_ranges(self.predictor.geometry.limits))

    @classmethod
    def from_bytes(
        cls, content: bytes, max_bytes: int | None = None, name: str = "", version: int = 0
    ) -> Self:
        """Open a model file, or refuse one whose parts do not belong together."""
        predictor, metadata = read_model(content, max_bytes=max_bytes)
        return cls.assemble(predictor, metadata.get("schema"), metadata.get("card"), name, version)

    @classmethod
    def assemble(
        cls, predictor: Predictor, stored: Any, card: Any, name: str, version: int
    ) -> Self:
        """From a predictor, the fields of its schema and its task together, and its card."""
        try:
            card = with_stored_texts(card) if isinstance(card, dict) else card
            card = StoredCard.model_validate(card).model_dump(include=set(StoredCard.model_fields))
            fields = dict(stored) if isinstance(stored, dict) else {}
            schema = Schema(**{k: fields.pop(k) for k in Schema.model_fields if k in fields})
            task = task_named(card["task"]).model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, (error.title, *problem["loc"])))
            raise _refusal(f"{where:.80}: {problem['msg']}") from None
        if len(schema.feature_names) != predictor.n_features:
            raise _refusal("its columns do not match its arrays")
        if not task.takes(predictor.n_outputs):
            raise _refusal("its task does not match its arrays")
        facts = task.card_fields() | {"columns": schema.columns, "threshold": predictor.threshold}
        is_whole = task.decision_option is None or card[task.decision_option] is not None
        if not is_whole or any(card[field] != fact for field, fact in facts.items()):
            raise _refusal("its card does not describe its model")
        return cls(predictor, schema, task, card, name, version)

    def exported(self) -> Self:
        """The model as arrays, or an error that names what no model file can hold."""
        labels = self.card["classes"] or []
        if not all(isinstance(label, Label) for label in labels):
            raise InvalidInputError(
                f"A model file's labels are text, numbers or booleans, and these are "
                f"{labels!r:.80}; convert them before the fit.",
                "not_exportable",
            )
        return replace(self, predictor=export(self.predictor))

    def with_decision(self, value: Any) -> Self:
        """A copy with another cutoff, or with another false alarm rate for a detector."""
        name = str(self.task.decision_option)
        if (value := getattr(parse(MethodOptions, {name: value}), name)) is None:
            raise InvalidInputError(f"{name}=None is not valid: give a number.", "invalid_option")
        options = {k: v for k, v in self.card["options"].items() if k not in CUTOFF_OPTIONS}
        return replace(self, card=self.card | {name: value, "options": options | {name: value}})

    def to_bytes(self) -> bytes:
        """The model file, of a model whose predictor is arrays."""
        stored = self.schema.model_dump(mode="json") | self.task.model_dump(mode="json")
        write_model(file := io.BytesIO(), self.predictor, {"card": self.card, "schema": stored})
        return file.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        # A schema in use has caches that do not pickle, so a fresh copy travels.
        schema = Schema.model_validate(self.schema.model_dump())
        return Model, (self.predictor, schema, self.task, self.card, self.name, self.version)

    def with_defaults(self, options: Options) -> dict[str, Any]:
        """The options that a request states, over the card's fields."""
        stated = {k: v for k in options.model_fields_set if (v := getattr(options, k)) is not None}
        require_own_options(self.task.name, stated, type(options))
        return self.card | stated if stated else self.card

    def explainer(self, threads: int = 1) -> Explainer:
        """What gives this model's reasons."""

        def score(X: Floats) -> Floats:
            return self.predictor.score(X, threads=threads).outputs

        return Explainer(self.baseline, score, self.task.explained)

    def describe_columns(self) -> dict[str, Any]:
        """The fields of ``ModelColumns``."""
        typical, in_radius = self.baseline.values, set(self.tail_names)
        columns = [
            {
                "name": column.name,
                "type": column.kind,
                "tail": column.tail if column.name in in_radius else "none",
                "categories": column.levels,
                "typical": typical[column.name],
            }
            for column in self.schema.inputs
        ]
        unused = [name for name in self.schema.layout if name not in typical]
        return {"columns": columns, "unused": unused}

    @cached_property
    def baseline(self) -> Baseline:
        """The typical training row."""
        return typical_row(self.schema, self.predictor)

    @cached_property
    def output_bytes(self) -> int:
        """About how long a row's radius, its region and its task's usual outputs are as text."""
        fields, _ = self.task.predict(np.empty((0, self.task.n_outputs)), self.card)
        return (NUMBER_BYTES + len('"extreme",')) + sum(
            max(len(f"{label!r},") for label in column.levels)
            if isinstance(column, Coded)
            else NUMBER_BYTES * math.prod(column.shape[1:])
            for column in outputs_in(fields).values()
        )

    @cached_property
    def tail_names(self) -> list[str]:
        """The names of the columns in the radius."""
        return [self.schema.feature_names[column] for column in self.predictor.tail_columns]


def typical_row(schema: Schema, predictor: Predictor) -> Baseline:
    """The typical training row, as the predictor takes it."""
    baseline, reader = schema.baseline(predictor.geometry.centre), predictor.frame_reader
    return reader.extended(baseline) if reader else baseline


def _refusal(reason: str) -> InvalidInputError:
    return InvalidInputError(
        f"The model file is damaged ({reason}); use an intact copy.", "invalid_model_file"
    )
