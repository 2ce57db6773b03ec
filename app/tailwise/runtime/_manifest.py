"""Format 1: what a model file's manifest holds, and how that maps to a Predictor.

Every release reads this format. A field may be added with a default that keeps the old meaning;
none may change. Unknown fields are refused, so an older release never misreads a newer file.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, PlainValidator, ValidationInfo

from tailwise.extremes._blend import Blend, Member
from tailwise.extremes._geometry import CLIP, Geometry
from tailwise.extremes._imputer import Imputer
from tailwise.extremes._laws import Laws
from tailwise.extremes._margins import Margins
from tailwise.extremes._ramps import Ramps
from tailwise.extremes._vote import Vote
from tailwise.losses._link import Link

from ._checks import MAX_MEMBERS
from ._linear import Linear
from ._predictor import Predictor
from ._trees import Trees

FORMAT = 1


def _array(dtype: str, ndim: int = 1) -> PlainValidator:
    """An array, which the manifest gives by name. The context holds the file's arrays."""

    def resolve(value: Any, info: ValidationInfo) -> np.ndarray:
        array = (info.context or {}).get(value) if isinstance(value, str) else value
        if not (isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == ndim):
            raise ValueError(f"it should name a {ndim}-dimensional array of {dtype}")
        return array

    return PlainValidator(resolve)


_Floats = Annotated[Any, _array("float64")]
_Matrix = Annotated[Any, _array("float64", 2)]
_Integers = Annotated[Any, _array("int64")]
_Counts = Annotated[Any, _array("int32")]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, from_attributes=True)


class _Laws(_Part):
    slots: _Integers
    table: _Matrix
    floor: float


class _Margins(_Part):
    columns: _Integers
    sides: _Integers
    starts: _Integers
    knots: _Floats
    below: _Counts
    upto: _Counts
    laws: _Laws | None = None

    def build(self) -> Margins:
        laws = None if self.laws is None else Laws(**dict(self.laws))
        return Margins(
            self.columns, self.sides, self.starts, self.knots, self.below, self.upto, laws
        )


class _Imputer(_Part):
    quantiles: _Matrix
    scores: _Matrix
    mean: _Floats
    deviation: _Floats
    precision: _Matrix
    indicated: _Integers


class _Geometry(_Part):
    margins: _Margins
    norm: str
    centre: _Floats
    spread: _Floats
    reach: float = CLIP
    extent: _Matrix | None = None
    imputer: _Imputer | None = None

    def build(self) -> Geometry:
        imputer = None if self.imputer is None else Imputer(**dict(self.imputer))
        margins, scales = self.margins.build(), (self.centre, self.spread)
        return Geometry(margins, self.norm, *scales, self.reach, self.extent, imputer)


class _Ramps(_Part):
    inner: _Floats
    inner_span: tuple[float, float]
    outer: _Floats
    outer_span: tuple[float, float]


class _Trees(_Part):
    kind: Literal["trees"] = "trees"
    nodes: Annotated[Any, _array("uint32", 2)]
    starts: _Integers
    baseline: float | None

    def build(self) -> Trees:
        return Trees(self.nodes, self.starts, self.baseline)


class _Vote(_Part):
    kind: Literal["neighbours"] = "neighbours"
    points: Annotated[Any, _array("float32", 2)]
    labels: Annotated[Any, _array("bool")]
    weights: _Floats
    k: int
    p: int
    by_distance: bool

    def build(self) -> Vote:
        return Vote(self.points, self.labels, self.weights, self.k, self.p, self.by_distance)


class _Link(_Part):
    name: Literal["logistic", "probit", "student_t"]
    scale: float
    offset: float
    df: float | None


class _Linear(_Part):
    kind: Literal["linear"] = "linear"
    coef: _Floats
    intercept: float
    link: _Link

    def build(self) -> Linear:
        return Linear(self.coef, self.intercept, Link(**dict(self.link)))


_SCORERS: dict[type, Callable[[Any], Any]] = {
    Trees: _Trees.model_validate,
    Vote: _Vote.model_validate,
    Linear: _Linear.model_validate,
}


class _Member(_Part):
    weight: float
    view: str
    scorer: int = Field(ge=0)


class Model(_Part):
    """The manifest's ``model``: a Predictor, whose members give their scorers by position."""

    geometry: _Geometry
    threshold: float
    expected_share: float
    losses: dict[Literal["extreme", "bulk"], tuple[str, float | None]]
    scorers: list[Annotated[_Trees | _Vote | _Linear, Field(discriminator="kind")]] = Field(
        max_length=2 * MAX_MEMBERS
    )
    extreme: list[_Member] = Field(max_length=MAX_MEMBERS)
    bulk: list[_Member] = Field(max_length=MAX_MEMBERS)
    ramps: _Ramps | None = None

    @classmethod
    def describe(cls, predictor: Predictor) -> Self:
        """The description of a predictor, which shares its arrays."""
        scorers = predictor.scorers

        def members(blend: Blend) -> list[_Member]:
            return [_Member(weight=w, view=v, scorer=scorers.index(s)) for w, v, s in blend]

        return cls.model_validate(
            {field.name: getattr(predictor, field.name) for field in fields(predictor)}
            | {
                "scorers": [_SCORERS[type(scorer)](scorer) for scorer in scorers],
                "extreme": members(predictor.extreme),
                "bulk": members(predictor.bulk),
            }
        )

    def build(self) -> Predictor:
        """The predictor that it describes. Raises ValueError if that is unsound."""
        if any(member.scorer >= len(self.scorers) for member in self.extreme + self.bulk):
            raise ValueError("a member's scorer does not exist")
        scorers = [scorer.build() for scorer in self.scorers]
        extreme, bulk = (
            tuple(Member(m.weight, m.view, scorers[m.scorer]) for m in members)
            for members in (self.extreme, self.bulk)
        )
        losses = {str(region): loss for region, loss in self.losses.items()}
        geometry, share = self.geometry.build(), self.expected_share
        ramps = None if self.ramps is None else Ramps(**dict(self.ramps))
        return Predictor(geometry, self.threshold, extreme, bulk, share, losses, ramps)


class ArrayEntry(_Part):
    """One array: little-endian, in C order, with nothing before or after it in its file."""

    dtype: Literal["bool", "int32", "int64", "uint32", "float32", "float64"]
    shape: list[Annotated[int, Field(ge=0, lt=2**40)]] = Field(max_length=2)
    sha256: str


class Manifest(_Part):
    """The whole of manifest.json. ``model`` is read once the arrays have been."""

    format: Literal[1]
    metadata: dict[str, JsonValue]
    model: dict[str, Any]
    arrays: dict[str, ArrayEntry]
