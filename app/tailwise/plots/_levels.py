"""Return levels, and their estimates by threshold."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._sources import Fields, fields_with, nothing_to_draw
from ._style import BLUE, GREY, ORANGE, bounds, figure_of, floats, literal, styled


def return_levels(result: Any, *, ax: Axes | None = None) -> Figure:
    """The fitted level of each period with its interval, beside the observed events.

    Parameters
    ----------
    result : ReturnLevels
        From the library or the SDK.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    found = _fields(result)
    seen, curve = (found["diagnostics"][part] for part in ("observed", "curve"))
    ax = styled(
        ax, title="Return levels", xlabel="Return period, years", ylabel=literal(found["target"])
    )
    _with_interval(ax, curve["periods"], floats(curve["levels"]), curve["intervals"])
    ax.plot(seen["periods"], seen["levels"], "o", color=GREY, ms=3, label="Observed")
    if found["levels"]:
        ax.plot(floats(found["return_periods"]), found["levels"], "D", color=ORANGE, label="Asked")
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.legend(frameon=False)
    return figure_of(ax)


def thresholds(result: Any, *, ax: Axes | None = None) -> Figure:
    """The level of the longest period by threshold. It is steady beyond a sound threshold.

    Parameters
    ----------
    result : ReturnLevels
        From the library or the SDK.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    found = _fields(result)
    if not (rows := found["diagnostics"]["by_threshold"]):
        raise nothing_to_draw("yearly maxima have no threshold")
    title = f"The {max(found['periods']):,.10g}-year level by threshold"
    ax = styled(ax, title=title, xlabel="Threshold", ylabel=literal(found["target"]))
    x, y = (floats([row[key] for row in rows]) for key in ("threshold", "return_level"))
    _with_interval(ax, x, y, [row["return_level_interval"] for row in rows])
    used = found["return_level_intervals"][int(np.argmax(found["periods"]))] or []
    # The frame ignores the other intervals, since one from a few events may be vast.
    if len(shown := np.unique([v for v in (*y, *floats(used)) if np.isfinite(v)])) > 1:
        ax.set_ylim(shown[0] - np.ptp(shown) / 5, shown[-1] + np.ptp(shown) / 5)
    ax.axvline(found["threshold"], color=ORANGE, linestyle=":", label="Used")
    ax.legend(frameon=False)
    return figure_of(ax)


def _fields(result: Any) -> Fields:
    return fields_with("return_levels", result, "a result of return_levels")


def _with_interval(ax: Axes, x: Any, y: Any, intervals: list[Any]) -> None:
    ax.plot(x, y, color=BLUE, label="Fitted")
    low, high = bounds(intervals)
    ax.fill_between(x, low, high, color=BLUE, alpha=0.15, linewidth=0, label="95% interval")
