"""A series with its forecasts and their exceptions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._sources import evidence_or_evaluation, nothing_to_draw
from ._style import BLUE, GREY, ORANGE, figure_of, floats, literal, new_figure, styled


def backtest(source: Any, *, ax: Axes | None = None) -> Figure:
    """The latest outcomes of a series, with their forecast quantiles and the exceptions to those.

    For two classes, it shows the forecast probability and the events.

    Parameters
    ----------
    source : a model with a ``horizon``, its Card, or its evaluation
        A model or its card gives its held-out training rows. An evaluation has the ``quantiles``
        that it was asked for. Of several series, this is the one with the most rows.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    if not (found := evidence_or_evaluation(source).get("backtest")):
        raise nothing_to_draw(
            "there is no backtest; plot a model with a horizon, or its evaluation"
        )
    if not (recent := found["recent"]):
        raise nothing_to_draw("a card has its training outcomes only if a full key fetched it")
    title = "Backtest" + (f" of {literal(recent['series'])}" if recent["series"] else "")
    ax = styled(ax or new_figure(8.4, 3.8).add_subplot(), title=title)
    x, y = _times(recent["forecast_time"]), floats(recent["outcome"])
    if recent.get("probability"):
        ax.plot(x, recent["probability"], color=BLUE, linewidth=1, label="Probability")
        ax.plot(x[y == 1], y[y == 1], "o", color=ORANGE, ms=3.5, label="Event")
    else:
        quantiles, values = floats(recent["quantiles"]), floats(recent["quantile_values"]).T
        for q, line in zip(quantiles, values, strict=True):
            fade = 1 - 1.4 * abs(q - 0.5)
            ax.plot(x, line, color=BLUE, alpha=fade, linewidth=1, label=f"{q:g} quantile")
        ax.plot(x, y, color=GREY, linewidth=1, label="Outcome")
        is_beyond = (y > values[quantiles.argmax()]) & (quantiles.max() > 0.5)
        is_beyond |= (y < values[quantiles.argmin()]) & (quantiles.min() < 0.5)
        ax.plot(x[is_beyond], y[is_beyond], "o", color=ORANGE, ms=4.5, label="Exception")
    ax.legend(loc="upper left", ncols=5, edgecolor="none", columnspacing=1, fontsize="small")
    ax.margins(y=0.12)
    return figure_of(ax)


def _times(times: list[Any]) -> Any:
    """Dates are drawn by their own clock."""
    if isinstance(times[0], str):
        return np.array([time[:19] for time in times], "datetime64[s]")
    return floats(times)
