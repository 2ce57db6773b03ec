"""Conclusions about predicted quantiles, in sentences."""

from typing import Any

from tailwise.contract.messages import figure, percent

from .. import _sentences
from ._overall import LOSS, checked, is_far_above, is_two_sided
from ._scale import Scale

Figures = dict[str, Any]

_FEWEST_EXPECTED = 3  # rows past a quantile, for its holding to mean anything
_DOUBTFUL = 1.5  # odds that are off by this factor, though not surely, leave a quantile unclear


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


def about_coverage(overall: Figures, extreme: Figures, scale: Scale) -> list[str]:
    """Whether the highest quantile holds, and a signed target's lowest; and one that fails."""
    if _sentences.few_rows(overall["n"]):
        return []
    places = {"of all rows": overall, "of the extreme rows": extreme}
    places = {rows: part for rows, part in places.items() if not _sentences.few_rows(part["n"])}
    highest, *others = checked(overall["quantiles"], scale)
    ends = [highest, others.pop()] if is_two_sided(overall["quantiles"], scale) else [highest]
    failures = [text for level in others if (text := _failure(level, places))]
    return [
        *(_failure(level, places) or _no_failure(level, places) for level in ends),
        *failures[:1],
    ]


def _failure(level: float, places: dict[str, Figures]) -> str | None:
    failed = {rows: part for rows, part in places.items() if not _at(level, part, "holds")}
    return f"Its {level} quantile does not hold: {_passed(level, failed)}." if failed else None


def _no_failure(level: float, places: dict[str, Figures]) -> str:
    (rows, overall), *parts = places.items()
    expected, (past, reached) = min(level, 1 - level), _shares(level, overall)
    if overall["n"] * expected < _FEWEST_EXPECTED:
        return f"There are too few rows to check its {level} quantile, so it is unclear."
    if is_far_above(past, expected, _DOUBTFUL) or is_far_above(expected, reached, _DOUBTFUL):
        passed = _passed(level, {rows: overall})
        return f"Its {level} quantile is unclear: {passed}, but the rows are too few to tell."
    tied = reached - past
    ties = f"; another {percent(tied)} of rows equal it" if tied > expected / 4 else ""
    if any(is_far_above(_shares(level, part)[0], expected, _DOUBTFUL) for _, part in parts):
        return (
            f"Its {level} quantile holds overall, and is unclear on the extreme rows, which are "
            f"too few to tell: {_passed(level, places)}{ties}."
        )
    return f"Its {level} quantile holds: {_passed(level, places)}{ties}."


def _passed(level: float, places: dict[str, Figures]) -> str:
    shares = " and ".join(f"{percent(_shares(level, p)[0])} {rows}" for rows, p in places.items())
    if level < 0.5:
        return f"the target falls below it in {shares}, where it should in {percent(level)}"
    return f"it is exceeded by {shares}, where {percent(1 - level)} should exceed it"


def _shares(level: float, figures: Figures) -> tuple[float, float]:
    """The share of rows on a quantile's far side from the median; and with those that equal it."""
    exceeded, reached = (_at(level, figures, name) for name in ("exceeded", "reached"))
    return (1 - reached, 1 - exceeded) if level < 0.5 else (exceeded, reached)


def _at(level: float, figures: Figures, name: str) -> Any:
    coverage = figures["coverage"]
    return coverage[name][coverage["quantiles"].index(level)]


def about_fit(evidence: Any, scale: Scale, skill: str, about_tail: str) -> str:
    """The skill, the coverage, the trial, the extreme model's part, and what to do next."""
    overall = evidence["overall"]
    coverage = about_coverage(overall, evidence["regions"]["extreme"], scale)
    forest = _sentences.about_forest(evidence, "pinball") if overall["has_skill"] else []
    return " ".join([skill, *coverage, *forest, about_tail, _advice(evidence, scale)])


def _advice(evidence: Any, scale: Scale) -> str:
    overall, trial = evidence["overall"], evidence["extrapolation"]
    if overall["has_skill"] is None:
        return "Add rows, or groups of them, before you use it."
    if not overall["has_skill"]:
        return "Its columns add little: check the target, or add columns that bear on it."
    parts = overall, evidence["regions"]["extreme"]
    levels = checked(overall["quantiles"], scale)
    if not all(_at(q, part, "holds") for part in parts if part["coverage"] for q in levels):
        return "Check its quantiles on new rows; if the target drifts, refit on recent ones."
    places = {"of the rows in the trial": trial} if trial["coverage"] else {}
    failures = [text for level in levels if (text := _failure(level, places))]
    if failures or trial["outcome"] == "loss":
        advice = "Check its answers for rows past the training range, and refit as they arrive."
        return " ".join([*failures[:1], advice])
    return "Evaluate it on new rows, and then use it."
