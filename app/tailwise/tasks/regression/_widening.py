"""How much less sure a model is of its location, past its training rows.

Its line is carried on, and the true curve may leave that line. The less the line explained of the
largest training rows, the more room there is for that. So the error follows the noise in those
rows, and the corrections that the networks and the trees made to the line.
"""

from collections.abc import Callable

import numpy as np

from tailwise.core.arrays import Float32s, Floats
from tailwise.core.blend import Blend
from tailwise.core.widening import Widening
from tailwise.runtime import LocationScale, scale_factor

from ._additive import stretch_slope
from ._scale import Scale

_REACH = 100.0  # the error grows until the radius is this many times that at which it starts
# The error's standard deviation is then the first share of what the line left unexplained, but at
# most the second share of the target's own.
_OF_UNEXPLAINED, _OF_TARGET = 0.7, 0.35
_NORMAL_DEVIATION = 1.25  # over the mean size of a normal error


def fit_widening(
    blend: Blend, view: Callable[[str], Float32s], u: Floats, scale: Scale, start: float
) -> Widening | None:
    """``view`` gives a view of the largest training rows, and u has every row's target."""
    own = [(m.weight, m.view, getattr(m.scorer, "scorer", None)) for m in blend]
    unexplained = sum(
        weight * _unexplained(scorer, view(name))
        for weight, name, scorer in own
        if isinstance(scorer, LocationScale)
    )
    deviation = min(_OF_UNEXPLAINED * unexplained, _OF_TARGET * float(u.std()))
    keeps_zero = scale.point_mass is not None and not scale.has_floor
    return Widening(deviation, (start, _REACH * start), keeps_zero) if deviation else None


def _unexplained(model: LocationScale, view: Float32s) -> float:
    """The standard deviation of u about the model's line."""
    line, correction, below, above, of_scale, *_ = model.parts(view)
    slopes = stretch_slope(line + correction, model.power)
    noise = np.exp((below + above) / 2) * scale_factor(of_scale) / slopes
    bend = np.sqrt(np.mean((correction / slopes) ** 2))
    return float(np.hypot(bend, _NORMAL_DEVIATION * noise.mean()))
