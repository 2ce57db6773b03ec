"""The histograms of a model's training rows, into which a server counts the rows that it scores."""

from functools import cached_property
from typing import Self

import numpy as np

from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.drift import FEW_ROWS, FIRST_BIN, compare
from tailwise.core.histograms import WIDTH, Histogram, Kind, count_rows, edge_table
from tailwise.core.stored import Stored
from tailwise.tables import Schema, TrainingTable
from tailwise.tasks import Task


class Bins(Stored):
    """A histogram for each input column, for the task's main output, and for the region."""

    columns: list[Histogram]
    output: Histogram
    region: Histogram

    @classmethod
    def of(
        cls, table: TrainingTable, time: str | None, task: Task, held_out: Floats, extreme: Flags
    ) -> Self:
        """From the training rows, and the outputs for any that were ``held_out``.

        New rows are always later than those of training, so a date or the ``time`` has no bins.
        """
        ordered, columns = table.ordered, []
        for column, values in zip(table.schema.inputs, table.values, strict=True):
            if column.kind == "category":
                columns.append(Histogram.of(values, "category", ordered, len(column.levels)))
            else:
                is_time = column.kind == "date" or column.name == time
                columns.append(Histogram.of(values, "presence" if is_time else "number", ordered))
        n_classes = len(task.main_classes)
        kind: Kind = "category" if n_classes else "number"
        output = Histogram.of(task.main_output(held_out), kind, ordered, n_classes)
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
        histograms, training, n_rows = self.histograms, np.zeros_like(counts), int(counts[-1].sum())
        for row, histogram in zip(training, histograms, strict=True):
            row[: len(histogram.counts)] = histogram.counts
        change = compare(training, counts, np.array([each.kind == "number" for each in histograms]))
        usual = np.array([each.usual_for(n_rows) for each in histograms])
        return change.scores(usual) * (n_rows >= FEW_ROWS)

    @cached_property
    def _edges(self) -> tuple[Floats, Flags]:
        return edge_table(self.histograms)
