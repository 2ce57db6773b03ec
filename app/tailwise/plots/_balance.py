"""A regressor's expected totals against the actual ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tailwise.contract.messages import layer_name
from tailwise.contract.options import EvaluateOptions, parse
from tailwise.inputs.payload import as_plain

from ._sources import Fields, evidence_or_evaluation, nothing_to_draw
from ._style import BLUE, GREY, ORANGE, bounds, figure_of, floats, styled

_HIGHEST = 3.0  # a tenth that expects almost nothing has an interval that would flatten the rest


def balance(source: Any, layer: Sequence[float] | None = None, *, ax: Axes | None = None) -> Figure:
    """The actual total over the expected one, on all rows and by tenth, with 95% intervals.

    Parameters
    ----------
    source : a regressor, its Card, or a RegressionEvaluation
        A model or its card gives its held-out training rows.
    layer : pair of float, optional
        The attachment and width of one of an evaluation's ``layers``. By default the totals are
        those of the whole target.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    found, title = _balance_of(evidence_or_evaluation(source), layer), "Balance"
    if found["ratio"] is None:
        raise nothing_to_draw("the expected total is not above 0, so there is no ratio")
    if own := found["layer"]:
        title += f" of {layer_name(own)}"
    labels = {"xlabel": "Tenth of the rows, by expected value", "ylabel": "Actual / expected"}
    ax = styled(ax, title=title, xticks=range(1, 11), xlim=(0.5, 10.5), **labels)
    ax.axhline(1, color=GREY, linestyle="--", label="Perfect")
    ax.axhline(found["ratio"], color=ORANGE, label="All rows")
    if interval := found["ratio_interval"]:
        ax.axhspan(*interval, color=ORANGE, alpha=0.15, linewidth=0)

    sizes, ratios = (floats([tenth[key] for tenth in found["tenths"]]) for key in ("n", "ratio"))
    x = 0.5 + 10 * (sizes.cumsum() - sizes / 2) / found["n"]  # tied rows may span several tenths
    ax.plot(x, ratios, "o", color=BLUE, ms=3.5, label="By tenth")
    low, high = bounds([tenth["ratio_interval"] for tenth in found["tenths"]])
    ax.vlines(x, low, high, color=BLUE, alpha=0.3, linewidth=4)
    bottom, top = ax.get_ylim()
    if top > (highest := np.nanmax([_HIGHEST, *(1.1 * ratios)])):
        ax.set_ylim(max(bottom, np.nanmin([0, *ratios]) - highest / 20), highest)
    ax.legend(loc="upper left", ncols=3, edgecolor="none", columnspacing=1, fontsize="small")
    return figure_of(ax)


def _balance_of(fields: Fields, layer: Sequence[float] | None) -> Fields:
    if layer is not None:
        wanted = parse(EvaluateOptions, {"layers": [as_plain(layer)]}).layers
        for found in fields.get("layer_balances", ()):
            if found and [found["layer"]] == wanted:
                return found
        raise nothing_to_draw(f"that layer has no totals; plot an evaluation with layers={wanted}")
    if "balance" not in fields:
        raise nothing_to_draw("there are no totals; plot an evaluation of a regressor")
    if not fields["balance"]:
        raise nothing_to_draw(
            "the fitted tail has no mean, or no rows were held out; plot a layer of an evaluation"
        )
    return fields["balance"]
