"""A model's evidence on one sheet."""

import math
import textwrap
from typing import Any

from matplotlib.figure import Figure

from ._balance import balance
from ._directions import directions, has_directions
from ._overall import calibration, cutoffs
from ._quantiles import coverage
from ._reasons import importance
from ._risk import k_curve, risk
from ._sources import card_of
from ._style import new_figure
from ._tails import ACROSS, HEIGHT, draw_tails

_MOST_TAILS, _PLOTS_ACROSS = 8, 3


def overview(model: Any) -> Figure:
    """The verdict, over each plot that this model's evidence allows, with the first 8 tails.

    Parameters
    ----------
    model : Card, fitted estimator, or a result of ``load``

    Returns
    -------
    Figure
    """
    card = card_of(model)
    evidence = card["evidence"]
    overall = evidence.get("overall") or {}
    offered = (
        (calibration, overall.get("calibration")),
        (cutoffs, overall.get("cutoffs")),
        (coverage, overall.get("coverage")),
        (balance, (evidence.get("balance") or {}).get("ratio") is not None),
        (importance, evidence.get("importance")),
        (risk, evidence.get("risk")),
        (k_curve, evidence.get("k_curve")),
        (directions, has_directions(evidence)),
    )
    plots = [plot for plot, is_there in offered if is_there]
    tails = evidence.get("tails", [])[:_MOST_TAILS]
    n_rows = math.ceil(len(plots) / _PLOTS_ACROSS)
    heights = [3.6 * n_rows or 0.1, HEIGHT * math.ceil(len(tails) / ACROSS) or 0.1]

    figure = new_figure(13, sum(heights) + 1.2)
    verdict = textwrap.fill(evidence.get("verdict", "This model comes with no evidence."), 120)
    figure.suptitle(verdict, fontweight="bold", parse_math=False)
    grid = figure.add_gridspec(2, 1, height_ratios=heights, hspace=0.04)
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    for i, plot in enumerate(plots):
        plot(card, ax=top.add_subplot(n_rows, math.ceil(len(plots) / n_rows), i + 1))
    draw_tails(bottom, tails)
    return figure
