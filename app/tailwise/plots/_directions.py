"""The directions of the extreme rows, by class."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._sources import Fields, card_of, nothing_to_draw
from ._style import BLUE, GREY, ORANGE, figure_of, floats, literal, styled

_LINE = 18  # characters


def directions(model: Any, *, ax: Axes | None = None) -> Figure:
    """The extreme training rows, each drawn toward the columns that make it large.

    A row lies near a corner when that column alone is large, and in the middle when several are
    large together. With two columns, the second axis is the radius. With more columns than the
    card has shares of, the axes are the share of each row's leading column, and the radius.

    Parameters
    ----------
    model : Card, fitted estimator, or a result of ``load``
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    card = card_of(model)
    if not has_directions(card["evidence"]):
        raise nothing_to_draw("a direction needs extreme rows and two columns with a tail")
    rows = card["evidence"]["directions"]
    ax = styled(ax, title="Directions of the extreme rows")
    places = _draw_frame(ax, rows, card["evidence"]["n_tail_columns"])

    look: dict[str, Any] = {"s": 18, "alpha": 0.65, "lw": 0}
    if not (classes := _classes(card, rows)):
        ax.scatter(*places.T, color=BLUE, **look)
        return figure_of(ax)
    for label, own, colour, marker in classes:
        look |= {"color": colour, "marker": marker}
        # The rarer class is drawn on top.
        ax.scatter(*places[own].T, label=f"Class {literal(label)}", zorder=3 - own.mean(), **look)
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
    return figure_of(ax)


def has_directions(evidence: Fields) -> bool:
    rows = evidence.get("directions")
    return bool(rows and rows["angle"] and len(rows["columns"]) > 1)


def _draw_frame(ax: Axes, rows: Fields, n_columns: int) -> Any:
    """Draw the axes or the corners, and give each row's place [n, 2]."""
    names, shares = _labels(rows["columns"]), floats(rows["angle"])
    if n_columns == 2:
        across, xlabel = shares[:, 1], f"← {names[0]} alone  ·  {names[1]} alone →"
    elif n_columns > len(names) and "leading_share" in rows:
        across, xlabel = rows["leading_share"], f"Share of the leading column, among {n_columns:,}"
    else:
        if n_columns > len(names):
            ax.set_title(f"Directions in {len(names)} of the {n_columns:,} columns")
        return shares @ _draw_corners(ax, names)
    ax.set(xlim=(-0.02, 1.02), xlabel=xlabel, ylabel="Radius", yscale="log")
    return np.column_stack([across, rows["radius"]])


def _labels(columns: list[str]) -> list[str]:
    """Names cut short, or else on several lines if that would make two alike."""
    short = [literal(name, _LINE) for name in columns]
    if len(set(short)) == len(short):
        return short
    return ["\n".join(map(literal, textwrap.wrap(name, _LINE))) for name in columns]


def _classes(card: Fields, rows: Fields) -> list[tuple[Any, Any, str, str]]:
    """For each class to draw: its label, which rows have it, its colour and its marker."""
    if "positive" in rows:
        is_positive = np.array(rows["positive"])
        negative = next(label for label in card["classes"] if label != card["positive"])
        return [(card["positive"], is_positive, ORANGE, "^"), (negative, ~is_positive, BLUE, "o")]
    codes = np.array(rows.get("class_index", []), np.int64)
    present = enumerate(np.unique(codes))
    return [(card["classes"][c], codes == c, f"C{i % 10}", "o^sD"[i // 10]) for i, c in present]


def _draw_corners(ax: Axes, names: list[str]) -> Any:
    """Set the columns around a ring, and give their places [d, 2]."""
    turns = 2 * np.pi * np.arange(len(names) + 1) / len(names)
    ring = np.column_stack([np.sin(turns), np.cos(turns)])
    ax.plot(*ring.T, "--", color=GREY, linewidth=0.8)
    for name, (x, y) in zip(names, ring[:-1], strict=True):
        side = "center" if abs(x) < 0.1 else "left" if x > 0 else "right"
        ax.text(1.08 * x, 1.12 * y, name, ha=side, va="center")
    ax.set(aspect="equal", xlim=(-1.3, 1.3), ylim=(-1.25, 1.25))
    ax.set_axis_off()
    return ring[:-1]
