"""Choosing the cutoff from held-out probabilities."""

import math
from numbers import Real
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import require_one_cutoff
from tailwise.core.arrays import Flags, Floats
from tailwise.extremes import Predictions, Training

from ._methods import probability_of
from ._overall import weight_above

DEFAULT = 0.5

# Another cutoff replaces the one that costs least in theory if it saves this many standard errors.
_STANDARD_ERRORS = 2.0
_FEW_ALARMS = 10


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


def choose(
    training: Training, held_out: Predictions | None, rule: dict[str, float]
) -> tuple[float | None, list[str]]:
    """The cutoff that any rule gives, and warnings."""
    if not rule:
        return None, []
    [(name, value)] = rule.items()
    rows = held_out.rows[held_out.uniform] if held_out else np.arange(0)
    y, weights = training.y[rows], training.sample.weights[rows]
    if held_out is None or y.all():
        raise InvalidInputError(
            f"{name} needs held-out rows of the negative class, and the fit has none; "
            "add rows or groups, or set cutoff.",
            "too_few_rows",
        )
    probability = probability_of(held_out.routed[held_out.uniform])
    if name == "miss_cost":
        return least_cost(y, probability, weights, value), []
    cutoff, n = at_false_alarm_rate(probability[~y], weights[~y], value), np.count_nonzero(~y)
    rough = (
        f"The cutoff for {name}={value:g} is rough: it rests on {n:,} held-out negative rows, and "
        f"it takes about {_FEW_ALARMS / value:,.0f}."
    )
    return cutoff, [rough] if n * value < _FEW_ALARMS else []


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
    return float(allowed.min(initial=distinct[-1]))
