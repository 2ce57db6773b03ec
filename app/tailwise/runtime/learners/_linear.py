"""A hyperplane, and the distribution function that turns its margin into a probability."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Self

import numba
import numpy as np

from tailwise.core.arrays import Float32s, Floats, Vector
from tailwise.core.compiled import kernel, reads, writes
from tailwise.losses import Link

from ._base import StoredLearner, require

# Times a clipped value, and summed over a row, a coefficient this large is still finite.
MAX_COEFFICIENT = 1e250


@dataclass(frozen=True, eq=False)
class Linear(StoredLearner):
    """The probability ``link(view @ coef + intercept)``."""

    coef: Vector
    intercept: float
    link: Link
    kind: Literal["linear"] = "linear"

    exported_from = "MarginClassifier and LogisticRegression"

    @classmethod
    def export(cls, learner: Any) -> Self | None:
        from sklearn.linear_model import LogisticRegression

        from tailwise.fitting import ScaledLogistic
        from tailwise.losses import MarginClassifier

        if type(learner) not in (MarginClassifier, LogisticRegression, ScaledLogistic):
            return None
        link = getattr(learner, "link_", Link("logistic"))
        return cls(np.array(learner.coef_[0], np.float64), float(learner.intercept_[0]), link)

    def check(self, width: int) -> int:
        link = self.link
        require(len(self.coef) == width, "coefficients and columns differ in number")
        numbers = np.append(self.coef, [self.intercept, link.scale, link.offset])
        require(abs(numbers) <= MAX_COEFFICIENT, "a coefficient is out of range")
        require(link.name != "student_t" or 0 < (link.df or 0) < math.inf, "the link has no df")
        return width

    def __call__(self, view: Float32s) -> Floats:
        link, scores = self.link, np.empty(len(view))
        is_logistic = link.name == "logistic"
        _score(view, self.coef, self.intercept, is_logistic, link.scale, link.offset, scores)
        return (scores if is_logistic else link(scores))[:, None]


@kernel(
    reads("float32", 2),
    reads("float64"),
    numba.float64,
    numba.boolean,
    *[numba.float64] * 2,
    writes("float64"),
)
def _score(
    view: Float32s,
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
