"""The warning for a class with too few rows, which tables and estimators share."""

import numpy as np

from tailwise.contract.messages import counted
from tailwise.core.arrays import Flags

ENOUGH = 10


def about_rare_class(y: Flags) -> list[str]:
    """A warning, if either class is too small to learn from."""
    n, side = min((np.count_nonzero(y), "positive"), (np.count_nonzero(~y), "negative"))
    if n >= ENOUGH:
        return []
    return [
        f"The {side} class has only {counted(int(n), 'row')}, which is too few to learn from or to "
        f"judge a model by; it takes at least {ENOUGH}."
    ]
