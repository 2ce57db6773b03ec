"""Forests and boosted trees, packed into eight bytes a node and walked without branching.

A node is a float32 and a uint32 *link*, ``jump << bits | slot``. A row steps from node i to node
``i + jump + (row[slot] > float)``, so siblings are adjacent. A row of w values is spread over
2 w + 2 slots, which settles leaves and missing values with no further test:

* slot 0 holds -inf. A leaf's link is 0, so a row that reaches it stays; its float is its value.
* slot 1 is not used.
* slot 2 + 2 j holds value j, or -inf if that is missing, which sends it left.
* slot 3 + 2 j holds value j, or +inf if that is missing, which sends it right.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple, Self

import numba
import numpy as np
from numpy.typing import NDArray

from tailwise.core.arrays import Flags, Float32s, Floats, Indices, Integers, stored
from tailwise.core.compiled import kernel, reads, writes

from ._base import StoredLearner, is_partition, require
from ._walk import Words, walk

_WORK_PER_STEP = 32
_OWN_VALUES, _NO_TABLE = np.empty(0), np.empty((0, 1))
_IDENTITY_LOSSES = ("squared_error", "absolute_error", "quantile")  # the others have a log link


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
class Trees(StoredLearner):
    """Trees laid end to end in ``nodes`` [m, 2]; tree i owns ``starts[i]:starts[i + 1]``.

    With no ``baseline`` the probability is the mean of the leaves that a row reaches, as in a
    forest. Otherwise it is the logistic function of their sum plus the baseline, as in boosting.
    """

    nodes: Annotated[Words, stored("uint32", 2)]
    starts: Indices
    baseline: float | None
    kind: Literal["trees"] = "trees"

    exported_from = "random forests, extra trees, decision trees, boosting without categories"
    takes_missing = True

    @classmethod
    def export(cls, learner: Any) -> Self | None:
        from sklearn import dummy

        if found := trees_of(learner):
            return cls.pack(found[0], learner.n_features_in_, found[1])
        if type(learner) is dummy.DummyClassifier and learner.strategy == "prior":
            return cls.constant(learner.class_prior_ @ learner.classes_)
        return None

    @classmethod
    def constant(cls, value: float) -> Self:
        """One tree of one leaf."""
        return cls(np.array([[value, 0]], np.float32).view(np.uint32), np.arange(2), None)

    @classmethod
    def of_regressor(cls, learner: Any) -> Self | None:
        """Trees whose mean is a fitted regressor's prediction, or None if it has no such form."""
        from sklearn import ensemble, tree

        forests = ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor
        if type(learner) in (*forests, tree.DecisionTreeRegressor):
            return cls.with_values(_with_column(learner, 0), learner.n_features_in_)
        is_boosting = type(learner) is ensemble.HistGradientBoostingRegressor
        if is_boosting and learner.is_categorical_ is None and learner.loss in _IDENTITY_LOSSES:
            trees = [_boosted_tree(t.nodes) for (t,) in learner._predictors]
            start = learner._baseline_prediction.item()
            trees = [t._replace(value=start + len(trees) * t.value) for t in trees]
            return cls.pack(trees, learner.n_features_in_)
        return None

    @classmethod
    def with_values(cls, trees: Iterable[tuple[Any, Floats]], width: int, least: float = 0) -> Self:
        """A forest, from scikit-learn's ``tree_`` of each tree and a value for each node.

        A node of fewer than ``least`` training rows becomes a leaf.
        """
        whole = (_forest_tree(tree, values) for tree, values in trees)
        return cls.pack([t._replace(is_leaf=t.is_leaf | (t.n_rows < least)) for t in whole], width)

    @classmethod
    def pack(cls, trees: Sequence[Tree], width: int, baseline: float | None = None) -> Self:
        """Pack trees over ``width`` features. Raises ValueError if a jump outgrows its link."""
        packed = [_pack(tree, width) for tree in trees]
        return cls(np.concatenate(packed), np.cumsum([0, *map(len, packed)]), baseline)

    @property
    def leaves(self) -> Float32s:
        """The value of every leaf."""
        return self.nodes.view(np.float32)[self.nodes[:, 1] == 0, 0]

    def check(self, width: int) -> int:
        work = self.check_nodes(width)
        if self.baseline is None:
            require((self.leaves >= 0) & (self.leaves <= 1), "a leaf is not a probability")
        else:
            require(math.isfinite(self.baseline), "the baseline is not finite")
        return work

    def check_nodes(self, width: int) -> int:
        """As ``check``, for leaves that may hold any number."""
        nodes, starts = self.nodes, self.starts
        require(nodes.shape[1] == 2 and 0 < len(nodes) < 2**32, "the nodes have the wrong shape")
        require(is_partition(starts, len(nodes)), "a tree lies outside its array")
        require(starts[:-1] < starts[1:], "a tree has no nodes")
        require(np.isfinite(nodes.view(np.float32)[:, 0]), "a threshold or a leaf is not finite")

        depths = np.zeros(len(nodes), np.int32)
        _find_depths(nodes, starts, _slot_bits(width), width, depths)
        require(depths >= 0, "a node points outside its tree or its row")
        return _WORK_PER_STEP * int(np.maximum.reduceat(depths + 1, starts[:-1]).sum())

    def __call__(self, view: Float32s) -> Floats:
        self.write(view, total := np.empty(len(view)))
        return total[:, None]

    def write(
        self,
        view: Float32s,
        total: Floats,
        values: Floats = _OWN_VALUES,
        is_single: bool = False,
        table: Floats = _NO_TABLE,
        is_raw: bool = False,
    ) -> None:
        """Write each row's output into ``total``, or if ``is_raw`` its sum with the baseline.

        The other arguments are those of ``walk``.
        """
        is_logistic = self.baseline is not None and not is_raw
        output = is_logistic, 1 if is_raw else len(self.starts) - 1, self.baseline or 0.0
        bits = _slot_bits(view.shape[1])
        leaves = values, is_single, table
        walk(view, self.nodes, self.starts, bits, *output, *leaves, total)


