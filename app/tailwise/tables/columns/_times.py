"""A column of dates or numbers, read only as far as it takes to put its rows in order."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailwise.contract.table_options import Marker

from .._arrays import Cells, Floats, Mask, is_number, matches, to_floats, without
from .._table import Table
from ._kinds import NUMERIC, is_mostly
from ._numbers import is_missing, read_numbers, tidied

_DAY_AND_CLOCK = (
    r"^(?P<day>.*?)(?:[t, ]+(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?.*)?$"
)
_FORMATS = ["%Y %m %d", "%Y %m", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%b %Y"]
_FORMATS += ["%d %m %y", "%m %d %y", "%d %b %y", "%b %y", "%Y%m%d"]
_SAMPLE = 100
_CENTURY, _DAY = 36_525, 86_400


class Times(NamedTuple):
    """Each row's time, or NaN, and the rows whose cell is filled but is no time.

    There are two ``readings`` where the day and the month could be either way round.
    """

    readings: list[Floats]
    unread: Mask


def read_times(table: Table, j: int, markers: Sequence[Marker]) -> Times:
    """Column j as numbers that rise with time, by the clock as written: no zone is applied."""
    cells = table.cells(j)
    if is_number(cells) or is_mostly(cells, NUMERIC, markers):
        return Times([read_numbers(table, j, markers)], np.zeros(len(cells), np.bool_))
    text = tidied(cells.cast(pa.string()))
    missing = is_missing(text, markers)
    parts = pc.extract_regex(without(text, missing), _DAY_AND_CLOCK)
    distinct = pc.unique(written := pc.struct_field(parts, "day"))
    rows, seconds = to_floats(pc.index_in(written, distinct)).astype(np.int64), _seconds(parts)
    readings = [days[rows] * _DAY + seconds for days in _days(distinct.to_pylist())]
    return Times(readings, np.isnan(readings[0]) & ~missing)


def _days(texts: list[str | None]) -> list[Floats]:
    """The days under each format that reads the most of them and gives another order."""
    spaced = [" ".join(p[:3] if p.isalpha() else p for p in _parts(text)) for text in texts]
    sample = spaced[:: 1 + len(spaced) // _SAMPLE]
    forms = [form for form in _FORMATS if not np.isnan(_parsed(sample, form)).all()]
    readings = [_parsed(spaced, form) for form in forms or _FORMATS[:1]]
    fewest = min(np.isnan(days).sum() for days in readings)
    best = [days for days in readings if np.isnan(days).sum() == fewest]
    return list({days.argsort().tobytes(): days for days in best}.values())


def _parts(text: str | None) -> list[str]:
    return re.findall(r"\d+|[a-z]+", text or "")


def _parsed(texts: list[str], form: str) -> Floats:
    days = np.array([_day(text, form) for text in texts])
    known = np.sort(days[~np.isnan(days)])
    if "%y" in form and len(known) > 1:  # years of two digits take the shortest span that they can
        widest = np.diff(known, append=known[0] + _CENTURY).argmax()
        days[days > known[widest]] -= _CENTURY
    return days


def _day(text: str, form: str) -> float:
    try:
        return float(datetime.strptime(text, form).toordinal())
    except ValueError:
        return np.nan


def _seconds(parts: Cells) -> Floats:
    """Since midnight; 0 for a cell with no clock."""

    def number(name: str) -> Floats:
        digits = pc.struct_field(parts, name)
        return np.nan_to_num(to_floats(without(digits, matches(digits, ""))))

    hour, half = number("hour"), pc.struct_field(parts, "half")
    hour = np.where(matches(half, "[ap]m"), hour % 12 + 12 * matches(half, "pm"), hour)
    return (hour * 60 + number("minute")) * 60 + number("second")
