import json

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.svm import SVC

from tailwise.contract.errors import InvalidInputError
from tailwise.losses import MarginClassifier, margin_path
from tests.losses.cases import (
    ALL_LOSSES,
    degrees_between,
    latent_data,
    least_inverse_margins,
    separable_data,
)
from tests.shared_data import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("n", "d"), [(200, 2), (100, 8), (20, 300)])
def test_the_l2_hyperplane_is_the_hard_margin_svm(n, d):
    X, y = separable_data(1, n, d)
    X += 3
    widest = margin_path(X, y, lambdas=1).max_margin
    svm = SVC(kernel="linear", C=1e8, tol=1e-9).fit(X, y)
    norm = np.linalg.norm(svm.coef_)
    np.testing.assert_allclose(widest.direction, svm.coef_[0] / norm, atol=1e-4)
    assert widest.intercept == pytest.approx(svm.intercept_[0] / norm, abs=1e-3)
    assert widest.margin == pytest.approx(1 / norm, rel=1e-4)
    assert widest.support_vectors.tolist() == sorted(svm.support_)
    duals = np.abs(svm.dual_coef_[0])
    np.testing.assert_allclose(widest.alpha[svm.support_], duals / duals.sum(), atol=1e-3)


@pytest.mark.parametrize(("n", "d"), [(500, 4), (20, 100)])
def test_the_l1_margin_is_the_value_of_the_dual_game(n, d):
    X, y = separable_data(2, n, d)
    # The least, over mixtures α of the rows, of ‖Σ αᵢyᵢxᵢ‖∞.
    signed = (X * y[:, None]).T
    game = linprog(
        np.append(np.zeros(n), 1),
        A_ub=np.column_stack([np.vstack([signed, -signed]), -np.ones(2 * d)]),
        b_ub=np.zeros(2 * d),
        A_eq=[np.append(np.ones(n), 0)],
        b_eq=[1],
    )
    result = margin_path(X, y, p=1, intercept=False, lambdas=1e-100)
    assert result.max_margin.margin == pytest.approx(game.fun)
    assert np.abs(result.max_margin.direction).sum() == pytest.approx(1)
    assert result.path[0].margin == pytest.approx(game.fun, rel=0.02)


@pytest.mark.parametrize("loss", ["exponential", "logistic", "probit", "hinge"])
@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("intercept", [False, True])
def test_light_tails_approach_the_widest_margin(loss, p, intercept):
    X, y = separable_data(3, d=3)
    result = margin_path(X, y, loss=loss, p=p, intercept=intercept, lambdas=[1e-2, 1e-16, 1e-100])
    first, middle, last = result.path
    assert first.margin < middle.margin <= last.margin <= result.max_margin.margin * (1 + 1e-9)
    assert last.margin > 0.99 * result.max_margin.margin
    assert last.angle < min(0.2, first.angle / 5)
    assert result.warnings == []


@pytest.mark.parametrize(("loss", "df"), [("cauchy", None), ("student_t", 2), ("student_t", 5)])
@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_fat_tails_settle_on_the_minimiser_of_inverse_margins(loss, df, p, seed):
    X, y = separable_data(seed)
    result = margin_path(X, y, loss=loss, df=df, p=p, intercept=False, lambdas=[1e-50, 1e-100])
    oracle = least_inverse_margins(X, y, df or 1, p)
    for point in result.path:
        assert degrees_between(point.direction, oracle) < 1e-4
        assert point.angle == pytest.approx(
            degrees_between(oracle, result.max_margin.direction), abs=1e-4
        )
        assert point.margin < result.max_margin.margin
    assert "fat-tailed" in result.verdict


@pytest.mark.parametrize(("loss", "df"), ALL_LOSSES)
def test_proposition_1_rebuilds_the_direction_from_the_weights(loss, df):
    X, y = separable_data(4, n=60, d=3)
    result = margin_path(X, y, loss=loss, df=df, lambdas=[0.1, 1e-6, 1e-100])
    for point in (*result.path, result.max_margin):
        assert point.alpha.min() >= 0
        assert point.alpha.sum() == pytest.approx(1)
        rebuilt = (point.alpha * y) @ X
        np.testing.assert_allclose(rebuilt / np.linalg.norm(rebuilt), point.direction, atol=1e-4)


def test_proposition_2_only_a_light_tail_forgets_the_other_rows():
    X, y = separable_data(4, n=30)
    shares = {}
    for loss in ("probit", "cauchy"):
        result = margin_path(X, y, loss=loss, lambdas=1e-100)
        shares[loss] = result.path[0].alpha[result.max_margin.support_vectors].sum()
    assert shares["probit"] > 0.99
    assert shares["cauchy"] < 0.6