def trees_of(classifier: Any) -> tuple[list[Tree], float | None] | None:
    """The trees and any baseline of a scikit-learn classifier, or None if it has no such form."""
    from sklearn import ensemble, tree

    forests = ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier
    if (kind := type(classifier)) in (*forests, tree.DecisionTreeClassifier):
        return [_forest_tree(*pair) for pair in _with_column(classifier, 1)], None
    if kind is ensemble.HistGradientBoostingClassifier and classifier.is_categorical_ is None:
        # scikit-learn has no public view of these trees.
        trees = [_boosted_tree(t.nodes) for (t,) in classifier._predictors]
        return trees, classifier._baseline_prediction.item()
    return None


def make_links(jump: Integers, feature: Integers, missing_left: Any, width: int) -> Integers:
    """The links of splits on ``width`` features. Raises ValueError if a jump outgrows its bits."""
    links = jump << _slot_bits(width) | 2 + 2 * feature + (missing_left == 0)
    if links.max(initial=0) >= 2**32:
        raise ValueError(f"a tree of over {jump.max():,} nodes is too large for {width:,} columns")
    return links


def read_links(links: Words, width: int) -> tuple[Integers, Flags]:
    """The ``feature`` and ``missing_left`` from which ``make_links`` made these."""
    feature, missing_right = np.divmod(links.astype(np.int64) % (1 << _slot_bits(width)) - 2, 2)
    return feature, missing_right == 0


def _with_column(learner: Any, column: int) -> list[tuple[Any, Floats]]:
    """Each tree of a forest, or the one tree, with that column of its nodes' values."""
    trees = (each.tree_ for each in getattr(learner, "estimators_", [learner]))
    return [(tree, tree.value[:, 0, column]) for tree in trees]


def _forest_tree(tree: Any, value: Floats) -> Tree:
    split = tree.children_left, tree.children_right, tree.feature, tree.threshold
    return Tree(tree.children_left < 0, *split, tree.missing_go_to_left, value, tree.n_node_samples)


def _boosted_tree(nodes: Any) -> Tree:
    names = "left", "right", "feature_idx", "num_threshold", "missing_go_to_left", "value", "count"
    return Tree(nodes["is_leaf"] == 1, *(nodes[name] for name in names))


def _slot_bits(width: int) -> int:
    """How many of a link's low bits hold the slot."""
    return (2 * width + 1).bit_length()


def _pack(tree: Tree, width: int) -> Words:
    # The children of the i-th split go to places 2 i + 1 and 2 i + 2. The busiest splits come
    # first, which keeps them together in the cache and makes every jump a forward one.
    splits = np.flatnonzero(~tree.is_leaf)
    splits = splits[np.argsort(-tree.n_rows[splits].astype(np.int64), kind="stable")]
    place = np.zeros(len(tree.is_leaf), np.int64)
    place[tree.left[splits]] = 2 * np.arange(len(splits)) + 1
    place[tree.right[splits]] = 2 * np.arange(len(splits)) + 2

    jump = place[tree.left[splits]] - place[splits]
    reached = np.concatenate([[0], tree.left[splits], tree.right[splits]]).astype(np.int64)
    nodes = np.zeros((len(reached), 2), np.uint32)
    floats = nodes.view(np.float32)[:, 0]
    floats[place[reached]] = tree.value[reached]
    floats[place[splits]] = round_down(tree.threshold[splits])
    nodes[place[splits], 1] = make_links(
        jump, tree.feature[splits], tree.missing_left[splits], width
    )
    return nodes


def round_down(thresholds: Floats) -> Float32s:
    """The largest finite float32 ≤ each threshold, which splits float32 values just as it does."""
    single = np.minimum(thresholds, np.finfo(np.float32).max).astype(np.float32)
    return np.where(single > thresholds, np.nextafter(single, np.float32(-np.inf)), single)


@kernel(reads("uint32", 2), reads("int64"), numba.int64, numba.int64, writes("int32"))
def _find_depths(nodes: Words, starts: Integers, bits: int, width: int, depths: Any) -> None:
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
