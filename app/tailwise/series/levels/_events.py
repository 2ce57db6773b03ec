"""The choice of a threshold, and of what separates two events."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import counted
from tailwise.core.arrays import Floats, Integers

from ._likelihood import Fit
from ._record import FEWEST_EVENTS, Record, largest_of_each

MOST_MISFIT = 1.5  # a law that holds gives a larger Anderson-Darling statistic about once in 100
_COLLAPSED_SHAPE = 4  # near the bound at which the search for a shape stops
_ENOUGH_EVENTS = 30  # for a higher threshold to be chosen, or to widen an interval
# Each candidate threshold has 1/√2 as many values above it as the last.
_N_CHECKED, _N_LOWER, _N_WIDENING = 6, 2, 3


class Events(NamedTuple):
    """The ``fit`` to the values at these ``positions`` of a record.

    Intervals span those of the fits that are ``plausible``. The ``candidates`` are for diagnosis.
    """

    positions: Integers
    separation: int | None
    plausible: list[Fit]
    candidates: list[Fit]

    @property
    def fit(self) -> Fit:
        """The chosen one."""
        return self.plausible[0]


def fit_events(record: Record, threshold: float | None, separation: int | None) -> Events:
    """Fit the yearly maxima, or the peaks over a threshold. What is not stated is chosen."""
    values, n = record.values, len(record.values)
    if record.timeline.kind == "maxima":
        fit = _require_law(Fit(values, values.min(), None))
        return Events(np.arange(n), None, [fit], [])

    n_above = max(n / 20, n ** (2 / 3), min(n / 2, 50))
    ranks = np.arange(-_N_CHECKED, max(0, 2 * np.log2(n_above / FEWEST_EVENTS)) + 1)
    grid = _thresholds(values, n_above / np.sqrt(2) ** ranks)
    lower, usual = grid[_N_CHECKED - _N_LOWER], grid[_N_CHECKED]
    if separation is None:
        separation = _separation(record, usual)
    start = usual if threshold is None else threshold
    positions = {u: _peaks(record, u, separation) for u in sorted({start, *grid})}
    fits = {
        u: Fit(values[at], u, record.years)
        for u, at in positions.items()
        if len(at) >= FEWEST_EVENTS and len(np.unique(values[at])) > 2
    }
    if start not in fits:
        raise _too_few(values, start, len(positions[start]), separation)
    plausible = _plausible(fits, lower, usual) if threshold is None else [fits[start]]
    fit, shown = _require_law(plausible[0]), grid[_N_CHECKED - _N_LOWER :: 2]
    candidates = [each for u, each in fits.items() if u in (*shown, fit.start)]
    return Events(positions[fit.start], separation, plausible, candidates)


def _plausible(fits: dict[float, Fit], lower: float, usual: float) -> list[Fit]:
    """The fit at the best threshold, and those at the next few.

    The test of fit has little power, so a threshold is lowered only if the law holds far below it.
    """
    higher = [fit for u, fit in fits.items() if u > usual and len(fit.peaks) >= _ENOUGH_EVENTS]
    upwards = [fits[usual], *higher]
    best = next((k for k, fit in enumerate(upwards) if fit.misfit <= MOST_MISFIT), None)
    if best is None:
        best = int(np.argmin([fit.misfit for fit in upwards]))
    downwards = [fit for u, fit in fits.items() if u <= usual][::-1]
    holds_below = not best and all(
        len(fit.peaks) > len(last.peaks) and fit.misfit < MOST_MISFIT
        for last, fit in pairwise(downwards)
    )
    below = [fit for u, fit in fits.items() if holds_below and lower <= u < usual]
    return below + upwards[best : best + 1 + _N_WIDENING]


def _thresholds(values: Floats, counts: Floats) -> list[float]:
    """Levels with about so many values above. Each lies midway between two that occur.

    A rounded value stands for all that round to it, so its excess is then right on average.
    """
    distinct, tally = np.unique(values, return_counts=True)
    n_above = len(values) - tally.cumsum()[:-1]
    below = (np.searchsorted(-n_above, -counts, "right") - 1).clip(0)
    return [_between(*distinct[k : k + 2]) for k in below]


def _between(low: float, high: float) -> float:
    """The middle, in few digits, so that a user can state it again."""
    middle = low / 2 + high / 2
    short = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return min(
        next(x for x in short if abs(x - middle) <= high / 10 - low / 10),
        np.nextafter(high, low).item(),
    )


def _separation(record: Record, threshold: float) -> int:
    """The run length that leaves as many events as the extremal index implies.

    The index is Ferro and Segers' (2003) intervals estimator. Time is counted in expected
    exceedances for the month of the year, or else a wet season would pass for one long event.
    """
    timeline, is_above = record.timeline, record.values > threshold
    if timeline.kind == "events" or not record.in_time_order or is_above.sum() < FEWEST_EVENTS:
        return 0
    month, expected = timeline.months % 12, timeline.durations
    if record.years >= 3:
        expected = (
            expected * np.bincount(month, is_above)[month] / np.bincount(month, expected)[month]
        )
    waits = np.diff(expected.cumsum()[is_above])
    waits = waits.clip(0, 2 * np.sort(waits)[-5])  # or else one long lull would outweigh the rest
    index = 2 * waits.mean() ** 2 / np.mean(waits**2)
    intervals = np.sort(np.diff(timeline.steps[is_above]))[::-1]
    n_events = int(index * is_above.sum())
    return int(intervals[n_events]) if n_events < len(intervals) else 0


def _peaks(record: Record, threshold: float, separation: int) -> Integers:
    """The position of each event's largest value."""
    above = np.flatnonzero(record.values > threshold)
    if not (separation and len(above)):
        return above
    firsts = np.flatnonzero(np.diff(record.timeline.steps[above], prepend=-np.inf) > separation)
    return above[largest_of_each(record.values[above], firsts)]


def _require_law(fit: Fit) -> Fit:
    """Refuse a law that has collapsed onto the least peaks, as onto the zeros of dry years."""
    if fit.law.shape > _COLLAPSED_SHAPE:
        cure = "a more extreme `threshold`" if fit.years else "maxima=false, to fit the others"
        raise InvalidInputError(
            "No law fits these events, since many of the mildest are the same or nearly so, "
            f"beside the spread of the others; set {cure}.",
            "no_fit",
        )
    return fit


def _too_few(values: Floats, threshold: float, n_events: int, separation: int) -> InvalidInputError:
    above = values[values > threshold]
    found = f"{counted(len(above), 'value')} beyond the threshold"
    if len(above) < FEWEST_EVENTS:
        cure = "send a longer record, or set a less extreme `threshold`"
    elif n_events < FEWEST_EVENTS:
        found += f", which make {counted(n_events, 'event')} with separation={separation}"
        cure = "send a longer record, or set another `threshold` or a shorter `separation`"
    else:
        found += f", but {np.sum(above == above.max()):,} of them equal the most extreme"
        cure = "the column has no tail on this side, unless that value is a code to list in `na`"
    return InvalidInputError(
        f"A fit needs {FEWEST_EVENTS} events of varied size, and the record has {found}; {cure}.",
        "too_few_events",
    )
