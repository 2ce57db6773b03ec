"""JSON Lines and files of JSON records."""

import gzip
import json

import pytest
from numpy.testing import assert_array_equal

from tailwise.contract.table_options import ReadOptions
from tailwise.tables import Limits, iter_tables
from tests.tables.helpers import HEADER, ROWS, X, as_objects, encode, fit, read, refused

RECORDS = as_objects([HEADER, *ROWS])
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)

SAVED = {
    "lines": LINES.encode(),
    "crlf and blanks": ("\n" + LINES.replace("\n", "\r\n\r\n").rstrip()).encode(),
    "bom": LINES.encode("utf-8-sig"),
    "utf-16": LINES.encode("utf-16"),
    "records": json.dumps(RECORDS).encode(),
    "indented": json.dumps(RECORDS, indent=1).encode(),
    "a record a line": ("[" + LINES.strip().replace("\n", ",\n") + "]").encode(),
    "arrays": json.dumps({"columns": HEADER, "rows": ROWS}).encode(),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_as_saved(content, pack):
    assert_array_equal(fit(pack(content)).X, X)


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        ('{"a":1}\n\n{"a":2}\n{"a":', "invalid_json", "Line 4"),
        ('{"a":1}\n{"a":2,"a":3}', "invalid_json", 'Line 2.*duplicate key "a"'),
        ('[{"a":2,"a":3}]', "invalid_json", 'duplicate key "a"'),
        ('{"a":1}\n[2]', "invalid_rows", "row 2"),
        ('{"a":{"0":1}}', "missing_rows", None),
        ('{"rows":[[1]],"decimal":","}', "invalid_option", "'decimal'"),
    ],
)
def test_refusals(text, code, message):
    with refused(code, message):
        read(text)


def test_one_line_is_one_row():
    assert read('{"a": 1, "tags": ["x"]}\n').n_rows == 1


def test_nested_and_infinite_values_matter_only_where_they_are_used():
    rows = [{"a": i / 2, "tags": [i], "rate": float("inf"), "y": i % 2} for i in range(4)]
    training = fit(rows, ignore=["rate"])
    assert training.schema.columns == ["a"]
    assert encode(training.schema, rows)[0].tolist() == training.X.tolist()
    with refused("infinite_value", "'rate'"):
        fit(rows)
    rows[2]["a"] = [1]
    with refused("bad_cell", "row 3, column 'a', the value is nested"):
        fit(rows, ignore=["rate"])


def test_a_key_that_one_part_of_a_file_lacks_is_still_a_column(tmp_path, monkeypatch):
    monkeypatch.setattr("tailwise.tables.formats._text.BLOCK_BYTES", 64)
    (path := tmp_path / "log").write_text('{"a": 1}\n' * 50 + '{"a": 2, "b": 3}\n')
    tables = list(iter_tables(path, ReadOptions(), Limits()))
    assert len(tables) > 5
    assert {tuple(table.names) for table in tables} == {("a", "b")}
    assert tables[-1].first_row + tables[-1].n_rows == 51
