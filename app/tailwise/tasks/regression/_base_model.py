"""Keeping a user's fitted regressor as the bulk model, with a distribution about its means."""

from dataclasses import replace
from typing import Any

import numpy as np

from tailwise import base_models
from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, figure, notice, shown
from tailwise.core.arrays import Floats
from tailwise.core.blend import Member
from tailwise.core.geometry import CLIP
from tailwise.fitting import HeldOut, Method, Training
from tailwise.runtime import AroundMean, base_means, view_of_means

from ._location_scale import LocationScaleLearner, fit_location_scale
from ._scale import Scale

_MOST_ROWS = 20_000
_MARGIN = 0.8  # a loss is far below another at this share of it


def with_base(
    training: Training, method: Method, scale: Scale, y: Floats
) -> tuple[Training, dict[str, Any], list[Notice]]:
    """The training with any base model as its bulk one; the card's options for it; and notices."""
    base_models.check_options(method)
    if (base := method.base) is None:
        return training, {}, []
    base.require_task("regression")
    X, rows, exposure = training.X, training.some_rows(_MOST_ROWS), training.roles.get("exposure")
    if exposure in base.scorer.inputs.tolist():
        raise InvalidInputError(
            f"The base model takes {shown(training.names[exposure or 0])} as an input, so its "
            "means are not rates to multiply by that column; leave `exposure` out.",
            "invalid_option",
        )
    base, missing = base_models.settle_missing(base, method.base_missing, X[rows], y[rows])
    means = base_means(base.scorer, exposure, X)
    unit = float(
        np.clip(np.median(abs(means[means != 0])) / 4 if means.any() else 1, 1 / CLIP, CLIP)
    )
    learner = LocationScaleLearner(0.5 if scale.is_amount else 1.0, random_state=training.seed)
    weights, clusters, _ = training.sample
    fitted = fit_location_scale(
        learner, view_of_means(means, unit), training.y, weights, clusters, scale
    )
    law: Any = fitted.scorer
    member = Member(1.0, "given", AroundMean(base.scorer, exposure, unit, law))
    options = {"base_model": base.library} | ({} if missing is None else {"base_missing": missing})
    notices = [*base.notices]
    if scale.lowest >= 0 and (n_negative := int(np.sum(means < 0))):
        text = (
            f"The base model's mean is negative in {counted(n_negative, 'row')}, though the target "
            "never is, so such a row's lower quantiles are negative too. Poisson, gamma or Tweedie "
            "loss keeps a mean positive."
        )
        notices.append(notice("base_negative", text))
    return replace(training, base=member), options, notices


def about_seen_rows(training: Training, held_out: HeldOut) -> list[Notice]:
    """A notice, if a base model does so much better than the others that it may know the rows."""
    losses = [loss[0] for _, loss, *_ in held_out.candidates if loss[0] is not None]
    if not (training.base and losses[1:] and losses[0] < _MARGIN * min(losses[1:])):
        return []
    text = (
        f"The base model's pinball loss on the extreme rows, {figure(losses[0])}, is far below the "
        f"{figure(min(losses[1:]))} of models that have not seen them. If it was trained on these "
        "rows, the quantiles lie too close together; fit again on rows that it has not seen."
    )
    return [notice("base_saw_rows", text)]
