"""Cells as numbers: decimal marks, missing values and bad cells."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tailwise.tables import Schema
from tests.tables.helpers import as_csv, as_xlsx, encode, fit, fit_column, refused

SCHEMA = Schema.numeric({"a": "upper"}, named=True)


def numbers(cells, delimiter=",", beside="7", **options):
    text = as_csv([["a", "b"], *([cell, beside] for cell in cells)], delimiter=delimiter)
    return encode(SCHEMA, text, **options)[0][:, 0]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1.234"], {}, [1.234]),
        (["1.234"], {"delimiter": ";", "beside": "2.5"}, [1.234]),
        (["1.234", "0.5"], {"delimiter": ";"}, [1.234, 0.5]),
        (["1,234"], {"delimiter": ";", "beside": "2,5"}, [1.234]),
        (["1,234", "0,125"], {}, [1.234, 0.125]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1,234", "1.234"], {"decimal": ","}, [1.234, 1234]),
        (["1,234", "1,234.5"], {}, [1234, 1234.5]),
        (["1.234", "1.234.567"], {"delimiter": ";"}, [1234, 1234567]),
        (["1 234,5", "1\u00a0000"], {"delimiter": ";"}, [1234.5, 1000]),
        (["1'234.5", "12,34,567"], {}, [1234.5, 1234567]),
        (["−2", "+1E3", " .5 ", "1e300"], {}, [-2, 1000, 0.5, 1e300]),
        (["NA", "nan", "N/A", " null", "?", " ", "1"], {}, [np.nan] * 6 + [1]),
        (["999", "999.0", "n.d.", "inf", "1"], {"na": [999, "N.D.", "inf"]}, [np.nan] * 4 + [1]),
        (["-99,9", "1,5"], {"delimiter": ";", "na": {"A": "-99,9"}}, [np.nan, 1.5]),
    ],
)
def test_readings(cells, options, expected):
    assert_array_equal(numbers(cells, **options), expected)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["1,234", "12"], {}),
        (["1,234", "2.5"], {}),
        (["1.234"], {"delimiter": ";"}),
        (["1,234"], {"delimiter": "\t"}),
        (["1.234"], {"delimiter": ";", "beside": "2,5"}),
        (["1.234"], {"beside": "2,5"}),
        (["1.234", "2.345", "3,5"], {}),
    ],
)
def test_thousands_or_decimals_is_never_guessed(cells, options):
    with refused("ambiguous_number", "row 1 .*`decimal`"):
        numbers(cells, **options)


def test_text_on_a_sheet_is_not_guessed_but_its_numbers_are_numbers():
    with refused("ambiguous_number"):
        encode(SCHEMA, as_xlsx([["a", "b"], ["4.401", "2,5"]]))
    sheet = as_xlsx([["a", "b"], [4.401, "2,5"], ["n/a", "1"]])
    assert_array_equal(encode(SCHEMA, sheet)[0], [[4.401], [np.nan]])
    assert_array_equal(encode(SCHEMA, [[4.401], ["2,5"]], decimal=",")[0], [[4.401], [2.5]])


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "INF", "1e999"])
def test_infinity(cell):
    with refused("infinite_value", "row 2"):
        numbers(["1", cell])


@pytest.mark.parametrize("options", [{}, {"features": ["x"]}])
@pytest.mark.parametrize("cell", ["oops", "-", "3,5", "#DIV/0!", "1_0", "0x1", "TRUE", "1.#INF"])
def test_one_bad_cell_never_makes_a_category(cell, options):
    with refused("bad_cell", f"row 3 .*column 'x', '{cell}'"):
        fit_column([1.5, 2.5, cell, 1.5], **options)


def test_a_column_of_mostly_placeholders_or_amounts_is_still_numeric():
    with refused("bad_cell", "'n.d.'"):
        fit_column(["n.d."] * 20 + [1.5, 20, 300])
    with refused("bad_cell", "'<5'"):
        fit_column(["<5", "<7", "<5", "<7"])


def test_markers_are_stored_and_apply_to_their_own_column():
    training = fit("a,b,y\n999,999,0\n1,2,1\n", na={"a": 999})
    assert_array_equal(training.X, [[np.nan, 999], [1, 2]])
    assert_array_equal(encode(training.schema, [[999.0, 999]])[0], [[np.nan, 999]])
    with refused("missing_column", "`na`"):
        fit("a,y\n1,0\n2,1\n", na={"c": 1})
