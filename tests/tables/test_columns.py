"""Which columns a fit uses, and as what."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tailwise.contract.replies import Inspection
from tailwise.contract.table_options import ColumnOptions
from tailwise.tables import inspect
from tailwise.tasks import Binary
from tests.tables.helpers import (
    HEADER,
    ROWS,
    as_csv,
    encode,
    fit,
    fit_column,
    in_every_format,
    read,
    refused,
)

RANDOM = np.random.default_rng(0)
HEAVY = np.unique((1e6 * RANDOM.pareto(1, 60)).astype(int))
SERIAL = RANDOM.choice(90_000, 60, replace=False) + 10_000


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", range(1, 61)),
        ("x", RANDOM.permutation(80)[:60]),
        ("customerId", [5, 5, 900, 7]),
        ("Policy No.", SERIAL),
        ("x", [f"{i:06}" for i in SERIAL]),
        ("x", [f"C-{i}" for i in SERIAL]),
        ("x", [f"burst pipe in flat {i}" for i in SERIAL]),
        ("x", range(20240101, 20240129)),
        ("ts", 1_700_000_000.5 + SERIAL),
        ("created_at", 1_700_000_000 + SERIAL),
        ("x", ["2024-01-31", "2024-02-01T10:00:00Z"]),
        ("x", ["31.01.2024", "1/2/24", "3 Feb 2024"]),
        ("x", ["", "NA"]),
    ],
)
def test_ids_dates_and_text_are_left_out_unless_asked_for(name, values):
    training = fit_column(values, name)
    assert training.schema.columns == ["z"]
    assert name in training.warnings[0]
    assert fit_column(values, name, features=[name]).schema.columns == [name]


@pytest.mark.parametrize("name", ["bytes", "paid", "claim_number", "time", "index", "id_count"])
def test_heavy_tailed_whole_numbers_are_measurements(name):
    for values in HEAVY, [f"{value:012}" for value in HEAVY]:
        assert_array_equal(fit_column(values, name).X[:, 0], HEAVY)


def test_distinct_whole_numbers_are_no_id_without_another_sign():
    assert fit_column(SERIAL, "salary").schema.columns == ["salary", "z"]
    assert fit_column(SERIAL, "paid_to_date").schema.columns == ["paid_to_date", "z"]


def test_a_date_that_is_asked_for_counts_days():
    training = fit_column(["1970-01-03", "1970-01-02T12:00+01:00", ""], features=["x"])
    assert_array_equal(training.X[:, 0], [2, 1.5, np.nan])
    assert training.schema.feature_tails == ["none"]
    with refused("bad_cell", "row 2.*2023-02-30"):
        encode(training.schema, [["2023-02-28"], ["2023-02-30"], ["2023-03-01"]])


@in_every_format
def test_one_is_one_however_it_is_typed(save):
    schema = fit("grade,flag,y\n1,TRUE,0\n2,false,1\n", categorical=["grade"]).schema
    for one in 1, 1.0, "1", "1.0", True, "TRUE":
        values, warnings = encode(schema, save([["grade", "flag"], [one, one]]))
        assert (values.tolist(), warnings) == ([[1, 0, 1]], [])


def test_categories():
    training = fit_column(["NA", "EU", " eu", "EU", "None", "", "null"])
    assert training.schema.feature_names == ["x=EU", "x=NA", "x=None", "z"]
    assert training.X[:, :3].sum(axis=0).tolist() == [3, 1, 1]
    assert "'eu'" in training.warnings[0]
    values, warnings = encode(training.schema, [["Asia", 1], ["na", 1]])
    assert values.tolist() == [[0, 0, 0, 1], [0, 1, 0, 1]]
    assert "'Asia'" in warnings[0]


def test_categories_are_bounded():
    rows = [[f"c{i % 10_001}", i % 2] for i in range(20_002)]
    training = fit(as_csv([["x", "y"], *rows]))
    assert len(training.schema.inputs[0].levels) == 10_000
    assert "10,001 categories" in training.warnings[0]
    with refused("too_many_categories"):
        fit_column(range(10_001), categorical=["x"])


def test_flags_take_counts_but_not_words():
    schema = fit_column([0, 1], features=["x"]).schema
    assert encode(schema, "x\n2\n0\n")[0].tolist() == [[2], [0]]
    with refused("bad_cell", "'maybe'"):
        encode(schema, "x\ntrue\nmaybe\n")


def test_tails():
    text = as_csv([HEADER, *ROWS])
    assert fit(text, tails="both").schema.feature_tails == ["both"] * 2 + ["none"] * 3
    assert fit(text, tails={"COUNT": "lower"}).schema.feature_tails[:2] == ["upper", "lower"]
    with refused("invalid_option", "no tail"):
        fit(text, tails={"town": "upper"})


def test_features_and_ignore():
    text = "a,b,c,y\n1,2,3,0\n4,5,oops,1\n"
    assert fit(text, features=["B", "a"]).X.tolist() == [[2, 1], [5, 4]]
    assert fit(text, ignore=["c"]).schema.columns == ["a", "b"]
    with refused("invalid_option", "`target`"):
        fit(text, features=["a", "y"])
    with refused("no_features"):
        fit(text, ignore=["a", "b", "c"])


def test_weights_and_groups_follow_the_labelled_rows():
    text = "a,w,g,y\n1,2,p,0\n2,,p,\n5,3, p,1\n4,1,,1\n9,4,,0\n"
    training = fit(text, weights="w", groups="g")
    assert training.schema.columns == ["a"]
    assert training.weights.tolist() == [2, 3, 1, 4]
    assert training.groups.tolist() == [0, 0, 1, 2]
    assert fit(text, groups="g", features=["g"]).schema.columns == ["g"]
    for weights in [1, 2], [1, 1, -1, 1, 1], [0] * 5:
        with refused("invalid_weights"):
            fit(text, weights=weights)


def test_inspect_reports_what_would_stop_a_fit():
    table = read("id,a,b,c,y,d\n7,1.5,1,u,no,4\n8,,x,v,yes,4\n9,2,3,u,no,5\n10,6,3,v,no,5\n")
    report = Inspection.model_validate(inspect(table, ColumnOptions(target="y"), Binary))
    assert [(c.type, c.use, c.n_missing) for c in report.columns] == [
        ("id", "left out", 0),
        ("number", "radius", 1),
        ("mixed", "error", 0),
        ("category", "bulk", 0),
        ("category", "target", 0),
        ("number", "bulk", 0),
    ]
    assert "row 2" in report.columns[2].reason
    assert (report.columns[4]["values"], report.columns[4]["n_distinct"]) == (["no", "yes"], 2)
    assert (report.columns[5]["values"], report.columns[5]["counts"]) == ([4, 5], [2, 2])
    assert report.columns[4]["counts"] == [3, 1]


@in_every_format
@pytest.mark.parametrize(
    ("form", "step"), [("%Y%m", "MS"), ("%Y%m%d", "D"), ("%Y%m%d%H", "h"), ("%Y%m%d%H%M%S", "s")]
)
def test_a_date_without_separators_counts_days(form, step, save):
    times = pd.date_range(end="2022-01-01", periods=25, freq=step)
    rows = [[int(time.strftime(form)), 1.5**-i, i % 2] for i, time in enumerate(times)]
    source = save([["x", "z", "y"], *rows])
    assert fit(source).schema.columns == ["z"]
    training = fit(source, features=["x"])
    days = (times - pd.Timestamp(0)).total_seconds() / 86_400
    assert training.X[:, 0].tolist() == days.tolist()
    assert encode(training.schema, [["2022-01-01"], [rows[-1][0]]])[0].tolist() == [[18993]] * 2
    with refused("bad_cell", "row 2.*is not a date"):
        encode(training.schema, [[20220101], [20220231]])


def test_dates_without_separators_may_be_old_or_end_at_hour_24():
    X = fit_column([1899123100 + hour for hour in range(1, 25)], features=["x"]).X[:, 0]
    assert X[-1] == (pd.Timestamp("1900-01-01") - pd.Timestamp(0)).days
    assert np.diff(X) == pytest.approx([1 / 24] * 23)


def test_a_stored_number_that_looks_like_a_date_stays_a_number():
    schema = fit_column([1.5, 2.5]).schema
    assert encode(schema, "x,z\n20211231,1\n")[0].tolist() == [[20211231, 1]]
