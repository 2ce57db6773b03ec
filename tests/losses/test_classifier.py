import json

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from tailwise.contract.errors import InvalidInputError
from tailwise.losses import MarginClassifier, get_loss
from tests.losses.cases import (
    ALL_LOSSES,
    BEST_ERROR,
    glm,
    latent_data,
    outlier_data,
    separable_data,
    svm,
)
from tests.shared_data import DATA, needs_data

every_loss = pytest.mark.parametrize(("loss", "df"), ALL_LOSSES)
strict = pytest.mark.filterwarnings("error")


def parameters(model):
    return np.append(model.coef_, model.intercept_)


@parametrize_with_checks(
    [
        *(MarginClassifier(loss, df=df, alpha=1e-3) for loss, df in ALL_LOSSES),
        MarginClassifier(),
        MarginClassifier(penalty="l1", alpha=1e-3),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("loss", ["logistic", "probit", "cauchy"])
@pytest.mark.parametrize("n", [1000, 12_000])
def test_coefficients_agree_with_statsmodels(loss, n):
    X, y = latent_data(n, 4, df=3)
    weights = np.random.default_rng(0).integers(0, 4, n)
    for given in (None, weights):
        model = MarginClassifier(loss, alpha=0).fit(X, y, given)
        np.testing.assert_allclose(parameters(model), glm(X, y, loss, given), atol=1e-5)


@pytest.mark.parametrize(("n", "d", "alpha"), [(400, 4, 0.1), (400, 4, 1e-3), (30, 200, 0.1)])
def test_the_hinge_agrees_with_scikit_learns_svm(n, d, alpha):
    X, y = latent_data(n, d, df=3)
    model = MarginClassifier("hinge", alpha=alpha).fit(X, y)
    np.testing.assert_allclose(parameters(model), svm(X, y, alpha), atol=1e-4)


@pytest.mark.parametrize(("loss", "df"), [case for case in ALL_LOSSES if case[0] != "hinge"])
@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize(("n", "d"), [(300, 10), (30, 200)])
def test_the_fit_is_stationary_for_the_stated_objective(loss, df, penalty, n, d):
    X, y = latent_data(n, d, df=2, seed=1)
    X = X * np.geomspace(0.01, 10, d) + 5
    model = MarginClassifier(loss, df=df, penalty=penalty, alpha=0.02).fit(X, y)
    beta, signs = model.coef_[0], 2 * y - 1
    pull = -get_loss(loss, df).derivative(signs * model.decision_function(X)) * signs / n
    assert pull.sum() == pytest.approx(0, abs=1e-8)
    if penalty == "l2":
        np.testing.assert_allclose(pull @ X, 0.04 * beta, atol=1e-7)
    else:
        assert 0 < np.count_nonzero(beta) < d
        np.testing.assert_allclose((pull @ X)[beta != 0], 0.02 * np.sign(beta[beta != 0]), 1e-4)
        assert np.abs(pull @ X).max() <= 0.02001


@pytest.mark.parametrize("seed", range(10))
def test_cauchy_lets_go_of_far_mislabelled_rows(seed):
    X, y, error_of = outlier_data(seed)
    assert error_of(MarginClassifier("cauchy").fit(X, y)) < BEST_ERROR + 0.01
    assert error_of(MarginClassifier("logistic").fit(X, y)) > BEST_ERROR + 0.04


@pytest.mark.parametrize(
    ("n", "d", "distance", "df"), [(2000, 2, 100, 1), (2000, 30, 50, 1), (12_000, 5, 1000, 0.5)]
)
def test_a_fat_tail_does_so_at_other_sizes_and_distances(n, d, distance, df):
    X, y, error_of = outlier_data(0, n, d, distance)
    assert error_of(MarginClassifier("student_t", df=df).fit(X, y)) < BEST_ERROR + 0.01


@pytest.mark.parametrize(
    ("loss", "df", "cdf"),
    [
        ("exponential", None, lambda f: special.expit(2 * f)),
        ("logistic", None, special.expit),
        ("probit", None, stats.norm.cdf),
        ("cauchy", None, stats.cauchy.cdf),
        ("student_t", 2.5, stats.t(2.5).cdf),
    ],
)
def test_probabilities_come_from_the_latent_distribution(loss, df, cdf):
    X, y = latent_data(200, 3, df=3)
    model = MarginClassifier(loss, df=df).fit(X, y)
    f = model.decision_function(X * 3)
    np.testing.assert_allclose(model.predict_proba(X * 3), np.column_stack([cdf(-f), cdf(f)]))


@pytest.mark.parametrize("weight", [1, 1e-9])
def test_the_hinges_probabilities_are_calibrated(weight):
    X, y = latent_data(4000, 3, df=None)
    hinge = MarginClassifier("hinge").fit(X, y, np.full(len(y), weight))
    gap = hinge.predict_proba(X) - MarginClassifier().fit(X, y).predict_proba(X)
    assert np.abs(gap).mean() < 0.01


@pytest.mark.parametrize("df", [1, 3])
def test_auto_recovers_the_tail_index(df):
    model = MarginClassifier("student_t", df="auto").fit(*latent_data(5000, 2, df=df))
    estimate = model.df_estimate_
    low, high = estimate["interval"]
    assert df / 2 < low < df < high < df * 2
    assert low < model.df_ == estimate["df"] == model.link_.df < high
    assert estimate["preferred"] == "student_t"


def test_the_interval_and_the_gain_are_those_of_the_likelihood():
    X, y = latent_data(2000, 2, df=1)

    def likelihood(**loss):
        model = MarginClassifier(**loss).fit(X, y)
        return np.log(model.predict_proba(X)[np.arange(len(y)), y]).sum()

    estimate = MarginClassifier("student_t", df="auto").fit(X, y).df_estimate_
    best = likelihood(loss="student_t", df=estimate["df"])
    assert estimate["logistic_gain"] == pytest.approx(best - likelihood(), abs=0.05)
    for end in estimate["interval"]:
        drop = best - likelihood(loss="student_t", df=end)
        assert 2 * drop == pytest.approx(stats.chi2(1).ppf(0.95), abs=0.1)


def test_auto_claims_no_fat_tail_on_logistic_noise():
    model = MarginClassifier("student_t", df="auto").fit(*latent_data(600, 2, df=None))
    estimate = model.df_estimate_
    assert json.loads(json.dumps(estimate, allow_nan=False)) == estimate
    assert estimate["preferred"] == "logistic"


@pytest.mark.parametrize("data", [latent_data(100, 10, df=None), separable_data(0)])
def test_auto_admits_when_the_rows_cannot_tell(data):
    estimate = MarginClassifier("student_t", df="auto").fit(*data).df_estimate_
    assert (estimate["df"], estimate["interval"], estimate["preferred"]) == (4, [0, None], None)
    assert "do not settle" in estimate["verdict"]


@strict
@every_loss
def test_units_and_redundant_columns_change_no_score(loss, df):
    X, y = latent_data(200, 3, df=3)
    model = MarginClassifier(loss, df=df, alpha=0)
    expected = model.fit(X, y).decision_function(X)
    redundant = np.column_stack([X, X[:, 0] - X[:, 1], np.full(200, 7), np.zeros(200)])
    for rows in (X * [1e30, 1, 1e-30], X * 1e300, X + 1e6, redundant):
        np.testing.assert_allclose(model.fit(rows, y).decision_function(rows), expected, atol=1e-4)


@strict
@every_loss
def test_rows_of_zero_weight_are_as_good_as_absent(loss, df):
    X, y = latent_data(100, 3, df=3)
    model = MarginClassifier(loss, df=df)
    expected = parameters(model.fit(X[10:], y[10:]))
    X[:10] = 1e300
    np.testing.assert_allclose(parameters(model.fit(X, y, np.arange(100) >= 10)), expected)


@strict
@every_loss
@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_separable_tables_are_separated(loss, df, penalty):
    X, y = separable_data(0, n=100)
    huge_row = np.vstack([X[0] * 1e30, X[1:]])
    lone_positive = X[:, 0] == X[:, 0].max()
    tables = [(X, y), (huge_row, y), (X, lone_positive), ([[0], [1]], [0, 1])]
    for rows, labels in (*tables, latent_data(15, 500, df=1)):
        model = MarginClassifier(loss, df=df, penalty=penalty).fit(rows, labels)
        assert model.score(rows, labels) == 1


@strict
@every_loss
@pytest.mark.parametrize("alpha", [5e-324, 1e308])
def test_extreme_penalties_and_rows_give_probabilities(loss, df, alpha):
    model = MarginClassifier(loss, df=df, alpha=alpha).fit(*latent_data(100, 2, df=3))
    probabilities = model.predict_proba([[1e308, 1e308], [1e308, -1e308], [0, 0]])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_coefficient_beyond_floating_point_is_an_error():
    X, y = separable_data(0)
    with pytest.raises(InvalidInputError, match="standardise"):
        MarginClassifier("student_t", df=0.01, alpha=0).fit(X * 1e-299, y)


def test_with_no_signal_the_probability_is_the_base_rate():
    model = MarginClassifier("cauchy").fit(np.ones((10, 2)), [1] + [0] * 9)
    assert model.predict_proba([[5, 5]])[0] == pytest.approx([0.9, 0.1])


def test_separable_rows_with_no_penalty_warn():
    with pytest.warns(ConvergenceWarning, match="raise alpha"):
        MarginClassifier(alpha=0).fit(*separable_data(0))


@needs_data
@strict
@pytest.mark.parametrize("name", ["nsl_kdd", "software_defects_jm1"])
def test_raw_heavy_tailed_tables_converge(name):
    table = pd.read_csv(DATA / f"{name}.csv.gz").iloc[:4000]
    X, y = table.drop(columns="label"), table["label"]
    fat = MarginClassifier("student_t", df=3, penalty="l1").fit(X, y)
    assert fat.objective_ < MarginClassifier().fit(X, y).objective_ * 1.01


@pytest.mark.parametrize(
    ("options", "weights", "code"),
    [
        ({"loss": "huber"}, None, "unknown_loss"),
        ({"loss": "student_t"}, None, "invalid_df"),
        ({"df": "auto"}, None, "invalid_df"),
        ({"penalty": None}, None, "invalid_penalty"),
        ({"alpha": -1}, None, "invalid_alpha"),
        ({"alpha": np.inf}, None, "invalid_alpha"),
        ({}, [1, -1], "invalid_sample_weight"),
        ({}, [0, 0], "invalid_sample_weight"),
        ({}, [1], "invalid_sample_weight"),
        ({}, [1, 0], "not_two_classes"),
    ],
)
def test_faults_are_named(options, weights, code):
    with pytest.raises(InvalidInputError) as caught:
        MarginClassifier(**options).fit([[0], [1]], [0, 1], weights)
    assert caught.value.code == code
