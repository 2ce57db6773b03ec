"""Forests and boosted trees, packed into eight bytes a node and walked without branching.

A node is a float32 and a uint32 *link*, ``jump << bits | slot``. A row steps from node i to node
``i + jump + (row[slot] > float)``, so siblings are adjacent. A row of w values is spread over
2 w + 1 slots, which settles leaves and missing values with no further test:

* slot 0 holds -inf. A leaf's link is 0, so a row that reaches it stays; its float is its value.
* slot 1 + 2 j holds value j, or -inf if that is missing, which sends it left.
* slot 2 + 2 j holds value j, or +inf if that is missing, which sends it right.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from tailwise.extremes._compiled import Flags, Floats, Integers, Singles, kernel, reads, writes

Words = NDArray[np.uint32]

# Walks under way at once. They do not depend on each other, so their cache misses overlap.
_LANES = 1024
_STRIDE = 3


class Tree(NamedTuple):
    """One tree as its learner holds it, with the root first and one entry for each node.

    A row goes to ``left`` where its ``feature`` is ≤ ``threshold``, else to ``right``.
    """

    is_leaf: Flags
    left: NDArray[Any]
    right: NDArray[Any]
    feature: NDArray[Any]
    threshold: Floats
    missing_left: NDArray[Any]
    value: Floats
    count: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees laid end to end in ``nodes`` [m, 2]; tree i owns ``starts[i]:starts[i + 1]``.

    With no ``baseline`` the probability is the mean of the leaves that a row reaches, as in a
    forest. Otherwise it is the logistic function of their sum plus the baseline, as in boosting.
    """

    nodes: Words
    starts: Integers
    baseline: float | None

    def __call__(self, view: Singles) -> Floats:
        """The probability of the positive class for each row of ``view`` [n, width]."""
        total = np.empty(len(view))
        boosted, baseline = self.baseline is not None, self.baseline or 0.0
        _walk(view, self.nodes, self.starts, slot_bits(view.shape[1]), boosted, baseline, total)
        return total

    def longest_walk(self, width: int) -> int:
        """The most nodes that a row can visit, or -1 if a link leads outside its tree or the row."""
        depths = np.zeros(len(self.nodes), np.int32)
        _survey(self.nodes, self.starts, slot_bits(width), width, depths)
        return (
            -1 if depths.min() < 0 else int(np.maximum.reduceat(depths + 1, self.starts[:-1]).sum())
        )


def slot_bits(width: int) -> int:
    """How many of a link's low bits hold the slot."""
    return (2 * width).bit_length()


def pack(trees: Sequence[Tree], width: int, baseline: float | None = None) -> Trees:
    """Pack trees over ``width`` features. Raises ValueError if a jump outgrows its link."""
    starts = np.cumsum([0, *(len(tree.is_leaf) for tree in trees)])
    return Trees(np.concatenate([_pack(tree, width) for tree in trees]), starts, baseline)


def constant(probability: float) -> Trees:
    """One leaf, which gives every row the same probability."""
    return Trees(np.float32([[probability, 0]]).view(np.uint32), np.arange(2), None)


def _pack(tree: Tree, width: int) -> Words:
    # The children of the i-th split go to places 2 i + 1 and 2 i + 2. Learners number a parent
    # before its children, so every jump is forward.
    splits = np.flatnonzero(~tree.is_leaf)
    place = np.zeros(len(tree.is_leaf), np.int64)
    place[tree.left[splits]] = 2 * np.arange(len(splits)) + 1
    place[tree.right[splits]] = 2 * np.arange(len(splits)) + 2

    jump = place[tree.left[splits]] - place[splits]
    slot = 1 + 2 * tree.feature[splits] + (tree.missing_left[splits] == 0)
    links = jump << slot_bits(width) | slot
    if links.max(initial=0) >= 2**32:
        raise ValueError(f"a tree of {len(place):,} nodes is too large for {width:,} columns")

    nodes = np.zeros((len(place), 2), np.uint32)
    floats = nodes.view(np.float32)[:, 0]
    floats[place] = tree.value
    floats[place[splits]] = _round_down(tree.threshold[splits])
    nodes[place[splits], 1] = links
    return nodes


