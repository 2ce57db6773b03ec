"""Evaluating a stored version on a table that was sent."""

from typing import Any

from tailwise import model
from tailwise.contract.options import EvaluateOptions
from tailwise.tables import read_table, without_totals

from ._context import Context
from ._cost import check_evaluation_time, evaluation_bytes
from ._submission import Submission


def evaluate(submission: Submission, context: Context) -> dict[str, Any]:
    """The task's figures, on the labelled rows of a table."""
    data, options = submission.read(EvaluateOptions)
    versions = [context.find(options.model, options.version)]
    if (against := options.against) is not None:
        versions.append(context.find(options.model, None if against == "live" else against))
        model.require_comparable(*versions)
    table = without_totals(read_table(data, options, context.limits), options)
    context.limits.check_memory(table.n_rows, evaluation_bytes(versions))
    encoded = [each.encode(table, options) for each in versions]
    check_evaluation_time(encoded, options, context)
    return {"model": versions[0].name} | model.evaluate(table, options, encoded, context.threads)
