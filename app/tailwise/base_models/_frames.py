"""A classifier that is given the user's own data frame, and not the numbers made from it.

The numbers lose what such a classifier may read: spellings, unseen categories, free text, dates
and types. So for each of its inputs, X gains a column of positions in the frame. Whatever picks
rows of X, or mixes them to give reasons, then picks and mixes the frame's cells too.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tailwise.core.arrays import Floats, Integers
from tailwise.core.shapley import Baseline
from tailwise.inputs.frames import is_frame, is_pandas, labels_of
from tailwise.inputs.payload import as_plain
from tailwise.tables import Schema, Table, TrainingTable

from ._scikit_learn import FittedClassifier, names_of, probability, restored

_TYPICAL = -1  # the position of the typical row, which is put last


@dataclass(frozen=True, eq=False)
class FrameClassifier:
    """``columns`` are the classifier's inputs, by their names in the table of the fit.

    ``inputs`` gives the column of X that holds each as a number, or -1, and ``medians`` the typical
    number there. ``typical`` is a frame of one row. ``frame`` holds the rows now being scored.
    A classifier that learnt from an array is given them ``as_array``.
    """

    model: FittedClassifier
    columns: list[str]
    inputs: Integers
    medians: Floats
    typical: Any
    frame: Any
    as_array: bool
    is_reversed: bool = False

    @classmethod
    def of(
        cls, model: FittedClassifier, X: Any, table: Table, found: list[int], rows: TrainingTable
    ) -> Self:
        """From a ``model`` whose inputs are placed on the ``rows``, and ``found`` in the table."""
        labels = names_of(model.classifier)
        frame = _selected(X, table, found, labels)
        as_array = not labels and hasattr(model.classifier, "n_features_in_")
        kept, inputs = np.asarray(rows.origin.rows), model.inputs
        usual = [
            _commonest_row(_column(frame, i), kept) if j < 0 else _median_row(rows.X[:, j])
            for i, j in enumerate(inputs)
        ]
        columns, typical = [table.names[j] for j in found], _cells(frame, kept[None, usual])
        return cls(model, columns, inputs, rows.X[usual, inputs], typical, frame, as_array)

    def reading(self, X: Any, table: Table, schema: Schema, numbers: Floats) -> Self:
        """A copy that scores X, which was read as the ``table`` and encoded as the ``numbers``."""
        found, labels = schema.find(table, self.columns), labels_of(self.typical)
        if is_frame(X):
            frame = _selected(X, table, found, labels)
        else:
            import pandas

            dtypes = _as_pandas(self.typical).dtypes
            columns = (
                restored(table.cells(j).to_pandas() if k < 0 else pandas.Series(numbers[:, k]), own)
                for j, k, own in zip(found, self.inputs, dtypes, strict=True)
            )
            frame = pandas.concat(columns, axis=1).set_axis(labels, axis=1)
        as_in_fit = _as_pandas if is_pandas(self.typical) else type(self.typical)
        return replace(self, frame=as_in_fit(frame))

    @property
    def n_positions(self) -> int:
        """How many columns X gains."""
        return len(self.columns)

    def with_positions(self, X: Floats, rows: Any) -> Floats:
        """X, whose rows are these ``rows`` of the frame, as the classifier takes it."""
        return np.column_stack([X, *[rows] * self.n_positions])

    def extended(self, baseline: Baseline) -> Baseline:
        """A typical row whose cells all occur, and which has the columns that X leaves out."""
        values, row = dict(baseline.values), baseline.row.copy()
        for i, (name, j) in enumerate(zip(self.columns, self.inputs, strict=True)):
            values[name] = as_plain(_column(self.typical, i))[0]
            if j >= 0:
                row[j] = self.medians[i]
        owners = np.append(baseline.owners, [[*values].index(name) for name in self.columns])
        return Baseline(values, self.with_positions(row[None], [_TYPICAL])[0], owners)

    def __call__(self, view: Floats) -> Floats:
        if not len(view):
            return np.empty((0, 1))
        positions = view[:, -self.n_positions :].astype(np.int64)
        X = _cells(self._with_typical if _TYPICAL in positions else self.frame, positions)
        X = X.to_numpy() if self.as_array else X
        return probability(self.model.classifier, X, self.is_reversed)

    def as_arrays(self) -> Any:
        """Raises the ValueError that names what a model file can hold."""
        return self.model.as_arrays()

    @cached_property
    def _with_typical(self) -> Any:
        if not is_pandas(self.frame):
            import polars

            return polars.concat([self.frame, self.typical], how="vertical_relaxed")
        import pandas

        columns = []
        for (_, column), (_, last) in zip(self.frame.items(), self.typical.items(), strict=True):
            if str(column.dtype) == "category":  # which must keep its codes
                unseen = {*last.dropna()} - {*column.cat.categories}
                column = column.cat.add_categories([*unseen])
                last = last.astype(object).astype(column.dtype)
            columns.append(pandas.concat([column, last], ignore_index=True))
        return pandas.concat(columns, axis=1)


def _as_pandas(frame: Any) -> Any:
    return frame if is_pandas(frame) else frame.to_pandas()


def _selected(X: Any, table: Table, found: list[int], labels: list[Any] | None) -> Any:
    """The columns at these positions of X's table, in pandas or Polars, under any ``labels``."""
    if hasattr(X, "to_series"):
        frame = X[:, found]
        return frame.rename(dict(zip(frame.columns, labels or frame.columns, strict=True)))
    X = _as_pandas(X)
    if max(found) >= X.shape[1]:
        X = X.assign(**{name: X.index.get_level_values(name) for name in table.index_columns})
    return X.iloc[:, found].set_axis(labels or X.columns[found], axis=1)


def _column(frame: Any, i: int) -> Any:
    return frame.iloc[:, i] if is_pandas(frame) else frame.to_series(i)


def _cells(frame: Any, positions: Integers) -> Any:
    """A new frame, each of whose cells comes from the row that ``positions`` [n, columns] gives."""
    if not is_pandas(frame):
        return type(frame)([_column(frame, i).gather(own) for i, own in enumerate(positions.T)])
    if (positions == positions[:, :1]).all():
        return frame.take(positions[:, 0])
    import pandas

    columns = (frame.iloc[own, i].reset_index(drop=True) for i, own in enumerate(positions.T))
    return pandas.concat(columns, axis=1)


def _median_row(values: Floats) -> int:
    """A row with the lower median. A value halfway between two codes would be neither."""
    return int(np.argsort(values)[max(0, int(np.sum(~np.isnan(values))) - 1) // 2])


def _commonest_row(column: Any, rows: Integers) -> int:
    """Which of these rows first has their commonest value."""
    cells = as_plain(column)
    texts = [None if cells[i] is None else str(cells[i]) for i in rows]
    counts = Counter(text for text in texts if text is not None)
    return texts.index(max(counts, key=counts.__getitem__, default=None))
