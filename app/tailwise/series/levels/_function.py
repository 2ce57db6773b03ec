"""Return levels of a table in Python."""

from typing import Any

from numpy.typing import ArrayLike

from tailwise.contract.levels import ReturnLevels
from tailwise.contract.options import ReturnLevelOptions, parse
from tailwise.inputs.payload import as_options, as_record
from tailwise.tables import read_object

from ._report import report_levels


def return_levels(
    table: Any,
    target: str | None = None,
    *,
    time: str | None = None,
    per_year: float | None = None,
    maxima: bool | None = None,
    periods: ArrayLike | None = None,
    levels: ArrayLike | None = None,
    threshold: float | None = None,
    separation: int | None = None,
    tails: str = "upper",
    **options: Any,
) -> ReturnLevels:
    """Say which level is passed once in so many years, and how rare a given level is.

    Parameters
    ----------
    table : data frame, series, array-like, or the path of a file
        A series, a list of events, or yearly maxima. An index of dates gives the times.
    target : str, optional
        The column of values; by default the one column of numbers.
    time : str, optional
        The column of dates or years; by default the one that there is.
    per_year : float, optional
        How many rows make a year, for a table with no dates.
    maxima : bool, optional
        Fit a generalised extreme value law to each year's largest value, as is the default if there
        is one row a year. Otherwise a generalised Pareto law is fitted to peaks over a threshold.
    periods : array-like, optional
        Return periods in years; by default 2, 5, 10, 20, 50 and 100.
    levels : array-like, optional
        Values, to get the return period of each.
    threshold : float, optional
        The level beyond which a value is part of an event. If it is left to be chosen, the
        intervals allow for that choice.
    separation : int, optional
        How many steps short of the threshold end an event, or 0 to count each value.
    tails : {"upper", "lower"}
        Which side is extreme.
    **options
        How a file was saved, such as ``na`` and ``decimal``.

    Returns
    -------
    ReturnLevels
        The reply of ``/return-levels``.

    Examples
    --------
    >>> import numpy as np
    >>> daily = np.random.default_rng(0).exponential(size=40 * 365)
    >>> low, high = return_levels(daily, per_year=365, periods=100).return_level_intervals[0]
    >>> bool(low < np.log(100 * 365) < high)
    True
    """
    options |= {"target": target, "time": time, "per_year": per_year, "maxima": maxima}
    options |= {"periods": periods, "levels": levels, "tails": tails}
    options |= {"threshold": threshold, "separation": separation}
    stated = parse(ReturnLevelOptions, as_options(options))
    return ReturnLevels(**report_levels(read_object(as_record(table, target), stated), stated))
