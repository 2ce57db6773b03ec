import math

import mpmath as mp
import numpy as np
import pytest

from tailwise.contract.errors import InvalidInputError
from tailwise.losses import LOSS_NAMES, get_loss, is_symmetric
from tests.losses.cases import ALL_LOSSES

SIZES = [1e-9, 0.3, 1.5, 7, 29.9, 30.1, 37, 41, 300, 700, 1e4, 1e6]
MARGINS = [0.0, *SIZES, *(-size for size in SIZES)]


def exact_tail_and_density(name, df, s):
    if name == "logistic":
        return 1 / (1 + mp.exp(s)), 1 / (2 + 2 * mp.cosh(s))
    if name == "probit":
        return mp.ncdf(-s), mp.npdf(s)
    nu = mp.mpf(df or 1)
    x = nu / (nu + s * s)
    density = x ** ((nu + 1) / 2) / mp.sqrt(nu) / mp.beta(nu / 2, 0.5)
    return mp.betainc(nu / 2, 0.5, 0, x, regularized=True) / 2, density


def exact(name, df, t):
    """ℓ(t) and ℓ′(t), straight from their definitions."""
    if name == "exponential":
        return mp.exp(-t), -mp.exp(-t)
    if name == "hinge":
        return max(1 - t, mp.mpf(0)), -mp.mpf(t < 1)
    tail, density = exact_tail_and_density(name, df, abs(t))
    return (-mp.log(tail), -density / tail) if t < 0 else (-mp.log1p(-tail), -density / (1 - tail))


@pytest.mark.parametrize(
    ("name", "df"), [*ALL_LOSSES, *(("student_t", df) for df in (0.01, 0.5, 2, 30, 1000))]
)
def test_value_log_and_derivative_match_high_precision(name, df):
    with mp.workdps(60):
        values, derivatives = zip(*(exact(name, df, mp.mpf(t)) for t in MARGINS), strict=True)
        expected = np.array([values, [mp.log(value) for value in values], derivatives], dtype=float)
    loss = get_loss(name, df)
    found = [loss.value(MARGINS), loss.log_value(MARGINS), loss.derivative(MARGINS)]
    np.testing.assert_allclose(found[::2], expected[::2], rtol=1e-11, atol=1e-305)
    np.testing.assert_allclose(found[1], expected[1], rtol=1e-11, atol=1e-15)


@pytest.mark.parametrize(("name", "df"), ALL_LOSSES)
def test_curvature_is_the_slope_of_the_derivative(name, df):
    loss, t, h = get_loss(name, df), np.linspace(-8, 8, 30), 1e-5
    slope = (loss.derivative(t + h) - loss.derivative(t - h)) / (2 * h)
    np.testing.assert_allclose(loss.expand(t).curvature, slope, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize(("name", "df"), ALL_LOSSES)
def test_one_margin_gives_what_an_array_does(name, df):
    loss = get_loss(name, df)
    np.testing.assert_allclose([loss(t) for t in MARGINS], loss(MARGINS), rtol=1e-14)


def test_student_t_tends_to_probit():
    t = np.linspace(-4, 4, 17)
    np.testing.assert_allclose(get_loss("student_t", 1e6)(t), get_loss("probit")(t), rtol=1e-4)


@pytest.mark.parametrize(("name", "df"), ALL_LOSSES)
def test_a_latent_distribution_exists_just_where_proposition_8_holds(name, df):
    loss, t = get_loss(name, df), np.linspace(-5, 5, 21)
    symmetric = name not in ("exponential", "hinge")
    assert is_symmetric(name, df=df) == (loss.latent is not None) == symmetric
    if symmetric:
        np.testing.assert_allclose(loss.latent(t), np.exp(-loss(t)), rtol=1e-12)


def test_symmetry_of_a_users_function():
    assert is_symmetric(lambda t: 7 * math.log1p(math.exp(-3 * t)))
    assert not is_symmetric(lambda t: math.log1p(math.exp(1 - t)))
    assert not is_symmetric(lambda t: math.exp(-100 * t))


@pytest.mark.parametrize("df", [None, 0, -1, 1e-300, 1e308, math.nan, "auto", True])
def test_student_t_refuses_a_bad_df(df):
    with pytest.raises(InvalidInputError, match="df"):
        get_loss("student_t", df)


def test_errors_name_the_cure():
    with pytest.raises(InvalidInputError, match=", ".join(LOSS_NAMES)):
        get_loss("huber")
    with pytest.raises(InvalidInputError, match="takes no df"):
        get_loss("cauchy", 2)
