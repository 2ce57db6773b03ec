"""A region's model: a weighted mean of members, each with its own view of a row."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Float32s, Floats
from .compiled import kernel, reads, writes
from .geometry import Geometry, Rows
from .ramps import Ramps
from .views import VIEWS

# From a view [n, width] to a C-ordered [n, m]. The task says what the m outputs mean.
Scorer = Callable[[Float32s], Floats]


class Member(NamedTuple):
    """A scorer, the name of its view, and its weight in a blend."""

    weight: float
    view: str
    scorer: Scorer


Blend = tuple[Member, ...]


def blend_outputs(
    blend: Blend, geometry: Geometry, rows: Rows, ramps: Ramps | None = None
) -> Floats:
    """The mean [n, m] of members whose weights sum to one."""
    rows = geometry.for_learners(rows)
    if len(blend) == 1 or not len(rows.X):
        outputs = blend[0].scorer(VIEWS[blend[0].view](geometry, rows))
    else:
        outputs = _weighted_mean(blend, geometry, rows, ramps)
    return outputs if ramps is None else ramps.widened(outputs, rows.radius)


def _weighted_mean(blend: Blend, geometry: Geometry, rows: Rows, ramps: Ramps | None) -> Floats:
    weights = np.array([member.weight for member in blend])
    by_row = weights[:, None] if ramps is None else ramps.weights(weights, rows.radius)
    views: dict[str, Float32s] = {}
    total: Floats = np.empty(0)
    for weight, (_, view, scorer) in zip(by_row, blend, strict=True):
        if np.count_nonzero(weight):
            if view not in views:
                views[view] = VIEWS[view](geometry, rows)
            outputs = scorer(views[view])
            total = total if len(total) else np.zeros(outputs.shape)
            _add(weight, outputs, total)
    return total


def routed_outputs(
    extreme: Blend, ramps: Ramps | None, bulk: Blend, far: Flags, geometry: Geometry, rows: Rows
) -> Floats:
    """The outputs [n, m] of ``extreme`` for the rows marked ``far``, and of ``bulk`` elsewhere."""
    n_far = np.count_nonzero(far)
    if not n_far:
        return blend_outputs(bulk, geometry, rows)
    if n_far == len(far):
        return blend_outputs(extreme, geometry, rows, ramps)
    of_far = blend_outputs(extreme, geometry, rows.take(far), ramps)
    outputs = np.empty((len(far), of_far.shape[1]))
    outputs[far], outputs[~far] = of_far, blend_outputs(bulk, geometry, rows.take(~far))
    return outputs


@kernel(reads("float64"), reads("float64", 2), writes("float64", 2))
def _add(weight: Floats, outputs: Floats, total: Floats) -> None:
    """``weight`` has one entry for each row, or one for all."""
    for j in range(total.shape[1]):
        for i in range(len(total)):
            total[i, j] += weight[min(i, len(weight) - 1)] * outputs[i, j]
