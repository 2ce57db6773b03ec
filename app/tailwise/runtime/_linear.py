"""A hyperplane, and the distribution function that turns its margin into a probability."""

from dataclasses import dataclass

import numpy as np

from tailwise.extremes._compiled import Floats, Singles
from tailwise.losses._link import Link


@dataclass(frozen=True, eq=False)
class Linear:
    """The probability ``link(view @ coef + intercept)``."""

    coef: Floats
    intercept: float
    link: Link

    def __call__(self, view: Singles) -> Floats:
        """The probability of the positive class for each row of ``view`` [n, width]."""
        # Unlike a BLAS product, this adds up a row in the same way in a batch of any size.
        return self.link(np.add.reduce(view * self.coef, axis=1) + self.intercept)
