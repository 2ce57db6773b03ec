"""Trees that another library fitted, which compare float64 values as that library does.

Each value is replaced by its bin among the trees' own thresholds. A bin is a small whole number,
so the float32 walk of ``Trees`` then takes every row the way that the thresholds would.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from tailwise.core.arrays import Flags, Float32s, Floats, Indices, Integers, Matrix, Vector
from tailwise.core.compiled import kernel, reads, writes
from tailwise.core.geometry import CLIP

from ._base import StoredLearner, is_partition, require
from ._trees import Trees, make_links, read_links

_MOST_BINS = 2**24  # float32 holds every whole number up to this
_LOG_CLIP = math.log(CLIP)


class Feature(NamedTuple):
    """An input of the trees, in which a value x also counts as missing if low < x ≤ high."""

    input: int
    low: float = 0.0
    high: float = 0.0


class Split(NamedTuple):
    """A value goes ``left`` if an even number of the ascending ``cuts`` lie strictly below it.

    So a threshold is one cut, and a set of categories is two for each run of them.
    """

    feature: Feature
    cuts: Sequence[float]
    missing_left: bool
    left: int
    right: int


# A tree's root is its first node, and a leaf is its value.
Nodes = Sequence[Split | float]


@dataclass(frozen=True, eq=False)
class ExactTrees(StoredLearner):
    """``inputs`` are the columns of the view that the model takes, in its own order.

    Feature f of ``trees`` is the bin of input ``sources[f]`` among its slice of ``edges``, or
    missing within ``absent[f]``. ``leaves`` has a float64 value for each node, which are added up
    in float32 if ``is_single`` is set. If ``is_reversed`` is set, the trees give the negative
    class.

    With the ``link`` "logistic", the output is a probability, as that of ``Trees`` is. Otherwise it
    is a regressor's mean: the sum of the baseline and the leaves, or for "log" the exponential of
    that sum, clipped to ±``CLIP``.
    """

    inputs: Indices
    sources: Indices
    absent: Matrix
    edges: Vector
    edge_starts: Indices
    trees: Trees
    leaves: Vector
    is_single: bool
    is_reversed: bool = False
    link: Literal["logistic", "identity", "log"] = "logistic"
    kind: Literal["exact_trees"] = "exact_trees"

    exported_from = "base models of trees"
    takes_given = True

    @classmethod
    def pack(
        cls, trees: Sequence[Nodes], width: int, baseline: float | None, is_single: bool = False
    ) -> Self:
        """Pack trees over ``width`` inputs. Raises ValueError if they are unsound or too large."""
        numbers: dict[Feature, int] = {}
        laid_out = [_lay_out(tree, numbers) for tree in trees]
        rows = np.concatenate(laid_out)
        value, (jump, feature, missing_left) = rows[:, 0], rows[:, 1:].astype(np.int64).T
        splits = np.flatnonzero(jump)
        splits = splits[np.argsort(feature[splits], kind="stable")]
        by_feature = np.split(splits, feature[splits].searchsorted(np.arange(len(numbers))))[1:]

        nodes, edges = np.zeros((len(value), 2), np.uint32), []
        for own in by_feature:
            cuts, nodes.view(np.float32)[own, 0] = np.unique(value[own], return_inverse=True)
            edges.append(cuts)
        nodes[splits, 1] = make_links(
            jump[splits], feature[splits], missing_left[splits], len(numbers)
        )
        features = np.array([*numbers], np.float64).reshape(-1, 3)
        packed = cls(
            inputs=np.arange(width),
            sources=features[:, 0].astype(np.int64),
            absent=features[:, 1:].copy(),
            edges=np.concatenate([[], *edges]),
            edge_starts=np.cumsum([0, *map(len, edges)]),
            trees=Trees(nodes, np.cumsum([0, *map(len, laid_out)]), baseline),
            leaves=np.where(jump, 0.0, value),
            is_single=is_single,
        )
        packed.check(width)
        return packed

    def check(self, width: int) -> int:
        inputs, sources, starts = self.inputs, self.sources, self.edge_starts
        require((inputs >= 0) & (inputs < width), "an input of the base model does not exist")
        require((sources >= 0) & (sources < len(inputs)), "a split's column does not exist")
        require(self.absent.shape == (len(sources), 2), "the missing ranges have the wrong shape")
        require(len(starts) == len(sources) + 1, "the bins and the features differ in number")
        require(is_partition(starts, len(self.edges)), "a feature's bins lie outside their array")
        require(np.diff(starts) < _MOST_BINS, "a column has too many thresholds")
        require(~np.isnan(self.edges), "a threshold is not a number")
        require(len(self.leaves) == len(self.trees.nodes), "leaves and nodes differ in number")
        if self.link != "logistic":
            require(self.trees.baseline is not None, "a regressor has no baseline")
            require(not self.is_reversed, "a regressor has no classes to reverse")
        if self.trees.baseline is None:
            require((self.leaves >= 0) & (self.leaves <= 1), "a leaf is not a probability")
        else:
            require(abs(np.append(self.leaves, self.trees.baseline)) <= CLIP, "a leaf is too large")
        return len(sources) + self.trees.check_nodes(len(sources))

    def __call__(self, view: Any) -> Floats:
        bins, total = np.empty((len(view), len(self.sources)), np.float32), np.empty(len(view))
        _write_bins(view, self._columns, self.absent, self.edges, self.edge_starts, bins)
        self.trees.write(bins, total, self.leaves, self.is_single, is_raw=self.link != "logistic")
        if self.link == "logistic":
            return (1 - total if self.is_reversed else total)[:, None]
        mean = np.exp(np.minimum(total, _LOG_CLIP)) if self.link == "log" else total
        return np.clip(mean, -CLIP, CLIP)[:, None]

    def splits(self) -> tuple[Integers, Floats, Flags]:
        """Each split's input and cut, and whether it sends a missing value left."""
        nodes = self.trees.nodes[self.trees.nodes[:, 1] > 0]
        feature, missing_left = read_links(nodes[:, 1], len(self.sources))
        places = self.edge_starts[feature] + nodes.view(np.float32)[:, 0].astype(np.int64)
        return self.sources[feature], self.edges[places], missing_left

    @cached_property
    def _columns(self) -> Integers:
        return self.inputs[self.sources]


