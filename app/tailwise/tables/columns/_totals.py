"""A last row that adds up the others, which would pass for the most extreme of all."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import notice
from tailwise.contract.table_options import ColumnOptions, ReadOptions

from .._arrays import Floats, is_number, is_text, matches
from .._table import Table
from ._missing import markers_by_column
from ._numbers import read_numbers
from ._plan import Plan


def without_totals(table: Table, options: ReadOptions) -> Table:
    """A text file or a sheet, less any row of totals, which could pass for a class or a value."""
    if table.lines is None or not ends_with_totals(_numeric_columns(table, options)):
        return table
    rest = table.head(table.n_rows - 1)
    note = notice("totals_row", f"Left out {table.place(rest.n_rows)}, which holds column totals.")
    rest.notices, rest.had_totals = [*table.notices, note], True
    return rest


def ends_with_totals(columns: Iterable[Floats]) -> bool:
    """Whether the last row is the sum in most of these columns, too well to be chance."""
    n_sums = n_filled = n_rows = 0
    for values in columns:
        last, above, n_rows = values[-1], values[:-1], len(values)
        if np.isnan(last) or last in (0, 1):
            continue
        n_filled += 1
        with np.errstate(over="ignore", invalid="ignore"):
            total = np.nansum(above)
            is_sum = abs(total - last) <= 1e-4 * abs(last)
        n_sums += bool(is_sum and np.count_nonzero(np.abs(above) > 1e-4 * abs(last)) >= 3)
        if n_filled - n_sums > 3 + n_sums:
            return False
    return 2 * n_sums >= n_filled and n_sums >= (1 if n_rows > 20 and n_filled == 1 else 2)


def _numeric_columns(table: Table, options: ReadOptions) -> Iterator[Floats]:
    plan = Plan(table, options) if isinstance(options, ColumnOptions) else None
    for j, markers in enumerate(markers_by_column(table, options)):
        cells = table.columns[j]
        if plan and plan.role(j) == "ignored":
            continue
        if is_number(cells) or (is_text(cells) and matches(cells[-1:], r".*\d.*")[0]):
            with suppress(InvalidInputError):
                yield read_numbers(table, j, markers)
