"""From the candidates' held-out outputs to their weights, and to the size of the region."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.ramps import mix

from ._objective import Objective

# The data must outweigh about this many rows' worth of trust in the prior weights.
_PRIOR_ROWS = 100
# The prior weight of the bulk model in the extreme one.
_PLAIN_SHARE = 2 / 3
# On real tables the class mostly goes on changing with size, which a model of direction cannot
# follow. So its prior outer weight is this share of another candidate's.
_DIRECTION_PRIOR = 0.1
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
    """Held-out ``outputs`` [n, m] from each of c candidates, of which the first few are plain.

    The bulk weights are learnt on the ``typical`` rows, a uniform sample, and the others on the
    ``large`` rows. ``regions`` [r, n] gives the extreme model's share of each row, for each
    possible region, widest first. Within that, ``outer`` [n] is the share of the outer weights.
    A candidate has a part in as much of those as its ``trust`` [c] says, and the first has more if
    it ``has_base``, a base model. ``sees_columns`` [c] marks those that are no model of direction.
    """

    objective: Objective
    outputs: Floats  # [n, m, c]
    n_plain: int
    trust: Floats
    sees_columns: Flags
    y: NDArray[Any]
    weights: Floats
    typical: Flags
    large: Flags
    regions: Floats
    outer: Floats
    has_base: bool = False

    def choose(self, rows: Flags) -> Choice:
        """Learn the weights and the region from some of the rows."""
        is_plain = np.arange(self.outputs.shape[2]) < self.n_plain
        bulk = self._weigh(rows & self.typical, is_plain, is_plain / self.n_plain)
        if is_plain.all():
            return Choice(bulk, bulk, bulk, 0)
        prior = np.where(is_plain, _PLAIN_SHARE * bulk, (1 - _PLAIN_SHARE) / np.sum(~is_plain))
        extreme = self._weigh(rows & self.large, np.ones_like(is_plain), prior)
        outer = extreme
        if (self.trust < 1).any():
            outer = self._outer(rows & self.large)
        if self.has_base:
            # A base model may have learnt from far more rows, and larger ones. So the more
            # weight it earns on these rows, the more of that weight it keeps beyond them.
            outer = mix(outer, bulk, extreme[0] ** 2)
        choice = Choice(bulk, extreme, outer, 0)

        # A narrower region must beat the widest by a standard error, on the rows where they differ.
        rows = rows & self.regions.any(axis=0)
        losses = self.objective.loss(self._blends(choice, rows)[1], self.y[rows])
        losses = self.weights[rows] * losses
        gains = losses[0] - losses
        merit = gains.sum(axis=1) - np.hypot.reduce(gains, axis=1)
        return choice._replace(region=int(merit.argmax()))

    def cross_fit(self, folds: Integers) -> tuple[Floats, Floats, Floats]:
        """Each row's outputs, as chosen without its fold.

        Returns the bulk model's [n, m], the routed model's for each region [r, n, m], and those
        of the chosen region [n, m]. Scoring a choice on the rows that made it would flatter it.
        """
        plain, routed = np.empty((2, *self.outputs.shape[:2]))
        by_region = np.empty((len(self.regions), *plain.shape))
        for fold in np.unique(folds):
            held = folds == fold
            choice = self.choose(~held)
            plain[held], by_region[:, held] = self._blends(choice, held)
            routed[held] = by_region[choice.region, held]
        return plain, by_region, routed

    def _outer(self, rows: Flags) -> Floats:
        """The mean of the weights that the candidates get at each level of trust."""
        levels = np.unique(np.append(self.trust, 0))
        prior = np.where(self.sees_columns, 1.0, _DIRECTION_PRIOR)
        found = [self._weigh(rows, self.trust >= level, prior) for level in levels[1:]]
        return np.diff(levels) @ found

    def _blends(self, choice: Choice, rows: Flags) -> tuple[Floats, Floats]:
        outputs = self.outputs[rows]
        plain, extreme, outer = (np.tensordot(outputs, weights, 1) for weights in choice[:3])
        tail = mix(extreme, outer, self.outer[rows, None])
        return plain, mix(plain, tail, self.regions[:, rows, None])

    def _weigh(self, rows: Flags, among: Flags, prior: Floats) -> Floats:
        found = prior[among] / prior[among].sum()
        if rows.any():
            outputs = self.outputs[rows][..., among]
            found = self.objective.blend_weights(outputs, self.y[rows], self.weights[rows], found)
            found = np.round(found, 6)  # so that threads' rounding cannot show
            found[found < _NEGLIGIBLE] = 0
            found /= found.sum()
        weights = np.zeros(len(among))
        weights[among] = found
        return weights


def least_squares_weights(errors: Floats, weights: Floats, prior: Floats) -> Floats:
    """Weights w ≥ 0 that sum to one and minimise the blend's squared error + λ ‖w − prior‖².

    ``errors`` [n, m, c] are each candidate's outputs less their targets. λ is in proportion to the
    best one's loss, and falls with the number of rows. So candidates that score alike keep their
    prior weights, and one that is far worse still gets none.
    """
    shares = weights / weights.sum()
    errors = (errors * np.sqrt(shares)[:, None, None]).reshape(-1, len(prior))
    pull = _PRIOR_ROWS * (shares @ shares) * (errors**2).sum(axis=0).min() + 1e-9
    # Both terms are homogeneous in w, so a soft constraint on its sum gives the exact direction.
    m = len(prior)
    system = np.vstack([errors, np.sqrt(pull) * (np.eye(m) - prior[:, None]), np.ones(m)])
    target = np.append(np.zeros(len(system) - 1), 1.0)
    solution = nnls(system, target, maxiter=100 * m)[0]
    return solution / solution.sum()
