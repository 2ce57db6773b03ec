"""Heavy-tailed data on which the theory holds exactly."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tailwise.contract.errors import InvalidInputError


def simulate_logistic(
    n: int,
    d: int = 4,
    *,
    dependence: Sequence[float] = (0.1, 0.5),
    seed: int | np.random.Generator | None = 0,
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Draw n shuffled rows, as many from each of some multivariate logistic distributions.

    A class with dependence δ has P(X ≤ x) = exp(−(Σ x_j^(−1/δ))^δ). Every column is unit Fréchet
    in every class, so only a row's direction tells them apart: the columns move together as
    δ → 0, and are independent at δ = 1.

    Parameters
    ----------
    n, d : int
        The numbers of rows and columns.
    dependence : sequence of float
        The δ of class 0, of class 1, and of any more.
    seed : int, Generator or None

    Returns
    -------
    X : ndarray of shape (n, d)
    y : ndarray of shape (n,)

    Examples
    --------
    >>> X, y = simulate_logistic(1000, d=3)
    >>> X.shape, int(y.sum())
    ((1000, 3), 500)
    """
    if n < 1 or d < 1:
        raise InvalidInputError(f"n={n} and d={d} must both be at least 1.", "invalid_option")
    if (
        np.ndim(dependence) != 1
        or len(dependence) < 2
        or not all(0 < delta <= 1 for delta in dependence)
    ):
        raise InvalidInputError(
            f"dependence={dependence!r} must be two or more numbers above 0 and at most 1.",
            "invalid_option",
        )
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % len(dependence)
    delta = np.asarray(dependence, np.float64)[y, None]

    # X_j = (S / E_j)^δ, with E_j unit exponential and S positive stable of index δ. S comes from
    # Kanter's representation, already raised to the power δ, since S itself overflows for small δ.
    u = np.pi * (1 - rng.random((n, 1)))
    stable_power = (
        np.sin(delta * u) ** delta
        * (np.sin((1 - delta) * u) / rng.exponential(size=(n, 1))) ** (1 - delta)
        / np.sin(u)
    )
    return stable_power / rng.exponential(size=(n, d)) ** delta, y
