"""Codes, and categories with many levels."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import TargetEncoder

from tailwise.contract.table_options import ColumnOptions, ReadOptions
from tailwise.inputs.payload import as_payload
from tailwise.tables import Schema, prepare
from tailwise.tables.columns._effects import credible_effects
from tailwise.tasks import Binary
from tests.tables.helpers import LIMITS, encode, fit, fit_column, read

PERILS = pd.DataFrame({"peril": [10, 20, 900] * 4, "y": [0, 1] * 6})


@pytest.mark.parametrize(
    "source",
    [
        PERILS.astype({"peril": "category"}).to_parquet(),
        as_payload(PERILS.astype({"peril": "category"})),
        as_payload(pl.from_pandas(PERILS).cast({"peril": str}).cast({"peril": pl.Categorical})),
    ],
    ids=["parquet", "pandas", "polars"],
)
def test_a_declared_category_is_one_unless_it_is_given_a_tail(source):
    assert fit(source).schema.feature_names == ["peril=10", "peril=20", "peril=900"]
    assert_array_equal(fit(source, tails={"peril": "upper"}).X[:, 0], PERILS.peril)


def test_repeated_codes_with_leading_zeros_are_categories():
    codes = ["007", "010", "900"] * 4
    training = fit_column(codes)
    assert training.schema.feature_names == ["x=007", "x=010", "x=900", "z"]
    assert "`tails`" in training.warnings[0]
    assert fit_column(codes, tails={"x": "upper"}).X[:3, 0].tolist() == [7, 10, 900]
    assert encode(training.schema, [[7, 1], [900, 1]])[0][:, :3].argmax(axis=1).tolist() == [0, 2]
    assert fit_column(["05", "7", "120", "0"] * 4).schema.inputs[0].kind == "number"


def test_so_are_repeated_numbers_that_are_named_as_codes():
    assert fit_column([10115, 80331] * 4, "zip").schema.inputs[0].kind == "category"


def test_a_last_zero_tells_categories_apart():
    schema = fit_column(["3.1", "3.10", "2.50", "4.0"] * 2, categorical=["x"]).schema
    assert schema.inputs[0].categories == ["2.50", "3.1", "3.10", "4.0"]
    for cells in ["2,50", "3.1", "3.10", "4"], [2.5, 3.1]:
        values, warnings = encode(schema, [[cell, 1] for cell in cells])
        assert (values[:, :4].tolist(), warnings) == (np.eye(4)[: len(cells)].tolist(), [])
    assert "'2.5'" in encode(schema, [["2.5", 1]])[1][0]


def test_a_column_stored_before_that_still_takes_them_for_one():
    stored = {"name": "x", "kind": "category", "tail": "none", "na": [], "categories": ["3.10"]}
    schema = Schema(inputs=[stored])
    for field in schema.inputs[0].model_dump().keys() - stored.keys():
        del vars(schema.inputs[0])[field]
    for each in Schema(inputs=[stored]), pickle.loads(pickle.dumps(schema)):
        assert encode(each, "x\n3.1\n3.10\n")[0].tolist() == [[1], [1]]


def branches(n_levels, rows_each, spread=1.5, seed=0):
    random = np.random.default_rng(seed)
    codes = random.permutation(np.arange(n_levels).repeat(rows_each))
    chance = 1 / (1 + np.exp(-random.normal(0, spread, n_levels)))
    y = (random.random(len(codes)) < chance[codes]).astype(int)
    return pd.DataFrame({"branch": [f"B{code}" for code in codes], "y": y}), chance[codes]


def test_effects_agree_with_scikit_learn_given_the_credibility_of_a_balanced_design():
    frame, _ = branches(50, 8)
    by_level = frame.groupby("branch").y
    within = by_level.var().mean()
    encoder = TargetEncoder(smooth=within / (by_level.mean().var() - within / 8))
    expected = encoder.fit(frame[["branch"]], frame.y).encodings_[0] - frame.y.mean()
    codes = np.unique(frame.branch, return_inverse=True)[1]
    for weight in 1, 1e-3:
        weights = np.full(400, weight)
        assert_allclose(credible_effects(codes, frame.y.to_numpy(), weights, 50), expected)


@pytest.mark.parametrize("n_levels", [65, 129, 2000])
def test_every_level_of_a_large_category_reaches_the_model(n_levels):
    frame, chance = branches(n_levels, 20)
    training = fit(text := frame.to_csv(index=False))
    assert (training.schema.feature_names, training.warnings) == (["branch"], [])
    values, warnings = encode(training.schema, text)
    assert np.corrcoef(values[:, 0], chance)[0, 1] > 0.9
    assert not warnings
    quick = training.schema.values_of_rows(frame[["branch"]].values.tolist(), ReadOptions(), LIMITS)
    assert_array_equal(training.schema.features(quick[0]), values)
    values, warnings = encode(training.schema, [["new"], [None]])
    assert values.tolist() == [[0], [0]]
    assert "'new'" in warnings[0]


def test_common_levels_keep_their_indicators():
    frame, _ = branches(100, 10)
    frame.loc[:200, "branch"] = "head office"
    assert fit(frame.to_csv(index=False)).schema.feature_names == ["branch=head office", "branch"]


def training_feature(frame, ordered=False, **options):
    table, options = read(as_payload(frame)), ColumnOptions(target="y", **options)
    return prepare(table, options, None, Binary, ordered)[1].X[:, 0]


def test_a_row_never_sees_its_own_label_its_group_or_its_future():
    frame, _ = branches(100, 12)
    frame["day"] = np.arange(len(frame)) // 40
    for rows, changed, options in [
        ([700], [700], {}),
        (range(680, 720), range(680, 720), {"groups": "day"}),
        (range(701), range(700, 1200), {"ordered": True}),
    ]:
        other = frame.assign(y=frame.y ^ frame.index.isin(changed))
        before, after = (training_feature(each, **options) for each in (frame, other))
        assert_array_equal(before[rows], after[rows])
        assert before[rows].any()
        assert (before != after).any()
