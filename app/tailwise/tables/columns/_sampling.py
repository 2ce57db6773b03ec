"""Which rows count and by how much, and which rows belong together."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
    counted,
    notice,
)
from tailwise.contract.table_options import Marker, ReadOptions

from .._arrays import Cells, Floats, Integers, Mask, to_floats, without
from .._table import Table
from ._levels import as_text
from ._missing import NO_VALUE, markers_by_column
from ._numbers import is_missing, read_numbers, tidied


def read_weights(
    table: Table,
    given: str | list[float] | None,
    options: ReadOptions,
    rows: Mask,
    notices: list[Notice],
) -> tuple[Floats | None, Mask]:
    """Any weight of each row, from a column or a list; and those of the ``rows`` that have some."""
    if given is None:
        return None, rows.copy()
    if isinstance(given, str):
        j = table.find(given, "weights")
        weights = read_numbers(table, j, markers_by_column(table, options)[j])
    else:
        weights = np.array(table.one_each(given))
    if len(weights) != table.n_rows:
        raise InvalidInputError(
            f"There are {counted(len(weights), 'weight')} for {counted(table.n_rows, 'row')}; "
            "give one for each row.",
            "invalid_weights",
        )
    if (bad := rows & ~(weights >= 0)).any():
        raise InvalidInputError(
            f"The weight of {table.place(int(bad.argmax()))} is missing or negative; give each "
            "row a weight of 0 or more.",
            "invalid_weights",
        )
    if not weights[rows].any():
        raise InvalidInputError("Every weight is 0; give some rows more.", "invalid_weights")
    notices += about_weightless(int(np.sum(weights[rows] == 0)))
    return weights, rows & (weights > 0)


def about_weightless(n: int) -> list[Notice]:
    """A notice, if any rows were left out for their weight of zero."""
    return [notice("zero_weights", f"Left out {counted(n, 'row')} of weight zero.")] if n else []


def about_unlabelled(n: int) -> list[Notice]:
    """A notice, if any rows were left out for having no target."""
    return [notice("unlabelled_rows", f"Left out {counted(n, 'row')} with no label.")] if n else []


def group_codes(cells: Cells, markers: Sequence[Marker]) -> Integers:
    """A code for each row's group. A row with no group is alone in its own."""
    text = pc.utf8_trim_whitespace(as_text(cells))
    text = without(text, is_missing(tidied(text), markers, NO_VALUE))
    distinct = pc.unique(text).drop_null()
    codes = to_floats(pc.index_in(text, distinct))
    alone = np.isnan(codes)
    codes[alone] = len(distinct) + np.arange(alone.sum())
    return codes.astype(np.int64)
