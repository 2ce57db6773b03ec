"""The learners that ``method="auto"`` tries.

The plain model blends two ensembles of trees, which level off past the training range, with two
linear models, which carry a trend on. Two more train on the largest rows, and see their direction.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression

from ._compiled import Flags, Floats
from ._learners import name_of, view_for
from ._training import Training
from ._views import VIEWS

PLAIN, ANGLE, RADIAL = "columns", "angle", "angle and radius"

TREES = 64
# A tree draws half of the rows, within these bounds. On a long table the plain forest also thins
# out, down to a quarter of its trees, so that boosting sets the cost of the fit.
_LEAST_DRAWS, _MOST_DRAWS = 5_000, 20_000
_THINNED_ABOVE = 25_000


class Candidate(NamedTuple):
    """A learner and its view. ``given`` marks one that the user asked for.

    One that does not ``extrapolate`` gets no weight far past the training rows.
    """

    name: str
    sees: str
    view: str
    learner: BaseEstimator
    given: bool = False
    extrapolates: bool = True


class ScaledLogistic(LogisticRegression):
    """Logistic regression whose penalty falls on the coefficients of standardised columns."""

    def fit(self, X: Floats, y: Flags, sample_weight: Floats | None = None) -> Self:
        """Fit to X [n, width]. ``coef_`` and ``intercept_`` apply to X as it is."""
        centre, scale = X.mean(axis=0), np.maximum(X.std(axis=0), 1e-3)
        super().fit((X - centre) / scale, y, sample_weight)
        self.coef_ /= scale
        self.intercept_ -= self.coef_ @ centre
        return self


def plain_candidates(training: Training, given: BaseEstimator | None) -> list[Candidate]:
    """The members of the bulk model, which train on every row."""
    if given is not None:
        return [Candidate(f"plain {name_of(given)}", PLAIN, view_for(given, "bulk"), given, True)]
    n = len(training.y)
    forest = RandomForestClassifier(
        math.ceil(TREES * np.clip(_THINNED_ABOVE / n, 0.25, 1)),
        max_samples=min(n, int(np.clip(n // 2, _LEAST_DRAWS, _MOST_DRAWS))),
        random_state=training.seed,
    )
    boosting = HistGradientBoostingClassifier(
        # Above 10,000 rows it stops early once more trees do not help.
        max_iter=round(TREES * np.clip(n / 10_000, 1, 2.5)),
        learning_rate=0.15,
        max_leaf_nodes=int(np.clip(math.isqrt(n) // 6, 12, 31)),
        max_features=0.4,
        l2_regularization=5,
        random_state=training.seed,
    )
    return [
        Candidate("plain forest", PLAIN, "completed", forest),
        # Far out, boosting adds up leaves that no training row reached together, and is
        # confidently wrong. Rows inside the training range cannot show that.
        Candidate("plain boosting", PLAIN, "completed", boosting, extrapolates=False),
        Candidate("plain linear", PLAIN, "log_odds", _linear(0.05)),
        Candidate("plain log-linear", PLAIN, "asinh", _linear(1.0)),
    ]


def tail_candidates(
    training: Training, given: BaseEstimator | None, n_rows: int
) -> list[Candidate]:
    """The members that train on the ``n_rows`` largest rows. A given one takes the angle."""
    width = VIEWS["polar"](training.geometry, training.rows.take(np.arange(0))).shape[1]
    trees = ExtraTreesClassifier(
        TREES,
        min_samples_leaf=3,
        max_features=math.ceil(min(width / 3, 4 * math.sqrt(width))),
        bootstrap=True,
        max_samples=min(n_rows, _LEAST_DRAWS),
        random_state=training.seed,
    )
    if given is None:
        angular = Candidate("angular linear", ANGLE, "gaps", _linear(0.05))
    else:
        view = view_for(given, "extreme")
        angular = Candidate(f"angular {name_of(given)}", ANGLE, view, given, True)
    return [angular, Candidate("radial trees", RADIAL, "polar", trees)]


def _linear(C: float) -> BaseEstimator:
    return ScaledLogistic(C=C, max_iter=1000)
