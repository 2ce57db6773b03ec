"""The whole model on all rows: its calibration, and its errors by cutoff."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._sources import Fields, evidence_or_evaluation, nothing_to_draw, refuse_detector
from ._style import BLUE, GREY, ORANGE, bounds, figure_of, floats, styled


def calibration(source: Any, *, ax: Axes | None = None) -> Figure:
    """The share of positive rows against the probability they were given, with 95% intervals.

    Parameters
    ----------
    source : model, Card or Evaluation
        A model or its card gives its held-out training rows.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    bins = _overall_of(source)["calibration"]
    ax = styled(ax, title="Calibration", xlabel="Probability", ylabel="Share of positive rows")
    ax.axline((0, 0), slope=1, color=GREY, linestyle="--", label="Perfect")
    ax.plot(bins["probability"], bins["rate"], "o-", color=BLUE, ms=3.5, label="Model")
    low, high = bounds(bins["rate_interval"])
    ax.vlines(bins["probability"], low, high, color=BLUE, alpha=0.3, linewidth=4)
    ax.legend(frameon=False)
    return figure_of(ax)


def cutoffs(source: Any, *, ax: Axes | None = None) -> Figure:
    """The misses and the false alarms that each cutoff would give, as shares of their classes.

    Parameters
    ----------
    source : model, Card or Evaluation
        A model or its card gives its held-out training rows.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    overall = _overall_of(source)
    curve, cutoff = overall["cutoffs"], overall["cutoff"]
    ax = styled(ax, title="Errors by cutoff", xlabel=f"Cutoff (in use: {cutoff:.3g})", xlim=(0, 1))
    for label, shares, colour in (
        ("Positive rows missed", 1 - floats(curve["recall"]), BLUE),
        ("Negative rows flagged", floats(curve["false_alarm_rate"]), ORANGE),
    ):
        ax.plot(curve["cutoff"], shares, color=colour, label=label)
    ax.axvline(cutoff, color=GREY, linestyle="--")
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.legend(frameon=False)
    return figure_of(ax)


def _overall_of(source: Any) -> Fields:
    fields = evidence_or_evaluation(source)
    refuse_detector(fields, "probabilities")
    if not fields.get("overall"):
        raise nothing_to_draw("this fit has no figures for all rows; plot an evaluation")
    if "calibration" not in fields["overall"]:
        raise nothing_to_draw(
            "this model has no positive class; for a regressor, plot its coverage"
        )
    return fields["overall"]
