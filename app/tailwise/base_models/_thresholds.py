"""The libraries' comparisons, each restated as x ≤ cut on a float64 x."""

from typing import Any

import numpy as np

from tailwise.core.arrays import Floats
from tailwise.runtime import round_down


def last_below(limits: Any) -> Floats:
    """The cut for x < limit."""
    return np.nextafter(np.asarray(limits, np.float64), -np.inf)


@np.errstate(over="ignore", invalid="ignore")
def last_rounding_to(limits: Any) -> Floats:
    """The cut for float32(x) ≤ limit."""
    low = round_down(limits)
    middle = low / np.float64(2) + np.nextafter(low, np.float32(np.inf)) / np.float64(2)
    return np.where(middle.astype(np.float32) == low, middle, last_below(middle))


@np.errstate(over="ignore")
def last_rounding_below(limits: Any) -> Floats:
    """The cut for float32(x) < limit, where the limit is a float32."""
    return last_rounding_to(np.nextafter(np.asarray(limits, np.float32), np.float32(-np.inf)))
