"""A loss that the user gives as a function, and Proposition 8's check for any loss."""

import math
import reprlib
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError

from ._loss import Loss, get_loss
from ._values import Floats

Function = Callable[[float], ArrayLike]


@np.errstate(all="ignore")
def is_symmetric(loss: str | Function, *, df: float | None = None) -> bool:
    """Tell whether a loss is a multiple of −log F for a symmetric F (Proposition 8).

    That holds when 2^(−ℓ(t)/ℓ(0)) + 2^(−ℓ(−t)/ℓ(0)) = 1, which is checked to 1e-9 on a grid of
    t from 0.001 to 30.

    Parameters
    ----------
    loss : str, Loss, or function of one margin
    df : float, optional

    Returns
    -------
    bool
    """
    function = as_function(loss, df)
    t = np.geomspace(1e-3, 30, 60)
    at_zero = evaluate(function, np.zeros(1))
    total = sum(np.exp2(-evaluate(function, side) / at_zero) for side in (t, -t))
    return bool(np.all(np.abs(total - 1) < 1e-9))


def as_function(loss: str | Function, df: float | None) -> Function:
    """Return the `Loss` of a name, or the user's own function as it is."""
    if isinstance(loss, Loss) or not callable(loss):
        return get_loss(loss, df)
    if df is not None:
        raise InvalidInputError("A loss of your own takes no df; leave df out.", "invalid_df")
    return loss


def evaluate(function: Function, t: Floats) -> Floats:
    """Call a loss at each margin in turn; NaN where its arithmetic fails."""

    def at(margin: float) -> float:
        try:
            value = function(margin)
        except ArithmeticError:
            return math.nan
        try:
            return float(np.asarray(value).item())
        except (TypeError, ValueError) as error:
            raise InvalidInputError(
                f"A loss must return one number, but at t = {margin:g} it returned "
                f"{reprlib.repr(value)}.",
                "invalid_loss",
            ) from error

    return np.array([at(margin) for margin in t])
