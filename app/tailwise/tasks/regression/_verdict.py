"""Conclusions about predicted quantiles, in sentences."""

from typing import Any

from tailwise.contract.errors import figure

from .. import _sentences
from .._sentences import percent
from ._overall import LOSS

Figures = dict[str, Any]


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
    scores = f"on {n:,} {rows} its {LOSS} is {figure(overall['pinball'])}"
    constant = "that of the unconditional quantiles"
    if overall["has_skill"]:
        return f"{subject} has skill: {scores}, {percent(skill)} below {constant}."
    how = "worse than" if interval[1] < 0 else "not clearly below"
    return f"{subject} shows no skill: {scores}, which is {how} {constant}."


def about_coverage(overall: Figures, extreme: Figures) -> list[str]:
    """How often the highest quantile was exceeded, and any other that does not hold."""
    places = [
        (part["coverage"], rows)
        for part, rows in ((overall, "all rows"), (extreme, "the extreme rows"))
        if not _sentences.few_rows(part["n"])
    ]
    if not places:
        return []
    sentences, highest = [], max(overall["quantiles"])
    for level in sorted(set(overall["quantiles"]), reverse=True):
        j = overall["coverage"]["quantiles"].index(level)
        holds = all(coverage["holds"][j] for coverage, _ in places)
        if level == highest or not holds:
            shares = " and ".join(f"{percent(c['exceeded'][j])} of {rows}" for c, rows in places)
            sentences.append(
                f"Its {level} quantile {'holds' if holds else 'does not hold'}: it is exceeded by "
                f"{shares}, where {percent(1 - level)} should exceed it."
            )
    return sentences[:2]


def about_fit(evidence: Any, about_tail: str) -> str:
    """The skill, the coverage, the trial, the tail model's part, and what to do next."""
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
    if not (_all_hold(overall) and _all_hold(evidence["regions"]["extreme"])):
        return "Check its quantiles on new rows; if the target drifts, refit on recent ones."
    if trial["outcome"] == "loss" or not _all_hold(overall | {"coverage": trial["coverage"]}):
        return "Check its answers for rows past the training range, and refit as they arrive."
    return "Evaluate it on new rows, and then use it."


def _all_hold(found: Figures) -> bool:
    coverage = found["coverage"] or {"quantiles": [], "holds": []}
    pairs = zip(coverage["quantiles"], coverage["holds"], strict=True)
    return all(holds for level, holds in pairs if level in found["quantiles"])
