"""A fitted model: its predictor, the meaning of its columns and its target, and its card."""

import io
import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import ValidationError

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
    with_stored_texts,
)
from tailwise.contract.options import CUTOFF_OPTIONS, MethodOptions, parse, require_own_options
from tailwise.contract.outputs import outputs_in
from tailwise.contract.replies import StoredCard
from tailwise.contract.table_options import Label, Options, ReadOptions
from tailwise.core.arrays import Flags, Floats
from tailwise.core.forecasts import SeriesRows
from tailwise.core.shapley import Baseline, Explainer
from tailwise.runtime import Predictor, Scores, export, read_model, write_model
from tailwise.series import Features, History, Readings, Series
from tailwise.tables import Coded, Schema, Table
from tailwise.tasks import Task, task_named

from ._bins import Bins

NUMBER_BYTES = 24  # of a long float as text, with its comma


@dataclass(frozen=True, eq=False)
class Model:
    """``name`` and ``version`` are empty until it has a place in a store.

    The ``schema`` has the user's columns. With a ``series``, X has the features of their past.
    Some stored models have no ``bins``.
    """

    predictor: Predictor
    schema: Schema
    task: Task
    card: dict[str, Any]
    name: str = ""
    version: int = 0
    series: Series | None = None
    bins: Bins | None = None

    def __post_init__(self) -> None:
        limits = self.series.limits(self.schema) if self.series else self.predictor.geometry.limits
        object.__setattr__(self, "schema", self.schema.with_ranges(limits))

    @classmethod
    def from_bytes(
        cls, content: bytes, max_bytes: int | None = None, name: str = "", version: int = 0
    ) -> Self:
        """Open a model file, or refuse one whose parts do not belong together."""
        predictor, metadata = read_model(content, max_bytes=max_bytes)
        schema, card, bins = map(metadata.get, ("schema", "card", "bins"))
        return cls.assemble(predictor, schema, card, name, version, bins)

    @classmethod
    def assemble(
        cls, predictor: Predictor, stored: Any, card: Any, name: str, version: int, bins: Any = None
    ) -> Self:
        """From a predictor, the fields of its schema and its task together, a card and bins."""
        try:
            card = with_stored_texts(card) if isinstance(card, dict) else card
            card = StoredCard.model_validate(card).model_dump(include=set(StoredCard.model_fields))
            fields = dict(stored) if isinstance(stored, dict) else {}
            schema = Schema(**{k: fields.pop(k) for k in Schema.model_fields if k in fields})
            given = fields.pop("series", None)
            series = None if given is None else Series.model_validate(given)
            task = task_named(card["task"]).model_validate(fields)
            bins = None if bins is None else Bins.model_validate(bins)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, (error.title, *problem["loc"])))
            raise _refusal(f"{where:.80}: {problem['msg']}") from None
        if series and not History.is_possible(series, schema):
            raise _refusal("its series does not match its columns")
        if len(Features.of(series, schema).names) != predictor.n_features:
            raise _refusal("its columns do not match its arrays")
        if not task.takes(predictor.n_outputs, bool(series)):
            raise _refusal("its task does not match its arrays")
        if bins and not bins.belongs_with(schema, task):
            raise _refusal("its bins do not match its columns")
        facts = task.card_fields() | {"columns": schema.columns, "threshold": predictor.threshold}
        is_whole = task.decision_option is None or card[task.decision_option] is not None
        if not is_whole or any(card[field] != fact for field, fact in facts.items()):
            raise _refusal("its card does not describe its model")
        return cls(predictor, schema, task, card, name, version, series, bins)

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
        stored |= {"series": self.series.model_dump(mode="json")} if self.series else {}
        metadata = {"card": self.card, "schema": stored}
        metadata |= {"bins": self.bins.model_dump(mode="json")} if self.bins else {}
        write_model(file := io.BytesIO(), self.predictor, metadata)
        return file.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        # A schema in use has caches that do not pickle, so a fresh copy travels.
        schema = Schema.model_validate(self.schema.model_dump())
        parts = self.predictor, schema, self.task, self.card, self.name, self.version
        return Model, (*parts, self.series, self.bins)

    def with_defaults(self, options: Options) -> dict[str, Any]:
        """The options that a request states, over the card's fields."""
        stated = {k: v for k in options.model_fields_set if (v := getattr(options, k)) is not None}
        require_own_options(self.task.name, stated, type(options))
        return self.card | stated if stated else self.card

    def encode(self, table: Table, options: ReadOptions) -> "Encoded":
        """A table's rows as the numbers that the predictor takes."""
        if self.series is None:
            return self.encode_values(*self.schema.values(table, options))
        table.limits.check_bytes(8 * table.n_rows * self.predictor.n_features)
        readings, notices = self.readings(table, options)
        history = History(self.series, self.schema, readings)
        X, rows = history.derive()
        notices = [*notices, *history.notices()]
        return Encoded(self, X, notices, series=rows, values=readings.inputs(self.schema))

    def encode_values(self, values: Floats, notices: list[Notice]) -> "Encoded":
        """From what the schema has read of rows that are no series."""
        return Encoded(self, self.schema.features(values), notices, None, None, values)

    def no_rows(self) -> "Encoded":
        """The encoding of an empty table."""
        history = History.of_one_row(self.series, self.schema) if self.series else None
        rows = history.derive(slice(0))[1] if history else None
        return Encoded(self, np.empty((0, self.predictor.n_features)), [], series=rows)

    def readings(self, table: Table, options: ReadOptions) -> tuple[Readings, list[Notice]]:
        """The rows of a series as numbers, and notices."""
        assert self.series
        return self.series.read(self.schema, table, options, partial(self.task.read, options={}))

    def score(self, X: Floats, series: SeriesRows | None, **asked: Any) -> Scores:
        """As ``Predictor.score``, with the outputs as the task takes them."""
        scores = self.predictor.score(X, **asked)
        if series is None:
            return scores
        if series.stretch is None:  # a long file's have been worked out across its parts
            series = series.calibrated(self.task.surprises(scores.outputs, series))
        plain = scores.plain_outputs
        return scores._replace(
            outputs=self.task.placed(scores.outputs, series),
            plain_outputs=None if plain is None else self.task.placed(plain, series),
        )

    def explainer(self, threads: int = 1) -> Explainer:
        """What gives this model's reasons, for rows that are ``explainable``."""

        def score(X: Floats) -> Floats:
            if not (self.series and self.task.is_numeric):
                return self.predictor.score(X, threads=threads).outputs
            return np.hstack([self.predictor.score(X[:, :-2], threads=threads).outputs, X[:, -2:]])

        return Explainer(self.baseline, score, self.task.explained)

    def explainable(self, X: Floats, series: SeriesRows | None) -> Floats:
        """The rows with any spread and level of a forecast, which the target accounts for."""
        if series and self.task.is_numeric:
            return np.column_stack([X, series.spread, series.level])
        return X

    def describe_columns(self) -> dict[str, Any]:
        """The fields of ``ModelColumns``."""
        typical, in_radius = self.baseline.values, set(self.tail_names)
        columns = [
            {
                "name": column.name,
                "type": column.kind,
                "tail": column.tail if column.name in in_radius else "none",
                "unit": column.unit,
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
        centre, reader = self.predictor.geometry.centre, self.predictor.frame_reader
        if self.series:
            return self.series.baseline(
                self.schema, centre, self.features.owners, self.task.is_numeric
            )
        baseline = self.schema.baseline(centre)
        return reader.extended(baseline) if reader else baseline

    @cached_property
    def features(self) -> Features:
        """What the columns of X are."""
        return Features.of(self.series, self.schema)

    @cached_property
    def output_bytes(self) -> int:
        """About how long a row's radius, its region and its task's usual outputs are as text."""
        fields, _ = self.task.predict(np.empty((0, self.task.n_outputs)), self.card)
        return (NUMBER_BYTES * (1 + bool(self.series)) + len('"extreme",')) + sum(
            max(len(f"{label!r},") for label in column.levels)
            if isinstance(column, Coded)
            else NUMBER_BYTES * math.prod(column.shape[1:])
            for column in outputs_in(fields).values()
        )

    @cached_property
    def tail_names(self) -> list[str]:
        """The names of the columns in the radius."""
        return [self.features.names[column] for column in self.predictor.tail_columns]


class Encoded(NamedTuple):
    """A version, every row of a table as it encodes them, and the notices of that reading.

    ``given`` is X as the predictor takes it, if that differs. ``values`` has the schema's inputs
    as they were read, if a table was.
    """

    model: Model
    X: Floats
    notices: list[Notice]
    given: Floats | None = None
    series: SeriesRows | None = None
    values: Floats | None = None

    @property
    def inputs(self) -> Floats:
        """The rows for the model's predictor."""
        return self.X if self.given is None else self.given

    def in_digest(self) -> Flags:
        """Whether each row may be a training row. A series' features depend on where it starts."""
        series, digest = self.model.series, self.model.predictor.digest
        if digest is None:
            return np.zeros(len(self.X), np.bool_)
        if series and self.series:
            return digest.holds(self.series.identity(series.clock.column is not None))
        return digest.holds(self.X)


def _refusal(reason: str) -> InvalidInputError:
    return InvalidInputError(
        f"The model file is damaged ({reason}); use an intact copy.", "invalid_model_file"
    )