@pytest.mark.parametrize(("loss", "df"), ALL_LOSSES)
def test_a_point_of_the_path_is_the_classifiers_fit(loss, df):
    X, y = separable_data(5, d=3)
    point = margin_path(X, y, loss=loss, df=df, lambdas=0.01).path[0]
    beta = MarginClassifier(loss, df=df, alpha=0.01).fit(X, y).coef_[0]
    np.testing.assert_allclose(point.direction, beta / np.linalg.norm(beta), atol=1e-5)


@pytest.mark.parametrize("intercept", [False, True])
def test_overlapping_classes_get_a_plain_answer(intercept):
    result = margin_path(*latent_data(300, 3, df=1), intercept=intercept).to_dict()
    assert (result["separable"], result["max_margin"], result["path"]) == (False, None, [])
    assert "No hyperplane" in result["verdict"]


def test_an_intercept_can_make_rows_separable():
    X, y = [[1], [2], [6]], ["a", "a", "b"]
    assert "through the origin" in margin_path(X, y, intercept=False).verdict
    widest = margin_path(X, y).max_margin
    assert (widest.margin, widest.intercept) == pytest.approx((2, -4))


@pytest.mark.parametrize(("loss", "df"), ALL_LOSSES)
def test_tied_l1_directions_reach_the_one_widest_margin(loss, df):
    X = [[1, 1], [2, 2], [-1, -1], [-2, -2]]
    result = margin_path(X, [1, 1, 0, 0], loss=loss, df=df, p=1, lambdas=[100, 1e-100]).to_dict()
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    assert [point["margin"] for point in result["path"]] == [None, pytest.approx(1)]


@pytest.mark.parametrize(("scale", "shift"), [(1e30, 0), (1e-30, 0), (1, 1e8)])
def test_units_and_idle_columns_do_not_matter(scale, shift):
    X, y = separable_data(6)
    plain = margin_path(X, y, loss="cauchy")
    moved = margin_path(np.column_stack([X * scale + shift, np.full(200, 7)]), y, loss="cauchy")
    assert moved.max_margin.margin / scale == pytest.approx(plain.max_margin.margin)
    np.testing.assert_allclose(moved.path[-1].direction, [*plain.path[-1].direction, 0], atol=1e-6)


def test_rounding_does_not_separate_a_wide_table():
    X = np.random.default_rng(0).normal(size=(10, 200))
    X[2] = (X[0] + X[1]) / 2
    assert not margin_path(X, [0, 0, *[1] * 8]).separable


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("shape", [(1, 6), (12, 1)])
def test_wildly_uneven_sizes_give_a_true_answer_or_an_error(p, shape):
    outcomes = set()
    for seed in range(12):
        X, y = separable_data(seed, n=12, d=6)
        X *= 10 ** np.random.default_rng(seed).uniform(-25 * seed, 25 * seed, shape)
        try:
            result = margin_path(X, y, p=p, lambdas=1e-50, intercept=False)
        except InvalidInputError as error:
            outcomes.add(error.code)
            continue
        if result.separable:
            outcomes.add("separated")
            assert (y * (X @ result.max_margin.direction)).min() > 0
    assert "separated" in outcomes
    assert outcomes <= {"separated", "ill_conditioned", "invalid_lambdas"}


@needs_data
def test_heavy_tailed_ratios_that_overlap_get_that_verdict():
    table = np.loadtxt(DATA / "polish_bankruptcy.csv.gz", delimiter=",", skiprows=1)[::2]
    assert margin_path(table[:, :-1], table[:, -1]).verdict.startswith("No hyperplane")


def test_a_hairline_gap_is_not_called_an_overlap():
    X = [[-3], [-2], [-1], [-1e-12], [1e-12], [1], [2], [3]]
    widest = margin_path(X, [0] * 4 + [1] * 4, intercept=False, lambdas=1e-50).max_margin
    assert widest.margin * 1e12 == pytest.approx(1)


def test_a_long_table_lists_only_the_nearest_rows():
    result = margin_path(*separable_data(0, n=3000), lambdas=1e-8)
    assert len(result.alpha_rows) == len(result.path[0].alpha) == 1000
    assert set(result.max_margin.support_vectors) <= set(result.alpha_rows)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"p": 3}, "invalid_p"),
        *(({"lambdas": bad}, "invalid_lambdas") for bad in ([], [0], [-1], [1e308], [1e-320])),
        ({"loss": "student_t", "df": 1e308}, "invalid_df"),
        ({"X": [[0], [np.nan]]}, "invalid_x"),
        ({"X": [[0], [1, 2]]}, "invalid_x"),
        ({"y": [1, 1]}, "not_two_classes"),
        ({"y": [0, 1, 1]}, "invalid_labels"),
        ({"y": [0, None]}, "invalid_labels"),
    ],
)
def test_faults_are_named(arguments, code):
    with pytest.raises(InvalidInputError) as caught:
        margin_path(**{"X": [[0], [1]], "y": [0, 1]} | arguments)
    assert caught.value.code == code
