"""Each column's tail on log-log axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from ._sources import Fields, card_of, nothing_to_draw
from ._style import BLUE, ORANGE, floats, literal, new_figure, styled

ACROSS = 4
HEIGHT = 2.6


def tails(model: Any, columns: str | Sequence[str] | None = None) -> Figure:
    """The share of rows beyond each value, with the fitted tail, for these columns or for all.

    A heavy tail ends straight, with slope −α, and a light one keeps bending down.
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
    is_lower, origin, line = tail["side"] == "lower", tail["origin"], tail["line"]
    # The fit is straight in the distance from its own origin, where even a light tail looks heavy.
    # So measure from zero, in the column's own values, unless the tail starts on the other side.
    offset = -origin if is_lower else origin
    offset, origin = (offset, 0) if line["x"][0] + offset > 0 else (0, origin)

    x, share = floats(tail["points"]["x"]) + offset, floats(tail["points"]["survival"])
    ax.loglog(x[x > 0], share[x > 0], "o", color=BLUE, alpha=0.65, ms=4, mew=0)
    start, end = np.transpose([line["x"], line["survival"]])
    fit_x, fit_share = np.geomspace(start, end, 25).T
    ax.loglog(fit_x + offset, fit_share, color=ORANGE)
    ax.set_ylim(share.min() / 2, 1)
    _mark_round_values(ax)

    name = literal(tail["column"], 24) + (" (low side)" if is_lower else "")
    shape = f"heavy, α = {tail['tail_index']:.3g}" if tail["shape"] == "heavy" else tail["shape"]
    ax.set_title(f"{name}\n{shape}", fontsize="medium")
    side = "below" if is_lower else "above"
    ax.set_xlabel(f"Distance {side} {origin:.4g}" if origin or is_lower else "Value")


def _mark_round_values(ax: Axes) -> None:
    """Over a short range, matplotlib's own labels run into one another."""
    low, high = np.log10(ax.get_xlim())
    if high - low < 2:
        locator = (
            MaxNLocator(4, steps=[1, 2, 5])
            if high - low < 0.9
            else LogLocator(subs=(1, 2, 5), numticks=99)
        )
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.xaxis.set_minor_locator(NullLocator())
