"""The loss ratio and the margin path."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._sources import Fields, fields_with, nothing_to_draw
from ._style import figure_of, floats, literal, styled


def loss_ratio(*results: Any, ax: Axes | None = None) -> Figure:
    """The curve ℓ(at)/ℓ(t) of each result of ``loss_ratio``, with its limit if it has one.

    A light tail's curve leaves the frame, which is fitted to the fat ones.

    Parameters
    ----------
    *results : LossRatio
        From the library or the SDK.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    curves = _each(results, "log_ratio", "loss_ratio")
    factors = sorted({curve["a"] for curve in curves})
    title = f"The loss ratio at a = {', '.join(f'{a:g}' for a in factors)}"
    ax = styled(ax, title=title, xlabel="Margin t", ylabel="ℓ(at) / ℓ(t)")

    limits = [np.log10(curve["limit"]) for curve in curves if curve["limit"]]
    reach = min(max([3, *(1.5 * abs(limit) for limit in limits)]), 100)
    for curve in curves:
        label = _name(curve) + (f", a = {curve['a']:g}" if len(factors) > 1 else "")
        decades = (floats(curve["log_ratio"]) / np.log(10)).clip(-2 * reach, 2 * reach)
        order = np.argsort(curve["t"])
        (line,) = ax.plot(floats(curve["t"])[order], 10 ** decades[order], label=label)
        if curve["limit"]:
            ax.axhline(curve["limit"], color=line.get_color(), linestyle=":", linewidth=0.8)
    ax.set_ylim(10.0**-reach if factors[-1] > 1 else 0.9, 10.0**reach if factors[0] < 1 else 1.1)
    is_positive = all(min(curve["t"]) > 0 for curve in curves)
    ax.set(xscale="log" if is_positive else "symlog", yscale="log")
    ax.legend(frameon=False)
    return figure_of(ax)


def margin_path(*results: Any, ax: Axes | None = None) -> Figure:
    """The angle from the max-margin direction as λ falls, for each result of ``margin_path``.

    Parameters
    ----------
    *results : MarginPath
        From the library or the SDK.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    paths = _each(results, "separable", "margin_path")
    if not all(path["separable"] for path in paths):
        raise nothing_to_draw("no hyperplane separates the classes, so there is no margin path")
    ax = styled(
        ax, title="The margin path", xlabel="Penalty λ", ylabel="Angle from the widest margin"
    )
    for path in paths:
        points = sorted(path["path"], key=lambda point: -point["lambda"])
        lambdas, angles = (floats([point[key] for point in points]) for key in ("lambda", "angle"))
        ax.semilogx(lambdas, angles, ".-", label=_name(path))
    ax.xaxis.set_inverted(True)
    ax.set_yscale("symlog", linthresh=0.01)
    ax.yaxis.set_major_formatter("{x:g}°")
    ax.set_ylim(0, auto=None)
    ax.legend(frameon=False)
    return figure_of(ax)


def _each(results: Sequence[Any], key: str, maker: str) -> list[Fields]:
    if not results:
        raise nothing_to_draw(f"give one or more results of {maker}")
    return [fields_with(key, result, f"a result of {maker}") for result in results]


def _name(result: Fields) -> str:
    loss = literal(result["loss"])
    return f"{loss}, ν = {result['df']:g}" if loss == "student_t" else loss
