"""Encoding new rows as the model's training rows were encoded."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_array_equal
from pydantic import ValidationError

from tailwise.contract.errors import TailwiseError
from tailwise.contract.table_options import ReadOptions
from tailwise.tables import Schema
from tests.tables.helpers import (
    FORMATS,
    HEADER,
    LIMITS,
    ROWS,
    X,
    as_csv,
    encode,
    fit,
    in_every_format,
    read,
    refused,
)

SCHEMA = fit(as_csv([HEADER, *ROWS])).schema


@in_every_format
def test_every_format_gives_the_same_numbers(save):
    training = fit(save([HEADER, *ROWS]))
    assert training.schema == SCHEMA
    assert_array_equal(training.X, X)
    shuffled = [[*row[::-1], "extra"] for row in [[n.upper() for n in HEADER], *ROWS]]
    assert_array_equal(encode(SCHEMA, save(shuffled))[0], X)


@in_every_format
def test_keep_is_as_written(save):
    kept = read(save([["id", "n"], ["007", 2**40], ["1.50", None]])).keep(["ID", "n"])
    assert kept["ID"].to_pylist() == ["007", "1.50"]
    assert [str(value) for value in kept["n"].to_pylist()] == [str(2**40), "None"]


def test_a_missing_column_is_named():
    with refused("missing_column", "no column 'count', 'urgent'"):
        encode(SCHEMA, "loss,town\n1,a\n")


def test_names_that_differ_only_in_case():
    schema = fit("T,t,y\n1,2,0\n3,4,1\n").schema
    assert encode(schema, "t,T\n5,6\n")[0].tolist() == [[6, 5]]
    for header, absent in ("t", "'T'"), ("T", "'t'"):
        with refused("missing_column", f"no column {absent}"):
            encode(schema, f"{header},x\n5,6\n")
    with refused("duplicate_column"):
        encode(fit("ab,y\n1,0\n2,1\n").schema, "Ab,aB\n1,2\n")


def test_unnamed_rows_go_by_position():
    schema = fit([[f"id-{i}", i / 2] for i in range(6)], labels=[0, 1] * 3).schema
    assert encode(schema, [["id-9", 4]])[0].tolist() == encode(schema, [[4]])[0].tolist() == [[4]]
    assert "by position" in encode(schema, "a\n4\n")[1][0]
    with refused("wrong_width", "3 values, but the model takes 1"):
        encode(schema, [[1, 2, 3]])


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        ([], "no_rows"),
        ([1, 2], "invalid_rows"),
        ([[1], {"a": 1}], "invalid_rows"),
        ([[]], "invalid_rows"),
        ([[1, 2], [3]], "ragged_rows"),
        ([[[2]]], "bad_cell"),
        ([{"a": {"b": 1}}], "bad_cell"),
        ([[float("inf")]], "infinite_value"),
    ],
)
def test_bad_rows(rows, code):
    with refused(code):
        encode(Schema.numeric({"a": "upper"}, named=True), rows)


def test_keys_in_another_case_are_one_column():
    assert read([{"a": 1}, {"A ": 2}]).keep(["a"])["a"].to_pylist() == [1, 2]


def test_round_trip_and_refusal_of_an_inconsistent_schema():
    stored = json.loads(json.dumps(SCHEMA.model_dump(mode="json")))
    assert Schema.model_validate(stored) == SCHEMA
    first = stored["inputs"][0]
    for change in (
        {"inputs": []},
        {"inputs": [first, first]},
        {"inputs": [first | {"kind": "category"}]},
        {"layout": ["other"]},
    ):
        with pytest.raises(ValidationError):
            Schema.model_validate(stored | change)


SCHEMAS = [
    Schema.numeric({"a": "upper", "b": "both"}, named=True),
    fit("a,b,y\n1.5,2,0\n3,4,1\n", na={"a": [7]}).schema,
    fit("a,b,y\nu,true,0\n1,false,1\nv,true,1\n").schema,
    fit("a,b,y\n7,1,0\n1,0,1\n0,1,1\n", categorical=["a"]).schema,
    fit("a,b,y\n007,0,0\ntrue,7,1\n-3,1,1\n", categorical=["a", "b"], na={"b": [0]}).schema,
    Schema.numeric({"a": "none", "b": "upper"}, named=True, codes={"a": ["1", "", "u"]}),
]
ODD = [None, True, "u", "U", "1", "", [1], float("nan"), float("inf"), 10**400, 2**63, 1.234]
ODD += [False, "Yes", "n", "TRUE", 7.0, -0.0, "7", "007", -3]
CELLS = st.one_of(*[st.sampled_from([0, 1, 7, 2.5, 1e308])] * 2, st.sampled_from(ODD))
ROW = st.one_of(st.lists(CELLS, min_size=2, max_size=2), st.lists(CELLS, min_size=2, max_size=3))


def outcome(action):
    try:
        values, warnings = action()
    except TailwiseError as error:
        return error.code, error.message
    return repr((values + 0.0).tolist()), warnings


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(
    st.sampled_from(SCHEMAS),
    st.lists(ROW, min_size=1, max_size=3),
    st.sampled_from([None, "ab", "ba", "bca", "Ab", "aab"]),
    st.booleans(),
)
def test_the_quick_path_agrees_with_the_general_one(schema, rows, names, as_objects):
    options = ReadOptions(columns=names and list(names))
    if as_objects:
        rows, options = [dict(zip(names or "abc", r, strict=False)) for r in rows], ReadOptions()
    general = outcome(lambda: schema.values(schema.read(rows, options, LIMITS), options))
    assert outcome(lambda: schema.values_of_rows(rows, options, LIMITS)) == general


def test_codes_and_flags_as_applications_send_them_need_no_table(monkeypatch):
    schema = fit(
        "zip,kept,y\n7100,true,0\n4430,false,1\n7100,false,1\n", categorical=["zip"]
    ).schema
    monkeypatch.delattr(Schema, "read")
    cells = [7100, "yes"], [4430.0, False], ["7100", 1], [None, None]
    rows = [{"zip": code, "kept": flag} for code, flag in cells]
    X = schema.features(schema.values_of_rows(rows, ReadOptions(), LIMITS)[0])
    assert_array_equal(X, [[0, 1, 1], [1, 0, 0], [0, 1, 1], [0, 0, float("nan")]])


def test_no_format_imports_pandas(tmp_path):
    for name, save in FORMATS.items():
        if not isinstance(content := save([HEADER, *ROWS]), list):
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    script = f"""
import sys, pathlib
from tailwise.contract.table_options import ColumnOptions
from tailwise.tables import *
from tailwise.tasks import Binary
options, limits = ColumnOptions(target="y"), Limits(99, 10**9)
for path in pathlib.Path({str(tmp_path)!r}).iterdir():
    table = read_table(path, options, limits)
    inspect(table, options, Binary)
    schema = prepare(table, options, None, Binary)[1].schema
    X, _ = schema.values_of_rows([[1, "2,5", "new", None]], options, limits)
    encode_table(table.keep(["town", "loss"]) | {{"x": ["=1"] * 4}}, "csv")
sys.exit("pandas" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
