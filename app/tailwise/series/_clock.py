"""The times of a series: its step, its calendar, and the order of its rows."""

from collections.abc import Callable
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import counted, shown
from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.stored import Stored
from tailwise.tables import Coded

HOUR, DAY, WEEK = 3_600, 86_400, 604_800
YEAR = 365.2425 * DAY
FAR = 2**20  # steps: between two series, and at most within one

_UNITS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": 60, "second": 1}
_REGULAR = 0.75  # the share of the intervals that must be near a whole number of steps
_FEWEST_INTERVALS, _FEWEST_WEEKS = 5, 2
_MOST_HOLIDAYS = 2
_MONTHS_OF_CHANGE = (3, 4, 9, 10, 11)  # in which some country puts its clocks back
_SUNDAY = 3 * DAY  # the first one after the start of 1970

Place = Callable[[int], str]


class Clock(Stored):
    """A series' times are dates, in seconds, if it has their ``form``, and else plain numbers.

    A step of whole ``months`` keeps its day of the month. A series that pauses each week, as a
    market does, is ``open`` in some of the week's steps, counted from the ``origin``. A day or two
    with no rows is then a holiday, and no gap. ``zone`` is the offset in which phases are taken.
    """

    column: str | None = None  # or else the rows are in order
    form: str | None = Field(None, max_length=16)
    step: float = Field(1.0, gt=0, lt=1e300)
    months: int = Field(0, ge=0, le=12_000)
    is_month_end: bool = False
    origin: float = Field(0.0, gt=-1e12, lt=1e12)
    open: list[Annotated[int, Field(ge=0, le=WEEK)]] = Field(default=[])
    zone: float | None = Field(None, ge=-DAY, le=DAY)

    @classmethod
    def of(
        cls, column: str | None, form: str | None, times: Floats, offsets: Floats, series: Integers
    ) -> Self:
        """Learn from the times of rows in any order, which have had their ``offsets`` applied."""
        intervals = _intervals(times, series)
        if not len(intervals):
            raise InvalidInputError(
                "No series has rows at two times, so there is nothing to forecast from; check "
                "`time` and `series`.",
                "too_few_rows",
            )
        step, share = _usual_step(intervals)
        if share < _REGULAR:
            raise InvalidInputError(
                f"The times in {shown(column)} keep to no regular step; give each day or hour one "
                'row, or set time="" and ordered=true to count the rows as steps.',
                "irregular_times",
            )
        if form is None:
            return cls(column=column, step=step)
        local, zones = times + np.nan_to_num(offsets), offsets[~np.isnan(offsets)]
        step, zone = _rounded(step), zones.min() if len(zones) else None
        fields = {"step": step} | (_in_months(local, step) or _in_weeks(local, step))
        return cls(column=column, form=form, zone=zone, **fields)

    def arrange(
        self, times: Floats, offsets: Floats, series: Integers, place: Place
    ) -> tuple[Integers, Integers]:
        """The order of the rows, by series and time; and their positions in that order."""
        order = np.lexsort((times, series))
        within = series[order[1:]] == series[order[:-1]]
        if len(ties := np.flatnonzero(within & (np.diff(times[order]) == 0))):
            first, second = order[ties], order[ties + 1]
            is_sound = self._may_repeat(times[first], offsets[first]) & ~np.isin(first, second)
            if not is_sound.all():
                raise _repeated(*(place(int(i[is_sound.argmin()])) for i in (first, second)))
            is_again = np.zeros(len(times), np.bool_)
            is_again[first if times[0] > times[-1] else second] = True
            order = np.lexsort((times, is_again, times // HOUR, series))
        steps = np.diff(times[order]) / self.step
        self._require_step(np.where(within & (steps > 0), steps, np.nan), lambda i: place(order[i]))
        if self.open:
            steps = np.diff(self._slots(times, offsets)[1][order])
            per_day = round(len(self.open) / len({k * self.step // DAY for k in self.open}))
            n_days, rest = np.divmod(steps - 1, per_day)
            steps = np.where((n_days <= _MOST_HOLIDAYS) & (rest == 0), 1, steps)
        steps = np.where(within, steps.round().clip(1, FAR), FAR)
        return order, np.concatenate([[0], steps.astype(np.int64).cumsum()])

    def local(self, times: Floats, offsets: Floats) -> Floats:
        """The times by the training rows' clock, whichever zone these rows were written in."""
        return times + np.where(np.isnan(offsets), 0, offsets if self.zone is None else self.zone)

    def after(self, times: Floats, offsets: Floats, n_steps: int) -> Any:
        """The times so many steps later: numbers, or ISO 8601 text with each row's own offset."""
        if self.form is None:
            later = times + n_steps * self.step
            is_whole = not (self.step % 1 or (later % 1).any() or (abs(later) >= 2**53).any())
            return later.astype(np.int64) if is_whole else later
        local = times + np.nan_to_num(offsets)
        if self.months:
            local = self._months_after(local, n_steps * self.months)
        elif self.open:
            now, count = self._slots(times, offsets)
            week, k = np.divmod(count + n_steps, len(self.open))
            slot = np.array(self.open)[k.astype(np.int64)]
            local = local + week * WEEK + (slot - now) * self.step
        else:
            local = local + n_steps * self.step
        return Coded(self._written(local, offsets) or [""], np.arange(len(local)))

    def name(self, step: float | None = None) -> str:
        """A length of time in words: by default, the step."""
        if step is None and self.months:
            return counted(self.months, "month")
        step = self.step if step is None else step
        if self.form is None:
            return f"{step:.10g}" if self.column else "1 row"
        unit = next((unit for unit, size in _UNITS.items() if not round(step, 6) % size), None)
        return counted(round(step / _UNITS[unit]), unit) if unit else f"{step:g} seconds"

    def _may_repeat(self, times: Floats, offsets: Floats) -> Flags:
        """Whether each is a time with no zone in the night on which clocks go back."""
        if self.form is None or self.step > HOUR:
            return np.zeros(len(times), np.bool_)
        is_night = (times - _SUNDAY + HOUR) % WEEK < 5 * HOUR
        month = months_of(times) % 12 + 1
        return is_night & np.isin(month, _MONTHS_OF_CHANGE) & np.isnan(offsets)

    def _slots(self, times: Floats, offsets: Floats) -> tuple[Floats, Floats]:
        """Each time as a count of all steps, and of the open ones. Those follow summer time."""
        is_near = abs(offsets - (self.zone or 0)) <= HOUR
        local = np.where(is_near, times + offsets, self.local(times, offsets))
        now = np.round((local - self.origin) / self.step)
        week, slot = np.divmod(now, WEEK // self.step)
        return now, week * len(self.open) + np.searchsorted(self.open, slot, "right") - 1

    def _require_step(self, steps: Floats, place: Place) -> None:
        """From the steps between rows, with NaN between series. One extra reading does no harm."""
        is_fine, known = steps < 0.6, np.flatnonzero(steps > 0)
        runs = np.flatnonzero(is_fine[:-2] & is_fine[1:-1] & is_fine[2:])
        is_other = (steps[known] > 1.5).all() and len(known) >= _FEWEST_INTERVALS
        is_other |= is_fine[known].all() and len(known) > 0
        if len(runs) or is_other:
            first = int(runs[0] if len(runs) else known[0])
            found = f"{self.name(float(steps[first] * self.step))} apart at {place(first)}"
            raise InvalidInputError(
                f"The times in {shown(self.column)} are {found}, and the model's step is "
                f"{self.name()}; send rows at that step, or fit a model to these.",
                "wrong_step",
            )

    def _months_after(self, local: Floats, n_months: int) -> Floats:
        days = _days(local)
        month = days.astype("datetime64[M]")
        last = (month + n_months + 1).astype("datetime64[D]") - 1
        same = (month + n_months).astype("datetime64[D]") + (days - month)
        later = last if self.is_month_end else np.minimum(same, last)
        return local + (later - days).astype(np.float64) * DAY

    def _written(self, local: Floats, offsets: Floats) -> list[str]:
        moments = (1000 * local).round().astype("datetime64[ms]")
        texts = np.datetime_as_string(moments, "ms" if self.step % 1 else "s").tolist()
        if not np.isnan(offsets).all():
            zones = {offset: _zone(offset) for offset in set(offsets[~np.isnan(offsets)].tolist())}
            return [t + zones.get(z, "") for t, z in zip(texts, offsets.tolist(), strict=True)]
        return [text.removesuffix("T00:00:00") for text in texts] if self.step >= DAY else texts


def regularity(times: Floats, series: Integers) -> float:
    """The share of the intervals between the rows of a series that are about the usual one."""
    intervals = _intervals(times, series)
    if not len(intervals):
        return 0.0
    return float(np.mean(abs(intervals / _usual_step(intervals)[0] - 1) < 0.15))


def months_of(times: Floats) -> Integers:
    """The month of each time, counted from 1970."""
    return _days(times).astype("datetime64[M]").astype(np.int64)


def _intervals(times: Floats, series: Integers) -> Floats:
    order = np.lexsort((times, series))
    intervals = np.diff(times[order])[np.diff(series[order]) == 0]
    return intervals[intervals > 0]


def _usual_step(intervals: Floats) -> tuple[float, float]:
    """The shortest common interval; and the share of the intervals that are near multiples."""
    short = np.quantile(intervals, 0.2, method="lower")
    step = np.quantile(intervals[abs(intervals / short - 1) < 0.25], 0.5, method="lower")
    steps = intervals / step
    is_regular = (abs(steps - steps.round()) < 0.25) & (steps > 0.5)
    return float(f"{step:.10g}"), float(is_regular.mean())


def _rounded(seconds: float) -> float:
    """Times that are stamped a little late or early must not make the step an odd one."""
    near = (size * round(seconds / size) for size in _UNITS.values())
    return float(next((step for step in near if abs(step / seconds - 1) < 0.02), seconds))


def _in_months(local: Floats, step: float) -> dict[str, Any]:
    """The fields of a clock whose step is whole months, if these times have one."""
    months, days = round(12 * step / YEAR), _days(local)
    if not months or abs(12 * step / YEAR - months) > 0.1:
        return {}
    day = (days - days.astype("datetime64[M]")).astype(np.int64)
    is_end = bool(((days + 1).astype("datetime64[M]") > days).mean() > 0.5)
    is_monthly = is_end or np.ptp(np.quantile(day, [0.1, 0.9])) <= 5
    return (
        {"months": months, "step": months * YEAR / 12, "is_month_end": is_end} if is_monthly else {}
    )


def _in_weeks(local: Floats, step: float) -> dict[str, Any]:
    """The fields of a clock that is open in only some steps of the week, if these times show it."""
    if DAY % step or step < 60 or np.ptp(local) < _FEWEST_WEEKS * WEEK:
        return {}
    origin = float(np.quantile(local % step, 0.5, method="lower"))
    slots = np.unique(np.round((local - origin) / step).astype(np.int64)) % int(WEEK // step)
    counts = np.bincount(slots, minlength=int(WEEK // step))
    is_open = counts > counts.max() / 20
    # A step that a few weeks miss by chance lies among others that are often missed.
    is_closed = not is_open.all() and counts[is_open].mean() > _REGULAR * counts.max()
    is_closed &= counts.max() >= _FEWEST_INTERVALS or is_open.mean() < _REGULAR
    return {"origin": origin, "open": np.flatnonzero(is_open).tolist()} if is_closed else {}


def _days(times: Floats) -> Any:
    return (times // DAY).astype("datetime64[D]")


def _zone(offset: float) -> str:
    hours, minutes = divmod(round(abs(offset) / 60), 60)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}" if offset else "Z"


def _repeated(first: str, second: str) -> InvalidInputError:
    return InvalidInputError(
        f"One series has two rows at the same time, {first} and {second}. If the table holds "
        "several series, name the column that tells them apart in `series` when you fit; "
        "if the time of day has a column of its own, join it to the date; or else keep one row.",
        "repeated_time",
    )
