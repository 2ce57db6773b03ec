"""What a detector's fit can say without labels."""

from typing import Any

from tailwise.contract.anomaly import ColumnGroup
from tailwise.contract.messages import figure, listed, percent, shown
from tailwise.fitting import TrainingRows, describe_tails

from ._calibration import Calibration
from ._column_groups import column_groups

_RATES = (0.1, 0.05, 0.01, 0.001)
_MOST_NAMED = 5
_HEIGHTS = {"upper": "high", "lower": "low"}


def gather_evidence(
    training: TrainingRows,
    threshold: float,
    calibration: Calibration,
    rate: float,
    n_kept: int,
    n_held_out: int,
) -> Any:
    """A fitted detector's ``evidence_``, but for its ``importance``."""
    groups, rates = column_groups(training, threshold), sorted({*_RATES, rate}, reverse=True)
    sentences = [
        f"Judging by {n_held_out:,} held-out rows, {percent(rate)} of normal rows will score above "
        f"{figure(calibration.threshold(rate))}.",
        *map(_about_commonest, groups[:1]),
        "Without labels there is no telling which anomalies it catches; evaluate it when you have "
        "some.",
    ]
    return {
        "verdict": " ".join(sentences),
        "outcome": "untested",
        "n_kept": n_kept,
        "n_held_out": n_held_out,
        "thresholds": {"false_alarm_rate": rates, "score": [*map(calibration.threshold, rates)]},
        "column_groups": groups,
        **describe_tails(training, threshold)[0],
    }


def _about_commonest(group: ColumnGroup) -> str:
    sides = zip(group["columns"], group["sides"], strict=True)
    values = [f"a {_HEIGHTS[side]} {shown(name)}" for name, side in sides]
    return (
        f"The commonest kind of extreme row, {percent(group['share'])} of them, has "
        f"{listed(values, _MOST_NAMED, str)}."
    )
