"""The learners that ``method="auto"`` tries.

The bulk model blends two ensembles of trees, which level off past the training range, with two
linear models, which carry a trend on. The extreme model adds a network, whose trend depends on
direction, and two learners that train on the largest rows and see their direction.
"""

import math

import numpy as np
from sklearn import ensemble

from tailwise.fitting import Candidate, ScaledLogistic

from ._networks import NetworkLearner

TREES = 64
# A tree draws half of the rows, within these bounds. On a long table the plain forest also thins
# out, down to a quarter of its trees, so that boosting sets the cost of the fit.
_LEAST_DRAWS, _MOST_DRAWS = 5_000, 20_000
_THINNED_ABOVE = 25_000


def plain_candidates(n_rows: int, seed: int | None, effort: int = 1) -> list[Candidate]:
    """The members that train on every row.

    ``effort`` multiplies the forest's trees, and the share of the rows that each draws.
    """
    forest = ensemble.RandomForestClassifier(
        math.ceil(effort * TREES * np.clip(_THINNED_ABOVE / n_rows, 0.25, 1)),
        max_samples=min(n_rows, int(np.clip(effort * n_rows // 2, _LEAST_DRAWS, _MOST_DRAWS))),
        random_state=seed,
    )
    boosting = ensemble.HistGradientBoostingClassifier(
        # Above 10,000 rows it stops early once more trees do not help.
        max_iter=round(TREES * np.clip(n_rows / 10_000, 1, 2.5)),
        learning_rate=0.15,
        max_leaf_nodes=int(np.clip(math.isqrt(n_rows) // 6, 12, 31)),
        max_features=0.4,
        l2_regularization=5,
        random_state=seed,
    )
    network = NetworkLearner(random_state=seed)
    return [
        Candidate("plain forest", "columns", "completed", forest, is_ordinary_forest=True),
        # Far out, boosting adds up leaves that no training row reached together, and is
        # confidently wrong. Rows inside the training range cannot show that.
        Candidate("plain boosting", "columns", "completed", boosting, trust=0.0),
        Candidate("plain linear", "columns", "log_odds", ScaledLogistic(C=0.05, max_iter=1000)),
        Candidate("plain log-linear", "columns", "asinh", ScaledLogistic(C=1.0, max_iter=1000)),
        # Where the class follows direction alone, a slight trend with size builds up far out.
        Candidate("network", "columns", "asinh", network, trust=0.6, is_in_bulk=False),
    ]


def tail_candidates(n_rows: int, width: int, seed: int | None) -> list[Candidate]:
    """The members that train on the ``n_rows`` largest rows."""
    trees = ensemble.ExtraTreesClassifier(
        TREES,
        min_samples_leaf=3,
        max_features=math.ceil(min(width / 3, 4 * math.sqrt(width))),
        bootstrap=True,
        max_samples=min(n_rows, _LEAST_DRAWS),
        random_state=seed,
    )
    return [
        Candidate("angular linear", "angle", "gaps", ScaledLogistic(C=0.05, max_iter=1000)),
        Candidate("radial trees", "angle and radius", "polar", trees),
    ]
