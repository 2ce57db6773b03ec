"""Forests and boosted trees, packed into eight bytes a node and walked without branching.

A node is a float32 and a uint32 *link*, ``jump << bits | slot``. A row steps from node i to node
``i + jump + (row[slot] > float)``, so siblings are adjacent. A row of w values is spread over
2 w + 2 slots, which settles leaves and missing values with no further test:

* slot 0 holds -inf. A leaf's link is 0, so a row that reaches it stays; its float is its value.
* slot 1 is not used.
* slot 2 + 2 j holds value j, or -inf if that is missing, which sends it left.
* slot 3 + 2 j holds value j, or +inf if that is missing, which sends it right.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from tailwise.extremes._compiled import Flags, Floats, Integers, Singles, kernel, reads, writes

from ._walk import Words, walk


class Tree(NamedTuple):
    """One tree as its learner holds it, with the root first and one entry for each node.

    A row goes to ``left`` where its ``feature`` is ≤ ``threshold``, else to ``right``.
    ``n_rows`` is the number of training rows that reached the node.
    """

    is_leaf: Flags
    left: NDArray[Any]
    right: NDArray[Any]
    feature: NDArray[Any]
    threshold: Floats
    missing_left: NDArray[Any]
    value: Floats
    n_rows: NDArray[Any]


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
        walk(view, self.nodes, self.starts, slot_bits(view.shape[1]), boosted, baseline, total)
        return total

    def longest_walk(self, width: int) -> int:
        """The most nodes that a row can visit, or -1 if any link is unsafe."""
        depths = np.zeros(len(self.nodes), np.int32)
        _survey(self.nodes, self.starts, slot_bits(width), width, depths)
        return (
            -1 if depths.min() < 0 else int(np.maximum.reduceat(depths + 1, self.starts[:-1]).sum())
        )


def slot_bits(width: int) -> int:
    """How many of a link's low bits hold the slot."""
    return (2 * width + 1).bit_length()


def pack(trees: Sequence[Tree], width: int, baseline: float | None = None) -> Trees:
    """Pack trees over ``width`` features. Raises ValueError if a jump outgrows its link."""
    starts = np.cumsum([0, *(len(tree.is_leaf) for tree in trees)])
    return Trees(np.concatenate([_pack(tree, width) for tree in trees]), starts, baseline)


def constant(probability: float) -> Trees:
    """One leaf, which gives every row the same probability."""
    return Trees(np.array([[probability, 0]], np.float32).view(np.uint32), np.arange(2), None)


def _pack(tree: Tree, width: int) -> Words:
    # The children of the i-th split go to places 2 i + 1 and 2 i + 2. The busiest splits come
    # first, which keeps them together in the cache and makes every jump a forward one.
    splits = np.flatnonzero(~tree.is_leaf)
    splits = splits[np.argsort(-tree.n_rows[splits].astype(np.int64), kind="stable")]
    place = np.zeros(len(tree.is_leaf), np.int64)
    place[tree.left[splits]] = 2 * np.arange(len(splits)) + 1
    place[tree.right[splits]] = 2 * np.arange(len(splits)) + 2

    jump = place[tree.left[splits]] - place[splits]
    slot = 2 + 2 * tree.feature[splits] + (tree.missing_left[splits] == 0)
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
            if left <= node or left + 1 >= stop or slot < 2 or slot > 2 * width + 1:
                depths[node] = -1
                return
            depths[left] = max(depths[left], depths[node] + 1)
            depths[left + 1] = max(depths[left + 1], depths[node] + 1)
