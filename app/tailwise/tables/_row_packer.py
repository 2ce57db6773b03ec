"""The serving hot path: clean JSON rows straight to numbers, with no table in between."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import chain, compress, starmap
from operator import itemgetter
from struct import Struct, error as StructError
from typing import Any

import numpy as np

from ._arrays import Floats
from .columns._column import Column
from .columns._missing import marker_numbers

_NUMBERS = {float, int}
_NUMBERS_OR_NONE = {*_NUMBERS, type(None)}


class RowPacker:
    """Encodes rows that need no repair, notice or error. Any other rows give None."""

    def __init__(self, inputs: list[Column]) -> None:
        self.inputs = inputs
        self.names = [column.name for column in inputs]
        self.pack_row = Struct(f"{len(inputs)}d").pack
        self.values_of = _getter(self.names)
        self.has_dates = any(column.kind == "date" for column in inputs)
        self.markers = [(k, x) for k, c in enumerate(inputs) for x in marker_numbers(c.na)]
        self.fractions = [(k, c.largest_fraction) for k, c in enumerate(inputs) if c.unit == "%"]
        self.exposures = [k for k, column in enumerate(inputs) if column.is_exposure]
        self.is_numeric = all(column.kind == "number" for column in inputs)
        tables = enumerate(column.plain_cells() for column in inputs)
        self.look_ups = [(k, table.__getitem__) for k, table in tables if table]

    def pack(self, rows: list[Any], names: list[str] | None) -> Floats | None:
        """Values, from arrays with these names (or in the model's order) or from objects."""
        try:
            rows = self._in_order(rows, names)
            X = self._pack_numbers(rows) if self.is_numeric else None
            return self._pack_any(rows) if X is None else X
        except (StructError, LookupError, TypeError, ValueError, OverflowError):
            return None

    def _in_order(self, rows: list[Any], names: list[str] | None) -> list[Any]:
        kinds = set(map(type, rows))
        if kinds == {dict}:
            if set(map(len, rows)) != {len(self.names)}:
                _require_distinct(set(chain(*rows)))
            return list(map(self.values_of, rows))
        if kinds != {list}:
            raise TypeError("the rows are not all arrays")
        if names is None or names == self.names:
            return rows
        if set(map(len, rows)) != {len(names)}:
            raise ValueError("the rows are ragged")
        _require_distinct(names)
        return list(map(_getter([names.index(name) for name in self.names]), rows))

    def _pack_numbers(self, rows: list[Any]) -> Floats | None:
        try:
            packed = bytearray().join(starmap(self.pack_row, rows))
        except StructError:
            return None
        X: Floats = np.ndarray((len(rows), len(self.names)), np.float64, packed)
        if len(rows) == 1:
            is_clean = _NUMBERS.issuperset(map(type, rows[0])) and math.isfinite(sum(rows[0]))
        else:  # struct takes true and false for 1 and 0
            suspects = compress(rows, ((X == 0) | (X == 1)).any(axis=1).tolist())
            is_clean = bool not in map(type, chain(*suspects)) and not np.isinf(X).any()
        return self._checked(X) if is_clean else None

    def _pack_any(self, rows: list[Any]) -> Floats | None:
        if self.has_dates or set(map(len, rows)) != {len(self.names)}:
            return None
        cells, width = [*chain.from_iterable(rows)], len(self.names)
        for k, look_up in self.look_ups:
            cells[k::width] = map(look_up, cells[k::width])
        if not _NUMBERS_OR_NONE.issuperset(map(type, cells)):
            return None
        values = np.array(cells, np.float64).reshape(-1, width)
        return None if np.count_nonzero(np.isinf(values)) else self._checked(values)

    def _checked(self, values: Floats) -> Floats:
        """The values, with NaN for each column's markers of a missing value.

        Raises ValueError if a column of percentages has a number too large to be a fraction, or if
        an exposure is unsound.
        """
        for k, marker in self.markers:
            if self.inputs[k].kind != "category":
                values[values[:, k] == marker, k] = np.nan
        for k, largest in self.fractions:
            if (abs(values[:, k]) > largest).any():
                raise ValueError("a number may be a percentage")
        for k in self.exposures:
            if not values[:, k].min() >= 0:
                raise ValueError("an exposure is negative or missing")
        return values


def _require_distinct(names: Collection[str]) -> None:
    if len(set(map(str.strip, names))) < len(names):
        raise ValueError("a name is repeated")


def _getter(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    return itemgetter(*keys) if len(keys) > 1 else lambda row: (row[keys[0]],)
