"""A model file, opened: its arrays, the meaning of its columns, and its card."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from tailwise._errors import InvalidInputError
from tailwise._replies import StoredCard
from tailwise._table_options import Label
from tailwise.runtime import Predictor, read_model, write_model
from tailwise.tables import Schema

from ._context import Context
from ._submission import Submission


@dataclass(frozen=True, eq=False)
class Model:
    """``name`` and ``version`` are empty until it has a place in a store."""

    predictor: Predictor
    schema: Schema
    card: dict[str, Any]
    name: str = ""
    version: int = 0

    @classmethod
    def from_bytes(
        cls, content: bytes, max_bytes: int | None = None, name: str = "", version: int = 0
    ) -> "Model":
        """Open a model file, or refuse one whose parts do not belong together."""
        predictor, metadata = read_model(content, max_bytes=max_bytes)
        try:
            schema = Schema.model_validate(metadata.get("schema"))
            card = StoredCard.model_validate(metadata.get("card"))
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, (error.title, *problem["loc"])))
            raise _refusal(f"{where:.80}: {problem['msg']}") from None
        if len(schema.feature_names) != predictor.n_features:
            raise _refusal("its columns do not match its arrays")
        facts = schema.columns, schema.classes, schema.positive, predictor.threshold
        if (card.columns, card.classes, card.positive, card.threshold) != facts:
            raise _refusal("its card does not describe its model")
        fields = card.model_dump(mode="json", include=set(StoredCard.model_fields))
        return cls(predictor, schema, fields, name, version)

    def to_bytes(self) -> bytes:
        """The model file."""
        file = io.BytesIO()
        metadata = {"card": self.card, "schema": self.schema.model_dump(mode="json")}
        write_model(file, self.predictor, metadata)
        return file.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        # A schema in use has caches that do not pickle, so a fresh copy travels.
        schema = Schema.model_validate(self.schema.model_dump())
        return Model, (self.predictor, schema, self.card, self.name, self.version)

    @cached_property
    def labels(self) -> tuple[Label, Label]:
        """The negative class, then the positive one."""
        return self.schema.negative, self.schema.positive

    @cached_property
    def tail_names(self) -> list[str]:
        """The names of the columns in the radius."""
        return [self.schema.feature_names[column] for column in self.predictor.tail_columns]


def card_in(upload: Submission, context: Context) -> dict[str, Any]:
    """Check an uploaded model file, and give its card."""
    return Model.from_bytes(upload.content(), context.limits.max_unpacked_bytes).card


def _refusal(reason: str) -> InvalidInputError:
    return InvalidInputError(
        f"The model file is damaged ({reason}); use an intact copy.", "invalid_model_file"
    )
