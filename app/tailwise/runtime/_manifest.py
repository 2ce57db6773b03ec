"""Format 1: what a model file's manifest holds, and how that maps to a Predictor.

The geometry, the ramps and the learners are stored field for field. Every release reads this
format, so they may gain a field with a default that keeps the old meaning, and no field may change.
Unknown fields are refused, so an older release never misreads a newer file.
"""

from dataclasses import fields
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from tailwise.core.blend import Blend, Member
from tailwise.core.geometry import Geometry
from tailwise.core.overlap import Digest
from tailwise.core.ramps import Ramps

from ._adjustment import Adjustment
from ._checks import MAX_MEMBERS
from ._predictor import Predictor
from .learners import AnyLearner

FORMAT = 1


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _MemberEntry(_Entry):
    weight: float
    view: str
    scorer: int = Field(ge=0)


class PredictorEntry(_Entry):
    """The manifest's ``model``: a Predictor, whose members give their scorers by position."""

    geometry: Geometry
    threshold: float
    expected_share: float
    losses: dict[Literal["extreme", "bulk"], tuple[str, float | None]]
    scorers: list[Annotated[AnyLearner, Field(discriminator="kind")]] = Field(
        max_length=2 * MAX_MEMBERS
    )
    extreme: list[_MemberEntry] = Field(max_length=MAX_MEMBERS)
    bulk: list[_MemberEntry] = Field(max_length=MAX_MEMBERS)
    ramps: Ramps | None = None
    digest: Digest | None = None
    adjustment: Adjustment | None = None

    def build(self) -> Predictor:
        """The predictor that this entry describes. Raises ValueError if any part is unsound."""
        if any(member.scorer >= len(self.scorers) for member in self.extreme + self.bulk):
            raise ValueError("a member's scorer does not exist")
        parts = dict(self)
        scorers = parts.pop("scorers")
        for region in ("extreme", "bulk"):
            parts[region] = tuple(
                Member(m.weight, m.view, scorers[m.scorer]) for m in parts[region]
            )
        return Predictor(**parts).checked()


def describe(predictor: Predictor) -> dict[str, Any]:
    """A predictor's entry, with its dataclasses and arrays still in it."""
    scorers = predictor.scorers

    def members(blend: Blend) -> list[dict[str, Any]]:
        return [member._asdict() | {"scorer": scorers.index(member.scorer)} for member in blend]

    regions = {"extreme": members(predictor.extreme), "bulk": members(predictor.bulk)}
    return fields_of(predictor) | regions | {"scorers": scorers}


def fields_of(part: Any) -> dict[str, Any]:
    """A dataclass's fields, without what it has cached."""
    return {field.name: getattr(part, field.name) for field in fields(part)}


class ArrayEntry(_Entry):
    """One array: little-endian, in C order, with nothing before or after it in its file."""

    dtype: Literal["bool", "int32", "int64", "uint32", "float32", "float64"]
    shape: list[Annotated[int, Field(ge=0, lt=2**40)]] = Field(max_length=2)
    sha256: str


class Manifest(_Entry):
    """The whole of manifest.json. ``model`` is read once the arrays have been."""

    format: Literal[1]
    metadata: dict[str, JsonValue]
    model: dict[str, Any]
    arrays: dict[str, ArrayEntry]
