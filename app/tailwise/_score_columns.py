"""A prediction as a flat table, the same in CSV, Arrow, scored files and data frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np

_FIELDS = (
    "prediction",
    "probability",
    "region",
    "radius",
    "driver",
    "beyond_training",
    "n_missing",
)


def score_columns(reply: Mapping[str, Any]) -> dict[str, Any]:
    """The kept columns, then the scores. A kept name that a score has gains ``input_``."""
    scores = {name: reply[name] for name in _FIELDS if reply.get(name) is not None}
    if reply.get("angle") is not None:
        shares = zip(reply["angle_columns"], np.asarray(reply["angle"]).T, strict=False)
        scores |= {f"angle_{name}": np.ascontiguousarray(share) for name, share in shares}
    kept: dict[str, Any] = {}
    for name, values in (reply.get("keep") or {}).items():
        while name in scores or name in kept:
            name = f"input_{name}"
        kept[name] = values
    return kept | scores
