"""Tables whose categories would take too many indicators."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tailwise import TailDetector, TailRegressor
from tailwise.inputs.payload import as_payload
from tests.tables.helpers import encode, fit


def categories(n, levels, seed=0):
    """A column for each count of levels, and the sum of effects that are alike in every table."""
    codes = np.random.default_rng(seed).integers(levels, size=(n, len(levels)))
    effects = np.random.default_rng(99).normal(size=(max(levels), len(levels)))
    frame = pd.DataFrame(np.char.add("v", codes.astype(str))).add_prefix("c")
    return frame, np.take_along_axis(effects, codes, axis=0).sum(axis=1)


def training(levels, **options):
    frame, total = categories(3000, levels)
    return fit(as_payload(frame.assign(y=total > 0)), **options)


def widths(levels):
    return [len(column.categories) for column in training(levels).schema.inputs]


def test_the_categories_share_a_budget_and_the_largest_give_way():
    assert widths([60, 60]) == [60, 60]
    assert sum(widths([60] * 30)) <= 128
    assert sum(found := widths([60, 60, 60, 20])) <= 128
    assert found[-1] == 20


def test_small_categories_always_keep_their_indicators():
    assert widths([8] * 20) == [8] * 20


def test_an_ignored_column_takes_none_of_the_budget():
    assert len(training([60] * 4, ignore=["c0", "c1"]).schema.feature_names) == 120


def test_a_prediction_encodes_the_rows_as_the_fit_did():
    levels = [60] * 3 + [20]
    found = training(levels)
    assert_array_equal(
        encode(found.schema, as_payload(categories(3000, levels)[0]))[0].T, found.served
    )


def test_effects_are_about_as_good_as_least_squares_on_indicators():
    """One column at a time, the nine others would be noise."""
    (frame, total), (rows, truth) = (categories(3000, [60] * 10, seed) for seed in (0, 1))
    y = total + np.random.default_rng(2).normal(size=3000)
    design, new = (pd.get_dummies(each).to_numpy(float) for each in (frame, rows))
    least_squares = new @ np.linalg.solve(design.T @ design + np.eye(600), design.T @ y)
    one_at_a_time = sum(rows[c].map(pd.Series(y - y.mean()).groupby(frame[c]).mean()) for c in rows)
    ours = TailRegressor().fit(frame, y).predict(rows)
    errors = [np.var(each - truth) for each in (ours, least_squares, one_at_a_time)]
    assert errors[0] < np.mean(errors[1:])


@pytest.mark.filterwarnings("ignore::tailwise.NoticeWarning")
def test_a_detector_without_indicators_still_finds_an_unseen_value():
    frame, rows = (categories(3000, [60] * 4, seed)[0] for seed in (0, 1))
    model = TailDetector().fit(frame)
    assert len(model._model.schema.feature_names) == 4
    assert np.mean(model.predict(rows) < 0) < 0.02
    assert np.mean(model.predict(rows.assign(c2="new")) < 0) > 0.95
