"""Python's own tables: data frames, arrays and lists of rows, and also files by their path."""

from typing import Any

import numpy as np

from tailwise.contract.table_options import ReadOptions
from tailwise.inputs.payload import as_payload

from .._arrays import from_numpy
from .._limits import Limits
from .._notation import Notation
from .._table import Table
from ._read import read_table


def read_object(source: Any, options: ReadOptions) -> Table:
    """The table that a server would read, if the SDK sent it the source."""
    if isinstance(source, np.ndarray) and source.dtype.kind == "m":
        source = source / np.timedelta64(1, "s")  # as durations in a frame are read
    is_matrix = type(source) is np.ndarray and source.ndim == 2 and source.dtype.kind in "fiu"
    if not (is_matrix and source.size) or options.columns:
        return read_table(as_payload(source), options, Limits())
    columns = [from_numpy(x, np.isnan(x)) for x in source.astype(np.float64, copy=False).T]
    names = [f"x{j}" for j in range(len(columns))]
    return Table(names, columns, Limits(), Notation(None, "."), named=False)
