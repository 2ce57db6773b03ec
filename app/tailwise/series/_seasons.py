"""Finding a series' periods in steps, and the cycles of the calendar that it follows."""

import numpy as np
from scipy.signal import correlate, find_peaks
from scipy.stats import rankdata

from tailwise.core.arrays import Floats, Integers
from tailwise.core.windows import values_at

from ._history import CYCLES
from ._signal import LONGEST_PERIOD

_MOST_STEPS = 200_000
_LEAST_CORRELATION, _STANDARD_ERRORS, _FEWEST_REPEATS = 0.1, 4.0, 3
_LEVEL = 0.01


def find_periods(values: Floats, positions: Integers) -> list[int]:
    """Up to two lags at which the changes' rank autocorrelation peaks. A trend does not move it.

    One is the first peak that is about the highest, such as a week. The other is any shorter peak
    that divides it, such as a day.
    """
    changes = values - values_at(values, positions, positions - 1)
    is_known = ~np.isnan(changes)
    steps = np.cumsum(np.minimum(np.diff(positions, prepend=0), LONGEST_PERIOD + 2))[is_known]
    ranks = _centred_ranks(changes[is_known])[steps < _MOST_STEPS]
    if not ranks.any():
        return []
    grid = np.bincount(steps[: len(ranks)], ranks)
    longest = min(LONGEST_PERIOD, len(ranks) // _FEWEST_REPEATS)
    found = correlate(grid, grid)[len(grid) - 1 :][: longest + 2] / (grid @ grid)
    least = max(_LEAST_CORRELATION, _STANDARD_ERRORS / np.sqrt(len(ranks)))
    peaks = find_peaks(found, height=least, prominence=least)[0]
    if not len(peaks):
        return []
    best = int(peaks[found[peaks] >= 0.9 * found[peaks].max()][0])
    parts = [int(p) for p in peaks if 2 < p < best and not best % p and 2 * found[p] > found[best]]
    return [*parts[:1], best]


def find_cycles(values: Floats, positions: Integers, local: Floats, step: float) -> list[str]:
    """The cycles in which the values, or the sizes of their changes, keep their phase."""
    sizes = abs(values - values_at(values, positions, positions - 1))
    return [
        name
        for name, length in CYCLES.items()
        if length > 2 * step and any(_keeps_phase(x, local / length) for x in (values, sizes))
    ]


def _keeps_phase(values: Floats, cycles: Floats) -> bool:
    """An F test that some harmonic is the same from cycle to cycle."""
    is_known = ~np.isnan(values)
    ranks, cycles = _centred_ranks(values[is_known]), cycles[is_known]
    if not ranks.any() or np.ptp(cycles) < 1.5:
        return False
    which = np.unique((cycles - cycles.min()).astype(np.int64), return_inverse=True)[1]
    counts = np.bincount(which)
    ranks = ranks - (np.bincount(which, ranks) / counts)[which]
    for harmonic in (1, 2):
        waves = ranks * np.exp(2j * np.pi * harmonic * (cycles % 1))
        sums = np.bincount(which, waves.real) + 1j * np.bincount(which, waves.imag)
        common = sums.sum() / counts.sum() * counts
        unexplained = np.sum(abs(sums - common) ** 2) / max(np.sum(abs(sums) ** 2), 1e-300)
        if sums.any() and min(unexplained, 1) ** (len(counts) - 1) < _LEVEL:
            return True
    return False


def _centred_ranks(values: Floats) -> Floats:
    return rankdata(values) - (len(values) + 1) / 2
