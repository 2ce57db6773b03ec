import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from tailwise import RankTransformer, simulate_logistic

N = 5000
rng = np.random.default_rng(0)
COLUMNS = {
    "Pareto": 1 + rng.pareto(2, N),
    "shifted": 1e6 + rng.pareto(1, N),
    "negative": -rng.exponential(size=N),
    "normal": rng.normal(size=N),
    "bounded": rng.random(N),
    "counts": rng.poisson(3, N).astype(float),
    "capped": np.minimum(rng.pareto(1, N), 20),
    "mostly zero": rng.pareto(1, N) * (rng.random(N) < 0.02),
    "three values": rng.integers(0, 3, N).astype(float),
    "three rows": np.array([1.0, 2, 4]),
    "tiny": 1e-200 * rng.pareto(1, N),
    "vast": np.r_[-1.7e308, rng.normal(size=N), 1e200],
}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def pareto(*columns, **options):
    return RankTransformer("pareto", **options).fit(np.column_stack(columns))


def ranks(model, values):
    return model.transform(np.c_[values]).ravel()


@pytest.mark.parametrize("name", COLUMNS)
def test_ranks_rise_without_a_leap_past_the_maximum(name):
    column = COLUMNS[name]
    model, top = pareto(column), column.max()
    gap = top - np.median(column[column < top])
    past = top + gap * np.array([0, 1e-9, 0.01, 0.1, 1])
    everywhere = ranks(model, np.sort(np.r_[column, past, 1.7e308]))
    assert (np.diff(everywhere) >= 0).all()
    assert 1 <= everywhere[0] < everywhere[-1] <= 1e100

    beyond = ranks(model, past)
    assert beyond[1] == pytest.approx(beyond[0], rel=1e-5)
    assert (np.diff(beyond[1:]) > 0).all()


@pytest.mark.parametrize("name", ["Pareto", "shifted", "negative", "normal", "bounded", "counts"])
def test_one_value_in_a_hundred_has_a_rank_above_a_hundred(name):
    column = COLUMNS[name]
    assert np.mean(ranks(pareto(column), column) > 100) == pytest.approx(0.01, abs=0.005)


@pytest.mark.parametrize("name", COLUMNS)
def test_the_lower_tail_mirrors_the_upper(name):
    column = COLUMNS[name]
    new = np.r_[column, column.max() * 3, np.nan]
    assert_allclose(ranks(pareto(-column, tails="lower"), -new), ranks(pareto(column), new))


def test_the_body_keeps_its_empirical_ranks():
    column = COLUMNS["Pareto"]
    body = column[column <= np.quantile(column, 0.89)]
    assert_array_equal(
        ranks(pareto(column), body), ranks(RankTransformer().fit(np.c_[column]), body)
    )


def test_an_amount_gets_hills_estimate():
    top = np.sort(COLUMNS["Pareto"])[-501:]
    hill = 1 / np.log(top[1:] / top[0]).mean()
    assert pareto(COLUMNS["Pareto"]).tail_index_ == pytest.approx([hill])


@pytest.mark.parametrize("shift", [-1e4, -1, 1e4])
def test_a_shifted_column_gets_scipys_generalised_pareto_fit(shift):
    top = np.sort(COLUMNS["Pareto"])[-501:]
    shape, _, scale = stats.genpareto.fit(top[1:] - top[0], floc=0)
    model = pareto(COLUMNS["Pareto"] + shift - 1.5)
    assert model.tail_index_ == pytest.approx([1 / shape], rel=0.02)
    expected = 10 / stats.genpareto.sf(100 - top[0], shape, scale=scale)
    assert ranks(model, [100 + shift - 1.5]) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("seed", range(10))
def test_like_columns_share_an_index_and_unlike_ones_do_not(seed):
    X, _ = simulate_logistic(N, 6, seed=seed)
    powers = np.array([1, 1, 1, 0.5, 0.5, 2])
    index = pareto(*(X**powers * [1, 1e3, 1e-3, 1, 7, 1]).T).tail_index_
    assert index[0] == index[1] == index[2]
    assert index[3] == index[4]
    assert_allclose(index, 1 / powers, rtol=0.2)


def test_whole_numbers_keep_their_index():
    X, _ = simulate_logistic(N)
    index = pareto(X[:, 0], X[:, 1].round(), (3 * X[:, 2]).round()).tail_index_
    assert index[0] == index[1] == index[2] == pytest.approx(1, abs=0.1)


def test_a_ray_keeps_its_angle_far_past_the_training_range():
    X, _ = simulate_logistic(N)
    V = pareto(*X.T).transform(np.outer([1e2, 1e6, 1e50], [1, 2, 3, 4]))
    assert_allclose(V / V.sum(axis=1, keepdims=True), [[0.1, 0.2, 0.3, 0.4]] * 3, atol=0.02)


def test_each_side_has_its_own_law():
    column = np.r_[COLUMNS["Pareto"], -(COLUMNS["Pareto"] ** 2)]
    far = ranks(pareto(column, tails="both"), [1e4, 1e5, -1e8, -1e10])
    assert_allclose(np.log10(far[1::2] / far[::2]), 2, rtol=0.3)


def test_columns_with_nothing_to_fit():
    model = pareto([1, 1, 1], [np.nan] * 3, [1, 2, 3], tails=["upper", "both", "none"])
    assert np.isnan(model.tail_index_).tolist() == [False, True, True]
    assert np.isfinite(model.transform([[5, 5, 5]])).all()
