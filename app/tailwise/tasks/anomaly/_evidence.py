"""What a detector's fit can say without labels."""

from typing import Any

from tailwise.contract.anomaly import ColumnGroup
from tailwise.contract.errors import figure, listed
from tailwise.extremes import TrainingRows, describe_tails

from .._sentences import percent
from ._calibration import Calibration
from ._column_groups import column_groups

_RATES = (0.1, 0.05, 0.01, 0.001)
_MOST_NAMED = 5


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
        f"A row is flagged above a score of {figure(calibration.threshold(rate))}, which "
        f"{percent(rate)} of normal rows should pass, judging by {n_held_out:,} held-out ones.",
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
    names = listed(group["columns"], _MOST_NAMED)
    which = f"{names} together" if len(group["columns"]) > 1 else f"{names} alone"
    return (
        f"The commonest kind of extreme row, {percent(group['share'])} of them, is so in {which}."
    )
