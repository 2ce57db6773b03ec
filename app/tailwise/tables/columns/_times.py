"""A column of dates or numbers, as the times of its rows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailwise.contract.table_options import Marker

from .._arrays import Cells, Floats, Mask, is_number, matches, to_floats, without
from .._table import Table
from ._column import with_separators
from ._kinds import NUMERIC, is_mostly
from ._levels import as_text
from ._numbers import is_missing, read_numbers, tidied

_DAY_AND_CLOCK = (
    r"^(?P<day>.*?)(?:[t, ]+(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?(?P<zone>.*))?$"
)
_ZONE = re.compile(r"(?:z|utc|gmt|(?=[+-]))(?:([+-])([01]?\d)(?::?([0-5]\d))?)?")
_FORMATS = ["%Y %m %d", "%Y %m", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%b %Y"]
_FORMATS += ["%d %m %y", "%m %d %y", "%d %b %y", "%b %y", "%Y%m%d"]
_SAMPLE = 100
_CENTURY, _DAY, _EPOCH = 36_525, 86_400, datetime(1970, 1, 1)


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
    by_form = _readings(pc.extract_regex(without(text, missing), _DAY_AND_CLOCK))
    readings = list({t.argsort(kind="stable").tobytes(): t for t in by_form.values()}.values())
    return Times(readings, np.isnan(readings[0]) & ~missing)


def read_moments(
    table: Table, j: int, markers: Sequence[Marker], form: str | None
) -> tuple[dict[str | None, Floats], Floats]:
    """Column j by its own clock under each form that reads it, and its zones' offsets in seconds.

    A time or an offset that is not there is NaN. With no ``form``, the times are plain numbers.
    Dates are seconds since 1970, and are read in the given form alone if that is among the best.
    """
    no_offsets = np.full(table.n_rows, np.nan)
    if form is None:
        return {None: read_numbers(table, j, markers)}, no_offsets
    cells = table.written(j)
    is_naive = pa.types.is_timestamp(cells.type) and not cells.type.tz
    with suppress(pa.ArrowInvalid):  # the quick way, for whole seconds in ISO 8601 with no zone
        if not markers:
            seconds = (cells if is_naive else as_text(cells)).cast(pa.timestamp("s"))
            return {_FORMATS[0]: to_floats(seconds.cast(pa.int64()))}, no_offsets
    text = tidied(as_text(cells))
    text = with_separators(without(text, is_missing(text, markers)))
    parts = pc.extract_regex(text, _DAY_AND_CLOCK)
    found = _readings(parts)
    distinct = {times.tobytes(): (name, times) for name, times in found.items()}
    return {form: found[form]} if form in found else dict(distinct.values()), _offsets(parts)


def _readings(parts: Cells) -> dict[str, Floats]:
    """The seconds since 1970 under each format that reads the most days."""
    distinct = pc.unique(written := pc.struct_field(parts, "day"))
    rows, seconds = to_floats(pc.index_in(written, distinct)).astype(np.int64), _seconds(parts)
    return {form: days[rows] * _DAY + seconds for form, days in _days(distinct).items()}


def _days(texts: Cells) -> dict[str, Floats]:
    with suppress(pa.ArrowInvalid):
        return {_FORMATS[0]: to_floats(texts.cast(pa.date32()).cast(pa.int32()))}
    spaced = [" ".join(p[:3] if p.isalpha() else p for p in _parts(t)) for t in texts.to_pylist()]
    sample = spaced[:: 1 + len(spaced) // _SAMPLE]
    forms = [form for form in _FORMATS if not np.isnan(_parsed(sample, form)).all()]
    readings = {form: _parsed(spaced, form) for form in forms or _FORMATS[:1]}
    fewest = min(np.isnan(days).sum() for days in readings.values())
    return {form: days for form, days in readings.items() if np.isnan(days).sum() == fewest}


def _offsets(parts: Cells) -> Floats:
    zones = pc.struct_field(parts, "zone")
    distinct = pc.unique(zones)
    found = np.array([*map(_offset, distinct.to_pylist())])
    return found[to_floats(pc.index_in(zones, distinct)).astype(np.int64)]


def _offset(zone: str | None) -> float:
    if not (zone and (found := _ZONE.fullmatch(zone.strip()))):
        return np.nan
    sign, hours, minutes = found.groups("0")
    return (-60 if sign == "-" else 60) * (60 * int(hours) + int(minutes))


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
        return float((datetime.strptime(text, form) - _EPOCH).days)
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
