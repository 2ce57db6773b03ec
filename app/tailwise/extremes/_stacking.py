"""From the candidates' held-out probabilities to their weights, and to the size of the region."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ._compiled import Flags, Floats, Integers
from ._ramps import mix

# The data must outweigh about this many rows' worth of trust in the prior weights.
_PRIOR_ROWS = 100
# The prior weight of the plain model in the extreme one.
_PLAIN_SHARE = 2 / 3
# A member with less would cost more to serve than it adds.
_NEGLIGIBLE = 0.04


class Choice(NamedTuple):
    """The candidates' weights in the bulk, in the tail and past the training rows; which region."""

    bulk: Floats
    extreme: Floats
    outer: Floats
    region: int


@dataclass(frozen=True, eq=False)
class Stack:
    """Held-out ``probabilities`` [n, m] from m candidates, of which the first few are plain.

    The bulk weights are learnt on the ``typical`` rows, a uniform sample, and the others on the
    ``large`` rows. ``regions`` [r, n] gives the extreme model's share of each row, for each
    possible region, widest first. Within that, ``outer`` [n] is the share of the outer weights,
    which go only to the candidates marked in ``extrapolates`` [m].
    """

    probabilities: Floats
    n_plain: int
    extrapolates: Flags
    y: Flags
    weights: Floats
    typical: Flags
    large: Flags
    regions: Floats
    outer: Floats

    def choose(self, rows: Flags) -> Choice:
        """Learn the weights and the region from some of the rows."""
        is_plain = np.arange(self.probabilities.shape[1]) < self.n_plain
        bulk = self._weigh(rows & self.typical, is_plain, is_plain / self.n_plain)
        if is_plain.all():
            return Choice(bulk, bulk, bulk, 0)
        prior = np.where(is_plain, _PLAIN_SHARE * bulk, (1 - _PLAIN_SHARE) / np.sum(~is_plain))
        extreme = self._weigh(rows & self.large, np.ones_like(is_plain), prior)
        outer = extreme
        if extreme[~self.extrapolates].any():
            outer = self._weigh(rows & self.large, self.extrapolates, extreme + 1e-6)
        choice = Choice(bulk, extreme, outer, 0)

        # A narrower region must beat the widest by a standard error, on the rows where they differ.
        losses = rows * self.weights * (self._blends(choice)[1] - self.y) ** 2
        gains = losses[0] - losses
        merit = gains.sum(axis=1) - np.linalg.norm(gains, axis=1)
        return choice._replace(region=int(merit.argmax()))

    def cross_fit(self, folds: Integers) -> tuple[Floats, Floats, Floats]:
        """Each row's probability, as chosen without its fold.

        Returns the plain model's [n], the routed model's for each region [r, n], and that of the
        chosen region [n]. Scoring a choice on the rows that made it would flatter it.
        """
        plain, routed = np.empty((2, len(folds)))
        by_region = np.empty(self.regions.shape)
        for fold in np.unique(folds):
            held = folds == fold
            choice = self.choose(~held)
            plain[held], by_region[:, held] = (part[..., held] for part in self._blends(choice))
            routed[held] = by_region[choice.region, held]
        return plain, by_region, routed

    def _blends(self, choice: Choice) -> tuple[Floats, Floats]:
        plain, extreme, outer = (self.probabilities @ weights for weights in choice[:3])
        return plain, mix(plain, mix(extreme, outer, self.outer), self.regions)

    def _weigh(self, rows: Flags, among: Flags, prior: Floats) -> Floats:
        probabilities, weights = self.probabilities[rows][:, among], np.zeros(len(among))
        prior = prior[among] / prior[among].sum()
        weights[among] = blend_weights(probabilities, self.y[rows], self.weights[rows], prior)
        return weights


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
