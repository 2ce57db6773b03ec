"""Choosing the cutoff from held-out probabilities."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import require_one_cutoff
from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import Predictions, Training, effective_size

from ..classes._methods import probability_of
from ._overall import weight_above

DEFAULT = 0.5

# Another cutoff replaces the one that costs least in theory if it saves this many standard errors.
_STANDARD_ERRORS = 2.0
_FEW_ALARMS = 10
# A row's own label hardly moves its probability if the table has the row this many times.
_MANY_COPIES = 20
# A stored model rounds its probabilities by less than this share, which must not lift a tie.
_ROUNDING = 1e-5


def check_options(cutoff: Any, miss_cost: Any, false_alarm_rate: Any) -> dict[str, float]:
    """The rule to choose the cutoff by: one option and its value, or none."""
    rule = {}
    for name, value, most, wanted in (
        ("miss_cost", miss_cost, math.inf, "the cost of a miss, in false alarms: above 0"),
        ("false_alarm_rate", false_alarm_rate, 1, "a rate above 0 and below 1"),
    ):
        if value is None:
            continue
        if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) < most):
            raise InvalidInputError(f"{name}={value!r} is not {wanted}.", "invalid_option")
        rule[name] = float(value)
    require_one_cutoff([*rule] if cutoff == DEFAULT else ["cutoff", *rule])
    return rule


def to_compare(
    training: Training, held_out: Predictions | None, score: Callable[[Floats], Floats]
) -> Floats:
    """The ``uniform`` held-out rows' probabilities, as a cutoff will meet them.

    The folds scatter the copies of a common row, but the final model puts them all on one side of
    any cutoff. So those take its ``score``.
    """
    if held_out is None:
        return np.empty(0)
    X = np.ascontiguousarray(training.X[held_out.rows[held_out.uniform]])
    whole_rows = X.view(f"V{X.itemsize * X.shape[1]}")[:, 0]
    _, first, codes, counts = np.unique(
        whole_rows, return_index=True, return_inverse=True, return_counts=True
    )
    probability, final = probability_of(held_out.routed[held_out.uniform]), np.zeros(len(first))
    if (is_common := counts >= _MANY_COPIES).any():
        final[is_common] = probability_of(score(X[first[is_common]]))
    return np.where(is_common[codes], final[codes], probability)


def choose(
    training: Training, held_out: Predictions | None, probability: Floats, rule: dict[str, float]
) -> tuple[float | None, list[str]]:
    """The cutoff that any rule gives for the probabilities ``to_compare``, and warnings."""
    if not rule:
        return None, []
    [(name, value)] = rule.items()
    rows = held_out.rows[held_out.uniform] if held_out else np.arange(0)
    y, weights = training.y[rows], training.sample.weights[rows]
    if y.all():
        raise InvalidInputError(
            f"{name} needs held-out rows of the negative class, and the fit has none; "
            "add rows or groups, or set cutoff.",
            "too_few_rows",
        )
    if name == "miss_cost":
        return least_cost(y, probability, weights, value), []
    cutoff = at_false_alarm_rate(probability[~y], weights[~y], value)
    if (n := effective_size(weights[~y])) * value < _FEW_ALARMS:
        return cutoff, [
            f"The cutoff for {name}={value:g} is rough: the held-out negative rows count for "
            f"{n:,.0f}, and it takes about {_FEW_ALARMS / value:,.0f}."
        ]
    if (found := np.average(probability[~y] > cutoff, weights=weights[~y])) < value / 2:
        return cutoff, [
            f"The cutoff for {name}={value:g} gives a rate of only {found:.2g}: so many rows have "
            "the same probability that the next cutoff would pass the rate."
        ]
    return cutoff, []


def least_cost(y: Flags, probability: Floats, weights: Floats, miss_cost: float) -> float:
    """1 / (1 + cost), which is best for true probabilities, unless the rows show a better one."""
    usual, distinct = 1 / (1 + miss_cost), np.unique(probability)
    cutoffs = np.append(usual, (np.append(0, distinct) + np.append(distinct, 1)) / 2)
    saved = weights * (y - usual)  # by raising an alarm, in units of a miss and a false alarm
    # A rare miss leaves no trace in a few rows, so the variance is that at the usual cutoff.
    noise = weights**2 * np.maximum((y - usual) ** 2, usual * (1 - usual))
    total, variance = (weight_above(cutoffs, probability, part) for part in (saved, noise))
    merit = total - _STANDARD_ERRORS * np.sqrt(abs(variance - variance[0]))
    return float(cutoffs[merit.argmax()])


def at_false_alarm_rate(probability: Floats, weights: Floats, rate: float) -> float:
    """The least cutoff that a new negative row, like these, passes at no more than the rate."""
    distinct = np.unique(probability)
    above = weight_above(distinct, probability, weights) / weights.mean()
    allowed = distinct[above + 1 <= rate * (len(weights) + 1)]  # the new row counts too
    return min(1.0, float(allowed.min(initial=distinct[-1])) * (1 + _ROUNDING))
