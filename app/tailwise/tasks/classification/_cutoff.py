"""Choosing the cutoff from held-out probabilities."""

from collections.abc import Callable

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice
from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import Method, Predictions, Training, effective_size

from ._brier import probability_of
from ._figures import weight_above

# Another cutoff replaces the one that costs least in theory if it saves this many standard errors.
_STANDARD_ERRORS = 2.0
_FEW_ALARMS = 10
# A row's own label hardly moves its probability if the table has the row this many times.
_MANY_COPIES = 20
# A stored model rounds its probabilities by less than this share, which must not lift a tie.
_ROUNDING = 1e-5


def to_compare(
    training: Training, held_out: Predictions | None, score: Callable[[Floats], Floats]
) -> Floats:
    """The ``uniform`` held-out rows' probabilities, as a cutoff will meet them.

    The folds scatter the copies of a common row, but the final model puts them all on one side of
    any cutoff. So those take its ``score``.
    """
    if held_out is None:
        return np.empty(0)
    X = np.ascontiguousarray(training.X[rows := held_out.rows[held_out.uniform]])
    whole_rows = X.view(f"V{X.itemsize * X.shape[1]}")[:, 0]
    _, first, codes, counts = np.unique(
        whole_rows, return_index=True, return_inverse=True, return_counts=True
    )
    probability, final = probability_of(held_out.routed[held_out.uniform]), np.zeros(len(first))
    if (is_common := counts >= _MANY_COPIES).any():
        final[is_common] = probability_of(score(training.rows.given[rows[first[is_common]]]))
    return np.where(is_common[codes], final[codes], probability)


def choose(
    training: Training, held_out: Predictions | None, probability: Floats, method: Method
) -> tuple[float, list[Notice]]:
    """The stated cutoff, or the one that a cost or a rate gives for ``to_compare``'s values."""
    if (value := method.miss_cost or method.false_alarm_rate) is None:
        return method.cutoff, []
    name = "miss_cost" if method.miss_cost else "false_alarm_rate"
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
    n = effective_size(weights[~y])
    found = np.average(probability[~y] > cutoff, weights=weights[~y])
    if n * value < _FEW_ALARMS:
        problem = (
            f"is rough: the held-out negative rows count for {n:,.0f}, and it takes about "
            f"{_FEW_ALARMS / value:,.0f}"
        )
    elif found < value / 2:
        problem = (
            f"gives a rate of only {found:.2g}: so many rows have the same probability that the "
            "next cutoff would pass the rate"
        )
    else:
        return cutoff, []
    text = f"The cutoff for {name}={value:g} {problem}."
    return cutoff, [notice("rough_threshold", text, options=[name])]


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
