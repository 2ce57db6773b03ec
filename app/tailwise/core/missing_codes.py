"""Numbers that stand for a missing value, such as −999."""

import re
from collections.abc import Collection

import numpy as np

from .arrays import Flags, Floats, Integers

# Nines; negative sevens and eights; the least integers; the fill values of rasters and netCDF.
_CONVENTIONAL = re.compile(
    r"-9|-?99+(\.9+)?|-?999+[78]|-(777+|888+)|-3276[78]|-2147483648|-?3\.402823e\+38|9\.96921e\+36"
)
_MOST_CODES, _MOST_STRAYS = 3, 5  # at one end of a column
_FEWEST_OTHERS = 10  # rows, for a code to lie far past them
# A code is at least _LEAST_RATIO times the next value. If the distinct values are too few to show a
# tail, the code must also be _SURE_RATIO times as far from the median.
_LEAST_RATIO, _SURE_RATIO = 2, 9
# With more values, the code's spacing must be _LEAST_SPACING times the tail's mean spacing, which 1
# true maximum in 20 reaches. The spacing counts once for each of the code's first few rows.
_LEAST_SPACING, _MOST_REPEATS, _DEPTHS = 3, 3, (5, 20)
# Any other number is suspect if it fills this many rows, and this share of them.
_FEWEST_ROWS, _LEAST_SHARE = 3, 0.005


def missing_codes(values: Floats, known: Collection[float] = ()) -> list[float]:
    """The conventional or ``known`` codes that stand far apart from a column's other values."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    ends = (_codes_at_end(sign, distinct[::sign], counts[::sign], known) for sign in (-1, 1))
    found = [code for codes in ends for code in codes]
    # A code that came as a float32 must match its decimal too.
    return _as_written(sorted({*found, *(float(_digits(code)) for code in found)}))


def suspected_codes(values: Floats) -> list[float]:
    """Much repeated values that lie far from the others. They may be codes, or limits."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_repeated = counts >= max(_FEWEST_ROWS, _LEAST_SHARE * len(values))
    is_repeated &= distinct != 0  # zero is the commonest true value of an amount
    with np.errstate(over="ignore"):
        high = _count_suspects(distinct, is_repeated)
        low = _count_suspects(-distinct[::-1], is_repeated[::-1])
    return _as_written([*distinct[:low].tolist(), *distinct[len(distinct) - high :].tolist()])


def _codes_at_end(
    sign: int, ordered: Floats, counts: Integers, known: Collection[float]
) -> list[float]:
    """The codes among the last distinct values. A few other values may lie past a repeated code."""
    for stop in range(len(ordered), max(2, len(ordered) - _MOST_STRAYS - 1), -1):
        if _FEWEST_ROWS * counts[stop:].sum() > counts[stop - 1]:
            continue
        for n in range(min(_MOST_CODES, stop - 2), 0, -1):
            codes = ordered[stop - n : stop].tolist()
            are_codes = all(code in known or _is_conventional(code) for code in codes)
            if are_codes and _stand_apart(sign * ordered[:stop], counts[:stop], n):
                return codes
    return []


def _is_conventional(value: float) -> bool:
    return bool(_CONVENTIONAL.fullmatch(_digits(value)))


def _digits(value: float) -> str:
    """All the digits of a whole number, and of any other number as many as a float32 keeps."""
    return f"{value:.0f}" if _is_whole(value) else f"{value:.7g}"


def _stand_apart(distinct: Floats, counts: Integers, n: int) -> bool:
    """Whether the last n of these ascending values are too far out to belong to the others."""
    code, others = distinct[-n], distinct[:-n]
    if code <= 0 or others[-1] <= 0:
        return bool(code > 0)  # the code is alone on its side of zero
    are_prices = np.mean([_digits(value).endswith("9") for value in others[-10:]]) >= 0.5
    if are_prices or code / _LEAST_RATIO < others[-1] or counts[:-n].sum() < _FEWEST_OTHERS:
        return False
    depth = min(len(others) // 4, _DEPTHS[1])
    logs = np.log(np.append(others[-depth - 1 :], code) / 2 - others[len(others) // 2 - 1] / 2)
    spacing = logs[-1] - logs[-2]
    if depth < _DEPTHS[0]:
        return bool(spacing > np.log(_SURE_RATIO))
    hill = np.mean(logs[1:-1] - logs[0])
    return bool(min(counts[-n], _MOST_REPEATS) * spacing > _LEAST_SPACING * hill)


def _count_suspects(distinct: Floats, is_repeated: Flags) -> int:
    """How many of the last of these ascending values are repeated, and far from those below."""
    for n in range(min(_MOST_CODES, len(distinct) - 2), 0, -1):
        code, others = distinct[-n], distinct[:-n]
        if not is_repeated[-n:].all():
            continue
        gap, is_nines = code - others[-1], re.fullmatch(r"9\.?9[.9]*8?", _digits(abs(code)))
        if is_nines or others[-1] <= 0 < code - 8:  # or alone on its side of zero
            if gap > abs(code) / 10 and gap > 2 * np.median(np.diff(others[-10:])):
                return n
        elif len(others) > 2 and gap > 3 * (others[-1] - others[0]):
            return n
    return 0


def _as_written(codes: list[float]) -> list[float]:
    return [int(code) if _is_whole(code) else code for code in codes]


def _is_whole(value: float) -> bool:
    return value % 1 == 0 and abs(value) < 1e15
