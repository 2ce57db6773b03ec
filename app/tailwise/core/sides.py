"""Which side of a column counts toward the radius, where no option says."""

import numpy as np

from tailwise.contract.table_options import Side

from .arrays import Floats
from .identifiers import (
    MOST_CODES,
    SERIAL_WORDS,
    is_flat,
    is_identifier,
    may_be_identifier,
    words_of,
)

_FEWEST_VALUES = 50
# The least and the greatest value that a calendar number of each name can have.
_CALENDAR = {
    **dict.fromkeys(["weekday", "dow", "wday", "dayofweek", "quarter", "qtr", "season"], (0, 7)),
    **dict.fromkeys(["month", "mon", "mnth"], (0, 12)),
    **dict.fromkeys(["hour", "hr"], (0, 24)),
    **dict.fromkeys(["week", "minute"], (0, 60)),
    **dict.fromkeys(["day", "doy", "yday", "dayofyear"], (0, 366)),
    **dict.fromkeys(["year", "yr"], (0, 2200)),
}
_CYCLES = (23, 24, 31, 52, 53, 59, 365, 366)  # the last hour, day, week or minute of its period
# Any few numbers may be codes, and so may a dozen that start from 0 or 1, or more if spread flat.
_FEW, _DOZEN = 6, 12
_NEARLY_ALL = 0.98
_THIN_END, _THIN_HALF = 0.03, 0.25
# A side has no tail if the other reaches this many times as far from the median.
_LOPSIDED = 3
# The 1st percentile lies this many times as far from the median as the quartile does: 3.4 for a
# normal law, and 5.1 for Student's with four degrees of freedom.
_HEAVY = 4.5


def choose_side(name: str, values: Floats, side: Side | None = None) -> Side:
    """A column's extreme side: ``side`` if it is given, or else the side of the column's tail.

    Ids, codes and calendar numbers have no extreme side.
    """
    values = values[~np.isnan(values)]
    if len(values) < _FEWEST_VALUES:
        return side or "upper"
    if (values == np.floor(values)).all() and _is_code_or_calendar(words_of(name), values):
        return "none"
    return side or _longer_side(values)


def _is_code_or_calendar(words: list[str], values: Floats) -> bool:
    """Whether a column of whole numbers holds ids, codes or calendar numbers, and not amounts."""
    distinct = np.unique(values)
    if len(distinct) <= 2:
        return False  # such a column is never in the radius
    if _is_calendar(words, values):
        return True
    low, high = distinct[0], distinct[-1]
    is_numbering = high <= _DOZEN or high in _CYCLES or (high <= MOST_CODES and is_flat(values))
    if len(distinct) <= _FEW or (low in (0, 1) and is_numbering):
        return not _thins_out(values)
    return is_identifier(words, values, is_first=False) or may_be_identifier(values)


def _is_calendar(words: list[str], values: Floats) -> bool:
    """Whether all values are years or months such as 202401, or nearly all suit the name."""
    month = values % 100
    is_month = (values >= 190001) & (values <= 210012) & (month >= 1) & (month <= 12)
    if is_month.all() or 1900 <= values.min() <= values.max() <= 2100:
        return True
    words = [word for word in words if word not in SERIAL_WORDS]
    noun = "".join(words[:1] if "of" in words else words[-1:])
    if noun not in _CALENDAR or "per" in words:
        return False
    least, most = _CALENDAR[noun]
    inside = values[(values >= least) & (values <= most)]
    return len(inside) >= _NEARLY_ALL * len(values) and not _thins_out(inside)


def _thins_out(values: Floats) -> bool:
    """Whether the rows thin out toward the largest values, as those of a count do."""
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return bool(shares[-1] < _THIN_END and shares[len(shares) // 2 :].sum() < _THIN_HALF)


def _longer_side(values: Floats) -> Side:
    """The lower side counts if the values go below zero or have a heavy tail there.

    Values at either end are left out, since they may be a floor, a cap or a code for missing.
    """
    inner = values[(values > values.min()) & (values < values.max())] / 4  # no overflow
    if not len(inner):
        return "upper"
    low, twentieth, quartile, median, high = np.quantile(inner, [0.01, 0.05, 0.25, 0.5, 0.99])
    below, above = median - low, high - median
    is_heavy = below / _HEAVY > median - quartile and len(np.unique(inner)) > _FEWEST_VALUES
    if below <= above / _LOPSIDED or not (twentieth < 0 or is_heavy):
        return "upper"
    if above < below / _LOPSIDED:
        return "lower"
    return "upper" if 0 <= low < median / 2 else "both"  # an amount's small values end at zero
