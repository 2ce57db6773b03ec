"""The learners that ``method="auto"`` tries.

The plain model blends a forest, boosting and a linear model. Four more train on the largest
rows: trees and a linear model, each once on the angle alone and once with the radius too.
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

TREES = 100
# The most rows that one tree draws. On a longer table the plain forest also thins out, down to a
# tenth of its trees, so that boosting sets the cost of the fit.
_PLAIN_DRAWS, _TAIL_DRAWS = 40_000, 5_000


class Candidate(NamedTuple):
    """A learner and its view. ``given`` marks one that the user asked for."""

    name: str
    sees: str
    view: str
    learner: BaseEstimator
    given: bool = False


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
        round(TREES * np.clip(_PLAIN_DRAWS / n, 0.1, 1)),
        max_samples=_draws(n, _PLAIN_DRAWS),
        random_state=training.seed,
    )
    boosting = HistGradientBoostingClassifier(max_iter=TREES, random_state=training.seed)
    return [
        Candidate("plain forest", PLAIN, "raw", forest),
        Candidate("plain boosting", PLAIN, "raw", boosting),
        Candidate("plain linear", PLAIN, "log_odds", _linear()),
    ]


def tail_candidates(
    training: Training, given: BaseEstimator | None, n_rows: int
) -> list[Candidate]:
    """The members that train on the ``n_rows`` largest rows. A given one takes the angle."""

    def trees(view: str) -> BaseEstimator:
        width = VIEWS[view](training.geometry, training.rows.take(np.arange(0))).shape[1]
        return ExtraTreesClassifier(
            TREES,
            min_samples_leaf=3,
            max_features=math.ceil(min(width / 3, 4 * math.sqrt(width))),
            bootstrap=True,
            max_samples=_draws(n_rows, _TAIL_DRAWS),
            random_state=training.seed,
        )

    if given is None:
        angular = [
            Candidate("angular trees", ANGLE, "gaps", trees("gaps")),
            Candidate("angular linear", ANGLE, "gaps", _linear()),
        ]
    else:
        view = view_for(given, "extreme")
        angular = [Candidate(f"angular {name_of(given)}", ANGLE, view, given, True)]
    return [
        *angular,
        Candidate("radial trees", RADIAL, "polar", trees("polar")),
        Candidate("radial linear", RADIAL, "log_odds", _linear()),
    ]


def _linear() -> BaseEstimator:
    return ScaledLogistic(C=0.05, max_iter=1000)


def _draws(n: int, most: int) -> int | None:
    return most if n > most else None
