"""A hyperplane, and the distribution function that turns its margin into a probability."""

from dataclasses import dataclass

import numba
import numpy as np

from tailwise.extremes._compiled import Floats, Singles, kernel, reads, writes
from tailwise.losses._link import Link


@dataclass(frozen=True, eq=False)
class Linear:
    """The probability ``link(view @ coef + intercept)``."""

    coef: Floats
    intercept: float
    link: Link

    def __call__(self, view: Singles) -> Floats:
        """The probability of the positive class for each row of ``view`` [n, width]."""
        link, scores = self.link, np.empty(len(view))
        is_logistic = link.name == "logistic"
        _score(view, self.coef, self.intercept, is_logistic, link.scale, link.offset, scores)
        return scores if is_logistic else link(scores)


@kernel(
    reads("float32", 2),
    reads("float64"),
    numba.float64,
    numba.boolean,
    *[numba.float64] * 2,
    writes("float64"),
)
def _score(
    view: Singles,
    coef: Floats,
    intercept: float,
    is_logistic: bool,
    scale: float,
    offset: float,
    scores: Floats,
) -> None:
    """Each row's margin; or its probability under the logistic link, which most members have."""
    for i in range(len(view)):
        margin = intercept
        for j in range(len(coef)):
            margin += view[i, j] * coef[j]
        scores[i] = 1 / (1 + np.exp(-(scale * margin + offset))) if is_logistic else margin
