"""From a linear score to a probability."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Link:
    """The map f ↦ F(scale·f + offset), where F is a symmetric distribution function.

    Parameters
    ----------
    name : {"logistic", "probit", "student_t"}
        F: the logistic, the standard normal, or Student's t.
    scale, offset : float
    df : float, optional
        The degrees of freedom of Student's t; 1 for Cauchy.
    """

    name: Literal["logistic", "probit", "student_t"]
    scale: float = 1.0
    offset: float = 0.0
    df: float | None = None

    def __call__(self, f: ArrayLike) -> NDArray[np.float64]:
        """Return the probability of the later class for each score in ``f``."""
        from scipy import special

        with np.errstate(over="ignore"):
            z = self.scale * np.asarray(f, dtype=np.float64) + self.offset
        if self.name == "student_t":
            return special.stdtr(self.df, z)
        return special.ndtr(z) if self.name == "probit" else special.expit(z)
