"""The two steps that each part of a distribution is fitted in: a linear model, then trees.

Each step also predicts every training row without that row's cluster. Residuals from rows that a
model has seen would be too small, and its quantiles too close together.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from tailwise.core.arrays import Flags, Float32s, Floats, Integers
from tailwise.core.compiled import kernel, reads, writes
from tailwise.core.folds import assign_folds
from tailwise.fitting import TrainingRows
from tailwise.runtime import LARGEST, Line, Networks, Trees

from .._networks import NetworkTrainer
from ._ridge import ridge

_FOLDS = 5
_NETWORKS, _STEPS, _PENALTY, _FEWEST_FOR_NETWORKS = 3, 600, 5.0, 100
_SHRINKAGES = np.array([0.0, 10, 40, 160, 640, 2560])
_PRUNED = 1 / 8  # a node is a leaf if its rows are fewer than this share of the shrinkage
# On a longer table a forest thins out, down to a third of its trees, each of a bounded size.
_THINNED_ABOVE, _MOST_DRAWS = 8_000, 15_000
# A forest's mean understates what it has found, so held-out rows may scale it up by this much.
_MOST_GAIN = 1.5
_MARGIN = 0.1  # the share of its range by which a value must pass it to be well past


class Fitted(NamedTuple):
    """A linear model, its predictions for the training rows, and its held-out ones."""

    model: Line
    fitted: Floats
    held_out: Floats


@dataclass(frozen=True, eq=False)
class Design:
    """Training rows. ``signs`` has 1 or -1 for each monotone column of the view, and else 0."""

    view: Float32s
    weights: Floats
    clusters: Integers
    signs: Integers
    random: np.random.Generator

    @classmethod
    def of(cls, rows: TrainingRows, view: Float32s) -> Self:
        """A view of all the training rows, with no monotone column."""
        (weights, clusters, _), signs = rows.sample, np.zeros(view.shape[1], np.int64)
        return cls(view, weights, clusters, signs, np.random.default_rng(rows.seed))

    def take(self, rows: Flags) -> Self:
        """Some of the rows."""
        parts = self.view[rows], self.weights[rows], self.clusters[rows]
        return type(self)(*parts, self.signs, self.random)

    def mirrored(self) -> Self:
        """The same rows, for a model that must move against each monotone column."""
        return replace(self, signs=-self.signs)

    def without_monotone(self) -> Self:
        """The same rows, for a model that must not depend on the monotone columns."""
        return replace(self, view=self.view * (self.signs == 0), signs=0 * self.signs)

    def held_out(self, n_folds: int) -> list[Flags]:
        """The rows of each of some random folds. No cluster is split."""
        folds = assign_folds(self._units, n_folds, False, int(self.random.integers(2**32)))
        return [folds == fold for fold in range(folds.max() + 1)]

    def linear(
        self, target: Floats, weights: Floats | float = 1, power: float = 0.0, least: float = 0.0
    ) -> Fitted:
        """Ridge regression on standardised columns, with the best penalty from ``least`` up."""
        weights = self.weights * weights
        weights, X = weights / weights.mean(), stretch(self.view.astype(np.float64), power)
        centre, mean = weights @ X / len(X), weights @ target / len(X)
        X, target = X - centre, target - mean
        spread = np.maximum(np.sqrt(weights @ X**2 / len(X)), 1e-5)
        X = np.column_stack([X / spread, np.ones(len(X))])
        solution, held_out = ridge(X, target, weights, self._folds, np.append(self.signs, 0), least)
        coef = solution[:-1] / spread
        model = Line(coef, float(mean + solution[-1] - coef @ centre), power=power)
        return Fitted(model, X @ solution + mean, held_out + mean)

    def trees(
        self, target: Floats, n_trees: int, leaf: int, weights: Floats | float = 1
    ) -> tuple[Trees | None, Floats]:
        """Extra trees, shrunk as far as held-out rows ask; and their held-out predictions.

        They come in pairs, which train on opposite halves of the clusters.
        """
        n, width = self.view.shape
        weights, size = self.weights * weights, abs(target).max()
        if n < 4 * leaf or not (size and width):
            return None, np.zeros(n)
        target, held_out, trees = target / size, np.zeros((n, len(self._shrinkages))), []
        parameters = {
            "min_samples_leaf": leaf,
            "max_features": min(width, math.ceil(6 * math.sqrt(width))),
            "monotonic_cst": self.signs if self.signs.any() else None,
            "random_state": np.random.RandomState(self.random.integers(2**32)),
        }
        n_pairs = math.ceil(n_trees / 2 * np.clip(_THINNED_ABOVE / n, 1 / 3, 1))
        with config_context(skip_parameter_validation=True):
            for train, test in self._halves(n_pairs):
                tree = ExtraTreeRegressor(**parameters)
                tree.fit(self.view[train], target[train], weights[train], check_input=False)
                values = _shrunk_values(tree.tree_, self._shrinkages)
                held_out[test] += values[tree.tree_.apply(self.view[test])]
                trees.append((tree.tree_, values))
        held_out *= 2 / len(trees)
        agreements, variances = (weights * target) @ held_out, weights @ held_out**2
        factors = np.clip(agreements / np.maximum(variances, 1e-300), 0, _MOST_GAIN)
        best = np.argmax(factors * (2 * agreements - factors * variances))
        if not _explains(factors[best] * held_out[:, best], target, weights):
            return None, np.zeros(n)
        factor, least = size * factors[best], _PRUNED * self._shrinkages[best]
        leaves = [(tree, factor * values[:, best]) for tree, values in trees]
        return Trees.with_values(leaves, width, least), factor * held_out[:, best]

    def networks(
        self, target: Floats, size: float, weights: Floats
    ) -> tuple[Networks | None, Floats, Floats]:
        """Networks whose sum fits a target of this typical size; that sum, and its held-out values.

        Each leaves out one fold. They ignore the monotone columns, level off once a value is well
        past its range, and are shrunk as far as held-out rows ask.
        """
        weights, (fitted, held_out) = self.weights * weights, np.zeros((2, len(target)))
        if len(target) < _FEWEST_FOR_NETWORKS or not self.view.shape[1]:
            return None, fitted, held_out
        trainer = NetworkTrainer.of(self.view, self.signs == 0, self.random)
        folds = self.held_out(_NETWORKS)
        pair = np.zeros((len(target), 1)), target[:, None] / size
        layers = [trainer.train(*pair, weights * ~fold, _PENALTY, _STEPS) for fold in folds]
        networks = trainer.stored(layers, _well_past(self.view))
        outputs = networks(self.view)[..., 0]
        held_out = (outputs * np.column_stack(folds)).sum(axis=1)
        factor = min((weights * target) @ held_out / max(weights @ held_out**2, 1e-300), size)
        if factor <= 0 or not _explains(factor / size * held_out, target / size, weights):
            return None, fitted, 0 * held_out
        networks = replace(networks, third=networks.third * (factor / len(folds)))
        return networks, factor * outputs.mean(axis=1), factor * held_out

    def _halves(self, n_pairs: int) -> Iterator[tuple[Integers, Flags]]:
        for _ in range(n_pairs):
            for half in self.held_out(2):
                yield self.random.permutation(np.flatnonzero(half))[:_MOST_DRAWS], ~half

    @property
    def _shrinkages(self) -> Floats:
        """Shrinking some leaves more than others could undo a monotone constraint."""
        return _SHRINKAGES[:1] if self.signs.any() else _SHRINKAGES

    @cached_property
    def _units(self) -> Integers:
        """The clusters numbered 0, 1, …; or the rows, if all are in one."""
        units = np.unique(self.clusters, return_inverse=True)[1]
        return units if units.any() else np.arange(len(units))

    @cached_property
    def _folds(self) -> list[Integers]:
        return [np.flatnonzero(fold) for fold in self.held_out(_FOLDS)]


def _explains(held_out: Floats, target: Floats, weights: Floats) -> bool:
    """Whether held-out predictions lower the squared error by enough to be worth serving.

    As in Akaike's criterion, that is by more than two rows' share.
    """
    before, after = weights @ target**2, weights @ (target - held_out) ** 2
    return bool(len(target) * (before - after) > 2 * before)


def limit_slopes(line: Line, view: Float32s, steepest: float) -> Line:
    """The line, with no greater slope than this once a value is well past its training range.

    Columns that go together can have large and opposite coefficients. One mistyped value would
    otherwise give an answer millions of times too large.
    """
    ends = stretch(_well_past(view), line.power)
    most = steepest / stretch_slope(abs(ends).max(axis=0), line.power)
    return replace(line, beyond=np.vstack([ends, np.clip(line.coef, -most, most)]))


def _well_past(view: Float32s) -> Floats:
    """The values [2, width] below and above which a value is well past its column's range."""
    low, high = view.min(axis=0).astype(np.float64), view.max(axis=0).astype(np.float64)
    return np.array([low, high]) + _MARGIN * (high - low) * [[-1], [1]]


