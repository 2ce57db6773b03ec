"""Columns as CSV, Arrow or Parquet."""

import gzip
import io
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from tailwise.contract.errors import InvalidInputError
from tailwise.system.scratch import scratch

from .._arrays import Cells, Verbatim, from_numpy, from_strings, from_values, is_text, matches

Columns = Mapping[str, Any]

_SUFFIXES = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".parquet", ".arrow")
_FORMULA = r"(?s)[\t\r\n].*|\s*[-=+@＝＋－＠].*"
_SIGNED_NUMBER = r"[+-](\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?"
_NEEDS_NO_QUOTES = r"[\w.:+-][\w .:+-]*"


class Coded(NamedTuple):
    """A column with few distinct values: each code, or flag, picks one of the levels."""

    levels: Sequence[Any]
    codes: NDArray[Any]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def to_pylist(self) -> list[Any]:
        return [self.levels[code] for code in self.codes.tolist()]


def encode_table(columns: Columns, format: Literal["csv", "arrow"]) -> bytes:
    """NumPy arrays, lists, coded columns or Arrow arrays as CSV or as an Arrow stream."""
    table, file = _table(columns, format == "csv"), io.BytesIO()
    if format == "csv":
        _write_csv(file, table, ",", with_header=True)
    else:
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)
    return file.getvalue()


class TableWriter:
    """Writes a file in parts. The file appears at its path only once every part is written."""

    def __init__(self, path: Path | str) -> None:
        self._path = Path(path)
        self._suffix = next((s for s in _SUFFIXES if self._path.name.lower().endswith(s)), "")
        if not self._suffix:
            raise InvalidInputError(
                f"Cannot tell which format to write to {self._path}; end its name with one of "
                f"{', '.join(_SUFFIXES)}.",
                "unsupported_format",
            )
        self._cleanup = ExitStack()
        self._layers = ExitStack()
        self._schema: Any = None
        self._sink: Any = None

    def __enter__(self) -> Self:
        try:
            if self._path.exists() and not self._path.is_file():
                raise OSError(0, "it is not a regular file")
            self._draft = self._cleanup.enter_context(scratch(self._path.parent))
            self._file = self._draft.open("xb")
        except OSError as error:
            self._cleanup.close()
            raise InvalidInputError(
                f"Cannot write {self._path}: {error.strerror}.", "unwritable_file"
            ) from None
        return self

    def write(self, columns: Columns) -> None:
        """Add rows, under the same names each time."""
        is_typed = self._suffix in (".parquet", ".arrow")
        table, is_first = _table(columns, not is_typed), self._sink is None
        if is_first:
            self._schema, self._sink = table.schema, self._open_sink(table.schema)
        if is_typed:
            self._sink.write_table(self._conformed(table))
        else:
            _write_csv(self._sink, table, "\t" if "tsv" in self._suffix else ",", is_first)

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            with self._file:
                if error_type is None and self._sink is None:
                    self._open_sink(pa.schema([]))
                self._layers.close()
                self._file.flush()
                os.fsync(self._file.fileno())
            if error_type is None:
                self._draft.replace(self._path)

    def _conformed(self, table: Any) -> Any:
        try:
            return table.cast(self._schema)
        except pa.ArrowInvalid as error:
            raise InvalidInputError(
                f"A column changed type on the way ({error}), which {self._suffix} cannot hold; "
                "write a .csv file.",
                "invalid_column",
            ) from None

    def _open_sink(self, schema: Any) -> Any:
        if self._suffix == ".parquet":
            import pyarrow.parquet as pq

            return self._layers.enter_context(pq.ParquetWriter(self._file, schema))
        if self._suffix == ".arrow":
            return self._layers.enter_context(pa.ipc.new_file(self._file, schema))
        if self._suffix.endswith(".gz"):
            return self._layers.enter_context(gzip.GzipFile("", "wb", 1, self._file, mtime=0))
        return self._file


def _table(columns: Columns, as_text: bool) -> Any:
    arrays = [
        values.to_arrow(as_text) if isinstance(values, Verbatim) else _cells(values)
        for values in columns.values()
    ]
    return pa.Table.from_arrays(arrays, list(columns))


def _cells(values: Any) -> Cells:
    if isinstance(values, Coded):  # typed by all the levels, even those that do not occur
        return from_values(values.levels).take(from_numpy(values.codes.astype(np.int32)))
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return (
            values.cast(values.type.value_type) if pa.types.is_dictionary(values.type) else values
        )
    if not isinstance(values, np.ndarray):
        return from_values(values)
    if values.dtype.kind not in "biuf":
        return from_values(values.tolist())
    return from_numpy(values, np.isnan(values) if values.dtype.kind == "f" else None)


def _write_csv(file: Any, table: Any, delimiter: str, with_header: bool) -> None:
    if with_header:
        names = [from_strings([name]) for name in table.column_names]
        _write_csv(file, pa.Table.from_arrays(names, table.column_names), delimiter, False)
    columns = [_escape_formulas(cells) if is_text(cells) else cells for cells in table.columns]
    texts = (pc.unique(cells).drop_null() for cells in columns if is_text(cells))
    is_bare = all(matches(text, _NEEDS_NO_QUOTES).all() for text in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=delimiter, quoting_style="none" if is_bare else "needed"
    )
    pyarrow.csv.write_csv(pa.Table.from_arrays(columns, table.column_names), file, options)


def _escape_formulas(text: Cells) -> Cells:
    """Text with an apostrophe before whatever a spreadsheet would run. A number is safe."""
    if not matches(pc.unique(text), _FORMULA).any():
        return text
    risky = matches(text, _FORMULA) & ~matches(text, _SIGNED_NUMBER)
    return pc.if_else(from_numpy(risky), pc.utf8_replace_slice(text, 0, 0, "'"), text)
