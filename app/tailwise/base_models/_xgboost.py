"""XGBoost's JSON or UBJSON model. Treelite parses the trees, and this module reads the rest."""

import json
import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice, shown
from tailwise.inputs.base_model import FORMATS
from tailwise.runtime import MAX_COLUMNS, Feature

from ._missing import with_missing
from ._pretrained import CODE, Categories, Link, Pretrained, damaged, link_of, unsupported
from ._thresholds import last_rounding_below
from ._treelite import Rules, convert, parsing, require_count, require_tree

_LINKS: dict[str, Link] = {
    "binary:logistic": "logistic",
    "reg:logistic": "logistic",
    "reg:squarederror": "identity",
    "count:poisson": "log",
    "reg:gamma": "log",
    "reg:tweedie": "log",
}
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*["}]')


def read_xgboost(content: bytes) -> Pretrained:
    """Read a model. A damaged field may raise a built-in error, which the caller must report."""
    document = _decoded(content)
    if "learner" not in document:
        raise InvalidInputError(
            f"The base model must be {FORMATS}, and this JSON is something else; write one with "
            "the booster's save_model, not dump_model or save_config.",
            CODE,
        )
    learner = document["learner"]
    booster, shape = learner["gradient_booster"], learner["learner_model_param"]
    link = link_of(objective := learner["objective"]["name"], _LINKS)
    if booster["name"] not in ("gbtree", "dart"):
        raise unsupported(f"has the booster {shown(booster['name'])}", "train it with gbtree")
    if int(shape.get("num_target", 1)) > 1 or int(shape["num_class"]) > 1:
        raise unsupported("has several targets", "train it on one")
    forest, width = booster.get("gbtree", booster)["model"], int(shape["num_feature"])
    names, kinds = learner.get("feature_names") or None, learner.get("feature_types", ())
    if not 0 < width <= MAX_COLUMNS or any(each and len(each) != width for each in (names, kinds)):
        raise damaged("its columns and their names or types differ in number")
    _check_counts(booster, forest)
    for tree in forest["trees"]:
        _check(tree)
    if link != "logistic":
        baseline = _baseline(shape["base_score"], link)
        if booster["name"] == "dart":
            _weigh_leaves(booster, baseline)

    # Treelite refuses a model that names its categories, though its splits hold only their codes.
    encoder = forest.pop("cats", None)
    if encoder and encoder["enc"]:
        require_count("columns' categories", width, len(encoder["enc"]))
    with parsing() as frontend:
        model = frontend.from_xgboost_json(json.dumps(document, default=list))
    attributes = learner.get("attributes", {})
    missing = json.loads(attributes.get("scikit_learn", "{}")).get("missing")
    rules = Rules(cache(Feature), last_rounding_below, last_rounding_below, is_single=True)
    n_trees, notices = _trees_to_use(attributes.get("best_iteration"), forest, link)
    scorer = convert(model, rules, width, n_trees, link)
    return Pretrained(
        "XGBoost",
        with_missing(scorer, math.nan if missing is None else float(missing)),
        names and [*map(str, names)],
        categorical={j for j, kind in enumerate(kinds) if kind == "c"},
        categories=[*_categories(encoder["enc"])] if encoder else [],
        hides_categories=not encoder,
        notices=notices,
        objective=objective,
    )


def _decoded(content: bytes) -> Any:
    if _JSON.match(content):
        return json.loads(content)
    import ubjson

    return ubjson.loadb(content)


def _check_counts(booster: dict[str, Any], forest: dict[str, Any]) -> None:
    """Check each place where the file says how many trees it has."""
    n_trees, sizes = len(forest["trees"]), forest["gbtree_model_param"]
    require_count("trees", sizes["num_trees"], n_trees)
    require_count("trees in tree_info", len(forest["tree_info"]), n_trees)
    if booster["name"] == "dart":
        require_count("trees in weight_drop", len(booster["weight_drop"]), n_trees)
    if [tree["id"] for tree in forest["trees"]] != [*range(n_trees)]:
        raise damaged("a tree is repeated or out of order")
    if (starts := forest.get("iteration_indptr")) is not None:
        require_count("trees in iteration_indptr", starts[-1], n_trees)
        if starts[0] or (np.diff(starts) <= 0).any():
            raise damaged("its iteration_indptr is out of order")


def _check(tree: dict[str, Any]) -> None:
    """Check the indices that Treelite follows unchecked. A pruned node remains, with no parent."""
    n, children = len(tree["left_children"]), [*tree["left_children"], *tree["right_children"]]
    children = [child for child in children if child != -1]
    require_tree(children, sorted(set(children) & set(range(1, n))))
    if (n_pruned := tree["tree_param"].get("num_deleted")) is not None:
        require_count("pruned nodes", n_pruned, n - 1 - len(children))
    of_categories = [node for node, kind in enumerate(tree.get("split_type", ())) if kind]
    if of_categories != [*tree.get("categories_nodes", ())]:
        raise damaged("a tree's splits of categories and its sets of them do not match")
    sets = zip(tree.get("categories_segments", ()), tree.get("categories_sizes", ()), strict=True)
    if not all(0 <= start <= start + size <= len(tree["categories"]) for start, size in sets):
        raise damaged("a split refers to categories that do not exist")


@np.errstate(over="ignore")
def _baseline(base_score: str, link: Link) -> np.float32:
    """Where a regressor's sum starts. ``base_score`` is a mean, and from XGBoost 3.1 in a list."""
    mean = np.float32(base_score.strip("[]"))
    if link == "log" and mean <= 0:
        raise unsupported(f"has a log link and the base_score {mean:g}", "train it with one over 0")
    return np.float32(math.log(mean)) if link == "log" else mean


@np.errstate(over="ignore", invalid="ignore")
def _weigh_leaves(dart: dict[str, Any], baseline: np.float32) -> None:
    """Move each tree's weight into its leaves, with the rounding of ``XGBRegressor.predict``.

    That adds the baseline to a leaf and takes it off again, in float32, before it weighs the leaf.
    Over many trees, this moves a mean by more than a millionth.
    """
    for tree, weight in zip(dart["gbtree"]["model"]["trees"], dart["weight_drop"], strict=True):
        values = np.array([*tree["split_conditions"]], np.float32)
        is_leaf = np.array([*tree["left_children"]]) == -1
        values[is_leaf] = (values[is_leaf] + baseline - baseline) * np.float32(weight)
        tree["split_conditions"] = values.tolist()
    dart["weight_drop"] = [1.0] * len(dart["weight_drop"])


def _trees_to_use(
    best_iteration: str | None, forest: dict[str, Any], link: Link
) -> tuple[int, list[Notice]]:
    """An estimator stops at the best iteration, although the file holds the later ones."""
    n_trees = len(forest["trees"])
    per_round = int(forest["gbtree_model_param"].get("num_parallel_tree", 1))
    starts = forest.get("iteration_indptr") or range(0, n_trees + 1, per_round)
    n_used = n_trees if best_iteration is None else max(starts[: max(1, int(best_iteration) + 2)])
    if n_used == n_trees:
        return n_trees, []
    method = "XGBClassifier.predict_proba" if link == "logistic" else "XGBRegressor.predict"
    text = (
        f"The base model stopped early, so its first {n_used:,} trees of {n_trees:,} are used, as "
        f"by {method}. Booster.predict would use them all."
    )
    return n_used, [notice("base_stopped_early", text)]


def _categories(columns: list[dict[str, Any]]) -> Iterator[Categories]:
    """Each column's categories, which XGBoost stores as numbers or as slices of one text."""
    for j, column in enumerate(columns):
        if "offsets" not in column:
            yield Categories.of_input([*map(str, column["values"])], j)
        elif column["offsets"]:
            if not all(0 <= byte < 128 for byte in column.get("values", ())):
                raise unsupported(
                    f"has categories outside ASCII in its column {j + 1}, whose names XGBoost "
                    "before 3.5 may store cut short",
                    "rename them, or train it on their codes",
                )
            text = bytes([*column.get("values", ()), *column.get("utf8_bytes", ())])
            names = [text[start:end].decode() for start, end in pairwise(column["offsets"])]
            yield Categories.of_input(names, j)
