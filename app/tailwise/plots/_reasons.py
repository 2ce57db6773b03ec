"""What moves a model's answers: over many rows, and for one."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._sources import card_of, fields_with, nothing_to_draw, require_row
from ._style import BLUE, GREY, ORANGE, figure_of, floats, literal, styled

_MOST_BARS = 10


def importance(model: Any, *, ax: Axes | None = None) -> Figure:
    """The 10 columns that move the answer most, by their mean contribution in each region.

    Parameters
    ----------
    model : Card, fitted estimator, or a result of ``load``
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    if not (regions := card_of(model)["evidence"].get("importance")):
        raise nothing_to_draw("this fit did not rank its columns; plot the reasons for a row")
    bulk, extreme = (
        dict(zip(regions[name]["columns"], regions[name]["mean_contribution"], strict=True))
        for name in ("bulk", "extreme")
    )
    names = sorted(bulk | extreme, key=lambda name: -max(bulk.get(name, 0), extreme.get(name, 0)))
    places = np.arange(len(names := names[:_MOST_BARS]))
    ax = styled(ax, title="What moves the answer", xlabel="Mean absolute contribution")
    for label, sizes, shift, colour in (("Bulk", bulk, -0.2, GREY), ("Tail", extreme, 0.2, BLUE)):
        widths = floats([sizes.get(name) for name in names])
        ax.barh(places + shift, widths, 0.4, color=colour, label=label)
    ax.legend(frameon=False)
    return _name_bars(ax, names)


def reasons(source: Any, row: int = 0, *, ax: Axes | None = None) -> Figure:
    """One row's contributions, as steps from the typical row's answer to this row's.

    Parameters
    ----------
    source : a Prediction made with ``reasons=True``, or a result of a model's ``reasons``
    row : int
        Its position among the rows.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    fields = fields_with("contributions", source, "a model's reasons, or a prediction with them")
    require_row(row, len(fields["contributions"]))
    parts, start = floats(fields["contributions"][row]), fields["reference"][row]
    order = np.argsort(-abs(parts), kind="stable")
    names, steps = [fields["contribution_columns"][j] for j in order], parts[order]
    if len(steps) > _MOST_BARS:
        kept = _MOST_BARS - 1
        names[kept:] = [f"{len(steps) - kept} others"]
        steps = np.append(steps[:kept], steps[kept:].sum())
    ends = start + steps.cumsum()
    ax = styled(ax, title=f"From a typical row's {start:.3g} to this row's {ends[-1]:.3g}")
    ax.use_sticky_edges = False
    ax.barh(range(len(steps)), steps, left=ends - steps, color=np.where(steps > 0, ORANGE, BLUE))
    ax.axvline(start, color=GREY, linestyle="--")
    return _name_bars(ax, names)


def _name_bars(ax: Axes, names: list[str]) -> Figure:
    ax.set_yticks(range(len(names)), [literal(name, 24) for name in names])
    ax.yaxis.set_inverted(True)
    ax.grid(False, axis="y")
    return figure_of(ax)
