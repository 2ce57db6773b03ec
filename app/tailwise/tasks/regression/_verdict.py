"""Conclusions about predicted quantiles, in sentences."""

from typing import Any

from tailwise.contract.errors import figure

from .. import _sentences
from .._sentences import percent
from ._overall import LOSS

Figures = dict[str, Any]

_FEWEST_EXPECTED = 3  # rows past a quantile, for its holding to mean anything


def about_skill(overall: Figures, rows: str, subject: str = "The model") -> str:
    """Whether it beats the training target's own quantiles, on rows so described."""
    n, skill, interval = overall["n"], overall["skill"], overall["skill_interval"]
    if overall["has_skill"] is None:
        why = _sentences.few_rows(n) or _sentences.ONE_CLUSTER
        if interval:
            why = f"its skill of {skill:.2f} could be as low as {interval[0]:.2f}"
        elif overall["baseline_pinball"] == 0:
            why = "the target is the same in all of them"
        return f"There are too few {rows} to tell whether {subject.lower()} has skill: {why}."
    score = f"{LOSS} is {figure(overall['pinball'])}"
    return _sentences.about_skill(overall, rows, subject, score, "the unconditional quantiles")


def about_coverage(overall: Figures, extreme: Figures) -> list[str]:
    """How often the highest quantile was exceeded, and the highest other that does not hold."""
    if _sentences.few_rows(overall["n"]):
        return []
    places = {"of all rows": overall, "of the extreme rows": extreme}
    places = {rows: part for rows, part in places.items() if not _sentences.few_rows(part["n"])}
    highest, *others = sorted(set(overall["quantiles"]), reverse=True)
    failures = [text for level in others if (text := _failure(level, places))]
    return [_failure(highest, places) or _success(highest, places), *failures[:1]]


def _failure(level: float, places: dict[str, Figures]) -> str | None:
    failed = {rows: part for rows, part in places.items() if not _at(level, part, "holds")}
    return f"Its {level} quantile does not hold: {_exceeded(level, failed)}." if failed else None


def _success(level: float, places: dict[str, Figures]) -> str:
    overall = next(iter(places.values()))
    if overall["n"] * min(level, 1 - level) < _FEWEST_EXPECTED:
        return f"There are too few rows to check its {level} quantile."
    tied = _at(level, overall, "reached") - _at(level, overall, "exceeded")
    ties = f"; another {percent(tied)} of rows equal it" if tied > (1 - level) / 4 else ""
    return f"Its {level} quantile holds: {_exceeded(level, places)}{ties}."


def _exceeded(level: float, places: dict[str, Figures]) -> str:
    shares = (f"{percent(_at(level, part, 'exceeded'))} {rows}" for rows, part in places.items())
    return f"it is exceeded by {' and '.join(shares)}, where {percent(1 - level)} should exceed it"


def _at(level: float, figures: Figures, name: str) -> Any:
    coverage = figures["coverage"]
    return coverage[name][coverage["quantiles"].index(level)]


def about_fit(evidence: Any, about_tail: str) -> str:
    """The skill, the coverage, the trial, the extreme model's part, and what to do next."""
    if not (overall := evidence["overall"]):
        return _sentences.UNTESTED
    coverage = about_coverage(overall, evidence["regions"]["extreme"])
    forest = _sentences.about_forest(evidence, "pinball") if overall["has_skill"] else []
    skill = about_skill(overall, "held-out rows")
    return " ".join([skill, *coverage, *forest, about_tail, _advice(evidence)])


def _advice(evidence: Any) -> str:
    overall, trial = evidence["overall"], evidence["extrapolation"]
    if overall["has_skill"] is None:
        return "Add rows, or groups of them, before you use it."
    if not overall["has_skill"]:
        return "Its columns add little: check the target, or add columns that bear on it."
    parts = overall, evidence["regions"]["extreme"]
    levels = sorted(overall["quantiles"], reverse=True)
    if not all(_at(q, part, "holds") for part in parts if part["coverage"] for q in levels):
        return "Check its quantiles on new rows; if the target drifts, refit on recent ones."
    places = {"of the rows in the trial": trial} if trial["coverage"] else {}
    failures = [text for level in levels if (text := _failure(level, places))]
    if failures or trial["outcome"] == "loss":
        advice = "Check its answers for rows past the training range, and refit as they arrive."
        return " ".join([*failures[:1], advice])
    return "Evaluate it on new rows, and then use it."
