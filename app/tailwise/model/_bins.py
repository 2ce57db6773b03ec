"""The histograms of a model's training rows, into which a server counts the rows that it scores."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.drift import FEW_ROWS, FIRST_BIN, compare
from tailwise.core.histograms import WIDTH, Histogram, count_rows, edge_table
from tailwise.core.stored import Stored
from tailwise.tables import Schema, TrainingTable, fold_name
from tailwise.tasks import Task


class Bins(Stored):
    """A histogram for each input column, for the task's main output, and for the region."""

    columns: list[Histogram]
    output: Histogram
    region: Histogram

    @classmethod
    def of(
        cls,
        table: TrainingTable,
        card: dict[str, Any],
        task: Task,
        held_out: Floats,
        extreme: Flags,
    ) -> Self:
        """From the training rows, and the outputs for any that were ``held_out``.

        New rows are always later than those of training, so a date or the `time` has no bins.
        """
        ordered, time, columns = table.ordered, fold_name(card["options"].get("time") or ""), []
        for column, values in zip(table.schema.inputs, table.values, strict=True):
            if column.kind == "category":
                columns.append(Histogram.of(values, "category", ordered, len(column.levels)))
            else:
                is_time = column.kind == "date" or fold_name(column.name) == time
                columns.append(Histogram.of(values, "presence" if is_time else "number", ordered))
        outputs = task.main_output(held_out)
        if n_classes := len(task.main_classes):
            output = Histogram.of(outputs, "category", ordered, n_classes)
        else:
            output = Histogram.of(outputs, "number", ordered)
            output = output.with_band(outputs, _slack(outputs, card["evidence"].get("overall")))
        region = Histogram.of(extreme.astype(np.float64), "category", ordered, 2)
        return cls(columns=columns, output=output, region=region)

    @property
    def histograms(self) -> list[Histogram]:
        """In the order of the rows of ``count``."""
        return [*self.columns, self.output, self.region]

    def belongs_with(self, schema: Schema, task: Task) -> bool:
        """Whether each histogram has the bins of its variable."""
        sizes = [*(len(column.levels) for column in schema.inputs), len(task.main_classes), 2]
        return len(sizes) == len(self.histograms) and all(
            (each.kind == "category") == (size > 0)
            and (not size or len(each.edges) + 1 == min(size, WIDTH - FIRST_BIN))
            for each, size in zip(self.histograms, sizes, strict=True)
        )

    def count(self, values: Floats, output: Floats, extreme: Flags) -> Integers:
        """The counts [d + 2, WIDTH] of rows that have been scored."""
        counts = np.zeros((len(self.columns) + 2, WIDTH), np.int64)
        count_rows(values, output, extreme, *self._edges, counts)
        return counts

    def drift(self, counts: Integers) -> Floats:
        """For counts, the scores [d + 2, 9] of ``core/drift.py``, which are 0 for too few rows."""
        histograms, n_rows = self.histograms, int(counts[-1].sum())
        training = [each.reference(now) for each, now in zip(histograms, counts, strict=True)]
        change = compare(training, counts, np.array([each.kind == "number" for each in histograms]))
        usual = np.array([each.usual_for(n_rows) for each in histograms])
        return change.scores(usual) * (n_rows >= FEW_ROWS)

    @cached_property
    def _edges(self) -> tuple[Floats, Flags]:
        return edge_table(self.histograms)


def _slack(outputs: Floats, overall: dict[str, Any] | None) -> Floats:
    """How far the final model's outputs may lie from held-out ones, which other fits gave.

    The outputs of a model with no skill are noise, which no two fits share.
    """
    if not len(outputs) or (overall or {}).get("has_skill") is False:
        return np.full(len(outputs), np.inf)
    distance = abs(outputs - np.median(outputs))
    return 0.2 * distance + 0.1 * distance.mean() + 0.02 * abs(outputs)
