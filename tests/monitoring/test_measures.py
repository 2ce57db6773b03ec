"""Histograms and the measures of drift, with no server."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

from tailwise import TailClassifier
from tailwise.core.drift import FIRST_BIN, PLACES, compare
from tailwise.core.histograms import MISSING_LEVEL, UNSEEN_LEVEL, Histogram
from tailwise.core.overlap import Digest
from tailwise.model import Bins
from tests.shared_data import DATA, needs_data

REGION = Histogram.of(np.zeros(9), "category", n_levels=2)


def counted(histogram, values):
    bins = Bins(columns=[histogram], output=Histogram.of(np.zeros(9), "number"), region=REGION)
    return bins, bins.count(values[:, None].copy(), np.zeros(n := len(values)), np.zeros(n, bool))


def moved(histogram, values):
    bins, counts = counted(histogram, values)
    return {PLACES[k] for k in np.flatnonzero(bins.drift(counts)[0] > 1)}


def pareto(n, seed):
    return 1 + np.random.default_rng(seed).pareto(2, n)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_infinity=False) | st.sampled_from([0.0, 1.0]), min_size=1))
def test_the_kernel_counts_training_rows_as_the_fit_did(values):
    histogram = Histogram.of(values := np.array(values), "number")
    bins, counts = counted(histogram, np.tile(values, 30))
    assert (counts[0, : len(histogram.counts)] == 30 * np.array(histogram.counts)).all()
    assert counts[0].sum() == 30 * len(values)
    assert bins.drift(counts)[0].max() < 1e-6


def test_bins_are_finer_in_the_tails():
    shares = np.array(Histogram.of(pareto(100_000, 0), "number").counts[FIRST_BIN:]) / 100_000
    assert shares[::-1].cumsum()[:6] == pytest.approx([0, 0.0002, 0.001, 0.002, 0.005, 0.01])


def test_one_share_has_cohens_h_and_the_g_test():
    then, now = [100, 0, 1900], [160, 0, 1840]
    size, z = (each[0] for each in compare(then, now, np.array(False)))
    table = [[100, 1900], [160, 1840]]
    p_value = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").pvalue
    assert size == pytest.approx(2 * np.arcsin(0.08**0.5) - 2 * np.arcsin(0.05**0.5))
    assert z == pytest.approx(stats.norm.isf(p_value), rel=0.05)


@pytest.mark.parametrize("power", [1, 1.5, 2])
def test_hills_estimator_on_the_ranks_is_the_ratio_of_the_tail_indices(power):
    histogram, start, x = Histogram.of(pareto(10**6, 0), "number"), 10**0.5, pareto(10**6, 1)
    _, counts = counted(histogram, np.where(x > start, start * (x / start) ** power, x))
    sizes = compare(histogram.reference(counts[0]), counts[0], np.array(True)).size
    assert 1 + sizes[4] == pytest.approx(power, rel=0.04)


FAULTS = {
    "frozen": (lambda x: np.full(len(x), 1.4), "bulk"),
    "unit": (lambda x: 1.6 * x, "bulk"),
    "missing": (lambda x: np.where(np.arange(len(x)) % 20, x, np.nan), "missing"),
    "heavier": (lambda x: np.where(x > 3.2, x**2 / 3.2, x), "upper_tail"),
    "capped": (lambda x: np.minimum(x, 5), "upper_tail"),
    "a new code": (lambda x: np.where(np.arange(len(x)) % 50, x, -999), "lower_tail"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_in_its_place(fault):
    change, place = FAULTS[fault]
    histograms = (Histogram.of(pareto(5000, seed), "number") for seed in range(20))
    found = [moved(each, change(pareto(2000, 99 + k))) for k, each in enumerate(histograms)]
    assert all(place in each for each in found)
    assert place == "bulk" or found.count({place}) >= 19  # a shift moves the tails too


@pytest.mark.parametrize("n", [30, 200, 2000, 200_000])
@pytest.mark.parametrize("n_training", [100, 3000])
def test_healthy_rows_seldom_drift(n_training, n):
    alarms = [
        bool(moved(Histogram.of(form(pareto(n_training, k)), "number"), form(pareto(n, k + 999))))
        for k in range(20)
        for form in (np.asarray, np.floor, lambda x: x * (x > 4))
    ]
    assert np.mean(alarms) <= 0.05


def test_a_small_shift_is_no_drift_however_many_rows_show_it():
    rng = np.random.default_rng(0)
    histogram = Histogram.of(rng.normal(size=10**6), "number")
    assert not moved(histogram, rng.normal(0.05, size=10**6))
    assert "bulk" in moved(histogram, rng.normal(0.4, size=10**6))


def test_float32_moves_no_tied_value_to_another_bin():
    values = np.random.default_rng(0).choice([0.1, 0.3, 0.7], 2000)
    histogram = Histogram.of(values, "number")
    rounded = values.astype(np.float32).astype(float)
    assert (counted(histogram, rounded)[1] == counted(histogram, values)[1]).all()


def test_new_levels_of_a_wide_category_are_expected_as_often_as_lone_ones():
    levels = np.random.default_rng(0).zipf(1.3, 8000)
    known = pd.Series(levels[:4000]).value_counts().index
    positions = known.get_indexer(levels).astype(float)
    positions[positions < 0] = UNSEEN_LEVEL
    histogram = Histogram.of(positions[:4000], "category", n_levels=len(known))
    later = positions[4000:]
    assert np.mean(later == UNSEEN_LEVEL) > 0.1
    assert not moved(histogram, later)
    assert "unseen" not in moved(histogram, positions[:4000])
    assert "unseen" in moved(histogram, np.where(later == 0, UNSEEN_LEVEL, later))
    assert "missing" in moved(histogram, np.where(later == 0, MISSING_LEVEL, later))


def test_a_season_is_no_drift_for_rows_in_time_order():
    days = np.arange(4400)
    x = np.exp(np.sin(2 * np.pi * days / 365) + np.random.default_rng(0).normal(0, 0.5, 4400))
    ordered, shuffled = (Histogram.of(x[:3650], "number", each) for each in (True, False))
    quarters = np.array_split(x[3650:], 8)
    assert sum(bool(moved(shuffled, each)) for each in quarters) >= 6
    assert not any(moved(ordered, each) for each in quarters)
    assert all(moved(ordered, 100 * each) for each in quarters)


@pytest.mark.parametrize(
    "name", ["no skill", *(pytest.param(n, marks=needs_data) for n in ("nsl_kdd", "mammography"))]
)
def test_the_final_models_outputs_are_like_the_held_out_ones(name):
    rng = np.random.default_rng(0)
    cells = rng.integers(3, size=(12_000, 3)).astype(float)
    if name != "no skill":
        cells = rng.permutation(pd.read_csv(DATA / f"{name}.csv.gz").to_numpy(float))
    X, y = cells[:, :-1].copy(), cells[:, -1] == 1
    model = TailClassifier().fit(X[:5000], y[:5000])._model
    outputs, extreme, *_ = model.predictor.score(X[5000:])
    counts = model.bins.count(X[5000:], model.task.main_output(outputs), extreme)
    assert model.bins.drift(counts).max() < 1


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(), st.floats()), min_size=20, max_size=40))
def test_the_digests_kernel_finds_the_rows_that_were_hashed_in_the_fit(rows):
    digest = Digest.of((X := np.array(rows)).T, 2**10)
    assert digest.holds(np.where(X == 0, -X, X)).all()
    assert digest.holds(np.random.default_rng(0).normal(size=(200, 2))).mean() < 0.05
