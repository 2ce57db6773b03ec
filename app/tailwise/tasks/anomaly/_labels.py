"""Which labels mark an anomaly."""

from collections.abc import Mapping
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
    listed,
    notice,
    shown,
)
from tailwise.tables import key_of

_NORMAL = {"0", "no", "normal", "benign", "inlier"}
_ANOMALOUS = {"1", "yes", "anomaly", "anomalous", "outlier"}


def anomalous_keys(labels: Mapping[str, Any], positive: Any) -> tuple[set[str], list[Notice]]:
    """From the labels by their keys to the keys of anomalies, and notices.

    Without ``positive``, only plain words and 0 and 1 are read. -1 and 1 are not: scikit-learn
    marks an anomaly with the first, and many tables do so with the second.
    """
    found = listed([*labels.values()])
    if positive is not None:
        wanted = positive if isinstance(positive, list) else [positive]
        if unknown := [label for label in wanted if key_of(label) not in labels]:
            raise InvalidInputError(
                f"positive={shown(unknown[0])} is not among the labels, which are {found}.",
                "unknown_label",
            )
        return {*map(key_of, wanted)}, []
    others = labels.keys() - _NORMAL
    if others <= _ANOMALOUS:
        return others, []
    if "normal" in labels:
        named = listed([label for key, label in labels.items() if key in others])
        text = f"These labels count as anomalies: {named}. Set `positive` to choose."
        return others, [notice("anomaly_labels", text, options=["positive"])]
    raise InvalidInputError(
        f"The labels are {found}; set `positive` to those that mark an anomaly.", "ambiguous_label"
    )
