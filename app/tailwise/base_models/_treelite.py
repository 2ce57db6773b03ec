"""From the trees that Treelite parsed to ``ExactTrees``."""

import io
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import treelite

from tailwise.core.arrays import Floats, Integers
from tailwise.runtime import MAX_WORK, ExactTrees, Feature, Nodes, Split

from ._pretrained import Link, damaged, unsupported

_LEAF, _CATEGORICAL = 0, 2  # of Treelite's node_type
_PARSING = threading.Lock()  # threads share the standard output


class Rules(NamedTuple):
    """How a library compares.

    ``feature`` says what a split's index means. ``cuts`` restates thresholds, and ``code_cuts``
    gives the last value that is not yet each code of a category.
    """

    feature: Callable[[int], Feature]
    cuts: Callable[[Any], Floats]
    code_cuts: Callable[[Integers], Floats]
    is_single: bool


@contextmanager
def parsing() -> Iterator[Any]:
    """Treelite's loaders. They print the cause of some errors, so that is caught too.

    The cause is reported without its time, source line and stack trace.
    """
    try:
        with _PARSING, redirect_stdout(io.StringIO()) as printed:
            yield treelite.frontend
    except treelite.TreeliteError as error:
        cause = (printed.getvalue() or str(error)).partition("\n")[0]
        raise damaged(re.sub(r"^\[.*?\] \S+:\d+: ", "", cause)) from None


def require_count(what: str, stated: Any, found: int) -> None:
    """Refuse a count that the contents belie. Treelite would read whatever is there."""
    if int(stated) != found:
        raise damaged(f"it lists {int(stated):,} {what} and holds {found:,}")


def require_tree(children: list[int], others: list[int]) -> None:
    """Each node but the root must be a child once. Treelite would follow a loop for ever."""
    if sorted(children) != others:
        raise damaged("the nodes of a tree do not form one")


def convert(model: Any, rules: Rules, width: int, n_trees: int, link: Link) -> ExactTrees:
    """The first trees of a model whose output is the inverse link of their sum or mean."""
    header = model.get_header_accessor().get_field
    if not 0 < n_trees <= model.num_tree:
        raise damaged(f"it has {model.num_tree:,} trees")
    scale = header("sigmoid_alpha").item() / (n_trees if header("average_tree_output") else 1)
    trees = [_nodes(model.get_tree_accessor(i).get_field, rules, scale) for i in range(n_trees)]
    packed = ExactTrees.pack(trees, width, header("base_scores").item(), rules.is_single)
    if packed.check(width) > MAX_WORK // 2:  # the other members need the rest
        raise unsupported("has too many trees, or too deep", "give a smaller one")
    return replace(packed, link=link)


def _nodes(field: Callable[[str], Any], rules: Rules, scale: float) -> Nodes:
    kind, left, right, index, missing_left = (
        field(name).tolist()
        for name in ("node_type", "cleft", "cright", "split_index", "default_left")
    )
    nodes: list[Any] = (field("leaf_value").astype(np.float64) * scale).tolist()
    cuts = rules.cuts(field("threshold")).tolist()
    if _CATEGORICAL in kind:
        codes, starts, stops, go_right = (
            field(f"category_list{part}") for part in ("", "_begin", "_end", "_right_child")
        )
    for i in range(len(kind)):
        if kind[i] == _LEAF:
            continue
        split = Split(rules.feature(index[i]), [cuts[i]], missing_left[i], left[i], right[i])
        if kind[i] == _CATEGORICAL:
            own = np.unique(codes[starts[i] : stops[i]]).astype(np.int64)
            ends_of_runs = np.setxor1d(own, own + 1, assume_unique=True)
            split = split._replace(cuts=rules.code_cuts(ends_of_runs).tolist())
            if not go_right[i]:
                split = Split(*split[:2], not split.missing_left, split.right, split.left)
        nodes[i] = split
    return nodes
