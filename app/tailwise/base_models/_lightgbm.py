"""LightGBM's text model. Treelite parses the trees, and this module reads what Treelite drops."""

import json
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from tailwise.core.arrays import Floats, Integers
from tailwise.runtime import Feature
from tailwise.system.scratch import scratch

from ._pretrained import Categories, Link, Pretrained, damaged, link_of, unsupported
from ._thresholds import last_below
from ._treelite import Rules, convert, parsing, require_count, require_tree

# A file has these names, whichever alias the model was trained with.
_LINKS: dict[str, Link] = {
    "binary": "logistic",
    "cross_entropy": "logistic",
    "regression": "identity",
    "poisson": "log",
    "gamma": "log",
    "tweedie": "log",
}
_ZERO = float(np.float32(1e-35))  # LightGBM reads any value within this of zero as zero
_BELOW_ZERO = float(last_below(-_ZERO))
# The bits of a split's decision_type.
_CATEGORICAL, _MISSING_TYPE, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 12, 4, 8
_OF_SPLITS = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
_SPLIT_STATISTICS = ("split_gain", "internal_value", "internal_weight", "internal_count")
_LEAF_STATISTICS = ("leaf_weight", "leaf_count")

Fields = dict[str, str]


def read_lightgbm(content: bytes) -> Pretrained:
    """Read a model. A damaged field may raise a built-in error, which the caller must report."""
    text = content.decode("utf-8-sig").replace("\r\n", "\n")
    body, end, footer = text.partition("\nend of trees")
    if not (end and footer.strip().endswith(("end of parameters", ":null", "]]", ":[]"))):
        raise damaged("it is cut short")
    head, *blocks = re.split(r"^(?=Tree=)", body + "\n", flags=re.MULTILINE)
    header, trees = _fields(head), [*map(_fields, blocks)]
    objective, *settings = header.get("objective", "custom").split(" ")
    link = link_of(objective, _LINKS)
    if "sqrt" in settings:
        raise unsupported("was fitted to its target's square root (reg_sqrt)", "train it without")
    if any(tree.get("is_linear", "0") != "0" for tree in trees):
        raise unsupported("has linear leaves (linear_tree)", "train it without them")
    names, ranges = (header[key].split(" ") for key in ("feature_names", "feature_infos"))
    width = int(header["max_feature_idx"]) + 1
    n_outputs = {header["num_class"], header.get("num_tree_per_iteration", "1")}
    if not len(names) == len(ranges) == width or n_outputs != {"1"}:
        raise damaged("its header contradicts itself")
    if "tree_sizes" in header:
        require_count("trees", len(sizes := header["tree_sizes"].split()), len(trees))
        for size, block in zip(sizes, blocks, strict=True):
            require_count("bytes of a tree", size, len(block))
    if [int(tree["Tree"]) for tree in trees] != [*range(len(trees))] or "num_leaves" in header:
        raise damaged("a tree is missing or repeated")

    header["max_feature_idx"] = str(2 * width - 1)
    parts = [header, *(_for_treelite(tree, width) for tree in trees)]
    with parsing() as frontend, scratch() as file:
        file.write_text("".join(f"{k}={v}\n" for part in parts for k, v in part.items()), "utf-8")
        model = frontend.load_lightgbm_model(file)
    rules = Rules(cache(partial(_feature, width)), _cuts, _code_cuts, is_single=False)
    return Pretrained(
        "LightGBM",
        convert(model, rules, width, len(trees), link),
        None if names == [f"Column_{j}" for j in range(width)] else names,
        categorical={j for j, seen in enumerate(ranges) if seen[0] != "[" and seen != "none"},
        categories=[*_categories(footer, ranges)],
        objective=objective,
    )


def _fields(block: str) -> Fields:
    pairs = [line.partition("=")[::2] for line in block.split("\n") if line]
    if len(fields := dict(pairs)) < len(pairs):
        raise damaged("a field is repeated")
    return fields


def _numbers(tree: Fields, key: str, length: int, kind: type = np.int64) -> Any:
    numbers: Any = np.array(tree[key].split(), kind)
    if len(numbers) != length:
        raise damaged(f"a tree's {key} has the wrong length")
    return numbers


def _for_treelite(tree: Fields, width: int) -> Fields:
    """A tree whose indices are sound, since Treelite checks none.

    Treelite also loses the default side of a split at which zero is missing. So such a split is
    rewritten as one at which NaN is missing, on its column's index plus ``width``.
    """
    n = int(tree["num_leaves"])
    _numbers(tree, "leaf_value", n, np.float64)
    if n == 1:
        return tree
    column, threshold, decision, left, right = (
        _numbers(tree, key, n - 1, np.float64 if key == "threshold" else np.int64)
        for key in _OF_SPLITS
    )
    for keys, length in ((_SPLIT_STATISTICS, n - 1), (_LEAF_STATISTICS, n)):
        for key in tree.keys() & keys:
            require_count(f"values of a tree's {key}", length, len(tree[key].split()))
    require_tree([*left, *right], [*range(-n, 0), *range(1, n - 1)])
    is_categorical, n_sets = decision & _CATEGORICAL > 0, int(tree["num_cat"])
    if n_sets:
        bounds = _numbers(tree, "cat_boundaries", n_sets + 1)
        _numbers(tree, "cat_threshold", bounds[-1])
        if (np.diff(bounds, prepend=0) < 0).any():
            raise damaged("a tree's cat_boundaries are out of order")
    is_known = (column >= 0) & (column < width)
    if not (is_known.all() and np.isin(threshold[is_categorical], range(n_sets)).all()):
        raise damaged("a split refers to a column or a set of categories that does not exist")
    drops_zero = ~is_categorical & (decision & _MISSING_TYPE == _ZERO_IS_MISSING)
    changed = {
        "split_feature": column + width * drops_zero,
        "decision_type": decision + (_NAN_IS_MISSING - _ZERO_IS_MISSING) * drops_zero,
    }
    return tree | {key: " ".join(map(str, values.tolist())) for key, values in changed.items()}


def _feature(width: int, index: int) -> Feature:
    return Feature(index) if index < width else Feature(index - width, _BELOW_ZERO, _ZERO)


def _cuts(thresholds: Floats) -> Floats:
    near_zero = np.where(thresholds < 0, _BELOW_ZERO, _ZERO)
    return np.where(abs(thresholds) <= _ZERO, near_zero, thresholds)


def _code_cuts(codes: Integers) -> Floats:
    """A code is a value rounded toward zero."""
    return np.where(codes == 0, -1.0, last_below(codes))


def _categories(footer: str, ranges: list[str]) -> Iterator[Categories]:
    """A pandas frame's lists of categories. The file has them in order, but not their columns."""
    listed = re.search(r"^pandas_categorical:(.*)", footer, re.MULTILINE)
    seen = [_range(text) for text in ranges]
    for names in filter(None, (json.loads(listed[1]) if listed else None) or ()):
        codes = {*range(len(names)), -np.inf, np.inf}
        inputs = {j: ends for j, ends in enumerate(seen) if codes.issuperset(ends)}
        yield Categories([*map(str, names)], inputs)


def _range(info: str) -> tuple[float, float]:
    """The range of a column's training values, from its entry in ``feature_infos``.

    The entry is "[least:most]", or a category's codes with -1 for missing, or "none" if the column
    is unused.
    """
    if info == "none":
        return -np.inf, np.inf
    values = [float(text) for text in info.strip("[]").split(":") if info[0] == "[" or text != "-1"]
    return min(values, default=0), max(values, default=0)
