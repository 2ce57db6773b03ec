"""How a distribution widens past the training rows."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from tailwise import TailRegressor
from tailwise.core.quantiles import PROBABILITIES
from tailwise.core.widening import Widening
from tests.regression.tables import columns, draw


def test_for_a_normal_law_the_variances_add_up():
    u, share = np.tile(stats.norm(2, 0.3).ppf(PROBABILITIES), (3, 1)), np.array([0, 0.25, 1])
    expected = stats.norm(2, np.hypot(0.3, [[0], [0.2], [0.4]])).ppf(PROBABILITIES)
    assert_allclose(Widening(0.4, (10, 1000))(u, share), expected, atol=1e-7)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.booleans())
def test_quantiles_stay_in_order_and_rows_too(seed, keeps_zero):
    random, shape = np.random.default_rng(seed), (2, len(PROBABILITIES))
    u = np.sort(np.sort(random.normal(random.normal(), 1, shape).round(), axis=1), axis=0)
    wider = Widening(random.exponential(), (10, 1000), keeps_zero)(u, np.full(2, random.random()))
    assert (np.diff(wider, axis=1) >= 0).all()
    assert (wider[1] >= wider[0] - 1e-12).all()
    assert not (keeps_zero and wider[u == 0].any())


def spreads(predictor, X):
    low, high = np.searchsorted(PROBABILITIES, [0.1, 0.9])
    outputs = predictor.score(X).outputs
    return outputs[:, high] - outputs[:, low]


def test_the_spread_grows_with_the_distance_and_not_among_the_training_rows():
    ours = TailRegressor().fit(*draw(3000))._model.predictor
    plain = replace(ours, ramps=replace(ours.ramps, widening=None))
    X = np.outer([1.2, 3, 9, 14, 30], np.ones(3))
    ratios = spreads(ours, X) / spreads(plain, X)
    assert_array_equal(ratios[:2], 1)
    assert (np.diff(ratios[1:]) > 0).all()
    assert 1.05 < ratios[-1] < 1.3


@pytest.mark.usefixtures("full_size")
def test_a_curve_that_the_line_misses_widens_more_than_one_that_it_follows():
    X, noise = columns(3000), np.random.default_rng(0).normal(0, 0.05, 3000)
    followed, missed = (
        TailRegressor().fit(X, 10 + y + noise)._model.predictor.ramps.widening.deviation
        for y in (3 * X[:, 0], 3 * np.sin(3 * X[:, 0]))
    )
    assert followed < 0.01 < missed / 3
