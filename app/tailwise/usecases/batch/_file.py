"""Scoring a file of any size, a piece at a time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.json_numbers import json_number
from tailwise.contract.messages import Notice, notice_fields
from tailwise.contract.options import PredictOptions
from tailwise.contract.outputs import flat_columns
from tailwise.model import Model, RowCounts
from tailwise.system.scratch import sweep_scratch
from tailwise.system.settings import MIB
from tailwise.tables import Source, Table, TableWriter, iter_tables

from .._context import Context
from .._cost import prediction_bytes, reply_bytes
from .._predict import Scored, predict
from .._submission import Submission
from ._series import forecasts

_MOST_NOTICES = 20
_PART_BYTES = 256 * MIB
_SUMMED = ("mean", "layers", "layer_costs", "shortfalls", "shortfall_values")


@dataclass
class Totals:
    """The rows scored so far, their summed costs, and the reader's first few distinct notices."""

    counts: RowCounts | None = None
    notices: list[Notice] = field(default_factory=list)
    sums: dict[str, float] = field(default_factory=dict)
    series: dict[str, str] = field(default_factory=dict)  # the names of any, by their keys

    def add(
        self, counts: RowCounts | None, notices: Iterable[Notice], sums: Mapping[str, float]
    ) -> None:
        self.counts = counts.plus(self.counts) if counts else self.counts
        self.notices = notice_fields([*self.notices, *notices])["notices"][:_MOST_NOTICES]
        self.sums |= {name: self.sums.get(name, 0.0) + value for name, value in sums.items()}

    def summary(self, model: Model, output: Path) -> dict[str, Any]:
        """What ``tailwise score`` reports."""
        assert self.counts
        return {
            "model": model.name,
            "version": model.version,
            "output": str(output),
            "n_rows": self.counts.rows,
            "n_extreme": self.counts.extreme,
            "totals": {k: json_number(total) for k, total in self.sums.items()},
            **notice_fields([*self.notices, *self.counts.notices(model)]),
        }


def score_file(file: Path, output: Path, given: dict[str, Any], context: Context) -> dict[str, Any]:
    """Write one row of scores for each row of the input, whole or not at all."""
    data, options = Submission(file, given).read(PredictOptions)
    model = context.find(options.model, options.version)
    if output.exists() and output.samefile(file):
        raise InvalidInputError("The output would replace the input; name another.", "same_file")
    sweep_scratch(output.parent)
    return write_scores(data, output, options, context.holding(model)).summary(model, output)


def write_scores(data: Source, output: Path, options: PredictOptions, context: Context) -> Totals:
    """Score a file, or JSON rows, into a file."""
    model, totals = context.find(options.model, options.version), Totals()
    most_rows = max(1, _PART_BYTES // prediction_bytes(model, reply_bytes(model, options)))

    def parts() -> Iterator[Table]:
        pieces: Iterable[Source] = [data]
        if isinstance(data, Path):
            pieces = iter_tables(
                data, options, context.limits, lambda s: context.report(s, "scoring")
            )
        for piece in pieces:
            yield from model.schema.read(piece, options, context.limits).parts(most_rows)

    with TableWriter(output) as writer:
        scored: Iterable[Scored] = (predict(part, options, context) for part in parts())
        if model.series:
            totals.series, scored = forecasts(model, parts, options, context)
        for part in scored:
            reply, counts, notices, *_ = part
            writer.write(flat_columns(reply))
            if part.ids and context.record:
                context.record(part)
            costs = flat_columns({name: reply.get(name) for name in _SUMMED})
            totals.add(counts, notices, {name: float(c.sum()) for name, c in costs.items()})
    return totals
