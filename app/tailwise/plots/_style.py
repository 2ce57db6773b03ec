"""What the figures share: their size, colours and treatment of users' text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

BLUE, ORANGE, GREY = "#1d5fc2", "#d2640a", "#6f7a8b"
LOSSES = {"brier": "Brier score (lower is better)", "pinball": "Pinball loss (lower is better)"}


def new_figure(width: float, height: float) -> Figure:
    return pyplot.figure(figsize=(width, height), layout="constrained")


def styled(ax: Axes | None, **labels: Any) -> Axes:
    """The given axes, or those of a new figure, with a light frame and these labels."""
    ax = new_figure(5.6, 3.8).add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    ax.set(**labels)
    return ax


def figure_of(ax: Axes) -> Figure:
    """The whole figure, even of axes in a subfigure."""
    return ax.figure.figure


def literal(name: object, most: int = 32) -> str:
    """A name on one short line, in which a pair of dollar signs does not start a formula."""
    text = " ".join(str(name).split())
    return (text if len(text) <= most else f"{text[: most - 1]}…").replace("$", r"\$")


def floats(values: Any) -> NDArray[np.float64]:
    """None becomes NaN, which leaves a gap."""
    return np.array(values, dtype=float)


def bounds(intervals: Sequence[Sequence[float] | None]) -> tuple[Any, Any]:
    """The low ends and the high ends."""
    low, high = floats([interval or (None, None) for interval in intervals]).T
    return low, high
