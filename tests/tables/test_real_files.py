"""Awkward files, byte for byte as they were found, against pandas told how to read them."""

import pandas as pd
from numpy.testing import assert_array_equal

from tests.shared_data import DATA, needs_data
from tests.tables.helpers import fit, refused

pytestmark = needs_data
AWKWARD = DATA / "awkward"


def test_air_quality():
    path = AWKWARD / "AirQualityUCI.csv"
    frame = pd.read_csv(path, sep=";", decimal=",", na_values=[-200])
    training = fit(path, labels=(frame["NO2(GT)"] > 179).tolist(), na=[-200])
    assert_array_equal(training.X, frame.drop(columns="Time"))


def test_bank():
    path = AWKWARD / "bank-additional.csv"
    with refused("ragged_rows", "line 782"):
        fit(path)
    training = fit(path, bad_rows="skip")
    numbers = pd.read_csv(path, sep=";", skiprows=[781], na_values={"pdays": 999})
    numbers = numbers.select_dtypes("number")
    assert_array_equal(training.X[:, [*training.schema.number_features]], numbers)
    assert (training.skipped_lines, len(training.schema.columns)) == ([782], 20)


def test_ecoli_with_and_without_its_header():
    training = fit(AWKWARD / "ecoli.csv", target="site", positive="im")
    assert (training.X.shape, training.y.sum()) == ((336, 7), 77)
    with refused("no_header", "9 columns with `columns`.*delimiter=space"):
        fit(AWKWARD / "ecoli.data")
    named = fit(AWKWARD / "ecoli.data", delimiter="space", columns=[*"abcdefghy"], positive="im")
    assert_array_equal(named.X, training.X)
