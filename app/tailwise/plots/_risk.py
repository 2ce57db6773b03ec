"""The loss in the tail, against κ and against k."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._sources import A_MODEL, as_fields, card_of, fields_with, nothing_to_draw, refuse_detector
from ._style import BLUE, GREY, LOSSES, ORANGE, bounds, figure_of, floats, styled


def risk(source: Any, *, ax: Axes | None = None) -> Figure:
    """The Brier score on ever more extreme rows, beside the bulk model's, with 95% intervals.

    Parameters
    ----------
    source : model, Card, Evaluation or TailRisk
        A model or its card gives its held-out training rows. The version that an evaluation was
        made ``against`` is drawn too.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    fields = as_fields(source)
    if "target_tail" in fields.get("evidence", fields):
        raise nothing_to_draw("a regressor has no Brier score; plot its coverage")
    refuse_detector(fields, "Brier score")
    if "evidence" not in fields:
        curve = fields_with("kappa", source, f"an evaluation, {A_MODEL}")
    elif not (curve := fields["evidence"].get("risk")):
        raise nothing_to_draw("this fit held out no rows; plot an evaluation on new ones")
    if not any(curve["n"]):
        raise nothing_to_draw("none of these rows is extreme; evaluate on more")

    lines = [
        ("Extreme model", curve, "brier", BLUE, "o-"),
        ("Bulk model", curve, "plain_brier", GREY, "o--"),
    ]
    if other := curve.get("against"):
        lines.append((f"Version {other['version']}", other, "brier", ORANGE, "o:"))
    ax = styled(
        ax,
        title="Loss on the largest rows",
        xlabel="Share of those rows, largest first",
        ylabel=LOSSES["brier"],
    )
    for label, figures, key, colour, style in lines:
        ax.plot(curve["kappa"], floats(figures[key]), style, color=colour, ms=3.5, label=label)
        low, high = bounds(figures[f"{key}_interval"])
        ax.fill_between(curve["kappa"], low, high, color=colour, alpha=0.15, linewidth=0)
    ax.xaxis.set_inverted(True)
    ax.set_ylim(0, auto=None)
    ax.legend(frameon=False)
    return figure_of(ax)


def k_curve(model: Any, *, ax: Axes | None = None) -> Figure:
    """The held-out loss for each number k of extreme rows that the fit tried.

    Parameters
    ----------
    model : Card, fitted estimator, or a result of ``load``
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    card = card_of(model)
    refuse_detector(card, "held-out loss")
    if not (curve := card["evidence"].get("k_curve")):
        raise nothing_to_draw('this fit compared no values of k; fit with k="cv" on enough rows')
    key = next(key for key in LOSSES if key in curve)
    title = f"Loss on the {curve['n']:,} largest rows"
    ax = styled(ax, title=title, xlabel=f"k (this model uses {card['k']:,})", ylabel=LOSSES[key])
    ax.plot(curve["k"], floats(curve[key]), "o-", color=BLUE, ms=3.5, label="Extreme model")
    ax.vlines(curve["k"], *bounds(curve[f"{key}_interval"]), color=BLUE, alpha=0.3, linewidth=4)
    if (plain := curve[f"plain_{key}"]) is not None:
        ax.axhline(plain, color=GREY, linestyle="--", label="Bulk model")
    ax.set_xscale("log")
    ax.set_xticks(curve["k"], [f"{k:,}" for k in curve["k"]])
    ax.minorticks_off()
    ax.set_ylim(0, 1.05 * ax.get_ylim()[1])
    ax.legend(frameon=False)
    return figure_of(ax)
