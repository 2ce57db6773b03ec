"""The steps of a regression's fit, in order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice, shown
from tailwise.core.arrays import Floats
from tailwise.core.limits import at_limit, limits_of
from tailwise.core.margins import NONE
from tailwise.core.quantiles import PROBABILITIES
from tailwise.fitting import Method, Training, TrainingRows, check_weights, fit_routed
from tailwise.system.progress import Progress

from .._task import Fit, Task
from ._additive import Design
from ._adjusting import Adjusted, Targets
from ._base_model import about_seen_rows, with_base
from ._censoring import complete
from ._evidence import gather_evidence
from ._exposure import about_exposure
from ._forecast import Baselines, Relative
from ._objective import QuantileObjective
from ._residuals import empirical_quantiles
from ._target import learn_scale, require_varied


def fit_regression(
    kind: Callable[..., Task], rows: TrainingRows, y: Floats, method: Method, progress: Progress
) -> Fit:
    """Complete any censored targets, fit the blends, and then adjust their tails and means.

    ``kind`` makes the fitted task.
    """
    require_varied(y)
    notices = about_exposure(rows, y)
    if series := rows.series:
        y, final = Relative.of(series)
        scale, about_values = final.model_copy(update={"whole": False}), list[Notice]()
        weights = series.emphasis * (1 if rows.weights is None else rows.weights)
        rows = replace(rows, weights=check_weights(weights, len(y)))
    rows, targets, about_limit = _uncut(rows, y)
    if not series:
        scale, about_values = learn_scale(targets.uncut, rows.outliers.records)
        scale = final = scale.model_copy(update={"is_truncated": rows.monotone is not None})
    u = scale.encode(targets.uncut)
    training = Training.of(rows, QuantileObjective(scale), u, method.n_jobs)
    training, options, about_base = with_base(training, method, scale, y)
    regions = fit_routed(training, method, progress)
    adjusted = Adjusted.fit(training, regions, scale, targets)

    seen = np.where(targets.is_cut, scale.transform(y), u)
    unconditional = empirical_quantiles(seen, training.sample.weights, PROBABILITIES)
    task = kind(
        scale=final, unconditional=unconditional.tolist(), baselines=series and Baselines.of(series)
    )
    evidence, about_rows = gather_evidence(
        regions.held_out, regions.k, adjusted, task, method.layers
    )
    about_base += about_seen_rows(training, regions.held_out)
    notices += [*about_limit, *about_values, *about_base, *about_rows]
    adjustment = adjusted.predictor.adjustment
    return Fit(task, training, regions, evidence, notices, options=options, adjustment=adjustment)


def _uncut(rows: TrainingRows, y: Floats) -> tuple[TrainingRows, Targets, list[Notice]]:
    """The learners see any limit only if it bears on the uncut target."""
    if (j := rows.roles.get("limit")) is None:
        return rows, Targets(y, np.zeros(len(y), np.bool_), y), []
    name, limits = rows.names[j], limits_of(y, rows.X[:, j])
    if (is_cut := at_limit(y, limits)).all():
        raise InvalidInputError(
            f"The target equals its limit, {shown(name)}, in every row, so there is nothing to "
            "learn; name another column as `limit`.",
            "constant_target",
        )
    sides = np.where(np.arange(len(rows.sides)) == j, NONE, rows.sides)
    hidden = replace(rows, hidden=j, sides=sides)
    uncut, is_predictive = complete(Design.of(rows, hidden.view("asinh")), y, is_cut, limits)
    if not is_predictive:
        return hidden, Targets(y, is_cut, uncut), []
    text = (
        f"The limit, {shown(name)}, also bears on the values below it, so it stays an input. A "
        "higher limit then stands for a different risk, and not only for more cover."
    )
    return rows, Targets(y, is_cut, uncut), [notice("limit_is_input", text, [name])]
