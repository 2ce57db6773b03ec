"""What a detector's fit can say without labels."""

from typing import Any

import numpy as np

from tailwise.contract.anomaly import ColumnGroup
from tailwise.contract.messages import (
    Finding,
    figure,
    finding,
    listed,
    percent,
    shown,
    verdict_fields,
)
from tailwise.fitting import TrainingRows, describe_tails

from ._calibration import Calibration

_RATES = (0.1, 0.05, 0.01, 0.001)
_MOST_NAMED = 5
_HEIGHTS = {"upper": "high", "lower": "low"}
# A column is large in a row if its rank is at least this share of the row's largest.
_LEAST_SHARE = 0.1
_MOST_GROUPS = 20
_UNTESTED = finding(
    "ranking",
    "untested",
    "The detector learnt from no labels, so only an evaluation on labelled rows can test it.",
)


def gather_evidence(
    training: TrainingRows,
    threshold: float,
    calibration: Calibration,
    rate: float,
    n_kept: int,
    n_held_out: int,
) -> dict[str, Any]:
    """A fitted detector's evidence, but for its ``importance``."""
    groups, rates = _column_groups(training, threshold), sorted({*_RATES, rate}, reverse=True)
    promise = (
        f"The detector will flag {percent(rate)} of normal rows, those that score above "
        f"{figure(calibration.threshold(rate))}, judging by {n_held_out:,} held-out rows."
    )
    findings = finding("false_alarms", "calibrated", promise), *map(_about_commonest, groups[:1])
    return {
        **verdict_fields(*findings, _UNTESTED),
        "outcome": "untested",
        "n_kept": n_kept,
        "n_held_out": n_held_out,
        "thresholds": {"false_alarm_rate": rates, "score": [*map(calibration.threshold, rates)]},
        "column_groups": groups,
        **describe_tails(training, threshold)[0],
    }


def _about_commonest(group: ColumnGroup) -> Finding:
    sides = zip(group["columns"], group["sides"], strict=True)
    values = [f"a {_HEIGHTS[side]} {shown(name)}" for name, side in sides]
    text = (
        f"The commonest kind of extreme row, {percent(group['share'])} of them, has "
        f"{listed(values, _MOST_NAMED, str)}."
    )
    return finding("column_groups", "found", text)


def _column_groups(training: TrainingRows, threshold: float) -> list[ColumnGroup]:
    """The commonest groups among the extreme rows, each of which belongs to one.

    The groups are found after DAMEX (Goix, Sabourin and Clémençon, 2017).
    """
    is_extreme, geometry = training.rows.radius > threshold, training.geometry
    if not is_extreme.any():
        return []
    rows, columns = training.rows.take(is_extreme), geometry.margins.columns
    is_large = rows.ranks >= _LEAST_SHARE * rows.ranks.max(axis=1, keepdims=True)
    signs = np.where(rows.X[:, columns] < geometry.centre[columns], -1, 1) * is_large
    groups, codes, counts = np.unique(signs, axis=0, return_inverse=True, return_counts=True)
    weights = np.bincount(codes, training.sample.weights[is_extreme])
    return [
        {
            "columns": [str(training.names[j]) for j in columns[groups[i] != 0]],
            "sides": ["upper" if sign > 0 else "lower" for sign in groups[i] if sign],
            "share": float(weights[i] / weights.sum()),
            "n": int(counts[i]),
        }
        for i in np.argsort(-weights, kind="stable")[:_MOST_GROUPS]
    ]
