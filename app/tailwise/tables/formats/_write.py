"""Columns as CSV, Arrow or Parquet."""

import gzip
import io
import os
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from tailwise.contract.errors import InvalidInputError

from .._arrays import Cells, from_numpy, from_strings, from_values, is_text, matches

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
    table, file = _table(columns), io.BytesIO()
    if format == "csv":
        _write_csv(file, table, ",", with_header=True)
    else:
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)
    return file.getvalue()


@contextmanager
def table_writer(path: Path) -> Iterator[Callable[[Columns], None]]:
    """Yield a function that adds rows to a file, which takes its name only once it is whole."""
    if not (suffix := next((s for s in _SUFFIXES if path.name.lower().endswith(s)), "")):
        raise InvalidInputError(
            f"Cannot tell which format to write to {path}; end its name with one of "
            f"{', '.join(_SUFFIXES)}.",
            "unsupported_format",
        )
    draft = path.with_name(f".tailwise-{secrets.token_hex(8)}.part")
    try:
        if path.exists() and not path.is_file():
            raise OSError(0, "it is not a regular file")
        file = draft.open("xb")
    except OSError as error:
        raise InvalidInputError(
            f"Cannot write {path}: {error.strerror}.", "unwritable_file"
        ) from None
    sink: Any = None
    schema: Any = None

    def write(columns: Columns) -> None:
        nonlocal sink, schema
        table, is_first = _table(columns), sink is None
        if is_first:
            sink, schema = (
                layers.enter_context(_open_sink(file, suffix, table.schema)),
                table.schema,
            )
        if "sv" in suffix:
            return _write_csv(sink, table, "\t" if "tsv" in suffix else ",", is_first)
        try:
            return sink.write_table(table.cast(schema))
        except pa.ArrowInvalid as error:
            raise InvalidInputError(
                f"A column changed type on the way ({error}), which {suffix} cannot hold; "
                "write a .csv file.",
                "invalid_column",
            ) from None

    try:
        with file:
            with ExitStack() as layers:
                yield write
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _open_sink(file: Any, suffix: str, schema: Any) -> Any:
    if suffix == ".parquet":
        import pyarrow.parquet as pq

        return pq.ParquetWriter(file, schema)
    if suffix == ".arrow":
        return pa.ipc.new_file(file, schema)
    return gzip.GzipFile("", "wb", 1, file, mtime=0) if ".gz" in suffix else nullcontext(file)


def _table(columns: Columns) -> Any:
    return pa.Table.from_arrays([_cells(values) for values in columns.values()], list(columns))


def _cells(values: Any) -> Cells:
    if isinstance(values, Coded):  # its type is that of all the levels, whichever occur
        return from_values(values.levels).take(from_numpy(values.codes.astype(np.int32)))
    if isinstance(values, np.ndarray):
        return from_numpy(values, np.isnan(values) if values.dtype.kind == "f" else None)
    return values if isinstance(values, pa.Array | pa.ChunkedArray) else from_values(values)


def _write_csv(file: Any, table: Any, delimiter: str, with_header: bool) -> None:
    if with_header:
        names = [from_strings([name]) for name in table.column_names]
        _write_csv(file, pa.Table.from_arrays(names, table.column_names), delimiter, False)
    columns = [_defused(cells) if is_text(cells) else cells for cells in table.columns]
    texts = (pc.unique(cells).drop_null() for cells in columns if is_text(cells))
    is_bare = all(matches(text, _NEEDS_NO_QUOTES).all() for text in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=delimiter, quoting_style="none" if is_bare else "needed"
    )
    pyarrow.csv.write_csv(pa.Table.from_arrays(columns, table.column_names), file, options)


def _defused(text: Cells) -> Cells:
    """Text with an apostrophe before whatever a spreadsheet would run. A number is safe."""
    if not matches(pc.unique(text), _FORMULA).any():
        return text
    risky = matches(text, _FORMULA) & ~matches(text, _SIGNED_NUMBER)
    return pc.if_else(from_numpy(risky), pc.utf8_replace_slice(text, 0, 0, "'"), text)
