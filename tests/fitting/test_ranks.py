import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from tailwise import InvalidInputError, RankTransformer


def ranks(train, new, **options):
    return RankTransformer(**options).fit(np.c_[train]).transform(np.c_[new]).ravel()


def test_ranks_by_hand():
    # n + 1 = 6; the two 20s share the ranks 2 and 3.
    new = [5, 10, 15, 20, 25, 40, 1e300]
    assert_allclose(ranks([10, 20, 20, 30, 40], new), 6 / (6 - np.r_[0, 1, 1, 2.5, 3, 5, 5]))


@pytest.mark.parametrize("seed", range(10))
def test_training_rows_get_their_average_rank(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((rng.integers(1, 300), 3)).round(seed % 3)
    expected = (len(X) + 1) / (len(X) + 1 - rankdata(X, axis=0))
    assert_allclose(RankTransformer().fit_transform(X), expected)


def test_ranks_ignore_the_scale_of_a_column():
    train, new = np.random.default_rng(0).normal(size=(2, 200))
    assert_array_equal(ranks(train, new), ranks(np.exp(100 * train), np.exp(100 * new)))


def test_values_that_float32_would_merge_keep_their_own_ranks():
    values = 1e9 + np.arange(4)
    assert_allclose(ranks(values, values), [5 / 4, 5 / 3, 5 / 2, 5])


@pytest.mark.parametrize("cap", [0.1, 0.7])  # float32 rounds one up and the other down
def test_a_tie_survives_float32(cap):
    train = np.minimum(np.linspace(0, 2 * cap, 101), cap)
    single = train.astype(np.float32)
    assert ranks(train, [np.float32(cap)]) == ranks(train, [cap]) == ranks(single, [cap]) < 5


def test_the_lower_tail_mirrors_the_upper():
    train, new = np.random.default_rng(0).normal(size=(2, 200)).round(2)
    assert_array_equal(ranks(train, new, tails="lower"), ranks(-train, -new))


def test_both_tails_take_half_the_larger_rank():
    train, new = np.random.default_rng(0).normal(size=(2, 200)).round(2)
    larger = np.maximum(ranks(train, new), ranks(-train, -new))
    assert_allclose(ranks(train, new, tails="both"), np.maximum(larger / 2, 1))


def test_missing_values_are_not_counted_and_rank_least():
    assert_allclose(ranks([1, np.nan, 2, 3], [np.nan, 3]), [1, 4])
    assert_allclose(ranks([np.nan, np.nan], [7]), [1])


@pytest.mark.parametrize("tails", ["upper", "lower", "both"])
def test_thinning_keeps_the_tail_exact(tails):
    n = 200_000
    train = np.random.default_rng(0).permutation(n) + 1.0
    depth = {"upper": n + 1 - train, "lower": train, "both": 2 * np.minimum(train, n + 1 - train)}
    exact = (n + 1) / depth[tails]
    model = RankTransformer(tails=tails).fit(np.c_[train])
    thinned = model.transform(np.c_[train]).ravel()
    assert len(model.margins_.knots) < n / 3
    assert_allclose(thinned, exact, rtol=5e-4)
    assert_array_equal(thinned[exact > 20], exact[exact > 20])


def test_columns_without_a_tail_and_capped_ones_are_named():
    x = np.arange(100.0)
    frame = pd.DataFrame({"id": x, "flag": x % 2, "same": 1.0, "paid": np.minimum(x, 80), "x": x})
    model = RankTransformer(tails={"id": "none"}).fit(frame)
    assert model.in_radius_.tolist() == [False, False, False, True, True]
    assert model.get_feature_names_out().tolist() == ["flag", "same", "paid", "x"]
    flat, capped = model.warnings_
    assert "flag, same" in flat
    assert "paid (20 rows at 80)" in capped


@pytest.mark.parametrize("tails", ["top", ["upper"], {"absent": "lower"}, {0: None}, 3])
def test_bad_tails_are_refused(tails):
    with pytest.raises(InvalidInputError, match="tails"):
        RankTransformer(tails=tails).fit(np.eye(3))
