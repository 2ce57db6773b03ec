"""The expected target for a unit of exposure: a Tweedie regression, corrected by trees."""

from dataclasses import replace

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, notice, shown
from tailwise.core.arrays import Floats
from tailwise.fitting import TrainingRows
from tailwise.runtime import Rate, view_for_rate

from ._additive import Design, Fitted, limit_slopes
from ._location_scale import MOST_ELASTICITY, TREES

_STEPS, _LARGEST_STEP, _LEAF, _MOST_GAIN = 6, 1.5, 20, 1.4
# Of a standardised column's coefficient. With few claims, folds can choose too weak a penalty.
_PRIOR_DEVIATION = 0.4


def about_exposure(rows: TrainingRows, y: Floats) -> list[Notice]:
    """A notice of targets that have no exposure, or the error for a fit that can take none."""
    if (j := rows.roles.get("exposure")) is None:
        return []
    name, exposed = shown(rows.names[j]), rows.X[:, j] > 0
    if rows.monotone is not None:
        raise InvalidInputError(
            "monotone cannot be promised with an exposure; give only one of the two.",
            "invalid_option",
        )
    if not y[exposed].sum() > abs(y[exposed]).sum() / 2:
        raise InvalidInputError(
            f"An exposure needs a target of amounts or counts, and where {name} is above 0 this "
            "one is not mostly positive; leave `exposure` out.",
            "invalid_option",
        )
    if not len(stray := np.flatnonzero(~exposed & (y != 0))):
        return []
    text = (
        f"The target is not 0 in {counted(len(stray), 'row')} whose exposure, {name}, is 0: "
        f"{rows.outliers.origin.name_rows(stray.tolist())}. Such a row has a mean of 0, and takes "
        "no part in the rate."
    )
    return [notice("no_exposure", text, [rows.names[j]], ["exposure"])]


def fit_rate(rows: TrainingRows, column: int, y: Floats, whole: bool) -> tuple[Rate, Floats]:
    """The rate, up to a factor; and each row's held-out rate over its fitted one.

    The variance of y is taken as in proportion to the exposure, and to a power of the rate: 1 for
    counts, and 1.5 for amounts. No value of y is negative.
    """
    X, ratios = rows.X.copy(), np.ones(len(y))
    exposed, X[:, column] = X[:, column] > 0, 0
    view = view_for_rate(rows.geometry, rows.rows._replace(given=X))
    design, exposures = Design.of(rows, view).take(exposed), rows.X[exposed, column]
    power, y = 1.0 if whole else 1.5, y[exposed]

    level = design.weights @ y / (design.weights @ exposures)
    rates, logs, exposures = y / exposures / level, np.zeros(len(y)), exposures / exposures.max()
    # Fisher scoring from held-out values. Fitted ones would carry each step's noise into the next.
    for _ in range(_STEPS):
        weights = exposures * np.exp((2 - power) * logs)
        residuals = rates / np.exp(logs) - 1
        dispersion = np.average(residuals**2, weights=design.weights * weights)
        least = min(dispersion / _PRIOR_DEVIATION**2, len(y))
        line = design.linear(logs + residuals, weights, least=least)
        logs = logs + np.clip(line.held_out - logs, -_LARGEST_STEP, _LARGEST_STEP)
    line = _unshrunk(line, rates, design.weights * exposures)
    logs = logs + np.clip(line.fitted - logs, -_LARGEST_STEP, _LARGEST_STEP)
    weights = exposures * np.exp((2 - power) * logs)
    trees, corrections = design.trees(rates / np.exp(logs) - 1, TREES, _LEAF, weights)

    model = limit_slopes(line.model, design.view, MOST_ELASTICITY)
    rate = Rate(replace(model, intercept=model.intercept + float(np.log(level))), trees)
    fitted = rate(rows.geometry, rows.rows.take(exposed))
    ratios[exposed] = level * Rate.of_parts(line.held_out, corrections) / fitted
    return rate, ratios


def _unshrunk(line: Fitted, rates: Floats, weights: Floats) -> Fitted:
    """The line, made as steep as a Poisson regression on its held-out values asks, up to a bound.

    A ridge shrinks even a large difference, for which a cheap segment would then pay.
    """
    logs, top = line.held_out, line.held_out.max()
    slopes = np.linspace(1, _MOST_GAIN, 21)
    totals = np.array([weights @ np.exp(slope * (logs - top)) for slope in slopes])
    levels = np.log(weights @ rates / totals) - slopes * top
    best = np.argmax(levels + slopes * np.average(logs, weights=weights * rates))
    slope, level = float(slopes[best]), float(levels[best])
    model = replace(
        line.model, coef=slope * line.model.coef, intercept=level + slope * line.model.intercept
    )
    return Fitted(model, level + slope * line.fitted, level + slope * logs)
