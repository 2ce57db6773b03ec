"""A number that could be read a hundred times too large or too small is refused."""

import numpy as np
import pandas as pd
import pytest

from tailwise import load
from tests.serving import QUICK
from tests.tables.helpers import refused

RATES = np.random.default_rng(0).uniform(5, 30, 300).round(2)
LOANS = pd.DataFrame({"rate": [f"{rate}%" for rate in RATES], "y": RATES > 20})


@pytest.fixture(scope="module")
def loans(server):
    server.api.fit(LOANS, target="y", model="percentages", **QUICK)
    return "percentages"


@pytest.mark.parametrize(
    "rows", [[[6]], [{"rate": 6}], [["6"]], [[0.1], [-45.5]], b"rate\n0.1\n6\n"]
)
def test_a_bare_percentage_is_an_error(server, loans, rows):
    with refused("bad_cell", "column 'rate', .* makes sense only as a percentage"):
        server.api.predict(rows, model=loans)


def test_fractions_and_signed_percentages_are_read_however_large(server, loans):
    def radius(values, **options):
        return server.api.predict([[value] for value in values], model=loans, **options).radius

    assert radius([0.06, 0.9, None]) == radius(["6%", "90%", None])
    assert radius(["600%"]) == radius([0.9])
    assert radius([999], na=[999]) == radius([None])


def test_a_model_file_and_an_evaluation_refuse_it_too(server, loans, tmp_path):
    server.api.models.download(loans, path=tmp_path / "model")
    with refused("bad_cell", "only as a percentage"):
        load(tmp_path / "model").predict([[6]])
    with refused("bad_cell", "only as a percentage"):
        server.api.evaluate(LOANS.assign(rate=RATES), model=loans)


def test_a_percent_sign_is_an_error_where_training_had_bare_percentages(server, name):
    server.api.fit(LOANS.assign(rate=RATES), target="y", model=name, **QUICK)
    with refused("bad_cell", "the training rows were bare numbers up to 29.93"):
        server.api.predict([["6%"]], model=name)
    server.api.fit(LOANS.assign(rate=RATES / 100), target="y", model=name, **QUICK)
    assert server.api.predict([["6%"], ["29%"]], model=name).prediction == [False, True]
