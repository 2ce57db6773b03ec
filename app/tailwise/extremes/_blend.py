"""A region's model: a weighted mean of members, each with its own view of a row."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ._compiled import Flags, Floats, Singles, kernel, reads, writes
from ._geometry import Geometry, Rows
from ._ramps import Ramps
from ._views import VIEWS


class Member(NamedTuple):
    """One voice in a blend.

    ``scorer`` turns the named view [n, width] into the probability of the positive class [n]. It
    wraps a fitted scikit-learn classifier in an estimator, and is plain arrays in the runtime.
    """

    weight: float
    view: str
    scorer: Callable[[Singles], Floats]


Blend = tuple[Member, ...]


def blend_probability(
    blend: Blend, geometry: Geometry, rows: Rows, ramps: Ramps | None = None
) -> Floats:
    """The probability of the positive class [n], from members whose weights sum to one."""
    if len(blend) == 1:
        return blend[0].scorer(VIEWS[blend[0].view](geometry, rows))
    weights = np.array([member.weight for member in blend])
    by_row = weights[:, None] if ramps is None else ramps.weights(weights, rows.radius)
    views: dict[str, Singles] = {}
    total = np.zeros(len(rows.X))
    for weight, (_, view, scorer) in zip(by_row, blend, strict=True):
        if np.count_nonzero(weight):
            if view not in views:
                views[view] = VIEWS[view](geometry, rows)
            _add(weight, scorer(views[view]), total)
    return total


def routed_probability(
    extreme: Blend, ramps: Ramps | None, bulk: Blend, far: Flags, geometry: Geometry, rows: Rows
) -> Floats:
    """Ask ``extreme`` about the rows marked ``far``, and ``bulk`` about the others."""
    n_far = np.count_nonzero(far)
    if not n_far:
        return blend_probability(bulk, geometry, rows)
    if n_far == len(far):
        return blend_probability(extreme, geometry, rows, ramps)
    probability = np.empty(len(far))
    probability[far] = blend_probability(extreme, geometry, rows.take(far), ramps)
    probability[~far] = blend_probability(bulk, geometry, rows.take(~far))
    return probability


@kernel(reads("float64"), reads("float64"), writes("float64"))
def _add(weight: Floats, probability: Floats, total: Floats) -> None:
    """``weight`` has one entry for each row, or one for all."""
    for i in range(len(total)):
        total[i] = min(total[i] + weight[min(i, len(weight) - 1)] * probability[i], 1.0)
