"""The ratio ℓ(at)/ℓ(t), which tells a margin-maximising loss from a fat-tailed one."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Finding, finding, verdict_fields

from ._custom import Function, as_function, evaluate
from ._loss import Loss
from ._tabulated import LossTail, TabulatedLoss
from ._values import Floats, Result, number, number_list

MAX_POINTS = 100_000


@dataclass(frozen=True, eq=False)
class LossRatio(Result):
    """The curve ℓ(at)/ℓ(t) and what its limit says.

    Attributes
    ----------
    loss, df, a
        What was asked. ``loss`` is "custom" for a function and "tabulated" for a table.
    t, ratio, log_ratio : ndarray of shape (m,)
        The curve. It is NaN where it is 0/0, or where at lies outside a table.
    limit, tail_index
        a^−ξ and ξ for a fat tail, else None.
    margin_maximising
        Whether the loss meets the condition of Theorem 1; None if its values do not settle it.
    vanishes_at
        The margin T at which the loss reaches zero, if it does.
    estimated
        Whether the tail was judged from values, and not known in closed form.
    verdict, findings
        The same in one sentence, and as data.
    """

    loss: str
    df: float | None
    a: float
    t: Floats
    ratio: Floats
    log_ratio: Floats
    limit: float | None
    tail_index: float | None
    margin_maximising: bool | None
    vanishes_at: float | None
    estimated: bool
    verdict: str
    findings: list[Finding]


@np.errstate(all="ignore")
def loss_ratio(
    loss: str | Function | None = None,
    *,
    a: float = 0.5,
    t: ArrayLike | None = None,
    df: float | None = None,
    values: ArrayLike | None = None,
) -> LossRatio:
    """Trace ℓ(at)/ℓ(t), and say whether the loss maximises the margin or is fat-tailed.

    For a < 1 the ratio of a light-tailed loss grows without bound, and the loss maximises the
    margin (Theorem 1 of Buet-Golfouse, 2021). That of a fat-tailed loss tends to a^−ξ, where ξ
    is its tail index (Section 3).

    Parameters
    ----------
    loss
        A name, a `Loss`, or your own function, which is called with one margin at a time.
        With neither this nor ``values``, the logistic loss.
    a
        The positive factor that scales the margin.
    t
        Margins at which to trace the ratio. By default a grid from 0.1 to 10⁴, or one
        that closes in on the point where the loss reaches zero.
    df
        Degrees of freedom, for ``student_t``.
    values
        In place of ``loss``: your own loss at each ``t``, in any order. Only the positive
        margins of a table are used.

    Returns
    -------
    LossRatio

    Examples
    --------
    >>> loss_ratio("student_t", df=2).limit
    4.0
    """
    a = number(a, "a")
    margins = None if t is None else number_list(t, "t", at_most=MAX_POINTS)
    if values is not None:
        if margins is None or loss is not None or df is not None:
            raise InvalidInputError(
                "A tabulated loss is given as t and values together, with no loss name or df.",
                "invalid_values",
            )
        table = TabulatedLoss.checked(margins, values)
        return _trace("tabulated", None, table.log_value, table.tail(), a, margins)

    function = as_function("logistic" if loss is None else loss, df)
    if isinstance(function, Loss):
        return _trace(function.name, function.df, function.log_value, _tail(function), a, margins)
    tail = TabulatedLoss.sampled(function).tail()
    return _trace("custom", None, lambda t: np.log(evaluate(function, t)), tail, a, margins)


def _tail(loss: Loss) -> LossTail:
    if loss.tail_index is not None:
        return LossTail(False, "it falls like a power of the margin", tail_index=loss.tail_index)
    if math.isfinite(zero := loss.vanishes_at):
        return LossTail(True, f"it reaches zero at t = {zero:g}", vanishes_at=zero)
    return LossTail(True, "it falls faster than any power of the margin")


def _trace(
    name: str,
    df: float | None,
    log_value: Callable[[Floats], Floats],
    tail: LossTail,
    a: float,
    t: Floats | None,
) -> LossRatio:
    if t is None and tail.vanishes_at is not None:
        t = tail.vanishes_at * (1 - np.geomspace(0.9, 1e-6, 51))
    elif t is None:
        t = np.logspace(-1, 4, 51)
    log_ratio = log_value(a * t) - log_value(t)
    return LossRatio(
        loss=name,
        df=df,
        a=a,
        t=t,
        ratio=np.exp(log_ratio),
        log_ratio=log_ratio,
        limit=None if tail.tail_index is None else float(np.power(a, -tail.tail_index)),
        tail_index=tail.tail_index,
        margin_maximising=tail.margin_maximising,
        vanishes_at=tail.vanishes_at,
        estimated=name in ("custom", "tabulated"),
        **verdict_fields(_finding(name, tail)),
    )


def _finding(name: str, tail: LossTail) -> Finding:
    if tail.margin_maximising is None:
        outcome, claim = "unclear", "The values of this loss are inconclusive"
    elif tail.margin_maximising:
        outcome, claim = "light", f"The {name} loss is light-tailed and maximises the margin"
    else:
        index = f"with tail index {tail.tail_index:.3g}"
        outcome = "heavy"
        claim = f"The {name} loss is fat-tailed, {index}, and does not maximise the margin"
    return finding("loss_tail", outcome, f"{claim}: {tail.reason}.")
