"""The outputs of a prediction, declared once.

OpenAPI and the SDK use the fields' types. CSV, Arrow, scored files, data frames and the inference
protocol take their names and their order from ``OUTPUTS``.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, PrivateAttr

from ._reply import Reply
from .messages import Notice
from .table_options import Label

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Output:
    """Marks a field that has an entry for each row.

    The output comes only with any ``option`` that it names. An output of shape [n, m] has its m
    names in the field ``columns``. In a table, each follows the output's name or its ``prefix``.
    """

    option: str | None = None
    columns: str | None = None
    prefix: str | None = None


@dataclass(frozen=True)
class _Source:
    """What the caller's table knew of its rows. Replies are equal whatever that was."""

    index: Any = field(default=None, compare=False)


class Prediction(Reply):
    """One entry in each array for each row, in row order."""

    model: str
    version: int
    positive: Label | None = Field(None, description="The class that `probability` refers to.")
    warnings: list[str]
    notices: list[Notice]
    forecast_time: Annotated[list[str] | list[int] | list[float] | None, Output()] = Field(
        None, description="For a series: the time that each row's forecast is for."
    )
    prediction: Annotated[list[Label], Output()] = Field(
        description="The class, the median, or whether the row is an anomaly."
    )
    probability: Annotated[list[float] | None, Output()] = None
    classes: list[Label] | None = None
    probabilities: Annotated[
        list[list[float]] | None, Output(columns="classes", prefix="probability")
    ] = Field(None, description="Each row's probability of each of `classes`.")
    false_alarm_rate: float | None = Field(None, description="The `p_value` that flags a row.")
    score: Annotated[list[float] | None, Output()] = Field(None, description="Larger is stranger.")
    p_value: Annotated[list[float] | None, Output()] = Field(
        None, description="The share of normal rows that score as high."
    )
    quantiles: list[float] | None = None
    quantile_values: Annotated[
        list[list[float]] | None, Output(columns="quantiles", prefix="quantile")
    ] = Field(None, description="Each row's value at each of `quantiles`.")
    levels: list[float] | None = None
    exceedance: Annotated[list[list[float]] | None, Output("levels", columns="levels")] = Field(
        None, description="Each row's probability of a value above each of `levels`."
    )
    mean: Annotated[list[float | None] | None, Output("mean")] = Field(
        None, description="Each row's expected value; null where its tail has no mean."
    )
    layers: list[list[float]] | None = None
    layer_costs: Annotated[
        list[list[float]] | None, Output("layers", columns="layers", prefix="layer")
    ] = Field(None, description="The mean of min(max(y − attachment, 0), width) for each layer.")
    shortfalls: list[float] | None = None
    shortfall_values: Annotated[
        list[list[float | None]] | None,
        Output("shortfalls", columns="shortfalls", prefix="shortfall"),
    ] = Field(None, description="The mean above each quantile from 0.5 up, and else below it.")
    region: Annotated[list[Literal["extreme", "bulk"]], Output()]
    radius: Annotated[list[float], Output()]
    keep: dict[str, list[Any]] | None = Field(None, description="The columns carried through.")
    angle_columns: list[str] | None = None
    angle: Annotated[list[list[float]] | None, Output("explain", columns="angle_columns")] = None
    driver: Annotated[list[str | None] | None, Output("explain")] = Field(
        None, description="The column with the rarest value, which need not have swayed the answer."
    )
    beyond_training: Annotated[list[bool] | None, Output("explain")] = None
    n_missing: Annotated[list[int] | None, Output("explain")] = None
    contribution_columns: list[str] | None = None
    contributions: Annotated[
        list[list[float]] | None, Output("reasons", columns="contribution_columns")
    ] = Field(None, description="Shapley values, which with `reference` add up to the answer.")
    reference: Annotated[list[float] | None, Output("reasons")] = Field(
        None, description="The answer for `reference_row`."
    )
    reference_row: dict[str, Any] | None = Field(None, description="The typical training row.")

    _source: _Source = PrivateAttr(_Source())

    def to_frame(self) -> pandas.DataFrame:
        """Give the rows as a table. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            With the columns of the CSV reply, and the index of a pandas frame that was scored.
            A mean or a shortfall that is null is NaN there.
        """
        import numpy as np
        import pandas

        kept = dict(self.keep or {})
        for name, values in kept.items():
            is_large = any(type(value) is int and abs(value) >= 2**53 for value in values)
            if is_large and len(set(map(type, values))) > 1:  # pandas would round them to floats
                kept[name] = pandas.array(values, object)
        nullable = {k: np.array(self[k], float) for k in ("mean", "shortfall_values") if self[k]}
        columns = flat_columns(dict(self) | nullable | {"keep": kept})
        index = self._source.index
        if index is not None:  # a name that a kept column has too would be ambiguous
            index = index.set_names([None if name in columns else name for name in index.names])
        return pandas.DataFrame(columns, index)


def with_index(reply: Prediction, index: Any) -> Prediction:
    """The reply, whose ``to_frame`` now has this index."""
    reply._source = _Source(index)
    return reply


OUTPUTS = {
    name: mark
    for name, declared in Prediction.model_fields.items()
    for mark in declared.metadata
    if isinstance(mark, Output)
}


def outputs_in(reply: Mapping[str, Any]) -> dict[str, Any]:
    """The outputs that a reply has, in their declared order."""
    return {name: reply[name] for name in OUTPUTS if reply.get(name) is not None}


def flat_columns(reply: Mapping[str, Any]) -> dict[str, Any]:
    """The kept columns, then the outputs. A kept name that an output has gains ``input_``."""
    import numpy as np

    single, wide, kept = (dict[str, Any]() for _ in range(3))
    for name, values in outputs_in(reply).items():
        if (output := OUTPUTS[name]).columns:
            titles = _titles(output.prefix or name, reply[output.columns])
            wide |= zip(titles, np.ascontiguousarray(np.asarray(values).T), strict=False)
        else:
            single[name] = values
    for name, values in (reply.get("keep") or {}).items():
        while name in single or name in wide or name in kept:
            name = f"input_{name}"
        kept[name] = values
    return kept | single | wide


def _titles(prefix: str, parts: Iterable[Any]) -> Iterator[str]:
    """A column's name for each part. One that is asked for again gains _2, _3 and so on."""
    seen = Counter[str]()
    for title in map(_title, parts):
        seen[title] += 1
        yield f"{prefix}_{title}" + (f"_{seen[title]}" if seen[title] > 1 else "")


def _title(part: str | float | list[float]) -> str:
    """A layer is named as reinsurers name it: its width, "xs", and its attachment."""
    if isinstance(part, list):
        return "_xs_".join(map(_title, part[::-1]))
    return part if isinstance(part, str) else repr(part).removesuffix(".0")
