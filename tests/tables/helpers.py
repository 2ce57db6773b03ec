"""One small table in every format, and short ways to fit and encode."""

import csv
import gzip
import io
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tailwise.contract.errors import TailwiseError
from tailwise.contract.table_options import ColumnOptions, LabelOptions
from tailwise.tables import Limits, prepare, read_table
from tailwise.tasks import Binary

LIMITS = Limits(max_columns=2000, max_unpacked_bytes=2**30)

HEADER = ["loss", "count", "town", "urgent", "y"]
ROWS = [
    [1234.5, 3, "Zürich", True, "yes"],
    [0.25, 12000, "Bern, BE", False, "no"],
    [None, 7, "Zürich", False, "no"],
    [1e300, None, None, True, "yes"],
]
X = np.array(
    [[1234.5, 3, 0, 1, 1], [0.25, 12000, 1, 0, 0], [np.nan, 7, 0, 1, 0], [1e300, np.nan, 0, 0, 1]]
)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_xlsx(rows=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, content in (sheets or {"Data": rows}).items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def as_arrow(table, new=pa.ipc.new_stream, **options):
    file = io.BytesIO()
    with new(file, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return file.getvalue()


def as_objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def _arrow(rows):
    return pa.Table.from_pylist(as_objects(rows))


FORMATS = {
    "csv": as_csv,
    "tsv": lambda rows: as_csv(rows, delimiter="\t"),
    "gzip": lambda rows: gzip.compress(as_csv(rows).encode()),
    "json": as_objects,
    "xlsx": as_xlsx,
    "parquet": lambda rows: as_parquet(_arrow(rows)),
    "arrow": lambda rows: as_arrow(_arrow(rows)),
    "feather": lambda rows: as_arrow(_arrow(rows), pa.ipc.new_file, compression="zstd"),
}
in_every_format = pytest.mark.parametrize("save", FORMATS.values(), ids=FORMATS)


def read(source, limits=LIMITS, **options):
    source = source.encode() if isinstance(source, str) else source
    return read_table(source, ColumnOptions(**options), limits)


def texts(notices):
    return [notice["text"] for notice in notices]


def fit(source, labels=None, **options):
    options = options if labels else {"target": "y", **options}
    task, rows = prepare(read(source, **options), ColumnOptions(**options), labels, Binary)
    return SimpleNamespace(task=task, warnings=texts(rows.notices), **vars(rows))


def read_labels(training, table, labels=None):
    target = training.task.read(training.schema.target_in(table, LabelOptions(), labels), {})
    return target.y, target.labelled, texts(target.notices)


def fit_column(values, name="x", **options):
    """Fit on one CSV column, beside a plain one and labels."""
    rows = [[value, 1.5**-i, i % 2] for i, value in enumerate(values)]
    return fit(as_csv([[name, "z", "y"], *rows]), **options)


def encode(schema, source, **options):
    inputs, notices = schema.values(read(source, **options), ColumnOptions(**options))
    values = schema.features(inputs)
    return values, texts(notices)


@contextmanager
def refused(code, message=None):
    with pytest.raises(TailwiseError, match=message) as caught:
        yield
    assert caught.value.code == code, caught.value