def stretch_slope(stretched: Floats, power: float) -> Floats:
    """The derivative of ``stretch``, from its value."""
    return np.hypot(1, power * stretched)


def stretch(values: Floats, power: float) -> Floats:
    """sinh(power · values) / power, which undoes that much of an asinh."""
    if not power:
        return values
    with np.errstate(over="ignore"):
        return np.clip(np.sinh(power * values) / power, -LARGEST, LARGEST)


def _shrunk_values(tree: Any, shrinkages: Floats) -> Floats:
    """Each node's value under hierarchical shrinkage (Agarwal and others, 2022), [nodes, s].

    The change from a node of n rows to its child is divided by 1 + shrinkage / n. Where that
    leaves almost nothing, there is no change, so that the tree can be pruned there.
    """
    values = np.empty((tree.node_count, len(shrinkages)))
    children = np.array([tree.children_left, tree.children_right], np.int64)
    sizes = tree.n_node_samples.astype(np.float64)
    _shrink(children, tree.value.ravel().copy(), sizes, shrinkages, values)
    return values


@kernel(reads("int64", 2), *[reads("float64")] * 3, writes("float64", 2))
def _shrink(
    children: Integers, means: Floats, sizes: Floats, shrinkages: Floats, values: Floats
) -> None:
    values[0] = means[0]
    for node in range(len(means)):  # a parent comes before its children
        for child in children[:, node]:
            if child >= 0:
                for s, shrinkage in enumerate(shrinkages):
                    change = (means[child] - means[node]) / (1 + shrinkage / sizes[node])
                    is_split = sizes[node] >= _PRUNED * shrinkage
                    values[child, s] = values[node, s] + is_split * change
