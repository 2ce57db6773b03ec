"""Scoring a file of any size, a piece at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tailwise._errors import InvalidInputError
from tailwise._options import PredictOptions, parse
from tailwise._score_columns import score_columns
from tailwise.tables import TableWriter, iter_tables

from ._context import Context
from ._predict import missing_warnings, score
from ._submission import Submission


def score_file(submission: Submission, output: Path, context: Context) -> dict[str, Any]:
    """Write one row of scores for each row of the input, whole or not at all."""
    data, stated = submission.split()
    options = parse(PredictOptions, stated)
    model = context.find(options.model, options.version)
    if isinstance(data, Path) and output.exists() and output.samefile(data):
        raise InvalidInputError("The output would replace the input; name another.", "same_file")

    pieces: Iterator[Any] = iter([data])
    if isinstance(data, Path):
        pieces = iter_tables(
            data, options, context.limits, lambda share: context.report(share, "scoring")
        )
    rows = extreme = incomplete = 0
    warnings: dict[str, None] = {}
    with TableWriter(output) as writer:
        for piece in pieces:
            reply, tally, _ = score(model, piece, options, context)
            writer.write(score_columns(reply))
            rows, extreme = rows + tally.rows, extreme + tally.extreme
            incomplete += tally.incomplete
            counted = missing_warnings(tally.incomplete, tally.rows)
            warnings |= dict.fromkeys(text for text in reply["warnings"] if text not in counted)
    return {
        "model": model.name,
        "version": model.version,
        "output": str(output),
        "n_rows": rows,
        "n_extreme": extreme,
        "warnings": [*list(warnings)[:20], *missing_warnings(incomplete, rows)],
    }
