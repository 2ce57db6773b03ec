"""From the candidates' held-out probabilities to their weights, and to the size of the region."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ._compiled import Flags, Floats, Integers

# The data must outweigh about this many rows' worth of trust in the prior weights.
_PRIOR_ROWS = 100
# The prior weight of the plain model in the extreme one.
_PLAIN_SHARE = 2 / 3
# A member with less would cost more to serve than it adds.
_NEGLIGIBLE = 0.04


class Choice(NamedTuple):
    """The plain candidates' weights in the bulk, all weights in the tail, and which region."""

    bulk: Floats
    extreme: Floats
    region: int


@dataclass(frozen=True, eq=False)
class Stack:
    """Held-out ``probabilities`` [n, m] from m candidates, of which the first few are plain.

    The bulk weights are learnt on the ``typical`` rows, a uniform sample, and the extreme ones on
    the ``large`` rows. ``regions`` [r, n] marks the rows of each possible region, widest first.
    """

    probabilities: Floats
    n_plain: int
    y: Flags
    weights: Floats
    typical: Flags
    large: Flags
    regions: Flags

    def choose(self, rows: Flags) -> Choice:
        """Learn the weights and the region from some of the rows."""
        n_tail = self.probabilities.shape[1] - self.n_plain
        bulk = self._weigh(rows & self.typical, np.full(self.n_plain, 1 / self.n_plain))
        if not n_tail:
            return Choice(bulk, bulk, 0)
        prior = np.append(_PLAIN_SHARE * bulk, np.full(n_tail, (1 - _PLAIN_SHARE) / n_tail))
        choice = Choice(bulk, self._weigh(rows & self.large, prior), 0)

        # A narrower region must beat the widest by a standard error, on the rows between them.
        plain, extreme = self._blends(choice)
        gains = rows * self.weights * ((plain - self.y) ** 2 - (extreme - self.y) ** 2)
        given_up = self.regions[0] & ~self.regions
        merit = -(given_up @ gains) - np.sqrt(given_up @ gains**2)
        return choice._replace(region=int(merit.argmax()))

    def cross_fit(self, folds: Integers) -> tuple[Floats, Floats, Floats]:
        """Each row's plain, extreme and routed probability, as chosen without its fold.

        Scoring a choice on the rows that made it would flatter it.
        """
        answers = np.empty((3, len(folds)))
        for fold in np.unique(folds):
            held = folds == fold
            choice = self.choose(~held)
            plain, extreme = self._blends(choice)
            routed = np.where(self.regions[choice.region], extreme, plain)
            answers[:, held] = plain[held], extreme[held], routed[held]
        return answers[0], answers[1], answers[2]

    def _blends(self, choice: Choice) -> tuple[Floats, Floats]:
        plain = self.probabilities[:, : self.n_plain] @ choice.bulk
        return plain, self.probabilities @ choice.extreme

    def _weigh(self, rows: Flags, prior: Floats) -> Floats:
        probabilities = self.probabilities[rows, : len(prior)]
        return blend_weights(probabilities, self.y[rows], self.weights[rows], prior)


def blend_weights(probabilities: Floats, y: Flags, weights: Floats, prior: Floats) -> Floats:
    """Weights w ≥ 0 that sum to one and minimise the blend's Brier score + λ ‖w − prior‖².

    λ is in proportion to the best member's score, and falls with the number of rows. So members
    that score alike keep their prior weights, and one that is far worse still gets none.
    """
    if not len(y):
        return prior
    shares = weights / weights.sum()
    errors = (probabilities - y[:, None]) * np.sqrt(shares)[:, None]
    pull = _PRIOR_ROWS * (shares @ shares) * (errors**2).sum(axis=0).min() + 1e-9
    # Both terms are homogeneous in w, so a soft constraint on its sum gives the exact direction.
    m = len(prior)
    system = np.vstack([errors, np.sqrt(pull) * (np.eye(m) - prior[:, None]), np.ones(m)])
    target = np.append(np.zeros(len(system) - 1), 1.0)
    solution = nnls(system, target, maxiter=100 * m)[0]
    solution = np.round(solution / solution.sum(), 6)  # so that threads' rounding cannot show
    solution[solution < _NEGLIGIBLE] = 0
    return solution / solution.sum()
