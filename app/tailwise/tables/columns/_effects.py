"""Target encoding, for a category with too many levels to give each an indicator."""

from typing import NamedTuple, Self

import numpy as np

from tailwise.core.folds import assign_folds
from tailwise.core.rates import caps_for

from .._arrays import Floats, Integers, Mask
from ._column import Column

# With many folds, a forest learns that a level's lower values go with higher targets in their own
# fold, and its held-out scores flatter it. Stretches of time see only the past, and are safe.
_FOLDS, _STRETCHES = 3, 10
_LEAST_RATE = 0.02


class Outcomes(NamedTuple):
    """Each training row's target as numbers, and how the rows are weighed and held out."""

    y: Floats
    weights: Floats | None
    groups: Integers | None
    ordered: bool
    seed: int
    are_rates: bool = False  # y then averages 1, and an effect is the logarithm of a level's rate

    def of_rates(self, amounts: Floats, exposures: Floats) -> Self:
        """The amounts for each unit of exposure, which weighs them. The largest few are capped."""
        amounts = np.where(exposures > 0, amounts.clip(0), 0)
        if not amounts.any():
            return self
        amounts = np.minimum(amounts, caps_for(amounts, exposures))
        weights = exposures * (1 if self.weights is None else self.weights)
        rates = np.divide(amounts, exposures, out=np.zeros(len(amounts)), where=exposures > 0)
        return self._replace(
            y=rates / np.average(rates, weights=weights), weights=weights, are_rates=True
        )


def learn_effects(column: Column, positions: Floats, outcomes: Outcomes) -> tuple[Column, Floats]:
    """The column with its effects, and the feature to train on.

    A training row's feature comes from the other folds, so that neither its own target nor its
    group's is in it. For rows in time order, it comes from earlier folds alone.
    """
    y, weights, groups, ordered, seed, are_rates = outcomes
    weights = np.ones(len(y)) if weights is None else weights / weights.max()
    codes = positions.astype(np.int64) - len(column.categories)
    is_encoded = codes >= 0
    if y.ndim > 1:
        y = y @ _widest_contrast(codes[is_encoded], y[is_encoded], weights[is_encoded])

    def effects_among(rows: Mask) -> Floats:
        rows = rows & is_encoded & (weights > 0)
        found = credible_effects(codes[rows], y[rows], weights[rows], len(column.effects))
        return np.log(np.maximum(1 + found, _LEAST_RATE)) if are_rates else found

    units = np.arange(len(y)) if groups is None else groups
    # The fit's own seed may also have shuffled the table, and would sort it back by level.
    folds = assign_folds(units, _STRETCHES if ordered else _FOLDS, ordered, seed + 2**32)
    feature = np.zeros(len(y))
    for fold in range(folds.max() + 1):
        own = (folds == fold) & is_encoded
        feature[own] = effects_among(folds < fold if ordered else folds != fold)[codes[own]]
    # The learners know nothing of values outside those that they trained on.
    effects = np.clip(effects_among(is_encoded), feature.min(), feature.max())
    learnt = dict(zip(column.effects, effects.tolist(), strict=True))
    return Column.model_validate(column.model_dump() | {"effects": learnt}), feature


def _widest_contrast(codes: Integers, y: Floats, weights: Floats) -> Floats:
    """The unit mix of the columns of y [n, m] whose mean differs most between the levels."""
    tiny = np.finfo(np.float64).tiny
    excess = y - weights @ y / max(weights.sum(), tiny)
    sums = np.array([np.bincount(codes, weights * each) for each in excess.T])
    between = sums / np.maximum(np.bincount(codes, weights), tiny) @ sums.T
    contrast = np.linalg.eigh(between).eigenvectors[:, -1]
    return contrast * np.sign(contrast[abs(contrast).argmax()])


def credible_effects(codes: Integers, y: Floats, weights: Floats, n_levels: int) -> Floats:
    """How far each level's mean target lies from the overall mean, shrunk for its few rows.

    The shrinkage is Bühlmann and Straub's credibility. If the levels differ no more than chance
    would have them, every effect is zero.
    """
    exposure = np.bincount(codes, weights, n_levels)
    n_seen, total = np.count_nonzero(exposure), weights.sum()
    if not 1 < n_seen < len(y):
        return np.zeros(n_levels)
    excess = y - weights @ y / total
    means = np.bincount(codes, weights * excess, n_levels) / np.where(exposure > 0, exposure, 1)
    within = weights @ (excess - means[codes]) ** 2 / (len(y) - n_seen)
    spread = exposure @ means**2 - (n_seen - 1) * within
    if spread <= 0 or (effective := total - exposure @ exposure / total) <= 0:
        return np.zeros(n_levels)
    signal = exposure * spread / effective
    return means * np.divide(signal, signal + within, out=np.zeros(n_levels), where=exposure > 0)
