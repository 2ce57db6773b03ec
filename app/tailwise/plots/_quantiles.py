"""A regressor's quantiles: how often they are exceeded, and one row's whole distribution."""

import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tailwise.contract.errors import NoticeWarning

from ._sources import Fields, evidence_or_evaluation, fields_with, nothing_to_draw, require_row
from ._style import BLUE, GREY, ORANGE, bounds, figure_of, floats, styled

_RAREST = 1e-4
_PROBABILITIES = 1 - np.geomspace(0.99, _RAREST, 120)


def coverage(source: Any, *, ax: Axes | None = None) -> Figure:
    """How often each quantile was exceeded against how often it should be, with 95% intervals.

    Parameters
    ----------
    source : a regressor, its Card, or a RegressionEvaluation
        A model or its card gives its held-out training rows.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    fields = evidence_or_evaluation(source)
    if not (everywhere := (fields.get("overall") or {}).get("coverage")):
        raise nothing_to_draw("there are no figures of quantiles; plot those of a regressor")
    labels = {"xlabel": "Share that should exceed a quantile", "ylabel": "Share that did"}
    ax = styled(ax, title="Coverage", xscale="log", yscale="log", **labels)
    least = min(everywhere["expected"]) / 3
    ax.plot([least, 1], [least, 1], color=GREY, linestyle="--", label="Perfect")
    for label, found, colour, shift in (
        ("All rows", everywhere, BLUE, 1.0),
        ("Largest rows", fields["regions"]["extreme"]["coverage"], ORANGE, 1.1),
    ):
        if found:
            x, y = shift * floats(found["expected"]), floats(found["exceeded"])
            ax.plot(x, np.where(y > 0, y, np.nan), "o", color=colour, ms=3.5, label=label)
            low, high = bounds(found["exceeded_interval"])
            ax.vlines(x, np.maximum(low, least), high, color=colour, alpha=0.3, linewidth=4)
    ax.legend(frameon=False)
    return figure_of(ax)


def exceedance(source: Any, X: Any = None, row: int = 0, *, ax: Axes | None = None) -> Figure:
    """One row's probability of exceeding each value.

    Parameters
    ----------
    source : a regressor, or a Prediction
        A prediction gives a point for each of its ``levels``. Its ``quantiles`` give upper bounds,
        since the probability of more is lower where the target has ties.
    X : array-like of shape (n, d), optional
        The rows, if ``source`` is a model.
    row : int
        Its position among the rows.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    if hasattr(source, "predict_exceedance") and X is not None:
        fields = _curve_of(source, X, row)
    else:
        fields = fields_with("quantile_values", source, "a regressor with rows, or its prediction")
        require_row(row, len(fields["prediction"]))
    title = f"A row whose median is {fields['prediction'][row]:.4g}"
    ax = styled(ax, title=title, xlabel="Value", ylabel="Probability of more", yscale="log")
    if fields.get("levels"):
        values, chances = _points(fields["levels"], fields["exceedance"][row])
        ax.plot(values, chances, "-" if len(values) > 30 else "o-", color=BLUE, ms=3.5)
    if fields.get("quantiles"):
        values, chances = _points(fields["quantile_values"][row], 1 - floats(fields["quantiles"]))
        ax.plot(values, chances, "v", color=GREY, ms=5, label="At most, from a quantile")
        ax.legend(frameon=False)
    return figure_of(ax)


def _curve_of(model: Any, X: Any, row: int) -> Fields:
    """The fields of a prediction whose levels are a row's own quantiles."""
    median, shown = model.predict(X), 0.1 / model.n_rows_ <= 1 - _PROBABILITIES
    require_row(row, len(median))
    levels = np.unique(model.predict_quantiles(X, _PROBABILITIES[shown])[row]).tolist()
    with warnings.catch_warnings():  # those levels may be far too rare for the other rows
        warnings.simplefilter("ignore", NoticeWarning)
        chances = model.predict_exceedance(X, levels)
    return {"prediction": median, "levels": levels, "exceedance": chances}


def _points(values: Any, chances: Any) -> tuple[Any, Any]:
    """Each value once and in order, with its least chance, if a log axis can show that."""
    values, chances = floats(values), floats(chances)
    order = np.lexsort((chances, values))
    first = order[np.unique(values[order], return_index=True)[1]]
    first = first[chances[first] > 0]
    return values[first], chances[first]
