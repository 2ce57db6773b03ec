"""The exceptions of forecast quantiles, with Kupiec's and Christoffersen's tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc, xlogy

from tailwise.contract.json_numbers import json_number
from tailwise.contract.messages import Finding, figure, finding
from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.forecasts import SeriesRows
from tailwise.fitting import Sample

from .._task import Backtested
from ._distributions import Distributions
from ._overall import Outcomes, complement

_LEVEL, _FEWEST_EXPECTED = 0.05, 3


def backtest(
    rows: SeriesRows, predicted: Distributions, naive: Distributions, quantiles: Sequence[float]
) -> Backtested:
    """The exceptions are those of each quantile and its mirror, with findings on the outermost."""
    upper = sorted({float(f"{max(q, 1 - q):.12g}") for q in quantiles} - {0.5})
    lower = [*map(complement, upper[::-1])]
    tested = _without_overlap(rows)
    found = [_beyond(rows, predicted, level, *tested) for level in (*lower, *upper)]
    ends = found[-1:] if rows.is_amount else [*found[-1:], *found[:1]]
    outcomes = Outcomes(rows.outcome, Sample.of(len(predicted)), quantiles, rows.units)
    return Backtested(
        outcomes.losses(predicted), outcomes.losses(naive), found, [*map(_about, ends)]
    )


def _without_overlap(rows: SeriesRows) -> tuple[Integers, Integers]:
    """Each series' first row in each block of `horizon` times, in order; and their blocks."""
    blocks = np.unique(rows.time, return_inverse=True)[1] // rows.horizon
    order = rows.position.argsort()
    is_first = np.diff(blocks[order], prepend=-1) | np.diff(rows.series[order], prepend=-1)
    return order[is_first != 0], blocks[order[is_first != 0]]


def _beyond(
    rows: SeriesRows, predicted: Distributions, level: float, tested: Integers, blocks: Integers
) -> dict[str, Any]:
    values, y = predicted.quantiles([level]), rows.outcome
    if level > 0.5:
        is_beyond, chance = y > values[:, 0], predicted.exceedance(values)[:, 0]
    else:
        just_under = values - 1e-9 * (rows.spread[:, None] + abs(values))
        is_beyond, chance = y < values[:, 0], 1 - predicted.exceedance(just_under)[:, 0]
    shortfalls = y[is_beyond], predicted.take(is_beyond).shortfalls([level])[:, 0]
    units = 1 if rows.units is None else rows.units[is_beyond]
    realised, foreseen = (float(np.mean(x / units)) if len(x) else np.nan for x in shortfalls)
    follows = np.diff(rows.position[tested]) < 2 * rows.horizon
    return {
        "quantile": level,
        "side": "above" if level > 0.5 else "below",
        "observed": int(is_beyond.sum()),
        "expected": round(float(chance.sum()), 2),
        "kupiec_p_value": kupiec(is_beyond[tested], chance[tested], blocks),
        "christoffersen_p_value": christoffersen(is_beyond[tested], follows),
        "shortfall": json_number(realised),
        "predicted_shortfall": json_number(foreseen),
    }


def kupiec(events: Flags, chances: Floats, clusters: Integers) -> float | None:
    """The p-value of the likelihood ratio for the events' rate.

    Several series may have their exceptions together. So the ratio is divided by the design effect
    of the ``clusters``, as Rao and Scott propose.
    """
    if not 1e-9 < (chance := chances.mean()) < 1:
        return None
    counts, errors = np.bincount(events, minlength=2), events - events.mean()
    ratio = 2 * (_log_likelihood(counts) - xlogy(counts, [1 - chance, chance]).sum())
    effect = np.sum(np.bincount(clusters, errors) ** 2) / (errors @ errors or 1)
    return float(chdtrc(1, max(ratio, 0) / max(effect, 1)))


def christoffersen(events: Flags, follows: Flags) -> float | None:
    """The p-value for independence, against a Markov chain over the rows that follow another."""
    counts = np.bincount((2 * events[:-1] + events[1:])[follows], minlength=4).reshape(2, 2)
    if not counts.sum(axis=1).all():
        return None
    ratio = 2 * (sum(map(_log_likelihood, counts)) - _log_likelihood(counts.sum(axis=0)))
    return float(chdtrc(1, max(ratio, 0)))


def _log_likelihood(counts: Integers) -> float:
    return float(xlogy(counts, counts / counts.sum()).sum())


def _about(found: dict[str, Any]) -> Finding:
    rate, runs = found["kupiec_p_value"], found["christoffersen_p_value"]
    text = (
        f"The backtest has {found['observed']:,} outcomes {found['side']} the {found['quantile']} "
        f"quantile, where {figure(found['expected'])} were expected"
    )
    if rate is not None and rate < _LEVEL:
        how = "many" if found["observed"] > found["expected"] else "few"
        return finding("backtest", "fails", f"{text}; that is too {how}, by Kupiec's test.")
    if found["expected"] < _FEWEST_EXPECTED:
        return finding("backtest", "unclear", f"{text}; there are too few rows to test it.")
    if runs is not None and runs < _LEVEL:
        return finding(
            "backtest", "clustered", f"{text}; they come in runs, by Christoffersen's test."
        )
    return finding("backtest", "holds", f"{text}; it passes Kupiec's and Christoffersen's tests.")
