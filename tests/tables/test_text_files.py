"""CSV as people save it gives the clean file's numbers, or an error that names the cure."""

import csv
import gzip

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_array_equal

from tailwise.tables.formats import _text
from tests.tables.helpers import HEADER, ROWS, X, as_csv, encode, fit, read, refused

CLEAN = as_csv([HEADER, *ROWS])
GERMAN = as_csv([HEADER, *ROWS], delimiter=";").replace(".", ",")
HEAD, BODY = CLEAN.split("\n", 1)

SAVED = {
    "bom": (CLEAN.encode("utf-8-sig"), {}),
    "utf-16": (CLEAN.encode("utf-16"), {}),
    "a mark outranks the option": (CLEAN.encode("utf-16"), {"encoding": "cp1252"}),
    "cp1252": (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
    "crlf": (CLEAN.replace("\n", "\r\n"), {}),
    "cr": (CLEAN.replace("\n", "\r"), {}),
    "no last newline": (CLEAN.rstrip(), {}),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n\n") + "  \n", {}),
    "empty rows": (CLEAN.replace("no\n", "no\n,,,,\n") + ",,,,\n", {}),
    "decimal commas": (GERMAN, {}),
    "stated thousands": (GERMAN.replace("12000", "12.000"), {"decimal": ","}),
    "sep line": ("sep=;\n" + GERMAN, {}),
    "pipes": (as_csv([HEADER, *ROWS], delimiter="|"), {}),
    "all quoted": (as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL), {}),
    "spaced": (as_csv([HEADER, *ROWS], delimiter="\t").replace("\t", " \t "), {}),
    "spaced quotes": (CLEAN.replace(',"', ', "'), {}),
    "title": ("Claims of 2024\n\n" + CLEAN, {}),
    "padded title": ("Claims,,,,\n,,,,\n" + CLEAN, {}),
    "title with a comma": ("Claims, all\n" + CLEAN, {}),
    "details above": ("Claims, all\nYear,2024\n" + CLEAN, {}),
    "padded, in two cells": ("Claims,all,,,\n" + CLEAN, {}),
    "skipped title": ("Claims, 2024\n" + CLEAN, {"skip_rows": 1}),
    "trailing separators": (CLEAN.replace("\n", ",,\n"), {}),
    "trailing on rows": (HEAD + "\n" + BODY.replace("\n", ",\n"), {}),
    "trailing on header": (HEAD + ",\n" + BODY, {}),
    "header's case": (HEAD.upper().replace(",", " , ") + "\n" + BODY, {}),
    "named by option": (BODY, {"columns": HEADER}),
    "named twice": (CLEAN, {"columns": HEADER}),
    "na spellings": (CLEAN.replace("\n,7", "\nNA,7").replace(",,,", ", #N/A ,null,"), {}),
    "index": (as_csv([["", *HEADER], *([i, *row] for i, row in enumerate(ROWS))]), {}),
}


@pytest.mark.parametrize(("source", "options"), SAVED.values(), ids=SAVED)
def test_as_saved(source, options):
    training = fit(source, **options)
    assert_array_equal(training.X, X)
    assert training.y.tolist() == [True, False, False, True]
    assert training.n_unlabelled == 0


REFUSED = {
    "cp1252": (CLEAN.encode("cp1252"), "invalid_encoding", "`encoding`"),
    "utf-16 unmarked": (CLEAN.encode("utf-16-le"), "invalid_encoding", "`encoding`"),
    "no header": ("1.5,2,yes\n3,4,no\n", "no_header", "`columns`"),
    "spaces": ("a  1.5 2 yes\nb 3 4 no\n", "no_header", "delimiter=space"),
    "duplicates": ("a,a ,y\n1,2,0\n3,4,1\n", "duplicate_column", "Columns 1, 2"),
    "a cell too many": ("a,y,\n1,0,\n2,5,1\n", "ragged_rows", "line 3 has 3 cells"),
    "open quote": ('a,y\n1,no\n2,"yes\n3,no\n', "bad_quote", "line 3"),
    "open quote at the end": ('a,y\n1,no\n2,"yes\n', "bad_quote", "line 3"),
    "empty": ("", "no_rows", None),
    "header only": ("a,y\n\n", "no_rows", None),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "damaged_file", "gzip"),
    "arff": ("% note\n" * 200 + "@RELATION x\n", "unsupported_format", "ARFF"),
    "html": ("<!DOCTYPE html>", "unsupported_format", "HTML"),
    "xls": (b"\xd0\xcf\x11\xe0\xa1\xb1", "unsupported_format", "old"),
}


