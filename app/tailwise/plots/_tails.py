"""Each column's tail on log-log axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from ._sources import Fields, card_of, nothing_to_draw
from ._style import BLUE, ORANGE, floats, literal, new_figure, styled

ACROSS = 4
HEIGHT = 2.6


def tails(model: Any, columns: str | Sequence[str] | None = None) -> Figure:
    """The share of rows beyond each value, with the fitted tail, for these columns or for all.

    A heavy tail ends straight, with slope −α, and a light one keeps bending down.

    Parameters
    ----------
    model : Card, fitted estimator, or a result of ``load``
    columns : str or sequence of str, optional

    Returns
    -------
    Figure
    """
    found = card_of(model)["evidence"].get("tails")
    if not found:
        raise nothing_to_draw("no column of this model has a tail")
    if columns:
        wanted = [columns] if isinstance(columns, str) else list(columns)
        known = list(dict.fromkeys(tail["column"] for tail in found))
        if unknown := [name for name in wanted if name not in known]:
            raise nothing_to_draw(f"the card has no tail of {unknown[0]!r}; it has {known!s:.400}")
        found = [tail for name in wanted for tail in found if tail["column"] == name]
    figure = new_figure(3 * min(len(found), ACROSS), HEIGHT * math.ceil(len(found) / ACROSS))
    draw_tails(figure, found)
    return figure


def draw_tails(figure: FigureBase, found: Sequence[Fields]) -> None:
    """Fill a figure, or a part of one, with a grid of tails."""
    shape = math.ceil(len(found) / ACROSS), min(len(found), ACROSS)
    for i, tail in enumerate(found):
        ax = figure.add_subplot(*shape, i + 1)
        _draw(styled(ax, ylabel="" if i % ACROSS else "Share of rows beyond"), tail)


def _draw(ax: Axes, tail: Fields) -> None:
    # The fit is straight in the distance from its own origin, where even a light tail looks heavy,
    # so draw the tail in the column's values. A tail that runs toward zero cannot have a log axis.
    sign, origin, line = -1 if tail["side"] == "lower" else 1, tail["origin"], tail["line"]
    is_log = sign * origin + line["x"][0] > 0

    def draw(distances: Any, shares: Any, style: str, **look: Any) -> None:
        x = (origin + sign * floats(distances)) * (sign if is_log else 1)
        shown = (x > 0) | (not is_log)
        ax.semilogy(x[shown], floats(shares)[shown], style, **look)

    shares = tail["points"]["survival"]
    draw(tail["points"]["x"], shares, "o", color=BLUE, alpha=0.65, ms=4, mew=0)
    start, end = np.transpose([line["x"], line["survival"]])
    fit = np.geomspace(start, end, 25)
    draw(fit[:, 0], fit[:, 1], "-", color=ORANGE)
    ax.set_ylim(min(shares) / 2, 1)
    if is_log:
        ax.set(xscale="log", xlabel="Distance below 0" if sign < 0 else "Value")
        _mark_round_values(ax)
    else:
        ax.set_xlabel("Value (linear scale)")
        ax.xaxis.set_inverted(sign < 0)

    name = literal(tail["column"], 24) + (" (low side)" if sign < 0 else "")
    shape = f"heavy, α = {tail['tail_index']:.3g}" if tail["shape"] == "heavy" else tail["shape"]
    ax.set_title(f"{name}\n{shape}", fontsize="medium")


def _mark_round_values(ax: Axes) -> None:
    """Over a short range, matplotlib's own labels run into one another."""
    low, high = np.log10(ax.get_xlim())
    if high - low < 2:
        locator = (
            ticker.MaxNLocator(4, steps=[1, 2, 5])
            if high - low < 0.9
            else ticker.LogLocator(subs=(1, 2, 5), numticks=99)
        )
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(
            ticker.StrMethodFormatter("{x:g}") if high - low > 0.01 else ticker.ScalarFormatter()
        )
    ax.xaxis.set_minor_locator(ticker.NullLocator())
