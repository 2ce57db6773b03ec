"""The loss on ever more extreme rows: from ``tail_risk``, in a card, and from ``/evaluate``."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, GetPydanticSchema

from ._reply import Reply, dict_of
from .backtest import Backtest
from .messages import Finding, Notice, with_stored_texts
from .overall import Overall

Outcome = Literal["gain", "no_gain", "loss", "too_few", "untested"]

# A reply holds it as a tuple.
Bounds = Annotated[Sequence[float], GetPydanticSchema(lambda _, of: of(tuple[float, float]))]


class RegionRisk(Reply):
    """How the model and the bulk model fare in one region."""

    n: int
    error: float | None
    error_interval: Bounds | None
    brier: float | None
    brier_interval: Bounds | None
    plain_error: float | None
    plain_error_interval: Bounds | None
    plain_brier: float | None
    plain_brier_interval: Bounds | None
    gain: float | None
    gain_interval: Bounds | None
    misses: int | None
    false_alarms: int | None
    plain_misses: int | None
    plain_false_alarms: int | None


@dataclass(frozen=True)
class _Curve:
    kappa: list[float]
    n: list[int]
    error: list[float | None]
    error_interval: list[Bounds | None]
    brier: list[float | None]
    brier_interval: list[Bounds | None]
    gain: list[float | None]
    gain_interval: list[Bounds | None]


@dataclass(frozen=True)
class TailRisk(_Curve):
    """Losses on the largest share κ of the extreme rows, one entry for each κ.

    Attributes
    ----------
    kappa, n
        Each share, and its count of rows.
    error, brier, plain_error, plain_brier, gain
        None where there are too few rows. ``gain`` is ``plain_brier - brier``.
    error_interval, brier_interval, plain_error_interval, plain_brier_interval, gain_interval
        At 95%: Wilson's for errors, Student's for the rest, and paired for the gain.
    regions
        The same for all "extreme" and all "bulk" rows, with misses and false alarms.
    warnings, notices
        Whether the extreme rows are few, in words and as data.
    """

    plain_error: list[float | None]
    plain_error_interval: list[Bounds | None]
    plain_brier: list[float | None]
    plain_brier_interval: list[Bounds | None]
    regions: dict[str, Annotated[Any, dict_of(RegionRisk)]]
    warnings: list[str]
    notices: list[Notice]

    def to_dict(self) -> dict[str, Any]:
        """Give the fields by name.

        Returns
        -------
        dict
            Plain JSON values.
        """
        return asdict(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_stored_texts(state))


class Paired(Reply):
    """Two versions on the same n rows. ``gain`` is the Brier score that ours saves."""

    outcome: Outcome
    n: int
    brier: float | None
    other_brier: float | None
    gain: float | None
    gain_interval: Bounds | None


class VersionRisk(Reply, _Curve):
    """The losses of another version, of any number of classes."""

    version: int
    regions: dict[str, dict[str, Any]]
    paired: dict[str, Paired] = Field(
        description="On `all` rows, and on those that either version calls `extreme`."
    )
    better: int | None = Field(description="The better version; null if neither clearly is.")


class Comparison(VersionRisk):
    """Another version on the same rows. ``gain`` is the Brier score that ours saves."""

    overall: Overall


class Evaluation(Reply, TailRisk):
    """The whole model; and for each κ, the loss on that largest share of the extreme rows."""

    model: str
    version: int
    cutoff: float
    n_rows: int = Field(description="The labelled rows that were scored.")
    verdict: str
    findings: list[Finding]
    overall: Overall
    regions: dict[str, RegionRisk]
    backtest: Backtest | None = Field(None, description="For a series.")
    against: Comparison | None
