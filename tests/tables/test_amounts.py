"""Numbers with a currency, a percent sign or a unit."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_array_equal

from tests.tables.helpers import encode, fit, fit_column, in_every_format, refused


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["$1,234.50", "-$5", "$-6", "($7.25)", "$ (8)"], [1234.5, -5, -6, -7.25, -8], "$"),
        ([" $ -   ", "$5", "0", "N/A"], [0, 5, 0, np.nan], "$"),
        (["1.234,50 €", "−2,5\u00a0€", "(3 €)"], [1234.5, -2.5, -3], "€"),
        (["CHF 1'234.50", "CHF 7"], [1234.5, 7], "CHF"),
        (
            ["R3760.00", "R15", "-R2.50", "0", "R -", "R 1 200.75"],
            [3760, 15, -2.5, 0, 0, 1200.75],
            "R",
        ),
        (["Rp12.500,00", "Rp900,50"], [12500, 900.5], "Rp"),
        (["S/ 7.25", "S/ 120.00"], [7.25, 120], "S/"),
        (["kr7.25", "kr120.00"], [7.25, 120], "kr"),
        (["R$ 5", "R$6"], [5, 6], "R$"),
        (["12.3%", "(5%)", "100 %", "1e1%"], [0.123, -0.05, 1, 0.1], "%"),
        (["%12", "%7"], [0.12, 0.07], "%"),
        (["4 mm", "2.5mm", "1e3 mm"], [4, 2.5, 1000], "mm"),
        (["mm 4", "mm 5"], [4, 5], "mm"),
        (["3.5 m³/s", "40 m³/s"], [3.5, 40], "m³/s"),
        (["-3.5°C", "40°C"], [-3.5, 40], "°C"),
        (["1 acre", "30 acres"], [1, 30], "acre"),
        ([f"{i}m" for i in range(9)], range(9), "m"),
        (["(3)", "4", "(1,234.5)"], [-3, 4, -1234.5], ""),
    ],
)
def test_readings(cells, expected, unit):
    training = fit_column(cells)
    assert_array_equal(training.X[:, 0], expected)
    assert training.schema.inputs[0].unit == unit
    assert bool(training.warnings) == bool(unit)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(-(10**6), 10**6), min_size=2, max_size=6))
def test_a_percentage_is_the_float_of_its_fraction(hundredths):
    training = fit_column([f"{h / 100:.2f}%" for h in hundredths], tails={"x": "upper"})
    assert training.X[:, 0].tolist() == [float(f"{h}e-4") for h in hundredths]


@pytest.mark.parametrize(
    "cells",
    [
        ["$5", "$6", "€7"],
        ["5 mm", "6 mm", "7 cm"],
        ["5 MW", "6 MW", "7 mW"],
        ["$5M", "$6M", "$7K"],
        ["5%", "6%", "0.07"],
        ["5", "6", "7 kg"],
        ["$5", "$6", "($7"],
        ["$5", "$6", "(-$7)"],
        ["5 mm", "6 mm", "7 8 mm"],
        ["5 mm", "6 mm", "- mm"],
    ],
)
def test_mixed_units_and_broken_amounts_are_errors(cells):
    with refused("bad_cell", "row 3"):
        fit_column(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["B1", "B2"],
        ["Zone 1", "Zone 2"],
        ["3G", "4G"],
        ["1st", "2nd"],
        ["1 year", "< 1 year"],
        ["FR1", "FR2"],
        ["E11.65", "E11.9", "E10.10", "E78.00", "E11.319", "E8.10", "E66.01"],
        ["m5", "m6", "m7", "m8"],
        ["R10.13", "R50.81", "R73.03", "R51.90"],
        ["E11.9", "K5.22", "J145.01", "J45.20"],
        ["A01.10", "A100.20", "A7.25", "A8.25"],
        ["v1.2", "v1.10", "v2.0", "v10.1"],
        ["T 1", "T 2"],
        ["4th", "5th"],
        ["10 mg", "20 mg", "placebo"],
        ["16GB", "1TB"],
    ],
)
def test_codes_are_not_amounts(cells):
    assert fit_column(cells * 3).schema.inputs[0].kind == "category"


@in_every_format
def test_a_model_keeps_its_unit(save):
    schema = fit("a,y\n$5,0\n$7,1\n").schema
    for cell in "$6", 6:
        values, warnings = encode(schema, save([["a", "b"], [cell, 1]]))
        assert (values.tolist(), warnings) == ([[6]], [])
    with refused("bad_cell", "'€6' is not in '\\$'"):
        encode(schema, save([["a", "b"], ["€6", 1]]))


def test_a_unit_that_training_did_not_state():
    schema = fit("a,y\n0.5,0\n0.7,1\n").schema
    values, warnings = encode(schema, [["60%"]])
    assert values.tolist() == [[0.6]]
    assert "12% is 0.12" in warnings[0]
    for cell in "12abc", "10k", "$10M":
        with refused("bad_cell", "is not a number"):
            encode(schema, [[cell]])


def test_a_model_keeps_a_currency_of_letters():
    schema = fit("a,y\nR3760.00,0\nR7.50,1\n").schema
    assert encode(schema, [["R6"], ["R1,200.50"]])[0].tolist() == [[6], [1200.5]]
    with refused("bad_cell", "is not in 'R'"):
        encode(schema, [["N6.00"]])
    for cell in "R6.00", "h1":
        with refused("bad_cell", "is not a number"):
            encode(fit("a,y\n0.5,0\n0.7,1\n").schema, [[cell]])


def test_a_code_for_missing_may_have_the_unit():
    for cells in ["5%", "-99.9%"], ["$5", "$-99.9"]:
        assert np.isnan(fit_column(cells, na=[-99.9]).X[:, 0]).tolist() == [False, True]


def test_a_unit_on_nothing_but_codes_for_missing():
    schema = fit("a,y\n0.5,0\n0.7,1\n", na=[-999]).schema
    assert np.isnan(encode(schema, [["$-999"]])[0]).all()


def test_one_row_never_silently_multiplies_another():
    schema, cells = fit("a,y\n0.5,0\n0.7,1\n").schema, [["1.234"], ["1.234.567"]]
    with refused("ambiguous_number", "`decimal`"):
        encode(schema, cells)
    assert encode(schema, cells, decimal=",")[0].tolist() == [[1234], [1234567]]
    text = "a;y\n1.234;0\n1.234.567;1\n"
    assert "'1.234' as separating thousands" in fit(text).warnings[0]
    assert "'1.234' as separating thousands" in encode(schema, text)[1][0]
