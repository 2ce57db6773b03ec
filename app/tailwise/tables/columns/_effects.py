"""Target encoding, for a category with too many levels to give each an indicator."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from tailwise.core.folds import assign_folds
from tailwise.core.rates import caps_for

from .._arrays import Floats, Integers, Mask
from ._column import Column

# With many folds, a forest learns that a level's lower values go with higher targets in their own
# fold, and its held-out scores flatter it. Stretches of time see only the past, and are safe.
_FOLDS, _STRETCHES = 3, 10
_PASSES = 3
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


def learn_effects(
    columns: Sequence[Column], positions: Sequence[Floats], outcomes: Outcomes
) -> Iterator[tuple[Column, Floats]]:
    """Each column with its effects, and the feature to train on.

    A training row's feature comes from the other folds, so that neither its own target nor its
    group's is in it. For rows in time order, it comes from earlier folds alone.
    """
    y, weights, groups, ordered, seed, are_rates = outcomes
    y = y.reshape(len(y), -1)
    weights = np.ones(len(y)) if weights is None else weights / weights.max()
    encoded = [_Encoded.of(*pair, y, weights) for pair in zip(columns, positions, strict=True)]

    def effects_among(rows: Mask) -> list[Floats]:
        found = _backfit(encoded, y, weights * rows)
        return [np.log(np.maximum(1 + each, _LEAST_RATE)) for each in found] if are_rates else found

    units = np.arange(len(y)) if groups is None else groups
    # The fit's own seed may also have shuffled the table, and would sort it back by level.
    folds = assign_folds(units, _STRETCHES if ordered else _FOLDS, ordered, seed + 2**32)
    features = np.zeros((len(columns), len(y)))
    for fold in range(folds.max() + 1):
        known = effects_among(folds < fold if ordered else folds != fold)
        for feature, (codes, *_), effects in zip(features, encoded, known, strict=True):
            own = (folds == fold) & (codes >= 0)
            feature[own] = effects[codes[own]]
    for column, feature, effects in zip(columns, features, effects_among(folds >= 0), strict=True):
        # The learners know nothing of values outside those that they trained on.
        kept = np.clip(effects, feature.min(), feature.max()).tolist()
        learnt = dict(zip(column.effects, kept, strict=True))
        yield Column.model_validate(column.model_dump() | {"effects": learnt}), feature


class _Encoded(NamedTuple):
    """Each row's position among a column's encoded levels, or a negative number.

    The column's effects are on the ``contrast`` [m] of the target's columns.
    """

    codes: Integers
    n_levels: int
    contrast: Floats

    @classmethod
    def of(cls, column: Column, positions: Floats, y: Floats, weights: Floats) -> Self:
        codes = positions.astype(np.int64) - len(column.categories)
        own = codes >= 0
        return cls(codes, len(column.effects), _widest_contrast(codes[own], y[own], weights[own]))


def _backfit(encoded: Sequence[_Encoded], y: Floats, weights: Floats) -> list[Floats]:
    """Each column's effects on what the others leave of y [n, m], where they would be noise."""
    left, found = y.astype(np.float64), [np.zeros(column.n_levels) for column in encoded]
    for _ in range(min(len(encoded), _PASSES)):
        for (codes, n_levels, contrast), effects in zip(encoded, found, strict=True):
            rows = np.flatnonzero((codes >= 0) & (weights > 0))
            before = effects[own := codes[rows]]
            effects[:] = credible_effects(
                own, left[rows] @ contrast + before, weights[rows], n_levels
            )
            left[rows] -= np.outer(effects[own] - before, contrast)
    return found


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
