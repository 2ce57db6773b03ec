"""Parquet, Arrow and xlsx: their types, their damage and their unpacked size."""

import gzip
import io
import re
import uuid
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from tailwise.contract.errors import TailwiseError
from tailwise.contract.table_options import ColumnOptions
from tailwise.tables import Limits, inspect
from tailwise.tasks import Binary
from tests.tables.helpers import (
    FORMATS,
    HEADER,
    ROWS,
    X,
    as_arrow,
    as_parquet,
    as_xlsx,
    fit,
    in_every_format,
    read,
    refused,
)


@pytest.mark.parametrize("save", [as_parquet, as_arrow])
def test_arrow_types(save):
    table = pa.table(
        {
            "decimal": [Decimal("92.893"), Decimal("0.07")],
            "single": pa.array([-99.9, 0.5], pa.float32()),
            "half": np.array([1.5, 2], np.float16),
            "nullable": pa.array([None, 2**64 - 1], pa.uint64()),
            "wait": [timedelta(minutes=1), None],
            "coded": pa.array(["u", "v"]).dictionary_encode(),
            "view": pa.array(["1.5", "2"], pa.string_view()),
            "bytes": [b"3", b"4"],
            "day": [date(2024, 1, 1), None],
            "moment": pa.array([0, 1], pa.timestamp("ms", "UTC")),
            "id": pa.array([uuid.UUID(int=i).bytes for i in (1, 2)], pa.uuid()),
            "nested": [["a"], []],
            "nothing": [None, None],
            "y": pa.array([Decimal(0), Decimal(1)]),
        }
    )
    training = fit(save(table), na={"single": -99.9})
    expected = [
        [92.893, np.nan, 1.5, np.nan, 60, 1, 0, 1.5, 3],
        [0.07, 0.5, 2, 2.0**64, np.nan, 0, 1, 2, 4],
    ]
    assert_array_equal(training.X, expected)
    assert (len(training.warnings), training.task.classes) == (5, [0, 1])
    assert len(inspect(read(save(table)), ColumnOptions(), Binary)["columns"]) == table.num_columns
    with refused("invalid_column", "'nested'"):
        fit(save(table), features=["nested"])


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_text_encodings(encoding):
    file = as_parquet(pa.table({"a": ["u", "v"]}), use_dictionary=False, column_encoding=encoding)
    assert read(file).keep(["a"])["a"].to_pylist() == ["u", "v"]


@pytest.mark.parametrize("name", [None, "policy"])
def test_a_pandas_index_is_not_a_feature(name):
    frame = pd.DataFrame({"a": [1.5, 2, 3], "y": [0, 1, 0]}, pd.Index([9, 4, 70], name=name))
    assert fit(frame.to_parquet()).schema.columns == ["a"]


def test_columns_cannot_swap_the_names_of_a_typed_file():
    with refused("invalid_option", "matched by name"):
        read(as_arrow(pa.table({"a": [1], "b": [2]})), columns=["b", "a"])


def test_arrow_is_validated_in_full():
    stream = as_arrow(pa.table({"a": ["abcd"]}))
    with refused("damaged_file", "UTF8"):
        read(stream.replace(b"abcd", b"\xff\xfe\xfd\xfc")).keep(["a"])


@pytest.mark.parametrize("name", ["gzip", "xlsx", "parquet", "arrow", "feather"])
def test_damage_is_the_callers_fault(name):
    whole, random, n_refused = FORMATS[name]([HEADER, *ROWS]), np.random.default_rng(0), 0
    for at in random.integers(len(whole), size=60):
        for content in whole[:at], whole[:at] + random.bytes(1) + whole[at + 1 :]:
            try:
                fit(content)
            except TailwiseError:
                n_refused += 1
    assert n_refused >= 60


def test_a_damaged_parquet_footer_does_not_abort_the_process():
    whole = as_parquet(pa.table({"a": [1.5, None]}), store_schema=False)
    optional, required = b"\x25\x02\x18\x01a", b"\x25\x00\x18\x01a"
    assert optional in whole
    with refused("damaged_file"):
        read(whole.replace(optional, required))


def test_sheets():
    book = as_xlsx(Cover=[["Claims"], ["Exported today"]], Data=[HEADER, *ROWS], Old=[["a", "b"]])
    training = fit(book)
    assert_array_equal(training.X, X)
    assert "'Data', not 'Cover', 'Old'" in training.warnings[0]
    assert read(book, sheet="cover").names == ["Claims"]
    with refused("invalid_option", "'Cover', 'Data', 'Old'"):
        read(book, sheet="New")


