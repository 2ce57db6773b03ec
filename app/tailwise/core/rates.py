"""Caps that keep a few large amounts from deciding a rate for a unit of exposure."""

import numpy as np

from .arrays import Floats


def cap_of(values: Floats) -> float:
    """A value that 1 in 200 of the positive ones pass."""
    return float(np.quantile(values[values > 0], 0.995, method="lower"))


def caps_for(amounts: Floats, exposures: Floats) -> Floats:
    """An amount passes its cap if it is among the largest, both in itself and for its exposure."""
    exposed = exposures > 0
    return np.maximum(cap_of(amounts), exposures * cap_of(amounts[exposed] / exposures[exposed]))