@pytest.mark.parametrize(("source", "code", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_cause(source, code, message):
    with refused(code, message):
        fit(source)


@pytest.mark.parametrize("option", [{"encoding": "zlib"}, {"encoding": "x"}, {"delimiter": "||"}])
def test_bad_options(option):
    with refused("invalid_option"):
        fit(CLEAN, **option)


def test_names_that_resemble_other_things():
    assert read("[kg] mass,b\n1,2\n").names == ["[kg] mass", "b"]
    assert read("PAR1\n1\n").names == ["PAR1"]
    assert read("0,1,y\n5,6,7\n").names == ["0", "1", "y"]
    assert read("2019,2020\n5,6\n", skip_rows=0).names == ["2019", "2020"]
    assert read('"a\nb",c\n1,2\n').names == ["a\nb", "c"]


def test_lines_are_true_past_titles_blanks_and_quoted_newlines():
    text = 'Title\n\nnote,a,y\n"x\n\nz",1,0\n\nq,2,1\nshort,1\nq,oops,0\n'
    with refused("ragged_rows", "line 9 has 2 cells, where 3"):
        fit(text)
    with refused("bad_cell", r"row 3 \(line 10\), column 'a', 'oops'"):
        fit(text, bad_rows="skip")
    training = fit(text, bad_rows="skip", na=["oops"])
    assert training.skipped_lines == [9]
    assert any("1 line of the wrong length: 9" in warning for warning in training.warnings)


def test_skipping_every_line_says_why():
    with refused("ragged_rows", "`skip_rows`"):
        fit("Claims, all\n" + BODY, bad_rows="skip", skip_rows=0)


def test_stray_quotes_that_merge_rows_are_announced():
    assert "line 2" in read('a,b,y\n1,",0\n2,",1\n3,x,0\n').notices[0]["text"]


def test_scoring_keeps_empty_rows_between_others():
    schema = fit("a,b,y\n1,2,0\n3,4,1\n").schema
    values, warnings = encode(schema, "a,b\n1,2\n,\n\n3,4\n,\n")
    assert_array_equal(values, [[1, 2], [np.nan, np.nan], [3, 4]])
    assert "1 empty row at the end" in warnings[0]
    assert "row 2 (line 3)" in warnings[1]
    assert read("a\n1\n\n3\n").n_rows == 3


def test_totals_are_left_out_of_a_fit_and_announced_in_scoring():
    text = "a,b,y\n1.5,10,x\n2,30,z\n4,50,x\n7.5,90,z\n"
    training = fit(text)
    assert len(training.X) == len(training.y) == 3
    assert "totals" in training.warnings[0]
    values, warnings = encode(training.schema, text)
    assert len(values) == 4
    assert "totals" in warnings[0]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text('ab,"\r\né', max_size=5), min_size=2, max_size=2), max_size=8))
def test_cells_survive_any_block_boundary(rows):
    rows = [[str(i), *row] for i, row in enumerate([["", ""], *rows])]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_text, "BLOCK_BYTES", 7)
        patch.setattr("tailwise.tables.formats._layout._START", 12)
        kept = read(as_csv([["i", "a", "b"], *rows], lineterminator="\r\n")).keep(["i", "a", "b"])
    columns = [cells.to_pylist() for cells in kept.values()]
    assert [[cell or "" for cell in row] for row in zip(*columns, strict=True)] == rows
