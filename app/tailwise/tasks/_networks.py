"""Training small ReLU networks on what a linear model leaves unexplained.

Trees level off past the training rows, and a linear model has one trend for every direction. Far
out, a ReLU network is linear along each ray, so it carries on a trend that depends on direction.
Each network starts by adding nothing to the linear model, and a penalty on its weights keeps it
there unless the rows ask for more.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

from tailwise.core.arrays import Flags, Float32s, Floats, Integers
from tailwise.core.compiled import inlined, kernel, reads, writes
from tailwise.core.geometry import CLIP, has_tail
from tailwise.fitting import effective_size
from tailwise.runtime import Networks

_FIRST_UNITS, _SECOND_UNITS = 32, 16
_BATCH, EPOCHS, _LEARNING_RATE = 128, 100, 0.015
# The row that is farthest from the centre is drawn this many times as often as the nearest.
_EMPHASIS = 7.0
_HUBER_LIMIT = 2.0


@dataclass(frozen=True, eq=False)
class NetworkTrainer:
    """Rows as ``inputs`` [n, width + 1], which are (view − ``centre``) · ``scale`` and then a 1.

    A row is drawn in proportion to its weight times its ``emphasis`` [n].
    """

    inputs: Float32s
    emphasis: Floats
    centre: Floats
    scale: Floats
    random: np.random.Generator

    @classmethod
    def of(cls, view: Float32s, is_seen: Flags, random: np.random.Generator) -> Self:
        """The networks depend only on the columns marked in ``is_seen``.

        An indicator is not standardised, since a rare one would then be the largest input.
        """
        centre, extent = view.mean(axis=0, dtype=np.float64), np.ptp(view, axis=0)
        spread = np.where(has_tail(view), view.std(axis=0, dtype=np.float64), extent)
        scale = (is_seen & (extent > 0)) / np.maximum(spread, 1e-3)
        inputs = np.ones((len(view), view.shape[1] + 1), np.float32)
        inputs[:, :-1] = (view - centre) * scale
        sizes = np.einsum("ij,ij->i", inputs, inputs)
        emphasis = 1 + (_EMPHASIS - 1) * (np.sort(sizes).searchsorted(sizes) / len(view)) ** 3
        return cls(inputs, emphasis, centre, scale, random)

    def train(
        self,
        offsets: Floats,
        targets: Floats | Flags,
        weights: Floats,
        penalty: float,
        most_steps: int,
    ) -> list[Float32s]:
        """One network's layers, whose outputs add to ``offsets`` [n, m].

        Flags are fitted by the log loss, as ``ClassNetworks`` reads log odds, and numbers by
        Huber's loss. The penalty is on the sum of the rows' losses.
        """
        inputs, random = self.inputs, self.random
        shapes = (inputs.shape[1], _FIRST_UNITS), (_FIRST_UNITS, _SECOND_UNITS)
        layers = [random.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
        layers.append(np.zeros((_SECOND_UNITS, targets.shape[1]), np.float32))
        n_steps = min(most_steps, 1 + EPOCHS * int(np.count_nonzero(weights)) // _BATCH)
        batches = _draw(weights * self.emphasis, n_steps * _BATCH, random).reshape(n_steps, _BATCH)
        pair = (
            np.ascontiguousarray(np.clip(a, -CLIP, CLIP), np.float32) for a in (offsets, targets)
        )
        is_logistic = targets.dtype == np.bool_
        _train(inputs, *pair, batches, is_logistic, penalty / effective_size(weights), *layers)
        return layers

    def stored(self, networks: Sequence[list[Float32s]], bounds: Floats) -> Networks:
        """Some trained networks, for the view as it is."""
        firsts, *others = zip(*networks, strict=True)
        first = np.hstack(firsts, dtype=np.float64)
        first[:-1] *= self.scale[:, None]
        first[-1] -= self.centre @ first[:-1]
        return Networks(bounds, first, *(np.vstack(each, dtype=np.float64) for each in others))


def _draw(shares: Floats, n_draws: int, random: np.random.Generator) -> Integers:
    """Rows in proportion to their shares, by systematic sampling and then in random order."""
    ends = np.cumsum(shares)
    places = (np.arange(n_draws) + random.uniform(0.01, 0.99)) * (ends[-1] / n_draws)
    return random.permutation(ends.searchsorted(places))


@inlined
def _where_active(values: Float32s, units: Float32s) -> Float32s:
    """Set the values to zero wherever their units are not positive."""
    flat, own = values.reshape(-1), units.reshape(-1)
    for j in range(len(flat)):
        flat[j] = flat[j] if own[j] > 0 else np.float32(0)
    return values


@inlined
def _to_probabilities(odds: Float32s) -> None:
    m = odds.shape[1]
    for i in range(len(odds)):
        largest = np.float32(0 if m == 1 else -np.inf)
        for c in range(m):
            largest = max(largest, odds[i, c])
        total = np.exp(-largest) if m == 1 else np.float32(0)
        for c in range(m):
            odds[i, c] = np.exp(max(odds[i, c] - largest, np.float32(-30)))
            total += odds[i, c]
        for c in range(m):
            odds[i, c] /= total


@inlined
def _adam(
    layer: Float32s, gradient: Float32s, moments: Float32s, rate: float, penalty: float
) -> None:
    """One step of Adam (Kingma and Ba, 2015). No number becomes subnormal, which would be slow."""
    single = np.float32
    weights, slopes, mean, square = layer.reshape(-1), gradient.reshape(-1), moments[0], moments[1]
    for j in range(len(weights)):
        slope = slopes[j] + single(penalty) * weights[j]
        mean[j] = single(0.9) * mean[j] + single(0.1) * slope + single(1e-20)
        square[j] = single(0.99) * square[j] + single(0.01) * slope * slope + single(1e-20)
        weight = weights[j] - single(rate) * mean[j] / (np.sqrt(square[j]) + single(1e-8))
        weights[j] = weight if abs(weight) > single(1e-9) else single(0)


@kernel(
    *[reads("float32", 2)] * 3,
    reads("int64", 2),
    numba.boolean,
    numba.float64,
    *[writes("float32", 2)] * 3,
)
def _train(
    inputs: Float32s,
    offsets: Float32s,
    targets: Float32s,
    batches: Integers,
    is_logistic: bool,
    penalty: float,
    first: Float32s,
    second: Float32s,
    third: Float32s,
) -> None:
    """Take a step for each batch of rows, at a learning rate that falls to zero."""
    moments = [np.zeros((2, layer.size), np.float32) for layer in (first, second, third)]
    x, m = np.empty((batches.shape[1], inputs.shape[1]), np.float32), targets.shape[1]
    for step, rows in enumerate(batches):
        for i, row in enumerate(rows):
            for j in range(x.shape[1]):
                x[i, j] = inputs[row, j]
        inner = x @ first
        outer = _where_active(inner, inner) @ second
        errors = _where_active(outer, outer) @ third
        for i, row in enumerate(rows):
            for c in range(m):
                errors[i, c] += offsets[row, c]
        if is_logistic:
            _to_probabilities(errors)
        for i, row in enumerate(rows):
            for c in range(m):
                error = errors[i, c] - targets[row, c]
                errors[i, c] = min(max(error, -_HUBER_LIMIT), _HUBER_LIMIT) / len(rows)
        of_outer = _where_active(errors @ third.T, outer)
        of_inner = _where_active(of_outer @ second.T, inner)
        rate = _LEARNING_RATE * (1 - step / len(batches))
        rate *= np.sqrt(1 - 0.99 ** (step + 1)) / (1 - 0.9 ** (step + 1))
        _adam(first, x.T @ of_inner, moments[0], rate, penalty)
        _adam(second, inner.T @ of_outer, moments[1], rate, penalty)
        _adam(third, outer.T @ errors, moments[2], rate, penalty)
