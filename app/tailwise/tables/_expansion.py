"""``Column.fill`` for all of a model's columns in one call, as a prediction needs it."""

from typing import NamedTuple, Self

import numpy as np

from tailwise.core.compiled import kernel, reads, writes

from ._arrays import Floats, Integers
from .columns._column import Column

_COPY, _INDICATOR, _LOOK_UP = range(3)


class Expansion(NamedTuple):
    """``steps`` [d, 4] has each feature's input, how it is made, and two numbers.

    For an indicator, the first is its level. For a feature that is looked up, they are where its
    values start in ``tables``, and how many levels it has before the value for any other.
    """

    steps: Integers
    tables: Floats

    @classmethod
    def of(cls, inputs: list[Column]) -> Self:
        steps: list[tuple[int, ...]] = []
        tables: list[float] = []
        for k, column in enumerate(inputs):
            if column.kind != "category":
                steps.append((k, _COPY, 0, 0))
            steps += [(k, _INDICATOR, level, 0) for level in range(len(column.categories))]
            for by_level in column.encodings:
                steps.append((k, _LOOK_UP, len(tables), len(by_level) - 1))
                tables += by_level.tolist()
        return cls(np.array(steps, np.int64), np.array(tables, np.float64))

    def __call__(self, values: Floats) -> Floats:
        """X, from each input as ``Column.read`` gives it."""
        X = np.empty((len(values), len(self.steps)))
        _expand(np.ascontiguousarray(values), self.steps, self.tables, X)
        return X


@kernel(reads("float64", 2), reads("int64", 2), reads("float64"), writes("float64", 2))
def _expand(values: Floats, steps: Integers, tables: Floats, X: Floats) -> None:
    for i in range(len(X)):
        for j in range(len(steps)):
            x, how, first, n_levels = values[i, steps[j, 0]], steps[j, 1], steps[j, 2], steps[j, 3]
            if how == _LOOK_UP:
                x = tables[first + (int(x) if 0 <= x < n_levels else n_levels)]
            X[i, j] = x == first if how == _INDICATOR else x