def _round_down(thresholds: Floats) -> Singles:
    """The largest finite float32 ≤ each threshold, which splits float32 values just as it does."""
    single = np.minimum(thresholds, np.finfo(np.float32).max).astype(np.float32)
    return np.where(single > thresholds, np.nextafter(single, np.float32(-np.inf)), single)


@kernel(reads("uint32", 2), reads("int64"), numba.int64, numba.int64, writes("int32"))
def _survey(nodes: Words, starts: Integers, bits: int, width: int, depths: NDArray[Any]) -> None:
    """Find each node's depth. Stop at the first link that is unsafe, and mark its node -1."""
    for tree in range(len(starts) - 1):
        stop = starts[tree + 1]
        for node in range(starts[tree], stop):
            link = np.int64(nodes[node, 1])
            if link == 0:
                continue
            left, slot = node + (link >> bits), link & ((1 << bits) - 1)
            if left <= node or left + 1 >= stop or slot < 1 or slot > 2 * width:
                depths[node] = -1
                return
            depths[left] = max(depths[left], depths[node] + 1)
            depths[left + 1] = max(depths[left + 1], depths[node] + 1)


@kernel(
    reads("float32", 2),
    reads("uint32", 2),
    reads("int64"),
    numba.uint64,
    numba.boolean,
    numba.float64,
    writes("float64"),
)
def _walk(
    view: Singles,
    nodes: Words,
    starts: Integers,
    bits: int,
    boosted: bool,
    baseline: float,
    total: Floats,
) -> None:
    # Indices are unsigned throughout, which spares numba's test for negative ones.
    u = np.uint64
    words = nodes.reshape(-1)
    floats = words.view(np.float32)
    mask = (u(1) << u(bits)) - u(1)
    n, width = view.shape
    n_trees, n_slots = len(starts) - 1, 2 * width + 1
    slots = np.empty(min(n, _LANES) * n_slots, np.float32)
    # A lane is one row in one tree: the node it is at, and where its row's slots begin.
    lanes = np.empty(3 * _LANES, np.uint32)
    at, origin, walking = lanes[:_LANES], lanes[_LANES : 2 * _LANES], lanes[2 * _LANES :]

    for first_row in range(0, n, _LANES):
        n_rows = min(_LANES, n - first_row)
        for i in range(n_rows):
            total[first_row + i] = baseline
            slots[i * n_slots] = -np.inf
            for j in range(width):
                x = view[first_row + i, j]
                slots[i * n_slots + 2 * j + 1] = -np.inf if np.isnan(x) else x
                slots[i * n_slots + 2 * j + 2] = np.inf if np.isnan(x) else x

        # Many rows share one tree, which stays in the cache; a few rows fan out over many trees.
        group = _LANES // n_rows
        for first_tree in range(0, n_trees, group):
            n_group = min(group, n_trees - first_tree)
            for tree in range(n_group):
                for i in range(n_rows):
                    lane = u(tree * n_rows + i)
                    at[lane] = starts[first_tree + tree]
                    origin[lane] = i * n_slots
                    walking[lane] = lane

            n_walking = u(n_group * n_rows)
            while n_walking:
                n_left = u(0)
                for turn in range(n_walking):
                    lane = walking[turn]
                    node, row = u(at[lane]), u(origin[lane])
                    for _ in range(_STRIDE):
                        link = u(words[u(2) * node + u(1)])
                        right = slots[row + (link & mask)] > floats[u(2) * node]
                        node += (link >> u(bits)) + u(right)
                    at[lane] = node
                    walking[n_left] = lane
                    n_left += u(link != 0)
                n_walking = n_left

            for tree in range(n_group):
                for i in range(n_rows):
                    total[u(first_row + i)] += floats[u(2) * u(at[u(tree * n_rows + i)])]

    for i in range(n):
        total[i] = 1 / (1 + np.exp(-total[i])) if boosted else total[i] / n_trees