def _lay_out(tree: Nodes, numbers: dict[Feature, int]) -> Floats:
    """A row for each packed node: its cut or its value, jump, feature and ``missing_left``.

    A split of many cuts becomes a binary search, all of whose last steps share its two children.
    New features are added to ``numbers``.
    """
    rows: list[Any] = [None]
    waiting = [(0, 0)]  # each node, and its place
    for node, place in waiting:
        if not isinstance(split := tree[node], Split):
            rows[place] = split, 0, 0, 0
            continue
        require(len(waiting) + 2 <= len(tree), "a node of a tree has two parents")
        test = numbers.setdefault(split.feature, len(numbers)), split.missing_left
        children = len(rows) + len(split.cuts) // 2 * 2
        # An even number of cuts ends on the left, so a last one that nothing passes is added.
        searches = [(place, split.cuts if len(split.cuts) % 2 else [*split.cuts, np.inf])]
        for at, cuts in searches:
            if len(cuts) == 1:
                rows[at] = cuts[0], children - at, *test
                continue
            middle = len(cuts) // 2 | 1
            rows[at] = cuts[middle], len(rows) - at, *test
            searches += (len(rows), cuts[:middle]), (len(rows) + 1, cuts[middle + 1 :])
            rows += None, None
        waiting += (split.left, children), (split.right, children + 1)
        rows += None, None
    return np.array(rows, np.float64)


@kernel(
    reads("float64", 2),
    reads("int64"),
    reads("float64", 2),
    reads("float64"),
    reads("int64"),
    writes("float32", 2),
)
def _write_bins(
    X: Floats, columns: Integers, absent: Floats, edges: Floats, starts: Integers, bins: Float32s
) -> None:
    """Count the edges strictly below each value, by a binary search."""
    for i in range(len(X)):
        for f, column in enumerate(columns):
            x, place, size = X[i, column], np.uint64(starts[f]), starts[f + 1] - starts[f]
            while size:
                half = (size + 1) // 2
                place += np.uint64(half * (edges[place + np.uint64(half - 1)] < x))
                size -= half
            is_missing = np.isnan(x) or absent[f, 0] < x <= absent[f, 1]
            bins[i, f] = np.nan if is_missing else np.int64(place) - starts[f]
