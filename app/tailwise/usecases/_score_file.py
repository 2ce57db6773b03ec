"""Scoring a file of any size, a piece at a time."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tailwise._errors import InvalidInputError
from tailwise._options import PredictOptions, parse
from tailwise._score_columns import score_columns
from tailwise.tables import TableWriter, iter_tables

from ._context import Context
from ._model import Model
from ._predict import score
from ._submission import Submission
from ._unusual import Unusual

_MOST_WARNINGS = 20


@dataclass
class Totals:
    """The rows scored so far, and the first few distinct warnings."""

    rows: int = 0
    extreme: int = 0
    unusual: Unusual | None = None
    warnings: list[str] = field(default_factory=list)

    def add(self, other: "Totals", prefix: str = "") -> None:
        self.rows += other.rows
        self.extreme += other.extreme
        if other.unusual:
            self.unusual = other.unusual.plus(self.unusual) if self.unusual else other.unusual
        self.warn(prefix + text for text in other.warnings)

    def warn(self, texts: Iterable[str]) -> None:
        self.warnings = [*dict.fromkeys([*self.warnings, *texts])][:_MOST_WARNINGS]


def score_file(file: Path, output: Path, given: dict[str, Any], context: Context) -> dict[str, Any]:
    """Write one row of scores for each row of the input, whole or not at all."""
    data, stated = Submission(file, given).split()
    options = parse(PredictOptions, stated)
    model = context.find(options.model, options.version)
    if output.exists() and output.samefile(file):
        raise InvalidInputError("The output would replace the input; name another.", "same_file")
    rows = data if isinstance(data, list) else file
    return summary(model, output, write_scores(model, rows, output, options, context))


def write_scores(
    model: Model, data: Path | list[Any], output: Path, options: PredictOptions, context: Context
) -> Totals:
    """Score a file, or JSON rows, into a file."""
    pieces: Iterable[Any] = [data]
    if isinstance(data, Path):
        pieces = iter_tables(
            data, options, context.limits, lambda share: context.report(share, "scoring")
        )
    totals = Totals()
    with TableWriter(output) as writer:
        for piece in pieces:
            reply, tally, unusual, _ = score(model, piece, options, context)
            writer.write(score_columns(reply))
            counted = unusual.warnings(model)
            others = [text for text in reply["warnings"] if text not in counted]
            totals.add(Totals(tally.rows, tally.extreme, unusual, others))
    return totals


def summary(model: Model, output: Path, totals: Totals) -> dict[str, Any]:
    """What ``tailwise score`` reports."""
    unusual = totals.unusual.warnings(model) if totals.unusual else []
    return {
        "model": model.name,
        "version": model.version,
        "output": str(output),
        "n_rows": totals.rows,
        "n_extreme": totals.extreme,
        "warnings": [*totals.warnings, *unusual],
    }
