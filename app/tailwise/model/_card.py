"""A model's card, and the options that it records."""

import hashlib
from importlib.metadata import version
from typing import Any

import numpy as np

from tailwise.contract.options import FitOptions, MethodOptions, foreign_options
from tailwise.contract.replies import StoredCard
from tailwise.contract.table_options import ColumnOptions, LabelOptions
from tailwise.core.arrays import Floats
from tailwise.runtime import Predictor
from tailwise.tables import Schema
from tailwise.tasks import Task

# How one file was saved says nothing of the next.
_RECORDED = {"target", "na", *MethodOptions.model_fields}
_RECORDED |= ColumnOptions.model_fields.keys() - LabelOptions.model_fields.keys()


def make_card(
    predictor: Predictor, schema: Schema, task: Task, decision: float | None, **facts: Any
) -> dict[str, Any]:
    """What a model's parts say of it, with the ``facts`` of its fit, which are the other fields.

    ``decision`` is the value of the task's ``decision_option``.
    """
    card = {
        "task": task.name,
        "columns": list(schema.columns),
        "threshold": predictor.threshold,
        "expected_extreme_share": predictor.expected_share,
        "libraries": {name: version(name) for name in ("tailwise", "scikit-learn", "numpy")},
        **task.card_fields(),
        **({task.decision_option: decision} if task.decision_option else {}),
        **facts,
    }
    return {field: card.get(field) for field in StoredCard.model_fields}


def recorded(options: FitOptions) -> dict[str, Any]:
    """The stated options that a card records, as JSON."""
    names = _RECORDED - {"weights"} if isinstance(options.weights, list) else _RECORDED
    found = options.model_dump(mode="json", include=names, exclude_none=True)
    if options.miss_cost or options.false_alarm_rate:
        found.pop("cutoff", None)
    for region in ("extreme", "bulk"):
        if len(found.get(region, ())) == 1:
            found[region] = found[region]["name"]
    return found


def with_inferred(stated: dict[str, Any], inferred: dict[str, Any], task: Task) -> dict[str, Any]:
    """A card's ``options``: the task's own that were ``recorded``, and those that were inferred."""
    found = {k: v for k, v in stated.items() if k not in foreign_options(task.name)}
    sides = {"tails": found.get("tails", {}) | inferred["tails"]} if "tails" in inferred else {}
    return found | inferred | sides | ({"na": found["na"]} if "na" in found else {})


def stated_in(card: dict[str, Any]) -> dict[str, Any]:
    """The options of a card that its fit did not infer."""
    options, inferred = card["options"], card.get("inferred")
    if inferred is None:  # such a card has ordered=false where nobody stated it
        inferred = {} if options.get("ordered") else {"ordered": False}
    stated = {name: value for name, value in options.items() if name not in inferred}
    if "na" in inferred and options["na"] != inferred["na"]:
        stated["na"] = options["na"]
    if "tails" in inferred and isinstance(options.get("tails"), dict):
        sides = {k: side for k, side in options["tails"].items() if k not in inferred["tails"]}
        stated |= {"tails": sides} if sides else {}
    return stated


def fingerprint(X: Floats, y: Any) -> str:
    """The SHA-256 of a table's numbers and labels."""
    digest = hashlib.sha256(np.ascontiguousarray(X).data)
    digest.update(y.tobytes())
    return digest.hexdigest()
