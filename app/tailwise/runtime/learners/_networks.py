"""Small ReLU networks, and a logistic regression to whose log odds they add."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tailwise.contract.options import MAX_CLASSES
from tailwise.core.arrays import Float32s, Floats, Matrix
from tailwise.core.compiled import kernel, reads, writes

from ._base import StoredLearner, require

# Through three layers, weights this large still give a finite sum of clipped values.
LARGEST_WEIGHT = 1e60
_MOST_NETWORKS = 8  # since each has outputs of its own for every row


@dataclass(frozen=True, eq=False)
class Networks:
    """k networks, each with layers of a and of b units, and m outputs.

    Network i gives relu(relu(x Aᵢ) Bᵢ) Cᵢ, where x is the view, kept within ``bounds`` [2, width],
    and then a 1. The Aᵢ stand side by side in ``first`` [width + 1, k a]. The Bᵢ are stacked in
    ``second`` [k a, b], and the Cᵢ in ``third`` [k b, m].
    """

    bounds: Matrix
    first: Matrix
    second: Matrix
    third: Matrix

    def check(self, width: int, n_outputs: int) -> int:
        """As ``StoredLearner.check``."""
        (n_first, b), (n_second, m) = self.second.shape, self.third.shape
        shapes = self.bounds.shape, self.first.shape, m
        is_sound = shapes == ((2, width), (width + 1, n_first), n_outputs)
        require(is_sound, "a network's layer has the wrong shape")
        is_whole = 0 < b <= n_second and n_second % b == 0 and n_first % (n_second // b) == 0
        require(is_whole, "the layers differ in their number of networks")
        require(n_second <= _MOST_NETWORKS * b, f"there are over {_MOST_NETWORKS} networks")
        arrays = self.bounds, self.first, self.second, self.third
        for array in arrays:
            require(abs(array) <= LARGEST_WEIGHT, "a network's weight is out of range")
        return sum(array.size for array in arrays)

    def __call__(self, view: Float32s) -> Floats:
        """Each network's outputs, [n, k, m]."""
        third = self.third
        found = np.zeros((len(view), len(third) // self.second.shape[1], third.shape[1]))
        _write_outputs(view, self.bounds, self.first, self.second, third, found)
        return found

    def add_sum(self, view: Float32s, total: Floats) -> None:
        """Add every network's first output to ``total`` [n]."""
        _add_sums(self(view), total)


@dataclass(frozen=True, eq=False)
class ClassNetworks(StoredLearner):
    """The mean over the networks of the probabilities that their log odds give.

    Each adds to ``linear`` [width + 1, m], whose last row is the intercept. With m = 1, the output
    is the positive class's probability, and otherwise the softmax of m classes.
    """

    linear: Matrix
    networks: Networks
    kind: Literal["class_networks"] = "class_networks"

    def check(self, width: int) -> int:
        n_inputs, m = self.linear.shape
        require(1 <= m <= MAX_CLASSES, f"a network has 1 to {MAX_CLASSES} outputs")
        require(n_inputs == width + 1, "coefficients and columns differ in number")
        require(abs(self.linear) <= LARGEST_WEIGHT, "a coefficient is out of range")
        return self.linear.size + self.networks.check(width, m)

    def __call__(self, view: Float32s) -> Floats:
        probabilities = np.zeros((len(view), self.linear.shape[1]))
        _write_probabilities(view, self.linear, self.networks(view), probabilities)
        return probabilities


@kernel(reads("float32", 2), *[reads("float64", 2)] * 4, writes("float64", 3))
def _write_outputs(
    view: Float32s, bounds: Floats, first: Floats, second: Floats, third: Floats, found: Floats
) -> None:
    width, (n_first, b), k = view.shape[1], second.shape, found.shape[1]
    inner, outer, a = np.empty(n_first), np.empty(b), n_first // k
    for i in range(len(view)):
        for unit in range(n_first):
            inner[unit] = first[width, unit]
        for j in range(width):
            x = min(max(np.float64(view[i, j]), bounds[0, j]), bounds[1, j])
            for unit in range(n_first if x else 0):
                inner[unit] += x * first[j, unit]
        for network in range(k):
            outer[:] = 0
            for j in range(network * a, (network + 1) * a):
                x = max(inner[j], 0.0)
                for unit in range(b):
                    outer[unit] += x * second[j, unit]
            for unit in range(b):
                for c in range(found.shape[2]):
                    found[i, network, c] += max(outer[unit], 0.0) * third[network * b + unit, c]


@kernel(reads("float64", 3), writes("float64"))
def _add_sums(outputs: Floats, total: Floats) -> None:
    for i in range(len(total)):
        for network in range(outputs.shape[1]):
            total[i] += outputs[i, network, 0]


@kernel(reads("float32", 2), reads("float64", 2), writes("float64", 3), writes("float64", 2))
def _write_probabilities(view: Float32s, linear: Floats, odds: Floats, found: Floats) -> None:
    width, (_, k, m) = view.shape[1], odds.shape
    for i in range(len(view)):
        for c in range(m):
            margin = linear[width, c]
            for j in range(width):
                margin += view[i, j] * linear[j, c]
            for network in range(k):
                odds[i, network, c] += margin
        for network in range(k):
            largest = 0.0 if m == 1 else -np.inf
            for c in range(m):
                largest = max(largest, odds[i, network, c])
            total = np.exp(-largest) if m == 1 else 0.0
            for c in range(m):
                odds[i, network, c] = np.exp(odds[i, network, c] - largest)
                total += odds[i, network, c]
            for c in range(m):
                found[i, c] += odds[i, network, c] / (k * total)