def test_a_sheet_with_a_title_a_margin_and_dates():
    rows = [["when", *HEADER], *([datetime(2024, 1, 2, 3), *row] for row in ROWS)]
    training = fit(as_xlsx([[None, "Claims"], [], *([None, *row] for row in rows)]))
    assert_array_equal(training.X, X)
    assert len(training.warnings) == 2


@pytest.mark.parametrize(("cell", "text"), [("#DIV/0!", "#DIV/0!"), ("=A2*2", "NO SAVED RESULT")])
def test_failed_cells_are_not_missing_values(cell, text):
    with refused("bad_cell", rf"row 3 \(sheet row 4\), column 'a', .*{text}"):
        fit(as_xlsx([["a", "y"], [1.5, 0], [2, 1], [cell, 0]]))


def test_a_formula_gives_its_saved_result():
    source = zipfile.ZipFile(io.BytesIO(as_xlsx([["a", "y"], ["=1+1.5", 0], ["#N/A", 1]])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        for name in source.namelist():
            part = source.read(name).replace(b"<v />", b"<v/>").replace(b"<v></v>", b"<v/>")
            book.writestr(name, part.replace(b"<v/>", b"<v>2.5</v>"))
    assert_array_equal(fit(file.getvalue()).X, [[2.5], [np.nan]])


def test_a_sheet_with_an_undeclared_prefix_and_no_references():
    source = zipfile.ZipFile(io.BytesIO(as_xlsx([["a", "y"], [1.5, 0], ["#DIV/0!", 1]])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        for name in source.namelist():
            part = re.sub(rb' r="\w+"', b"", source.read(name))
            book.writestr(name, part.replace(b"<row", b'<row x14ac:dyDescent="0.25"'))
    with refused("bad_cell", r"sheet row 3\), column 'a', '#DIV/0!'"):
        fit(file.getvalue())


@pytest.mark.parametrize("stray", ["XFD1048576", "P1048576", "A5000", "XFD2"])
def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(stray):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[stray] = "a"
    book.save(file := io.BytesIO())
    with refused("too_large", f"stray.* {stray}"):
        read(file.getvalue(), Limits())


@pytest.mark.parametrize(("number", "style"), [(-1e15, "yyyy-mm-dd"), (1e15, "[h]:mm:ss")])
def test_a_date_outside_the_calendar(number, style):
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx([["a"], [number]])))
    book.active["A2"].number_format = style
    book.save(file := io.BytesIO())
    with refused("bad_cell", "formatted as a date"):
        read(file.getvalue())


def test_a_parquet_footer_that_counts_no_rows():
    whole = as_parquet(pa.table({"a": [1.5] * 7}))
    seven, zero = b"\x16\x0e\x19\x1c\x19", b"\x16\x00\x19\x1c\x19"
    assert whole.count(seven) == 1
    assert read(whole.replace(seven, zero)).n_rows == 7


ZEROS = pa.table({"a": ["0" * 2000] * 1000})
REPEATED = pa.table({"a": ZEROS["a"].dictionary_encode()})
SWELLING = {
    "gzip": lambda: gzip.compress(b"a\n" + (b"0" * 2000 + b"\n") * 1000),
    "cells": lambda: b"a\n" + b"0\n" * 200_000,
    "xlsx": lambda: as_xlsx([["0" * 2000]] * 1000),
    "parquet": lambda: as_parquet(ZEROS),
    "parquet rows": lambda: as_parquet(pa.table({"a": np.zeros(200_000)})),
    "stream": lambda: as_arrow(ZEROS, compression="zstd"),
    "file": lambda: as_arrow(ZEROS, pa.ipc.new_file, compression="lz4"),
    "dictionary": lambda: as_arrow(REPEATED),
    "nulls": lambda: as_arrow(pa.table({"a": pa.nulls(200_000)})),
}


@pytest.mark.parametrize("make", SWELLING.values(), ids=SWELLING)
def test_unpacked_size_is_bounded(make):
    content = make()
    assert len(content) < 10**6
    with refused("too_large", "1,000,000 bytes"):
        read(content, Limits(max_unpacked_bytes=10**6))


@in_every_format
def test_columns_are_bounded(save):
    with refused("too_many_columns", "5 columns and the limit is 4"):
        read(save([HEADER, *ROWS]), Limits(max_columns=4))
